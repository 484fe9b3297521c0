"""A server's answer, and the failure that it amounts to."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus

from nacosctl.errors import NacosFailure, Unavailable


@dataclass(frozen=True)
class Reply:
    what: str
    status: int
    text: str = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)  # a gateway's error may quote the request

    def json(self) -> Any:
        if self.status != 200:
            raise self.failure()
        try:
            return json.loads(self.text)
        except ValueError:
            raise self.failure() from None

    def expect(self, text: str) -> None:
        if self.status != 200 or self.text.strip() != text:
            raise self.failure()

    @property
    def is_page(self) -> bool:
        return self.text.lstrip().startswith("<")

    @property
    def is_outage(self) -> bool:
        return self.status >= 500 or self.status in (408, 429)

    def failure(self) -> NacosFailure:
        said = "an HTML page" if self.is_page else " ".join(masked(self.text, self.secrets).split())[:200]
        kind = Unavailable if self.is_outage or self.status == 200 else NacosFailure
        return kind(f"{self.what} answered {self.status}: {said.rstrip('.') or 'an empty reply'}.")


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in filter(None, secrets):
        for spelling in (secret, quote_plus(secret), json.dumps(secret)[1:-1]):
            text = text.replace(spelling, "***")
    return text
