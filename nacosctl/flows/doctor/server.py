"""The checks of the deployment: its nodes, the login, the namespace and the gRPC port."""

import socket
from collections.abc import Iterator

from nacosctl import words
from nacosctl.engine.services import require_namespace, user_services
from nacosctl.errors import Denied, NacosFailure, NotAnId, NotFound, Refused
from nacosctl.flows.doctor.finding import Finding, failed, ok, warning
from nacosctl.model.registry import WATCHERS
from nacosctl.nacos.client import FEW_TRIES, Nacos
from nacosctl.nacos.drivers.detect import NotTheApi
from nacosctl.nacos.network import proxy_for
from nacosctl.nacos.parallel import each
from nacosctl.nacos.reply import NoRoute
from nacosctl.nacos.transport import REQUEST_TIMEOUT, Forbidden, KeyRefused
from nacosctl.protocol.address import GRPC_OFFSET, grpc_address
from nacosctl.store.claims import CLOCK_MARGIN


def nodes(nacos: Nacos) -> Iterator[Finding]:
    try:
        products = nacos.ask_all(lambda driver: driver.product)
    except NacosFailure as failure:
        yield failed("address", failure)
        return
    for node in nacos.nodes:
        if node.http.url in products:
            yield ok("address", f"{products[node.http.url]} at {node.http.url}.")
        elif isinstance(node.trouble, NotTheApi):
            yield failed("address", node.trouble)
        elif node.trouble:
            yield warning(
                "address", f"{node.trouble.message} A switch would not check it.", node.trouble.hint
            )
    clocks = [node.http.now() for node in nacos.nodes if node.http.url in products]
    if (spread := max(clocks) - min(clocks)) > CLOCK_MARGIN:
        message = f"The nodes' clocks are {words.duration(spread)} apart, so two runs could hold one lease."
        yield failed("clocks", Refused(message, "Run NTP on each node."))


def login(nacos: Nacos) -> Iterator[Finding]:
    try:
        nacos.ask(lambda driver: driver.subscribers(WATCHERS), tries=FEW_TRIES)
    except (Forbidden, KeyRefused, NoRoute):
        pass  # the service's own checks will tell
    except NacosFailure as failure:
        yield failed("login" if isinstance(failure, Denied) else "address", failure)
        return
    access = nacos.session.access
    how = "Logged in as" if access.username else "Requests are signed with the access key"
    yield ok("login", f"{how} '{access.who}'." if access.who else "None is needed.")


def namespace(nacos: Nacos) -> Iterator[Finding]:
    try:
        require_namespace(nacos)
    except NotFound as failure:
        # Clients may register in a namespace that nobody has created.
        if isinstance(failure, NotAnId) or not _has_services(nacos):
            yield failed("namespace", failure)


def _has_services(nacos: Nacos) -> bool:
    try:
        return bool(user_services(nacos))
    except (Denied, NoRoute):
        return True  # the service's own check will tell


def grpc(nacos: Nacos) -> Iterator[Finding]:
    if not nacos.has_grpc:
        message = (
            f"{nacos.product} has no gRPC, so no companion can report and every switch takes the timed wait."
        )
        yield warning("grpc", message, "Upgrade to Nacos 2 or later.")
        return
    # Behind a proxy, this machine's own route says nothing.
    urls = [node.http.url for node in nacos.nodes if not (node.trouble or proxy_for(node.http.url))]
    yield from each(_grpc_port, urls)


def _grpc_port(url: str) -> Finding:
    host, port = grpc_address(url)
    try:
        socket.create_connection((host, port), REQUEST_TIMEOUT).close()
    except (OSError, OverflowError) as error:
        return warning(
            "grpc",
            f"Port {port} of {host} is closed to this machine ({error}). Applications that use this"
            " address cannot connect, and guard falls back on polling.",
            f"Open or forward the HTTP port plus {GRPC_OFFSET}, as plain TCP.",
        )
    return ok("grpc", f"Port {port} of {host} is open.")
