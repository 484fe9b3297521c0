"""Trying each kind of call that a switch makes, where it can change nothing."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace

from nacosctl.errors import Denied, NacosFailure
from nacosctl.flows.doctor.finding import Finding, failed, ok, warning
from nacosctl.model.registry import Instance, Service
from nacosctl.nacos.client import FEW_TRIES, Nacos
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.parallel import each
from nacosctl.nacos.reply import NoRoute
from nacosctl.nacos.transport import Forbidden
from nacosctl.protocol import names
from nacosctl.store.configs import WAY_AROUND
from nacosctl.store.record import JOURNAL

Call = Callable[[Driver], object]


def check(nacos: Nacos, service: Service) -> Iterator[Finding]:
    key = names.key(service.group, service.name)
    signals = Service(names.GROUP, names.signals(service.group, service.name))
    own, reports = f"{service.group}:naming/{service.name}", f"{names.GROUP}:naming/{key}.*"
    record = f"{names.GROUP}:config/{key}.*"
    needs: list[tuple[str, str, Call]] = [
        ("list instances", own, lambda driver: driver.instances(service, ())),
        ("list subscribers", own, lambda driver: driver.subscribers(service)),
        ("switch instances", own, _switch_nobody(service)),
        (
            "read companions' reports",
            reports,
            lambda driver: (driver.connections(signals), driver.notices(signals)),
        ),
        ("signal companions", reports, _post_nothing(signals)),
        ("read the record", record, lambda driver: driver.read_config(names.GROUP, key + JOURNAL)),
        ("list leases", record, lambda driver: driver.list_configs(names.GROUP, f"{key}.")),
        ("write the record", record, _write_and_delete(f"{key}.doctor.{secrets.token_hex(4)}")),
    ]
    if not nacos.has_grpc:
        needs = [need for need in needs if need[1] != reports]
    # One for each thing to mend: several calls can lack the same grant.
    by_cure = {
        one.fix if isinstance(one.failure, Denied) and nacos.session.access.username else one.message: one
        for one in reversed(each(lambda need: _try(nacos, *need), needs))
        if one
    }
    found = [replace(one, service=service) for one in reversed(by_cure.values())]
    yield from found or [
        replace(ok("permissions", "It may switch instances and keep the record."), service=service)
    ]
    if denied := _try(nacos, "list the services", "*:naming/*", lambda driver: driver.services(), "r"):
        message = f"{denied.message} Finding a process's other registrations, the namespace overview and hints about typos need that."
        yield replace(warning(denied.check, message, denied.fix), service=service)


def _try(nacos: Nacos, what: str, resource: str, call: Call, actions: str = "rw") -> Finding | None:
    try:
        nacos.ask(call, tries=FEW_TRIES)
    except Forbidden:
        user = nacos.session.access.username
        return failed("permissions", Denied(f"'{user}' may not {what}.", _grant(nacos, resource, actions)))
    except NoRoute as failure:
        message = f"Cannot {what}: this server, or a gateway before it, lacks the route. {failure.message}"
        return failed("routes", NoRoute(message, "Let that route through, or use an address that serves it."))
    except NacosFailure as failure:
        hint = failure.hint or "See the server's log." + f" {WAY_AROUND}" * (":config/" in resource)
        return failed("permissions", NacosFailure(f"Cannot {what}: {failure.message}", hint))
    return None


def _grant(nacos: Nacos, resource: str, actions: str) -> str:
    if nacos.product == "r-nacos":
        return f"Give it the developer role, and the namespace {nacos.namespace}."
    is_blank = nacos.namespace == "public" and nacos.product.startswith(("Nacos 1.", "Nacos 2."))
    return f"Grant its role {actions} on {'' if is_blank else nacos.namespace}:{resource}"


def _switch_nobody(service: Service) -> Call:
    # Nacos checks the permission first, and then finds no such cluster.
    nobody = Instance("127.0.0.1", 1, f"doctor-{secrets.token_hex(8)}")
    return lambda driver: driver.update(service, nobody, nobody)


def _post_nothing(signals: Service) -> Call:
    def call(driver: Driver) -> None:
        driver.register(signals, Instance("127.0.0.1", 1))
        # Nacos 3.1 may let anybody register, and later versions do not.
        if driver.product.startswith("Nacos 3."):
            _switch_nobody(signals)(driver)

    return call


def _write_and_delete(data_id: str) -> Call:
    def call(driver: Driver) -> None:
        try:
            driver.write_config(names.GROUP, data_id, "{}")
        finally:
            driver.delete_config(names.GROUP, data_id)

    return call
