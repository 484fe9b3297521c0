"""Accounts with no more than docs/access.md grants."""

import base64
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

import httpx

from nacosctl.protocol import names
from testbed.cli import Invocation, Nacosctl
from testbed.distributions import PASSWORD, USERNAME
from testbed.registry import DEFAULT_GROUP
from testbed.server import Server

Grant = tuple[str, str]  # "r" or "rw", and a resource without its namespace


def pipeline_grants(service: str, group: str = DEFAULT_GROUP) -> list[Grant]:
    key = names.key(group, service)
    return [
        ("rw", f"{group}:naming/{service}"),
        ("rw", f"{names.GROUP}:naming/{key}.*"),
        ("rw", f"{names.GROUP}:config/{key}.*"),
    ]


def application_grants(service: str, group: str = DEFAULT_GROUP) -> list[Grant]:
    *naming, (_, config) = pipeline_grants(service, group)
    return [*naming, ("r", config)]


def account(nacos: Server, grants: Iterable[Grant], namespace: str = "") -> Server:
    """The server as a new user sees it. r-nacos has no grants, so there the user has a role in one namespace."""
    name = f"user-{secrets.token_hex(4)}"
    if nacos.kind == "r-nacos":
        writes = any(action == "rw" and ":config/" in resource for action, resource in grants)
        _add_rnacos_user(nacos, name, "1" if writes else "2", namespace)
    else:
        _add_user(nacos, name, grants, namespace)
    return Server(nacos.kind, nacos.address, name, PASSWORD)


class LeastPrivileged(Nacosctl):
    """Runs each command under a pipeline account of its service, which may also list the services."""

    def __init__(self) -> None:
        super().__init__()
        self._accounts: dict[tuple[str, ...], Server] = {}

    def start(
        self,
        nacos: Server | None,
        service: str,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        **how: Any,
    ) -> Invocation:
        # A command that names another place by a flag is left to the administrator.
        if nacos and nacos.username == USERNAME and not {"-s", "-g", "-n"} & set(arguments):
            group = (env or {}).get("NACOS_GROUP") or DEFAULT_GROUP
            namespace = (env or {}).get("NACOS_NAMESPACE", "")
            key = (nacos.address, namespace, group, service)
            if key not in self._accounts:
                grants = [*pipeline_grants(service, group), ("r", "*:naming/*")]
                self._accounts[key] = account(nacos, grants, namespace)
            nacos = self._accounts[key]
        return super().start(nacos, service, *arguments, env=env, **how)


def _add_user(nacos: Server, name: str, grants: Iterable[Grant], namespace: str) -> None:
    api = nacos.api()
    path = "/v3/auth/{}" if nacos.kind == "3.1" else "/v1/auth/{}s"
    api.call("POST", path.format("user"), {"username": name, "password": PASSWORD})
    api.call("POST", path.format("role"), {"username": name, "role": name})
    scope = namespace or ("public" if nacos.kind == "3.1" else "")
    for action, resource in grants:
        fields = {"role": name, "resource": f"{scope}:{resource}", "action": action}
        api.call("POST", path.format("permission"), fields)


def _add_rnacos_user(nacos: Server, name: str, role: str, namespace: str) -> None:
    url = f"http://{nacos.console_address}/rnacos/api/console/v2"
    login = {"username": nacos.username, "password": base64.b64encode(PASSWORD.encode()).decode()}
    scope = {"whitelistIsAll": False, "whitelist": [namespace]}
    user = {"username": name, "nickname": name, "password": PASSWORD, "roles": role}
    with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) as console:
        replies = [
            console.post("/login/login", data=login),
            console.post("/user/add", json=user | {"namespacePrivilegeParam": scope}),
        ]
    if not all(reply.json()["success"] for reply in replies):
        raise RuntimeError(f"r-nacos did not add the user: {[reply.text for reply in replies]}")
