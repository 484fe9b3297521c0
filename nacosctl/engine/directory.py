"""What else is registered in the namespace, in a few requests however many services it has."""

import contextlib
import re
from collections.abc import Collection

from nacosctl import words
from nacosctl.engine.services import user_services
from nacosctl.errors import Denied, NacosFailure, Unavailable
from nacosctl.model import conventions
from nacosctl.model.registry import Instance, Service
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import FEW_TRIES, Nacos
from nacosctl.nacos.parallel import each

MAX_GROUPS = 8  # with more, one request for all is cheaper, though it brings the companions' reports along

Registered = dict[Service, list[Instance]]


class Directory:
    def __init__(self, nacos: Nacos) -> None:
        self.notes: list[str] = []
        self._nacos = nacos
        self._services: list[Service] = []
        self._refusal: NacosFailure | None = None
        self._registered: Registered = {}
        self._is_whole = False
        try:
            self._services = user_services(nacos)
        except Unavailable:
            raise
        except NacosFailure as failure:
            self._refusal = failure
        else:
            self._read_all()

    def _read_all(self) -> None:
        groups = sorted({service.group for service in self._services})
        # The server takes a group as a pattern.
        if len(groups) > MAX_GROUPS or not all(re.fullmatch(r"[\w.:-]+", group) for group in groups):
            groups = [""]
        try:
            found = each(
                lambda group: self._nacos.ask(lambda d: d.registered(group), tries=FEW_TRIES), groups
            )
        except NacosFailure as failure:
            self.notes.append(f"Other services at the same addresses were not looked for: {failure.message}")
            return
        known = set(self._services)
        self._is_whole = None not in found
        self._registered = {
            name: rows for one in found for name, rows in (one or {}).items() if name in known
        }

    def near(self, own: Survey, hidden_at: Collection[tuple[str, int]], is_reported: bool) -> Registered:
        """All of the namespace if the server will say, and else the services whose names suggest a link."""
        if self._is_whole:
            return self._registered
        is_dubbo = conventions.is_dubbo(own.service, own.instances)
        if self._refusal and is_dubbo and not is_reported:
            raise type(self._refusal)(
                f"The interfaces of {own.service} cannot be found, and would go on serving. {self._refusal.message}",
                "Let the account list the services, or add the companion. To switch this one only, pass --alone.",
            )
        names = conventions.applications(own.service, own.instances)
        guessed = [Service(group, name) for group in conventions.USUAL_GROUPS for name in sorted(names)]
        transports = conventions.other_transports(own.service)
        wanted = [
            service
            for service in ([*transports, *guessed] if self._refusal else self._services)
            if service != own.service and service not in self._registered
            if service.name in names
            or service in transports
            or (is_dubbo and conventions.is_interface(service) and service.group == own.service.group)
        ]
        addresses = {*hidden_at, *((one.ip, one.port) for one in own.instances)}
        each(lambda service: self._read(service, addresses), wanted)
        if self._refusal and not is_reported:
            unread = [str(service) for service in wanted if service not in self._registered]
            self.notes.append(
                f"This account cannot list services{f' or read {words.listed(unread)}' * bool(unread)}, so it was not"
                f" checked whether the processes of {own.service} are registered there too."
            )
        return self._registered

    def _read(self, service: Service, addresses: Collection[tuple[str, int]]) -> None:
        with contextlib.suppress(*([Denied] if self._refusal else [])):
            listing = self._nacos.ask(lambda driver: driver.instances(service, addresses))
            self._registered[service] = listing.instances
