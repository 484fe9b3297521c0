"""`status` of a service."""

from collections.abc import Iterator

from rich.text import Text

from nacosctl import words
from nacosctl.confirm.consumers import ADD_THE_COMPANION, Consumer, fixes
from nacosctl.errors import Failure
from nacosctl.flows.status import Status
from nacosctl.nacos.client import Nacos
from nacosctl.output import text
from nacosctl.output.result import (
    Block,
    Command,
    Result,
    View,
)
from nacosctl.output.roll import table as roll_table
from nacosctl.output.safety import stoppable
from nacosctl.output.status_json import status_json
from nacosctl.output.verdicts import UNNAMED
from nacosctl.planning import roll_story
from nacosctl.planning.roll_start import last_roll
from nacosctl.planning.versions import VersionRow

LEAD = 9


def service_view(nacos: Nacos, statuses: list[Status]) -> Result:
    def blocks(view: View) -> Iterator[Block]:
        for index, status in enumerate(statuses):
            yield from [Text()] * bool(index)
            yield from _service(nacos, status, view, several=len(statuses) > 1)

    return Result(status_json(nacos, statuses, several=len(statuses) > 1), blocks)


def trouble_view(failure: Failure) -> Result:
    return Result(blocks=lambda view: [text.plain(failure.message, "red"), text.plain("Trying again.")])


def _service(nacos: Nacos, status: Status, view: View, several: bool) -> Iterator[Block]:
    service = status.survey.service
    yield Text.assemble(
        text.plain(service.name, "bold"),
        text.plain(f"  group {service.group}, namespace {nacos.namespace}", "dim"),
    )
    yield text.plain(str(nacos), "dim")
    yield Text()
    if status.versions:
        yield text.table(
            ("VERSION", "STATE", "SHARE", "ONLINE", "HEALTHY", "COMPANION"),
            (_version_row(status, row, view) for row in status.versions),
        )
        yield Text()
    if (roll := status.survey.journal.roll) and roll.phase != "done":
        yield roll_table(roll)
        yield Text()
    yield text.table(("CONSUMER", "ADDRESS", "STACK", "AT A SWITCH"), _consumer_rows(status.consumers))
    yield Text()
    facts = [("Alert", text.plain("nothing serves", "bold red"))] * (not status.serves)
    facts.append(("Release", text.plain(_release(status))))
    if preview := status.survey.journal.open_preview(status.survey.now):
        left = _roughly(preview.until - status.survey.now)
        facts.append(
            ("Preview", text.plain(f"tagged calls go to {words.label(preview.version)}; {left} left"))
        )
    if names := stoppable(status.safety):
        facts.append(("Offline", text.plain(f"safe to stop: {words.listed(names, 4)}")))
    facts += [("Drift", text.plain(drift.text, "red")) for drift in status.drift[:10]] or [
        ("Drift", text.plain("none"))
    ]
    if len(status.drift) > 10:
        facts.append(("Drift", text.plain(f"and {len(status.drift) - 10} more", "red")))
    if status.together_with:
        facts.append(
            ("Process", text.plain(f"also registered as {words.listed(map(str, status.together_with), 4)}"))
        )
    facts += [("Fix", text.plain(fix)) for fix in fixes(status.consumers) if ADD_THE_COMPANION not in fix]
    facts += [("Note", text.plain(note)) for note in (*_weight_note(status), *status.notes)]
    yield text.table(("", ""), ((Text(name.ljust(LEAD - 2), "bold dim"), value) for name, value in facts))
    for index, advice in enumerate(status.advice):
        lead = ("Or" if index else "Next").ljust(LEAD)
        if advice.run:
            yield Command(advice.run, advice.why, lead, service if several else None)
        else:
            yield Text.assemble((lead, "bold dim"), text.plain(advice.why))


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
        how = "watching" if consumer.watching else "confirms"
        if consumer.silence:
            how = f"assumed after {consumer.lag:.0f}s: {consumer.silence}"
        alike.setdefault((consumer.app, consumer.stack, how), []).append(consumer)
    for (app, stack, how), group in alike.items():
        more = f" +{len(group) - 1}" * (len(group) > 1)
        yield [app or UNNAMED, group[0].address + more, stack, text.state(how)]


def _weight_note(status: Status) -> list[str]:
    if status.by_weight or not any(row.weights_matter for row in status.versions):
        return []
    weighted = ", ".join(
        f"{words.label(r.version)} {text.percent(r.weighted_share)}" for r in status.versions if r.share
    )
    return [f"Shares are for consumers that ignore weights. Those that honour them give {weighted}."]


def _release(status: Status) -> str:
    survey = status.survey
    release = survey.journal.release
    if roll := last_roll(survey.journal):
        return f"{roll_story.progress(roll)}; begun {_roughly(survey.now - roll.started)} ago"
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
