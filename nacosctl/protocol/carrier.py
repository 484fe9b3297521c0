"""A report as lines that fit an instance's metadata, and back."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

METADATA_KEY = "report"
PART_SIZE = 900
MAX_PARTS = 16

_LINE = re.compile(
    rf"1 ([0-9a-f]{{12}}) ([0-9]{{1,18}}) ([0-9]{{1,2}}) ([0-9]{{1,2}}) ([ -\x7f]{{1,{PART_SIZE}}})"
)


@dataclass(frozen=True)
class Part:
    process: str
    sequence: int
    number: int
    of: int
    text: str


def split(process: str, sequence: int, text: str) -> list[str]:
    chunks = [text[start : start + PART_SIZE] for start in range(0, len(text), PART_SIZE)]
    if len(chunks) > MAX_PARTS:
        raise ValueError(f"a report of {len(text)} characters does not fit in {MAX_PARTS} parts")
    return [f"1 {process} {sequence} {n} {len(chunks)} {chunk}" for n, chunk in enumerate(chunks, 1)]


def read(cluster: str, metadata: Mapping[str, str]) -> Part | None:
    """The part that a report instance carries, or None for none. Raises ValueError for a bad one."""
    line = metadata.get(METADATA_KEY, "") if cluster == "DEFAULT" else bytes.fromhex(cluster).decode("ascii")
    if not line:
        return None
    found = _LINE.fullmatch(line)
    if not found or not 1 <= int(found[3]) <= int(found[4]) <= MAX_PARTS:
        raise ValueError("not a version 1 report")
    return Part(found[1], int(found[2]), int(found[3]), int(found[4]), found[5])


def numbered(number: int, rows: Iterable[tuple[str, Mapping[str, str]]]) -> tuple[list[Part], bool]:
    """The parts that belong in the report service of this number, and whether any row was bad."""
    parts, any_bad = [], False
    for cluster, metadata in rows:
        try:
            parts.append(read(cluster, metadata))
        except ValueError:
            any_bad = True
    return [part for part in parts if part and part.number == number], any_bad


def later_numbers(firsts: Iterable[Part]) -> range:
    return range(2, max((part.of for part in firsts), default=1) + 1)


def assemble(parts: Collection[Part]) -> dict[str, str | None]:
    """Each process's report, or None while its parts are from different writes."""
    texts = {(part.process, part.sequence, part.number): part.text for part in parts}

    def whole(first: Part) -> str | None:
        found = [texts.get((first.process, first.sequence, n), "") for n in range(1, first.of + 1)]
        return "".join(found) if all(found) else None

    # After a reconnect, the old connection's report can linger beside the new one.
    firsts = sorted((part for part in parts if part.number == 1), key=lambda part: part.sequence)
    return {first.process: whole(first) for first in firsts}
