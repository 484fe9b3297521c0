"""Stopping an instance stops its process, so every registration of that process must be safe to stop. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nacosctl.confirm.safety import Safety
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.planning.pairing import Connections, Side, pair


def of_whole_processes(
    unit: Sequence[Survey], answers: Mapping[Service, Safety], connections: Connections
) -> dict[Service, Safety]:
    found = {}
    for survey in unit:
        answer = answers[survey.service]
        addresses, versions = set(answer.addresses), set(answer.versions)
        for other in (other for other in unit if other is not survey and (addresses or versions)):
            theirs, safe = Side.of(other), set(answers[other.service].addresses)
            versions -= {one.version for one in theirs.members if one.instance.address not in safe}
            ours = {one.id: one for one in (*(row.member for row in answer.drains), *survey.members)}
            for match in pair(Side(survey.service, list(ours.values())), theirs, connections):
                if any(one.instance.address not in safe for one in match.theirs):
                    addresses -= {one.instance.address for one in match.ours}
        found[survey.service] = limited(answer, Safety(addresses=list(addresses), versions=list(versions)))
    return found


def limited(answer: Safety, to: Safety) -> Safety:
    addresses, versions = set(to.addresses), set(to.versions)
    return replace(
        answer,
        addresses=[one for one in answer.addresses if one in addresses],
        versions=[one for one in answer.versions if one in versions],
    )


def merged(answers: Sequence[Safety]) -> Safety:
    """Of the versions of one service."""
    return Safety(
        drains=[row for one in answers for row in one.drains],
        addresses=[address for one in answers for address in one.addresses],
        versions=[version for one in answers for version in one.versions],
    )
