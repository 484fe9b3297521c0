"""One command's work on one service: applying plans under the lease, and seeing that they still hold."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from nacosctl import clock
from nacosctl.confirm.confirmation import Confirmation
from nacosctl.confirm.safety import Safety
from nacosctl.engine.options import Options
from nacosctl.engine.progress import Progress
from nacosctl.engine.ramps import Ramps
from nacosctl.engine.reader import Reader, Scope
from nacosctl.engine.switch_time import switch_of
from nacosctl.engine.writer import Writer
from nacosctl.errors import Refused
from nacosctl.model.journal import Entry, Journal
from nacosctl.model.registry import SNAPSHOT_LAG, Instance
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.planning import roll_story, supersede
from nacosctl.planning.avoided_label import check_still_called
from nacosctl.planning.expected import check_expected
from nacosctl.planning.plan import Plan, Planner, Target, check_floor
from nacosctl.store.lease import Lease, NoLease
from nacosctl.store.record import NoRecord, Record


class Run:
    def __init__(self, nacos: Nacos, scope: Scope, options: Options, progress: Progress) -> None:
        self.nacos, self.service, self.options = nacos, scope.service, options
        self.reader = Reader(nacos, scope, (NoRecord if options.no_record else Record)(nacos, scope.service))
        self.lease = (NoLease if options.no_record else Lease)(nacos, scope.service, str(options.origin))
        self.confirmation = Confirmation(nacos, scope.service, options.policy)
        self.writer = Writer(self.reader, self.lease.keep)
        self.ramps = Ramps(nacos, scope.service)
        self.plan: Plan | None = None  # the last one applied
        self.rehearsed: list[Plan] = []
        self.seen: Survey | None = None
        self.is_undoing = False  # its own release, which has failed
        self.roll_run: str | None = None  # its name in the roll that it carries out
        self.progress = progress
        self._planner: Planner | None = None
        self._entry: Entry | None = None
        self._mark = 0
        self._served_at: dict[int, float] = {}  # by mark, on the monotonic clock
        self._surveyed_at = 0.0
        self._doubted: set[str] = set()
        self._read_back: tuple[list[Instance], float] | None = None  # and when; it serves as the first look
        self._goal: dict[str, Instance] = {}
        # The journal before a plan that has not landed, and with it.
        self._ahead: tuple[Journal, Journal] | None = None

    @property
    def is_ahead(self) -> bool:
        """The record may tell of a switch that the instances have not had."""
        return self._ahead is not None

    def remaining(self) -> list[Target]:
        """What lies between the last survey and the command's goal."""
        survey = self.seen
        if not survey:
            return []
        targets = (Target(m, survey.known(m), self._goal[m.id]) for m in survey.members if m.id in self._goal)
        return [target for target in targets if target.changes]

    def survey(self) -> Survey:
        self.seen = self.reader.survey()
        self._surveyed_at = clock.monotonic()
        return self.seen

    def rehearse(self, survey: Survey, planners: Sequence[Planner]) -> None:
        """Make each plan on the result of the last, so that whatever would be refused is refused now."""
        self.rehearsed = []
        for planner in planners:
            plan = planner(survey)
            check_floor(plan, self.options.force)
            check_still_called(plan, self.options.force)
            self.rehearsed.append(plan)
            self._goal |= {name: target.after for name, target in plan.targets.items()}
            survey = plan.result()

    def apply(self, planner: Planner) -> None:
        with self._leased() as survey:
            if self.plan:
                supersede.check_still_stands(self.plan, survey)
            else:
                check_expected(survey, self.options.expect_live, planner)
            self._carry_out(planner(survey))
        self._planner = planner

    def hear(self) -> Safety:
        """One look at the consumers. If the registry has strayed from the plan, the plan is applied again."""
        assert self.plan and self.seen
        recent, self._read_back = self._read_back, None
        is_fresh = recent and clock.monotonic() - recent[1] < SNAPSHOT_LAG
        served = recent[0] if recent and is_fresh else self.reader.listing().instances
        removed = {name for name, target in self.plan.targets.items() if not target.after.enabled}
        self._doubted |= removed & {instance.id for instance in served if instance.enabled}
        self._doubted |= self.reader.disputed & self.plan.targets.keys()
        if (
            self._doubted
            or _online(served) != _online(self.seen.instances)
            or clock.monotonic() - self._surveyed_at > 2
        ):
            survey = self.survey()
            if self._strays(survey):
                with self._leased() as survey:
                    self._carry_out(self._replan(survey))
        return self.confirmation.hear(self.seen)

    def finish(self, result: str, amend: Callable[[Journal], None] | None = None) -> bool:
        """Poll once more, under the lease. False if that changed something, so that the wait goes on."""
        with self._leased() as survey:
            if self._strays(survey):
                self._carry_out(self._replan(survey))
                return False
            journal = survey.journal
            if amend:
                amend(journal)
            self._store(journal, result)
            self.reader.record.read_back(self.lease.keep)
            return True

    def note(self, amend: Callable[[Journal], None], patience: float | None = None) -> None:
        """Change the record alone."""
        with self._leased(patience) as survey:
            amend(survey.journal)
            self._store(survey.journal)

    def close(self, result: str) -> None:
        """Put the result in the history, with no last look. The run can write nothing after this."""
        lease = self.lease.handed_over()
        if not self._entry or lease.lost:
            lease.release(tries=1)
            return
        with lease.held(patience=0):
            journal = self.reader.record.read()
            unbegun = self._ahead if not self.writer.sent else None
            if journal and unbegun and replace(journal, history=[]) == replace(unbegun[1], history=[]):
                # Left in the record, the switch would be made by guard and the companions after all.
                journal = replace(unbegun[0], mark=journal.mark, history=journal.history)
            if journal:
                self._store(journal, result, lease)
            self._ahead = None if unbegun else self._ahead

    def abandon_goal(self) -> None:
        self._goal, self.is_undoing = {}, True

    def begin_again(self, planners: Sequence[Planner] = ()) -> None:
        """What comes next, by these planners, undoes this run's own plans, so those no longer bind it."""
        self.plan = None
        self.abandon_goal()
        self.confirmation.forget_processes()
        self.options = replace(self.options, expect_live=None)
        if self.seen:
            with contextlib.suppress(Refused):  # it is refused again when its turn comes
                self.rehearse(self.seen, planners)

    @contextlib.contextmanager
    def _leased(self, patience: float | None = None) -> Iterator[Survey]:
        def on_wait(holder: str) -> None:
            self.progress.waiting(f"Waiting for the lease on {self.service}, held by {holder}")

        with self.lease.held(self.options.timeout if patience is None else patience, on_wait):
            survey = self.survey()
            if survey.journal.writing:
                # A run died in mid-write, and its last changes may not show yet.
                clock.sleep(SNAPSHOT_LAG)
                survey = self.survey()
                survey.journal.writing = False
            yield survey

    def _carry_out(self, plan: Plan) -> None:
        survey = plan.survey
        check_floor(plan, self.options.force)
        # From the clock too, so that marks go on rising after a record is forgotten.
        mark = max(survey.journal.mark, survey.now * 1000, *survey.evidence.marks) + 1
        doubted = (self._doubted | self.reader.disputed) & plan.targets.keys()
        warm_up = 0 if self.is_undoing else self.options.warm_up
        self.ramps.announce(plan.going_online, warm_up, survey.evidence, self.lease.keep)
        journal = plan.recorded(mark, doubted, warm_up)
        self._goal = {name: target.after for name, target in plan.targets.items()} | self._goal
        self._ahead = (survey.journal, journal) if plan.changes else None
        self._describe(plan)
        self._store(journal)
        if journal.mark == mark and survey.evidence.marks and not self.options.policy.no_wait:
            self.lease.keep()
            self.confirmation.marks.announce(mark, len(survey.evidence.marks))
        if plan.changes or doubted or (journal.mark == mark and self.nacos.is_cluster):
            self._read_back = self.writer.carry_out(plan).instances, clock.monotonic()
        self._ahead = None
        self.seen = survey.with_instances(plan.instances_after(), journal)
        self._served_at[mark] = clock.monotonic()
        if journal.mark == mark:
            now = int(self.nacos.now())
            for name in plan.targets:
                if journal.instances[name].mark == mark:
                    journal.instances[name] = self.ramps.begun(replace(journal.instances[name], served=now))
            journal.writing = False
            self._store(journal)
        self.plan, self._mark, self._doubted = plan, journal.mark, set()
        members = [member for member in self.seen.members if member.id in plan.targets] + plan.departed
        leaving = [member for member in members if not member.instance.enabled]
        self.confirmation.open(switch_of(self.seen, members, self._served_at), leaving)
        for line in plan.describe():
            self.progress.step(f"{self.service}: {line}")

    def _describe(self, plan: Plan) -> None:
        """The versions, for the history."""
        entry, release = self._entry or self.options.entry(plan.survey.now), plan.journal.release
        self._entry = replace(
            entry,
            version=entry.version or (release.version if release and plan.owns_release else ""),
            before=entry.before or plan.survey.enabled_versions(),
            after=sorted(plan.enabled_versions_after()),
        )

    def _store(self, journal: Journal, result: str = "started", lease: Lease | None = None) -> None:
        entry = self._entry or self.options.entry(int(self.nacos.now()))
        self._entry = replace(entry, result=result, changed=len(self.writer.sent))
        if journal.roll and journal.roll.run == self.roll_run:
            self._entry = replace(self._entry, progress=roll_story.count(journal.roll))
        journal.log(self._entry)
        self.reader.record.write(journal, (lease or self.lease).keep)

    def _strays(self, survey: Survey) -> bool:
        assert self.plan
        plan = self._replan(survey)
        switched_again = any(
            t.known.mark > self._mark for name, t in plan.targets.items() if name in self.plan.targets
        )
        self._doubted |= self.reader.disputed & plan.targets.keys()
        return bool(plan.changes or switched_again or self._doubted)

    def _replan(self, survey: Survey) -> Plan:
        assert self._planner and self.plan
        supersede.check_still_stands(self.plan, survey)
        plan = self._planner(survey)
        supersede.give_way(plan, self._mark)
        return plan


def _online(instances: list[Instance]) -> set[tuple[str, float, bool]]:
    return {(instance.id, instance.weight, instance.healthy) for instance in instances if instance.enabled}
