"""What the record makes of each way that teams release."""

import pytest

from nacosctl.errors import Refused
from tests.simulation.pipeline import journal
from tests.simulation.team import Team


@pytest.fixture
def world():
    return Team().blue_green()


def test_by_hand_and_by_promote_leave_the_same_record(world):
    for team in (Team().blue_green().online("v2").offline("v1"), world.promote()):
        assert team.states() == {"v1": "standby", "v2": "live"}
        release = journal(team)["release"]
        assert (release["version"], release["replaces"], release["phase"]) == ("v2", ["v1"], "done")


def test_only_a_version_that_nacosctl_put_online_is_rejected(world):
    assert world.online("v2").offline("v2").states()["v2"] == "rejected"
    with pytest.raises(Refused, match="no new version"):
        world.promote()

    booted_online = Team().add("v1", 1).add("v2", 2).offline("v2")
    assert booted_online.promote().serving() == {2}


def test_a_version_that_booted_online_beside_a_known_one_is_no_release(world):
    world.promote().add("v3", 5).offline("v3")
    assert world.rollback("v3").serving() == {3, 4}
    assert world.rollback().serving() == {1, 2}


def test_several_newcomers_are_listed(world):
    with pytest.raises(Refused, match="several new versions: v2, v3"):
        world.add("v3", 5, enabled=False).promote()


def test_a_bare_promote_is_a_retry_only_from_the_same_pipeline(world):
    world.promote(pipeline="41").promote(pipeline="41")
    with pytest.raises(Refused, match="another pipeline"):
        world.promote(pipeline="42")
    assert world.remove(1, 2).promote(pipeline="41").serving() == {3, 4}


@pytest.mark.parametrize(
    "redeploy", [lambda w: w.add("v1", 5, enabled=False), lambda w: w.report(1, "b" * 12)]
)
def test_a_reused_label_asks_for_the_version(world, redeploy):
    redeploy(world.report(1).promote(pipeline="41"))
    with pytest.raises(Refused, match="changed during standby"):
        world.promote(pipeline="41")
    assert {1, 2} <= world.promote("v1").serving()
    assert world.rollback().serving() == {3, 4}


def test_a_failure_hook_never_undoes_the_previous_release(world):
    world.promote().add("v3", 5, enabled=False)
    assert world.rollback("v3").serving() == {3, 4}


def test_rollback_to_an_older_standby(world):
    world.promote().add("v3", 5, 6, enabled=False).promote().rollback(to="v1")
    assert world.states() == {"v1": "live", "v2": "standby", "v3": "rejected"}
    assert world.rollback().serving() == {1, 2}
    with pytest.raises(Refused, match="never served"):
        world.add("v4", 7, enabled=False).rollback(to="v4")


def test_rollback_refuses_a_standby_whose_build_has_changed():
    world = Team().add("v1", 1, labels={"build": "a1"}).add("v2", 2, enabled=False).promote()
    with pytest.raises(Refused, match="now runs build b2"):
        world.add("v1", 1, labels={"build": "b2"}, enabled=False).rollback()
    assert world.rollback(force=True).serving() == {1}


def test_an_address_that_passed_to_another_version_is_not_rolled_back_to(world):
    world.promote().add("v3", 1, enabled=False)
    assert world.rollback().serving() == {2}


def test_the_companions_label_outranks_one_that_the_server_kept(world):
    world.promote().report(1, labels={"version": "v3"})
    assert world.drift() == ["label"]
    assert world.rollback().serving() == {2}


def test_unlabelled_instances_are_an_old_version():
    world = Team().add("", 1, 2).add("v2", 3, 4, enabled=False)
    assert world.promote().serving() == {3, 4}
    assert world.rollback().serving() == {1, 2}


def test_a_first_release_has_no_way_back():
    world = Team().add("v1", 1, enabled=False).promote()
    with pytest.raises(Refused, match="first release"):
        world.rollback()


def test_a_release_that_was_undone_by_hand_is_not_rolled_forward(world):
    world.promote().online("v1").offline("v2")
    assert world.states() == {"v1": "live", "v2": "rejected"}
    with pytest.raises(Refused, match="undone by hand"):
        world.rollback()


