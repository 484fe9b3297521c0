"""Signing requests with an access key, as Alibaba Cloud MSE asks and as Nacos's Java client does."""

import base64
import hmac
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

ACCESS_KEY = "NACOS_ACCESS_KEY"
SECRET_KEY = "NACOS_SECRET_KEY"
SECRET_KEY_FILE = "NACOS_SECRET_KEY_FILE"
SECURITY_TOKEN = "NACOS_SECURITY_TOKEN"
SIGNATURE_REGION = "NACOS_SIGNATURE_REGION"
TOKEN_FIELD = "Spas-SecurityToken"


@dataclass(frozen=True)
class AccessKey:
    id: str
    secret: str = field(repr=False)
    token: str = field(default="", repr=False)  # of a temporary key
    region: str = ""  # with one, the signature is of version 4

    def naming(self, group: str, service: str, now: float | None = None) -> dict[str, str]:
        """The fields of a naming request: query parameters over HTTP, headers over gRPC."""
        now = time.time() if now is None else now
        name = f"{group}@@{service}" if group and service and "@@" not in service else service
        data = "@@".join(filter(None, [_millis(now), name]))
        return {"ak": self.id, "data": data, "signature": self._sign(data, now), **self._extras()}

    def config(self, tenant: str, group: str, now: float | None = None) -> dict[str, str]:
        """The headers of a config request. `tenant` is as the request has it, so it may be empty."""
        now = time.time() if now is None else now
        signature = self._sign("+".join(filter(None, [tenant, group, _millis(now)])), now)
        fields = {"Spas-AccessKey": self.id, "Timestamp": _millis(now), "Spas-Signature": signature}
        return fields | self._extras()

    def _extras(self) -> dict[str, str]:
        extras = {TOKEN_FIELD: self.token, "signatureVersion": "v4" if self.region else ""}
        return {name: value for name, value in extras.items() if value}

    def _sign(self, text: str, now: float) -> str:
        key = self.secret.encode()
        if self.region:
            key = b"aliyun_v4" + key
            day = time.strftime("%Y%m%d", time.gmtime(now))
            for part in (day, self.region, "mse-nacos", "aliyun_v4_request"):
                key = hmac.digest(key, part.encode(), "sha256")
            key = base64.b64encode(key)
        return base64.b64encode(hmac.digest(key, text.encode(), "sha1")).decode()


def access_key(settings: Mapping[str, str]) -> AccessKey | None:
    """The key that the variables above describe, if any. A ValueError says what is wrong, and quotes no secret."""
    key_id, secret, file, token, region = (
        settings.get(name, "").strip()
        for name in (ACCESS_KEY, SECRET_KEY, SECRET_KEY_FILE, SECURITY_TOKEN, SIGNATURE_REGION)
    )
    if not (key_id or secret or file or token):
        return None
    if not key_id:
        raise ValueError(f"A secret key or a security token is set, but {ACCESS_KEY} is not.")
    if file:
        secret = _read(file)
    if not secret:
        raise ValueError(
            f"{ACCESS_KEY} is set, but its secret is not: set {SECRET_KEY} or {SECRET_KEY_FILE}."
        )
    for name, value in ((ACCESS_KEY, key_id), (SECRET_KEY, secret), (SECURITY_TOKEN, token)):
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"{name} holds a character that no key has. Copy it again.")
    return AccessKey(key_id, secret, token, region)


def _read(file: str) -> str:
    try:
        secret = Path(file).read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise ValueError(f"Cannot read the secret key from {file}: {error.strerror}.") from None
    if not secret:
        raise ValueError(f"The secret key file {file} is empty.")
    return secret


def _millis(now: float) -> str:
    return str(round(now * 1000))
