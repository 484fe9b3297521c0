"""`history`."""

from collections.abc import Iterator

from rich.text import Text

from nacosctl import words
from nacosctl.model.journal import Entry
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.output import text
from nacosctl.output.result import Block, Result, View, server_json, service_json


def history(nacos: Nacos, surveys: list[Survey], limit: int) -> Result:
    entries = [(survey.service, entry) for survey in surveys for entry in reversed(survey.journal.history)]
    entries = sorted(entries, key=lambda pair: -pair[1].at)[:limit]

    def blocks(view: View) -> Iterator[Block]:
        if not entries:
            yield text.plain("Nothing has been switched with nacosctl yet.")
        for service, entry in entries:
            what = f"{service}: {entry.command}" if len(surveys) > 1 else entry.command
            changed = (
                _versions(entry)
                + f", {entry.progress or words.count(entry.changed, 'instance') + ' changed'}"
            )
            yield Text.assemble(
                (words.moment(entry.at), "dim"),
                "  ",
                text.plain(what, "bold"),
                "  ",
                text.state(entry.result),
                text.plain(changed),
            )
            commit = entry.commit and f"commit {entry.commit[:12]}"
            yield text.plain("  " + ", ".join(filter(None, [f"by {entry.user}", commit, entry.url])), "dim")
            if entry.reason:
                yield text.plain(f"  reason: {entry.reason}")

    rows = [
        service_json(service)
        | {
            "at": words.moment(entry.at),
            "command": entry.command,
            "result": entry.result,
            "changed": entry.changed,
            "progress": entry.progress or None,
            "version": entry.version or None,
            "before": [name or None for name in entry.before],
            "after": [name or None for name in entry.after],
        }
        | {
            "user": entry.user,
            "reason": entry.reason or None,
            "url": entry.url or None,
            "commit": entry.commit or None,
        }
        for service, entry in entries
    ]
    return Result(server_json(nacos) | {"history": rows}, blocks)


def _versions(entry: Entry) -> str:
    if entry.before != entry.after:
        return f", {words.labels(entry.before)} -> {words.labels(entry.after)}"
    return f", {entry.version}" if entry.version else ""
