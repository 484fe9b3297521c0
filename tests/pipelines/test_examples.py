"""The example pipelines, run as they stand. The good releases sit out `retire`'s minute while the bad ones run."""

import contextlib
import functools
import subprocess
import uuid

import pytest

from testbed import tools
from testbed.cli import Nacosctl
from tests.cli.shop import Shop
from tests.pipelines.team import ROOT, GitLab, Jenkins, Team

both = pytest.mark.parametrize("system", [GitLab, Jenkins])


@pytest.fixture(scope="module")
def teams(nacos3, tmp_path_factory):
    with contextlib.ExitStack() as cleanup:

        def team(live="v1"):
            shop = Shop(nacos3, f"orders-{uuid.uuid4().hex[:10]}", cleanup.enter_context(Nacosctl()))
            cleanup.callback(shop.registry.close)
            team = Team(shop, tmp_path_factory.mktemp("team"), cleanup)
            team.start_instance(live, enabled=True)
            return team

        yield team


@pytest.fixture(scope="module")
def good_release(teams):
    @functools.cache
    def release(system):
        # A service's first release with nacosctl may replace instances that have no label.
        old = "unlabelled" if system is GitLab else "v1"
        team = teams(old)
        return team, system(team, 1).start(), old

    return release


@both
def test_a_good_release_passes_through_a_canary_to_standby(good_release, system):
    _, build, _ = good_release(system)
    build.reach(f"{build.version} serves 50% of the calls")
    build.reach("is offline, on standby")


@both
def test_a_bad_deploy_never_undoes_the_release_before_it(teams, system):
    team = teams("v0")
    team.start_instance("v1", enabled=False)
    team.shop("promote")

    team.next_deploy = "broken"
    assert "Nothing to roll back" in system(team, 1).start().fails()
    team.next_deploy = "sick"
    assert "/actuator/health answered 500" in system(team, 2).start().fails()

    assert (team.serving(), team.powered_off) == ({"v1"}, [])
    assert team.shop.states()["v0"] == "standby"


@both
def test_by_default_a_version_starts_online_and_a_failed_gate_takes_it_out(teams, system):
    team = teams()
    del team.variables["START_OFFLINE"]
    team.next_deploy = "sick"
    assert "/actuator/health answered 500" in system(team, 1).start().fails()
    assert (team.serving(), team.powered_off) == ({"v1"}, [])


@both
def test_the_same_file_rolls_in_place_and_its_button_undoes_that(teams, system):
    team = teams()
    team.start_instance("v0", enabled=True)
    team.variables["RELEASE_BY"] = "roll"
    build = system(team, 1).start(approved=system is Jenkins)
    assert "Replaced 2 instances" in build.succeeds()
    build.jobs("undo-roll").succeeds() if system is GitLab else build.press_rollback()
    assert (team.serving(), team.shop.states()) == ({"v0", "v1"}, {"restored": "live"})


@both
def test_a_smoke_test_that_cannot_run_stops_the_release(teams, system):
    team = teams()
    team.variables["SMOKE_TEST"] = "./ci/smoke-test.sh --all"
    assert "cannot be previewed: it has no companion" in system(team, 1).start().fails()
    assert (team.serving(), team.powered_off) == ({"v1"}, [])


def test_gitlab_buttons_and_an_outdated_pipeline(teams):
    team = teams()
    old = GitLab(team, 1)
    old.start(approved=False).process.wait(400)
    assert team.serving() == {"v1", old.version}
    old.press_rollback()
    assert team.serving() == {"v1"}
    assert "v1 is live" in old.jobs("retire").fails()

    team.start_instance("v3", enabled=False)
    team.shop("promote", "--version", "v3")
    assert "Expected v1 to be live" in old.jobs("promote").fails()
    assert "Nothing to roll back" in old.process.log()
    assert (team.serving(), team.powered_off) == ({"v3"}, [])


def test_gitlab_undoes_the_canary_when_a_later_job_fails(teams):
    team = teams()
    build = GitLab(team, 1)
    build.jobs("--needs", "prepare", "deploy", "canary").succeeds()
    assert team.serving() == {"v1", build.version}
    build.jobs("--variable=CANARY_GATE=--no-such-gate", "promote").fails()
    assert team.serving() == {"v1"}


def test_jenkins_releases_queue_but_the_button_does_not_and_an_abort_rolls_back(teams):
    team = teams()
    first = Jenkins(team, 1).start(approved=False)
    first.reach("[input]")
    second = Jenkins(team, 2).start(approved=False)
    second.reach("[lock]")

    first.press_rollback()
    assert team.serving() == {"v1"}
    assert second.version not in team.ports
    first.answer("no")
    first.fails()

    second.reach("[input]")
    assert team.serving() == {"v1", second.version}
    second.answer("no")
    second.fails()
    assert (team.serving(), team.powered_off) == ({"v1"}, [])


@both
def test_a_good_release_ends_with_the_old_version_powered_off(good_release, system):
    team, build, old = good_release(system)
    log = build.succeeds()
    assert (team.serving(), team.powered_off) == ({build.version}, [old])
    history = team.shop("history").json["history"]
    assert [entry["command"].split()[0] for entry in history] == ["retire", "promote", "promote"]
    assert all(entry["result"] == "done" and entry["url"] for entry in history)
    assert not team.shop.server.password or team.shop.server.password not in log


def test_the_github_example_passes_actionlint():
    programs = tools.conda("actionlint=1.7", "shellcheck")
    command = [
        programs / "actionlint",
        "-shellcheck",
        programs / "shellcheck",
        ROOT / "github-actions.example.yml",
    ]
    lint = subprocess.run(command, capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
