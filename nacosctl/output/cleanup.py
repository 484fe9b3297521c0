"""`unlock`, `forget` and `guard --once`."""

from nacosctl import words
from nacosctl.flows.guard import Round
from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos
from nacosctl.output import text
from nacosctl.output.result import Json, Result, server_json, service_json


def unlocked(nacos: Nacos, holders: dict[Service, list[str]], dry_run: bool) -> Result:
    freed = "Would free" if dry_run else "Freed"
    lines = [
        f"{freed} the lease on {service}, held by {words.listed(names)}."
        if names
        else f"{service} is not locked."
        for service, names in holders.items()
    ]
    return _result(
        nacos,
        lines,
        dry_run,
        [service_json(service) | {"holders": names} for service, names in holders.items()],
    )


def forgotten(nacos: Nacos, deleted: dict[Service, list[str]], dry_run: bool) -> Result:
    gone = "Would delete" if dry_run else "Deleted"
    lines = [
        f"{gone} the record of {service}." if ids else f"{service} has no record."
        for service, ids in deleted.items()
    ]
    return _result(
        nacos, lines, dry_run, [service_json(service) | {"deleted": ids} for service, ids in deleted.items()]
    )


def guarded(nacos: Nacos, rounds: list[Round], dry_run: bool) -> Result:
    repaired = "Would repair" if dry_run else "Repaired"
    lines = [f"{repaired} {one.service}: {line}" for one in rounds for line in one.repaired]
    if not any(one.left for one in rounds):
        lines.append(f"No drift in {words.count(len(rounds), 'service')}.")
    rows = [
        service_json(one.service) | {"repaired": one.repaired, "left": [d.text for d in one.left]}
        for one in rounds
    ]
    return _result(nacos, lines, dry_run, rows)


def _result(nacos: Nacos, lines: list[str], dry_run: bool, services: list[Json]) -> Result:
    document = server_json(nacos) | {"message": " ".join(lines), "dry_run": dry_run, "services": services}
    return Result(document, lambda view: map(text.plain, lines))
