"""One node of a deployment, and whether it answers."""

import contextlib
import threading
from collections.abc import Callable
from typing import TypeVar

from nacosctl.errors import NacosFailure, Unavailable
from nacosctl.nacos.drivers.detect import detect
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.network import Silent
from nacosctl.nacos.transport import Session, Transport

T = TypeVar("T")


class Node:
    def __init__(self, http: Transport, namespace: str, session: Session) -> None:
        self.http = http
        self.driver: Driver | None = None
        self.trouble: Unavailable | None = None  # of the last call
        self._namespace, self._session = namespace, session
        self._detecting = threading.Lock()
        self._rechecking = threading.Lock()

    @property
    def is_silent(self) -> bool:
        return isinstance(self.trouble, Silent)

    def ask(self, call: Callable[[Driver], T], blame: bool = True) -> T:
        if not blame:
            return self._ask(call)
        try:
            answer = self._ask(call)
        except Unavailable as error:
            self.trouble = error
            self._session.failures += 1
            raise
        self.trouble = None
        return answer

    def recheck(self, read: Callable[[Driver], object]) -> None:
        """Find out in the background whether it answers again."""

        def ask() -> None:
            with contextlib.suppress(NacosFailure):
                self.ask(read)
            self._rechecking.release()

        if self._rechecking.acquire(blocking=False):
            threading.Thread(target=ask, daemon=True).start()

    def _ask(self, call: Callable[[Driver], T]) -> T:
        try:
            with self._detecting:
                self.driver = self.driver or detect(self.http, self._namespace)
            return call(self.driver)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            raise Unavailable(
                f"{self.http.url} sent a reply that is not what Nacos sends ({error!r:.200})."
            ) from error
