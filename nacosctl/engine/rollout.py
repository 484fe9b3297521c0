"""One command's work on all its services: one deadline, one wait, and one account of how it ended."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from nacosctl import clock, words
from nacosctl.confirm.consumers import Consumer, SeenConsumers
from nacosctl.confirm.evidence import read_evidence
from nacosctl.confirm.verdict import Verdict, witnesses
from nacosctl.engine import dubbo
from nacosctl.engine.options import Options
from nacosctl.engine.progress import Progress
from nacosctl.engine.reader import Scope
from nacosctl.engine.run import Run
from nacosctl.engine.services import require_service
from nacosctl.engine.unfinished import with_changes
from nacosctl.errors import Cancelled, Failure, NacosFailure, PartlyChanged, Refused, TimedOut
from nacosctl.model.journal import Journal
from nacosctl.model.registry import Instance
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.planning.expected import check_expected
from nacosctl.planning.plan import Planner
from nacosctl.polling import Poll, wait


class Rollout:
    def __init__(self, nacos: Nacos, scopes: Sequence[Scope], options: Options, progress: Progress) -> None:
        self.nacos, self.options, self.progress = nacos, options, progress
        self.started = clock.monotonic()
        self.deadline = self.started + options.timeout
        self.headline = ""
        self.notes: list[str] = []
        # Services that switch together: one, or all that a Dubbo application registers.
        self.units = [[Run(nacos, scope, options, progress)] for scope in scopes]

    @property
    def runs(self) -> list[Run]:
        return [run for unit in self.units for run in unit]

    def survey(self, by_version: bool = True, must_exist: bool = True) -> dict[Run, Survey]:
        surveys = dict(zip(self.runs, each(Run.survey, self.runs), strict=True))
        for unit in list(self.units):
            first = unit[0]
            if must_exist:
                require_service(self.nacos, surveys[first])
            scopes = dubbo.registrations(self.nacos, first.reader.scope, surveys[first], by_version)
            if scopes != [first.reader.scope] and unit in self.units:
                services = {scope.service for scope in scopes}
                unit[:] = [Run(self.nacos, scope, self.options, self.progress) for scope in scopes]
                self.units = [
                    other for other in self.units if other is unit or other[0].service not in services
                ]
                surveys |= zip(unit, each(Run.survey, unit), strict=True)
        return {run: surveys[run] for run in self.runs}

    def rehearse(self, surveys: dict[Run, Survey], planners: Callable[[Run], Sequence[Planner]]) -> None:
        """Every service is checked before any is changed."""
        for run, survey in surveys.items():
            check_expected(survey, self.options.expect_live, planners(run)[0])
            run.rehearse(survey, planners(run))
            if self.options.policy.require_confirmed:
                switched = [target.after for plan in run.rehearsed for target in plan.targets.values()]
                if silent := [c for c in self.consumers(run, survey, switched) if c.silence]:
                    raise Refused(
                        "--require-confirmed is set, and these cannot confirm: "
                        + words.listed(f"{consumer} ({consumer.silence})" for consumer in silent)
                        + ".",
                        "Add the companion to them, or leave out --require-confirmed.",
                    )

    def consumers(self, run: Run, survey: Survey, switched: list[Instance]) -> list[Consumer]:
        seen_consumers = SeenConsumers(self.nacos.has_grpc).update(read_evidence(self.nacos, run.service))
        return seen_consumers.consumers(witnesses(switched, survey.instances), self.options.policy.timed_wait)

    def hear_from_reporters(self, runs: Sequence[Run], watch: Callable[[], None] = lambda: None) -> None:
        """Those that cannot report get one timed wait, at the end."""
        if not self.options.policy.no_wait:
            self._wait(runs, lambda verdict: verdict.heard, watch)

    def confirm(
        self, runs: Sequence[Run], watch: Callable[[], None] = lambda: None, result: str = "done"
    ) -> None:
        """Return when the guarantee holds."""
        while True:
            if not self.options.policy.no_wait:
                self._wait(runs, lambda verdict: not verdict.missing, watch)
            if self.finish(runs, result):
                return
            if clock.monotonic() > self.deadline:
                raise TimedOut(
                    "Instances keep changing, so the switch cannot be confirmed.", "See:", ["status"]
                )

    def finish(self, runs: Sequence[Run], result: str = "done") -> bool:
        def settle(run: Run) -> Callable[[Journal], None] | None:
            return Journal.settle_release if run.plan and run.plan.owns_release else None

        return all(each(lambda run: run.finish(result, settle(run)), runs))

    def hear(self, runs: Sequence[Run], text: str, left: float | None = None) -> list[Verdict]:
        verdicts = each(Run.hear, runs)
        self.progress.waiting(text, {run.service: v for run, v in zip(runs, verdicts, strict=True)}, left)
        return verdicts

    def _wait(
        self, runs: Sequence[Run], enough: Callable[[Verdict], bool], watch: Callable[[], None]
    ) -> None:
        def look() -> Poll[list[Verdict]]:
            verdicts = self.hear(runs, "Waiting for consumers")
            watch()
            return Poll(verdicts, all(map(enough, verdicts)), min(run.confirmation.pause() for run in runs))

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


def _close(run: Run, code: str) -> None:
    with contextlib.suppress(Failure):
        run.close(code.replace("_", " "))


def not_confirmed(verdicts: Sequence[Verdict], timeout: float) -> TimedOut:
    return TimedOut(
        f"Not confirmed within {words.duration(timeout)}. Do not stop the old instances yet. Still missing: "
        + words.listed(name for verdict in verdicts for name in verdict.missing)
        + ".",
        "Nothing was undone. Run the same command again to go on waiting.",
    )
