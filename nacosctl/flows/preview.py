"""`preview`: letting tagged calls, and no others, reach a version."""

from nacosctl import words
from nacosctl.engine import previews
from nacosctl.engine.previews import OpenPreview
from nacosctl.engine.rollout import Rollout
from nacosctl.errors import Refused
from nacosctl.model.registry import Service
from nacosctl.planning import previewing


def begin(rollout: Rollout, version: str, life: float) -> OpenPreview:
    surveys = rollout.survey()
    if all(survey.enabled_versions() == [version] for survey in surveys.values()):
        raise Refused(f"{words.label(version)} serves all calls already.", "Name a version that is offline.")
    versions = previews.previewable(rollout, dict.fromkeys(surveys, version))
    with previews.opening(rollout, versions, life) as opened:
        for run in versions:
            run.close("done")
    return opened


def end(rollout: Rollout) -> dict[Service, str | None]:
    """The version that was previewed, if any was."""
    surveys = rollout.survey()
    found = {run: survey.journal.open_preview(survey.now) for run, survey in surveys.items()}
    # A run that was cut short may have changed the record, and not have seen everybody follow.
    runs = [run for run, survey in surveys.items() if found[run] or previewing.still_previewing(survey)]
    previews.end(rollout, runs)
    for run in runs:
        run.close("done")
    return {run.service: preview.version if preview else None for run, preview in found.items()}
