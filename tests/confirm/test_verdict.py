"""The judgement of evidence, on a clock that the test sets."""

from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from nacosctl.confirm.confirmation import Confirmation
from nacosctl.confirm.verdict import Policy, Switch
from nacosctl.model.evidence import Evidence
from nacosctl.model.journal import InstanceEntry, Journal
from nacosctl.model.registry import Instance, Service, Subscriber
from nacosctl.model.survey import Member, Survey
from nacosctl.protocol.digest import digest
from nacosctl.protocol.reports import ConsumerReport, ProviderReport

SERVICE = Service("DEFAULT_GROUP", "orders")
OLD, NEW = Instance("127.0.0.1", 1, enabled=False), Instance("127.0.0.1", 2)
CALLER, SERVER, MARK = "c" * 12, "5" * 12, 7
WITHOUT_OLD, WITH_OLD = digest([(NEW.dialled, 1)]), digest([(NEW.dialled, 1), (OLD.dialled, 1)])


def evidence(consumer=None, provider=None, subscribers=(), **more):
    """All is well, unless told otherwise; False leaves a report out."""
    said = ConsumerReport(**{"mark": MARK, "list": WITHOUT_OLD} | (consumer or {}))
    own = {"ip": OLD.ip, "port": OLD.port, "cluster": "DEFAULT", "mark": MARK, "state": "drained"}
    return Evidence(
        {} if consumer is False else {CALLER: said},
        {} if provider is False else {SERVER: ProviderReport(**own | (provider or {}))},
        list(subscribers),
        **more,
    )


def judge(**policy):
    one = Confirmation(SimpleNamespace(has_grpc=True), SERVICE, Policy(**policy))
    members = [Member(OLD, "v1"), Member(NEW, "v2")]
    entries = {OLD.id: InstanceEntry("v1", "offline", mark=MARK), NEW.id: InstanceEntry("v2", "online")}
    survey = Survey(SERVICE, members, Journal(1, "", "", "version", instances=entries), None, 0)
    one.open(Switch([OLD], MARK, served_at=0), members[:1])
    return lambda seen, now: one.weigh(survey, seen, now)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.booleans(), min_size=5, max_size=5), st.floats(0, 1000), st.none() | st.floats(0, 60))
def test_no_time_and_no_setting_makes_a_stale_or_busy_report_pass(faults, now, assume_after):
    old_mark, old_list, call_running, stale_provider, working = faults
    consumer = {
        "mark": MARK - old_mark,
        "list": WITH_OLD if old_list else WITHOUT_OLD,
        "busy": [OLD.dialled] * call_running,
    }
    provider = {"mark": MARK - stale_provider, "state": "draining" if working else "drained"}
    assert bool(judge(assume_after=assume_after)(evidence(consumer, provider), now).missing) == any(faults)


def test_each_stack_gets_its_own_lag():
    seen = evidence(
        subscribers=[Subscriber("127.0.0.2", agent=f"Nacos-Java-Client:v{v}") for v in ("1.4.2", "2.4.3")]
    )
    assert [len(judge()(seen, now).missing) for now in (39.9, 40, 44.9, 45)] == [2, 1, 1, 0]


def test_a_stale_report_that_vanishes_stays_pending_unless_it_said_goodbye():
    verdict = judge()
    verdict(evidence({"list": WITH_OLD}), 1)
    assert "vanished" in verdict(evidence(consumer=False), 999).missing[0]
    assert not verdict(evidence(consumer=False, goodbyes={CALLER}), 999).missing


def test_a_provider_that_vanishes_before_it_has_drained_stays_draining():
    verdict = judge()
    verdict(evidence(provider={"state": "draining", "busy": ["job invoices"]}), 1)
    assert "vanished" in verdict(evidence(provider=False), 999).missing[0]


def test_whatever_may_hide_a_caller_brings_the_timed_wait():
    for seen, policy in [
        (evidence(provider=False), {}),
        (evidence(provider={"callers": ["*"]}), {}),
        (evidence(provider={"callers": ["d" * 12]}), {}),
        (evidence({"list": None}), {}),
        (evidence(companion_connections={"1", "2", "3"}), {}),
        (evidence(), {"timed_wait": True}),
    ]:
        assert judge(**policy)(seen, 39).missing
        assert not judge(**policy)(seen, 40).missing
        assert judge(**policy, require_confirmed=True)(seen, 999).missing


def test_a_call_to_an_unrelated_instance_does_not_hold_the_switch():
    assert not judge()(evidence({"busy": ["127.0.0.1:9"]}), 1).missing
    assert judge()(evidence({"busy": ["*"]}), 1).missing


def test_a_merged_row_is_a_companion_only_if_it_bears_a_reporters_id():
    agent = "Nacos-Java-Client:v2.2.0"
    for row, silent in [
        (Subscriber("127.0.0.2", f"checkout.{CALLER}", agent), False),
        (Subscriber("127.0.0.2", "-", f"{agent}.{CALLER}"), False),
        (Subscriber("127.0.0.2", f"checkout.{'d' * 12}", agent), True),
        (Subscriber("127.0.0.2", "-", agent), True),
    ]:
        assert bool(judge()(evidence(subscribers=[row]), 1).missing) == silent
