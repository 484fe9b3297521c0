"""Which services and namespaces exist, and what to say when the one that was named does not."""

import contextlib
import difflib

from nacosctl import words
from nacosctl.errors import NacosFailure, NotAnId, NotFound
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.protocol import names


def user_services(nacos: Nacos) -> list[Service]:
    return sorted(
        service for service in nacos.ask(lambda driver: driver.services()) if service.group != names.GROUP
    )


def require_service(nacos: Nacos, survey: Survey) -> None:
    if not (survey.members or survey.hidden or survey.stored or survey.departed):
        raise no_service(nacos, survey.service)


def require_namespace(nacos: Nacos) -> None:
    # Nacos itself never checks, and an account may not be allowed to list namespaces.
    with contextlib.suppress(NacosFailure):
        known = nacos.ask(lambda driver: driver.namespaces())
        if nacos.namespace in known:
            return
        named = [identity for identity, name in known.items() if name == nacos.namespace]
        if named:
            raise NotAnId(
                f"'{nacos.namespace}' is a namespace's display name, not its id.",
                f"Use --namespace {' or '.join(named)}.",
            )
        shown = (identity if identity == name else f"{identity} ({name})" for identity, name in known.items())
        raise NotFound(
            f"There is no namespace '{nacos.namespace}'.", f"Namespaces: {words.listed(shown, 20)}."
        )


def no_service(nacos: Nacos, service: Service) -> NotFound:
    message = f"No instance of '{service.name}' is registered in group {service.group} of namespace {nacos.namespace}."
    try:
        services = [other for other in user_services(nacos) if other != service]
    except NacosFailure:
        return NotFound(
            message, "Check the service, --group and --namespace; this account cannot list services."
        )
    if not services:
        require_namespace(nacos)
        return NotFound(message, "The namespace has no other services. Check --namespace.")
    if groups := [other.group for other in services if other.name == service.name]:
        return NotFound(message, f"It is in group {words.listed(groups)}: pass --group.")

    def likeness(other: Service) -> float:
        return difflib.SequenceMatcher(None, service.name.lower(), other.name.lower()).ratio()

    nearest = sorted(services, key=likeness, reverse=True)
    return NotFound(message, f"Services there, nearest first: {words.listed(map(str, nearest))}.")
