"""Server addresses as people type them."""

import re
from urllib.parse import urlsplit

from nacosctl.errors import BadUsage

_HINT = "Write HOST:PORT, [IPv6]:PORT or a URL such as https://nacos.example.com/nacos; separate several by commas."


def parse_servers(text: str) -> tuple[str, ...]:
    """One URL per node. Its path is the context path, or empty if the server is to be asked."""
    urls = tuple(dict.fromkeys(_parse(item) for item in re.split(r"[,;，；\s]+", text) if item))  # noqa: RUF001
    if not urls:
        raise BadUsage("The server address is empty.", _HINT)
    return urls


def _parse(text: str) -> str:
    if "@" in text or "?" in text:
        # Not echoed: it may hold a password.
        raise BadUsage(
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
        raise BadUsage(f"'{text}' is not a server address: {error}.", _HINT) from None
    if not url.netloc.endswith("]") and ":" in url.netloc and not url.netloc.rpartition(":")[2].isdigit():
        raise BadUsage(f"'{text}' is not a server address: its port is not a number.", _HINT)
    # A URL copied from the browser ends in the console's page.
    path = url.path.removesuffix("index.html").rstrip("/")
    return f"{url.scheme}://{url.netloc}{port}{path}"
