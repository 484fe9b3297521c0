"""--expect-live: an outdated pipeline changes nothing, and a retry goes on."""

import json


def refused(shop, *commands):
    def standing():
        return shop.serving(), shop.config("intent"), json.loads(shop.config("journal"))["release"]

    before = standing()
    for run in [shop.start(*command.split()) for command in commands]:
        assert run.wait(4).json["error"]["code"] == "refused"
    assert standing() == before


def test_an_outdated_pipeline_cannot_undo_a_newer_release(shop3):
    shop = shop3.blue_green([1], [2]).add("v3", 3, enabled=False)
    shop("promote", "--version", "v2", "--expect-live", "v1", "--standby", "0")
    outdated = ["rollback --expect-live v2", "rollback --to v1 --expect-live v2"]

    shop("promote", "--version", "v3", "--expect-live", "v2", "--until", "50")
    refused(shop, *outdated, "promote --version v2 --expect-live v1")
    assert shop("rollback", "--version", "v2").json["changes"] == []

    shop("promote", "--version", "v3", "--expect-live", "v2")
    refused(shop, *outdated, "promote --version v2 --expect-live v1", "online --version v1 --expect-live v2")
    assert "Expected v2 to be live" in shop("retire", "--version", "v1", "--expect-live", "v2", code=4).error
    assert shop("rollback", "--version", "v2").json["changes"] == []
    assert shop.serving() == {3}


def test_a_retry_succeeds_even_if_an_instance_has_come_meanwhile(shop3):
    shop = shop3.blue_green([1], [2])
    promote = ("promote", "--version", "v2", "--expect-live", "v1")
    shop(*promote, "--until", "50")
    shop(*promote)
    assert shop(*promote, "--until", "50").json["changes"] == []
    shop.add("v2", 3, enabled=False)
    shop(*promote)
    assert 2 in shop.serving() and 1 not in shop.serving()

    shop("rollback", "--expect-live", "v2")
    shop.add("v1", 4, enabled=False)
    shop("rollback", "--expect-live", "v2")
    assert 1 in shop.serving() and not shop.serving() & {2, 3}


def test_a_retry_by_hand_succeeds(shop3):
    shop = shop3.blue_green([1], [2])
    for command in ("online --version v2", "offline --version v1", "offline --version v1"):
        shop(*command.split(), "--expect-live", "v1")
    assert shop.serving() == {2}
