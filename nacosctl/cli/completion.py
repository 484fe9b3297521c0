"""What the shell offers after an option. It is silent and quick whatever is wrong with Nacos."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterable

import typer

from nacosctl.cli.settings import resolve
from nacosctl.cli.settings.files import settings_files
from nacosctl.cli.settings.table import WHERE, WHO, Settings
from nacosctl.engine.reader import Scope
from nacosctl.errors import Failure
from nacosctl.flows import namespace
from nacosctl.flows.status import survey_of
from nacosctl.model.survey import Member
from nacosctl.nacos.client import Nacos

PATIENCE = 3.0
# A shell puts what is offered into the command line as it is.
_HARMLESS = re.compile(r"\w[\w.:@+/-]*")


def _connect(settings: Settings) -> Nacos:
    return Nacos(settings.server, settings.namespace, resolve.access(settings))


def _services(settings: Settings) -> Iterable[str]:
    found = namespace.services_in(_connect(settings), settings.group)
    return (service.name if settings.group else str(service) for service in found)


def _members(settings: Settings) -> list[Member]:
    nacos = _connect(settings)
    scopes = (Scope(service, settings.version_key) for service in resolve.services(settings))
    return [member for scope in scopes for member in survey_of(nacos, scope).members]


def _versions(settings: Settings) -> Iterable[str]:
    return (member.version for member in _members(settings))


SOURCES: dict[str, Callable[[Settings], Iterable[str]]] = {
    "service": _services,
    "version": _versions,
    "to": _versions,
    "expect_live": _versions,
    "instance": lambda settings: (member.instance.address for member in _members(settings)),
    "cluster": lambda settings: (member.instance.cluster for member in _members(settings)),
    "namespace": lambda settings: _connect(settings).ask(lambda driver: driver.namespaces()),
    "context": lambda settings: (name for file in settings_files() for name in file.contexts),
    "output": lambda settings: ("text", "json"),
}


def completer(name: str) -> Callable[[typer.Context], list[str]] | None:
    def complete(ctx: typer.Context) -> list[str]:
        flags = {key: list(ctx.params[key]) for key in (*WHERE, *WHO) if ctx.params.get(key)}
        found: set[str] = set()

        def look() -> None:
            with contextlib.suppress(Failure):
                found.update(list(SOURCES[name](resolve.resolve(flags, (*WHERE, *WHO)))))

        looking = threading.Thread(target=look, daemon=True)
        looking.start()
        looking.join(PATIENCE)
        return sorted(filter(_HARMLESS.fullmatch, found.copy()))

    return complete if name in SOURCES else None
