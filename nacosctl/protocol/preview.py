"""A preview on the wire: its entry in the intent, the providers' signal, and the two headers."""

import hashlib
import re
import secrets
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

KEY = "preview"
HEADER = "Nacosctl-Preview"  # also the cookie's name
ANSWER_HEADER = "Nacosctl-Answered"
PROVEN = ";proven"  # after the secret: an earlier hop has found it valid
PREVIEWED = ";preview"  # after a version: it is the previewed one
SECRET = re.compile(r"[0-9a-f]{32}")
_OFFER = re.compile(r"([0-9a-f]{64}) ([0-9]{1,12}) ([^ ]+):([0-9]{1,5})")


@dataclass(frozen=True)
class Preview:
    version: str
    hash: str  # of the secret, which Nacos never gets
    until: int  # seconds since the epoch
    left_out: list[str] = field(default_factory=list)  # addresses that were taken out

    @property
    def id(self) -> str:
        return id_of(self.hash)


class Offer(NamedTuple):
    """A previewed instance's signal. Nacos hides the instance itself."""

    hash: str
    until: int
    ip: str
    port: int

    def __str__(self) -> str:
        return f"{self.hash} {self.until} {self.ip}:{self.port}"


def parse_offer(text: str) -> Offer | None:
    found = _OFFER.fullmatch(text)
    if not (found and 0 < int(found[4]) <= 65535):
        return None
    return Offer(found[1], int(found[2]), found[3], int(found[4]))


def new_secret() -> str:
    return secrets.token_bytes(16).hex()


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def id_of(secret_hash: str) -> str:
    """What reports call the preview."""
    return secret_hash[:12]


def answerer(service: str, version: str, is_previewed: bool = False) -> str:
    """One entry of the answer header."""
    name = "=".join(quote(part, safe="", errors="replace") for part in (service, version) if part)
    return name + PREVIEWED * is_previewed
