"""HTTP to one Nacos node: login, the server's clock, and failures in plain words."""

import math
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from urllib.parse import urlencode

import httpx

from nacosctl import __version__
from nacosctl.errors import Denied, Unavailable
from nacosctl.nacos.network import Access, Connections, NotHttp, unreachable
from nacosctl.nacos.reply import Reply, masked, read_body

REQUEST_TIMEOUT = 5.0
_MAX_COOKIES = 32
_HEADERS = {"User-Agent": f"nacosctl/{__version__}", "Accept": "*/*", "Accept-Encoding": "gzip"}

Params = Mapping[str, str | int]
Log = Callable[[str], None]
Fence = Callable[[], None]

# Called just before a write leaves, after any login or look-up that it needed. It raises to stop the write.
FENCE: ContextVar[Fence | None] = ContextVar("fence", default=None)


@dataclass
class Session:
    """What the nodes of one deployment share."""

    access: Access
    log: Log | None = None
    accepted: bool = False  # a node has taken the password
    failures: int = 0  # calls that a node did not answer properly
    timeout: float = REQUEST_TIMEOUT
    deadline: float = math.inf  # on the monotonic clock


class Forbidden(Denied):
    """The account is logged in, and lacks one permission."""

    def __init__(self, user: str, action: str, resource: str) -> None:
        super().__init__(
            f"'{user}' is logged in, but may not {action} {resource}.",
            "To see each grant that it lacks:",
            ["doctor"],
        )


class KeyRefused(Denied):
    """A wrong signature and a missing permission look the same."""


