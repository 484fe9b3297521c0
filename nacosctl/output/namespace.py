"""`status` of a namespace."""

from collections.abc import Iterator

from rich.text import Text

from nacosctl import words
from nacosctl.flows.status import Status
from nacosctl.nacos.client import Nacos
from nacosctl.output import text
from nacosctl.output.result import (
    Block,
    Command,
    Result,
    View,
)
from nacosctl.output.status import LEAD
from nacosctl.output.status_json import status_json


def namespace_view(nacos: Nacos, statuses: list[Status]) -> Result:
    def blocks(view: View) -> Iterator[Block]:
        yield Text.assemble(
            text.plain(f"Namespace {nacos.namespace}", "bold"), "  ", text.plain(str(nacos), "dim")
        )
        if not statuses:
            yield text.plain("No service is registered.")
            return
        yield Text()
        yield text.table(
            ("SERVICE", "VERSIONS", "ONLINE", "ATTENTION"),
            (_overview_row(status, view) for status in statuses),
        )
        yield Text()
        first = next((status for status in statuses if _attention(status)), statuses[0])
        yield Command(
            ("status",), "consumers, and what to run next", "Next".ljust(LEAD), first.survey.service
        )

    return Result(status_json(nacos, statuses, several=True), blocks)


def _overview_row(status: Status, view: View) -> list[str | Text]:
    versions = [
        Text.assemble(
            text.plain(f"{words.label(row.version)} "),
            text.plain(text.percent(status.share(row)), "green") if row.share else text.state(row.state),
        )
        for row in status.versions
    ]
    versions += [text.plain(f"{status.survey.hidden} hidden", "dim")] * bool(status.survey.hidden)
    in_one_line = Text(", ").join(versions)
    online = sum(row.online for row in status.versions)
    total = sum(row.total for row in status.versions) + status.survey.hidden
    return [
        text.plain(str(status.survey.service), "bold"),
        in_one_line if in_one_line.cell_len <= view.width // 3 else Text("\n").join(versions),
        f"{online}/{total}",
        text.plain(_attention(status), "yellow"),
    ]


def _attention(status: Status) -> str:
    release = status.survey.journal.release
    sick = sum(instance.enabled and not instance.healthy for instance in status.survey.instances)
    found = {
        "nothing serves": not status.serves,
        "drift": bool(status.drift),
        f"{sick} unhealthy": bool(sick),
        "release under way": bool(release and release.phase in ("open", "closing")),
        "rollback under way": bool(release and release.phase == "rolling-back"),
        "see notes": bool(status.survey.notes),
    }
    return ", ".join(what for what, applies in found.items() if applies)
