"""Calling the application's functions, plain or async, from the companion's threads."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress

from nacosctl.companion.connection.link import background_loop


class Callbacks:
    """Coroutines run on the application's loop, if the companion was started on one; else on a spare."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        result = function(*arguments)
        if inspect.isawaitable(result):
            with self._lock:
                self._loop = loop = self._loop or background_loop("nacosctl-callbacks")
            asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()


async def _awaited(result: Awaitable[object]) -> None:
    await result
