"""Reading and writing a service's journal and intent."""

from collections.abc import Callable
from dataclasses import dataclass

from nacosctl.errors import Refused
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.driver import Driver
from nacosctl.nacos.model import Service
from nacosctl.protocol import codec, names
from nacosctl.rollout.journal import FORMAT, Journal

JOURNAL = ".journal"


class UnreadableRecord(Refused):
    code = "unreadable_record"


@dataclass(frozen=True)
class _Header:
    format: int


class Record:
    def __init__(self, nacos: Nacos, service: Service) -> None:
        self._nacos = nacos
        self._journal_id = names.key(service.group, service.name) + JOURNAL
        self._intent_id = names.intent(service.group, service.name)
        self._intent_written = ""

    def read(self) -> Journal | None:
        text = self._nacos.ask(lambda driver: driver.read_config(names.GROUP, self._journal_id))
        return None if text is None else parse(self._journal_id, text)

    def write(self, journal: Journal, still_mine: Callable[[], None]) -> None:
        # The journal holds the intent too, so a run that dies between the two writes is mended by the next.
        self._put(self._journal_id, codec.dumps(journal), still_mine)
        intent = codec.dumps(journal.intent())
        if intent != self._intent_written:
            self._put(self._intent_id, intent, still_mine)
            self._intent_written = intent

    def _put(self, data_id: str, content: str, still_mine: Callable[[], None]) -> None:
        def put(driver: Driver) -> None:
            still_mine()
            driver.write_config(names.GROUP, data_id, content)

        self._nacos.ask(put)

    def stored(self) -> list[str]:
        """The ids of the parts that exist, whether or not they can be read."""
        return [data_id for data_id in (self._intent_id, self._journal_id) if self._exists(data_id)]

    def _exists(self, data_id: str) -> bool:
        return self._nacos.ask(lambda driver: driver.read_config(names.GROUP, data_id)) is not None

    def delete(self, data_id: str) -> None:
        self._nacos.ask(lambda driver: driver.delete_config(names.GROUP, data_id))


class NoRecord(Record):
    """For an emergency switch while the config store is down: the journal lasts as long as the run."""

    _journal: Journal | None = None

    def read(self) -> Journal | None:
        return self._journal

    def write(self, journal: Journal, still_mine: Callable[[], None]) -> None:
        self._journal = journal.copy()


def parse(data_id: str, text: str) -> Journal:
    where = f"The record {data_id} in the config group {names.GROUP}"
    try:
        found = codec.loads(_Header, text).format
        if found > FORMAT:
            raise UnreadableRecord(
                f"{where} has format {found}; this nacosctl reads {FORMAT}.", "Upgrade nacosctl."
            )
        journal = codec.loads(Journal, text)
        for identity in journal.instances:
            int(identity.split("#", 2)[1])
    except (ValueError, IndexError) as error:
        raise UnreadableRecord(
            f"{where} is damaged: {error}.",
            "Restore it from the config history in the Nacos console, or delete it:",
            ["forget"],
        ) from None
    return journal
