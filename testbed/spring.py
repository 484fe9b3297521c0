"""Runs Spring Cloud Alibaba applications, stock or with the starter."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import httpx

from testbed import maven, spring_build
from testbed.cache import require
from testbed.ports import free_port
from testbed.process import Process, wait_until
from testbed.registry import DEFAULT_GROUP, Registry
from testbed.server import Server
from testbed.spring_build import ClassArchive, starter_jar

__all__ = ["DISCOVERY", "Application", "Sample", "consumer", "provider", "starter_jar"]

A = TypeVar("A", bound="Application")
Properties = Mapping[str, object]

DISCOVERY = "spring.cloud.nacos.discovery"
# The verifier loads classes, so a starter that needs an absent one fails only with it on.
QUICK_START = (*maven.JVM_FLAGS, "-XX:+BytecodeVerificationRemote")


class Application:
    """Any Boot application on loopback. `classpath` is from `maven.classpath`; `url` ends in `path`."""

    process: Process

    def __init__(
        self,
        nacos: Server,
        classpath: str,
        main: str,
        name: str,
        properties: Properties | None = None,
        *,
        starter: bool = True,
        port: int | None = None,
        path: str = "",
        extras: Sequence[str] = (),
    ) -> None:
        self.nacos = nacos
        self.name = name
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}{path}"
        self.jvm_flags: Sequence[str] = QUICK_START
        self.properties = {
            "spring.application.name": name,
            "spring.main.banner-mode": "off",
            "server.address": "127.0.0.1",
            "server.port": self.port,
            f"{DISCOVERY}.server-addr": nacos.address,
            f"{DISCOVERY}.ip": "127.0.0.1",
            # On a busy machine the client's 3 s run out, and a failed registration ends the application.
            f"{DISCOVERY}.naming-request-timeout": 20_000,
            f"{DISCOVERY}.nacos.remote.client.grpc.server.check.timeout": 20_000,
            "spring.cloud.inetutils.ignored-interfaces": ".*",
            **_login(nacos),
            **(properties or {}),
        }
        self.env: dict[str, str] = {}
        self.as_fat_jar = False
        self._main = main
        self._built = classpath
        classes, _, self._jars = classpath.partition(os.pathsep)
        # The jars come first, as the class archive demands.
        self._classpath = [self._jars, classes, *([str(starter_jar())] if starter else [])]
        if extras:
            self._classpath.append(str(spring_build.extras(extras, os.pathsep.join(self._classpath))))
            added = [f"extras.{each}" for each in extras]
            self.properties["spring.main.sources"] = ",".join(each for each in added if each != main)
        self._java = require("java", "A Spring application")
        self._archive = ClassArchive(self._java, self._jars)

    def __enter__(self: A) -> A:
        try:
            return (self if self.running else self.start()).ready()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return hasattr(self, "process") and self.process.alive

    def start(self: A) -> A:
        """Returns at once. After the process has ended, starts another on the same port."""
        self.close()
        self._scratch = tempfile.TemporaryDirectory(prefix="nacosctl-spring-")
        self.home = Path(self._scratch.name)
        command = [self._java, *self.jvm_flags, "-Xmx512m"]
        command += [f"-Duser.home={self.home}", f"-Djava.io.tmpdir={self.home}"]
        if self.as_fat_jar:
            command += ["-jar", str(spring_build.fat_jar(self._built))]
        else:
            command += [*self._archive.flags(self.home), "-cp", os.pathsep.join(self._classpath), self._main]
        command += [f"--{name}={_text(value)}" for name, value in self.properties.items()]
        self.process = Process(command, self.home / "output.log", env=self.env, cwd=self.home, name=self.name)
        return self

    def started(self) -> None:
        line = f"Started {self._main.rpartition('.')[2]} in"
        wait_until(lambda: line in self.process.log(), f"{self.name} to start", 180, process=self.process)
        self._archive.learn(self.home)

    def ready(self: A) -> A:
        """Returns when it has started and, if it registers, Nacos shows it, online or not."""
        self.started()
        if _text(self.properties.get(f"{DISCOVERY}.register-enabled", True)) == "true":
            wait_until(self.registered, f"Nacos to show {self.name}", process=self.process)
        return self

    def registered(self) -> dict[str, Any] | None:
        """Its row in Nacos."""
        group = str(self.properties.get(f"{DISCOVERY}.group", DEFAULT_GROUP))
        namespace = str(self.properties.get(f"{DISCOVERY}.namespace", ""))
        rows = Registry(self.nacos).instances(self.name, group, namespace, addresses=[self.address])
        return rows.get(self.address)

    def close(self) -> None:
        """Kills it. For SIGTERM use `process.stop()`."""
        if hasattr(self, "process"):
            self.process.kill()


class Sample(Application):
    def stats(self) -> dict[str, Any]:
        """Of /hello: `calls`, slow ones `waiting`, `last_call` (as time.time()), `last_caller` (header)."""
        return dict(self.manage("GET", "stats").json())

    def release(self) -> None:
        """Let the slow calls that are waiting answer now."""
        self.manage("POST", "release")

    def manage(self, method: str, path: str) -> httpx.Response:
        url = f"http://{self.address}/actuator/{path}"
        return httpx.request(method, url, timeout=60, trust_env=False, verify=False).raise_for_status()


def provider(
    nacos: Server,
    service: str,
    version: str,
    *,
    enabled: bool = True,
    starter: bool = True,
    boot: str = "3.5",
    port: int | None = None,
    properties: Properties | None = None,
    reactive: bool = False,
    extras: Sequence[str] = (),
) -> Sample:
    """`url` answers with `version`. `ms=N` makes it slow; `mode=async` or `mode=stream` says how."""
    settings = {
        "sample.version": version,
        f"{DISCOVERY}.metadata.version": version,
        f"{DISCOVERY}.instance-enabled": enabled,
        **(properties or {}),
    }
    classpath = spring_build.sample_classpath(boot, "reactive" if reactive else "servlet")
    return Sample(
        nacos,
        classpath,
        "sample.Sample",
        service,
        settings,
        starter=starter,
        port=port,
        path="/hello",
        extras=extras,
    )


def consumer(
    nacos: Server,
    service: str,
    *,
    starter: bool = True,
    boot: str = "3.5",
    properties: Properties | None = None,
    gateway: bool = False,
    gateway_mvc: bool = False,
    extras: Sequence[str] = (),
) -> Sample:
    """`url` makes one balanced call and answers with its body, or 5xx. It does not register.

    The query is passed on. `client=` is RestTemplate (the default), RestClient, WebClient or Feign,
    and `service=` calls another service. A `gateway` routes the call instead, and takes neither.
    With `gateway_mvc`, /route takes `service=` and goes through Spring Cloud Gateway MVC.
    """
    settings = {"sample.calls": service, f"{DISCOVERY}.register-enabled": False, **(properties or {})}
    profiles = "reactive" if gateway else "servlet,gateway-mvc" if gateway_mvc else "servlet"
    classpath = spring_build.sample_classpath(boot, profiles)
    extras = [*extras, "MvcRoutes"] if gateway_mvc else extras
    name, path = ("gateway", "/route") if gateway else ("consumer", "/call")
    return Sample(
        nacos, classpath, "sample.Sample", name, settings, starter=starter, path=path, extras=extras
    )


def needs_login(nacos: Server) -> bool:
    """3.1 has a login for operators even where applications need none."""
    return bool(nacos.username) and (nacos.kind != "3.1" or getattr(nacos, "auth", False))


def _login(nacos: Server) -> Properties:
    if not needs_login(nacos):
        return {}
    return {f"{DISCOVERY}.username": nacos.username, f"{DISCOVERY}.password": nacos.password}


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
