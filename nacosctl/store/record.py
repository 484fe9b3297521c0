"""Reading and writing a service's journal and intent."""

from dataclasses import dataclass

from nacosctl.errors import Refused
from nacosctl.model.journal import FORMAT, Journal
from nacosctl.model.registry import Service, address_of
from nacosctl.nacos.client import FEW_TRIES, TRIES, Nacos
from nacosctl.nacos.transport import Fence
from nacosctl.protocol import codec, names
from nacosctl.store.configs import Configs, not_stored

JOURNAL = ".journal"


class UnreadableRecord(Refused):
    code = "unreadable_record"


@dataclass(frozen=True)
class _Header:
    format: int


class Record:
    def __init__(self, nacos: Nacos, service: Service) -> None:
        self._store, self._service = Configs(nacos), service
        self._key = names.key(service.group, service.name)
        self._journal_id = self._key + JOURNAL
        self._intent_id = names.intent(service.group, service.name)
        self._written: dict[str, str] = {}
        self._last: tuple[str, Journal] | None = None

    def read(self, tries: int = TRIES) -> Journal | None:
        text = self._store.read(self._journal_id, tries)
        if text != self._written.get(self._journal_id):
            self._written.clear()  # another run has written since, and the intent may be that run's
        if text is None:
            return None
        if not self._last or self._last[0] != text:  # a wait reads it many times a second
            self._last = text, self._parse(text)
        return self._last[1].copy()

    def write(self, journal: Journal, fence: Fence) -> None:
        # The journal holds the intent too, so a run that dies between the two writes is mended by the next.
        self._last = codec.dumps(journal), journal.copy()
        for data_id, content in (
            (self._journal_id, self._last[0]),
            (self._intent_id, codec.dumps(journal.intent())),
        ):
            if self._written.get(data_id) != content:
                self._written.pop(data_id, None)
                self._store.write(data_id, content, fence)
                self._written[data_id] = content

    def read_back(self, fence: Fence) -> None:
        """See that the last write was stored, and repeat it if not."""
        for _ in range(FEW_TRIES):
            found = zip(self._written, self._store.read_several(self._key, list(self._written)), strict=True)
            dropped = [data_id for data_id, text in found if text != self._written[data_id]]
            if not dropped:
                return
            for data_id in dropped:
                self._store.write(data_id, self._written[data_id], fence)
        raise not_stored(dropped[0])

    def stored(self) -> list[str]:
        """The ids of the parts that exist, whether or not they can be read."""
        ids = [self._intent_id, self._journal_id]
        return [
            data_id
            for data_id, text in zip(ids, self._store.read_several(self._key, ids), strict=True)
            if text
        ]

    def delete(self, data_id: str) -> None:
        self._store.delete(data_id)

    def _parse(self, text: str) -> Journal:
        where = f"The record {self._journal_id} in the config group {names.GROUP}"
        try:
            found = codec.loads(_Header, text).format
            if found > FORMAT:
                raise UnreadableRecord(
                    f"{where} has format {found}; this nacosctl reads {FORMAT}.", "Upgrade nacosctl."
                )
            journal = codec.loads(Journal, text)
            if Service(journal.group, journal.service) != self._service:
                raise ValueError("it is another service's")
            for identity in [
                *journal.instances,
                *journal.taken_out,
                *(journal.roll.ids() if journal.roll else ()),
            ]:
                address_of(identity)
        except ValueError as error:
            raise UnreadableRecord(
                f"{where} is damaged: {error}.",
                "Restore it from the config history in the Nacos console, or delete it:",
                ["forget"],
            ) from None
        return journal


class NoRecord(Record):
    """For an emergency switch while the config store is down: the journal lasts as long as the run."""

    _journal: Journal | None = None

    def read(self, tries: int = TRIES) -> Journal | None:
        return self._journal

    def write(self, journal: Journal, fence: Fence) -> None:
        self._journal = journal.copy()

    def read_back(self, fence: Fence) -> None:
        pass
