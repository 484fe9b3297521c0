"""The JSON document of `status`."""

from nacosctl.flows.status import Status
from nacosctl.nacos.client import Nacos
from nacosctl.output.result import (
    Command,
    Json,
    consumer_json,
    instance_json,
    server_json,
    service_json,
    standing_json,
)
from nacosctl.output.roll import roll_json
from nacosctl.output.safety import safety_json
from nacosctl.planning.roll_start import last_roll


def status_json(nacos: Nacos, statuses: list[Status], several: bool) -> Json:
    return server_json(nacos) | {
        "services": [_service_json(status, several) for status in statuses],
        "instances": [
            instance_json(s.survey.service, member) for s in statuses for member in s.survey.members
        ],
        "consumers": [
            consumer_json(s.survey.service, consumer, consumer.at_a_switch, consumer.silence)
            for s in statuses
            for consumer in s.consumers
        ],
        "safe_to_stop": safety_json([one for status in statuses for one in status.safety]),
        "hidden": sum(status.survey.hidden for status in statuses),
    }


def _service_json(status: Status, several: bool) -> Json:
    service = status.survey.service if several else None
    roll = last_roll(status.survey.journal)
    now = status.survey.now
    preview = status.survey.journal.open_preview(now)
    return standing_json(status, shares=True) | {
        "roll": roll and roll_json(roll),
        "preview": preview and {"version": preview.version or None, "seconds_left": preview.until - now},
        "drift": [
            {"kind": drift.kind, "message": drift.text, "repairable": bool(drift.repair)}
            for drift in status.drift
        ],
        "next": [
            {"why": a.why, "command": Command(a.run, service=service) if a.run else None}
            for a in status.advice
        ],
        "together_with": [service_json(other) for other in status.together_with],
        "notes": status.notes,
    }
