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
_NO_DATABASE = re.compile(
    "JDBC Connection|CannotGetJdbcConnection|Communications link failure|Connection is not available"
)


class DatabaseDown(Unavailable):
    """The node answers, but its database does not."""


class NoRoute(NacosFailure):
    """The server, or a gateway before it, does not serve this call."""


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

    @property
    def is_unknown_route(self) -> bool:
        """Nacos 3.1 says 410 to an old route, and 3.2 says 501 to those under /v1/ns."""
        return self.status in (404, 405, 410, 501)

    @property
    def blames_database(self) -> bool:
        return self.status == 500 and bool(_NO_DATABASE.search(self.text))

    @property
    def was_not_passed_on(self) -> bool:
        return self.status == 500 and bool(
            re.search("timed out|Connection refused|Connection reset", self.text)
        )

    def failure(self) -> NacosFailure:
        if self.blames_database:
            return DatabaseDown(
                f"Nacos cannot reach its database: {self.what} answered 500.",
                "Check the database that db.url.0 names in Nacos's application.properties.",
            )
        start = masked(self.text[:_ERROR_BYTES], self.secrets)
        said = "an HTML page" if self.is_page else " ".join(start.split(maxsplit=200))[:200]
        kind = Unavailable if self.is_outage or self.status == 200 else NacosFailure
        kind = NoRoute if self.is_unknown_route else kind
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
