"""Several requests at once."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from nacosctl.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

WIDTH = 16  # enough to hide a slow network; Nacos gets no faster with more


def each(call: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. After a failure, calls that have not begun are dropped."""
    listed = list(items)
    return _in_threads(call, listed) if min(len(listed), WIDTH) > 1 else [call(item) for item in listed]


def _in_threads(call: Callable[[T], R], items: list[T]) -> list[R]:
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
    threads = ThreadPoolExecutor(WIDTH)  # not shared: threads that last hold on to freed memory
    try:
        helpers = [threads.submit(lambda: work(take())) for _ in range(min(len(waiting), WIDTH - 1))]
        work(first)
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        waiting.clear()
        threads.shutdown(wait=False)
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(results))]


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """The first runs on this thread. Let it be the larger: each thread keeps the memory that it has used."""
    calls: list[Callable[[], Any]] = [first, second]
    one, other = each(lambda call: call(), calls)
    return one, other
