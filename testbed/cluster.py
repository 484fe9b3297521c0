"""A real three-node Nacos on loopback, which keeps its configs and overrides in Raft."""

from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.server import Server


class Cluster:
    def __init__(self, kind: str = "3.1") -> None:
        self.nodes = [Nacos(kind, clustered=True) for _ in range(3)]
        for node in self.nodes:
            node.members = [member.address for member in self.nodes]

    def __enter__(self) -> "Cluster":
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        ready: set[str] = set()

        def all_ready() -> bool:
            # A node exits if the leader changes while it starts, which happens on a busy machine.
            for node in self.nodes:
                if not node.running:
                    node.launch()
                    ready.discard(node.address)
            waiting = [node for node in self.nodes if node.address not in ready]
            if waiting and waiting[0].ready():  # one at a time: they use the same probe
                ready.add(waiting[0].address)
            return not waiting

        wait_until(all_ready, "three nodes to take writes", timeout=400)

    def close(self) -> None:
        for node in self.nodes:
            node.close()


def together(*nodes: Server) -> Server:
    """For nacosctl: a server whose address is the list of these."""
    first = nodes[0]
    return Server(first.kind, ",".join(node.address for node in nodes), first.username, first.password)
