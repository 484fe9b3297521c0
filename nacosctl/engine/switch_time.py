"""When a switch was served, which starts the timed wait."""

from collections.abc import Mapping, Sequence

from nacosctl import clock
from nacosctl.confirm.verdict import Switch
from nacosctl.model.journal import InstanceEntry
from nacosctl.model.survey import Member, Survey
from nacosctl.store.claims import CLOCK_MARGIN


def switch_of(survey: Survey, members: Sequence[Member], served_at: Mapping[int, float]) -> Switch:
    """The switch that left the instances so, dated by this process's clock if it was there, else by the journal."""
    now = clock.monotonic()

    def entry(member: Member) -> InstanceEntry:
        """Of one that left the registry by itself, the journal does not know when."""
        found = survey.journal.instances.get(member.id)
        is_true = found and found.version == member.version and found.enabled == member.instance.enabled
        return found if found and is_true else InstanceEntry(member.version, "offline")

    def when(member: Member) -> float:
        known = entry(member)
        # What a run has confirmed must not look unconfirmed to the next one for the sake of a margin.
        margin = -1 if known.confirmed else CLOCK_MARGIN
        age = max(survey.now - known.served - margin, 0) if known.served else 0
        return served_at.get(known.mark, now - age)

    latest = max((entry(member).mark for member in members), default=0)
    # One that has left without a trace matters to consumers only if this very switch took it offline.
    switched = [m for m in members if survey.is_registered(m) or m.reports or entry(m).mark == latest > 0]
    release = survey.journal.release
    is_step = bool(release and release.phase == "open")
    # The timed wait protects what went offline; a late arrival does not start it again. A step is both.
    dated = switched if is_step else [m for m in switched if not m.instance.enabled] or switched
    mark = max((entry(member).mark for member in switched if not entry(member).confirmed), default=0)
    return Switch([m.instance for m in switched], mark, max(map(when, dated), default=now - 86400), now)
