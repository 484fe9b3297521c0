"""`doctor`: the set-up faults that stand in the way of a switch, each with its fix."""

from collections.abc import Callable, Iterator, Sequence

from nacosctl.engine.reader import Scope
from nacosctl.errors import NacosFailure
from nacosctl.flows.doctor import cluster, permissions, server, service
from nacosctl.flows.doctor.finding import Finding, failed, warning
from nacosctl.nacos.client import Nacos


def examine(connect: Callable[[], Nacos], scopes: Sequence[Scope]) -> Iterator[Finding]:
    """A check that a failed one would only echo is left out."""
    try:
        nacos = connect()
    except NacosFailure as failure:
        yield failed("login" if failure.code == "denied" else "address", failure)
        return
    for check in (server.nodes, server.login, server.namespace):
        yield from (found := list(check(nacos)))
        if any(finding.failure for finding in found):
            return
    yield from server.grpc(nacos)
    if not scopes:
        yield warning(
            "service", "None is named, so permissions and labels were not checked.", "Pass --service."
        )
    for scope in scopes:
        yield from (found := list(permissions.check(nacos, scope.service)))
        if not any(finding.failure for finding in found):
            yield from cluster.check(nacos, scope.service) if scope is scopes[0] else ()
            yield from service.check(nacos, scope)
