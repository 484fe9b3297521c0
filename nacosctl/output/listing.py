"""`list`."""

from collections.abc import Iterator

from nacosctl import words
from nacosctl.model.survey import Member, Survey
from nacosctl.nacos.client import Nacos
from nacosctl.output import text
from nacosctl.output.result import Block, Result, View, instance_json, server_json
from nacosctl.planning import missing


def listing(nacos: Nacos, found: list[tuple[Survey, list[Member]]], more_notes: list[str]) -> Result:
    rows = [(survey, member) for survey, members in found for member in members]
    notes = [note for survey, _ in found for note in (*survey.notes, missing.hidden_note(survey)) if note]
    notes += more_notes

    def blocks(view: View) -> Iterator[Block]:
        yield (
            text.table(
                ("SERVICE", "ADDRESS", "CLUSTER", "VERSION", "STATE", "WEIGHT", "HEALTH"),
                (
                    (
                        str(survey.service) * (len(found) > 1),
                        member.instance.address,
                        member.instance.cluster,
                        words.label(member.version),
                        text.state(_state(survey, member)),
                        f"{member.instance.weight:g}",
                        text.state("healthy" if member.instance.healthy else "unhealthy"),
                    )
                    for survey, member in rows
                ),
            )
            if rows
            else text.plain("No instance is listed.")
        )
        yield from map(text.note, notes)

    document = server_json(nacos) | {
        "instances": [instance_json(survey.service, member) for survey, member in rows],
        "hidden": sum(survey.hidden for survey, _ in found),
        "notes": notes,
    }
    return Result(document, blocks)


def _state(survey: Survey, member: Member) -> str:
    if member.instance.enabled:
        return "online"
    if any(report.state == "draining" for report in member.reports.values()):
        return "offline, draining"
    return "offline, taken out" if survey.known(member).taken_out else "offline"
