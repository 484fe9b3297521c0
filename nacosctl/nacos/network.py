"""The way to a server: the proxy and TLS, and what to do when it is blocked."""

import contextlib
import ssl
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from nacosctl.errors import BadUsage, Unavailable
from nacosctl.protocol.credentials import AccessKey

CLIENT_CERTIFICATE_HINT = "It wants a client certificate that it trusts: pass --cert-file and --key-file."
# By a part of the error's text.
_HINTS = {
    "mismatch": "Use a host name that the server's certificate lists.",
    "CERTIFICATE_VERIFY_FAILED": "If a private CA signed its certificate, name that CA with --ca-file.",
    "WRONG_VERSION_NUMBER": "That port does not speak TLS: write http://.",
    "RECORD_LAYER_FAILURE": "That port does not speak TLS: write http://.",
    "_ALERT_": CLIENT_CERTIFICATE_HINT,
}


@dataclass(frozen=True)
class Access:
    username: str = ""
    password: str = field(default="", repr=False)
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    access_key: AccessKey | None = None
    all_nodes: bool = False  # nodes that only the cluster names may be read too

    @property
    def secrets(self) -> tuple[str, ...]:
        key = self.access_key
        return (self.password, key.secret, key.token) if key else (self.password,)

    @property
    def who(self) -> str:
        return self.username or (self.access_key.id if self.access_key else "")


class Silent(Unavailable):
    """No answer in time. Asking again costs as long again."""


class NotHttp(Unavailable):
    """The answer did not begin with a valid status line."""


class Connections:
    """Kept-alive connections to one server.

    httpx's client, with its cookies and redirects, and its shared pool take more CPU time than the request does.
    """

    def __init__(self, url: str, access: Access) -> None:
        self._proxy = proxy_for(url)
        if self._proxy and (scheme := urlsplit(self._proxy).scheme) not in ("http", "https"):
            raise BadUsage(
                f"The proxy for {url} is {scheme}://, and nacosctl can use only an HTTP proxy.",
                "Add the Nacos host to NO_PROXY if it is internal.",
            )
        # Loading the CA store takes longer than most commands.
        self._tls = _tls(access) if url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._idle: list[httpx.HTTPTransport] = []

    @contextlib.contextmanager
    def send(self, request: httpx.Request) -> Iterator[httpx.Response]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = httpx.HTTPTransport(verify=self._tls, proxy=self._proxy)
        with contextlib.closing(connection.handle_request(request)) as response:
            yield response
        self._idle.append(connection)


def unreachable(url: str, why: str, timed_out: bool) -> Unavailable:
    proxy = proxy_for(url)
    usual = (
        "Add the Nacos host to NO_PROXY if it is internal."
        if proxy
        else "Check that Nacos is up, and that --server or NACOS_SERVER_ADDR names its HTTP API, usually port 8848."
    )
    through = f" through the proxy {urlsplit(proxy).hostname}" if proxy else ""
    # httpx has one class for this and for a dropped connection, so only its words tell.
    kind = Silent if timed_out else NotHttp if why.startswith("illegal status line") else Unavailable
    return kind(
        f"Cannot reach Nacos at {url}{through}: {why.rstrip('.')}.",
        next((hint for sign, hint in _HINTS.items() if sign in why), usual),
    )


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _tls(access: Access) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=access.ca_file or None)
        if access.cert_file:
            context.load_cert_chain(access.cert_file, access.key_file or None, password="")
    except OSError as error:
        files = ", ".join(name for name in (access.ca_file, access.cert_file, access.key_file) if name)
        raise BadUsage(
            f"Cannot load the TLS files {files}: {error}", "They must be PEM, with no passphrase."
        ) from None
    return context
