"""The preview tag of the request that is being answered."""

import re
from contextvars import ContextVar

from nacosctl.protocol import preview

_COOKIE = re.compile(rf"(?:^|;)\s*{preview.HEADER}=([^;]*)")
_ENTRY = re.compile(rf"[\w.~%-]+(=[\w.~%-]+)?({preview.PREVIEWED})?", re.ASCII)
_LONGEST_ANSWER = 2000  # proxies refuse a response whose headers are too long


class Tag:
    """Any caller can send one. It is `proven` once some hop has found that it belongs to an open preview."""

    def __init__(self, secret: str) -> None:
        self._secret, self.hash = secret, preview.hash_of(secret)
        self.proven = False
        self.reached = False
        """This instance is a previewed one."""
        self._answerers: dict[str, None] = {}

    @property
    def header_value(self) -> str:
        return self._secret + preview.PROVEN * self.proven

    def heard(self, service: str, version: str, answer: str) -> None:
        """A call has been answered, with this answer header or with none."""
        self.proven |= bool(answer)
        for entry in answer.split(",") if answer else [preview.answerer(service, version)]:
            self.note(entry.strip())

    def note(self, entry: str) -> None:
        if _ENTRY.fullmatch(entry) and len(", ".join([*self._answerers, entry])) <= _LONGEST_ANSWER:
            self._answerers[entry] = None

    def response_headers(self) -> dict[str, str]:
        """None unless it is proven, so that a guess learns nothing. No cache may keep a preview for a user."""
        if not self.proven:
            return {}
        return {preview.ANSWER_HEADER: ", ".join(list(self._answerers)), "Cache-Control": "no-store"}


TAG: ContextVar[Tag | None] = ContextVar("nacosctl preview tag", default=None)


def in_cookies(cookies: str) -> str:
    found = _COOKIE.search(cookies)
    return found[1].strip() if found else ""


def other_cookies(cookies: str) -> str:
    return _COOKIE.sub("", cookies).lstrip("; ")
