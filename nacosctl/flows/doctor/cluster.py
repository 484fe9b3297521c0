"""The check of a cluster: whether every node takes switches."""

from collections.abc import Iterator

from nacosctl import words
from nacosctl.engine.nodes import check_nodes
from nacosctl.errors import NacosFailure
from nacosctl.flows.doctor.finding import Finding, failed, ok, warning
from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos


def check(nacos: Nacos, service: Service) -> Iterator[Finding]:
    if not nacos.is_cluster:
        return
    try:
        check_nodes(nacos, [service])
    except NacosFailure as failure:
        yield failed("cluster", failure)
        return
    if unchecked := nacos.probed.notes:
        fix = "Clients of such a node may keep old lists. Start it, or give nacosctl a way to every node."
        yield warning("cluster", " ".join(unchecked), fix)
    else:
        how = "is read directly" if nacos.reads_every_node() else "takes switches"
        yield ok("cluster", f"It is a cluster, and each node {how}: {words.listed(nacos.members())}.")
