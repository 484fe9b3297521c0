"""Under which metadata key each registration of a process has the release's label. Pure."""

from collections.abc import Sequence

from nacosctl import words
from nacosctl.errors import BadUsage, Refused
from nacosctl.model.conventions import applications, is_interface
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.planning.pairing import Connections, Side, pair, versions

BORROWED = "nacosctl.version"  # the key of a service whose own labels say nothing of the release
_OF_THE_INTERFACE = ("version", "revision")


def tells_releases(service: Service, key: str) -> bool:
    return not (is_interface(service) and key in _OF_THE_INTERFACE)


def own_labels(survey: Survey) -> Side:
    side = Side.of(survey)
    return side if tells_releases(survey.service, survey.journal.version_key) else side.unlabelled()


def matching_key(ours: Side, theirs: Side, preferred: str, connections: Connections) -> str:
    """The key under which their instances have the labels that ours have; empty if there is none."""
    found = [match for match in pair(ours, theirs.unlabelled(), connections) if versions(match.ours) - {""}]
    fits: dict[str, bool] = {}
    for match in found:
        labels = versions(match.ours)
        for one in match.theirs:
            for key, value in one.instance.metadata.items():
                # One that is still starting has no counterpart to agree with.
                if value in labels or not (match.has_strangers or "" in labels):
                    fits[key] = fits.get(key, True) and value in labels
    keys = [key for key, fit in fits.items() if fit and tells_releases(theirs.service, key)]
    return min(keys, key=lambda key: (key != preferred, key != BORROWED, key), default="")


def best_labelled(surveys: Sequence[Survey], asked: str | None) -> Survey | None:
    """The one whose labels the others go by: the first, unless another has better ones."""

    def share(survey: Survey) -> float:
        key = survey.journal.version_key
        members = Side.of(survey).labelled_by(key).members if tells_releases(survey.service, key) else []
        return sum(bool(one.version) for one in members) / max(len(members), 1)

    def rank(survey: Survey) -> tuple[bool, bool, float]:
        return survey.journal.version_key == asked, bool(survey.stored), share(survey)

    return max(filter(share, surveys), key=rank, default=None)


def key_for(survey: Survey, lender: Survey, connections: Connections) -> str:
    """For a service with no record yet."""
    preferred, side = lender.journal.version_key, Side.of(survey)
    if key := matching_key(Side.of(lender), side, preferred, connections):
        return key
    is_free = not any(preferred in one.instance.metadata for one in side.members)
    return preferred if is_free and tells_releases(survey.service, preferred) else BORROWED


def require_release_labels(survey: Survey) -> None:
    if not tells_releases(survey.service, survey.journal.version_key):
        name = words.listed(sorted(applications(survey.service, survey.instances))) or survey.service
        raise BadUsage(
            f"{name} is a Dubbo application: there 'version' is an interface's version, not the release.",
            "Label the release, for example with DUBBO_LABELS=deploy=v2, and pass --version-key deploy."
            + f" First run forget for {survey.service}, whose record goes by 'version'."
            * bool(survey.stored),
        )


def require_same_labels(lender: Survey, other: Survey, connections: Connections) -> None:
    """A version must mean the same processes in both."""
    key = other.journal.version_key
    for match in pair(Side.of(lender), Side.of(other), connections):
        ours, theirs = (
            versions(one for one in side if one.instance.healthy) for side in (match.ours, match.theirs)
        )
        if not (ours and theirs) or ours == theirs:
            continue
        where = words.listed((one.instance.address for one in match.theirs), 3)
        if "" in theirs:
            raise Refused(
                f"{other.service} has no label at {where}, and that host runs {words.labels(sorted(ours))}.",
                "Give it the release's label, in Dubbo for example with DUBBO_LABELS=deploy=v2, or add the companion.",
            )
        if match.is_one_process:
            raise Refused(
                f"One process has two labels: {words.labels(ours)} in {lender.service},"
                f" and {key}={words.labels(theirs)} in {other.service} at {where}.",
                "Give both the same label. To switch only the service that you name, pass --alone.",
            )
