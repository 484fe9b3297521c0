"""One invocation: its settings, its connection, and where its result goes."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from nacosctl.cli.settings import resolve
from nacosctl.cli.settings.table import REPORTING, SPECS, WHERE, WHO, Settings, flag_of
from nacosctl.confirm.verdict import Policy
from nacosctl.engine.options import Options
from nacosctl.engine.origin import origin
from nacosctl.engine.reader import Scope
from nacosctl.errors import BadUsage
from nacosctl.nacos.client import Nacos
from nacosctl.output.screen import Screen
from nacosctl.planning.releases import ReleaseSettings
from nacosctl.planning.selection import Selection

if TYPE_CHECKING:  # commands that only read start sooner without it
    from nacosctl.engine.rollout import Rollout

DEFAULT_TIMEOUT = 300.0
_NOT_THE_COMMAND = (*WHERE, *WHO, *REPORTING, "output", "verbose", "reason")


class Call:
    def __init__(
        self, verb: list[str], flags: dict[str, list[str]], settings: Settings, screen: Screen
    ) -> None:
        self.settings, self.screen = settings, screen
        self.origin = origin(os.environ)
        self._verb, self._flags = verb, flags
        screen.scope_flags = {name: self._arguments(name) for name in (*WHERE, *WHO) if name in flags}

    @cached_property
    def nacos(self) -> Nacos:
        access = resolve.access(self.settings)
        for secret in access.secrets:
            self.screen.keep_secret(secret)
        log = self.screen.progress.step if self.settings.verbose else None
        return Nacos(self.settings.server, self.settings.namespace, access, log)

    def scopes(self, required: bool = True) -> list[Scope]:
        settings = self.settings
        scopes = [
            Scope(
                service,
                settings.version_key,
                settings.instance,
                watchers=settings.watchers,
                alone=settings.alone,
            )
            for service in resolve.services(settings)
        ]
        if required and not scopes:
            raise BadUsage(
                "No service is named.",
                "Pass --service, set NACOSCTL_SERVICE, or put service in nacosctl.toml. To see those that exist:",
                ["status"],
            )
        return scopes

    def selection(self) -> Selection:
        settings = self.settings
        if settings.version is None and not settings.instance:
            raise BadUsage(
                "Say which instances, with --version VERSION or --instance IP:PORT.", "To see them:", ["list"]
            )
        return Selection(settings.version, settings.instance, settings.cluster)

    def release_settings(self) -> ReleaseSettings:
        return ReleaseSettings(self.origin.pipeline, self.settings.standby)

    def options(self, no_wait: bool = False, warm_up: float = 0) -> Options:
        settings = self.settings
        for other in ("no_wait", "timed_wait"):
            if settings.require_confirmed and getattr(settings, other):
                hint = "To lift it for this run, set NACOSCTL_REQUIRE_CONFIRMED=false."
                raise BadUsage(
                    f"--require-confirmed and {flag_of(other)} contradict each other.",
                    hint * ("require_confirmed" not in self._flags),
                )
        own = [name for name in self._flags if name not in _NOT_THE_COMMAND]
        public = [
            *self._verb,
            *(word for name in own if not SPECS[name].private for word in self._arguments(name)),
        ]
        timeout = (
            DEFAULT_TIMEOUT + (settings.assume_after or 0) if settings.timeout is None else settings.timeout
        )
        return Options(
            command=shlex.join(public),
            again=() if any(SPECS[name].private for name in own) else tuple(public),
            origin=self.origin,
            timeout=timeout,
            policy=Policy(
                settings.assume_after,
                settings.require_confirmed,
                settings.timed_wait,
                settings.no_wait or no_wait,
                settings.watchers,
            ),
            reason=settings.reason[:300],
            force=settings.force,
            dry_run=settings.dry_run,
            no_record=settings.no_record,
            switch_expiry=settings.switch_expiry,
            expect_live=settings.expect_live,
            warm_up=warm_up,
        )

    def announce(self, scopes: list[Scope]) -> None:
        self.screen.announce(self.nacos, [scope.service for scope in scopes], self.settings.dry_run)

    @contextlib.contextmanager
    def rollout(self, no_wait: bool = False, warm_up: float = 0) -> Iterator["Rollout"]:
        from nacosctl.engine.rollout import Rollout
        from nacosctl.output.outcome import outcome

        scopes, options = self.scopes(), self.options(no_wait, warm_up)
        self.announce(scopes)
        rollout = Rollout(self.nacos, scopes, options, self.screen.progress)
        try:
            with rollout.accounted():
                yield rollout
        finally:
            self.screen.result = outcome(rollout)

    def _arguments(self, name: str) -> list[str]:
        flag = flag_of(name)
        return [
            word for text in self._flags[name] for word in ((flag, text) if SPECS[name].metavar else (flag,))
        ]

    def hurry(self) -> None:
        if "nacos" in self.__dict__:
            self.nacos.hurry()
