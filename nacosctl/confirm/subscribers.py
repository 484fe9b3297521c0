"""Who subscribes to a service, and whether that may not be everybody."""

from collections.abc import Iterable

from nacosctl import clock, words
from nacosctl.errors import Unavailable
from nacosctl.model.registry import WATCHER_AGENT, Service, Subscriber
from nacosctl.nacos.client import Nacos

MERGE_PAUSE = 30  # after a failure: a node that hangs makes each merge take a whole timeout


def read_subscribers(nacos: Nacos, service: Service) -> tuple[list[Subscriber], str]:
    """The subscribers, and why some may be missing. Each node knows only its own. It can gather the others',
    but silently skips a node that fails, and cuts long lists short."""
    per_node = nacos.ask_all(lambda driver: driver.subscribers(service))
    own = [row for rows in per_node.values() for row in rows]
    if nacos.covers_cluster(per_node):
        return _consumers(own), ""
    if down := nacos.members_down() or nacos.down or nacos.probed.silent:
        return _consumers(
            own
        ), f"the Nacos node {words.listed(down)} does not answer, so its subscribers are unknown"
    if clock.monotonic() - nacos.merge_failed_at > MERGE_PAUSE:
        try:
            merged, cut = nacos.ask_once(lambda driver: driver.merged_subscribers(service))
        except Unavailable:
            nacos.merge_failed_at = clock.monotonic()
        else:
            why = "Nacos cuts a long list of its other nodes' subscribers short; see --all-nodes"
            return _consumers(own + merged), why if cut else ""
    return _consumers(own), "Nacos did not list the subscribers of its other nodes"


def _consumers(rows: Iterable[Subscriber]) -> list[Subscriber]:
    return list(dict.fromkeys(row for row in rows if not row.agent.endswith(WATCHER_AGENT)))
