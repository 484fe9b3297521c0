"""Where Nacos is. The defaults come from the same variables as the CLI's."""

import os
import socket
from dataclasses import dataclass, field
from pathlib import Path

from v2.nacos.utils.net_util import NetUtils

from nacosctl.protocol import credentials
from nacosctl.protocol.address import bases, grpc_address, parse_servers


@dataclass(frozen=True)
class Node:
    host: str
    grpc_port: int
    bases: tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    nodes: tuple[Node, ...]
    namespace: str
    group: str
    username: str
    password: str = field(repr=False)
    access_key: credentials.AccessKey | None


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def load(
    server: str = "",
    namespace: str = "",
    group: str = "",
    username: str = "",
    password: str = "",
    access_key: str = "",
    secret_key: str = "",
) -> Settings:
    server = server or variable("NACOS_SERVER_ADDR") or variable("NACOS_ADDR") or "127.0.0.1:8848"
    key = dict(os.environ)
    if access_key:
        key[credentials.ACCESS_KEY] = access_key
    if secret_key:
        key |= {credentials.SECRET_KEY: secret_key, credentials.SECRET_KEY_FILE: ""}
    return Settings(
        tuple(Node(*grpc_address(url), tuple(bases(url))) for url in parse_servers(server)),
        namespace or variable("NACOS_NAMESPACE") or "public",
        group or variable("NACOS_GROUP") or "DEFAULT_GROUP",
        username or variable("NACOS_USERNAME"),
        password or os.environ.get("NACOS_PASSWORD") or _password_file(),
        credentials.access_key(key),
    )


def own_ip(settings: Settings) -> str:
    """The address that this host reaches Nacos from, else its first one: others cannot call loopback."""
    node = settings.nodes[0]
    try:
        family, kind, _, _, target = socket.getaddrinfo(node.host, node.grpc_port, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as probe:
            probe.connect(target)  # picks a route and sends nothing
            ip = str(probe.getsockname()[0])
    except OSError:
        ip = ""
    return ip if ip and ip != "::1" and not ip.startswith("127.") else str(NetUtils.get_local_ip())


def _password_file() -> str:
    path = variable("NACOS_PASSWORD_FILE")
    return Path(path).read_text(encoding="utf-8-sig").rstrip("\r\n") if path else ""
