"""A Nacos deployment: its nodes, failover between them, and the one retry policy."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

import tenacity

from nacosctl.errors import NacosFailure, Unavailable
from nacosctl.nacos.detect import detect
from nacosctl.nacos.driver import Driver
from nacosctl.nacos.parallel import each
from nacosctl.nacos.transport import Access, Log, Transport

T = TypeVar("T")

TRIES = 7
FIRST_CONTACT_TRIES = 3  # a wrong address should not take long to find out
RETRY_SECONDS = 12


class Node:
    def __init__(self, url: str, namespace: str, access: Access, log: Log | None) -> None:
        self.http = Transport(url, access, log)
        self.driver: Driver | None = None
        self._namespace = namespace
        self._detecting = threading.Lock()

    def ask(self, call: Callable[[Driver], T]) -> T:
        try:
            with self._detecting:
                self.driver = self.driver or detect(self.http, self._namespace)
            return call(self.driver)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise Unavailable(
                f"{self.http.url} sent a reply that is not what Nacos sends ({error!r})."
            ) from error


class Nacos:
    def __init__(self, urls: Sequence[str], namespace: str, access: Access, log: Log | None = None) -> None:
        self.namespace = namespace
        self.nodes = [Node(url, namespace, access, log) for url in urls]
        self.down: dict[str, str] = {}  # why, by URL
        self._active = self.nodes[0]
        self._tries = FIRST_CONTACT_TRIES
        self.product, self.has_grpc = self.ask(lambda driver: (driver.product, driver.has_grpc))
        self._tries = TRIES

    @property
    def url(self) -> str:
        return self._active.http.url

    def now(self) -> float:
        return self._active.http.now()

    def token(self) -> str:
        return self._active.http.token

    def hurry(self) -> None:
        """The run is cancelled: what is left gets one short try."""
        self._tries = 1
        for node in self.nodes:
            node.http.timeout = 0.7

    def ask(self, call: Callable[[Driver], T]) -> T:
        """The answer of any node."""
        return self._retried(lambda: self._fail_over(call))

    def ask_all(self, call: Callable[[Driver], T]) -> dict[str, T]:
        """The answer of every node that is up, by URL. The others are named in `down`."""
        if len(self.nodes) == 1:
            answer = self.ask(call)
            return {self.url: answer}

        def ask_one(node: Node) -> dict[str, T]:
            try:
                answer = self._retried(lambda: node.ask(call), most=1 if node.http.url in self.down else 3)
            except Unavailable as error:
                self.down[node.http.url] = error.message
                return {}
            self.down.pop(node.http.url, None)
            return {node.http.url: answer}

        def ask_round() -> dict[str, T]:
            answers = {url: answer for one in each(ask_one, self.nodes) for url, answer in one.items()}
            if not answers:
                raise Unavailable("\n".join(self.down.values()))
            return answers

        return self._retried(ask_round)

    def _fail_over(self, call: Callable[[Driver], T]) -> T:
        failures: list[NacosFailure] = []
        for node in sorted(self.nodes, key=lambda node: node is not self._active):
            try:
                answer = node.ask(call)
            except Unavailable as error:
                failures.append(error)
            else:
                self._active = node
                return answer
        raise Unavailable("\n".join(failure.message for failure in failures), failures[0].hint)

    def _retried(self, call: Callable[[], T], most: int = TRIES) -> T:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Unavailable),
            stop=lambda state: (
                state.attempt_number >= min(self._tries, most)
                or (state.seconds_since_start or 0) >= RETRY_SECONDS
            ),
            wait=tenacity.wait_exponential(multiplier=0.1, max=3) + tenacity.wait_random(0, 0.1),
            reraise=True,
        )(call)
