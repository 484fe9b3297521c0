"""Watchers, killed consumers and the reasons that consumers give, on a clock that the test sets."""

import pytest

from nacosctl.confirm.consumers import SeenConsumers
from nacosctl.confirm.verdict import Judge, Policy, Switch
from nacosctl.model.evidence import Evidence
from nacosctl.model.registry import Instance, Subscriber
from nacosctl.protocol.digest import digest
from nacosctl.protocol.reports import ConsumerReport, ProviderReport

OLD, NEW = Instance("127.0.0.1", 1, enabled=False), Instance("127.0.0.1", 2)
CALLER, KILLED, MARK, HOST = "c" * 12, "d" * 12, 7, "127.0.0.9"
MONITOR = Subscriber(HOST, "monitor", "Nacos-Java-Client:v2.4.3")
NAMED = {KILLED: "checkout at 127.0.0.8"}


def seen(consumer=None, *providers, subscribers=()):
    """The first provider is the one that goes offline."""
    said = {"mark": MARK, "list": digest([(NEW.dialled, 1)]), "host": HOST}
    own = {"ip": OLD.ip, "cluster": "DEFAULT", "mark": MARK, "state": "drained"}
    return Evidence(
        {} if consumer is None else {CALLER: ConsumerReport(**said | consumer)},
        {f"{port:012}": ProviderReport(port=port, **own | more) for port, more in enumerate(providers, 1)},
        list(subscribers),
    )


def judge(**policy):
    one = Judge(Switch([OLD], MARK, served_at=0), Policy(**policy), SeenConsumers(has_grpc=True))
    return lambda evidence, now: one.verdict([OLD, NEW], evidence, now)


def states(rows):
    return [row.state for row in rows]


@pytest.mark.parametrize(
    ("consumer", "subscribers", "watchers"),
    [
        ({"watching": True}, [], ()),
        (None, [MONITOR], ("monitor",)),
        (None, [MONITOR], (HOST,)),
        ({"watching": True, "list": None}, [], (HOST,)),
    ],
)
def test_a_watcher_costs_nothing_until_a_provider_has_seen_it_call(consumer, subscribers, watchers):
    strict = judge(require_confirmed=True, watchers=watchers)
    assert states(strict(seen(consumer, {}, subscribers=subscribers), 1)) == ["watching"]

    called = seen(consumer, {}, {"callers": [HOST], "state": "online"}, subscribers=subscribers)
    assert states(strict(called, 999)) == ["pending"]
    assert [states(judge(watchers=watchers)(called, now)) for now in (39, 40)] == [["pending"], ["assumed"]]

    calling = seen(consumer, {"callers": [HOST], "calling": [HOST]}, subscribers=subscribers)
    assert states(judge(watchers=watchers)(calling, 999)) == ["pending"]


def test_a_watcher_proves_nothing_where_nobody_would_see_it_call():
    assert states(judge()(seen({"watching": True}), 1)) == ["watching", "pending"]


def test_a_watcher_with_a_stale_list_or_an_old_balancer_is_waited_for():
    for report in {"mark": MARK - 1}, {"list": None}:
        assert states(judge()(seen({"watching": True} | report, {}), 1)) == ["pending"]


def test_naming_a_consumer_that_calls_does_not_make_it_a_watcher():
    for report in {"busy": [OLD.dialled]}, {"list": None}:
        assert states(judge(watchers=(HOST,))(seen(report, {}), 1)) == ["pending"]


def test_a_killed_consumer_is_named_and_its_lag_runs_from_its_last_call():
    verdict = judge()
    lately = {"callers": [KILLED], "names": NAMED, "quiet": {KILLED: 30}}
    evidence = seen({}, lately | {"quiet": {KILLED: 300}}, lately)

    row = verdict(evidence, 1)[1]

    assert (str(row.consumer), row.remaining) == ("checkout at 127.0.0.8", 10)
    assert "killed" in row.reason
    row = verdict(evidence, 11)[1]
    assert (row.state, row.seconds) == ("assumed", row.consumer.lag)


@pytest.mark.parametrize("doubt", [{"quiet": {}}, {"mark": MARK - 1}, {"callers": ["*"], "quiet": {}}])
def test_quiet_time_counts_only_if_every_provider_vouches_for_it(doubt):
    long_ago = {"callers": [KILLED], "quiet": {KILLED: 300}}
    assert judge()(seen({}, long_ago, long_ago), 1)[1].state == "assumed"
    assert judge()(seen({}, long_ago, long_ago | doubt), 1)[1].remaining == 39


def test_a_poller_gets_its_whole_lag_however_long_it_has_been_quiet():
    assert judge()(seen({}, {"callers": ["127.0.0.3"], "quiet": {"127.0.0.3": 300}}), 1)[1].remaining == 39


def test_a_consumers_own_reason_fix_and_ages_are_passed_on():
    (row,) = judge()(seen({"list": None, "why": "it has Ribbon", "fix": "Upgrade."}, {}), 1)
    assert (row.reason, row.consumer.fix) == ("it has Ribbon", "Upgrade.")

    (row,) = judge()(seen({"busy": [OLD.dialled], "ages": {OLD.dialled: 120}}, {}), 1)
    assert row.reason == f"a call to {OLD.dialled} is running, for over 2m"
