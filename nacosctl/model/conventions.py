"""How Dubbo and Kratos name the several registrations of one process."""

from collections.abc import Iterable

from nacosctl.model.registry import Instance, Service

INTERFACE = "providers:"
USUAL_GROUPS = ("DEFAULT_GROUP", "DUBBO_GROUP")
_TRANSPORTS = ("http", "grpc", "https", "grpcs")


def is_interface(service: Service) -> bool:
    return service.name.startswith(INTERFACE)


def is_dubbo(service: Service, instances: Iterable[Instance]) -> bool:
    return is_interface(service) or any(
        "dubbo.endpoints" in one.metadata or "dubbo.metadata.revision" in one.metadata for one in instances
    )


def applications(service: Service, instances: Iterable[Instance]) -> set[str]:
    """The names under which its processes would register a Dubbo application."""
    if not is_interface(service):
        return {service.name}
    return {one.metadata.get("application", "") for one in instances} - {""}


def other_transports(service: Service) -> list[Service]:
    """NAME.grpc for NAME.http, and so on."""
    name, _, own = service.name.rpartition(".")
    others = [other for other in _TRANSPORTS if other != own] if name and own in _TRANSPORTS else []
    return [Service(service.group, f"{name}.{other}") for other in others]


def speaks_http(service: Service, instances: Iterable[Instance]) -> bool:
    return not (is_dubbo(service, instances) or service.name.endswith((".grpc", ".grpcs")))
