"""Standard output and standard error, for one command."""

from __future__ import annotations

import json
import re
import shlex
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from nacosctl import words
from nacosctl.errors import Failure
from nacosctl.output import text
from nacosctl.output.progress import LogProgress, TerminalProgress
from nacosctl.output.result import Block, Command, Json, Result, View
from nacosctl.output.stream import Stream, console_for

if TYPE_CHECKING:
    from nacosctl.model.registry import Service
    from nacosctl.nacos.client import Nacos

SCHEMA = 1
_DURATION = re.compile(r"\b(\d+[dhms])+\b")


class Screen:
    def __init__(self, as_json: bool) -> None:
        self.result = Result()
        self.scope_flags: dict[str, list[str]] = {}
        self.as_json = as_json
        # Each gets the final document, and returns what went wrong, if anything.
        self.followers: list[Callable[[Json], str]] = []
        self._stdout, self._stderr = Stream(sys.stdout), Stream(sys.stderr)  # type: ignore[arg-type]
        self._out, self._err = console_for(self._stdout), console_for(self._stderr)
        live = self._stderr.isatty() and not self._err.is_dumb_terminal
        self.progress = TerminalProgress(self._err) if live else LogProgress(self._err)
        self._shown = ""

    def keep_secret(self, secret: str) -> None:
        """Should a server or a gate's command echo it. A short one would mask innocent words."""
        if len(secret) >= 8:
            self._stderr.secrets.append(secret)
            self._stdout.secrets += [secret, json.dumps(secret)[1:-1]]

    def masked(self, message: str) -> str:
        return self._stdout.masked(message)

    def say(self, message: str) -> None:
        self._stdout.write(message + "\n")

    def announce(self, nacos: Nacos, services: Sequence[Service], dry_run: bool) -> None:
        groups = words.listed(dict.fromkeys(service.group for service in services))
        server = f"{nacos}, namespace {nacos.namespace}" + "," * bool(services)
        what = f"group {groups}, service {words.listed(service.name for service in services)}" * bool(
            services
        )
        parts = list(filter(None, [server, " ".join(filter(None, [what, "(dry run)" * dry_run]))]))
        lines = [" ".join(parts)] if len(" ".join(parts)) <= self._err.width else parts
        self._print(self._err, [text.plain(line, "dim") for line in lines])

    def refresh(self) -> None:
        """Show the result now: in a terminal in place of the last, in a log if more than the time has changed."""
        self.progress.close()
        with self._out.capture() as captured:
            self._print(self._out, self.result.blocks(self._view()))
        self.result, view = Result(), captured.get()
        if self._stdout.isatty() and not self._out.is_dumb_terminal:
            rows = view.splitlines()
            if len(rows) >= (height := self._out.height):
                rows[height - 2 :] = [f"and {len(rows) - height + 2} more lines"]
            # Written over the last view, since clearing the screen first would flicker.
            self._stdout.write("\x1b[H" + "".join(f"\x1b[2K{row}\n" for row in rows) + "\x1b[J")
        elif _DURATION.sub("", view) != _DURATION.sub("", self._shown):
            self._stdout.write("\n" * bool(self._shown) + f"--- {words.moment(time.time())}\n{view}")
        self._shown = view

    def close(self, failure: Failure | None = None) -> int:
        self.progress.close()
        document = {"schema": SCHEMA, "ok": not failure, **self.result.document}
        if failure:
            document |= {"message": None, "error": self._error_json(failure)}
        if not self.as_json:
            self._print(
                self._out, [*self.result.blocks(self._view()), *(() if failure else self.result.conclusion())]
            )
        elif failure or self.result.document:
            self.say(text.defused(json.dumps(document, indent=2, default=self.command_line)))
        # Ctrl-C is how a watch ends.
        if failure and not (self._shown and failure.code == "cancelled"):
            self._print(self._err, self._error_blocks(failure))
        for follower in self.followers:
            self._follow(follower, document)
        return failure.exit_code if failure else 0

    def _follow(self, follower: Callable[[Json], str], document: Json) -> None:
        try:
            fault = follower(document)
        except Exception as error:  # the switch stands, so its exit code must too
            fault = f"The result could not be passed on: {type(error).__name__}."
        if fault:
            self._print(self._err, [Text.assemble(("Warning: ", "yellow"), text.plain(fault))])

    def crash(self, bug: Exception) -> int:
        self.progress.close()
        self._stderr.write("".join(traceback.format_exception(bug)))
        return self.close(
            Failure(
                f"This is a bug in nacosctl: {bug!r}",
                "Please report it. To see where things stand:",
                ["status"],
            )
        )

    def command_line(self, command: Command) -> str:
        flags = {
            **self.scope_flags,
            **({"service": ["--service", str(command.service)]} if command.service else {}),
        }
        flags = {name: given for name, given in flags.items() if f"--{name}" not in command.arguments}
        arguments = ["nacosctl", *command.arguments, *(word for given in flags.values() for word in given)]
        # shlex would quote every Chinese name.
        return " ".join(word if re.fullmatch(r"[\w.-]+", word) else shlex.quote(word) for word in arguments)

    def _view(self) -> View:
        return View(self._stdout.isatty() and self._out.encoding.startswith("utf"), self._out.width)

    def _error_json(self, failure: Failure) -> Json:
        command = self.command_line(Command(failure.run)) if failure.run else ""
        hint = f"{failure.advice} {command}".strip()
        return {"code": failure.code, "message": failure.message, "hint": hint}

    def _error_blocks(self, failure: Failure) -> Iterable[Block]:
        yield Text.assemble(
            ("Error: ", "bold red"), text.literal(failure.message, lines=True).replace("\n", "\n       ")
        )
        if failure.advice:
            yield text.plain(failure.advice)
        if failure.run:
            yield Command(failure.run)

    def _print(self, console: Console, blocks: Iterable[Block]) -> None:
        blocks = list(blocks)
        explained = [block for block in blocks if isinstance(block, Command) and block.why]
        column = max((self._command_text(command).cell_len + 2 for command in explained), default=0)
        beside = all(column + text.plain(f"# {one.why}").cell_len <= console.width for one in explained)
        for block in blocks:
            if not isinstance(block, Command):
                console.print(block, crop=False)
                continue
            line = self._command_text(block)
            if block.why:
                line.append(" " * (column - line.cell_len) if beside else "\n" + " " * (len(block.lead) + 2))
                line.append(text.plain(f"# {block.why}", "dim"))
            # On one line whatever the width, so that it can be copied.
            console.print(line, soft_wrap=True)

    def _command_text(self, command: Command) -> Text:
        return Text.assemble((command.lead, "bold dim"), text.plain(self.command_line(command), "bold"))
