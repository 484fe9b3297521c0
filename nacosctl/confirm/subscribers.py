"""Who subscribes to a service, and whether that may not be everybody."""

from collections.abc import Iterable

from nacosctl import clock, words
from nacosctl.errors import Unavailable
from nacosctl.model.registry import WATCHER_AGENT, Service, Subscriber
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each

MERGE_PAUSE = 30  # after a failure: a node that hangs makes each merge take a whole timeout
ROUNDS = 8  # of one request for each node, to meet them all through a balancer
ROUNDS_IF_STICKY = 3
NOT_GATHERED = "Nacos did not gather the subscribers of its other nodes"


def read_subscribers(nacos: Nacos, service: Service) -> tuple[list[Subscriber], str]:
    """The subscribers, and why some may be missing. Each node knows only its own."""
    per_node = nacos.ask_all(lambda driver: driver.subscribers(service))
    own = [row for rows in per_node.values() for row in rows]
    if nacos.covers_cluster(per_node):
        return _consumers(own), ""
    if down := nacos.members_down() or nacos.down or nacos.probed.silent:
        why = f"the Nacos node {words.listed(down)} does not answer, so its subscribers are unknown"
        return _consumers(own), why
    gathered, why = _gathered(nacos, service)
    if not why:
        return _consumers(own + gathered), ""
    met, met_all = _node_by_node(nacos, service)
    return _consumers(own + gathered + met), "" if met_all else why


def _gathered(nacos: Nacos, service: Service) -> tuple[list[Subscriber], str]:
    """A node can gather the others' subscribers, but it cuts long lists short, and answers a failure with an
    empty list. Up to 2.0.3 it fails whenever another node has any."""
    if clock.monotonic() - nacos.merge_failed_at < MERGE_PAUSE:
        return [], NOT_GATHERED
    try:
        rows, cut = nacos.ask_once(lambda driver: driver.merged_subscribers(service))
    except Unavailable:
        nacos.merge_failed_at = clock.monotonic()
        return [], NOT_GATHERED
    if cut:
        return rows, "Nacos cuts a long list of its other nodes' subscribers short"
    return rows, "" if rows else NOT_GATHERED


def _node_by_node(nacos: Nacos, service: Service) -> tuple[list[Subscriber], bool]:
    """Ask through a balancer until every node has answered. A reply does not name its node, but a connection is
    to one node only, so lists that share no subscriber come from different nodes."""
    nodes = range(len(nacos.members()))
    lists: set[frozenset[Subscriber]] = set()

    def ask(_: int) -> frozenset[Subscriber]:
        return frozenset(nacos.ask_once(lambda driver: driver.subscribers(service)))

    for done in range(ROUNDS):
        if len(lists) >= len(nodes) or (len(lists) == 1 and done == ROUNDS_IF_STICKY):
            break
        try:
            lists.update(each(ask, nodes))
        except Unavailable:
            break
    rows = [row for one in lists for row in one]
    return rows, 0 < len(lists) == len(nodes) and len(rows) == len(set(rows))


def _consumers(rows: Iterable[Subscriber]) -> list[Subscriber]:
    return list(dict.fromkeys(row for row in rows if not row.agent.endswith(WATCHER_AGENT)))
