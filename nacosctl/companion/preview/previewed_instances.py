"""The instances of a service that have offered themselves for a preview."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterable

from nacosctl.companion.model import Instance
from nacosctl.companion.preview.tag import Tag
from nacosctl.protocol import preview


class PreviewedInstances:
    def __init__(self) -> None:
        self.known = threading.Event()
        self._offers: set[preview.Offer] = set()

    def signalled(self, texts: Iterable[str]) -> None:
        """All the offers that stand. Workers that share an address count once."""
        self._offers = set(filter(None, map(preview.parse_offer, texts)))
        self.known.set()

    def choose(self, tag: Tag) -> Instance | None:
        """None if the call is an ordinary one for this service."""
        offers = [offer for offer in self._unexpired() if offer.hash == tag.hash]
        if not offers:
            return None
        tag.proven = True
        chosen = random.choice(offers)
        return Instance(chosen.ip, chosen.port)

    def routes(self) -> dict[str, int]:
        return dict(sorted(Counter(preview.id_of(offer.hash) for offer in self._unexpired()).items()))

    def _unexpired(self) -> list[preview.Offer]:
        now = time.time()
        return [offer for offer in self._offers if now < offer.until]
