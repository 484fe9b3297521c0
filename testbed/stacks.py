"""One provider and one consumer, with the same routes and settings, on either companion.

Settings have the starter's names, in snake case. `faults` are "Broken", a bad release, and "StuckWork".
"""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from testbed import python, spring
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import DEFAULT_GROUP, Registry
from testbed.server import Server

_ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Spring:
    boot: str = "3.5"
    reactive: bool = False

    def __str__(self) -> str:
        return f"boot{self.boot}" + ("-webflux" if self.reactive else "")

    def provider(
        self,
        nacos: Server,
        service: str,
        version: str,
        *,
        enabled: bool = True,
        port: int | None = None,
        faults: Sequence[str] = (),
        group: str = DEFAULT_GROUP,
        namespace: str = "",
        **settings: object,
    ) -> spring.Sample:
        """With `faults` it is another build."""
        properties = {f"nacosctl.{name.replace('_', '-')}": value for name, value in settings.items()} | {
            "sample.calls": service,
            "server.forward-headers-strategy": "framework" if self.reactive else "native",
            "spring.cloud.loadbalancer.service-discovery.timeout": "10s",
            f"{spring.DISCOVERY}.fail-fast": False,
            f"{spring.DISCOVERY}.group": group,
            f"{spring.DISCOVERY}.namespace": namespace,
        }
        has_jakarta_tomcat = not self.reactive and not self.boot.startswith("2.")
        extras = ["Chores", "Ticker", *(["TomcatSocket"] if has_jakarta_tomcat else []), *faults]
        return spring.provider(
            nacos,
            service,
            version,
            enabled=enabled,
            boot=self.boot,
            port=port,
            properties=properties,
            reactive=self.reactive,
            extras=extras,
        )

    def consumer(self, nacos: Server, service: str) -> spring.Sample:
        no_sleep = {f"{spring.DISCOVERY}.graceful-shutdown-wait-time": 0}
        return spring.consumer(nacos, service, boot=self.boot, properties=no_sleep)


@dataclass(frozen=True)
class Python:
    framework: python.Framework = "fastapi"

    def __str__(self) -> str:
        return self.framework

    def provider(
        self,
        nacos: Server,
        service: str,
        version: str,
        *,
        enabled: bool = True,
        port: int | None = None,
        faults: Sequence[str] = (),
        **settings: Any,
    ) -> "PythonSample":
        """With `faults` it is another build."""
        settings["management_paths"] = ["/actuator", *settings.get("management_paths", "").split()]
        if "shutdown_timeout" in settings:
            settings["shutdown_limit"] = settings.pop("shutdown_timeout")
        port = port or free_port()
        env = python.sample_env(nacos, service, version, enabled=enabled, port=port, **settings)
        if not spring.needs_login(nacos):
            env = {
                name: value for name, value in env.items() if name not in ("NACOS_USERNAME", "NACOS_PASSWORD")
            }
        scope: dict[str, str] = {name: settings[name] for name in ("group", "namespace") if name in settings}
        return PythonSample(nacos, service, self.framework, port, env, faults, scope)

    def consumer(self, nacos: Server, service: str) -> python.App:
        return python.consumer(nacos, service, framework=self.framework)


class PythonSample(python.App):
    """It has the methods of `spring.Sample`, and runs from a copy of its code, as on a host of its own."""

    def __init__(
        self,
        nacos: Server,
        service: str,
        framework: python.Framework,
        port: int,
        env: dict[str, str],
        faults: Sequence[str],
        scope: dict[str, str],
    ) -> None:
        self._host = tempfile.TemporaryDirectory(prefix="nacosctl-python-")
        code = Path(self._host.name, "testbed")
        shutil.copytree(_ROOT / "testbed" / "python_apps", code / "python_apps")
        (code / "__init__.py").touch()
        (code / "python_apps" / "release.py").write_text(f"FAULTS = {list(faults)}\n")
        env = env | {"PYTHONPATH": f"{self._host.name}:{_ROOT}"}
        super().__init__(service, python.server(framework, "scenario", port, 1), env, port, "/hello")
        self.nacos, self.name, self._scope = nacos, service, scope
        self.checks = [self._answers, self.registered]

    def started(self) -> None:
        wait_until(self._answers, f"{self.name} to start", 120, process=self.process)

    def registered(self) -> dict[str, Any] | None:
        rows = Registry(self.nacos).instances(self.name, **self._scope, addresses=[self.address])
        return rows.get(self.address)

    def stats(self) -> dict[str, Any]:
        return dict(self.manage("GET", "stats").json())

    def release(self) -> None:
        self.manage("POST", "release")

    def manage(self, method: str, path: str) -> httpx.Response:
        url = f"http://{self.address}/actuator/{path}"
        return httpx.request(method, url, timeout=60, trust_env=False, verify=False).raise_for_status()

    def _answers(self) -> bool:
        try:
            return bool(self.stats())
        except httpx.TransportError:
            return False
