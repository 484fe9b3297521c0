"""history, unlock, forget and retire, and what a repeat has left to wait for."""

import json
import time
from pathlib import Path

from nacosctl.model.journal import Journal
from nacosctl.protocol import codec

FORMAT_1 = Path(__file__).with_name("journal-format-1.json")


def test_history_and_forget(shop):
    shop.blue_green()
    assert shop("history").json["history"] == []
    shop("promote", "--reason", "发布 #41")
    shop("rollback", "--assume-after", "100", "--timeout", "0", code=6)
    newest, oldest = shop("history").json["history"]
    assert (newest["command"].split()[0], newest["result"]) == ("rollback", "not confirmed")
    assert (oldest["reason"], oldest["result"], oldest["changed"]) == ("发布 #41", "done", 4)

    shop("forget", "--dry-run")
    assert shop.config("journal")
    shop("forget")
    shop("forget")
    assert (shop.config("journal"), shop.config("intent"), shop.serving()) == (None, None, {1, 2})
    assert "no recorded release" in shop("rollback", code=4).error


def test_a_held_lease_names_its_holder_and_unlock_frees_it(shop):
    shop.blue_green().put_config(
        "lease.0", json.dumps({"expires": int(time.time()) + 150, "holder": "pipeline 41"})
    )
    assert "locked by pipeline 41" in shop("promote", "--timeout", "1", code=5).error
    assert "pipeline 41" in shop("unlock").json["message"]
    assert "not locked" in shop("unlock").json["message"]
    shop("promote")


def test_a_repeat_finishes_the_wait_that_was_left_and_does_not_begin_again(shop3):
    shop3.blue_green()("promote", "--no-wait")
    switched = time.monotonic()
    shop3("promote", "--assume-after", "8")
    assert time.monotonic() - switched > 5
    shop3("promote", "--version", "v2", "--assume-after", "2", "--timeout", "0")


def test_the_record_remembers_the_version_key(shop3):
    shop3.add(None, 1, metadata={"deploy": "blue"}).add(None, 2, metadata={"deploy": "green"}, enabled=False)
    shop3("promote", "--version-key", "deploy")
    assert "'deploy', not by 'version'" in shop3("rollback", "--version-key", "version", code=2).error
    shop3("rollback")
    assert shop3.serving() == {1}


def test_retire_says_until_when_and_waits_a_minute_without_a_companion(shop3):
    shop3.blue_green()("promote", "--standby", "30s")
    switched = time.monotonic()
    assert shop3.status()["versions"][1]["standby_left"] <= 30
    assert "Do not power it off yet" in shop3("retire", code=4).error
    retired = shop3("retire", "--wait").json
    assert time.monotonic() - switched > 50
    assert "No evidence of idleness" in retired["notes"][0]
    assert shop3.status()["next"] == [{"why": "power off v1: it is retired", "command": None}]
    shop3.remove(1, 2)("retire")


def test_a_journal_of_format_1_opens_whole():
    text = FORMAT_1.read_text()
    assert json.loads(codec.dumps(codec.loads(Journal, text))) == json.loads(text)
