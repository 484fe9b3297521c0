"""Server addresses as people type them."""

import re
import unicodedata
from urllib.parse import urlsplit

GRPC_OFFSET = 1000
_HINT = "Write HOST:PORT, [IPv6]:PORT or a URL such as https://nacos.example.com/nacos; separate several by commas."


class BadAddress(ValueError):
    def __init__(self, message: str, hint: str = _HINT) -> None:
        super().__init__(f"{message} {hint}")
        self.message, self.hint = message, hint


def parse_servers(text: str) -> tuple[str, ...]:
    """One URL per node. Its path is the context path, or empty if the server is to be asked."""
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


def _parse(text: str) -> str:
    if "@" in text or "?" in text:
        # Not echoed: it may hold a password.
        raise BadAddress(
            "A server address cannot carry credentials or a query.", "Set NACOS_USERNAME and NACOS_PASSWORD."
        )
    has_scheme = "://" in text
    try:
        url = urlsplit(text if has_scheme else f"http://{text}")
        if url.netloc.count(":") > 1 and "[" not in url.netloc:
            raise ValueError("an IPv6 address needs brackets")
        if url.scheme not in ("http", "https"):
            raise ValueError("the scheme must be http or https")
        if not re.fullmatch(r"[\w.:%-]+", url.hostname or ""):
            raise ValueError("it has no valid host")
        port = "" if has_scheme or url.port is not None else ":8848"
    except ValueError as error:
        raise BadAddress(f"'{text}' is not a server address: {error}.") from None
    if not url.netloc.endswith("]") and ":" in url.netloc and not url.netloc.rpartition(":")[2].isdigit():
        raise BadAddress(f"'{text}' is not a server address: its port is not a number.")
    # A URL copied from the browser ends in the console's page.
    path = url.path.removesuffix("index.html").rstrip("/")
    return f"{url.scheme}://{url.netloc}{port}{path}"
