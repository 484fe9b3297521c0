import contextlib

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from nacosctl.errors import Failure
from nacosctl.planning import shares
from tests.simulation.pipeline import JOURNAL
from tests.simulation.team import Team

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None, phases=[Phase.generate])
weights = st.sampled_from([1.0, 1.0, 1.0, 0.5, 7.0, 100.0, 0.0])
clusters = st.sampled_from(["A", "A", "A", "B"])
mostly = st.sampled_from([True, True, True, False])
versions = st.sampled_from(["v1", "v2", "v3"])
ports = st.integers(1, 8)
steps = st.sets(st.sampled_from([0, 10, 30, 50, 80, 100]), min_size=1).map(sorted)


@st.composite
def any_world(draw):
    world = Team()
    for port in range(1, 9):
        fields = {"enabled": draw(st.booleans()), "healthy": draw(mostly), "weight": draw(weights)}
        world.add(draw(st.sampled_from(["v1", "v2", "v3", ""])), port, cluster=draw(clusters), **fields)
    return world


@st.composite
def deployed(draw):
    """v1 serves, perhaps with some taken out, and v2 is deployed offline wherever v1 serves."""
    world = Team().add("v1", 1, cluster="A").add("v2", 11, cluster="A", enabled=False)
    for port in range(2, draw(st.integers(2, 8))):
        cluster = draw(clusters)
        world.add("v1", port, cluster=cluster, enabled=draw(mostly), weight=draw(weights) or 2.0)
        world.add("v2", port + 10, cluster=cluster, enabled=False, weight=draw(weights) or 3.0)
    return world


commands = st.one_of(
    st.builds(
        lambda v, s, w: lambda world: world.promote(v, s, by_weight=w),
        st.none() | versions,
        steps,
        st.booleans(),
    ),
    st.builds(lambda v: lambda world: world.rollback(v), st.none() | versions),
    st.builds(lambda v: lambda world: world.rollback(to=v), versions),
    st.builds(lambda v, c: lambda world: world.online(v, cluster=c), versions, st.none() | clusters),
    st.builds(lambda v, c: lambda world: world.offline(v, cluster=c), versions, st.none() | clusters),
    st.builds(lambda p: lambda world: world.online(None, p), ports),
    st.builds(lambda p: lambda world: world.offline(None, p), ports),
    st.builds(lambda v, w: lambda world: world.weight(v, w), versions, weights),
    st.just(Team.guard),
)
accidents = st.builds(
    lambda p, on, well: lambda world: world.change(p, enabled=on, healthy=well), ports, st.booleans(), mostly
)


@seeded
@given(any_world(), st.lists(st.tuples(commands, st.none() | accidents), max_size=6))
def test_no_plan_empties_a_service_even_for_a_moment(world, history):
    def still_serves(*_):
        assert world.serving()

    for command, accident in history:
        world.on_write = still_serves if world.serving() else lambda *_: None
        with contextlib.suppress(Failure):
            command(world)
        if accident:
            accident(world)


@seeded
@given(any_world(), st.lists(commands, min_size=1, max_size=5))
def test_a_repeat_changes_nothing(world, history):
    for command in history:
        with contextlib.suppress(Failure):
            command(world)
            once = dict(world.instances)
            with contextlib.suppress(Failure):
                command(world)
            assert world.instances == once


@seeded
@given(deployed(), steps, st.booleans(), st.integers(1, 80))
def test_a_promote_that_is_undone_at_any_point_restores_the_start(world, taken, by_weight, writes):
    start = dict(world.instances)
    _promote_until_killed(world, taken, by_weight, writes)
    assume(JOURNAL in world.configs)
    world.rollback()
    assert world.instances == start
    assert world.states() == {"v1": "live", "v2": "rejected"}


@seeded
@given(deployed(), steps, st.booleans(), st.integers(1, 80))
def test_a_promote_that_is_killed_at_any_point_is_finished_by_a_rerun(world, taken, by_weight, writes):
    start = dict(world.instances)
    _promote_until_killed(world, taken, by_weight, writes)
    world.promote(pipeline="41")
    assert world.serving() == {port for port in start if port > 10}
    assert {p: i.weight for p, i in world.instances.items()} == {p: i.weight for p, i in start.items()}
    assert world.rollback().instances == start


def _promote_until_killed(world, taken, by_weight, writes):
    with contextlib.suppress(Failure):
        world.promote(steps=taken, by_weight=by_weight, killed_at=writes, pipeline="41")
    world.clock.pause(30)  # its lease ends


some_weights = st.lists(st.sampled_from([0.5, 1.0, 1.0, 3.0, 10.0]), min_size=1, max_size=40)


@seeded
@given(some_weights, some_weights, st.integers(1, 99))
def test_weights_are_whole_never_zero_and_give_the_share(new, old, percent):
    given_new, given_old = shares.by_weight(new, old, percent)
    assert all(isinstance(weight, int) and 1 <= weight <= 10000 for weight in given_new + given_old)
    assert abs(100 * sum(given_new) / sum(given_new + given_old) - percent) <= 0.02 * percent


@seeded
@given(st.integers(1, 50), st.integers(1, 50), st.integers(1, 99))
def test_a_step_by_instances_keeps_the_capacity_and_both_versions(new, old, percent):
    on_new, on_old = shares.by_instances(new, old, percent)
    assert 1 <= on_new <= new and 1 <= on_old <= old
    assert on_new + on_old >= min(old, new + 1)


@pytest.mark.parametrize("writes", range(3, 50))
def test_lent_weights_come_back_whichever_write_was_the_last(writes):
    world = Team().add("v1", 1, 2, weight=2).add("v2", 3, 4, weight=5, enabled=False)
    start = dict(world.instances)
    _promote_until_killed(world, [10, 100], True, writes)
    assert world.rollback().instances == start
