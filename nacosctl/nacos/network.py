"""The way to a server: the proxy and TLS, and what to do when it is blocked."""

import ssl
from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from nacosctl import __version__
from nacosctl.errors import BadUsage, Unavailable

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


class Silent(Unavailable):
    """No answer in time. Asking again costs as long again."""


def client_for(url: str, access: Access) -> httpx.Client:
    proxy = proxy_for(url)
    if proxy and urlsplit(proxy).scheme not in ("http", "https"):
        raise BadUsage(
            f"The proxy for {url} is {urlsplit(proxy).scheme}://, and nacosctl can use only an HTTP proxy.",
            "Add the Nacos host to NO_PROXY if it is internal.",
        )
    return httpx.Client(
        # Loading the CA store takes longer than most commands; redirects are never followed.
        verify=_tls(access) if url.startswith("https:") else False,
        proxy=proxy,
        trust_env=False,
        headers={"User-Agent": f"nacosctl/{__version__}"},
    )


def unreachable(url: str, why: str, timed_out: bool) -> Unavailable:
    proxy = proxy_for(url)
    usual = (
        "Add the Nacos host to NO_PROXY if it is internal."
        if proxy
        else "Check that Nacos is up, and that --server or NACOS_SERVER_ADDR names its HTTP API, usually port 8848."
    )
    through = f" through the proxy {urlsplit(proxy).hostname}" if proxy else ""
    return (Silent if timed_out else Unavailable)(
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
