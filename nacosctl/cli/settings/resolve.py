"""From flags, variables and files to settings."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from nacosctl import words
from nacosctl.cli.settings import values
from nacosctl.cli.settings.files import Layer, read_text, settings_files
from nacosctl.cli.settings.table import SPECS, Settings, flag_of
from nacosctl.errors import BadUsage
from nacosctl.model.registry import Service
from nacosctl.nacos.network import Access
from nacosctl.protocol import credentials, placeholder
from nacosctl.protocol.address import BadAddress

PASSWORD = "NACOS_PASSWORD"
_SECRET_FILES = {PASSWORD: "password_file", "NACOS_SECRET_KEY": "secret_key_file"}
_MAY_BE_EMPTY = {"namespace": "public", "reason": ""}


def resolve(flags: dict[str, list[str]], accepted: Collection[str]) -> Settings:
    given = Layer(
        {name: _trimmed(name, texts) for name, texts in flags.items()},
        {name: flag_of(name) for name in flags},
    )
    files = settings_files()
    environment = _environment()
    layers = [given, environment, *(file.top for file in files)]
    if chooser := _first(layers, "context"):
        name = str(parse("context", chooser.values["context"], chooser.sources["context"]))
        contexts = [file.contexts[name] for file in files if name in file.contexts]
        if not contexts:
            known = words.listed(other for file in files for other in file.contexts)
            raise BadUsage(
                f"There is no context '{name}' ({chooser.sources['context']}).", f"Contexts: {known}."
            )
        # A context named by a flag is as strong as a flag: a stray variable must not send it to another server.
        at = 1 if chooser is given else 2
        layers[at:at] = contexts
    found: dict[str, Any] = {}
    for name in accepted:
        if layer := _first(layers, name):
            found[name] = parse(name, layer.values[name], layer.sources[name])
    # A secret follows the same order as the rest: the variable beats a file that a weaker place names.
    weaker = layers[layers.index(environment) + 1 :]
    for variable, name in _SECRET_FILES.items():
        if os.environ.get(variable) and _first(layers, name) in weaker:
            found.pop(name, None)
    return Settings(**found)


def _first(layers: list[Layer], name: str) -> Layer | None:
    return next((layer for layer in layers if name in layer.values), None)


def _trimmed(name: str, texts: list[str]) -> list[str]:
    trimmed = [text.strip() or _MAY_BE_EMPTY.get(name) for text in texts]
    if None in trimmed:
        # `rollback --version "$UNSET"` must not turn into a bare rollback.
        raise BadUsage(f"{flag_of(name)} is empty.", "Is a pipeline variable unset?")
    return [text or "" for text in trimmed]


def _environment() -> Layer:
    layer = Layer({}, {})
    for name, spec in SPECS.items():
        for variable in reversed(spec.env):
            if text := os.environ.get(variable, "").strip():
                layer.values[name], layer.sources[name] = [text], variable
    return layer


def parse(name: str, texts: list[str], source: str) -> object:
    spec = SPECS[name]
    if not texts:  # a file's empty list
        return ()
    # Free text may hold anything, and builds do register with an unfilled version label.
    if spec.parse not in (values.text, values.version):
        for text in texts:
            if unfilled := placeholder.unfilled(text, spec.private):
                raise BadUsage(f"{source} holds {unfilled}.", placeholder.HINT)
    if spec.commas:
        joined = ",".join(texts)
        texts = (
            [text for text in re.split("[,\N{FULLWIDTH COMMA}\\s]+", joined) if text]
            if spec.many
            else [joined]
        )
    if not texts or (len(set(texts)) > 1 and not spec.many):
        raise BadUsage(f"{source} takes one value, and has {len(texts)}.")
    parsed = []
    for text in texts:
        try:
            parsed.append(spec.parse(values.text(text)))
        except BadAddress as error:
            raise BadUsage(f"{source}: {error.message}", error.hint) from None
        except ValueError as error:
            shown = "" if spec.private else f", not '{text[:80]}'"
            raise BadUsage(f"{source} must be {error}{shown}.") from None
    return tuple(dict.fromkeys(parsed)) if spec.many else parsed[0]


def services(settings: Settings) -> list[Service]:
    found = []
    for text in settings.service:
        group, marker, name = text.rpartition("@@")
        if marker and (not group or not name or "@@" in group):
            raise BadUsage(f"'{text}' is not a service.", "Write the name alone, or GROUP@@name.")
        found.append(Service(group or settings.group or "DEFAULT_GROUP", name))
    # A process may be registered in several groups, so it is enough that one of its services is in this one.
    if found and settings.group not in (None, *(service.group for service in found)):
        raise BadUsage(
            f"'{settings.service[0]}' is in group {found[0].group}, but the group is set to {settings.group}."
        )
    return list(dict.fromkeys(found))


def access(settings: Settings) -> Access:
    password = os.environ.get(PASSWORD, "")
    if settings.password_file:
        password = read_text(Path(settings.password_file)).removesuffix("\n")
    if settings.username and not password:
        raise BadUsage(
            f"There is no password for '{settings.username}'.", "Set NACOS_PASSWORD, or --password-file."
        )
    given = {
        credentials.ACCESS_KEY: settings.access_key,
        credentials.SECRET_KEY_FILE: settings.secret_key_file,
    }
    try:
        key = credentials.access_key({**os.environ, **given})
    except ValueError as error:
        raise BadUsage(str(error)) from None
    tls = (settings.ca_file, settings.cert_file, settings.key_file)
    return Access(settings.username, password, *tls, key, settings.all_nodes)
