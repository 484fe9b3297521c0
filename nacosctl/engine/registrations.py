"""Finding all that the processes of a service have registered. Any registration left online goes on serving."""

import contextlib
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from nacosctl import words
from nacosctl.engine.connections import connection_of, connections_in
from nacosctl.engine.directory import Directory
from nacosctl.engine.reader import Scope
from nacosctl.errors import BadUsage, Denied, NacosFailure, Refused
from nacosctl.model import conventions
from nacosctl.model.journal import LabelSource
from nacosctl.model.registry import Instance, Service
from nacosctl.model.survey import Member, Survey
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import both, each
from nacosctl.planning import label_keys, same_process
from nacosctl.planning.same_process import Clue
from nacosctl.planning.selection import Selection
from nacosctl.protocol import names
from nacosctl.protocol.reports import MORE
from nacosctl.store.record import UnreadableRecord

SAMPLE = 4  # of its versions, one instance each is asked what else its connection has registered


@dataclass(frozen=True)
class Doubt:
    service: Service
    other: Service
    why: str

    def __str__(self) -> str:
        return f"The processes of {self.service} may also be registered as {self.other}, but {self.why}."


@dataclass
class Found:
    named: list[Service] = field(default_factory=list)
    units: list[list[Service]] = field(default_factory=list)  # each is one program's, the named service first
    scopes: dict[Service, Scope] = field(default_factory=dict)
    surveys: dict[Service, Survey] = field(default_factory=dict)
    connections: dict[tuple[Service, str], str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def services(self) -> list[Service]:
        return [service for unit in self.units for service in unit]

    def require_labels(self) -> None:
        """For a command that goes by version."""
        for unit in self.units:
            surveys = [self.surveys[service] for service in unit if not self.scopes[service].alone]
            for survey in surveys:
                label_keys.require_release_labels(survey)
            for survey in surveys[1:]:
                label_keys.require_same_labels(surveys[0], survey, self.connections)


def find(nacos: Nacos, named: Sequence[Scope], survey: Callable[[Scope], Survey]) -> Found:
    """`survey` is last called for each service with the scope that it is to have."""
    found = Found([scope.service for scope in named], scopes={scope.service: scope for scope in named})
    alone = all(scope.alone for scope in named)
    surveys, directory = both(lambda: each(survey, named), lambda: None if alone else Directory(nacos))
    found.surveys = {one.service: one for one in surveys}
    if not directory:
        found.units = [[scope.service] for scope in named]
        found.notes = [
            "With --alone, other registrations of these processes were not looked for, and may serve."
        ]
        return found
    search = _Search(nacos, directory, survey, found)
    each(search.ask_client_list, surveys)
    for scope in named:
        if scope.service not in found.services:
            found.units.append(search.unit_of(scope))
    found.doubts = [doubt for doubt in found.doubts if doubt.other not in found.services]
    found.notes += dict.fromkeys(directory.notes)
    return found


def refusal(found: Found, again: Sequence[str]) -> Refused:
    services = list(dict.fromkeys([*found.named, *(doubt.other for doubt in found.doubts)]))
    # With its group, each means the same whatever group is set.
    flags = [word for service in services for word in ("--service", f"{service.group}@@{service.name}")]
    message = "\n".join(dict.fromkeys(map(str, found.doubts)))
    hint = "If they are different processes, pass --alone. To switch them all"
    if again:
        return Refused(message, f"{hint}:", [*again, *flags])
    return Refused(message, f"{hint}, name each: {shlex.join(flags)}")


@dataclass
class _Search:
    nacos: Nacos
    directory: Directory
    survey: Callable[[Scope], Survey]
    found: Found
    published: dict[Service, list[Service]] = field(default_factory=dict)

    def unit_of(self, scope: Scope) -> list[Service]:
        unit = [scope.service]
        self._keep_to_one_application(scope)
        for service in unit:  # it grows
            own = self.found.surveys[service]
            clues = self._clues(own, scope)
            twins = {other.group for other, clue in clues.items() if clue == "twin"}
            new = [other for other in clues if other not in unit and other not in self.found.services]
            self._take(self._scope_of(other, own, scope) for other in new)
            unit += [other for other in new if self._belongs(own, other, clues[other], twins, scope)]
        if len(unit) > 1:
            self._settle_labels(unit, scope.version_key)
        return unit

    def ask_client_list(self, own: Survey) -> None:
        """Not knowing leaves the other clues, so no failure here stops the command."""

        def ask(member: Member) -> list[Service]:
            rows: list[tuple[Service, Instance]] = []
            if connection := connection_of(self.nacos, own.service, member):
                with contextlib.suppress(NacosFailure):
                    rows = self.nacos.ask(lambda driver: driver.published(connection), tries=1)
            rows = [(service, instance) for service, instance in rows if service.group != names.GROUP]
            # One that registers other hosts is a synchroniser or an operator, and no application.
            if any(instance.ip != member.instance.ip for _, instance in rows):
                return []
            self.found.connections |= {(service, instance.id): connection for service, instance in rows}
            return [service for service, _ in rows if service != own.service]

        healthy = [[one for one in members if one.instance.healthy] for members in own.by_version.values()]
        sample = [members[0] for members in healthy if members][-SAMPLE:]
        self.published[own.service] = [service for services in each(ask, sample) for service in services]

    def _clues(self, own: Survey, scope: Scope) -> dict[Service, Clue]:
        """The strongest for each service."""
        reported = same_process.reported(own)
        is_reported = bool(reported) and all(one.service != MORE for one in reported)
        clues: dict[Service, Clue] = dict.fromkeys(self.published.get(own.service, ()), "connection")
        for service, clue in same_process.clues(own, self.directory.near(own, scope.addresses, is_reported)):
            if clue != "address" or service not in clues:
                clues[service] = clue
        for one in reported:
            if one.service != MORE and one.group and one.group != names.GROUP:
                clues[Service(one.group, one.service)] = "report"
        return clues

    def _scope_of(self, service: Service, own: Survey, first: Scope) -> Scope:
        reported = [one for one in same_process.reported(own) if Service(one.group, one.service) == service]
        addresses = {*first.addresses, *((one.ip, one.port) for one in own.instances)}
        addresses |= {(one.ip, one.port) for one in reported if one.ip}
        key = first.version_key if service in self.found.named else None
        application = self._application(own, service, reported=bool(reported))
        return replace(
            first, service=service, version_key=key, addresses=sorted(addresses), application=application
        )

    def _application(self, own: Survey, service: Service, reported: bool) -> str:
        """Several applications may provide an interface. Its name in Dubbo need not be that of its HTTP side."""
        if not conventions.is_interface(service):
            return ""
        if conventions.is_dubbo(own.service, own.instances) or not reported:
            return min(conventions.applications(own.service, own.instances), default="")
        at = {(one.ip, one.port) for one in same_process.reported(own)}
        listing = self.nacos.ask(lambda driver: driver.instances(service, at))
        ours = [one for one in listing.instances if (one.ip, one.port) in at]
        return min(conventions.applications(service, ours), default=own.service.name)

    def _keep_to_one_application(self, scope: Scope) -> None:
        own = self.found.surveys[scope.service]
        providers = sorted(conventions.applications(own.service, own.instances))
        if len(providers) > 1:
            raise BadUsage(
                f"{own.service} is provided by {words.listed(providers)}.",
                "Name one application with --service.",
            )

    def _take(self, scopes: Iterable[Scope]) -> None:
        def take(scope: Scope) -> None:
            try:
                self.found.surveys[scope.service] = self.survey(scope)
            except Denied as denial:
                raise Denied(
                    f"These processes are also registered as {scope.service}. {denial.message}",
                    f"{denial.hint} To leave that one as it is, pass --alone.".strip(),
                ) from None
            except UnreadableRecord as failure:
                # Its `forget` would otherwise be printed for the service that was named.
                failure.run += ("--group", scope.service.group, "--service", scope.service.name) * bool(
                    failure.run
                )
                raise
            self.found.scopes[scope.service] = scope

        each(take, scopes)

    def _belongs(self, own: Survey, service: Service, clue: Clue, twins: set[str], scope: Scope) -> bool:
        other, connections = self.found.surveys[service], self.found.connections
        if not (other.members or other.departed or other.hidden):
            return False
        self._tell_apart(own, other, scope, sample=clue == "kratos")
        why = same_process.doubt(own, other, clue, connections, twins)
        if why and service not in self.found.named:
            self.found.doubts.append(Doubt(own.service, service, why))
            return False
        # The user has named both. Only with labels that contradict each other do they stay two services.
        return not (
            why and any(match.labels_differ for match in same_process.matches(own, other, connections))
        )

    def _tell_apart(self, own: Survey, other: Survey, scope: Scope, sample: bool) -> None:
        """Ask for the connections on the hosts of the instances that were named, and with `sample` on one more."""
        named = Selection(None, scope.addresses)
        shared = [m for m in same_process.matches(own, other, self.found.connections) if m.ours and m.theirs]
        asked = [
            m for m in shared if scope.addresses and not m.is_one_process and named.among(m.ours + m.theirs)
        ]
        if sample and not any(match.proven for match in shared):
            asked += shared[:1]
        self.found.connections |= connections_in(self.nacos, own.service, other.service, asked)

    def _settle_labels(self, unit: list[Service], asked: str | None) -> None:
        """Each keeps its record's key. An instance with no label under its key has its process's."""
        found = self.found
        said = {
            Service(one.group, one.service): one.version_key
            for service in unit
            for one in same_process.reported(found.surveys[service])
            if one.version_key
        }

        def is_open(service: Service) -> bool:
            return not (found.surveys[service].stored or found.scopes[service].version_key)

        def keys_in(service: Service) -> set[str]:
            return {key for one in found.surveys[service].instances for key in one.metadata}

        given = {service: asked if asked in keys_in(service) else said.get(service) for service in unit}
        self._take(
            replace(found.scopes[s], version_key=key) for s, key in given.items() if key and is_open(s)
        )
        lender = label_keys.best_labelled([found.surveys[service] for service in unit], asked)
        if not lender:
            return
        source = LabelSource(lender.service.group, lender.service.name, lender.journal.version_key)
        changed = []
        for service in unit:
            survey, scope = found.surveys[service], found.scopes[service]
            if survey is lender:
                continue
            key = survey.journal.version_key
            if is_open(service):
                key = label_keys.key_for(survey, lender, found.connections)
            borrows = not all(key in one.metadata for one in survey.instances)
            if key != survey.journal.version_key or (borrows and survey.journal.labels_from != source):
                changed.append(replace(scope, version_key=key, labels_from=source if borrows else None))
        self._take(changed)
