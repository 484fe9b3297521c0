"""`status`, of services and of a namespace."""

from collections.abc import Iterator

from rich.text import Text

from nacosctl import words
from nacosctl.confirm.audience import Consumer
from nacosctl.errors import Failure
from nacosctl.nacos.client import Nacos
from nacosctl.output import text
from nacosctl.output.result import (
    Block,
    Command,
    Json,
    Result,
    View,
    consumer_json,
    instance_json,
    server_json,
    standing_json,
)
from nacosctl.output.verdicts import UNNAMED
from nacosctl.rollout.status import Status, VersionRow

LEAD = 9


def service_view(nacos: Nacos, statuses: list[Status]) -> Result:
    def blocks(view: View) -> Iterator[Block]:
        for index, status in enumerate(statuses):
            yield from [Text()] * bool(index)
            yield from _service(nacos, status, view, several=len(statuses) > 1)

    return Result(_document(nacos, statuses, several=len(statuses) > 1), blocks)


def namespace_view(nacos: Nacos, statuses: list[Status]) -> Result:
    def blocks(view: View) -> Iterator[Block]:
        yield Text.assemble(
            text.plain(f"Namespace {nacos.namespace}", "bold"), "  ", text.plain(_server(nacos), "dim")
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
        yield Command(("status",), "consumers, and what to run next", _lead("Next"), first.survey.service)

    return Result(_document(nacos, statuses, several=True), blocks)


def trouble_view(failure: Failure) -> Result:
    return Result(blocks=lambda view: [text.plain(failure.message, "red"), text.plain("Trying again.")])


def _service(nacos: Nacos, status: Status, view: View, several: bool) -> Iterator[Block]:
    service = status.survey.service
    yield Text.assemble(
        text.plain(service.name, "bold"),
        text.plain(f"  group {service.group}, namespace {nacos.namespace}", "dim"),
    )
    yield text.plain(_server(nacos), "dim")
    yield Text()
    if status.versions:
        yield text.table(
            ("VERSION", "STATE", "SHARE", "ONLINE", "HEALTHY", "COMPANION"),
            (_version_row(status, row, view) for row in status.versions),
        )
        yield Text()
    yield text.table(("CONSUMER", "ADDRESS", "STACK", "AT A SWITCH"), _consumer_rows(status.consumers))
    yield Text()
    facts = [("Alert", text.plain("nothing serves", "bold red"))] * (not status.serves)
    facts.append(("Release", text.plain(_release(status))))
    facts += [("Drift", text.plain(drift.text, "red")) for drift in status.drift[:10]] or [
        ("Drift", text.plain("none"))
    ]
    if len(status.drift) > 10:
        facts.append(("Drift", text.plain(f"and {len(status.drift) - 10} more", "red")))
    facts += [("Note", text.plain(note)) for note in (*_weight_note(status), *status.notes)]
    yield text.table(("", ""), ((Text(name.ljust(LEAD - 2), "bold dim"), value) for name, value in facts))
    for index, advice in enumerate(status.advice):
        lead = _lead("Or" if index else "Next")
        if advice.run:
            yield Command(advice.run, advice.why, lead, service if several else None)
        else:
            yield Text.assemble((lead, "bold dim"), text.plain(advice.why))


def _server(nacos: Nacos) -> str:
    return f"{nacos.product} at {nacos.url}"


def _lead(word: str) -> str:
    return word.ljust(LEAD)


def _state(row: VersionRow) -> str:
    if row.standby_left is None:
        return row.state
    return f"standby, {_roughly(row.standby_left)} left" if row.standby_left else "standby, over"


def _roughly(seconds: int) -> str:
    return words.duration(seconds if seconds < 60 else round(seconds / 60) * 60)


def _bar_size(status: Status, view: View) -> int:
    """The bar gets the room that the other columns leave."""
    names = max(text.plain(words.label(row.version)).cell_len for row in status.versions)
    states = max(len(_state(row)) for row in status.versions)
    room = (
        view.width - max(names, len("VERSION")) - states - len("    100.0%  ONLINE  HEALTHY  COMPANION") - 2
    )
    return min(room // 10 * 10, 20) if view.is_terminal and room > 0 else 0


def _version_row(status: Status, row: VersionRow, view: View) -> list[str | Text]:
    share = status.share(row)
    size = _bar_size(status, view)
    filled = max(round(size * share / 100), bool(share and size))
    bar = Text.assemble(("█" * filled, "green"), ("░" * (size - filled), "dim"), " " * bool(size))
    return [
        text.plain(words.label(row.version), "bold"),
        text.state(_state(row)),
        bar + text.percent(share).rjust(4),
        f"{row.online}/{row.total}",
        text.plain(f"{row.healthy}/{row.total}", "red" * (row.healthy < row.total)),
        "yes" if row.companions == row.total else f"{row.companions}/{row.total}" if row.companions else "no",
    ]


def _consumer_rows(consumers: list[Consumer]) -> Iterator[list[str | Text]]:
    alike: dict[tuple[str, str, str], list[Consumer]] = {}
    for consumer in sorted(consumers, key=lambda consumer: bool(consumer.silence)):
        how = f"assumed after {consumer.lag:.0f}s: {consumer.silence}" if consumer.silence else "confirms"
        alike.setdefault((consumer.app, consumer.stack, how), []).append(consumer)
    for (app, stack, how), group in alike.items():
        more = f" +{len(group) - 1}" * (len(group) > 1)
        yield [app or UNNAMED, group[0].address + more, stack, text.state(how)]


def _weight_note(status: Status) -> list[str]:
    if status.by_weight or all(abs(row.share - row.weighted_share) < 0.5 for row in status.versions):
        return []
    weighted = ", ".join(
        f"{words.label(r.version)} {text.percent(r.weighted_share)}" for r in status.versions if r.share
    )
    return [f"Shares are for consumers that ignore weights. Those that honour them give {weighted}."]


def _release(status: Status) -> str:
    survey = status.survey
    release = survey.journal.release
    if not release:
        return "none recorded"
    new, old = words.label(release.version), words.labels(release.replaces)
    what = {
        "open": f"{new} is replacing {old}"
        + (f", at the {release.share}% step" if 0 < release.share < 100 else ""),
        "closing": f"{new} replaced {old}, not yet confirmed",
        "done": f"{new} replaced {old}",
        "rolling-back": f"{new} is being rolled back to {old}",
        "rolled-back": f"{new} was rolled back to {old}",
        "reversed": f"{new} was taken offline again, and {old} is back",
    }[release.phase]
    if release.guessed or not release.replaces:
        what = f"{old} was taken offline, leaving {new}" if release.guessed else f"{new} went first"
    return f"{what}; begun {_roughly(survey.now - release.started)} ago"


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


def _document(nacos: Nacos, statuses: list[Status], several: bool) -> Json:
    return server_json(nacos) | {
        "services": [_service_json(status, several) for status in statuses],
        "instances": [
            instance_json(s.survey.service, member) for s in statuses for member in s.survey.members
        ],
        "consumers": [
            consumer_json(
                s.survey.service, consumer, "assumed" if consumer.silence else "confirmed", consumer.silence
            )
            for s in statuses
            for consumer in s.consumers
        ],
        "hidden": sum(status.survey.hidden for status in statuses),
    }


def _service_json(status: Status, several: bool) -> Json:
    service = status.survey.service if several else None
    return standing_json(status, shares=True) | {
        "drift": [
            {"kind": drift.kind, "message": drift.text, "repairable": bool(drift.repair)}
            for drift in status.drift
        ],
        "next": [
            {"why": a.why, "command": Command(a.run, service=service) if a.run else None}
            for a in status.advice
        ],
        "notes": status.notes,
    }
