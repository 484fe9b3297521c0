"""Random histories of commands and accidents, and proof that they find a bug that is put back."""

from dataclasses import replace

import pytest

from nacosctl.engine.rollout import Rollout
from nacosctl.flows import promote, promotion
from nacosctl.flows.roll import replacements
from nacosctl.model.survey import Survey
from nacosctl.planning import newcomer, rollback_plan
from tests.simulation.history import History, Violation

HISTORIES = 2000


def play(seeds):
    for seed in seeds:
        History(seed).play(3 if seed % 8 == 0 else 1)


@pytest.mark.parametrize("part", range(4))
def test_no_exit_0_is_false_no_gate_is_passed_over_and_capacity_holds(part):
    play(range(part * HISTORIES // 4, (part + 1) * HISTORIES // 4))


def skip_gates_on_a_repeat(patch):
    def ungated_once_switched(rollout, request, run, *more):
        one = promotion.promotion_of(rollout, request, run, *more)
        return (
            promotion.promotion_of(rollout, replace(request, gates=()), run, *more)
            if one.reached == 100
            else one
        )

    patch.setattr(promote, "promotion_of", ungated_once_switched)


def pass_a_bare_promote_with_nothing_new(patch):
    find = newcomer.find

    def or_the_last(survey, *more):
        release = survey.journal.release
        return release.version if release and len(survey.by_version) <= 2 else find(survey, *more)

    patch.setattr(newcomer, "find", or_the_last)


def forget_those_that_left_the_registry(patch):
    patch.setattr(Survey, "departed", [])


def count_a_step_that_nobody_followed(patch):
    patch.setattr(Rollout, "wait_for_consumers", lambda *_, **__: None)


def let_a_failure_hook_undo_the_release_before(patch):
    patch.setattr(rollback_plan, "has_nothing_to_undo", lambda *_: False)


def take_the_old_process_for_the_new(patch):
    patch.setattr(replacements, "compare", lambda old, now: "new")


@pytest.mark.parametrize(
    ("bug", "found"),
    [
        (skip_gates_on_a_repeat, "past a failing gate"),
        (pass_a_bare_promote_with_nothing_new, "released nothing|does not serve|left offline"),
        (forget_those_that_left_the_registry, "is safe to stop, and it is"),
        (count_a_step_that_nobody_followed, "before consumers had followed"),
        (let_a_failure_hook_undo_the_release_before, "undid the release before"),
        (take_the_old_process_for_the_new, "old build serving|safe to stop, and it is online|last instance"),
    ],
)
def test_they_find_a_bug_that_is_put_back(monkeypatch, bug, found):
    bug(monkeypatch)
    with pytest.raises(Violation, match=found):
        play(range(HISTORIES))
