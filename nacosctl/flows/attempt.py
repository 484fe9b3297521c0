"""Recording a release that has switched nothing, so that a failure hook's `rollback` spares the release before it."""

import contextlib
from functools import partial

from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Failure, Locked, NacosFailure, Refused
from nacosctl.model.journal import Journal
from nacosctl.planning.roll_start import last_roll


class Attempt:
    def __init__(self, rollout: Rollout, asked: str | None) -> None:
        self.versions: dict[Run, str] = {}  # as they are found
        self._rollout, self._asked = rollout, asked or ""
        self._pipeline = rollout.options.origin.pipeline
        self._recorded: set[Run] = set()

    def __enter__(self) -> "Attempt":
        return self

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        if isinstance(failure, Failure) and not isinstance(failure, Locked | NacosFailure):
            with contextlib.suppress(Locked, NacosFailure, Refused):  # the first failure is the news
                self.record(has_failed=True)

    def record(self, has_failed: bool = False) -> None:
        """Before anything slow too, since the run may be killed."""
        for run in self._rollout.runs:
            version = self.versions.get(run, self._asked)
            is_untouched = not (run.plan or run.is_ahead or run in self._recorded or run.options.dry_run)
            if is_untouched and run.seen and self._is_anothers(run.seen.journal, version, has_failed):
                self._recorded.add(run)
                run.note(
                    partial(self._note, version=version, has_failed=has_failed), 0 if has_failed else None
                )

    def _note(self, journal: Journal, version: str, has_failed: bool) -> None:
        if self._is_anothers(journal, version, has_failed):
            journal.note_attempt(self._pipeline, version)

    def _is_anothers(self, journal: Journal, version: str, has_failed: bool) -> bool:
        """Whether a bare `rollback` would now undo a release that this run has no part in."""
        release, roll = journal.release, last_roll(journal)
        if roll:
            return not roll.undo if roll.phase == "done" else self._pipeline not in ("", roll.pipeline)
        if not release or release.undone:
            return False
        if version not in ("", release.version):
            return True
        is_retry = bool(self._pipeline) and self._pipeline == release.pipeline
        return has_failed and not is_retry and not (version and release.under_way)
