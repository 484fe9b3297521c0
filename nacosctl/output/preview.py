"""`preview`. This is the only place that prints its secret."""

from collections.abc import Iterator, Mapping

from rich.text import Text

from nacosctl import words
from nacosctl.engine.previews import OpenPreview
from nacosctl.engine.rollout import Rollout
from nacosctl.model.registry import Service
from nacosctl.output import text
from nacosctl.output.result import Block, Json, Result, View, consumer_json, server_json, service_json
from nacosctl.protocol.preview import ANSWER_HEADER, HEADER


def begun(rollout: Rollout, opened: OpenPreview) -> Result:
    left = max(opened.until - int(rollout.nacos.now()), 0)
    what = words.listed(
        f"{words.label(version)} of {run.service}" for run, version in opened.versions.items()
    )
    message = f"Until {words.moment(opened.until)}, calls with this header go to {what}:"

    def blocks(view: View) -> Iterator[Block]:
        yield from map(text.note, rollout.notes)
        yield text.plain(message, "bold green")
        yield Text()
        yield Text(opened.header, "bold", no_wrap=True, overflow="ignore")
        yield Text()
        yield text.plain(
            f"A cookie of that name works too. The response's {ANSWER_HEADER} names the versions.", "dim"
        )

    document = {
        "message": f"Tagged calls go to {what}.",
        "header": {"name": HEADER, "value": opened.secret},
        "seconds_left": left,
        "services": [
            service_json(run.service) | {"version": v or None} for run, v in opened.versions.items()
        ],
        "consumers": [
            consumer_json(run.service, consumer, "cannot route", why)
            for run, rows in opened.unable.items()
            for consumer, why in rows
        ],
        "notes": rollout.notes,
    }
    return Result(server_json(rollout.nacos) | document, blocks)


def ended(rollout: Rollout, versions: Mapping[Service, str | None]) -> Result:
    lines = [
        f"{service} has no preview."
        if version is None
        else f"The preview of {words.label(version)} of {service} has ended."
        for service, version in versions.items()
    ]
    rows: list[Json] = [
        service_json(service) | {"ended": version is not None} for service, version in versions.items()
    ]
    document = server_json(rollout.nacos) | {"message": " ".join(lines), "services": rows}
    return Result(document, lambda view: map(text.plain, lines))
