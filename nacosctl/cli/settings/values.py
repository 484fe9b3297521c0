"""Values as people type them. Each parser raises ValueError with what it expected."""

import math
import re

from nacosctl import words
from nacosctl.model.registry import MAX_WEIGHT
from nacosctl.protocol.address import parse_servers, split_url
from nacosctl.words import UNLABELLED

_UNITS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d+)?)\s*(ms|sec|min|s|m|h|d)\s*"
LONGEST = 30 * 86400
LONGEST_NAME = 512


def text(value: str) -> str:
    if len(value) > 4000:
        raise ValueError("at most 4000 characters")
    if "\0" in value:
        raise ValueError("text with no NUL character")
    return value


def name(value: str) -> str:
    if len(value) > LONGEST_NAME or not value.isprintable():
        raise ValueError(f"a name of at most {LONGEST_NAME} printable characters")
    return value


def version(value: str) -> str:
    return "" if value in (UNLABELLED, words.label("")) else name(value)


def duration(value: str) -> float:
    written = value.lower() + "s" * bool(re.fullmatch(r"[\d.]+", value))
    if not re.fullmatch(f"(?:{_PART})+", written):
        raise ValueError("a duration such as 90s, 2m, 1h or plain seconds")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, written))
    if seconds > LONGEST:
        raise ValueError("30 days at most")
    return seconds


def switch(value: str) -> bool:
    if value.lower() not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise ValueError("true or false")
    return value.lower() in ("true", "1", "yes", "on")


def count(value: str) -> int:
    if not re.fullmatch(r"\d{1,6}", value) or int(value) < 1:
        raise ValueError("a whole number, 1 or more")
    return int(value)


def number(value: str) -> float:
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value) or not math.isfinite(float(value)):
        raise ValueError("a number such as 5 or 0.5")
    return float(value)


def weight(value: str) -> float:
    found = number(value)
    if not 0 <= found <= MAX_WEIGHT or round(found, 2) != found:
        raise ValueError(f"a number from 0 to {MAX_WEIGHT}, with two decimals at most")
    return abs(found)


def percent(value: str) -> int:
    digits = value.removesuffix("%").strip()
    if not re.fullmatch(r"\d{1,3}", digits) or not 1 <= int(digits) <= 100:
        raise ValueError("a whole percentage from 1 to 100")
    return int(digits)


def batch(value: str) -> tuple[int, bool]:
    """The number, and whether it is a percentage."""
    try:
        return (percent(value), True) if value.endswith("%") else (count(value), False)
    except ValueError:
        raise ValueError("a number of instances such as 2, or a share from 1% to 100%") from None


def rate(value: str) -> float:
    """A fraction. A bare 1 could be 1% or 100%, so from there on the sign is needed."""
    found = number(value.removesuffix("%").strip()) / (100 if value.endswith("%") else 1)
    if not 0 <= found < 1:
        raise ValueError("a percentage with its sign, such as 5%, or a fraction below 1, such as 0.05")
    return found


def increase(value: str) -> float:
    """A rate that may pass 100%: 200% is three times as much."""
    if value.endswith("%") and (found := number(value.removesuffix("%").strip()) / 100) >= 1:
        return found
    return rate(value)


def servers(value: str) -> tuple[str, ...]:
    return parse_servers(value)


def address(value: str) -> tuple[str, int]:
    host, _, port = value.replace("\N{FULLWIDTH COLON}", ":").rpartition(":")
    if (
        not re.fullmatch(r"[\w.:%-]+|\[[\w.:%-]+\]", host)
        or not re.fullmatch(r"\d{1,5}", port)
        or int(port) > 65535
    ):
        raise ValueError("IP:PORT, such as 10.0.0.5:8080 or [2001:db8::5]:8080")
    return host.strip("[]"), int(port)


def url_path(value: str) -> str:
    if "://" in value or not value.isprintable():
        raise ValueError("a path such as /actuator/health; the host is each instance's own")
    return "/" + value.removeprefix("/")


def url(value: str) -> str:
    if not re.match(r"https?://[^\s/]", value):
        raise ValueError("a URL that begins with http:// or https://")
    try:
        split_url(value)
    except ValueError as error:
        raise ValueError(f"a URL, but {error}") from None
    return value


def output(value: str) -> str:
    if value.lower() not in ("text", "json"):
        raise ValueError("text or json")
    return value.lower()