def test_a_standby_that_was_tried_briefly_is_still_the_way_back(world):
    assert world.promote().online("v1").offline("v1").rollback().serving() == {1, 2}


def test_rollback_after_a_rolling_update_asks_where_to(world):
    with pytest.raises(Refused, match="v3 serves now"):
        world.promote().remove(3, 4).add("v3", 5, 6).rollback()


def test_a_version_that_went_offline_cluster_by_cluster_comes_back_whole():
    world = Team().add("v1", 1, cluster="A").add("v1", 2, cluster="B")
    world.add("v2", 3, cluster="A", enabled=False).add("v2", 4, cluster="B", enabled=False).online("v2")
    assert world.offline("v1", cluster="A").guard().serving() == {2, 3, 4}
    assert world.offline("v1", cluster="B").rollback().serving() == {1, 2}


def test_a_cluster_that_only_the_bad_version_opened_does_not_block_its_rollback(world):
    assert world.add("v2", 5, cluster="NEW", enabled=False).promote().rollback().serving() == {1, 2}


def test_a_step_that_would_far_overshoot_is_refused(world):
    with pytest.raises(Refused, match="33%, far more than 10%"):
        world.promote(steps=[10])


def test_a_one_percent_step_has_whole_weights(world):
    world.promote(steps=[1], by_weight=True)
    assert [instance.weight for instance in world.instances.values()] == [99, 99, 1, 1]


def test_a_second_release_waits_for_the_canary(world):
    world.promote(steps=[10], by_weight=True).add("v3", 5, 6, enabled=False)
    with pytest.raises(Refused, match="under way"):
        world.promote("v3")


def test_guard_takes_out_a_revived_standby_but_never_the_last_that_serves(world):
    assert world.promote().change(1, enabled=True).drift() == ["online"]
    assert world.guard().serving() == {3, 4}
    assert world.change(1, enabled=True).change(3, 4, healthy=False).guard().serving() == {1}


def test_guard_enables_what_inherited_offline_and_not_what_was_taken_out(world):
    world.add("v2", 5, enabled=False).promote().offline(None, 3).change(4, enabled=False)
    world.add("v2", 1, enabled=False)
    assert world.guard().serving() == {1, 5}
    assert world.drift() == ["taken_out"]
    assert world.report(4, never_online=True).report(3, never_online=True).guard().serving() == {1, 4, 5}


def test_guard_tells_a_newcomer_that_inherited_online_from_a_rolling_update():
    rolling = Team().blue_green().promote().add("v3", 3)
    assert rolling.guard().serving() == {3, 4}
    inherited = Team().blue_green().promote().add("v3", 3).add("v3", 5, enabled=False)
    assert inherited.guard().serving() == {4}
    assert inherited.promote().serving() == {3, 5}
    told = Team().blue_green().promote().add("v3", 3).report(3, starts_offline=True)
    assert told.guard().serving() == {4}


def test_guard_leaves_a_canary_and_an_instance_put_in_by_hand(world):
    assert world.promote(steps=[30]).guard().serving() == {1, 2, 3}
    assert Team().blue_green().online(None, 3).guard().serving() == {1, 2, 3}


def test_retire_waits_for_the_standby_and_for_idleness(world):
    world.report(1).promote()
    with pytest.raises(Refused, match="on standby until"):
        world.do("retire")
    world.report(1, busy=["job invoices"], state="draining", idle=False).clock.pause(3600)
    with pytest.raises(Refused, match=r"127.0.0.1:1 \(in flight: job invoices"):
        world.do("retire")
    with pytest.raises(Refused, match=":1 has not been idle for a minute"):
        world.report(1, idle=False).do("retire")
    assert "No evidence of idleness from 127.0.0.1:2" in world.report(1).do("retire").json["notes"][0]
    with pytest.raises(Refused, match="is retired"):
        world.rollback()


def test_retire_after_a_rollback_does_not_pass_for_the_version_that_serves(world):
    world.promote().rollback()
    for version, why in ((None, "must keep running"), ("v1", "v1 is live")):
        with pytest.raises(Refused, match=why):
            world.do("retire", version=version)
