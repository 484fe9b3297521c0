"""A server's answer, and the failure that it amounts to."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus

from nacosctl.errors import NacosFailure, Unavailable

MAX_BYTES = 64 * 2**20
MAX_VALUES = 2_000_000  # parsed, each takes up to 200 bytes, however short it was
_ERROR_BYTES = 2**20  # of a reply that holds no data, only the beginning matters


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
        except (ValueError, RecursionError):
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
        start = masked(self.text[:_ERROR_BYTES], self.secrets)
        said = "an HTML page" if self.is_page else " ".join(start.split(maxsplit=200))[:200]
        kind = Unavailable if self.is_outage or self.status == 200 else NacosFailure
        return kind(f"{self.what} answered {self.status}: {said.rstrip('.') or 'an empty reply'}.")


def read_body(url: str, status: int, chunks: Iterable[bytes]) -> str:
    """Stops as soon as the reply is too large, or is long and plainly no JSON."""
    body, values = bytearray(), 0
    for chunk in chunks:
        body += chunk
        if len(body) > _ERROR_BYTES and not (status == 200 and re.match(rb"\s{0,99}[\[{]", body)):
            del body[_ERROR_BYTES:]
            break
        if len(body) > MAX_BYTES:
            raise NacosFailure(f"{url} sent a reply of more than {MAX_BYTES // 2**20} MB.")
        values += sum(map(chunk.count, b",[{"))
        if values > MAX_VALUES:
            raise NacosFailure(f"{url} sent a reply of more than {MAX_VALUES:,} values.")
    return body.decode(errors="replace")


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in filter(None, secrets):
        for spelling in (secret, quote_plus(secret), json.dumps(secret)[1:-1]):
            text = text.replace(spelling, "***")
    return text
