"""Running a promote's gates for one service."""

from collections.abc import Collection, Sequence

from nacosctl import clock
from nacosctl.engine.run import Run
from nacosctl.gates.checklist import GRACE, Checklist, GateFailed
from nacosctl.gates.gate import Candidate, Gate
from nacosctl.planning import newcomer


class Gatekeeper:
    def __init__(self, run: Run, version: str, needed: int, gates: Sequence[Gate]) -> None:
        self._run, self._version, self._needed = run, version, needed
        self._checklist = Checklist(run, gates)
        self._short_since: float | None = None
        self._out_at_start = self._taken_out()
        self._first_step: int | None = None
        self._was_canary = bool(run.seen and run.seen.journal.state(version) == "canary")

    @property
    def passed(self) -> list[str]:
        return self._checklist.passed

    def check_health(self, deciding: bool = False) -> None:
        survey = self._run.seen
        assert survey
        # An instance that is taken out on purpose is no sign of a bad version.
        needed = max(self._needed - max(self._taken_out() - self._out_at_start, 0), 1)
        short = newcomer.unready(survey, self._version, needed)
        self._short_since = (self._short_since or clock.monotonic()) if short else None
        if self._short_since and (deciding or clock.monotonic() - self._short_since > GRACE):
            raise GateFailed(f"{self._run.service}: the new version lost instances: {short}.")

    def check(
        self, step: int, has_traffic: bool, deciding: bool, judged_elsewhere: Collection[str] = ()
    ) -> list[str]:
        """What has no data yet. Raises GateFailed."""
        self.check_health(deciding)
        survey = self._run.seen
        assert survey
        release = survey.journal.releasing(self._version)
        instances = [member.instance for member in survey.ready(self._version)]
        if has_traffic and self._first_step is None:
            self._first_step = step
        candidate = Candidate(
            survey.service,
            self._version,
            step,
            instances,
            self._checklist.reports(survey.of(self._version)),
            deciding,
            self._checklist.reports(survey.of(*release.replaces) if release else []),
            first_step=step == self._first_step and not self._was_canary,
        )
        return self._checklist.check(candidate, has_traffic, judged_elsewhere)

    def _taken_out(self) -> int:
        survey = self._run.seen
        assert survey
        return sum(
            known.version == self._version and known.taken_out for known in survey.journal.instances.values()
        )
