"""Dubbo registers a process as its application and once for each interface. Any one left online goes on serving."""

from dataclasses import replace

from nacosctl.engine.reader import DEFAULT_VERSION_KEY, Scope
from nacosctl.engine.services import user_services
from nacosctl.errors import BadUsage
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each

INTERFACE = "providers:"


def registrations(nacos: Nacos, scope: Scope, survey: Survey, by_version: bool) -> list[Scope]:
    """Every service that the application behind `scope` registers. Outside Dubbo that is the one."""
    is_application = any("dubbo.endpoints" in instance.metadata for instance in survey.instances)
    if not (is_application or scope.service.name.startswith(INTERFACE)):
        return [scope]
    application = _application(survey)
    addresses = sorted({(i.ip, i.port) for i in survey.instances} | set(scope.addresses))
    services = [service for service in user_services(nacos) if service.group == scope.service.group]

    def provides(service: Service) -> bool:
        listing = nacos.ask(lambda driver: driver.instances(service, addresses))
        return any(instance.metadata.get("application") == application for instance in listing.instances)

    candidates = [service for service in services if service.name.startswith(INTERFACE)]
    interfaces = [
        service for service, ours in zip(candidates, each(provides, candidates), strict=True) if ours
    ]
    key = survey.journal.version_key
    if interfaces and by_version and key == DEFAULT_VERSION_KEY:
        raise BadUsage(
            f"{application} is a Dubbo application: there 'version' is an interface's version, not the release.",
            "Label the release, for example with DUBBO_LABELS=deploy=v2, and pass --version-key deploy.",
        )
    own = [service for service in services if service.name == application]
    shared = replace(scope, addresses=addresses, version_key=None if key == DEFAULT_VERSION_KEY else key)
    scopes = [replace(shared, service=service) for service in own]
    scopes += [replace(shared, service=service, application=application) for service in interfaces]
    return scopes or [scope]


def _application(survey: Survey) -> str:
    if not survey.service.name.startswith(INTERFACE):
        return survey.service.name
    names = sorted({instance.metadata.get("application", "") for instance in survey.instances} - {""})
    if len(names) > 1:
        raise BadUsage(
            f"{survey.service} is provided by {', '.join(names)}.", "Name one application with --service."
        )
    return names[0] if names else ""
