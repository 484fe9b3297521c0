"""The claims on a service's lease, as they stand in the config store."""

import secrets
from dataclasses import dataclass

from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos
from nacosctl.protocol import codec, names
from nacosctl.store.configs import Configs

LIFE = 20
CLOCK_MARGIN = 3  # the server's clock is read from a header that runs behind


@dataclass(frozen=True)
class Claim:
    expires: int
    holder: str = "unknown"


class Claims:
    def __init__(self, nacos: Nacos, service: Service) -> None:
        self._nacos, self._store = nacos, Configs(nacos)
        self._prefix = f"{names.key(service.group, service.name)}.lease."
        self._read: dict[str, Claim] = {}

    def new_id(self) -> str:
        return self._prefix + secrets.token_hex(8)

    def text(self, holder: str) -> str:
        return codec.dumps(Claim(int(self._nacos.now()) + LIFE, holder))

    def listed(self) -> dict[str, str | None]:
        return self._store.listed(self._prefix)

    def all(self) -> dict[str, Claim]:
        """Expired ones too."""
        return self.parsed(self.listed())

    def parsed(self, listed: dict[str, str | None]) -> dict[str, Claim]:
        found = {name: self._claim(name, text) for name, text in listed.items()}
        self._read = {name: claim for name, claim in found.items() if claim}
        return dict(self._read)

    def is_live(self, claim: Claim) -> bool:
        # A claim from far in the future was written by hand or under a wrong clock.
        return -CLOCK_MARGIN <= claim.expires - self._nacos.now() <= 10 * LIFE

    def _claim(self, claim_id: str, text: str | None) -> Claim | None:
        # Nacos 3 lists ids alone. A renewal only extends a claim, so a live one need not be read again.
        known = self._read.get(claim_id)
        if not text and known and self.is_live(known):
            return known
        text = text or self._store.read(claim_id)
        try:
            return codec.loads(Claim, text) if text else None
        except ValueError:
            return Claim(0)
