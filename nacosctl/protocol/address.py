"""Server addresses as people type them."""

import re
import unicodedata
from urllib.parse import SplitResult, urlsplit

import httpx

from nacosctl.protocol import placeholder

GRPC_OFFSET = 1000
_HINT = "Write HOST:PORT, [IPv6]:PORT or a URL such as https://nacos.example.com/nacos; separate several by commas."


class BadAddress(ValueError):
    def __init__(self, message: str, hint: str = _HINT) -> None:
        super().__init__(f"{message} {hint}")
        self.message, self.hint = message, hint


def parse_servers(text: str) -> tuple[str, ...]:
    """One URL per node. Its path is the context path, or empty if the server is to be asked."""
    if unfilled := placeholder.unfilled(text):
        raise BadAddress(f"The server address holds {unfilled}.", placeholder.HINT)
    items = re.findall(r"[^,;\s]+", unicodedata.normalize("NFKC", text))  # a Chinese keyboard's are wide
    urls = tuple(dict.fromkeys(map(_parse, items)))
    if not urls:
        raise BadAddress("The server address is empty.")
    return urls


def bases(url: str) -> list[str]:
    """Where the API may be, likeliest first."""
    return [url] if urlsplit(url).path else [f"{url}/nacos", url]


def grpc_address(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", (parts.port or (443 if parts.scheme == "https" else 80)) + GRPC_OFFSET


def split_url(text: str) -> SplitResult:
    """An HTTP URL that can be dialled. The ValueError quotes no part of it."""
    if not text.isprintable():
        raise ValueError("it has an invisible character")
    try:
        url = urlsplit(text)
    except ValueError:
        raise ValueError("it has no valid host") from None
    if url.scheme not in ("http", "https"):
        raise ValueError("the scheme must be http or https")
    where = url.netloc.rpartition("@")[2]
    if where.count(":") > 1 and "[" not in where:
        raise ValueError("an IPv6 address needs brackets")
    parts = re.fullmatch(r"(\[[\w.:%-]+\]|[\w.-]+)(?::(.*))?", where)
    if not parts or not _is_host(parts[1]):
        raise ValueError("it has no valid host")
    if parts[2] is not None and not (re.fullmatch("[0-9]{1,5}", parts[2]) and 0 < int(parts[2]) < 2**16):
        raise ValueError("its port is not a number from 1 to 65535")
    return url


def _is_host(host: str) -> bool:
    try:
        # As httpx and then the resolver will read it.
        url = httpx.URL(f"http://{host}")
        return bool(url.host and url.raw_host.decode().encode("idna"))
    except (ValueError, httpx.InvalidURL):
        return False


def _parse(text: str) -> str:
    if "@" in text or "?" in text:
        # Not echoed: it may hold a password.
        raise BadAddress(
            "A server address cannot carry credentials or a query.", "Set NACOS_USERNAME and NACOS_PASSWORD."
        )
    has_scheme = "://" in text
    try:
        url = split_url(text if has_scheme else f"http://{text}")
    except ValueError as error:
        raise BadAddress(f"'{text[:80]}' is not a server address: {error}.") from None
    port = "" if has_scheme or url.port else ":8848"
    # A URL copied from the browser ends in the console's page.
    path = re.sub(r"/+", "/", url.path).split("/index.html")[0].rstrip("/")
    return f"{url.scheme}://{url.netloc}{port}{path}"
