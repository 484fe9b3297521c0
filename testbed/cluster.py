"""A real three-node Nacos on loopback, behind nginx."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import httpx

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
        if self.database:
            # Nodes that start together retry this every 30 s. It puts a peer's older copy over a report that has just changed.
            wait_until(
                lambda: all(map(_has_loaded_a_peer, self.nodes)),
                "the nodes to load each other's data",
                timeout=300,
            )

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

    def wait_until_whole(self) -> None:
        def all_up(node: Nacos) -> bool:
            return all(row["state"] == "UP" for row in node.api().call("GET", "/v1/core/cluster/nodes"))

        wait_until(lambda: all(map(all_up, self.nodes)), "the nodes to count each other as up", timeout=120)
        self.start_nodes()

    def deleted_switches(self, service: str, port: int) -> int:
        """How often a node has set about deleting the switch of this instance."""
        logs = "".join((node.home / "logs" / "naming-server.log").read_text() for node in self.nodes)
        return len(re.findall(rf"Remove expired metadata.*{re.escape(service)}.*127\.0\.0\.1:{port}:", logs))

    @contextmanager
    def without_switches(self, node: Nacos) -> Iterator[None]:
        """The node goes on answering, but is out of the Raft group that carries switches."""
        everyone = [f"127.0.0.1:{member.port - 1000}" for member in self.nodes]
        asked = next(member for member in self.nodes if member is not node)

        def done(command: str, peers: list[str]) -> bool:
            order = {"groupId": "naming_instance_metadata", "command": command, "value": ",".join(peers)}
            url = f"http://{asked.address}/nacos/v1/core/ops/raft"
            return bool(httpx.post(url, json=order, timeout=60, trust_env=False).json()["code"] == 200)

        wait_until(lambda: done("removePeer", [everyone[self.nodes.index(node)]]), "the node to leave")
        wait_until(asked.ready, "the others to take switches")
        try:
            yield
        finally:
            # Nacos ignores the order in which it first read them.
            for peers in (everyone, everyone[::-1]):
                wait_until(partial(done, "changePeers", peers), "the node to join")
            self.start_nodes()

    def close(self) -> None:
        for node in self.nodes:
            node.close()
        self.balancer.close()
        if self.database:
            self.database.close()


def _has_loaded_a_peer(node: Nacos) -> bool:
    return "load snapshot data success" in (node.home / "logs" / "protocol-distro.log").read_text(
        errors="replace"
    )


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
