"""Several requests at once."""

import functools
import gc
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from nacosctl.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

WIDTH = 16  # enough to hide a slow network; Nacos gets no faster with more


@functools.cache
def _threads() -> ThreadPoolExecutor:
    """Shared, since starting a thread costs about as much as a request."""
    return ThreadPoolExecutor(16 * WIDTH)


def tidy() -> None:
    """For a command that never ends. Old threads hold on to freed memory, and so does garbage in cycles."""

    def collect() -> None:
        _threads.cache_clear()  # they end with their pool
        gc.collect()

    # Not on the main thread, where a finalizer would swallow the exception that a signal raises.
    collecting = threading.Thread(target=collect, daemon=True)
    collecting.start()
    collecting.join()


def each(call: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. After a failure, calls that have not begun are dropped."""
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}
    failures: dict[int, Exception] = {}

    def take() -> tuple[int, T] | None:
        try:
            return None if failures else waiting.popleft()
        except IndexError:
            return None

    def work(task: tuple[int, T] | None) -> None:
        while task:
            try:
                results[task[0]] = call(task[1])
            except Cancelled:
                raise
            except Exception as failure:
                failures[task[0]] = failure
            task = take()

    first = take()
    try:
        helpers = [_threads().submit(lambda: work(take())) for _ in range(min(len(waiting), WIDTH - 1))]
        work(first)  # here too, so that nested calls never wait for a free thread
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        waiting.clear()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(results))]


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """The first runs on this thread. Let it be the larger: each thread keeps the memory that it has used."""
    calls: list[Callable[[], Any]] = [first, second]
    one, other = each(lambda call: call(), calls)
    return one, other
