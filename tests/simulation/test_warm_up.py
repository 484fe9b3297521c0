"""--warm-up, with the Python companion's own ramp following the simulated signals."""

import pytest

from nacosctl.companion.consumer.warm_up import WarmUp
from tests.simulation.pipeline import run, start
from tests.simulation.scripts import Script
from tests.simulation.team import Team

OLD, NEW = {1, 2}, {3, 4}


@pytest.fixture
def world():
    world = Team(read_lag=0.5).add("v1", *OLD, companion=True).add("v2", *NEW, enabled=False, companion=True)
    world.consumer(0.5, companion=True)
    world.clock.pause(1)
    world.switched = {}
    world.on_write = lambda actor, before, after: world.switched.update(
        {after.port: world.now} if before.enabled != after.enabled else {}
    )
    return world


def cold(world, when, consumer=None):
    """By port, the factors that the consumer has at that time."""
    consumer, ramps = consumer or world.consumers[0], WarmUp()
    changes = [max(consumer.started, 0), *(at for at in world._times if at > max(consumer.started, 0))]
    events = [(at + consumer.lag, 0, at) for at in changes] + [
        (max(at, consumer.started) + consumer.lag, 1, text)
        for at, text in world.warm_ups
        if at + 30 > consumer.started
    ]
    for at, is_signal, what in sorted(event for event in events if event[0] <= when):
        if is_signal:
            ramps.signalled(what, at)
        else:
            ramps.listed({one.dialled for one, _ in world.listed(what).values() if one.enabled}, at)
    return {int(address.split(":")[1]): factor for address, factor in ramps.factors(when).items()}


def finish(world, command):
    while command.code is None:
        world.clock.pause(1)
    return command


def test_promote_keeps_the_old_version_until_the_ramp_ends_and_writes_nothing_meanwhile(world):
    command = start(world, "promote", warm_up=60, timeout=20)
    world.clock.pause(10)
    writes = command.writes
    world.clock.pause(45)
    assert command.writes == writes
    assert finish(world, command).code == 0
    online = world.switched[3]
    assert 60 <= world.switched[1] - online < 63
    assert cold(world, online + 30.5) == pytest.approx({3: 0.5, 4: 0.5}, abs=0.01)
    assert cold(world, world.switched[1]) == {}
    assert not any("ramp" in note for note in command.json["notes"])


def test_a_slow_consumer_has_the_signal_before_the_instance_goes_online(world):
    slow = world.consumer(3, companion=True)
    run(world, "online", version="v2", warm_up=60)
    assert world.switched[3] > world.warm_ups[0][0] + 3
    assert cold(world, world.switched[4] + 3.001, slow) == {3: 0.01, 4: 0.01}


def test_a_frozen_consumer_does_not_hold_the_switch(world):
    world.consumers[0].frozen = (world.now, world.now + 1000)
    command = start(world, "online", version="v2", warm_up=10, timeout=5)
    world.clock.pause(8)
    assert world.serving() == OLD | NEW
    assert finish(world, command).error.code == "not_confirmed"


@pytest.mark.parametrize("after", [20, 50])
def test_a_consumer_that_starts_in_mid_ramp_joins_it_where_it_stands(world, after):
    command = start(world, "online", version="v2", warm_up=100)
    world.clock.pause(after)
    late = world.consumer(0.5, companion=True)
    late.started = world.now
    assert finish(world, command).code == 0
    when = late.started + 4
    assert cold(world, when, late) == pytest.approx(cold(world, when), abs=0.02)
    assert len(world.warm_ups) == 2


def test_a_promote_that_is_killed_at_any_write_resumes_the_same_ramp():
    for write in range(1, 100):
        world = Team(read_lag=0.5).blue_green()
        world.consumer(0.5, companion=True)
        if run(world, "promote", warm_up=20, assume_after=0, killed_at=write, code=None).code == 0:
            break
        world.clock.pause(10)
        run(world, "promote", version="v2", warm_up=20, assume_after=0)
        online = {port: next(at for at in world._times if port in enabled(world, at)) for port in NEW}
        offline = next(at for at in world._times if at > online[3] and OLD - enabled(world, at))
        assert offline - max(online.values()) >= 20, write
        assert all(cold(world, at + 1)[port] < 0.03 for port, at in online.items()), write
    assert write > 10


