"""Following instances that this run did not switch, until they are safe to stop."""

from collections.abc import Iterable

from nacosctl.confirm.safety import Safety
from nacosctl.engine.run import Run
from nacosctl.engine.switch_time import switch_of
from nacosctl.model.survey import Member, Survey


class DrainWatch:
    def __init__(self, run: Run) -> None:
        self._confirmation = run.confirmation
        self._members: dict[str, Member] = {}  # once seen, always waited for
        self._states: dict[str, tuple[bool, int]] | None = None

    def hear(self, survey: Survey, members: Iterable[Member]) -> Safety:
        gone = {name: one.unregistered() for name, one in self._members.items()}
        self._members = gone | {member.id: member for member in members}
        entries = survey.journal.instances
        states = {
            name: (one.instance.enabled, entries[name].mark if name in entries else 0)
            for name, one in self._members.items()
        }
        if states != self._states:
            self._states, watched = states, list(self._members.values())
            self._confirmation.open(switch_of(survey, watched, {}), watched)
        return self._confirmation.hear(survey)
