"""A Nacos deployment: failover between its nodes, and the one retry policy."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import tenacity

from nacosctl import clock
from nacosctl.errors import Unavailable
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.network import Access
from nacosctl.nacos.node import Node
from nacosctl.nacos.parallel import each
from nacosctl.nacos.transport import FENCE, Fence, Log, Session

T = TypeVar("T")

# Together they outlast a Raft election, during which no node takes writes.
TRIES = 12
RETRY_SECONDS = 20
FEW_TRIES = 3  # where giving up is cheap: at first contact, and with one node of several
LAST_SECONDS = 3.5  # for all that follows a cancellation or an outage


class Nacos:
    def __init__(self, urls: Sequence[str], namespace: str, access: Access, log: Log | None = None) -> None:
        self.namespace = namespace
        self.session = Session(access, log)
        self.nodes = [Node(url, namespace, self.session) for url in urls]
        self._skipped: set[Node] = set()
        self._active = self.nodes[0]
        self._tries = TRIES
        self.product, self.has_grpc = self.ask(
            lambda driver: (driver.product, driver.has_grpc), tries=FEW_TRIES
        )

    def __str__(self) -> str:
        return f"{self.product} at {self.url}"

    @property
    def url(self) -> str:
        return self._active.http.url

    @property
    def down(self) -> list[str]:
        """The nodes that the last `ask_all` did not hear from."""
        return [node.http.url for node in self.nodes if node in self._skipped]

    def now(self) -> float:
        return self._active.http.now()

    def token(self) -> str:
        return self._active.http.token

    def hurry(self) -> None:
        """The run is ending: all requests from now on share a few seconds."""
        self._tries = 2
        self.session.timeout = LAST_SECONDS / 2
        self.session.deadline = min(self.session.deadline, clock.monotonic() + LAST_SECONDS)

    def ask(self, call: Callable[[Driver], T], fence: Fence | None = None, tries: int = TRIES) -> T:
        """The answer of any node. `fence` is called just before each write, and raises to stop it."""
        outer = FENCE.set(fence)
        try:
            return self._retried(lambda: self._fail_over(call), lambda: tries)
        finally:
            FENCE.reset(outer)

    def ask_all(self, read: Callable[[Driver], T]) -> dict[str, T]:
        """The answer of every node that is up, by URL. The others are named in `down`."""
        if len(self.nodes) == 1:
            answer = self.ask(read)
            return {self.url: answer}

        def ask_one(node: Node) -> dict[Node, T]:
            def tries() -> int:
                return 1 if node in self._skipped or node.is_silent else FEW_TRIES

            try:
                return {node: self._retried(lambda: node.ask(read), tries)}
            except Unavailable:
                return {}

        def ask_round() -> dict[str, T]:
            # A node that hangs would cost every look a whole timeout.
            asked = [node for node in self.nodes if not node.is_silent] or self.nodes
            for node in set(self.nodes) - set(asked):
                node.recheck(read)
            answers = {node: answer for one in each(ask_one, asked) for node, answer in one.items()}
            self._skipped = set(self.nodes) - set(answers)
            if not answers:
                raise _together([node.trouble for node in self.nodes if node.trouble])
            if self._active not in answers:
                self._active = next(iter(answers))
            return {node.http.url: answer for node, answer in answers.items()}

        return self._retried(ask_round, lambda: TRIES)

    def _fail_over(self, call: Callable[[Driver], T]) -> T:
        failures: list[Unavailable] = []
        for node in sorted(self.nodes, key=lambda node: (node.is_silent, node is not self._active)):
            try:
                answer = node.ask(call)
            except Unavailable as error:
                failures.append(error)
            else:
                self._active = node
                return answer
        raise _together(failures)

    def _retried(self, call: Callable[[], T], tries: Callable[[], int]) -> T:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Unavailable),
            stop=lambda state: (
                state.attempt_number >= min(self._tries, tries())
                or (state.seconds_since_start or 0) >= RETRY_SECONDS
            ),
            wait=tenacity.wait_exponential(multiplier=0.1, max=2) + tenacity.wait_random(0, 0.1),
            sleep=clock.sleep,
            reraise=True,
        )(call)


def _together(failures: list[Unavailable]) -> Unavailable:
    if len(failures) == 1:
        return failures[0]
    message = "\n".join(failure.message for failure in failures) or "No node answers."
    return Unavailable(message, next((failure.hint for failure in failures if failure.hint), ""))
