"""HTTP to one Nacos node: login, the server's clock, and failures in plain words."""

import json
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from nacosctl import __version__
from nacosctl.errors import BadUsage, Denied, NacosFailure, Unavailable

REQUEST_TIMEOUT = 5.0
MAX_REPLY = 64 * 2**20

Params = Mapping[str, str | int]
Log = Callable[[str], None]


@dataclass(frozen=True)
class Access:
    username: str = ""
    password: str = field(default="", repr=False)
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""


@dataclass(frozen=True)
class Reply:
    what: str
    status: int
    text: str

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

    def failure(self) -> NacosFailure:
        said = "an HTML page" if self.is_page else " ".join(self.text.split())[:200] or "an empty reply"
        kind = Unavailable if self.status >= 500 or self.status in (200, 429) else NacosFailure
        return kind(f"{self.what} answered {self.status}: {said}")


class Transport:
    def __init__(self, url: str, access: Access, log: Log | None = None) -> None:
        self.url = url
        self._log = log
        self.login_path = "/v1/auth/login"
        self.timeout = REQUEST_TIMEOUT
        self._access = access
        self.token = ""
        self._login_lock = threading.Lock()
        self._clock_offset: float | None = None
        self._proxy = _proxy_for(url)
        self._http = httpx.Client(
            # Loading the CA store takes longer than most commands; redirects are never followed.
            verify=_tls(access) if url.startswith("https:") else False,
            proxy=self._proxy,
            trust_env=False,
            headers={"User-Agent": f"nacosctl/{__version__}"},
        )

    def now(self) -> float:
        """The server's clock in epoch seconds. It is read from `Date`, so it runs up to 2 s behind."""
        return time.time() if self._clock_offset is None else time.monotonic() + self._clock_offset

    def call(self, method: str, path: str, params: Params | None = None, form: Params | None = None) -> Reply:
        token = self._logged_in()
        reply = self.send(method, path, params, form, token)
        if reply.status in (401, 403) and token:
            # An expired token looks like a missing permission.
            reply = self.send(method, path, params, form, self._logged_in(expired=token))
        if reply.status in (401, 403):
            raise self._denial(method, path, {**(params or {}), **(form or {})})
        return reply

    def send(
        self,
        method: str,
        path: str,
        params: Params | None = None,
        form: Params | None = None,
        token: str = "",
    ) -> Reply:
        """One request, with no login."""
        url = self.url + path
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            with self._http.stream(
                method, url, params=params, data=form, headers=headers, timeout=self.timeout
            ) as response:
                self._set_clock(response.headers.get("Date", ""))
                if self._log:  # passwords and tokens travel in bodies and headers, never in the URL
                    self._log(f"{method} {response.url} {response.status_code}")
                return Reply(f"{method} {url}", response.status_code, self._read(response))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            through = f" through the proxy {urlsplit(self._proxy).hostname}" if self._proxy else ""
            raise Unavailable(
                f"Cannot reach Nacos at {self.url}{through}: {str(error) or type(error).__name__}",
                "Add the Nacos host to NO_PROXY if it is internal."
                if self._proxy
                else "Check --server or NACOS_SERVER_ADDR: it is the HTTP API's address, usually port 8848.",
            ) from error

    def _read(self, response: httpx.Response) -> str:
        body, deadline = bytearray(), time.monotonic() + 2 * self.timeout
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY:
                raise NacosFailure(f"{self.url} sent a reply of more than {MAX_REPLY // 2**20} MB.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply did not end")
        return body.decode(errors="replace")

    def _set_clock(self, date: str) -> None:
        try:
            offset = parsedate_to_datetime(date).timestamp() - time.monotonic()
        except ValueError:
            return
        # `Date` is rounded down, so the highest reading is the best.
        self._clock_offset = offset if self._clock_offset is None else max(offset, self._clock_offset)

    def _logged_in(self, expired: str = "") -> str:
        with self._login_lock:
            if self._access.username and self.token == expired:
                self.token = self._login()
            return self.token

    def _login(self) -> str:
        user = self._access.username
        refused = Denied(
            f"Nacos at {self.url} refused the login of '{user}': wrong user name or password.",
            "Check NACOS_USERNAME and NACOS_PASSWORD. If the server has no login, unset them.",
        )
        try:
            reply = self.send(
                "POST", self.login_path, form={"username": user, "password": self._access.password}
            )
        except Unavailable as error:
            # Nacos 1.4 answers a bad password with the status line "HTTP/1.1 0".
            raise (refused if "illegal status line" in error.message else error) from None
        if reply.status in (401, 403, 500):
            raise refused
        token = reply.json().get("accessToken")
        if not token:
            raise refused
        return str(token)

    def _denial(self, method: str, path: str, params: Params) -> Denied:
        if not self._access.username:
            return Denied(f"Nacos at {self.url} needs a login.", "Set NACOS_USERNAME and NACOS_PASSWORD.")
        namespace = params.get("namespaceId") or params.get("tenant") or "public"
        group = params.get("groupName") or params.get("group") or "*"
        kind = "config" if "/cs/" in path else "naming"
        name = params.get("dataId") or params.get("serviceName") or "*"
        return Denied(
            f"'{self._access.username}' is logged in, but may not {'read' if method == 'GET' else 'write'}"
            f" {namespace}:{group}:{kind}/{name}.",
            "Grant the account read and write on the service, and on the group NACOSCTL of its namespace.",
        )


def _proxy_for(url: str) -> str | None:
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