def enabled(world, when):
    return {port for port, (one, _) in world.listed(when).items() if one.enabled}


def test_a_promote_after_online_waits_only_for_what_is_left(world):
    run(world, "online", version="v2", warm_up=60, no_wait=True)
    world.clock.pause(40)
    run(world, "promote", version="v2")
    assert 60 <= world.switched[1] - world.switched[3] < 66


def test_a_rollback_in_mid_ramp_does_not_wait(world):
    promote = start(world, "promote", warm_up=600)
    world.clock.pause(10)
    began = world.now
    run(world, "rollback", warm_up=600)
    assert world.serving() == OLD and world.now - began < 6
    assert finish(world, promote).code == 5


def test_a_rollback_never_ramps_even_a_version_whose_ramp_was_cut_short(world):
    run(world, "online", version="v2", warm_up=600, no_wait=True)
    run(world, "offline", version="v1")
    world.add("v3", 5, enabled=False, companion=True).promote("v3")
    run(world, "rollback", warm_up=600)
    assert world.serving() == NEW
    assert cold(world, world.now + 1) == {} and len(world.warm_ups) == 1


def test_a_failure_after_the_ramp_brings_the_old_version_back_at_once(world):
    command = start(world, "promote", warm_up=60)
    while world.serving() != NEW:
        world.clock.pause(0.05)
    world.consumers[0].frozen = (world.now, world.now + 8)
    world.change(*NEW, healthy=False)
    began = world.now
    assert finish(world, command).code == 7
    assert world.serving() == OLD and world.now - began < 15 and len(world.warm_ups) == 1


def test_an_instance_that_fails_while_it_warms_up_ends_the_release(world):
    command = start(world, "promote", warm_up=600)
    world.clock.pause(10)
    world.change(3, healthy=False)
    assert finish(world, command).code == 7
    assert world.serving() == OLD and world.now - command.started < 30


def test_later_steps_do_not_begin_the_ramp_again(world):
    run(world, "promote", warm_up=60, steps=(10, 50), bake=5)
    assert len(world.warm_ups) == 1
    assert 70 <= world.switched[1] - world.switched[3] < 85


@pytest.mark.parametrize("dry_run", [False, True])
def test_consumers_that_cannot_ramp_are_named(world, dry_run):
    world.consumer(0.5, companion=True).ramps = False
    stock = world.consumer(1)
    command = run(world, "promote", warm_up=5, assume_after=0, dry_run=dry_run)
    (note,) = (note for note in command.json["notes"] if "cannot ramp" in note)
    assert "app (its companion is too old)" in note
    assert f"stock{stock.id} at 127.0.0.2 (it has no companion)" in note
    assert bool(world.warm_ups) != dry_run


def test_a_roll_takes_the_next_instance_out_only_when_the_last_is_warm():
    world = Team(read_lag=0.5).add("1.0", 1, 2, 3, companion=True, build="old")
    world.consumer(0.5, companion=True)
    switches = []
    world.on_write = lambda actor, before, after: switches.append((world.now, after.port, after.enabled))
    command = run(world, "roll", exec=Script("new"), warm_up=30)
    onlines = [(at, port) for at, port, enabled in switches if enabled]
    assert [port for _, port in onlines] == [1, 2, 3]
    for at, port in onlines:
        assert cold(world, at + 15.5) == pytest.approx({port: 0.5}, abs=0.01)
        assert not any(at < later < at + 30 for later, _, _ in switches)
    assert not any("warm" in note or "ramp" in note for note in command.json["notes"])


@pytest.mark.parametrize("verb", ["promote", "online"])
def test_a_version_that_came_up_online_is_said_not_to_warm_up(world, verb):
    world.change(*NEW, enabled=True)
    command = run(world, verb, version="v2", warm_up=60)
    assert any("nothing warms up" in note for note in command.json["notes"])
