"""One command's work on all its services: one deadline, one wait, and one account of how it ended."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from nacosctl import clock, words
from nacosctl.confirm.consumers import Consumer, SeenConsumers, fixes
from nacosctl.confirm.evidence import read_evidence
from nacosctl.confirm.safety import Safety
from nacosctl.confirm.verdict import witnesses
from nacosctl.confirm.whole_process import of_whole_processes
from nacosctl.engine import registrations
from nacosctl.engine.options import Options
from nacosctl.engine.progress import Progress
from nacosctl.engine.reader import Scope
from nacosctl.engine.run import Run
from nacosctl.engine.services import require_service
from nacosctl.engine.unfinished import with_changes
from nacosctl.errors import Cancelled, Failure, NacosFailure, PartlyChanged, Refused, TimedOut
from nacosctl.model.journal import Journal
from nacosctl.model.registry import Instance, Service
from nacosctl.model.roll import Roll
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.planning import counterparts
from nacosctl.planning.expected import check_expected
from nacosctl.planning.plan import Planner
from nacosctl.planning.selection import Selection
from nacosctl.polling import Poll, wait

Watch = Callable[[], None]  # called at each look; it raises to end the wait
Amend = Callable[[Journal], None]


class Rollout:
    def __init__(self, nacos: Nacos, scopes: Sequence[Scope], options: Options, progress: Progress) -> None:
        self.nacos, self.options, self.progress = nacos, options, progress
        self.started = clock.monotonic()
        self.deadline = self.started + options.timeout
        self.headline = ""
        self.has_answer = False  # each run's last word on what is safe to stop is final
        self.notes: list[str] = []
        self.roll: Roll | None = None
        self.batches: list[list[str]] = []  # of the roll's slots, as planned at the start
        self.output: dict[str, list[str]] = {}  # the last lines of each slot's command
        self.named = list(scopes)
        self.found = registrations.Found()
        # Services that switch together: all that the same processes register, the named one first.
        self.units = [[Run(nacos, scope, options, progress)] for scope in scopes]

    @property
    def runs(self) -> list[Run]:
        return [run for unit in self.units for run in unit]

    def unit_of(self, run: Run) -> list[Run]:
        return next(unit for unit in self.units if run in unit)

    def survey(self, by_version: bool = True, must_exist: bool = True) -> dict[Run, Survey]:
        """Of the named services, and of all others that their processes register."""
        runs = {run.service: run for run in self.runs}

        def survey(scope: Scope) -> Survey:
            if scope.service not in runs:
                options = replace(self.options, expect_live=None)  # that speaks of the named services
                runs[scope.service] = Run(self.nacos, scope, options, self.progress)
            runs[scope.service].reader.scope = scope
            return runs[scope.service].survey()

        found = self.found = registrations.find(self.nacos, self.named, survey)
        for scope in self.named if must_exist else ():
            require_service(self.nacos, found.surveys[scope.service])
        # What this command has switched stays its business, though the link to it may be gone.
        before = {unit[0]: unit for unit in self.units}
        self.units = [[runs[service] for service in unit] for unit in found.units]
        for unit in self.units:
            unit += [run for run in before.get(unit[0], ()) if run.plan and run.service not in found.services]
        if found.doubts and must_exist:
            raise registrations.refusal(found, self.options.again)
        found.notes += map(str, found.doubts)
        if by_version:
            found.require_labels()
        return {run: run.seen for run in self.runs if run.seen}

    def selections(self, selection: Selection) -> dict[Run, Selection]:
        """The same processes in each service. One that has none of them is left out."""
        found: dict[Service, Selection] = {}
        for unit in self.units:
            surveys = [run.seen for run in unit if run.seen]
            found |= counterparts.selections(selection, surveys, self.found.connections)
        return {run: found[run.service] for run in self.runs if run.service in found}

    def answers(self) -> dict[Service, Safety]:
        """What is safe to stop. An instance is not while another registration of its process is not."""
        answers = {run.service: run.confirmation.safety for run in self.runs}
        for unit in self.units:
            surveys = [run.seen for run in unit if run.seen]
            answers |= of_whole_processes(surveys, answers, self.found.connections)
        return answers

    def rehearse(self, surveys: dict[Run, Survey], planners: Callable[[Run], Sequence[Planner]]) -> None:
        """Every service is checked before any is changed."""
        for run, survey in surveys.items():
            check_expected(survey, run.options.expect_live, planners(run)[0])
            run.rehearse(survey, planners(run))
            if self.options.policy.require_confirmed:
                switched = [target.after for plan in run.rehearsed for target in plan.targets.values()]
                self.require_confirmed(run, survey, switched)

    def require_confirmed(self, run: Run, survey: Survey, switched: list[Instance]) -> None:
        if silent := [consumer for consumer in self.consumers(run, survey, switched) if consumer.silence]:
            raise Refused(
                "--require-confirmed is set, and these cannot confirm: "
                + words.listed(f"{consumer} ({consumer.silence})" for consumer in silent)
                + ".",
                " ".join([*fixes(silent), "To wait for them instead, leave out --require-confirmed."]),
            )

    def consumers(self, run: Run, survey: Survey, switched: list[Instance]) -> list[Consumer]:
        seen_consumers = SeenConsumers(self.nacos.has_grpc).update(read_evidence(self.nacos, run.service))
        policy = self.options.policy
        return seen_consumers.consumers(
            witnesses(switched, survey.instances), policy.timed_wait, policy.watchers
        )

    def give_time(self) -> None:
        """--timeout applies anew to what follows."""
        self.deadline = clock.monotonic() + self.options.timeout

    def hear_from_reporters(self, runs: Sequence[Run], watch: Watch = lambda: None) -> None:
        """Those that cannot report get one timed wait, later."""
        if not self.options.policy.no_wait:
            self._wait(runs, lambda safety: safety.heard, watch)

    def wait_for_consumers(self, runs: Sequence[Run], watch: Watch = lambda: None) -> None:
        """Until each has followed the switch, confirmed or assumed."""
        self._wait(runs, lambda safety: safety.followed, watch)

    def wait_until_safe_to_stop(
        self,
        runs: Sequence[Run],
        watch: Watch = lambda: None,
        result: str = "done",
        amend: Amend = lambda journal: None,
    ) -> None:
        """Return when the guarantee holds, and the record says so."""
        waits = not self.options.policy.no_wait
        while True:
            if waits:
                self._wait(runs, lambda safety: not safety.missing, watch)
            if all(each(partial(_finish, result=result, waited=waits, amend=amend), runs)):
                self.has_answer = waits
                return
            if clock.monotonic() > self.deadline:
                raise TimedOut(
                    "Instances keep changing, so the switch cannot be confirmed.", "See:", ["status"]
                )

    def hear(self, runs: Sequence[Run], text: str, left: float | None = None) -> list[Safety]:
        answers = each(Run.hear, runs)
        self.progress.waiting(text, {run.service: one for run, one in zip(runs, answers, strict=True)}, left)
        return answers

    def _wait(self, runs: Sequence[Run], enough: Callable[[Safety], bool], watch: Watch) -> None:
        def look() -> Poll[list[Safety]]:
            answers = self.hear(runs, "Waiting for consumers")
            watch()
            return Poll(answers, all(map(enough, answers)), min(run.confirmation.pause() for run in runs))

        last = wait(look, self.deadline)
        if not last.done:
            raise not_confirmed(last.state, self.options.timeout)

    @contextlib.contextmanager
    def accounted(self) -> Iterator[None]:
        """Makes a failure say what has changed, and puts it in the history."""
        try:
            yield
        except Failure as failure:
            if isinstance(failure, NacosFailure | PartlyChanged):
                self.nacos.hurry()
            changed = any(target.changes for run in self.runs for target in list(run.writer.sent.values()))
            halfway = changed and isinstance(failure, NacosFailure | Refused)
            with contextlib.suppress(Cancelled):  # it is ending anyway
                each(partial(_close, code=PartlyChanged.code if halfway else failure.code), self.runs)
            raise with_changes(failure, self.runs, self.options.again) from None


def _finish(run: Run, result: str, waited: bool, amend: Amend) -> bool:
    assert run.plan
    confirms_release = run.plan.confirms_release

    def record(journal: Journal) -> None:
        note_safe(journal, run.confirmation.safety)
        amend(journal)
        if confirms_release and waited:
            journal.move_release("confirm")
        elif confirms_release and journal.release and journal.release.phase in ("closing", "rolling-back"):
            journal.release = replace(journal.release, no_wait=True)

    switched = any(target.before.enabled != target.after.enabled for target in run.writer.sent.values())
    return run.finish("not waited for" if switched and not waited and result == "done" else result, record)


def note_safe(journal: Journal, safety: Safety) -> None:
    safe = set(safety.addresses)
    for member in (row.member for row in safety.drains if row.instance.address in safe):
        entry = journal.instances.get(member.id)
        if entry and not entry.enabled and entry.version == member.version:
            journal.instances[member.id] = replace(entry, confirmed=True)


def _close(run: Run, code: str) -> None:
    with contextlib.suppress(Failure):
        run.close(code.replace("_", " "))


def not_confirmed(answers: Sequence[Safety], timeout: float) -> TimedOut:
    return TimedOut(
        f"Not confirmed within {words.duration(timeout)}. Do not stop the old instances yet. Still missing: "
        + words.listed(name for safety in answers for name in safety.missing)
        + ".",
        "Nothing was undone. Run the same command again to go on waiting.",
    )
