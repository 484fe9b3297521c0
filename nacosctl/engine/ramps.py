"""Telling consumers which instances are cold, and knowing for how long they still are."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from nacosctl import clock
from nacosctl.confirm.evidence import HIGHEST_MARK, read_reports, signals_of
from nacosctl.model.evidence import Evidence
from nacosctl.model.journal import InstanceEntry
from nacosctl.model.registry import Instance, Service
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.polling import Poll, wait
from nacosctl.protocol import names, warm_up
from nacosctl.store.claims import CLOCK_MARGIN

# A consumer that has frozen must not hold the switch. A cluster needs 3 s to carry a signal and its answer.
PATIENCE = 5.0


class Ramp(NamedTuple):
    seconds: float
    began: float  # on the monotonic clock

    @property
    def left(self) -> float:
        return self.began + self.seconds - clock.monotonic()


class Ramps:
    def __init__(self, nacos: Nacos, service: Service) -> None:
        self._nacos, self._service = nacos, service
        self._number = 0
        self._told: set[str] = set()
        self._began: dict[int, float] = {}  # by the journal's time

    def announce(
        self, cold: Iterable[Instance], seconds: float, evidence: Evidence, keep_lease: Callable[[], None]
    ) -> None:
        """Before they go online: on a cluster a switch is faster than a signal."""
        addresses = [instance.dialled for instance in cold]
        if not (seconds and addresses and evidence.consumers):
            return
        self._post({(seconds, 0): addresses}, evidence)

        def look() -> Poll[None]:
            keep_lease()
            reports = _able(read_reports(self._nacos, self._service))
            return Poll(None, all(number >= self._number for number in reports.values()), pause=0.1)

        wait(look, clock.monotonic() + PATIENCE)

    def begun(self, entry: InstanceEntry) -> InstanceEntry:
        """Its switch has been read back, which starts the clock of its ramp."""
        if entry.cold_since or not entry.warm_up:
            return entry
        self._began[entry.served] = clock.monotonic()
        return replace(entry, cold_since=entry.served)

    def running(self, survey: Survey) -> dict[str, Ramp]:
        """By address. One that another run began is dated by the journal, never too early."""
        ramps = {}
        for member in survey.members:
            entry = survey.known(member)
            if member.instance.enabled and entry.warm_up and entry.cold_since:
                age = max(survey.now - entry.cold_since - CLOCK_MARGIN, 0)
                ramp = Ramp(entry.warm_up, self._began.setdefault(entry.cold_since, clock.monotonic() - age))
                if ramp.left > 0:
                    ramps[member.instance.dialled] = ramp
        return ramps

    def tell_newcomers(self, survey: Survey) -> None:
        """A consumer that starts in mid-ramp finds a signal that is out of date, or none."""
        if _able(survey.evidence).keys() <= self._told:
            return
        now = clock.monotonic()
        groups: dict[tuple[float, float], list[str]] = {}
        for address, ramp in self.running(survey).items():
            groups.setdefault((ramp.seconds, now - ramp.began), []).append(address)
        self._post(groups, survey.evidence)

    def _post(self, groups: Mapping[tuple[float, float], list[str]], evidence: Evidence) -> None:
        """`groups` are addresses by their ramp's length and age."""
        reported = (number for number in _able(evidence).values() if number <= HIGHEST_MARK)
        self._number = max(self._number, int(self._nacos.now() * 1000), *reported)
        for (seconds, age), addresses in groups.items():
            for signal in warm_up.signals(self._number + 1, seconds, age, addresses):
                self._register(signal)
                self._number = signal.number
        self._told |= _able(evidence).keys()

    def _register(self, signal: warm_up.Signal) -> None:
        # An address of its own, because r-nacos keeps an address's first metadata.
        carrier = Instance(*names.report_address(names.new_process_id()), metadata={warm_up.KEY: str(signal)})
        self._nacos.ask(lambda driver: driver.register(signals_of(self._service), carrier))


def _able(evidence: Evidence) -> dict[str, int]:
    """The consumers that can ramp, each with the last signal that it has."""
    return {process: report.warm_up for process, report in evidence.consumers.items() if report.ramps}
