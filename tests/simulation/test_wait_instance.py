"""`wait --instance`, around a restart that another tool makes."""

import itertools

import pytest

from tests.simulation.pipeline import journal, run, start
from tests.simulation.team import Team


def team(companion, connections=False):
    world = Team(read_lag=0.5).add("1.0", 1, 2, 3, companion=companion)
    world.tells_connections = connections
    world.consumer(0.5, companion=True)
    return world


@pytest.mark.parametrize(("companion", "connections"), [(True, False), (False, True), (False, False)])
def test_the_old_process_is_never_taken_for_the_new_one(companion, connections):
    for recorded, inherits, gap in itertools.product((True, False), (True, False), (2, 90)):
        world = team(companion, connections)
        if recorded:
            world.offline(None, 1)
        world.clock.pause(1)
        waiting = start(world, "wait", 1, ready=True)
        world.clock.pause(15)
        world.terminate(1).clock.pause(gap)
        assert waiting.code is None
        world.add("1.0", 1, companion=companion, inherits=inherits).clock.pause(3)
        assert (waiting.code, waiting.writes) == (0, 0)


@pytest.mark.parametrize(("companion", "connections"), [(True, False), (False, True)])
@pytest.mark.parametrize("inherits", [True, False])
def test_a_restart_that_ended_before_the_wait_is_known_whatever_ran_between(companion, connections, inherits):
    world = team(companion, connections).offline(None, 1)
    world.add("1.0", 1, companion=companion, inherits=inherits).offline(None, 2).online(None, 2)
    for _ in range(2):
        run(world, "wait", 1, ready=True, timeout=5)

    world.online(None, 1)
    assert "taken_out" not in journal(world)
    assert "run offline --instance before" in run(world, "wait", 1, ready=True, timeout=5, code=6).text


def test_a_second_offline_makes_the_new_process_the_old_one():
    world = team(True).offline(None, 1).add("1.0", 1, companion=True, inherits=True).offline(None, 1)
    assert "still the old process" in run(world, "wait", 1, ready=True, timeout=5, code=6).text


def test_where_nothing_tells_it_says_so_and_a_build_label_does():
    world = team(False).offline(None, 1).add("1.0", 1)
    assert "Nothing tells" in run(world, "wait", 1, ready=True, timeout=5, code=6).text
    run(world.add("1.0", 1, labels={"build": "2"}), "wait", 1, ready=True, timeout=5)


def test_an_old_process_that_lost_its_connection_is_not_new():
    world = team(True).offline(None, 1)
    waiting = start(world, "wait", 1, ready=True, timeout=30)
    instance, process = world.registered[1]
    process.reporting = False
    world._put(1, None, None)
    world.clock.pause(5)
    world._put(1, instance, process)
    world.clock.pause(5)
    process.reporting = True
    world.clock.pause(25)
    assert waiting.code == 6 and "still the old process" in waiting.text


def test_each_named_instance_must_be_new_and_healthy():
    world = team(True).offline(None, 1, 2).add("1.0", 1, companion=True)
    world.add("1.0", 2, companion=True, healthy=False)
    text = run(world, "wait", 1, 2, 9, ready=True, timeout=5, code=6).text
    assert ":2 of orders is unhealthy" in text and ":9 of orders is not registered" in text
    assert ":1 " not in text


def test_the_first_instance_of_a_service_is_new():
    world = Team()
    waiting = start(world, "wait", 1, ready=True)
    world.clock.pause(10)
    world.add("", 1).clock.pause(3)
    assert waiting.code == 0


def test_drained_waits_for_that_instance_alone():
    world = team(True)
    assert "is online" in run(world, "wait", 1, drained=True, timeout=2, code=6).text
    run(world, "wait", 9, drained=True, code=4)
    world.at(1).work, world.at(2).work = 20, 1000
    world.offline(None, 1, 2, no_wait=True)

    done = run(world, "wait", 1, drained=True)

    assert not world.is_busy(world.at(1)) and world.is_busy(world.at(2))
    assert done.json["safe_to_stop"]["addresses"] == ["127.0.0.1:1"]
