"""promote and rollback, on all four servers."""

import json

from tests.cli.shop import at


def test_promote_then_rollback_and_each_is_safe_to_repeat(shop):
    shop.add("v1", 1, 2, weight=7, metadata={"zone": "a,b", "team": "pay"}, settle=False)
    shop.add("v2", 3, 4, enabled=False)
    before = {port: (row["weight"], row["metadata"]) for port, row in shop.rows().items()}

    assert len(shop("promote").json["changes"]) == 4
    assert shop.serving() == {3, 4}
    assert json.loads(shop.config("intent"))["versions"] == {"v1": "standby", "v2": "live"}
    assert shop("promote", "--version", "v2").json["changes"] == []
    assert shop.serving() == {3, 4}

    shop("rollback")
    assert shop.serving() == {1, 2}
    assert shop("rollback").json["changes"] == []
    assert shop.serving() == {1, 2}
    assert shop.states() == {"v1": "live", "v2": "rejected"}
    assert {port: (row["weight"], row["metadata"]) for port, row in shop.rows().items()} == before
    assert "v2 was rolled back" in shop("promote", code=4).error


def test_a_release_by_hand_is_rolled_back_like_a_promote(shop):
    shop.blue_green()
    shop("online", "--version", "v2", *shop.find_hidden())
    assert shop.serving() == {1, 2, 3, 4}
    shop("offline", "--version", "v1")
    assert shop.states() == {"v1": "standby", "v2": "live"}
    shop("rollback", "--version", "v2")
    assert shop.serving() == {1, 2}


def test_an_instance_that_was_taken_out_stays_out(shop):
    shop.add("v1", 1, 2, 5, settle=False).add("v2", 3, 4, enabled=False)
    shop("offline", "--instance", at(1))
    shop.console(5, enabled=False)
    shop("promote")
    shop("rollback")
    assert shop.serving() == {2}
    shop("online", "--version", "v1")
    assert shop.serving() == {1, 2, 5}


def test_promote_waits_for_as_many_as_it_replaces(shop):
    shop.blue_green(old=(1, 2, 5), new=(3,))
    assert "1 of 3 instances ready" in shop("promote", "--timeout", "1", code=4).error
    assert shop.serving() == {1, 2, 5}
    assert shop.config("journal") is None

    waiting = shop.start("promote", *(["--instance", at(4), "--instance", at(6)] * shop.hides))
    waiting.wait_for("1 of 3")
    shop.add("v2", 4, 6, enabled=False)
    waiting.wait()
    assert shop.serving() == {3, 4, 6}


def test_dead_instances_are_not_ready_even_where_discovery_calls_them_healthy(shop):
    shop.add("v1", 1).add("v2", 3, healthy=False)
    shop("promote", "--version", "v2", "--timeout", "0", code=4)
    shop("offline", "--version", "v1", code=4)
    assert shop.rows()[1]["enabled"]


def test_an_old_instance_that_appears_during_the_wait_is_taken_out_too(shop):
    shop.blue_green()
    promote = shop.start("promote", "--assume-after", "8")
    promote.wait_for("v1 offline")
    shop.add("v1", 9)
    promote.wait()
    assert shop.serving() == {3, 4}
    assert promote.json["consumers"][0]["state"] == "assumed"


def test_a_rollback_is_not_blocked_by_a_waiting_promote_which_then_stops(shop):
    shop.blue_green()
    promote = shop.start("promote", "--assume-after", "200")
    promote.wait_for("v1 offline")
    shop("rollback")
    assert promote.wait(code=5).json["error"]["code"] == "superseded"
    assert shop.serving() == {1, 2}


def test_a_standby_that_is_short_comes_back_but_the_bad_version_stays(shop):
    shop.blue_green(old=(1, 2, 5, 6), new=(3,))
    shop("promote", "--min-instances", "1")
    shop.remove(2, 5, 6)
    assert "1 healthy instance of the 4" in shop("rollback", code=8).error
    assert shop.serving() == {1, 3}

    shop.add("v1", 7, enabled=False)
    shop("rollback", *shop.find_hidden())
    assert shop.serving() == {1, 7}
