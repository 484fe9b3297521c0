"""Taking a survey of a service from Nacos."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from nacosctl import clock
from nacosctl.confirm.evidence import read_reports
from nacosctl.errors import BadUsage, NacosFailure, Refused
from nacosctl.model.evidence import Evidence, by_instance
from nacosctl.model.journal import FORMAT, Journal, LabelSource
from nacosctl.model.observe import observe
from nacosctl.model.registry import Instance, Listing, Service, address_of
from nacosctl.model.survey import Member, Survey, in_order, member
from nacosctl.nacos.client import FEW_TRIES, TRIES, Nacos
from nacosctl.nacos.parallel import both
from nacosctl.planning.pairing import Side, borrowed_labels
from nacosctl.store.record import Record, UnreadableRecord

DEFAULT_VERSION_KEY = "version"
MAX_INSTANCES = 5000  # the journal must fit in one config
FRESH = 0.25


@dataclass(frozen=True)
class Scope:
    """Which instances a command is about."""

    service: Service
    version_key: str | None = None  # None: the record's, else the default
    addresses: Sequence[tuple[str, int]] = ()  # where to look for instances that the server hides
    application: str = ""  # of a Dubbo interface that several applications provide
    watchers: Sequence[str] = ()  # subscribers that never call
    labels_from: LabelSource | None = None  # None: the record's
    alone: bool = False  # its processes' other registrations are not looked for


@dataclass
class Reader:
    nacos: Nacos
    scope: Scope
    record: Record
    lenient: bool = False  # carry on without a record that cannot be read
    borrows: bool = True
    disputed: set[str] = field(default_factory=set)  # instances that the nodes served differently just now
    _notes: list[str] = field(default_factory=list)

    def survey(self, read_companions: Callable[[Nacos, Service], Evidence] = read_reports) -> Survey:
        service = self.scope.service
        (listing, listed_at), (stored, evidence) = both(
            lambda: (self.listing(self.scope.addresses), clock.monotonic()),
            lambda: both(self._journal, lambda: read_companions(self.nacos, service)),
        )
        journal = self._with_key(stored)
        reports = by_instance(evidence.providers)
        # The other two tell where to look for hidden instances. If they were slow, the list has grown old.
        if listing.hidden or clock.monotonic() - listed_at > FRESH:
            listing = self.listing({*map(address_of, [*journal.instances, *reports]), *self.scope.addresses})
        members = in_order(member(i, journal.version_key, reports.get(i.id, {})) for i in listing.instances)
        if self.borrows and journal.labels_from and not all(one.version for one in members):
            members = self._with_borrowed_labels(members, journal, journal.labels_from)
        notes = [*self._notes, *sorted(evidence.notes)]
        now = int(self.nacos.now())
        clustered = self.nacos.has_switch_log
        return observe(
            Survey(service, members, journal, stored, now, listing.hidden, evidence, notes, clustered)
        )

    def _with_borrowed_labels(
        self, members: list[Member], journal: Journal, source: LabelSource
    ) -> list[Member]:
        """An instance with no label has the one that its process has in another service."""
        service = Service(source.group, source.service)
        scope = Scope(service, source.version_key, self.scope.addresses)
        lender = Reader(
            self.nacos, scope, type(self.record)(self.nacos, service), self.lenient, borrows=False
        )
        labels = borrowed_labels(Side.of(lender.survey()), Side(self.scope.service, members), {})

        def label(one: Member) -> str:
            # The other registration may come later, and go sooner.
            known = journal.instances.get(one.id)
            last = known.version if known and known.process in ("", one.process) else ""
            return one.version or labels.get(one.id, last)

        return in_order(replace(one, version=label(one)) for one in members)

    def listing(self, known: Collection[tuple[str, int]] = ()) -> Listing:
        return self.merged(self.listings(known))

    def merged(self, listings: dict[str, Listing]) -> Listing:
        """Every node's instances together; where nodes differ, as the node in use has them."""
        served = [{(i.id, i.weight) for i in one.instances if i.enabled} for one in listings.values()]
        self.disputed = {name for name, _ in set.union(*served) - set.intersection(*served)}
        merged: dict[str, Instance] = {}
        for url in sorted(listings, key=lambda url: url == self.nacos.url):
            merged |= {instance.id: instance for instance in listings[url].instances}
        if len(merged) > MAX_INSTANCES:
            raise Refused(
                f"{self.scope.service} has {len(merged)} instances; nacosctl handles {MAX_INSTANCES}."
            )
        application = self.scope.application
        ours = [i for i in merged.values() if i.metadata.get("application", application) == application]
        return Listing(
            ours if application else list(merged.values()), max(one.hidden for one in listings.values())
        )

    def listings(self, known: Collection[tuple[str, int]]) -> dict[str, Listing]:
        return self.nacos.ask_all(lambda driver: driver.instances(self.scope.service, known))

    def _journal(self) -> Journal | None:
        self._notes = []
        try:
            return self.record.read(FEW_TRIES if self.lenient else TRIES)
        except (UnreadableRecord, NacosFailure) as error:
            if not self.lenient:
                raise
            self._notes = [f"Shown without the record. {error.message}"]
            return None

    def _with_key(self, stored: Journal | None) -> Journal:
        service, asked = self.scope.service, self.scope.version_key
        if stored and asked and asked != stored.version_key:
            raise BadUsage(
                f"The record of {service} tells versions apart by '{stored.version_key}', not by '{asked}'.",
                "Leave out --version-key, or start a new record:",
                ["forget"],
            )
        journal = stored or Journal(FORMAT, service.group, service.name, asked or DEFAULT_VERSION_KEY)
        return replace(journal, labels_from=self.scope.labels_from) if self.scope.labels_from else journal
