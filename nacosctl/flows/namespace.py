"""How every service of a namespace stands."""

import contextlib

from nacosctl.engine.progress import Progress
from nacosctl.engine.reader import Reader, Scope
from nacosctl.engine.services import require_namespace, user_services
from nacosctl.errors import Denied
from nacosctl.flows.status import Status, assess, status_of
from nacosctl.model.evidence import Evidence
from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.protocol import names
from nacosctl.store.record import JOURNAL, NoRecord, Record


def services_in(nacos: Nacos, group: str | None) -> list[Service]:
    return [service for service in user_services(nacos) if group in (None, service.group)]


def recorded(nacos: Nacos, services: list[Service]) -> list[Service]:
    stored = nacos.ask(lambda driver: driver.list_configs(names.GROUP, ""))
    return [service for service in services if names.key(service.group, service.name) + JOURNAL in stored]


def overview(
    nacos: Nacos, group: str | None, version_key: str | None, lenient: bool, progress: Progress
) -> list[Status]:
    services = services_in(nacos, group)
    if not services:
        require_namespace(nacos)
    with_record: set[Service] = set()
    with contextlib.suppress(*([Denied] if lenient else [])):
        with_record = set(recorded(nacos, services))
    done: list[Service] = []

    def one(service: Service) -> Status:
        # Consumers and companions cost several requests, and matter only to a service that is being switched.
        if service in with_record:
            status = assess(Reader(nacos, Scope(service), Record(nacos, service), lenient).survey(), [])
        else:
            reader = Reader(nacos, Scope(service, version_key), NoRecord(nacos, service))
            status = assess(reader.survey(lambda *_: Evidence()), [])
        if any(row.weights_matter for row in status.versions):
            status = status_of(nacos, Scope(service, status.survey.journal.version_key), lenient)
        done.append(service)
        progress.counting("Reading services", len(done), len(services))
        return status

    return [status for status in each(one, services) if status.survey.members or status.survey.hidden]
