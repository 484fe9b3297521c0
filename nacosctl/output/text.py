"""Text from the registry stays text: no markup, no terminal escapes, no pipeline log commands."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from rich.text import Text

from nacosctl.output.grid import Column, Grid

STYLES = {
    "green": ("live", "online", "confirmed", "confirms", "drained", "healthy", "done"),
    "yellow": (
        "canary",
        "pending",
        "draining",
        "started",
        "taken",
        "replacing",
        "starting",
        "checking",
        "trying",
    ),
    "cyan": ("standby", "new", "watching", "assumed"),
    "red": ("rejected", "unhealthy", "rolled", "partly", "not", "cancelled", "failed", "roll"),
    "dim": ("offline", "retired", "unknown", "waiting"),
}
_STYLE_OF = {word: style for style, state_words in STYLES.items() for word in state_words}
# Runners obey ##[...], ##vso[...] and ##teamcity[...] anywhere, and ::name:: at the start of a line.
_LOG_COMMAND = re.compile(r"(?<=#)#(?=\w*\[)|(?<=:):(?=[a-z-]+(?: .*)?::)", re.IGNORECASE)


def literal(text: str, lines: bool = False) -> str:
    def shown(character: str) -> str:
        harmless = unicodedata.category(character) not in ("Cc", "Cf", "Cs", "Zl", "Zp") or (
            lines and character == "\n"
        )
        return character if harmless else character.encode("unicode_escape").decode()

    return defused(text if text.isprintable() else "".join(map(shown, text)))


def defused(text: str) -> str:
    """Also right for JSON, where the escape reads back as the same character."""
    return _LOG_COMMAND.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def plain(text: str, style: str = "") -> Text:
    return Text(literal(text), style)


def state(text: str) -> Text:
    """Colour only repeats what the word says."""
    return plain(text, _STYLE_OF.get(re.split(r"\W", text)[0], ""))


def table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]], caption: str = "") -> Grid:
    """Empty columns are left out."""
    cells = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    columns = [Column(header, [row[index] for row in cells]) for index, header in enumerate(headers)]
    return Grid([column for column in columns if any(column.cells)], caption)


def percent(share: float) -> str:
    """Never rounds some calls to none, or most to all."""
    return f"{share:.2f}%" if 0 < share < 1 or 99 < share < 100 else f"{share:.0f}%"


def note(text: str) -> Text:
    return Text.assemble(("Note: ", "yellow"), plain(text))
