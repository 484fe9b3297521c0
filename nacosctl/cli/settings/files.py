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

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FILE_NAME = "nacosctl.toml"
LARGEST = 2**20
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
    for folder in (Path.cwd(), *Path.cwd().parents):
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
    try:
        table = tomllib.loads(content, parse_float=str)  # 1.10 is not 1.1
    except tomllib.TOMLDecodeError as error:
        raise BadUsage(f"{path} is not valid TOML: {error}.", _syntax_hint(content, str(error))) from None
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
    if "overwrite" in error or "twice" in error:
        return "That is set twice."
    if "\\" in line:
        return "Put text with backslashes in single quotes."
    return 'Write one key = value on each line, with text in straight quotes: timeout = "90s".'


def _layer(path: Path, table: dict[str, Any]) -> Layer:
    layer = Layer({}, {})
    for key, value in table.items():
        if isinstance(value, dict):
            raise BadUsage(
                f"{path}: there is no table '{key}'.",
                "Settings stand at the top of the file, or under [contexts.NAME].",
            )
        name = _setting_name(path, key)
        items = value if isinstance(value, list) else [value]
        if name in layer.values:
            raise BadUsage(f"{path} sets '{name}' twice.")
        if not all(isinstance(item, str | int) for item in items):
            raise BadUsage(f"{path}: '{key}' must be text in quotes, a number, or true or false.")
        texts = [str(item).lower() if isinstance(item, bool) else str(item).strip() for item in items]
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
    if name == "password":
        raise BadUsage(f"{path} may not hold a password.", "Set NACOS_PASSWORD, or name a password_file.")
    if name in SPECS and not SPECS[name].stored:
        raise BadUsage(
            f"{path}: '{key}' differs from run to run, so it is no setting.", f"Pass {flag_of(name)}."
        )
    if name not in SPECS:
        known = [name for name, spec in SPECS.items() if spec.stored]
        near = difflib.get_close_matches(name, [*known, "contexts"], 1)
        hint = f"Did you mean '{near[0]}'?" if near else f"Settings: {words.listed(known, 40)}."
        raise BadUsage(f"{path}: there is no setting '{key}'.", hint)
    return name
