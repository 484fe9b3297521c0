"""A new version may register more services than the old one, or fewer."""

from collections.abc import Mapping

from nacosctl import clock, words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.nacos.parallel import each
from nacosctl.planning.counterparts import has_version
from nacosctl.polling import Poll, wait

REGISTERS_WITHIN = 15.0  # of a process's first registration, as a rule


def having(rollout: Rollout, versions: Mapping[Run, str]) -> dict[Run, str]:
    """Those in which the version is registered, and the named one if it is in none."""
    found: dict[Run, str] = {}
    for unit in rollout.units:
        runs = [run for run in unit if run.seen and has_version(run.seen, versions[run])]
        found |= {run: versions[run] for run in runs or unit[:1]}
    return found


def dropped(rollout: Rollout, versions: Mapping[Run, str]) -> list[Run]:
    """The services in which only other versions serve."""
    present = having(rollout, versions)
    return [run for run in versions if run not in present and run.seen and run.seen.enabled_versions()]


def wait_for_the_rest(rollout: Rollout, versions: Mapping[Run, str]) -> None:
    """A process registers its services one after another."""

    def look() -> Poll[None]:
        each(Run.survey, dropped(rollout, versions))
        if left := dropped(rollout, versions):
            rollout.progress.waiting(f"Waiting for the new version to register {_named(left)}")
        return Poll(None, not left)

    if not rollout.options.dry_run:
        wait(look, min(clock.monotonic() + REGISTERS_WITHIN, rollout.deadline))


def sentence(runs: list[Run], versions: Mapping[Run, str]) -> str:
    return f"{words.labels(versions[run] for run in runs)} has not registered {_named(runs)}, as the old version has."


def refuse_to_drop(rollout: Rollout, versions: Mapping[Run, str]) -> None:
    if (runs := dropped(rollout, versions)) and not rollout.options.force:
        raise Refused(
            sentence(runs, versions),
            "Wait for the deployment. If it is meant to go, and nobody calls it any more, pass --force.",
        )


def _named(runs: list[Run]) -> str:
    return words.listed((str(run.service) for run in runs), 4)
