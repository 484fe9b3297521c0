"""The sample Python applications, as processes."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import httpx

from nacosctl.protocol import carrier, codec, names
from nacosctl.protocol.reports import ConsumerReport, ProviderReport
from testbed.ports import free_port
from testbed.process import Process, wait_until
from testbed.registry import DEFAULT_GROUP, Registry
from testbed.server import Server

Framework = Literal["django", "fastapi", "flask"]

_ROOT = Path(__file__).parent.parent
_http = httpx.Client(
    timeout=30, trust_env=False, verify=False, limits=httpx.Limits(max_keepalive_connections=0)
)


class App:
    """`with` starts it and waits until it is ready. To start several at once, `start` each first."""

    process: Process

    def __init__(
        self, name: str, arguments: Sequence[str], env: Mapping[str, str], port: int = 0, path: str = ""
    ) -> None:
        self.port = port
        self.address = f"127.0.0.1:{port}"
        self.url = f"http://{self.address}{path}"
        self.checks: list[Callable[[], object]] = []
        self._name, self._arguments, self._env = name, arguments, env

    def __enter__(self) -> "App":
        try:
            return self.start().ready()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> "App":
        """Returns at once. After the process has ended, starts it again on the same port."""
        if not (hasattr(self, "process") and self.process.alive):
            env = {"PYTHONPATH": str(_ROOT), "PYTHONUNBUFFERED": "1", **self._env}
            self.process = Process([sys.executable, *self._arguments], env=env, name=self._name)
        return self

    def ready(self) -> "App":
        for check in self.checks:
            wait_until(check, f"{self._name} to be ready", 120, process=self.process)
        return self

    def stop(self) -> None:
        """Kills it. `process.stop()` sends SIGTERM instead."""
        if hasattr(self, "process"):
            self.process.kill()

    close = stop

    def answers(self) -> bool:
        try:
            return _http.get(f"http://{self.address}/health").is_success
        except httpx.TransportError:
            return False


def provider(
    nacos: Server,
    service: str,
    version: str,
    *,
    enabled: bool = True,
    framework: Framework = "fastapi",
    port: int | None = None,
    env: Mapping[str, str] | None = None,
    workers: int = 1,
    **options: object,
) -> App:
    """Ready when Nacos shows it and its report says online or drained. `options` go to Companion."""
    port = port or free_port()
    env = sample_env(nacos, service, version, enabled=enabled, port=port, **options) | dict(env or {})
    app = App(f"{framework} {version}", server(framework, "provider", port, workers), env, port, "/hello")
    scope, registry = _scope(env), _registry(nacos)

    def reported() -> bool:
        own = [report for report in provider_reports(nacos, service, **scope).values() if report.port == port]
        return sum(report.state != "draining" for report in own) >= workers

    def registered() -> bool:
        """An instance that starts offline is unhealthy for a moment first."""
        row = registry.instances(service, **scope, addresses=[app.address]).get(app.address)
        return bool(row and row["healthy"])

    app.checks = [
        app.answers,
        reported,
        registered,
    ]
    return app


def consumer(
    nacos: Server, service: str, *, framework: Framework = "fastapi", env: Mapping[str, str] | None = None
) -> App:
    """Ready when it has subscribed and reported. It has made no call by then."""
    port, env = free_port(), sample_env(nacos, service) | dict(env or {})
    app = App(f"{framework} consumer", server(framework, "consumer", port, 1), env, port, "/call/hello")

    def reported() -> bool:
        reports = consumer_reports(nacos, service, **_scope(env))
        return any(process in app.process.log() for process in reports)

    app.checks = [app.answers, reported]
    return app


def silent_subscriber(nacos: Server, service: str) -> App:
    app = App(
        "silent subscriber", ["-m", "testbed.python_apps.silent_subscriber"], sample_env(nacos, service)
    )
    app.checks = [lambda: "subscribed" in app.process.log()]
    return app


def stock_provider(nacos: Server, service: str, version: str, **instance: object) -> App:
    """Registered over gRPC, with no companion."""
    env = sample_env(nacos, service, version, **instance)
    app = App(f"stock {version}", ["-m", "testbed.python_apps.stock_provider"], env)
    app.checks = [lambda: "registered" in app.process.log()]
    return app


def worker(
    nacos: Server, service: str, version: str, name: str, env: Mapping[str, str], **options: object
) -> App:
    """The sample `name`, which has no HTTP server. Ready when it knows whether it is online."""
    arguments = ["-m", f"testbed.python_apps.{name}"]
    app = App(f"{name} {version}", arguments, sample_env(nacos, service, version, **options) | dict(env))

    def reported() -> bool:
        log, reports = app.process.log(), provider_reports(nacos, service, **_scope(env))
        return any(process in log and report.state != "draining" for process, report in reports.items())

    app.checks = [reported]
    return app


def sample_env(nacos: Server, service: str, version: str = "", **options: object) -> dict[str, str]:
    return nacos.env | {
        "SAMPLE_SERVICE": service,
        "SAMPLE_VERSION": version,
        "SAMPLE_OPTIONS": json.dumps(options),
    }


def provider_reports(
    nacos: Server, service: str, group: str = DEFAULT_GROUP, namespace: str = ""
) -> dict[str, ProviderReport]:
    """By process id."""
    texts = _texts(nacos, names.providers(group, service), namespace)
    return {process: codec.loads(ProviderReport, text) for process, text in texts.items()}


def consumer_reports(
    nacos: Server, service: str, group: str = DEFAULT_GROUP, namespace: str = ""
) -> dict[str, ConsumerReport]:
    texts = _texts(nacos, names.consumers(group, service), namespace)
    return {process: codec.loads(ConsumerReport, text) for process, text in texts.items()}


def report_parts(nacos: Server, report_service: str, namespace: str = "") -> list[carrier.Part]:
    rows = _registry(nacos).instances(report_service, names.GROUP, namespace).values()
    return [part for row in rows if (part := carrier.read(row["clusterName"], row["metadata"]))]


def _texts(nacos: Server, name: str, namespace: str) -> dict[str, str]:
    firsts = report_parts(nacos, name, namespace)
    numbers = carrier.later_numbers(firsts)
    later = [part for number in numbers for part in report_parts(nacos, names.part(name, number), namespace)]
    return {process: text for process, text in carrier.assemble(firsts + later).items() if text}


_registries: dict[tuple[str, str | None], Registry] = {}


def _registry(nacos: Server) -> Registry:
    """Kept, since each new one logs in."""
    key = (nacos.address, nacos.password)
    return _registries.get(key) or _registries.setdefault(key, Registry(nacos))


def _scope(env: Mapping[str, str]) -> dict[str, Any]:
    return {"group": env.get("NACOS_GROUP", DEFAULT_GROUP), "namespace": env.get("NACOS_NAMESPACE", "")}


def server(framework: Framework, role: str, port: int, workers: int) -> list[str]:
    app = f"testbed.python_apps.{framework}_{role}:app"
    if framework == "fastapi":
        options = f"--host 127.0.0.1 --port {port} --no-access-log --timeout-keep-alive 600"
        return ["-m", "uvicorn", app, f"--workers={workers}", *options.split()]
    options = f"--bind 127.0.0.1:{port} --threads 8 --keep-alive 600 --graceful-timeout 60 --timeout 0"
    return ["-m", "gunicorn", app, f"--workers={workers}", "--no-control-socket", *options.split()]
