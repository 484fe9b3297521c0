"""Steps, and several services as one release."""

import json
import re
import shlex
import sys

from tests.cli.shop import at


def test_a_step_by_whole_instances_stays_on_a_repeat_and_a_later_promote_goes_on(shop):
    shop.blue_green(old=(1, 2, 3), new=(4, 5, 6))
    assert "25%, far more than 10%" in shop("promote", "--steps", "10,50", code=4).error
    assert "25% of the calls, by instances" in shop("promote", "--until", "25").json["message"]
    assert shop("promote", "--until", "25").json["changes"] == []
    assert shop.serving() == {1, 2, 3, 4}
    assert json.loads(shop.config("intent"))["versions"] == {"v1": "live", "v2": "canary"}

    shop("promote", "--until", "75", env={"CI_PIPELINE_ID": "another"})
    shop("promote", "--until", "25")
    assert shop.serving() == {1, 4, 5, 6}
    shop("promote", "--steps", "25,50")
    assert shop.serving() == {4, 5, 6}
    shop("rollback")
    assert shop.serving() == {1, 2, 3}


def test_rollback_ends_a_promote_that_is_baking(shop3):
    shop3.blue_green()
    promote = shop3.start("promote", "--bake", "10m")
    promote.wait_for("Baking")
    assert shop3.serving() == {1, 2, 3, 4}
    shop3("rollback")
    promote.wait(code=5)
    assert shop3.serving() == {1, 2}


def test_a_new_version_that_loses_its_instances_is_rolled_back(shop3):
    shop3.blue_green()
    promote = shop3.start("promote", "--bake", "10m")
    promote.wait_for("Baking")
    shop3.remove(4)
    assert "lost instances" in promote.wait(code=7).error
    assert shop3.serving() == {1, 2}
    assert shop3("history").json["history"][0]["result"] == "rolled back"


def test_a_host_that_takes_itself_out_does_not_undo_the_release(shop3):
    shop3.blue_green()
    promote = shop3.start("promote", "--bake", "12s")
    promote.wait_for("Baking")
    shop3("offline", "--instance", at(4))
    promote.wait()
    assert shop3.serving() == {3}


def test_three_services_whose_last_gate_fails_end_where_they_began(shops, nacos3, service, tmp_path):
    first, second, third = (shops(nacos3, f"{service}-{name}").blue_green() for name in "abc")
    before = [shop.rows() for shop in (first, second, third)]
    (tmp_path / "gate.py").write_text(
        "import os, sys\nsys.exit(os.environ['NACOSCTL_SERVICE'].endswith('-c') and os.environ['NACOSCTL_STEP'] == '50')"
    )
    (tmp_path / "nacosctl.toml").write_text(
        f"services = {json.dumps([shop.service for shop in (first, second, third)])}\n"
        f"steps = [33, 50]\ncheck_cmd = {json.dumps(shlex.quote(sys.executable) + ' gate.py')}\n"
    )
    run = first("promote", cwd=tmp_path, env={"NACOSCTL_SERVICE": ""}, code=7)
    assert f"{third.service}: --check-cmd failed" in run.error
    assert [shop.rows() for shop in (first, second, third)] == before

    def order(event):
        return list(dict.fromkeys(re.findall(rf"(\S+){event}", run.stderr)))

    assert order(": v2 online") == [first.service, second.service, third.service]
    assert order(": v2 offline") == [third.service, second.service, first.service]


def test_every_service_is_checked_before_any_is_changed(shops, nacos3, service):
    ready, unready = (
        shops(nacos3, f"{service}-a").blue_green(),
        shops(nacos3, f"{service}-b").blue_green(new=(3,)),
    )
    both = ("-s", ready.service, "-s", unready.service)
    ready("promote", *both, "--timeout", "0", code=4)
    assert (ready.serving(), ready.config("journal")) == ({1, 2}, None)
    ready("promote", *both, "--min-instances", "1")
    assert (ready.serving(), unready.serving()) == ({3, 4}, {3})
    ready("rollback", *both)
    assert (ready.serving(), unready.serving()) == ({1, 2}, {1, 2})


def test_a_rollback_of_several_services_never_undoes_an_earlier_good_release(shops, nacos3, service):
    first, second = (shops(nacos3, f"{service}-{name}").blue_green() for name in "ab")
    both = ("-s", first.service, "-s", second.service)
    first("promote", *both, env={"CI_PIPELINE_ID": "1"})
    for shop in (first, second):
        shop.add("v3", 5, 6, enabled=False)
    promote = first.start("promote", *both, "--bake", "10m", env={"CI_PIPELINE_ID": "2"})
    promote.wait_for("Baking")
    promote.process.terminate()
    promote.wait(code=143)
    first("rollback", *both)
    assert (first.serving(), second.serving()) == ({3, 4}, {3, 4})
    assert (first.states()["v3"], second.states()["v3"]) == ("rejected", "new")

    first.add("v4", 7, 8, enabled=False)("promote", env={"CI_PIPELINE_ID": "3"})
    assert "released separately" in first("rollback", *both, code=4).error


def test_a_repeat_bakes_only_what_is_left(shop3):
    shop3.blue_green()("promote", "--until", "50")
    assert "Baking" in shop3("promote", "--until", "50", "--bake", "3s").stderr
    assert "Baking" not in shop3("promote", "--until", "50", "--bake", "3s").stderr


def test_a_failed_gate_takes_out_a_version_that_was_online_already(shop3):
    shop3.add("v1", 1).add("v2", 2)("promote", "--version", "v2", "--check-cmd", "false", code=7)
    assert shop3.serving() == {1}
