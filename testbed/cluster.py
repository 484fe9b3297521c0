"""A real three-node Nacos on loopback, behind nginx."""

from testbed.distributions import mysql_schema
from testbed.mariadb import MariaDB
from testbed.nacos import Nacos
from testbed.nginx import Balancer
from testbed.process import wait_until
from testbed.server import Server

SWITCH_EXPIRY = 6  # seconds until Nacos deletes the switch of an address that has left; 60 as shipped


class Cluster:
    """2.0 is as in production, with a database and a login. 3.1 keeps its configs in Raft, and has no login."""

    def __init__(self, kind: str) -> None:
        self.database = MariaDB() if kind == "2.0" else None
        self.nodes = [Nacos(kind, auth=kind == "2.0", clustered=True) for _ in range(3)]
        self.balancer = Balancer(self.nodes)
        for node in self.nodes:
            node.members = [member.address for member in self.nodes]
            if self.database:
                node.settings = _settings_of_2(self.database)
                # As a cluster that has run before. A new one refuses gRPC for its first minute.
                (node.home / "data").mkdir()
                (node.home / "data" / "upgrade.state").write_text("upgraded=true\n")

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
        if self.database:
            self.database.start(mysql_schema("2.0"))
        self.balancer.start()
        self.start_nodes()

    def start_nodes(self) -> None:
        """Those that are not running. Returns when all take writes."""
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
        self.balancer.close()
        if self.database:
            self.database.close()


def _settings_of_2(database: MariaDB) -> dict[str, str]:
    return {
        "embeddedStorage": "false",
        "spring.datasource.platform": "mysql",
        "db.num": "1",
        "db.url.0": f"jdbc:mysql://{database.address}/nacos?characterEncoding=utf8&connectTimeout=1000"
        "&socketTimeout=30000&useSSL=false&serverTimezone=UTC",
        "db.user": "nacos",
        "db.password": "unchecked",
        "nacos.core.auth.caching.enabled": "true",
        "nacos.naming.clean.expired-metadata.expired-time": str(SWITCH_EXPIRY * 1000),
        "nacos.naming.clean.expired-metadata.interval": "500",
    }


def together(*nodes: Server) -> Server:
    """For nacosctl: a server whose address is the list of these."""
    first = nodes[0]
    return Server(first.kind, ",".join(node.address for node in nodes), first.username, first.password)
