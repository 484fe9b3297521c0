"""`preview` and --check-preview."""

import hashlib
from unittest.mock import patch

import pytest

from nacosctl.gates.gate import Finding
from tests.simulation.pipeline import journal, run, start
from tests.simulation.team import Team


@pytest.fixture
def world():
    world = Team(read_lag=0.5).add("v1", 1, 2, companion=True).add("v2", 3, 4, enabled=False, companion=True)
    world.consumer(0.5, companion=True)
    world.clock.pause(1)
    return world


def begin(world, **settings):
    return run(world, "preview", **{"version": "v2"} | settings)


def shown(world):
    return run(world, "status").json["services"][0]["preview"]


def offered(world):
    return {process.port for process in world.offered(world.now)}


def smoke_test(world, *ports, passes=True, meanwhile=lambda: None):
    """A command that makes one tagged call to each port, just before it ends."""

    def command(text, variables, limit, secret):
        assert variables["NACOSCTL_PREVIEW_HEADER"] == f"Nacosctl-Preview: {secret}"
        world.served_then = world.serving()
        world.clock.pause(3)
        for port in ports:
            world.at(port).tagged_calls.setdefault(world.preview(world.now)["hash"][:12], []).append(
                world.now
            )
        meanwhile()
        return Finding("passed" if passes else "failed", "as told")

    return patch("nacosctl.gates.preview.run_to_its_end", command)


def test_it_returns_when_the_slowest_consumer_can_route_and_switches_nothing(world):
    slow, seen = world.consumer(7, companion=True), []
    command = begin(world, on_exit=lambda _: seen.extend(world.offered(slow.knows_until(world.now))))
    assert {process.port for process in seen} == {3, 4}
    assert world.serving() == {1, 2}
    assert (command.json["notes"], command.json["consumers"]) == ([], [])
    assert journal(world)["history"][-1]["result"] == "done"


def test_nacos_gets_only_the_hash_of_a_secret_that_is_new_each_time(world):
    first, second = begin(world), begin(world)
    secret = second.json["header"]["value"]
    assert secret != first.json["header"]["value"]
    assert world.preview(world.now)["hash"] == hashlib.sha256(secret.encode()).hexdigest()
    assert secret not in str([world.configs, second.lines, second.json["message"], run(world, "status").json])
    assert second.json["notes"] == ["orders: the earlier preview of v2 has ended."]


def test_consumers_that_cannot_route_are_named_and_not_waited_for(world):
    world.consumer(0.5, companion=True).previews = False
    world.consumer(30)
    reasons = {row["reason"] for row in begin(world, timeout=5).json["consumers"]}
    assert reasons == {"its companion is too old", "it has no companion"}


def test_a_preview_that_a_consumer_never_takes_is_ended_and_shows_no_secret(world):
    world.consumers[0].frozen = (world.now, world.now + 1000)
    command = begin(world, timeout=5, code=6)
    assert "for app to route the preview" in command.text
    assert (command.result, offered(world)) == (None, set())


def test_it_expires(world):
    begin(world, for_=100)
    assert shown(world) == {"version": "v2", "seconds_left": pytest.approx(97, abs=3)}
    world.clock.pause(100)
    assert (shown(world), offered(world)) == (None, set())


@pytest.mark.parametrize("killed_at", range(1, 7))
def test_end_waits_for_consumers_also_after_a_run_that_was_killed(world, killed_at):
    slow, seen = world.consumer(40, companion=True), []
    begin(world)
    run(world, "preview", end=True, killed_at=killed_at, code=None)
    run(world, "preview", end=True, on_exit=lambda _: seen.extend(world.offered(slow.knows_until(world.now))))
    assert (seen, shown(world)) == ([], None)


def test_it_lasts_through_a_canary_and_ends_with_the_promotion(world):
    begin(world)
    run(world, "promote", until=10)
    assert offered(world) == {3, 4}
    run(world, "promote")
    assert (shown(world), offered(world)) == (None, set())


def test_it_ends_with_the_rejection(world):
    begin(world)
    run(world, "promote", until=10)
    run(world, "rollback")
    assert (shown(world), offered(world)) == (None, set())


def test_instances_that_were_taken_out_or_are_too_old_are_left_out_and_named(world):
    world.add("v2", 5, enabled=False, companion=True, previews=False)
    run(world, "promote", until=50)
    run(world, "offline", 3)
    assert "orders: no tagged call goes to 127.0.0.1:3, 127.0.0.1:5." in begin(world).json["notes"]
    assert offered(world) == {4}


@pytest.mark.parametrize(
    ("settings", "code", "text"),
    [
        ({"version": "v1"}, 4, "serves all calls already"),
        ({"version": "v9"}, 4, "No instance of orders has version=v9"),
        ({"version": "bare"}, 4, "it has no companion"),
        ({"version": "old"}, 4, "its companion is too old"),
        ({"version": None}, 2, "needs --version"),
        ({"end": True}, 2, "takes no --version"),
        ({"for_": 0}, 2, "5s at least"),
    ],
)
def test_what_cannot_be_previewed_is_refused_before_any_write(world, settings, code, text):
    world.add("bare", 5, enabled=False).add("old", 6, enabled=False, companion=True, previews=False)
    command = begin(world, code=code, **settings)
    assert text in command.text
    assert not command.writes


def test_the_gate_runs_before_the_first_users_call_and_counts_the_very_last_call(world):
    with smoke_test(world, 3):
        command = run(world, "promote", check_preview="smoke")
    assert (world.served_then, world.serving()) == ({1, 2}, {3, 4})
    assert "orders: --check-preview passed: 1 call reached v2" in command.lines


@pytest.mark.parametrize(
    ("ports", "passes", "text"),
    [
        ((3,), False, "as told"),
        ((), True, "no tagged call reached v2"),
        ((3, 1), True, "1 tagged call went to v1"),
    ],
)
def test_a_failed_gate_puts_nothing_online_and_ends_its_preview(world, ports, passes, text):
    world.on_write = lambda *_: pytest.fail("an instance was switched")
    with smoke_test(world, *ports, passes=passes):
        assert text in run(world, "promote", check_preview="smoke", code=7).text
    assert offered(world) == set()


def test_calls_of_an_earlier_run_do_not_pass_the_gate(world):
    with smoke_test(world, 3, passes=False):
        run(world, "promote", check_preview="smoke", code=7)
    with smoke_test(world):
        run(world, "promote", check_preview="smoke", code=7)


def test_the_gate_does_not_pass_on_a_preview_that_was_replaced_and_leaves_the_new_one(world):
    def replace_it():
        start(world, "preview", version="v2")
        world.clock.pause(5)

    with smoke_test(world, 3, meanwhile=replace_it):
        assert "replaced the preview" in run(world, "promote", check_preview="smoke", code=5).text
    assert (world.serving(), offered(world)) == ({1, 2}, {3, 4})


def test_a_repeated_promote_is_checked_again_and_a_failure_leaves_it_serving(world):
    run(world, "promote", version="v2")
    with smoke_test(world, 3):
        run(world, "promote", version="v2", check_preview="smoke")
    with smoke_test(world, passes=False):
        run(world, "promote", version="v2", check_preview="smoke", code=7)
    assert world.serving() == {3, 4}


def test_a_dry_run_refuses_a_gate_that_could_not_be_checked(world):
    world.add("v2", 3, 4, enabled=False)
    assert "no companion" in run(world, "promote", check_preview="smoke", dry_run=True, code=4).text
