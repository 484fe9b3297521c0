"""A real three-node Nacos on loopback, which keeps its configs and overrides in Raft."""

from testbed.nacos import Nacos
from testbed.server import Server


class Cluster:
    def __init__(self, kind: str = "3.1") -> None:
        self.nodes = [Nacos(kind) for _ in range(3)]
        for node in self.nodes:
            node.members = [member.address for member in self.nodes]
        for node in self.nodes[1:]:
            node.has_password = True  # the first node sets it for all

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
        """Those nodes that are not running. None is ready before most are up."""
        for node in [node.launch() for node in self.nodes if not node.running]:
            node.ready()

    def close(self) -> None:
        for node in self.nodes:
            node.close()


def together(*nodes: Server) -> Server:
    """For nacosctl: a server whose address is the list of these."""
    first = nodes[0]
    return Server(first.kind, ",".join(node.address for node in nodes), first.username, first.password)
