"""A Nacos deployment: failover between its nodes, and the one retry policy."""

import contextlib
import math
import re
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

import tenacity

from nacosctl import clock, words
from nacosctl.errors import NacosFailure, Unavailable
from nacosctl.model.registry import Service
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.network import Access, Silent
from nacosctl.nacos.node import Node
from nacosctl.nacos.parallel import each
from nacosctl.nacos.transport import FENCE, Fence, Log, Session, Transport
from nacosctl.protocol.carrier import Part

T = TypeVar("T")

# Together they outlast a Raft election, during which no node takes writes.
TRIES = 12
RETRY_SECONDS = 20
FEW_TRIES = 3  # where giving up is cheap: at first contact, and with one node of several
LAST_SECONDS = 3.5  # for all that follows a cancellation or an outage
MEMBERS_LIFE = 3.0


@dataclass
class Probed:
    """How the last probe of a cluster's nodes went."""

    possible: bool = True
    silent: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was not checked, in sentences


class Nacos:
    def __init__(self, urls: Sequence[str], namespace: str, access: Access, log: Log | None = None) -> None:
        self.namespace = namespace
        self.session = Session(access, log)
        self.nodes = [Node(Transport(url, self.session), namespace, self.session) for url in urls]
        self.probed = Probed()
        self.notes: list[str] = []  # what else could not be checked
        self.merge_failed_at = -math.inf  # when a node last failed to gather the others' subscribers
        self.report_parts: dict[Service, dict[Part, float]] = {}  # those read lately, and when
        self._unnamed: dict[str, Node] = {}  # those that only the cluster names, which are only read
        self._members: tuple[dict[str, bool], float] = ({}, -math.inf)
        self._listing_members = threading.Lock()
        self._skipped: set[Node] = set()
        self._active = self.nodes[0]
        self._tries = TRIES
        self.is_cluster = False
        self.product, self.has_grpc, self.is_cluster = self.ask(
            lambda driver: (driver.product, driver.has_grpc, driver.clustered), tries=FEW_TRIES
        )

    def __str__(self) -> str:
        return f"{self.product}{' cluster' * self.is_cluster} at {self.url}"

    @property
    def url(self) -> str:
        return self._active.http.url

    @property
    def down(self) -> list[str]:
        """The nodes that the last `ask_all` did not hear from."""
        return [node.http.url for node in self.nodes if node in self._skipped]

    @property
    def unchecked(self) -> list[str]:
        """What a reader of the result must know about the nodes, in sentences."""
        down = [f"The node {url} is down and was not checked." for url in self.down]
        return [*down, *self.probed.notes, *self.notes]

    @property
    def has_switch_log(self) -> bool:
        """It is a cluster whose nodes keep switches apart from registrations, in a log that they share."""
        return self.is_cluster and self.has_grpc

    def members(self) -> dict[str, bool]:
        """Whether the cluster counts each of its nodes as up, by address. Empty if it will not say."""
        with self._listing_members:
            members, when = self._members
            if self.is_cluster and clock.monotonic() - when > MEMBERS_LIFE:
                driver = self._active.driver
                with contextlib.suppress(NacosFailure, KeyError, TypeError):
                    members = driver.members() if driver else members
                # One that has refused to say is not asked again soon.
                self._members = members, clock.monotonic() + (0 if members else 20 * MEMBERS_LIFE)
            return members

    def members_down(self) -> list[str]:
        return [address for address, up in self.members().items() if not up]

    def covers_cluster(self, urls: Collection[str]) -> bool:
        """Whether these are all the nodes that there are."""
        if not self.is_cluster:
            return True
        members = self.members().keys()
        return bool(members) and members <= self._heard(urls)

    def reads_every_node(self) -> bool:
        """Whether `ask_all` hears from each node that the cluster counts as up."""
        if not self.is_cluster:
            return True
        heard = self._heard([node.http.url for node in self._readable() if node.driver and not node.trouble])
        return bool(self.members()) and self.members().keys() <= heard | set(self.members_down())

    def _heard(self, urls: Collection[str]) -> set[str]:
        """What the cluster calls these nodes. A lone named address may be a balancer, which is none of them."""

        def address(node: Node) -> str:
            with contextlib.suppress(NacosFailure):
                return node.ask(lambda driver: driver.own_address)
            return ""

        named = [node for node in self.nodes if node.http.url in urls and len(self.nodes) > 1]
        return {
            *each(address, named),
            *(name for name, node in self._unnamed.items() if node.http.url in urls),
        }

    def _readable(self) -> list[Node]:
        if not self.session.access.all_nodes:
            return self.nodes
        like, named = urlsplit(self.url), {urlsplit(node.http.url).netloc for node in self.nodes}
        members = [
            name for name in self.members() if name not in named and re.fullmatch(r"[\w.:\[\]-]+", name)
        ]
        for address in members:
            if address not in self._unnamed:
                http = Transport(f"{like.scheme}://{address}", self.session, self._lend_token)
                self._unnamed.setdefault(address, Node(http, self.namespace, self.session))
        return [*self.nodes, *(self._unnamed[address] for address in members)]

    def _lend_token(self, expired: str) -> str:
        return self._active.http.logged_in(expired)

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
            return self._naming_nodes(lambda: self._fail_over(call), tries)
        finally:
            FENCE.reset(outer)

    def ask_once(self, call: Callable[[Driver], T]) -> T:
        """For a call that waits on other nodes: its failure says nothing about the node that was asked."""
        return self._active.ask(call, blame=False)

    def ask_all(self, read: Callable[[Driver], T]) -> dict[str, T]:
        """The answer of every node that is up, by URL. The others are named in `down`."""
        nodes = self._readable()
        if len(nodes) == 1:
            answer = self.ask(read)
            return {self.url: answer}

        def ask_one(node: Node) -> dict[Node, T]:
            def tries() -> int:
                return 1 if node in self._skipped or node.is_silent else FEW_TRIES

            try:
                return {node: self._retried(lambda: node.ask(read), tries)}
            except NacosFailure as failure:
                if node in self.nodes and not isinstance(failure, Unavailable):
                    raise
                return {}

        def ask_round() -> dict[str, T]:
            # A node that hangs would cost every look a whole timeout.
            asked = [node for node in nodes if not node.is_silent] or nodes
            for node in set(nodes) - set(asked):
                node.recheck(read)
            answers = {node: answer for one in each(ask_one, asked) for node, answer in one.items()}
            self._skipped = set(nodes) - set(answers)
            if not answers:
                raise _together([node.trouble for node in self.nodes if node.trouble])
            if self._active not in answers:
                self._active = next((node for node in self.nodes if node in answers), self._active)
            return {node.http.url: answer for node, answer in answers.items()}

        return self._naming_nodes(ask_round, TRIES)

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

    def _naming_nodes(self, call: Callable[[], T], tries: int) -> T:
        """A healthy node fails too while it depends on one that is not, so the error names that one."""
        try:
            return self._retried(call, lambda: tries)
        except Unavailable as error:
            members = self._members[0] if isinstance(error, Silent) else self.members()
            if down := [address for address, up in members.items() if not up]:
                error.message += f"\nThe cluster itself gets no answer from its node {words.listed(down)}."
            raise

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
