"""Asking every node of a cluster, through one address, whether it has taken the switches made so far.

A read is answered by whichever node gets it, but a heartbeat is passed on to the node that owns its address, and
the reply holds the heartbeat interval that this node knows. So a probe switches an address of its own for each
node, with an unusual interval. All switches go through one log: a node that knows the interval has the earlier ones.
"""

import contextlib
from dataclasses import dataclass, replace

from nacosctl import clock, words
from nacosctl.errors import NacosFailure, Unavailable
from nacosctl.model.registry import Instance, Service
from nacosctl.nacos.client import Nacos, Probed
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.parallel import each
from nacosctl.nacos.transport import Fence
from nacosctl.polling import Poll, wait
from nacosctl.protocol import names

INTERVAL = 4321
PATIENCE = 12.0  # longer than an election, during which no node takes a switch
LIKELY_MOST_NODES = 7
MOST_NODES = 10  # addresses that differ in the last digit belong to the nodes in turn
SILENCES = 2  # in a row, after which a node counts as not answering
REWRITE_AFTER = 2.0
OTHER_WAYS = "List every node in --server, or allow --all-nodes."


class NodeBehind(NacosFailure):
    """A node answers its clients, but not with the switches that the others have."""


@dataclass
class _Probe:
    address: Instance
    written_at: float | None = None
    arrived: bool = False
    silences: int = 0

    @property
    def is_open(self) -> bool:
        return not self.arrived and self.silences < SILENCES


def probe_nodes(nacos: Nacos, service: Service, keep_lease: Fence = lambda: None) -> None:
    """Raises if a node lacks the switches. What could not be checked is left in `nacos.probed`."""
    if not nacos.probed.possible:
        return
    members = nacos.members()
    try:
        probes = _send(nacos, service, keep_lease)
    except NacosFailure as failure:
        note = f"Only the nodes that answered at {nacos.url} were checked, not the whole cluster. {failure.message}"
        nacos.probed = Probed(possible=isinstance(failure, Unavailable), notes=[f"{note} {OTHER_WAYS}"])
        return
    if behind := _owners(nacos, [probe for probe in probes if not probe.arrived and not probe.silences]):
        raise NodeBehind(
            f"The Nacos node {words.listed(behind)} answers, but takes no switches. Its clients keep their old lists.",
            "Look at its Raft port and its logs/alipay-jraft.log, or stop it.",
        )
    silent = _owners(nacos, [probe for probe in probes if not probe.arrived])
    down = dict.fromkeys([*silent, *nacos.members_down()])
    notes = [f"The Nacos node {name} does not answer, and was not checked." for name in down]
    if not members:
        notes.append(
            "Nacos does not list its nodes to this account, so any that it counts as down were not checked."
        )
    if len(members) > MOST_NODES:
        notes.append(f"Only {MOST_NODES} nodes of the cluster were checked. {OTHER_WAYS}")
    nacos.probed = Probed(silent=silent, notes=notes)


def one_for_each_node(nacos: Nacos, ip: str) -> list[Instance]:
    """Addresses such that each node owns at least one."""
    count = min(len(nacos.members()) or LIKELY_MOST_NODES, MOST_NODES)
    return [Instance(ip, 10 + number) for number in range(count)]


def _send(nacos: Nacos, service: Service, keep_lease: Fence) -> list[_Probe]:
    if not nacos.has_switch_log:
        raise NacosFailure(f"{nacos.product} has no way to ask the others.")
    own = Service(names.GROUP, f"{names.key(service.group, service.name)}.nodes")
    ip, _ = names.report_address(names.new_process_id())  # Nacos forgets it by itself
    probes = [_Probe(address) for address in one_for_each_node(nacos, ip)]
    began = clock.monotonic()

    def look() -> Poll[None]:
        keep_lease()
        each(lambda probe: _ask(nacos, own, probe), [probe for probe in probes if probe.is_open])
        pause = min(0.02 + (clock.monotonic() - began) / 4, 0.5)
        return Poll(None, not any(probe.is_open for probe in probes), pause)

    wait(look, began + PATIENCE)
    if not any(probe.arrived for probe in probes):
        raise Unavailable("No node answered a probe.")
    return probes


def _ask(nacos: Nacos, service: Service, probe: _Probe) -> None:
    def ask(driver: Driver) -> int:
        if probe.written_at is None or clock.monotonic() - probe.written_at > REWRITE_AFTER:
            driver.register_at_owner(service, probe.address).expect("ok")
            # A node that is cut off from the log fails here, and then shows that it is behind.
            with contextlib.suppress(Unavailable):
                driver.put(
                    service, replace(probe.address, metadata={"preserved.heart.beat.interval": str(INTERVAL)})
                )
                probe.written_at = clock.monotonic()
        return driver.beat_interval(service, probe.address)

    try:
        probe.arrived, probe.silences = nacos.ask_once(ask) == INTERVAL, 0
    except Unavailable:
        probe.silences += 1


def _owners(nacos: Nacos, probes: list[_Probe]) -> list[str]:
    def owner(probe: _Probe) -> str:
        with contextlib.suppress(NacosFailure):
            return nacos.ask_once(lambda driver: driver.owner(probe.address))
        return ""

    return sorted({name or "(address unknown)" for name in each(owner, probes)})
