"""Tables that fit the terminal. Prose wraps first, names next, addresses never; nothing is cut off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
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
        one_line_each = not any("\n" in cell.plain for column in columns for cell in column.cells)
        if one_line_each and _fits(columns, options.max_width):
            yield from _aligned(columns, console)
        else:
            yield _wrapped(columns, options.max_width)
        if self.caption:
            yield Text(self.caption, "dim")


def _fits(columns: Sequence[Column], width: int) -> bool:
    return sum(column.full + GAP for column in columns) - GAP <= width


def _aligned(columns: Sequence[Column], console: Console) -> Iterator[Segment]:
    """Much quicker than a Table, which matters with thousands of rows."""
    rows = list(zip(*([Text(column.header, HEADER), *column.cells] for column in columns), strict=True))
    for row in rows if any(column.header for column in columns) else rows[1:]:
        gaps = [" " * (column.full - cell.cell_len + GAP) for column, cell in zip(columns, row, strict=True)]
        parts = [part for pair in zip(row, gaps, strict=True) for part in pair]
        yield from Text.assemble(*parts[:-1]).render(console, end="\n")


def _wrapped(columns: Sequence[Column], room: int) -> RenderableType:
    from rich.table import Table

    table = Table(box=None, padding=0, header_style=HEADER, show_header=any(c.header for c in columns))
    for index, width in enumerate(_widths(columns, room - GAP * (len(columns) - 1))):
        if index:
            table.add_column(width=GAP)
        table.add_column(columns[index].header, width=width, overflow="fold")
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*[part for cell in row for part in ("", cell)][1:])
    return table


def _widths(columns: Sequence[Column], room: int) -> list[int]:
    widths = [column.full for column in columns]
    unbroken = [column.least for column in columns]
    narrowest = [c.full if c.header in WHOLE else min(c.least, max(len(c.header), 4)) for c in columns]
    for floors in (unbroken, narrowest):
        for _ in range(sum(widths) - room):
            slack, index = max((width - floors[index], index) for index, width in enumerate(widths))
            widths[index] -= slack > 0
    return widths
