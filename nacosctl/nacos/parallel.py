"""Several requests at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from nacosctl.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

WORKERS = 8  # Nacos gets no faster with more


def each(call: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. After a failure, calls that have not begun are dropped."""
    work = list(items)
    if len(work) < 2:
        return [call(item) for item in work]
    pool = ThreadPoolExecutor(WORKERS)
    cancelled = False
    try:
        futures = [pool.submit(call, item) for item in work]
        wait(futures, return_when=FIRST_EXCEPTION)
    except Cancelled:
        cancelled = True
        raise
    finally:
        pool.shutdown(wait=not cancelled, cancel_futures=True)
    return [future.result() for future in futures]
