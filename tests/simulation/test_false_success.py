"""Ways in which exit 0 could be untrue, or a good release be undone."""

import json

import pytest

from nacosctl.protocol import names
from tests.simulation.memory_nacos import GROUP, SERVICE
from tests.simulation.pipeline import JOURNAL, journal, run, start
from tests.simulation.world import World


@pytest.fixture
def world():
    """v1 serves, v2 is deployed offline, and everybody has the companion."""
    world = World(read_lag=0.5).add("v1", 1, 2, companion=True).add("v2", 3, 4, companion=True, enabled=False)
    world.consumer(0.1, companion=True)
    return world


def freeze(world, seconds=10_000):
    world.clock.pause(1)
    world.consumers[0].frozen = (world.now, world.now + seconds)


def thaw(world):
    world.consumers[0].frozen = (0, 0)


def test_a_repeat_after_a_timeout_checks_the_gates_again(world):
    freeze(world)
    run(world, "promote", timeout=5, code=6)
    thaw(world)
    run(world, "promote", check_cmd=("false",), code=7)
    assert world.serving() == {1, 2}


def test_a_repeat_cannot_skip_a_gate_on_calls_that_never_judged(world):
    freeze(world)
    run(world, "promote", timeout=5, code=6)
    thaw(world)
    assert "past its steps" in run(world, "promote", check_cmd=("calls",), code=4).text
    assert {1, 2} <= world.serving()


def test_a_repeat_goes_on_past_gates_on_calls_that_have_passed(world):
    world.at(1).work = 100
    run(world, "promote", check_cmd=("calls",), timeout=20, code=6)
    run(world, "promote", check_cmd=("calls",))


def test_a_version_that_serves_already_still_has_to_pass_its_gates_and_is_left_serving(world):
    run(world, "promote")
    run(world, "promote", version="v2", check_cmd=("false",), code=7)
    assert world.serving() == {3, 4}


def test_a_bare_promote_with_nothing_new_is_refused_unless_it_is_a_retry(world):
    run(world, "promote", pipeline="41")
    run(world, "promote", pipeline="41")
    assert "is finished" in run(world, "promote", code=4).text
    run(world, "promote", pipeline="42", code=4)
    run(world, "promote", version="v2")


@pytest.mark.parametrize("recorded", [False, True])
def test_a_new_build_under_the_live_label_is_not_reported_as_promoted(recorded):
    world = World().add("0.9" if recorded else "1.0.0", 1)
    if recorded:
        run(world.add("1.0.0", 2, enabled=False), "promote")
    world.add("1.0.0", 3, enabled=False)
    for _ in range(2):
        assert "127.0.0.1:3" in run(world, "promote", version="1.0.0", code=4).text


def test_another_build_never_joins_on_the_live_labels_word(world):
    world.add("v2", 3, 4, companion=True, build="a", enabled=False)
    run(world, "promote", pipeline="41")
    assert json.loads(world.configs[names.intent(GROUP, SERVICE)])["builds"] == {"v2": ["a"]}
    world.add("v2", 5, companion=True, build="b", enabled=False, says={"never_online": True})
    run(world, "guard", once=True, code=9)
    run(world, "promote", version="v2", pipeline="41", code=4)
    assert world.serving() == {3, 4}


@pytest.mark.parametrize(("left", "live"), [("v1", "v2"), ("1.9.0", "1.10.0"), ("blue", "green")])
def test_a_leftover_is_not_promoted_over_the_live_version(left, live):
    world = World().add(left, 1, enabled=False).add(live, 2)
    assert "--version" in run(world, "promote", code=4).text
    run(world, "promote", version=left)
    run(World().add(left, 1).add(live, 2, enabled=False), "promote")


