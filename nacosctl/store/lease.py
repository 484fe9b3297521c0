"""One writer per service.

Older servers ignore compare-and-set, so each contender writes a claim of its own and lists all claims. Of any
two, the later writer sees the earlier claim; whoever is alone holds the lease.
"""

import contextlib
import random
import threading
from collections.abc import Callable, Iterator

from nacosctl import clock
from nacosctl.errors import Locked, NacosFailure, Superseded, Unavailable
from nacosctl.model.registry import Service
from nacosctl.nacos.client import FEW_TRIES, Nacos
from nacosctl.nacos.transport import REQUEST_TIMEOUT
from nacosctl.polling import Poll, wait
from nacosctl.store.claims import LIFE, Claim, Claims
from nacosctl.store.configs import Configs, not_stored

RENEW_AFTER = 3
# The holder stops early enough for a request that is on its way to end within the claim's life.
USABLE = LIFE - REQUEST_TIMEOUT - 1
PATIENCE = 45.0  # with any one holder; a queue that moves is waited out
MOST_UNSEEN_CLAIMS = 5


class LeaseLost(Superseded):
    code = "lease_lost"


class _Lapsed(Exception):
    pass


class Lease:
    def __init__(self, nacos: Nacos, service: Service, holder: str) -> None:
        self.lost = False
        self._nacos, self._service, self._holder = nacos, service, holder
        self._store, self._claims = Configs(nacos), Claims(nacos, service)
        self._id = ""
        self._own: set[str] = set()  # every claim of this run: a delete may have been dropped
        self._claimed_at = (0.0, 0.0)
        self._failures = 0  # the session's, when the claim was written
        self._renewing = threading.Lock()

    @contextlib.contextmanager
    def held(self, patience: float, on_wait: Callable[[str], None] = lambda holder: None) -> Iterator[None]:
        tries = FEW_TRIES
        try:
            self._take(patience, on_wait)
            yield
        except NacosFailure:
            tries = 1
            raise
        finally:
            self.release(tries)

    def keep(self) -> None:
        """The fence before every write. Renews the claim, or raises if it may have passed to another run."""
        with self._renewing:
            try:
                self._check_not_lost()
                if self._age() > RENEW_AFTER:
                    self._renew()
            except _Lapsed:
                self._take_again()
            except Unavailable as error:
                # It has had its tries, and is no fault of the node that was to get the write.
                failure = NacosFailure(error.message, error.hint)
                failure.way_around = error.way_around
                raise failure from None

    def release(self, tries: int = FEW_TRIES) -> None:
        with contextlib.suppress(NacosFailure):  # then it expires
            self._withdraw(tries)

    def handed_over(self) -> "Lease":
        """A lease for a run's last words. This one is lost, which stops the threads that still use it."""
        successor = type(self)(self._nacos, self._service, self._holder)
        successor._id, successor._own, successor.lost = self._id, self._own, self.lost
        self.lost = True
        return successor

    def _take(self, patience: float, on_wait: Callable[[str], None]) -> None:
        first_seen: dict[str, float] = {}
        holder, unseen = "", 0

        def contend() -> Poll[bool]:
            nonlocal holder, unseen
            self._check_not_lost()
            began = clock.monotonic()
            # Behind a holder, look before claiming: a crowd of claims keeps everybody out.
            if not self._id and not first_seen:
                self._claim_anew()
            listed = self._claims.listed()
            rivals = self._rivals(listed)
            if self._id in listed and not rivals and self._age() < USABLE:
                return Poll(True, done=True)
            _note_arrivals(first_seen, rivals)
            if oldest := min(first_seen, key=first_seen.__getitem__, default=""):
                holder = rivals[oldest].holder[:400]
                on_wait(holder)
            # On a slow server the queue slows down too, and leaves the server to the holder.
            beat = min(max(clock.monotonic() - began, 0.05), 1)
            # The lowest id lingers so that one contender gets through, but never wins on that alone.
            if self._id and (self._age() > 10 * beat or min(rivals, default=self._id) < self._id):
                unseen = 0 if self._id in listed else unseen + 1
                if unseen >= MOST_UNSEEN_CLAIMS:
                    raise not_stored(self._id)
                self._withdraw()
            stuck = bool(oldest) and clock.monotonic() - first_seen[oldest] > PATIENCE
            queue = random.uniform(beat, 7 * beat) if rivals else 0
            return Poll(False, done=stuck, pause=0.03 if self._id else queue)

        self.release()  # what a cancelled run left
        if not wait(contend, clock.monotonic() + max(patience, 3)).state:
            raise Locked(
                f"{self._service} is locked by {holder or 'another run'}.",
                "Try again: a dead run's lease ends within 30 s. To free it now:",
                ["unlock"],
            )

    def _rivals(self, listed: dict[str, str | None]) -> dict[str, Claim]:
        claims = self._claims.parsed({name: text for name, text in listed.items() if name != self._id})
        for name in [n for n, claim in claims.items() if n in self._own or not self._claims.is_live(claim)]:
            self._store.delete(name)
            del claims[name]
        return claims

    def _renew(self) -> None:
        self._check_usable()
        if self._id not in self._claims.listed():
            raise self._lose("it was unlocked")
        self._claim(renewal=True)

    def _take_again(self) -> None:
        """Whoever takes the lease first deletes the expired claims. If ours is still there, nobody has."""
        old = self._id
        if self._nacos.session.failures == self._failures or old not in self._claims.listed():
            raise self._lose("it was paused, or cut off from Nacos, for too long")
        self._claim_anew()
        if set(self._claims.listed()) != {old, self._id}:
            raise self._lose("it was cut off from Nacos for too long")
        self._store.delete(old)
        if self._age() > USABLE:
            raise self._lose("Nacos is too slow")

    def _claim_anew(self) -> None:
        self._id = self._claims.new_id()
        self._own.add(self._id)
        self._claim()

    def _claim(self, renewal: bool = False) -> None:
        began, failures = _clocks(), self._nacos.session.failures
        text = self._claims.text(self._holder)
        # A renewal that came late would bring back a claim that another run had deleted.
        self._store.write(self._id, text, self._check_usable if renewal else None)
        if not renewal or self._store.read(self._id) == text:
            self._claimed_at, self._failures = began, failures
        if renewal:
            self._check_usable()

    def _withdraw(self, tries: int = FEW_TRIES) -> None:
        if self._id:
            self._store.delete(self._id, tries)
            self._id = ""

    def _age(self) -> float:
        return max(now - then for now, then in zip(_clocks(), self._claimed_at, strict=True))

    def _check_usable(self) -> None:
        if self._age() > USABLE:
            raise _Lapsed

    def _check_not_lost(self) -> None:
        if self.lost:
            raise self._lose("it was paused, unlocked or cut off from Nacos")

    def _lose(self, why: str) -> LeaseLost:
        self.lost = True
        return LeaseLost(
            f"This run lost its lease on {self._service} and has stopped: {why}.",
            "Another run may have taken over. See where things stand:",
            ["status"],
        )


class NoLease(Lease):
    """For an emergency switch while the config store is down."""

    def _take(self, patience: float, on_wait: Callable[[str], None]) -> None:
        pass

    def keep(self) -> None:
        self._check_not_lost()


def _note_arrivals(first_seen: dict[str, float], rivals: dict[str, Claim]) -> None:
    for name in first_seen.keys() - rivals.keys():
        del first_seen[name]
    # Among those seen together, the holder claimed first.
    for name in sorted(rivals, key=lambda name: rivals[name].expires):
        first_seen.setdefault(name, clock.monotonic())


def _clocks() -> tuple[float, float]:
    """The monotonic clock stands still while a machine sleeps, and the other may be set back."""
    return clock.monotonic(), clock.wall()
