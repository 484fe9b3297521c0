"""A command's result in Markdown. All text from outside stands in code, where nothing renders, links or mentions."""

import re
from collections.abc import Iterable, Sequence

from nacosctl import words
from nacosctl.model.registry import Instance
from nacosctl.output import text
from nacosctl.output.result import Json, Occasion, result_word, story

MOST_ROWS = 50


def markdown(occasion: Occasion, document: Json) -> str:
    result = "dry run" if document["ok"] and document.get("dry_run") else result_word(document)
    told = text.literal("\n".join(story(occasion, document)), lines=True)
    fence = _ticks(told, 3)
    parts = [
        f"### nacosctl {occasion.verb}: {result.replace('_', ' ')}",
        f"{fence}text\n{told}\n{fence}",
        _table(
            ("Service", "Version", "State", "Share", "Online"),
            (
                (
                    s["service"],
                    words.label(v["version"]),
                    v["state"],
                    text.percent(v["share"]) if "share" in v else "",
                    f"{v['online']}/{v['total']}",
                )
                for s in document.get("services", ())
                for v in s["versions"]
            ),
        ),
        _table(
            ("Consumer", "Address", "State", "Note"),
            (
                (row["app"], row["address"], row["state"], row["reason"])
                for row in sorted(
                    document.get("consumers", ()), key=lambda row: row["state"] in ("confirmed", "watching")
                )
            ),
        ),
        _table(
            ("Taken offline", "State", "Note"),
            (
                (Instance(row["ip"], row["port"]).address, row["state"], row["reason"])
                for row in sorted(document.get("drains", ()), key=lambda row: row["state"] == "drained")
            ),
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n\n"


def _table(headers: Sequence[str], rows: Iterable[Sequence[str | None]]) -> str:
    cells = [[_code(cell or "") for cell in row] for row in rows]
    used = [index for index in range(len(headers)) if any(row[index] for row in cells)]
    lines = [
        f"| {' | '.join(row[index] for index in used)} |"
        for row in (headers, ["---"] * len(headers), *cells[:MOST_ROWS])
    ]
    rest = f"\n\nAnd {len(cells) - MOST_ROWS} more." * (len(cells) > MOST_ROWS)
    return "\n".join(lines) + rest if cells else ""


def _code(cell: str) -> str:
    # A table is cut at its bars before code is looked for, and parsers differ on a backslash before one.
    shown = text.literal(cell).replace("\\|", "\\u005c|").replace("|", "\\|")
    ticks, pad = _ticks(shown, 1), " " * ("`" in shown)
    return f"{ticks}{pad}{shown}{pad}{ticks}" if shown else ""


def _ticks(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])