@pytest.mark.parametrize(
    "failure",
    [
        {"check_cmd": ("false",), "code": 7},
        {"min_instances": 9, "timeout": 1, "code": 4},
        {"version": "v9", "code": 4},
        {"min_instances": 9, "killed_at": 99, "timeout": 1, "code": None},
    ],
)
@pytest.mark.parametrize(("pipeline", "code"), [("42", 0), ("", 4)])
def test_a_failure_hook_spares_the_release_before(world, failure, pipeline, code):
    run(world, "promote", pipeline="41")
    run(world.add("v3", 5, 6, enabled=False), "promote", pipeline=pipeline, **failure)
    run(world.remove(5, 6), "rollback", pipeline=pipeline, code=code)
    assert world.serving() == {3, 4}
    run(world, "rollback", version="v2")
    assert world.serving() == {1, 2}


def test_a_failure_hook_undoes_a_release_that_passed_on_the_second_try(world):
    run(world, "promote")
    run(world.add("v3", 5, 6, enabled=False), "promote", pipeline="42", check_cmd=("false",), code=7)
    run(world, "promote", pipeline="42")
    run(world, "rollback", pipeline="42")
    assert world.serving() == {3, 4}


def test_a_step_counts_only_once_stock_consumers_have_followed_it():
    world = World().add("v1", 1, 2, 3).add("v2", 4, 5, 6, enabled=False)
    stock, shares = world.consumer(35), set()

    def look():
        for _ in range(200):
            online = [one for one, _ in world.listed(stock.knows_until(world.now)).values() if one.enabled]
            shares.add(round(100 * sum(one.port > 3 for one in online) / max(len(online), 1)))
            world.clock.pause(1)

    world.clock.spawn(look)
    judged = []
    run(
        world,
        "promote",
        steps=(25, 50),
        check_cmd=("calls",),
        on_gate=lambda gate, candidate: (
            judged.append((candidate.step, max(shares))) if candidate.deciding else None
        ),
    )
    assert judged == [(25, 25), (50, 50)]


@pytest.mark.parametrize("taken_offline", [False, True])
def test_an_instance_that_drains_after_it_left_the_registry_is_waited_for(world, taken_offline):
    run(world, "online", version="v2")
    old = world.at(1)
    old.work = 20
    if taken_offline:
        run(world, "offline", version="v1", no_wait=True)
    world.terminate(1).terminate(2)
    world.clock.pause(2)
    waited = run(world, "wait", version="v1", drained=True)
    assert not world.is_busy(old)
    assert "127.0.0.1:1" in waited.json["safe_to_stop"]["addresses"]


def test_promote_waits_for_an_old_instance_that_is_shutting_down(world):
    old = world.at(1)
    old.work = 20
    run(world.terminate(1), "promote")
    assert not world.is_busy(old)


def test_retire_refuses_a_release_that_was_never_confirmed(world):
    world.consumer(500)
    run(world, "promote", standby=0, assume_after=600, timeout=5, code=6)
    world.clock.pause(100)
    assert "has not been confirmed" in run(world, "retire", code=4).text
    run(world, "promote", assume_after=600)
    run(world, "retire")


def test_a_report_that_vanished_is_not_taken_for_no_companion(world):
    run(world, "online", version="v2")
    world.at(1).reporting = False
    assert "vanished" in run(world, "offline", version="v1", timeout=100, code=6).text
    assert "vanished" in run(world, "wait", version="v1", drained=True, timeout=100, code=6).text
    answer = run(world, "offline", version="v1", force=True).json["safe_to_stop"]
    assert [gap["kind"] for gap in answer["not_covered"]] == ["no_companion"]


def test_an_instance_that_was_killed_in_mid_drain_is_named_and_not_vouched_for(world):
    world.at(1).work = 1000
    run(world, "promote", timeout=10, code=6)
    answer = run(world.remove(1), "promote").json["safe_to_stop"]
    assert answer["addresses"] == ["127.0.0.1:2"]
    assert [(gap["address"], gap["kind"]) for gap in answer["not_covered"]] == [("127.0.0.1:1", "vanished")]


def test_retire_refuses_an_instance_that_is_unregistered_and_busy(world):
    run(world, "promote", standby=0)
    world.clock.pause(100)
    run(world, "retire", dry_run=True)
    world.at(1).work = 1000
    assert "in flight" in run(world.terminate(1), "retire", code=4).text


