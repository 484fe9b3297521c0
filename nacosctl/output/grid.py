"""Tables that fit the terminal. Prose wraps first, names next, addresses never; nothing is cut off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.table import Table
from rich.text import Text

GAP = 2
WHOLE = ("ADDRESS", "INSTANCE", "SHARE", "TIME")
DISPENSABLE = ("STACK",)


@dataclass
class Column:
    header: str
    cells: list[Text]

    @property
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

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table | Text]:
        columns = self.columns
        if sum(column.full + GAP for column in columns) - GAP > options.max_width:
            columns = [column for column in columns if column.header not in DISPENSABLE]
        table = Table(
            box=None, padding=0, header_style="bold dim", show_header=any(c.header for c in columns)
        )
        for index, width in enumerate(_widths(columns, options.max_width - GAP * (len(columns) - 1))):
            if index:
                table.add_column(width=GAP)
            table.add_column(columns[index].header, width=width, overflow="fold")
        for row in zip(*(column.cells for column in columns), strict=True):
            table.add_row(*[part for cell in row for part in ("", cell)][1:])
        yield table
        if self.caption:
            yield Text(self.caption, "dim")


def _widths(columns: Sequence[Column], room: int) -> list[int]:
    widths = [column.full for column in columns]
    unbroken = [column.least for column in columns]
    narrowest = [c.full if c.header in WHOLE else min(c.least, max(len(c.header), 4)) for c in columns]
    for floors in (unbroken, narrowest):
        for _ in range(sum(widths) - room):
            slack, index = max((width - floors[index], index) for index, width in enumerate(widths))
            widths[index] -= slack > 0
    return widths
