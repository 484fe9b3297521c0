"""`roll`, case by case. The random histories roll too."""

import pytest

from tests.simulation.pipeline import JOURNAL, journal, run, start
from tests.simulation.scripts import Script
from tests.simulation.world import World


def fleet(size=3, companion=True, **more):
    world = World(slowness=3, read_lag=0.5).add(
        "1.0.0", *range(1, size + 1), companion=companion, build="old", **more
    )
    world.consumer(0.1 if companion else 35, companion)
    world.clock.pause(60)
    return world


def update(world, build="new", **more):
    """It fails the test if it is asked to stop a process that is called or busy."""

    def on_stop(process):
        assert not (world.is_online(process) or world.still_call(process))
        assert not (process.companion and world.is_busy(process))

    return Script(build, on_stop=on_stop, **more)


def builds(world):
    return sorted(world.at(port).build for port in world.serving())


def fewest_serving(world, cluster="DEFAULT"):
    return min(
        sum(one.serving and one.cluster == cluster for one, _ in listed.values())
        for listed in world.since(1001)
    )


def was_ever_online(world, build):
    return any(
        one.enabled and own.build == build for listed in world.since(0) for one, own in listed.values()
    )


@pytest.mark.parametrize("companion", [True, False])
@pytest.mark.parametrize("returns", ["at once", "when stopped", "when started"])
@pytest.mark.parametrize(
    "how", [{}, {"starting": 90}, {"moves": True}, {"label": "2.0.0"}, {"graceful": False}]
)
def test_every_instance_is_replaced_once_and_one_at_a_time(companion, returns, how):
    world = fleet(companion=companion, work=3, weight=5)
    script = update(world, returns=returns, **how)
    done = run(world, "roll", exec=script)
    assert (script.ports, builds(world), fewest_serving(world)) == ([1, 2, 3], ["new"] * 3, 2)
    assert {one.weight for one in world.instances.values()} == {5}
    assert done.json["safe_to_stop"]["addresses"] == []
    run(world, "status", check=True)


def test_without_the_companion_a_batch_costs_one_timed_wait():
    world = fleet(companion=False)
    world.clock.slowness = 1
    assert 3 * 40 < run(world, "roll", exec=update(world)).json["seconds"] < 3 * 46


@pytest.mark.parametrize(
    ("companion", "how"),
    [(True, {}), (True, {"starting": 90}), (True, {"moves": True}), (False, {}), (False, {"starting": 90})],
)
def test_a_bad_build_gets_no_call_before_its_gates_and_stops_the_roll(companion, how):
    world = fleet(companion=companion)
    stopped = run(world, "roll", exec=update(world, "bad", **how), check_cmd=("false",), code=8)
    assert "--check-cmd failed" in stopped.text and "127.0.0.1:1" in stopped.text
    assert builds(world) == ["old", "old"] and not was_ever_online(world, "bad")


@pytest.mark.parametrize("fault", ["exit 1", "hang", "nothing", "never registers", "unhealthy", "old build"])
def test_a_failure_names_the_instance_and_is_resumed_or_undone(fault):
    for way in ("resume", "undo", "undo at once"):
        world = fleet()
        script, restore = update(world, faults={2: fault}), update(world, "old")
        limits = {"timeout": 20, "exec_timeout": 20}
        undo = {"undo_exec": restore} if way == "undo at once" else {}
        assert "127.0.0.1:2" in run(world, "roll", exec=script, code=7 if undo else 8, **limits | undo).text
        if not undo:
            assert builds(world) == ["new", "old"]
            assert run(world, "guard", once=True) and world.serving() == {1, 3}
        if way == "resume":
            run(world, "roll", exec=script, **limits)
            assert (script.ports, builds(world)) == ([1, 2, 2, 3], ["new"] * 3)
            continue
        if way == "undo":
            assert "--undo-exec" in run(world, "rollback", code=4).text
            run(world, "rollback", undo_exec=restore, **limits)
        assert (restore.ports, builds(world), fewest_serving(world)) == ([2, 1], ["old"] * 3, 2)
        assert "has been undone" in run(world, "rollback", undo_exec=restore).json["message"]


@pytest.mark.parametrize("end", ["killed_at", "cancelled_at"])
@pytest.mark.parametrize("companion", [True, False])
def test_after_any_write_another_machine_finishes_and_restarts_none_twice(end, companion):
    for writes in range(1, 75, 1 if end == "killed_at" else 3):
        world = fleet(2, companion)
        world.clock.slowness = 8
        script = update(world)
        if run(world, "roll", exec=script, code=None, pipeline="41", **{end: writes}).code:
            run(world, "guard", once=True, code=None)
            if JOURNAL not in world.configs or journal(world).get("roll", {}).get("phase") != "done":
                run(world, "roll", exec=script)
        replaced = [one.port for one in world.processes if one.build == "new"]
        assert (replaced, builds(world), fewest_serving(world)) == ([1, 2], ["new"] * 2, 1), writes


@pytest.mark.parametrize("companion", [True, False])
def test_a_roll_of_another_build_does_not_count_what_the_last_one_replaced(companion):
    world = fleet(companion=companion)
    run(world, "roll", exec=update(world, "second", faults={3: "exit 1"}), code=8)
    run(world, "roll", exec=update(world, "third"))
    assert builds(world) == ["third"] * 3


def test_nor_when_the_same_command_now_brings_another_build():
    world = fleet()
    script = update(world, faults={3: "exit 1"})
    run(world, "roll", exec="./update.sh", on_exec=script, code=8)
    script.build = "newer"
    run(world, "roll", exec="./update.sh", on_exec=script)
    assert builds(world) == ["newer"] * 3


