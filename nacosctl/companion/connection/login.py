"""The access token, and signatures. The SDK's own login puts the password in a URL and logs the token."""

import asyncio
import itertools
import json
import time
from collections.abc import Sequence
from typing import Any

import aiohttp

from nacosctl.companion.model import NacosError
from nacosctl.companion.settings import Node, Settings

_PATHS = ("/v1/auth/login", "/v3/auth/user/login")
_GONE = (404, 410, 501)  # another context path, or a route of another API generation
_PAUSE = 5.0  # between logins, so that a missing grant or a wrong password does not flood the server


class Login:
    def __init__(self, settings: Settings) -> None:
        self._form = {"username": settings.username, "password": settings.password}
        self._key = settings.access_key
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
            except (NacosError, ValueError, KeyError, TypeError) as error:
                self.problem, life = f"the login of '{self._form['username']}' failed: {error}", 0
            self._tried_at = time.monotonic()
            self._renew_at = self._tried_at + max(_PAUSE, life * 0.8)
        return {"accessToken": self._token} if self._token else {}

    def sign_naming(self, group: str, service: str) -> dict[str, str]:
        return self._key.naming(group, service) if self._key else {}

    def sign_config(self, tenant: str, group: str) -> dict[str, str]:
        return self._key.config(tenant, group) if self._key else {}

    def denied(self) -> None:
        """An expired token looks like a missing permission."""
        self._renew_at = min(self._renew_at, self._tried_at + _PAUSE)

    async def _log_in(self, node: Node) -> tuple[str, float]:
        status, text = await ask(node, "POST", _PATHS, data=self._form)
        if status != 200:
            raise NacosError(f"HTTP {status}; check the user name and password")
        reply = json.loads(text)
        return str(reply["accessToken"]), float(reply.get("tokenTtl", 0))


async def ask(node: Node, method: str, paths: Sequence[str], **options: Any) -> tuple[int, str]:
    """The answer of the first route that exists."""
    for base, path in itertools.product(node.bases, paths):
        status, text = await _http(method, base + path, **options)
        if status not in _GONE:
            break
    return status, text


async def _http(method: str, url: str, **options: Any) -> tuple[int, str]:
    """With the SDK's aiohttp: httpx logs response headers at DEBUG, and a login's hold the token."""
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10), trust_env=True) as session,
            session.request(method, url, **options) as response,
        ):
            return response.status, await response.text(errors="replace")
    except (aiohttp.ClientError, asyncio.TimeoutError) as error:
        raise NacosError(f"{url} does not answer ({type(error).__name__})") from None
