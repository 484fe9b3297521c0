"""A fixed-size summary of an instance list, in buckets so that unrelated instances do not upset it."""

import functools
import hashlib
import math
from collections.abc import Iterable

BUCKETS = 32


def bucket(address: str) -> int:
    return hashlib.sha256(address.encode()).digest()[0] % BUCKETS


@functools.lru_cache(maxsize=8192)  # a list is mostly the same as the last
def _term(address: str, hundredths: int) -> tuple[int, int]:
    value = int.from_bytes(hashlib.sha256(f"{address}:{hundredths}".encode()).digest()[:5], "big")
    return bucket(address), value


def digest(instances: Iterable[tuple[str, float]]) -> str:
    """Summarise (`ip:port`, weight) pairs."""
    sums: dict[int, int] = {}
    for address, hundredths in {(address, math.floor(weight * 100 + 0.5)) for address, weight in instances}:
        index, value = _term(address, hundredths)
        sums[index] = (sums.get(index, 0) + value) % 2**40
    return ".".join(f"{sums[index]:010x}" if index in sums else "" for index in range(BUCKETS))


class ServedLists:
    """The lists that Nacos has served since some addresses changed, to judge consumers' digests by."""

    def __init__(self, changed: Iterable[str]) -> None:
        self._seen: dict[int, set[str]] = {bucket(address): set() for address in changed}

    def add(self, instances: Iterable[tuple[str, float]]) -> None:
        buckets = digest(instances).split(".")
        for index, values in self._seen.items():
            values.add(buckets[index])

    def match(self, reported: str) -> bool:
        buckets = reported.split(".")
        return len(buckets) == BUCKETS and all(buckets[index] in seen for index, seen in self._seen.items())