def test_a_mended_command_that_brings_the_same_build_restarts_only_the_rest():
    world = fleet()
    run(world, "roll", exec=update(world, faults={2: "exit 1"}), code=8)
    run(world, "roll", exec=(mended := update(world)))
    assert mended.ports == [2, 3]


def test_a_second_run_takes_over_and_the_first_gives_way():
    world = fleet()
    script = update(world, starting=10)
    first, second = start(world, "roll", exec=script), start(world, "roll", exec=script, after=5)
    world.clock.run()
    assert (first.code, second.code, script.ports) == (5, 0, [1, 2, 3])


def test_batches_are_spread_so_that_every_cluster_keeps_serving():
    world = fleet(4)
    world.add("1.0.0", 5, 6, companion=True, build="old", cluster="B").clock.pause(1)
    planned = run(world, "roll", exec=update(world), batch=(50, True), dry_run=True).json["roll"]["instances"]
    assert {row["port"]: row["batch"] for row in planned} == {5: 1, 1: 1, 2: 1, 6: 2, 3: 2, 4: 2}
    assert not world.configs
    run(world, "roll", exec=update(world), batch=(6, False))
    assert builds(world) == ["new"] * 6 and fewest_serving(world) == 1


def test_one_instance_is_refused_with_the_way_out():
    world = fleet(1)
    assert "promote" in run(world, "roll", exec=update(world), code=4).text
    world = fleet().add("1.0.0", 9, cluster="B")
    assert "Cluster B" in run(world, "roll", exec=update(world), code=4).text
    assert len(world.serving()) == 4


def test_a_replacement_that_dies_later_stops_the_roll():
    world = fleet(4)
    world.clock.spawn(lambda: world.remove(1), after=8)
    script = update(world)
    assert "127.0.0.1:1: it went online" in run(world, "roll", exec=script, code=8).text
    assert 4 not in script.ports

    # Its address was online when it died, and its build is a released one.
    world.clock.pause(70)
    since = world.now
    run(world, "roll", exec=script, check_cmd=("false",), code=8)
    assert not any(1 in listed and listed[1][0].enabled for listed in world.since(since))


def test_the_bake_follows_the_first_batch_and_gates_on_calls_follow_each():
    world, judged = fleet(), []

    def on_gate(gate, candidate):
        if candidate.deciding:
            assert world.still_call(world.at(candidate.instances[0].port))
            judged.append(world.now)

    run(world, "roll", exec=update(world), bake=100, check_cmd=("calls",), on_gate=on_gate)
    assert len(judged) == 3 and judged[0] > 1160 and judged[2] - judged[0] < 30
    run(world, "roll", exec=update(world, "bad"), check_cmd=("calls false",), code=8)
    assert builds(world) == ["new", "new"]


def test_an_old_build_that_joins_meanwhile_is_rolled_and_one_that_is_offline_is_named():
    world = fleet()
    run(world.add("1.0.0", 8, companion=True, build="old"), "offline", 8)
    world.clock.spawn(lambda: world.add("1.0.0", 9, companion=True, build="old"), after=1)
    assert "not replaced: 127.0.0.1:8" in str(run(world, "roll", exec=update(world)).json["notes"])
    assert builds(world) == ["new"] * 4


def test_the_same_build_may_come_back_at_other_addresses():
    world = fleet()
    done = run(world, "roll", exec=update(world, "old", moves=True))
    assert min(world.serving()) > 3 and "the build that it had before" in str(done.json["notes"])


def test_where_nothing_tells_the_processes_apart_it_asks_for_an_http_check():
    world = fleet(companion=False)
    world.tells_connections = False
    script = update(world, faults={1: "nothing"})
    assert "--check-http" in run(world, "roll", exec=script, timeout=60, code=8).text


def test_the_connection_tells_that_the_old_process_is_still_there():
    world = fleet(companion=False)
    stopped = run(
        world, "roll", exec=update(world, faults={1: "nothing"}), check_http=("/",), timeout=60, code=8
    )
    assert "the old process is still registered" in stopped.text


def test_a_failure_hook_after_a_refused_roll_does_not_undo_the_roll_before():
    world = fleet()
    run(world, "roll", exec=update(world), pipeline="41")
    run(world, "roll", exec=update(world), version="nope", pipeline="42", code=4)
    run(world, "rollback", undo_exec=update(world, "old"), pipeline="42")
    assert builds(world) == ["new"] * 3
    run(world, "rollback", undo_exec=update(world, "old"), pipeline="41")
    assert builds(world) == ["old"] * 3


def test_an_undo_that_brings_the_bad_build_again_is_no_success():
    world = fleet()
    failed = run(
        world, "roll", exec=update(world, "bad"), undo_exec=update(world, "bad"), check_cmd=("false",), code=8
    )
    assert "does not run the old build" in failed.text and builds(world) == ["old", "old"]


def test_status_and_history_show_the_roll_and_promote_waits_its_turn():
    world = fleet()
    start(world, "roll", exec=update(world, starting=50))
    world.clock.pause(70)
    shown = run(world, "status").json["services"][0]["roll"]
    assert [row["state"] for row in shown["instances"]] == ["done", "starting", "waiting"]
    assert run(world, "history").json["history"][0]["progress"] == "1 of 3 replaced"
    world.add("2.0.0", 7, 8, 9, enabled=False, cluster="B")
    assert "roll" in run(world, "promote", version="2.0.0", pipeline="42", code=4).text
    for hook in ({}, {"version": "2.0.0"}):
        run(world, "rollback", undo_exec=update(world, "old"), pipeline="42", **hook)
    world.clock.run()
    assert builds(world) == ["new"] * 3


def test_an_address_that_a_shell_could_take_for_an_option_is_refused():
    world = fleet()
    world.change(1, ip="-oProxyCommand=x")
    assert "not an address" in run(world, "roll", exec=update(world), code=4).text
