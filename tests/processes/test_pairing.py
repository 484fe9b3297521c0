"""Random fleets whose true processes are known."""

import random

from nacosctl.errors import Refused
from nacosctl.model.journal import FORMAT, Journal
from nacosctl.model.registry import Instance, Service
from nacosctl.model.survey import Member, Survey
from nacosctl.planning.counterparts import counterparts
from nacosctl.planning.pairing import Side, borrowed_labels
from nacosctl.protocol.reports import ProviderReport

HTTP, RPC = Service("G", "http"), Service("G", "rpc")


def fleet(chance, labelled):
    """Each process as its two members, and the connections that the server knows."""
    processes, connections = [], {}
    for number in range(chance.randint(1, 6)):
        host, version = f"127.0.0.{chance.randint(1, 4)}", chance.choice(["v1", "v2"])
        sign = chance.choice(["report", "connection", "address", None, None])
        ours, theirs = (
            Instance(host, 100 + number),
            Instance(host, (100 if sign == "address" else 200) + number),
        )

        def reports(at, sign=sign, number=number):
            report = ProviderReport(ip=at.ip, port=at.port, cluster=at.cluster, state="online")
            return {f"{number:012x}": report} if sign == "report" else {}

        if sign == "connection":
            connections[HTTP, ours.id] = connections[RPC, theirs.id] = f"connection {number}"
        processes.append(
            (Member(ours, version, reports(ours)), Member(theirs, version * labelled, reports(theirs)))
        )
    return processes, connections


def survey(service, members):
    return Survey(service, list(members), Journal(FORMAT, service.group, service.name, "version"), None, 0)


def test_a_choice_of_processes_is_matched_exactly_or_refused():
    refused = 0
    for seed in range(1000):
        chance = random.Random(seed)
        processes, connections = fleet(chance, labelled=seed % 2)
        ours, theirs = zip(*processes, strict=True)
        chosen = chance.sample(processes, chance.randint(1, len(processes)))
        try:
            found = counterparts(
                survey(HTTP, ours), [one for one, _ in chosen], survey(RPC, theirs), connections
            )
        except Refused:
            refused += 1
            assert len({one.instance.ip for one in ours}) < len(ours), seed
        else:
            assert sorted(one.id for one in found) == sorted(one.id for _, one in chosen), seed
    assert 0 < refused < 200


def test_a_borrowed_label_is_never_another_processs():
    lent = 0
    for seed in range(1000):
        processes, connections = fleet(random.Random(seed), labelled=False)
        ours, theirs = zip(*processes, strict=True)
        labels = borrowed_labels(Side(HTTP, ours), Side(RPC, theirs), connections)
        assert labels.items() <= {other.id: one.version for one, other in processes}.items(), seed
        lent += len(labels) == len(processes)
    assert lent > 800
