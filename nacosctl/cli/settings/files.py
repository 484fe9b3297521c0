"""The project's nacosctl.toml and the user's own."""

import difflib
import os
import re
import sys
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nacosctl import words
from nacosctl.cli.settings.table import SPECS, flag_of
from nacosctl.errors import BadUsage
from nacosctl.protocol import placeholder

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FILE_NAME = "nacosctl.toml"
LARGEST = 2**20
# a.b.c... The parser's memory grows with the square of such a key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32}""")
_ONE_A_LINE = 'Write one key = value on each line, with text in straight quotes: timeout = "90s".'
_SECRETS = {
    "password": "Set NACOS_PASSWORD, or name a password_file.",
    "secret_key": "Set NACOS_SECRET_KEY, or name a secret_key_file.",
    "security_token": "Set NACOS_SECURITY_TOKEN.",
}
_PLURALS = {"services": "service", "servers": "server"}


@dataclass(frozen=True, eq=False)
class Layer:
    """Settings from one place, still as text."""

    values: dict[str, list[str]]
    sources: dict[str, str]  # where each came from, for messages


@dataclass(frozen=True)
class SettingsFile:
    top: Layer
    contexts: dict[str, Layer] = field(default_factory=dict)


def settings_files() -> list[SettingsFile]:
    """The project's first."""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    paths = [_project_file(), Path(home, "nacosctl", FILE_NAME)]
    return [_read(path) for path in paths if path and os.path.exists(path)]


def _project_file() -> Path | None:
    try:
        here = Path.cwd()
    except OSError as error:
        raise BadUsage(f"Cannot look for {FILE_NAME} in the working folder: {error.strerror}.") from None
    for folder in (here, *here.parents):
        if os.path.exists(folder / FILE_NAME):
            return folder / FILE_NAME
        if os.path.exists(folder / ".git"):
            break
    return None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST:
            raise BadUsage(f"{path} is larger than 1 MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadUsage(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise BadUsage(f"Cannot read {path}: {error.strerror}.") from None


def _read(path: Path) -> SettingsFile:
    content = read_text(path)
    too_deep = BadUsage(f"{path} is nested too deeply.", _ONE_A_LINE)
    if _DEEP_KEY.search(content):
        raise too_deep
    try:
        return _parse(path, content)
    except RecursionError:
        raise too_deep from None
    except ValueError:  # Python converts no more than 4,300 digits
        raise BadUsage(f"{path} has a number that is too long.") from None


def _parse(path: Path, content: str) -> SettingsFile:
    try:
        table = tomllib.loads(content, parse_float=str)  # 1.10 is not 1.1
    except tomllib.TOMLDecodeError as error:
        raise BadUsage(
            f"{path} is not valid TOML: {_short(str(error), 200)}.", _syntax_hint(content, str(error))
        ) from None
    contexts = table.pop("contexts", {})
    if not isinstance(contexts, dict) or not all(isinstance(context, dict) for context in contexts.values()):
        raise BadUsage(f"{path}: 'contexts' holds one table for each context.", "Write [contexts.prod].")
    if nested := [name for name, context in contexts.items() if "context" in context]:
        raise BadUsage(
            f"{path}: 'context' stands inside [contexts.{nested[0]}].",
            "Move it above the first [contexts...] line.",
        )
    return SettingsFile(
        _layer(path, table), {name: _layer(path, context) for name, context in contexts.items()}
    )


def _syntax_hint(content: str, error: str) -> str:
    """The line is not quoted, since it may hold a secret."""
    place = re.search(r"line (\d+), column (\d+)", error)
    line = content.split("\n")[int(place[1]) - 1] if place else ""
    found = line[int(place[2]) - 1 :][:1] if place else ""
    if not found.isascii() and not found.isalnum():
        return (
            f"It has a {unicodedata.name(found, 'control character').lower()} there: type it again in ASCII."
        )
    if line.startswith("```"):
        return "Remove the ``` lines, which came with it from a web page."
    if unfilled := placeholder.unfilled(line[int(place[2]) - 1 :] if place else "", private=True):
        return f"That line holds {unfilled}. {placeholder.HINT}"
    if "overwrite" in error or "twice" in error:
        return "That is set twice."
    if "\\" in line:
        return "Put text with backslashes in single quotes."
    return _ONE_A_LINE


def _short(text: str, most: int = 80) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}...{text[-most // 2 :]}"


def _layer(path: Path, table: dict[str, Any]) -> Layer:
    layer = Layer({}, {})
    for key, value in table.items():
        if isinstance(value, dict):
            raise BadUsage(
                f"{path}: there is no table '{_short(key)}'.",
                "Settings stand at the top of the file, or under [contexts.NAME].",
            )
        name = _setting_name(path, key)
        items = value if isinstance(value, list) else [value]
        if name in layer.values:
            raise BadUsage(f"{path} sets '{name}' twice.")
        if not all(isinstance(item, str | int) for item in items):
            raise BadUsage(f"{path}: '{key}' must be text in quotes, a number, or true or false.")
        texts = [str(item).lower() if isinstance(item, bool) else str(item).strip() for item in items]
        if any("\0" in text for text in texts):
            raise BadUsage(f"{path}: '{key}' has a NUL character.")
        if SPECS[name].is_path:
            texts = [str(path.parent / os.path.expanduser(text)) for text in texts if text]
        if name == "namespace" and texts == [""]:
            texts = ["public"]  # Nacos's own spelling of it; unset would let another namespace through
        if any(texts) or (value == [] and SPECS[name].many):
            layer.values[name] = [text for text in texts if text]
            layer.sources[name] = f"'{key}' in {path}"
    return layer


def _setting_name(path: Path, key: str) -> str:
    name = key.strip().lower().replace("-", "_")
    name = _PLURALS.get(name, name)
    if name in _SECRETS:
        raise BadUsage(f"{path} may not hold a {name.replace('_', ' ')}.", _SECRETS[name])
    if name in SPECS and not SPECS[name].stored:
        raise BadUsage(
            f"{path}: '{key}' differs from run to run, so it is no setting.", f"Pass {flag_of(name)}."
        )
    if name not in SPECS:
        known = [name for name, spec in SPECS.items() if spec.stored]
        near = difflib.get_close_matches(_short(name), [*known, "contexts"], 1)
        hint = f"Did you mean '{near[0]}'?" if near else f"Settings: {words.listed(known, 40)}."
        raise BadUsage(f"{path}: there is no setting '{_short(key)}'.", hint)
    return name
