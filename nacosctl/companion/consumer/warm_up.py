"""The ramps of instances that have just gone online. The caller supplies the time, and the lock."""

from collections.abc import Collection
from dataclasses import dataclass

from nacosctl.protocol import warm_up

_SWITCH_DUE = 60.0  # after that, the switch that a signal announced is not coming
_MAX_SIGNALS = 1000


@dataclass
class _Ramp:
    seconds: float
    began: float
    announced: float | None  # None once the instance is in the list


class WarmUp:
    def __init__(self) -> None:
        self.last_signal = 0
        self._ramps: dict[str, _Ramp] = {}
        self._listed: Collection[str] = ()
        self._taken: dict[warm_up.Signal, None] = {}

    def signalled(self, text: str, now: float) -> None:
        """A signal comes with every push for as long as Nacos keeps it, and counts once."""
        signal = warm_up.parse(text)
        if not signal or signal in self._taken:
            return
        self._taken[signal] = None
        if len(self._taken) > _MAX_SIGNALS:
            del self._taken[next(iter(self._taken))]
        self.last_signal = max(self.last_signal, signal.number)
        for address in signal.addresses:
            ramp = _Ramp(signal.seconds, now - signal.age, None if address in self._listed else now)
            # A signal is never read before it is posted, so the earlier beginning is the truer one.
            if (known := self._ramps.get(address)) and known.announced is None:
                ramp.began = min(ramp.began, known.began)
            self._ramps[address] = ramp

    def listed(self, addresses: Collection[str], now: float) -> None:
        """A ramp begins when its instance enters the list, and is dropped when it leaves."""
        self._listed = addresses
        for address, ramp in list(self._ramps.items()):
            if ramp.announced is None:
                if address not in addresses:
                    del self._ramps[address]
            elif now - ramp.announced > _SWITCH_DUE:
                del self._ramps[address]
            elif address in addresses:
                ramp.began, ramp.announced = ramp.began + now - ramp.announced, None

    def factors(self, now: float) -> dict[str, float]:
        """For each listed instance that is still cold."""
        return {
            address: warm_up.factor(now - ramp.began, ramp.seconds)
            for address, ramp in self._ramps.items()
            if ramp.announced is None and now - ramp.began < ramp.seconds
        }
