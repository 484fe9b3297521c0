"""Standard output and standard error, for one command."""

import json
import shlex
import sys
import traceback
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from nacosctl import words
from nacosctl.errors import Failure
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.model import Service
from nacosctl.output import text
from nacosctl.output.progress import LogProgress, TerminalProgress
from nacosctl.output.result import Block, Command, Json, Result, View
from nacosctl.output.stream import Stream, console_for

SCHEMA = 1


class Screen:
    def __init__(self, as_json: bool) -> None:
        self.result = Result()
        self.scope_flags: dict[str, list[str]] = {}
        self._as_json = as_json
        self._stdout, self._stderr = Stream(sys.stdout), Stream(sys.stderr)  # type: ignore[arg-type]
        self._out, self._err = console_for(self._stdout), console_for(self._stderr)
        live = self._stderr.isatty() and not self._err.is_dumb_terminal
        self.progress = TerminalProgress(self._err) if live else LogProgress(self._err)
        self._shown: str | None = None

    def keep_secret(self, password: str) -> None:
        """Should a server or a gate's command echo it. A short one would mask innocent words."""
        if len(password) >= 8:
            self._stderr.secrets.append(password)
            self._stdout.secrets += [password, json.dumps(password)[1:-1]]

    def say(self, message: str) -> None:
        self._stdout.write(message + "\n")

    def announce(self, nacos: Nacos, services: Sequence[Service], dry_run: bool) -> None:
        groups = words.listed(dict.fromkeys(service.group for service in services))
        what = (
            f", group {groups}, service {words.listed(service.name for service in services)}"
            if services
            else ""
        )
        line = f"{nacos.product} at {nacos.url}, namespace {nacos.namespace}{what}" + " (dry run)" * dry_run
        self._print(self._err, [text.plain(line, "dim")])

    def refresh(self) -> None:
        """Show the result now, if it has changed, in place of the last."""
        self.progress.close()
        with self._out.capture() as captured:
            self._print(self._out, self.result.blocks(self._view()))
        self.result = Result()
        if captured.get() != self._shown:
            self._stdout.write(
                ("\x1b[H\x1b[2J" if self._stdout.isatty() else "\n" * bool(self._shown)) + captured.get()
            )
            self._shown = captured.get()

    def close(self, failure: Failure | None = None) -> int:
        self.progress.close()
        if not self._as_json:
            self._print(
                self._out, [*self.result.blocks(self._view()), *(() if failure else self.result.conclusion())]
            )
        elif failure or self.result.document:
            document = {"schema": SCHEMA, "ok": not failure, **self.result.document}
            if failure:
                document |= {"message": None, "error": self._error_json(failure)}
            self.say(text.defused(json.dumps(document, indent=2)))
        if failure:
            self._print(self._err, self._error_blocks(failure))
        return failure.exit_code if failure else 0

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
        return shlex.join(
            ["nacosctl", *command.arguments, *(word for given in flags.values() for word in given)]
        )

    def _view(self) -> View:
        return View(self._stdout.isatty() and self._out.encoding.startswith("utf"), self._out.width)

    def _error_json(self, failure: Failure) -> Json:
        command = self.command_line(Command(failure.run)) if failure.run else ""
        return {"code": failure.code, "message": failure.message, "hint": f"{failure.hint} {command}".strip()}

    def _error_blocks(self, failure: Failure) -> Iterable[Block]:
        yield Text.assemble(
            ("Error: ", "bold red"), text.literal(failure.message, lines=True).replace("\n", "\n       ")
        )
        if failure.hint:
            yield text.plain(failure.hint)
        if failure.run:
            yield Command(failure.run)

    def _print(self, console: Console, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if isinstance(block, Command):
                # On one line whatever the width, so that it can be copied.
                console.print(self._command_text(block, console.width), soft_wrap=True)
            else:
                console.print(block, crop=False)

    def _command_text(self, command: Command, width: int) -> Text:
        line = Text.assemble((command.lead, "bold dim"), text.plain(self.command_line(command), "bold"))
        why = text.plain(f"# {command.why}", "dim")
        if not command.why:
            return line
        fits = line.cell_len + 2 + why.cell_len <= width
        return Text.assemble(line, "  " if fits else "\n" + " " * (len(command.lead) + 2), why)
