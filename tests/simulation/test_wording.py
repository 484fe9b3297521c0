"""What an operator reads."""

import pytest

from tests.simulation.pipeline import run
from tests.simulation.world import World


def status(world):
    return run(world, "status").json["services"][0]


def next_steps(world):
    return [step["command"].arguments if step["command"] else step["why"] for step in status(world)["next"]]


def states(world):
    return {row["version"]: row["state"] for row in status(world)["versions"]}


@pytest.mark.parametrize(("old", "name"), [("v1", "v1"), ("", "unlabelled")])
def test_after_a_good_release_the_next_step_is_to_retire(old, name):
    world = World().add(old, 1).add("v2", 2, enabled=False)
    assert "gives up the standby" in run(world, "promote").json["message"]
    assert next_steps(world) == [("retire", "--version", name, "--wait"), ("rollback",)]


def test_an_unreleased_version_that_takes_calls_is_not_merely_waited_for():
    world = World().add("v1", 1, 2)
    run(world, "online", version="v1")
    assert next_steps(world.add("v2", 3))[0] == ("offline", "--version", "v2")


def test_a_version_that_never_came_online_is_not_live():
    world = World().add("v1", 1).add("v2", 2, enabled=False)
    run(world, "promote", killed_at=4, code=137)
    assert world.serving() == {1} and status(world)["release"]["phase"] == "open"
    assert states(world) == {"v1": "live", "v2": "new"}


def test_a_fresh_unlabelled_instance_is_not_retired():
    world = World().add("", 1).add("v2", 2, enabled=False)
    run(world, "promote", standby=0)
    run(world, "retire", wait=True)
    assert states(world)[None] == "retired"
    assert states(world.remove(1).add("", 3, enabled=False))[None] == "new"


def test_history_names_the_versions():
    world = World().add("v1", 1).add("v2", 2, enabled=False)
    run(world, "promote")
    run(world, "rollback")
    rows = run(world, "history").json["history"]
    assert [(row["version"], row["before"], row["after"]) for row in rows] == [
        ("v2", ["v2"], ["v1"]),
        ("v2", ["v1"], ["v2"]),
    ]


@pytest.mark.parametrize(
    "down", [lambda world: world.change(1, healthy=False), lambda world: world.remove(1)]
)
def test_a_version_that_serves_alone_is_ready_when_all_its_hosts_are(down):
    world = World().add("", 1, 2)
    run(world, "offline", 1)
    assert "(no label) has 1 of 2" in run(down(world), "wait", version="", ready=True, timeout=5, code=6).text
    world.add("", 1, inherits=True)
    assert run(world, "wait", version="", ready=True).json["message"] == "(no label) is ready."


def test_a_resumed_wait_does_not_blame_a_consumer_for_the_time_between_the_runs():
    world = World().add("v1", 1, companion=True).add("v2", 2, enabled=False)
    world.consumer(0.2, companion=True)
    run(world, "promote", no_wait=True)
    world.clock.pause(600)
    assert run(world, "promote").json["consumers"][0]["seconds"] < 1


def test_a_refused_step_names_who_does_not_honour_weights():
    world = World().add("v1", 1, 2).add("v2", 3, 4, enabled=False)
    stock = world.consumer(35)
    assert f"stock{stock.id}" in run(world, "promote", steps=(5,), code=4).text