class Transport:
    def __init__(self, url: str, session: Session, borrow_token: Callable[[str], str] | None = None) -> None:
        """With `borrow_token`, which is given a token that has expired, the password is never sent here."""
        self.url = url
        self._borrow_token = borrow_token
        self._cookies: deque[str] = deque(maxlen=_MAX_COOKIES)
        self.login_path = "/v1/auth/login"
        self.token = ""
        self._session, self._access = session, session.access
        self._login_lock = threading.Lock()
        self._clock_offset: float | None = None
        self._connections = Connections(url, session.access)

    def now(self) -> float:
        """The server's clock in epoch seconds. It is read from `Date`, so it runs up to 2 s behind."""
        return time.time() if self._clock_offset is None else time.monotonic() + self._clock_offset

    def call(self, method: str, path: str, params: Params | None = None, form: Params | None = None) -> Reply:
        def send(token: str) -> Reply:
            if method != "GET" and (fence := FENCE.get()):
                fence()
            return self.send(method, path, params, form, token)

        token = self.logged_in()
        reply = send(token)
        if reply.status in (401, 403) and token:
            # An expired token looks like a missing permission.
            reply = send(self.logged_in(expired=token))
        if reply.status in (401, 403):
            raise self._denial(method, path, {**(params or {}), **(form or {})})
        return reply

    def get_if_allowed(self, path: str, params: Params | None = None) -> Reply | None:
        """For what is good to know. None if the account may not ask, or the server has no such route."""
        reply = self.send("GET", path, params, token=self.logged_in())
        return None if reply.status in (401, 403) or reply.is_unknown_route else reply

    def send(
        self,
        method: str,
        path: str,
        params: Params | None = None,
        form: Params | None = None,
        token: str = "",
    ) -> Reply:
        """One request, with no login."""
        url, secrets = self.url + path, (token, *self._access.secrets)
        query, signature = self._signed(path, {**(params or {}), **(form or {})})
        shown, target = (
            f"{url}?{urlencode(fields)}" if fields else url
            for fields in (params, {**(params or {}), **query})
        )
        headers = _HEADERS | signature | ({"Authorization": f"Bearer {token}"} if token else {})
        if cookies := "; ".join(self._cookies.copy()):
            headers["Cookie"] = cookies
        # A password takes long to check, on purpose. Asking again would only add to a crowd's wait.
        patience = 3 if path == self.login_path else 1
        timeout = min(patience * self._session.timeout, self._session.deadline - time.monotonic())
        try:
            if timeout <= 0:
                raise httpx.TimeoutException("no time is left")
            limits = {"timeout": httpx.Timeout(timeout).as_dict()}
            request = httpx.Request(method, target, data=form, headers=headers, extensions=limits)
            with self._connections.send(request) as response:
                if self._session.log:
                    self._session.log(f"{method} {shown} {response.status_code}")
                body = read_body(self.url, response.status_code, self._chunks(response, timeout))
                reply = Reply(f"{method} {url}", response.status_code, body, secrets)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            why = masked(str(error), secrets) or type(error).__name__
            if self._session.log:
                self._session.log(f"{method} {url} failed: {why}")
            raise unreachable(self.url, why, isinstance(error, httpx.TimeoutException)) from None
        if reply.status == 200 and not reply.is_page:  # an error page may carry some gateway's clock
            self._set_clock(response.headers.get("Date", ""))
        self._keep_session(response.headers.get_list("Set-Cookie"))
        return reply

    def _signed(self, path: str, fields: Params) -> tuple[dict[str, str], dict[str, str]]:
        """The query parameters and the headers that the access key adds."""
        key = self._access.access_key
        if not key or path == self.login_path:
            return {}, {}
        group = str(fields.get("groupName") or fields.get("group") or "")
        if "/cs/" in path:
            return {}, key.config(str(fields.get("tenant") or fields.get("namespaceId") or ""), group)
        return key.naming(group, str(fields.get("serviceName", ""))), {}

    def _keep_session(self, cookies: list[str]) -> None:
        """Nacos 2.1 to 2.3 keep a session for half an hour for each request that names none. Behind a balancer
        each node has its own, and picks it from those that a request names."""
        self._cookies.extend(
            found[0] for text in cookies if (found := re.match(r"JSESSIONID=[!-:<-~]{1,100}", text))
        )

    def _chunks(self, response: httpx.Response, timeout: float) -> Iterator[bytes]:
        deadline = min(time.monotonic() + 2 * timeout, self._session.deadline)
        for chunk in response.iter_bytes():
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply did not end")
            yield chunk

    def _set_clock(self, date: str) -> None:
        try:
            offset = parsedate_to_datetime(date).timestamp() - time.monotonic()
        except (ValueError, OverflowError):
            return
        # `Date` is rounded down, so the highest reading is the best.
        self._clock_offset = offset if self._clock_offset is None else max(offset, self._clock_offset)

    def logged_in(self, expired: str = "") -> str:
        """The token, which is empty without a login."""
        with self._login_lock:
            if self._access.username and self.token == expired:
                self.token = self._borrow_token(expired) if self._borrow_token else self._login()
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
        except NotHttp:
            # Nacos 1.4 answers a bad password with the status line "HTTP/1.1 0".
            raise refused from None
        # Some versions answer a bad password with 500, and all of them a database that is down.
        if reply.status in (401, 403) or (
            reply.status == 500 and not (reply.is_page or reply.blames_database or self._session.accepted)
        ):
            raise refused
        if reply.status != 200:
            raise reply.failure()
        try:
            token = reply.json().get("accessToken")
        except Unavailable:  # not quoted: it may hold a token
            raise Unavailable(f"{reply.what} sent a reply that is not what Nacos sends.") from None
        if not token:
            raise refused
        self._session.accepted = True
        return str(token)

    def _denial(self, method: str, path: str, params: Params) -> Denied:
        if not self._access.who:
            return Denied(
                f"Nacos at {self.url} needs a login.",
                "Set NACOS_USERNAME and NACOS_PASSWORD; on MSE, NACOS_ACCESS_KEY and NACOS_SECRET_KEY.",
            )
        namespace = params.get("namespaceId") or params.get("tenant") or "public"
        group = params.get("groupName") or params.get("group") or "*"
        kind = "config" if "/cs/" in path else "naming"
        name = params.get("dataId") or params.get("serviceName") or "*"
        action = "read" if method == "GET" else "write"
        resource = f"{namespace}:{group}:{kind}/{name}"
        if self._access.username:
            return Forbidden(self._access.username, action, resource)
        return KeyRefused(
            f"Nacos at {self.url} does not let the access key '{self._access.who}' {action} {resource}.",
            "Check the secret key, this machine's clock, the key's RAM policy, and that a temporary key has not expired.",
        )
