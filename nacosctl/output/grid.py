"""Tables that fit the terminal. Prose wraps first, names next, addresses never; nothing is cut off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.text import Text

GAP = 2
HEADER = "bold dim"
WHOLE = ("ADDRESS", "INSTANCE", "SHARE", "TIME")
DISPENSABLE = ("STACK",)


@dataclass
class Column:
    header: str
    cells: list[Text]

    @cached_property
    def full(self) -> int:
        lines = (line for cell in self.cells for line in cell.plain.split("\n"))
        return max(map(cell_len, [self.header, *lines]))

    @property
    def least(self) -> int:
        """The width at which no word is broken."""
        words = (word for cell in self.cells for word in cell.plain.split())
        return self.full if self.header in WHOLE else max(map(cell_len, [self.header, *words]))


@dataclass
class Grid:
    columns: list[Column]
    caption: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns = self.columns
        if not _fits(columns, options.max_width):
            columns = [column for column in columns if column.header not in DISPENSABLE]
        widths = _widths(columns, options.max_width - GAP * (len(columns) - 1))
        rows = list(zip(*([Text(column.header, HEADER), *column.cells] for column in columns), strict=True))
        for row in rows if any(column.header for column in columns) else rows[1:]:
            yield from _lines(row, widths, console)
        if self.caption:
            yield Text(self.caption, "dim")


def _fits(columns: Sequence[Column], width: int) -> bool:
    return sum(column.full + GAP for column in columns) - GAP <= width


def _lines(row: Sequence[Text], widths: Sequence[int], console: Console) -> Iterator[Segment]:
    """rich's own Table takes 2 s for 5,000 rows."""
    wrapped = [
        cell.wrap(console, width, overflow="fold") if cell.cell_len > width or "\n" in cell.plain else [cell]
        for cell, width in zip(row, widths, strict=True)
    ]
    for line in zip_longest(*wrapped, fillvalue=Text()):
        gaps = [" " * (width - cell.cell_len + GAP) for cell, width in zip(line, widths, strict=True)]
        parts = [part for pair in zip(line, gaps, strict=True) for part in pair]
        yield from Text.assemble(*parts[:-1]).render(console, end="\n")


def _widths(columns: Sequence[Column], room: int) -> list[int]:
    widths = [column.full for column in columns]
    if sum(widths) <= room:
        return widths
    unbroken = [column.least for column in columns]
    narrowest = [c.full if c.header in WHOLE else min(c.least, max(len(c.header), 4)) for c in columns]
    for floors in (unbroken, narrowest):
        for _ in range(sum(widths) - room):
            slack, index = max((width - floors[index], index) for index, width in enumerate(widths))
            widths[index] -= slack > 0
    return widths
