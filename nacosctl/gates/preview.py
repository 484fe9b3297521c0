"""Gate: a smoke test passes through a preview, and its calls have reached the new version."""

from collections.abc import Mapping

from nacosctl import words
from nacosctl.engine import previews
from nacosctl.engine.previews import OpenPreview
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.gates.checklist import GateFailed
from nacosctl.gates.command import run_to_its_end
from nacosctl.planning import previewing
from nacosctl.protocol.preview import id_of

NAME = "--check-preview"
_SPARE = 60  # the preview outlasts the wait and the command, and ends by itself if this run is killed


def check_preview(rollout: Rollout, versions: Mapping[Run, str], command: str) -> None:
    """Raises GateFailed."""
    limit = rollout.options.timeout
    previewed = previews.previewable(rollout, versions)
    with previews.opening(rollout, previewed, 2 * limit + _SPARE) as opened:
        rollout.progress.step(f"Previewing {words.labels(dict.fromkeys(previewed.values()))} for {NAME}.")
        variables = {
            "NACOSCTL_PREVIEW_HEADER": opened.header,
            "NACOSCTL_VERSION": " ".join(dict.fromkeys(previewed.values())),
        }
        finding = run_to_its_end(command, variables, limit, opened.secret)
        if finding.state == "failed":
            raise GateFailed(f"{NAME} failed: {finding.evidence}")
        for run in previewed:
            previews.require_standing(opened, run.survey())
        # A report that no longer has the preview holds its final count.
        previews.end(rollout, list(previewed), only=opened.hash)
    for unit in rollout.units:
        _require_reached(rollout, opened, [run for run in unit if run in previewed])
    rollout.give_time()


def _require_reached(rollout: Rollout, opened: OpenPreview, unit: list[Run]) -> None:
    name, version, reached = f"{unit[0].service}: {NAME}", opened.versions[unit[0]], 0
    for run in unit:
        assert run.seen
        calls = previewing.tagged_calls(run.seen, id_of(opened.hash))
        reached += calls.pop(version, 0)
        if calls:
            raise GateFailed(
                f"{name} failed: {words.count(calls.total(), 'tagged call')} went to {words.labels(calls)}, "
                f"not to {words.label(version)}. A caller cannot route the preview."
            )
    if not reached:
        raise GateFailed(
            f"{name} failed: the command exited 0, but no tagged call reached {words.label(version)}. "
            "It must send the header in NACOSCTL_PREVIEW_HEADER, and every service on the way needs the companion."
        )
    rollout.progress.step(f"{name} passed: {words.count(reached, 'call')} reached {words.label(version)}")
