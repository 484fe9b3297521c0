"""A report as lines that fit an instance's metadata, and back."""

import re
from collections.abc import Mapping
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


def join(first: Part, others: list[Part]) -> str | None:
    """The whole report, or None while its parts are from different writes."""
    parts = {
        p.number: p.text
        for p in [first, *others]
        if (p.process, p.sequence) == (first.process, first.sequence)
    }
    numbers = range(1, first.of + 1)
    return "".join(parts[n] for n in numbers) if all(n in parts for n in numbers) else None
