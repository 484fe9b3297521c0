"""Reading a cluster through an address that gives each request to any node, in orders that a test chooses."""

import json
import math
import random
from functools import partial
from types import SimpleNamespace

from nacosctl.confirm.evidence import read_reports
from nacosctl.confirm.subscribers import read_subscribers
from nacosctl.model.registry import Instance, Service, Subscriber
from nacosctl.nacos.client import Probed
from nacosctl.protocol import carrier

SERVICE, PROCESS = Service("DEFAULT_GROUP", "orders"), "c" * 12


def balancer(next_node, count=3):
    return SimpleNamespace(
        is_cluster=True,
        has_grpc=True,
        down=[],
        probed=Probed(),
        merge_failed_at=-math.inf,
        report_parts={},
        members=lambda: dict.fromkeys(range(count), True),
        members_down=list,
        covers_cluster=lambda urls: False,
        ask_once=lambda call: call(next_node()),
        ask_all=lambda call: {"the balancer": call(next_node())},
    )


def node(rows):
    return SimpleNamespace(subscribers=lambda service: rows, merged_subscribers=lambda service: ([], False))


def test_subscribers_count_as_whole_only_if_they_are():
    outcomes = set()
    for seed in range(300):
        chance = random.Random(seed)
        # Few names, so that two nodes often have rows that look the same.
        lists = [
            [Subscriber("127.0.0.1", f"app{n}") for n in chance.sample(range(8), chance.randint(0, 2))]
            for _ in range(chance.choice([3, 5]))
        ]
        reached = [node(rows) for rows in lists[: chance.choice([1, 2, len(lists), len(lists)])]]
        found, why = read_subscribers(balancer(partial(chance.choice, reached), len(lists)), SERVICE)
        assert why or set(found) == {row for rows in lists for row in rows}, seed
        outcomes.add(bool(why))
    assert outcomes == {True, False}


def test_a_node_that_lags_does_not_take_a_report_back_but_one_that_has_gone_is_gone():
    def showing(*marks):
        lines = [carrier.split(PROCESS, mark, json.dumps({"mark": mark}))[0] for mark in marks]
        rows = [Instance("127.0.0.1", 1, metadata={carrier.METADATA_KEY: line}) for line in lines]
        return SimpleNamespace(notices=lambda service: rows if service.name.endswith("consumers") else [])

    nacos = balancer(lambda: answering)
    heard = []
    for answering in showing(1), showing(2), showing(1), showing():  # noqa: B007
        heard.append(read_reports(nacos, SERVICE).marks)
    assert heard == [[1], [2], [2], []]