def test_a_state_that_only_a_later_companion_knows_blocks_and_is_named(world):
    world.at(1).says = {"state": "hibernating"}
    assert "hibernating" in run(world, "promote", timeout=100, code=6).text


@pytest.mark.parametrize(("verb", "settings"), [("promote", {}), ("offline", {"version": "v1"})])
def test_no_wait_confirms_nothing(world, verb, settings):
    run(world, "weight", version="v1", argument="1")
    if verb == "offline":
        run(world, "online", version="v2")
    assert not run(world, verb, no_wait=True, standby=0, **settings).json["safe_to_stop"]["addresses"]
    assert (journal(world)["release"]["phase"], journal(world)["history"][-1]["result"]) == (
        "closing",
        "not waited for",
    )
    run(world, verb, **settings)
    assert journal(world)["release"]["phase"] == "done"


def test_retire_does_the_waiting_that_no_wait_left(world):
    freeze(world)
    run(world, "promote", no_wait=True, standby=0)
    world.clock.pause(100)
    assert "has not reported" in run(world, "retire", code=4).text
    thaw(world)
    run(world, "retire")
    assert journal(world)["release"]["phase"] == "done"


def test_gates_on_calls_are_not_dropped_when_no_old_instance_is_healthy(world):
    world.change(1, 2, healthy=False)
    assert "cannot be checked" in run(world, "promote", check_cmd=("calls false",), code=4).text
    assert "was not checked" in run(world, "promote", check_cmd=("calls false",), force=True).json["notes"][0]


def test_a_gate_that_passes_says_what_it_measured(world):
    assert "orders: --check-cmd passed: as told" in run(world, "promote", check_cmd=("true",)).lines


def test_losing_the_lease_at_the_last_bookkeeping_undoes_nothing(world):
    world.consumer(35)
    promote = start(world, "promote", after=1)
    world.clock.pause(20)
    claim = json.dumps({"expires": 1_800_000_000 + int(world.now) + 80, "holder": "guard"})
    world.configs[JOURNAL.replace("journal", "lease.0")] = claim
    world.clock.run()
    assert (promote.code, world.serving()) == (5, {3, 4})
    world.clock.pause(60)
    run(world, "promote")


@pytest.mark.parametrize("stuck", ["failed", "starting"])
def test_work_that_does_not_start_fails_the_release_before_the_old_version_goes_offline(world, stuck):
    world.at(3).says = {"reports_work": True, "shared_work": True, stuck: ["listener orders"]}
    assert "127.0.0.1:3 listener orders" in run(world, "promote", timeout=30, code=7).text
    assert world.serving() == {1, 2} and world.at(1).left_at < 0


def test_what_safe_to_stop_does_not_cover_is_named(world):
    world.at(1).says = {"not_held": ["JMS listener orders"], "streams": 2}
    run(world.add("v1", 9), "online", version="v2")
    for done in (
        run(world, "promote", standby=0, min_instances=2),
        run(world, "status"),
        run(world, "retire", wait=True),
    ):
        answer = done.json["safe_to_stop"]
        assert (answer["versions"], len(answer["addresses"])) == (["v1"], 3)
        assert [gap["kind"] for gap in answer["not_covered"]] == ["work_not_held", "streams", "no_companion"]


def test_the_record_keeps_what_a_later_release_has_added(world):
    run(world, "promote")
    later = journal(world) | {"later": {"a": [1]}}
    for part in (
        later["release"],
        later["versions"]["v1"],
        later["history"][0],
        *later["instances"].values(),
    ):
        part["later"] = 7
    world.configs[JOURNAL] = json.dumps(later)
    run(world, "rollback")
    assert journal(world)["later"] == {"a": [1]}
    assert world.configs[JOURNAL].count('"later":7') == 7


def test_a_canary_that_crashes_is_rolled_back_and_named_without_waiting_out_the_timeout(world):
    world.clock.spawn(lambda: world.remove(3), after=10)
    undone = run(world, "promote", bake=60, code=7)
    assert world.serving() == {1, 2} and undone.json["seconds"] < 60
    assert "127.0.0.1:3" in str(undone.json["notes"])
