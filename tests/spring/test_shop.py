"""Releases in a system of the common scaffolds' shapes, which has the agent and nothing else."""

from testbed.load import Load
from testbed.shop import Shop, Stream


def by_app(result):
    return {row["app"]: row["state"] for row in result["consumers"]}


def open_streams(result):
    gaps = result["safe_to_stop"]["not_covered"]
    assert {gap["kind"] for gap in gaps} == {"streams"}
    return {gap["address"]: gap["what"].rpartition(", of ")[2] for gap in gaps}


def test_the_shop_confirms_every_release_and_fails_no_call(nacos3, nacosctl):
    short_streams = {"nacosctl.standing-stream-after": "2s"}
    with Shop(nacos3, short_streams) as shop, Stream(shop.url("orders", "events")) as stream:

        def orders(*arguments):
            return nacosctl(nacos3, "orders", *arguments, env={**shop.env, "NACOSCTL_STANDBY": "0"}).json

        def release(old, *command, answer):
            result = orders(*command, "--require-confirmed")
            assert by_app(result) == {"gateway": "confirmed", "storefront": "confirmed", "admin": "watching"}
            assert result["safe_to_stop"]["addresses"] == [old.address]
            assert {call.body for load in (far, near) for call in load.wait_for(5)} == {answer}
            return result

        v1, v2 = shop.first, shop.deploy("v2").ready()
        with Load(shop.url("storefront"), 5, 1) as far, Load(shop.url("orders"), 5, 1) as near:
            stream.until_from("v1")
            assert open_streams(release(v1, "promote", answer="hello v2")) == {
                v1.address: "gateway at 127.0.0.1"
            }
            release(v2, "rollback", answer="hello v1")
            v2.process.kill()

            shop.greet("welcome")
            shop.deploy("v3").ready()
            shop.until_answered("storefront", "welcome v1")
            release(v1, "promote", answer="welcome v3")
        assert [call for call in far.calls + near.calls if not call.ok] == []

        shop.storefront.process.kill()
        retired = orders("retire", "--wait")

        stream.until_from("v1")
        assert retired["safe_to_stop"]["addresses"] == [v1.address]
        assert open_streams(retired) == {v1.address: "gateway at 127.0.0.1"}
        (killed,) = (row for row in orders("status")["consumers"] if row["app"] == "storefront")
        assert (killed["address"], killed["state"]) == ("127.0.0.1", "assumed")
        assert "killed" in killed["reason"]
