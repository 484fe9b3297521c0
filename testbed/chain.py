"""A gateway and two further hops: orders on Spring, then stock on Python. Each has v1 online and v2 offline."""

import contextlib
import itertools
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import httpx

from testbed import python, spring, spring_build
from testbed.server import Server
from testbed.together import together

CLIENTS = ("RestTemplate", "RestClient", "WebClient", "Feign", "Async", "Reactor")


class Chain:
    def __init__(self, nacos: Server, outside: str = "http://127.0.0.1:1") -> None:
        """`outside` is where the gateway's route /outside goes. v2 of orders has a balancer of its own."""
        suffix = uuid.uuid4().hex[:10]
        self.nacos, self.orders, self.stock = nacos, f"orders-{suffix}", f"own-stock-{suffix}"
        self.services = ("-s", self.orders, "-s", self.stock)
        self.gateway = spring.consumer(
            nacos, self.orders, gateway=True, extras=["Entrance"], properties={"sample.outside": outside}
        )
        self.old_orders = self._orders("v1", "servlet,gateway-mvc", ["Hops", "MvcRoutes"])
        self.new_orders = self._orders("v2", "servlet", ["Hops", "Balancers"])
        self.old_stock = python.provider(nacos, self.stock, "v1")
        self.new_stock = python.provider(nacos, self.stock, "v2", enabled=False)
        self.url = f"http://{self.gateway.address}"
        self.http = httpx.Client(timeout=120, trust_env=False, verify=False)

    @contextlib.contextmanager
    def running(self) -> Iterator["Chain"]:
        with (
            self.http,
            together(self.gateway, self.old_orders, self.new_orders, self.old_stock, self.new_stock),
        ):
            yield self

    def call(self, headers: Mapping[str, str], client: str = CLIENTS[0]) -> httpx.Response:
        return self.http.get(f"{self.url}/orders/call", params={"client": client}, headers=headers)

    def versions(self, calls: int, *headers: Mapping[str, str]) -> Counter[str]:
        """Such as "v2 v1": what orders and stock say of themselves. Each client gets each set of headers in turn."""

        def one(turn: tuple[Mapping[str, str], str]) -> str:
            response = self.call(*turn)
            return f"{response.headers.get('Sample-Version')} {response.text}"

        turns = itertools.islice(itertools.cycle(itertools.product(headers, CLIENTS)), calls)
        with ThreadPoolExecutor(4) as pool:
            return Counter(pool.map(one, turns))

    def _orders(self, version: str, profiles: str, extras: Sequence[str]) -> spring.Sample:
        properties = {
            "sample.version": version,
            "sample.calls": self.stock,
            f"{spring.DISCOVERY}.metadata.version": version,
            f"{spring.DISCOVERY}.instance-enabled": version == "v1",
        }
        classpath = spring_build.sample_classpath("3.5", profiles)
        return spring.Sample(self.nacos, classpath, "sample.Sample", self.orders, properties, extras=extras)
