"""Opening and ending a preview of several services, and knowing who has followed."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from nacosctl import clock, words
from nacosctl.confirm.consumers import UNLISTED, Consumer
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Failure, Refused, Superseded, TimedOut
from nacosctl.model.journal import Journal
from nacosctl.model.survey import Survey
from nacosctl.nacos.parallel import each
from nacosctl.planning import previewing
from nacosctl.polling import Poll, wait
from nacosctl.protocol import preview
from nacosctl.protocol.preview import Preview

_PAUSE = 0.1


@dataclass(frozen=True)
class OpenPreview:
    versions: Mapping[Run, str]
    until: int
    secret: str = field(default_factory=preview.new_secret, repr=False)
    # The consumers that may send a tagged call to the live version, each with the reason.
    unable: dict[Run, list[tuple[Consumer, str]]] = field(default_factory=dict)

    @property
    def hash(self) -> str:
        return preview.hash_of(self.secret)

    @property
    def header(self) -> str:
        return f"{preview.HEADER}: {self.secret}"


def previewable(rollout: Rollout, versions: Mapping[Run, str]) -> dict[Run, str]:
    """Refuses unless each service has an instance to preview. Of a process's registrations, one is enough."""
    found: dict[Run, str] = {}
    for unit in rollout.units:
        named = [run for run in unit if run in versions]
        able = {run: versions[run] for run in named if run.seen and previewing.able(run.seen, versions[run])}
        if not able:
            assert named[0].seen
            raise previewing.why_none(named[0].seen, versions[named[0]])
        found |= able
    return found


@contextlib.contextmanager
def opening(rollout: Rollout, versions: Mapping[Run, str], life: float) -> Iterator[OpenPreview]:
    """The block begins once the preview is usable. A failure ends it, since nobody would have its secret."""
    opened = OpenPreview(versions, math.ceil(rollout.nacos.now() + life))
    try:
        each(partial(_open, rollout, opened), list(versions))
        _wait(rollout, list(versions), partial(_not_open, opened), "to route the preview")
        for run in versions:
            opened.unable[run] = _unable(rollout, run)
            _note_gaps(rollout, opened, run)
        yield opened
    except Failure:
        for run in versions:
            with contextlib.suppress(Failure):  # it expires by itself
                if run.survey().journal.preview:
                    run.note(partial(_close, only=opened.hash), patience=0)
        raise


def end(rollout: Rollout, runs: Sequence[Run], only: str | None = None) -> None:
    """Returns when no companion that reports has it any more. With `only`, another run's preview stays."""
    each(lambda run: run.note(partial(_close, only=only)), runs)
    _wait(rollout, runs, previewing.still_previewing, "to end the preview")


def _unable(rollout: Rollout, run: Run) -> list[tuple[Consumer, str]]:
    assert run.seen
    return [
        (one, one.silence or "its companion is too old")
        for one in rollout.consumers(run, run.seen, [])
        if one.id != UNLISTED and not one.watching and not (one.report and one.report.previews)
    ]


def _open(rollout: Rollout, opened: OpenPreview, run: Run) -> None:
    def amend(journal: Journal) -> None:
        if earlier := journal.open_preview(rollout.nacos.now()):
            rollout.notes.append(
                f"{run.service}: the earlier preview of {words.label(earlier.version)} has ended."
            )
        journal.preview = Preview(opened.versions[run], opened.hash, opened.until)

    run.note(amend)


def _close(journal: Journal, only: str | None) -> None:
    if journal.preview and only in (None, journal.preview.hash):
        journal.preview = None


def _not_open(opened: OpenPreview, survey: Survey) -> list[str]:
    if survey.now >= opened.until:
        raise Refused("The preview expired before it could be used.", "Give it more time.")
    require_standing(opened, survey)
    return previewing.not_routing(survey)


def require_standing(opened: OpenPreview, survey: Survey) -> None:
    if not (survey.journal.preview and survey.journal.preview.hash == opened.hash):
        raise Superseded(
            f"Another run has ended or replaced the preview of {survey.service}.", "See:", ["status"]
        )


def _wait(rollout: Rollout, runs: Sequence[Run], missing: Callable[[Survey], list[str]], what: str) -> None:
    def look() -> Poll[str]:
        names = [name for survey in each(Run.survey, runs) for name in missing(survey)]
        if names:
            rollout.progress.waiting(f"Waiting for {words.listed(names, 3)} {what}")
        return Poll(words.listed(names) if names else "", not names, _PAUSE)

    last = wait(look, clock.monotonic() + rollout.options.timeout)
    if not last.done:
        waited = words.duration(rollout.options.timeout)
        raise TimedOut(f"Waited {waited} for {last.state} {what}.", "See their logs.")


def _note_gaps(rollout: Rollout, opened: OpenPreview, run: Run) -> None:
    assert run.seen
    version = opened.versions[run]
    if names := [f"{one} ({why})" for one, why in opened.unable[run]]:
        rollout.notes.append(
            f"These may send a tagged call to the live version of {run.service}: {words.listed(names)}."
        )
    able = {member.id for member in previewing.able(run.seen, version)}
    if others := [member.instance.address for member in run.seen.of(version) if member.id not in able]:
        rollout.notes.append(f"{run.service}: no tagged call goes to {words.listed(others)}.")
