"""The access token. The SDK's own login puts the password in a URL and logs the token."""

import time

import httpx

from nacosctl.companion.model import NacosError
from nacosctl.companion.settings import Node, Settings

_PATHS = ("/v1/auth/login", "/v3/auth/user/login")
_PAUSE = 5.0  # between logins, so that a missing grant or a wrong password does not flood the server


class Login:
    def __init__(self, settings: Settings) -> None:
        self._form = {"username": settings.username, "password": settings.password}
        self._token = ""
        self._renew_at = 0.0
        self._tried_at = -_PAUSE
        self.problem = ""

    async def headers(self, node: Node) -> dict[str, str]:
        """After a failed login requests go out all the same: the server may not ask for one."""
        if self._form["username"] and time.monotonic() >= self._renew_at:
            try:
                self._token, life = await self._log_in(node)
                self.problem = ""
            except (NacosError, httpx.HTTPError, ValueError, KeyError, TypeError) as error:
                self.problem, life = f"the login of '{self._form['username']}' failed: {error!r}", 0
            self._tried_at = time.monotonic()
            self._renew_at = self._tried_at + max(_PAUSE, life * 0.8)
        return {"accessToken": self._token} if self._token else {}

    def denied(self) -> None:
        """An expired token looks like a missing permission."""
        self._renew_at = min(self._renew_at, self._tried_at + _PAUSE)

    async def _log_in(self, node: Node) -> tuple[str, float]:
        async with http_client(node) as client:
            for path in _PATHS:
                response = await client.post(path, data=self._form)
                if response.status_code not in (404, 410):
                    break
        if response.status_code != 200:
            raise NacosError(f"HTTP {response.status_code}; check the user name and password")
        reply = response.json()
        return str(reply["accessToken"]), float(reply.get("tokenTtl", 0))


def http_client(node: Node) -> httpx.AsyncClient:
    # Loading the trust store is slow, and plain HTTP has no use for it.
    return httpx.AsyncClient(base_url=node.url, timeout=10, verify=node.url.startswith("https"))
