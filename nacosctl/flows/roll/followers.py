"""The other registrations of the processes that a roll replaces. They go offline and online with their process."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nacosctl import clock
from nacosctl.engine.connections import connection_if_needed, connections_in
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.model.roll import Process
from nacosctl.model.survey import Member
from nacosctl.nacos.parallel import each
from nacosctl.planning import roll_plan
from nacosctl.planning.counterparts import counterparts
from nacosctl.planning.pairing import Side, pair
from nacosctl.planning.plan import Planner
from nacosctl.planning.replacement import compare, process_of

LINGERS = 20.0  # Nacos calls an instance unhealthy 15 s after its last heartbeat


class Followers:
    """They keep no progress of their own: a resumed roll finds them again from its batch."""

    def __init__(self, rollout: Rollout) -> None:
        self._rollout, self._lead = rollout, rollout.runs[0]
        self._old: dict[
            str, dict[Run, list[Process]]
        ] = {}  # by slot, where this run has seen its old process
        self._gone: set[tuple[Run, str]] = set()
        self._up_since: dict[str, float] = {}

    @property
    def runs(self) -> list[Run]:
        return self._rollout.runs[1:]

    def of(self, run: Run, members: Sequence[Member]) -> list[Member]:
        """What these processes have registered in that service. Refused if that cannot be told."""
        ours, theirs = self._lead.seen, run.seen
        assert ours and theirs
        ids = {member.id for member in members}
        shared = [
            match
            for match in pair(Side.of(ours), Side.of(theirs), {})
            if match.theirs and not match.is_one_process and any(one.id in ids for one in match.ours)
        ]
        connections = connections_in(run.nacos, ours.service, run.service, shared)
        self._rollout.found.connections |= connections
        try:
            return counterparts(ours, members, theirs, connections)
        except Refused as refusal:
            raise Refused(
                refusal.message, "Add the companion, which tells. Or release it with promote."
            ) from None

    def survey(self) -> None:
        each(Run.survey, self.runs)

    def note_old(self, key: str, member: Member) -> None:
        self._up_since.pop(key, None)
        self._old[key] = {run: [_identify(run, one) for one in self.of(run, [member])] for run in self.runs}
        self._gone -= {(run, old.id) for run, olds in self._old[key].items() for old in olds}

    def lack(self, key: str, member: Member | None) -> str:
        """What the slot's new process has yet to register. Call it at each look."""
        expected = self._old.get(key, {run: [] for run in self.runs})
        for run, olds in expected.items():
            self._gone |= {(run, old.id) for old in olds if run.seen and not run.seen.member(old.id)}
        if not member:
            self._up_since.pop(key, None)
            return ""
        has_waited = clock.monotonic() - self._up_since.setdefault(key, clock.monotonic()) > LINGERS
        for run in (run for run, olds in expected.items() if olds or key not in self._old):
            try:
                found = [one for one in self.of(run, [member]) if one.instance.healthy]
            except Refused:
                return f"nothing tells which instance of {run.service} is its own"
            if not found and not (has_waited and self._rollout.options.force):
                return f"it has not registered {run.service}; if the new build never does, pass --force"
            for old, one in ((old, one) for old in expected[run] for one in found if one.id == old.id):
                likeness = compare(replace(old, seen_gone=(run, old.id) in self._gone), _identify(run, one))
                if likeness == "old" or (likeness == "unknown" and not has_waited):
                    return f"the old process may still be registered in {run.service}"
        return ""

    def switch(self, members: Sequence[Member], online: bool) -> None:
        plans = {run: self._plan(self.of(run, members), online) for run in self.runs}
        for run in plans:
            run.confirmation.forget_processes()
        each(lambda run: run.apply(plans[run]), plans)

    def keep_offline(self, members: Sequence[Member]) -> None:
        """As far as it can be told which they are, and something else serves."""
        for run in self.runs:
            with contextlib.suppress(Refused):
                found = self.of(run, members)
                if any(one.instance.enabled for one in found):
                    run.apply(self._plan(found, online=False))

    def _plan(self, members: Sequence[Member], online: bool) -> Planner:
        return partial(roll_plan.follow, ids={member.id for member in members}, online=online)


def _identify(run: Run, member: Member) -> Process:
    return process_of(member, connection_if_needed(run.nacos, run.service, member))
