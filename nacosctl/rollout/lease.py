"""One writer per service.

Older servers ignore compare-and-set, so each contender writes a claim of its own and lists all claims. Of any
two, the later writer sees the earlier claim; whoever is alone holds the lease.
"""

import contextlib
import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from nacosctl.confirm.wait import Look, wait
from nacosctl.errors import Locked, NacosFailure
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.model import Service
from nacosctl.nacos.transport import REQUEST_TIMEOUT
from nacosctl.protocol import codec, names

LIFE = 20
CLOCK_MARGIN = 3  # the server's clock is read from a header that runs behind
RENEW_AFTER = 3
# The holder stops early enough for a request that is on its way to end within the claim's life.
USABLE = LIFE - REQUEST_TIMEOUT - 1
PATIENCE = 45.0


@dataclass(frozen=True)
class Claim:
    expires: int
    holder: str = "unknown"


class Lease:
    def __init__(self, nacos: Nacos, service: Service, holder: str) -> None:
        self._nacos, self._service, self._holder = nacos, service, holder
        self._prefix = f"{names.key(service.group, service.name)}.lease."
        self._id = ""
        self._claimed_at = 0.0
        self._renewing = threading.Lock()

    @contextlib.contextmanager
    def held(self, patience: float, on_wait: Callable[[str], None] = lambda holder: None) -> Iterator[None]:
        try:
            self._take(patience, on_wait)
            yield
        finally:
            with contextlib.suppress(NacosFailure):  # then it expires
                self._withdraw()

    def keep(self) -> None:
        """Call before every write. Renews the claim, or raises if it may have passed to another run."""
        with self._renewing:
            if self._age() > RENEW_AFTER:
                if self._age() > USABLE or self._id not in self._list():
                    raise self._lost()
                if self._age() > USABLE:
                    raise self._lost()
                self._claim(renewal=True)

    def claims(self) -> dict[str, Claim]:
        """Everybody else's, expired ones too."""
        return self._others(self._list())

    def is_live(self, claim: Claim) -> bool:
        # A claim from far in the future was written by hand or under a wrong clock.
        return -CLOCK_MARGIN <= claim.expires - self._nacos.now() <= 10 * LIFE

    def remove(self, claim_id: str) -> None:
        self._nacos.ask(lambda driver: driver.delete_config(names.GROUP, claim_id))

    def _take(self, patience: float, on_wait: Callable[[str], None]) -> None:
        holder = ""

        def contend() -> Look[None]:
            nonlocal holder
            if not self._id and not (holder and self._rivals(self._list())):
                self._id = self._prefix + secrets.token_hex(8)
                self._claim()
            listed = self._list()
            rivals = self._rivals(listed)
            if self._id in listed and not rivals and self._age() < RENEW_AFTER:
                return Look(None, done=True)
            if rivals:
                holder = rivals[min(rivals)].holder
                on_wait(holder)
            # The lowest id lingers so that one contender gets through, but never wins on that alone.
            if self._id and (self._age() > 0.5 or min(rivals, default=self._id) < self._id):
                self._withdraw()
            return Look(None, done=False, pause=0.03 if self._id else random.uniform(0.05, 0.35))

        if not wait(contend, time.monotonic() + min(max(patience, 1), PATIENCE)).done:
            raise Locked(
                f"{self._service} is locked by {holder or 'another run'}.",
                f"Try again: a dead run's lease ends within {LIFE + CLOCK_MARGIN} s. To free it now:",
                ["unlock"],
            )

    def _rivals(self, listed: dict[str, str | None]) -> dict[str, Claim]:
        claims = self._others(listed)
        for claim_id in [claim_id for claim_id, claim in claims.items() if not self.is_live(claim)]:
            self.remove(claim_id)
            del claims[claim_id]
        return claims

    def _others(self, listed: dict[str, str | None]) -> dict[str, Claim]:
        texts = {name: text or self._read(name) for name, text in listed.items() if name != self._id}
        return {name: _parse(text) for name, text in texts.items() if text}

    def _read(self, claim_id: str) -> str | None:
        return self._nacos.ask(lambda driver: driver.read_config(names.GROUP, claim_id))

    def _list(self) -> dict[str, str | None]:
        return self._nacos.ask(lambda driver: driver.list_configs(names.GROUP, self._prefix))

    def _claim(self, renewal: bool = False) -> None:
        began = time.monotonic()
        content = codec.dumps(Claim(int(self._nacos.now()) + LIFE, self._holder))
        self._nacos.ask(lambda driver: driver.write_config(names.GROUP, self._id, content))
        if renewal and self._age() > LIFE:  # the old claim ran out before the new one landed
            raise self._lost()
        self._claimed_at = began

    def _withdraw(self) -> None:
        if self._id:
            self.remove(self._id)
            self._id = ""

    def _age(self) -> float:
        return time.monotonic() - self._claimed_at

    def _lost(self) -> Locked:
        return Locked(f"This run lost its lease on {self._service}: it was paused too long, or unlocked.")


class NoLease(Lease):
    """For an emergency switch while the config store is down."""

    def _take(self, patience: float, on_wait: Callable[[str], None]) -> None:
        pass

    def keep(self) -> None:
        pass


def _parse(text: str) -> Claim:
    try:
        return codec.loads(Claim, text)
    except ValueError:
        return Claim(0)
