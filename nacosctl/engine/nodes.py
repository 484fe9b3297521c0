"""Whether the nodes of a cluster agree."""

from collections.abc import Sequence

from nacosctl import clock, words
from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.nacos.probe import NodeBehind, probe_nodes
from nacosctl.polling import Poll, wait

TIME_TO_AGREE = 4.0  # a change takes a second to reach the other nodes, and half a second more to show


def check_nodes(nacos: Nacos, services: Sequence[Service]) -> None:
    """Raises if a node serves something else than the others, or would after the next switch."""
    if not (nacos.is_cluster and services):
        return
    if differences := [text for text in each(lambda service: _difference(nacos, service), services) if text]:
        raise NodeBehind("\n".join(differences), "Look at the logs of the node that differs, or stop it.")
    if not nacos.reads_every_node():
        probe_nodes(nacos, services[0])


def _difference(nacos: Nacos, service: Service) -> str:
    def look() -> Poll[dict[tuple[str, ...], list[str]]]:
        nodes: dict[tuple[str, ...], list[str]] = {}
        for url, listing in nacos.ask_all(lambda driver: driver.instances(service, ())).items():
            served = (
                one.address + (f" (weight {one.weight:g})" if one.weight != 1 else "")
                for one in listing.instances
                if one.enabled
            )
            nodes.setdefault(tuple(sorted(served)), []).append(url)
        return Poll(nodes, len(nodes) == 1)

    last = wait(look, clock.monotonic() + TIME_TO_AGREE)
    views = (f"{urls[0]} serves {words.listed(served)}" for served, urls in last.state.items())
    return "" if last.done else f"The Nacos nodes differ on {service}: {'; '.join(views)}."
