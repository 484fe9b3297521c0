"""A system in the shapes that the common scaffolds have. Only the agent gives it the companion.

    client -> gateway -> storefront -> orders      admin watches them all
                 `---------------------^

The gateway's routes come from its discovery locator, the storefront has a balancer of its own, admin is
Spring Boot Admin, and each reads its settings from Nacos config at bootstrap. `orders` is what gets released.
"""

import contextlib
import threading
import time
import uuid
from collections.abc import Iterator

import httpx

from testbed import agent, maven, spring, spring_build
from testbed.process import wait_until
from testbed.registry import DEFAULT_GROUP, Registry
from testbed.server import Server
from testbed.spring import DISCOVERY, Application, Properties

_CONFIG = "spring.cloud.nacos.config"
_PROFILES = {"orders": "services", "storefront": "services", "gateway": "platform", "admin": "platform"}
_LOCATOR = {"spring.cloud.gateway.server.webflux.discovery.locator.enabled": True}
_NO_GATEWAY = {"spring.cloud.gateway.server.webflux.enabled": False}


class Shop:
    """In a namespace of its own, since its watchers subscribe to all that they find. `orders` starts as v1."""

    def __init__(self, nacos: Server, properties: Properties | None = None) -> None:
        self.nacos = nacos
        self.namespace = f"shop-{uuid.uuid4().hex[:10]}"
        self.env = {"NACOS_NAMESPACE": self.namespace}
        self._properties = properties or {}
        self._registry = Registry(nacos)
        self._running = contextlib.ExitStack()

    def __enter__(self) -> "Shop":
        self._registry.create_namespace(self.namespace, self.namespace)
        self.greet("hello")
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self.first = self.deploy("v1", enabled=True)
            self.storefront = self._start("storefront", {})
            self.gateway = self._start("gateway", _LOCATOR)
            self.admin = self._start("admin", _NO_GATEWAY)
            for application in self.first, self.storefront, self.gateway, self.admin:
                application.ready()
            self.until_answered("storefront", "hello v1")
            wait_until(lambda: self.first.address in self.monitored(), "Spring Boot Admin to see v1", 120)
            undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def deploy(self, version: str, *, enabled: bool = False) -> Application:
        """Returns at once."""
        labels = {f"{DISCOVERY}.metadata.version": version, f"{DISCOVERY}.instance-enabled": enabled}
        return self._start("orders", labels)

    def greet(self, greeting: str) -> None:
        """Changes the config that all four read, so that each of them refreshes."""
        content = f"shop.greeting={greeting}"
        self._registry.put_config("shop.properties", content, DEFAULT_GROUP, self.namespace)

    def url(self, service: str, path: str = "hello") -> str:
        return f"{self.gateway.url}/{service}/{path}"

    def until_answered(self, service: str, answer: str) -> None:
        wait_until(lambda: _get(self.url(service)).text == answer, f"'{answer}' from {service}", 120)

    def monitored(self) -> set[str]:
        """The addresses that Spring Boot Admin has probed and found up."""
        rows = _get(f"{self.admin.url}/instances").json()
        urls = [row["registration"]["serviceUrl"] for row in rows if row["statusInfo"]["status"] == "UP"]
        return {httpx.URL(url).netloc.decode() for url in urls}

    def _start(self, name: str, own: Properties) -> Application:
        properties = {
            f"{DISCOVERY}.namespace": self.namespace,
            f"{_CONFIG}.namespace": self.namespace,
            f"{_CONFIG}.server-addr": self.nacos.address,
            f"{_CONFIG}.timeout": 20_000,
            # The locator and Admin look for new services on this beat, by default every 30 s.
            f"{DISCOVERY}.heart-beat.enabled": True,
            f"{DISCOVERY}.watch-delay": 3000,
            **own,
            **self._properties,
        }
        classpath = maven.classpath(spring_build.APPS / "shop", f"-P{_PROFILES[name]}")
        main = f"shop.{name}.{name.title()}"
        application = spring.Application(self.nacos, classpath, main, name, properties, starter=False)
        for key in "username", "password":
            if value := application.properties.get(f"{DISCOVERY}.{key}"):
                application.properties[f"{_CONFIG}.{key}"] = value
        self._running.push(agent.attach(application).start())
        return application


class Stream:
    """Keeps an event stream open, and opens another when it breaks, as a browser does."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._last = ("", 0.0)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._listen, daemon=True)

    def __enter__(self) -> "Stream":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    def until_from(self, version: str, age: float = 0) -> None:
        """Until an event comes from `version`, on a stream that is that many seconds old."""
        self._last = ("", 0.0)
        wait_until(
            lambda: self._last[0] == version and self._last[1] >= age, f"a stream from {version}", age + 60
        )

    def _listen(self) -> None:
        while not self._stopped.wait(0.2):
            with contextlib.suppress(httpx.HTTPError):
                for event in self._events():
                    self._last = event
                    if self._stopped.is_set():
                        return

    def _events(self) -> Iterator[tuple[str, float]]:
        with httpx.stream("GET", self._url, timeout=30, trust_env=False) as response:
            opened = time.monotonic()
            for line in response.iter_lines():
                if line.startswith("data:"):
                    yield line.removeprefix("data:"), time.monotonic() - opened


def _get(url: str) -> httpx.Response:
    return httpx.get(url, headers={"Accept": "application/json"}, timeout=60, trust_env=False)
