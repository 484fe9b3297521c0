"""Plain HTTP calls to a Nacos on loopback. Shares no code with nacosctl, whose tests it judges."""

import ipaddress
import json
from collections.abc import Mapping
from typing import Any

import httpx


class ApiError(Exception):
    def __init__(self, response: httpx.Response) -> None:
        request = response.request
        super().__init__(f"{request.method} {request.url}: {response.status_code} {response.text[:500]}")
        self.status = response.status_code
        self.text = response.text


def require_loopback(ip: str) -> None:
    if ipaddress.ip_address(ip) not in ipaddress.ip_network("127.0.0.0/8"):
        raise ValueError(f"{ip} is outside 127.x, and the testbed stays on this machine")


class Api:
    """Logs in when it has a password. Paths omit the context path."""

    def __init__(self, address: str, *, v3: bool, username: str | None = None, password: str | None = None):
        self._login_path = "/v3/auth/user/login" if v3 else "/v1/auth/login"
        self._credentials = {"username": username, "password": password} if password else None
        self._token: str | None = None
        self._client = httpx.Client(
            base_url=f"http://{address}/nacos",
            timeout=30,
            trust_env=False,
            verify=False,  # there is no TLS, and loading the trust store is slow
            limits=httpx.Limits(
                max_keepalive_connections=0
            ),  # nothing to close, and a restart goes unnoticed
        )

    def call(self, method: str, path: str, fields: Mapping[str, object] | None = None) -> Any:
        """The reply: parsed if it is JSON, and without the 3.x envelope."""
        text = self.text(method, path, fields)
        try:
            reply = json.loads(text)
        except ValueError:
            return text
        return reply["data"] if isinstance(reply, dict) and {"code", "data"} <= reply.keys() else reply

    def text(self, method: str, path: str, fields: Mapping[str, object] | None = None) -> str:
        if self._credentials and not self._token:
            self._log_in()
        response = self._send(method, path, fields or {})
        if self._credentials and response.status_code == 403:
            self._log_in()
            response = self._send(method, path, fields or {})
        if response.status_code != 200:
            raise ApiError(response)
        return response.text

    def _log_in(self) -> None:
        response = self._client.post(self._login_path, data=self._credentials)
        if response.status_code != 200:
            raise ApiError(response)
        self._token = response.json()["accessToken"]

    def _send(self, method: str, path: str, fields: Mapping[str, object]) -> httpx.Response:
        values = {key: _encode(value) for key, value in fields.items() if value is not None}
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        if method == "POST":
            return self._client.post(path, data=values, headers=headers)
        return self._client.request(method, path, params=values, headers=headers)


def _encode(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
