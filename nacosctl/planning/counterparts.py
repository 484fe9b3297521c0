"""What a selection means in each service that the same processes register. Pure."""

from collections.abc import Iterable, Sequence

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.registry import Service
from nacosctl.model.survey import Member, Survey
from nacosctl.planning.pairing import Connections, Side, pair
from nacosctl.planning.selection import Selection


def has_version(survey: Survey, version: str) -> bool:
    """A release may add a registration or drop one. What the server hides may be of any version."""
    return bool(survey.hidden) or any(one.version == version for one in (*survey.members, *survey.departed))


def selections(
    selection: Selection, unit: Sequence[Survey], connections: Connections
) -> dict[Service, Selection]:
    """Without the services that have no part in it. What none of them has is left to the first to refuse."""
    first = unit[0]
    if len(unit) == 1:
        return {first.service: selection}
    if not (selection.addresses or selection.cluster):
        having = [survey for survey in unit if has_version(survey, selection.version or "")]
        return {survey.service: selection for survey in having or [first]}
    # Clusters are named service by service, so only the first one's count.
    named = {
        survey.service: selection.among([*survey.members, *survey.departed])
        for survey in (unit if selection.addresses else [first])
    }
    unknown = [
        address
        for address in selection.addresses
        if not any(Selection(None, (address,)).among(members) for members in named.values())
    ]
    found = {}
    for survey in unit:
        own = named.get(survey.service, [])
        chosen = own + [
            one
            for source in unit
            if source is not survey and named.get(source.service)
            for one in counterparts(source, named[source.service], survey, connections, own)
        ]
        addresses = _addresses(chosen) | (set(unknown) if survey is first else set())
        if not selection.addresses and (survey is first or _is_all_of(selection, survey, addresses)):
            found[survey.service] = selection
        elif addresses:
            is_own = survey is first and bool(unknown)
            version, cluster = (selection.version, selection.cluster) if is_own else (None, None)
            found[survey.service] = Selection(version, sorted(addresses), cluster)
    return found


def counterparts(
    source: Survey,
    chosen: Sequence[Member],
    other: Survey,
    connections: Connections,
    named: Sequence[Member] = (),
) -> list[Member]:
    """The instances of `other` that the chosen processes have registered. The user has picked those in `named`."""
    ours = {one.id: one for one in (*Side.of(source).members, *chosen)}
    ids, picked, found = {one.id for one in chosen}, {one.id for one in named}, []
    for match in pair(Side(source.service, list(ours.values())), Side.of(other), connections):
        wanted = [one for one in match.ours if one.id in ids]
        if not (wanted and match.theirs) or (match.labels_differ and not match.proven):
            continue
        if len(wanted) == len(match.ours) and not match.has_strangers:
            found += match.theirs
        elif sum(one.id in picked for one in match.theirs) < min(len(wanted), len(match.theirs)):
            raise Refused(
                f"The process at {wanted[0].instance.address} also registers {other.service}, and nothing tells"
                f" at which of {words.listed(one.instance.address for one in match.theirs)}.",
                "Name each of its addresses with --instance, or add the companion.",
            )
    return found


def _is_all_of(selection: Selection, survey: Survey, addresses: set[tuple[str, int]]) -> bool:
    return bool(addresses) and _addresses(selection.among(Side.of(survey).members)) == addresses


def _addresses(members: Iterable[Member]) -> set[tuple[str, int]]:
    return {(one.instance.ip, one.instance.port) for one in members}
