"""Turning a function of one `Call` into a command with options from the settings table."""

import inspect
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import typer

from nacosctl.cli import reporting
from nacosctl.cli.call import Call
from nacosctl.cli.completion import completer
from nacosctl.cli.settings.resolve import resolve
from nacosctl.cli.settings.table import SPECS, WHERE, WHO, flag_of
from nacosctl.cli.signals import cancellable
from nacosctl.errors import BadUsage

SHARED = (*WHERE, *WHO, "output", "verbose")
HIDDEN_HELP = "Where r-nacos hides an offline instance. Repeatable."


@dataclass(frozen=True)
class Verb:
    name: str
    run: Callable[..., None]  # its docstring is the help
    options: Sequence[str]
    examples: Sequence[str]
    helps: Mapping[str, str] = field(default_factory=dict)  # where an option means something special
    argument: str = ""
    flags_only: Sequence[str] = ()  # settings that were stored with another verb in mind

    def help_of(self, name: str) -> str:
        return self.helps.get(name, SPECS[name].help)

    def add_to(self, app: typer.Typer, summary: str) -> None:
        accepted = (*self.options, *SHARED)

        def entry(context_: typer.Context, **given: Any) -> None:
            if context_.args:
                raise self._stray(context_.args[0])
            positional = [given.pop(self.argument)] if self.argument else []
            flags = {name: ["true"] if value is True else value for name, value in given.items() if value}
            settings = resolve(
                flags, [name for name in accepted if name in flags or name not in self.flags_only]
            )
            call = Call([self.name, *positional], flags, settings, context_.obj)
            call.screen.as_json = settings.output == "json"
            reporting.arrange(call, self.name)
            with cancellable(call.hurry):
                self.run(call, *positional)

        parameters = [_parameter("context_", typer.Context)]
        if self.argument:
            parameters.append(_parameter(self.argument, Annotated[str, typer.Argument(show_default=False)]))
        parameters += [self._option(name) for name in accepted]
        entry.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        entry.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(
            self.name,
            help=inspect.getdoc(self.run),
            short_help=summary,
            epilog="\b\nExamples:\n" + "\n".join(f"  nacosctl {example}" for example in self.examples),
            # So that a negative number gets the message about its range, and a stray word gets `_stray`.
            context_settings={"ignore_unknown_options" if self.argument else "allow_extra_args": True},
        )(entry)

    def _stray(self, word: str) -> BadUsage:
        names = ["instance"] if re.search(r":\d+$", word) else ["to", "version"]
        flags = [flag_of(name) for name in (*names, "service") if name in (*self.options, *SHARED)]
        meant = " or ".join(f"{flag} {shlex.quote(word)}" for flag in flags)
        return BadUsage(f"'{word}' needs an option before it.", f"Did you mean {meant}?")

    def _option(self, name: str) -> inspect.Parameter:
        spec = SPECS[name]
        names = [flag_of(name), *filter(None, [spec.short])]
        help = self.help_of(name) + (f" [{spec.env[0]}]" if spec.env and name not in self.flags_only else "")
        if not spec.metavar:
            return _parameter(
                name, Annotated[bool, typer.Option(*names, help=help, show_default=False)], False
            )
        # Always a list, so that a flag given twice is noticed.
        option = typer.Option(
            *names, help=help, metavar=spec.metavar, show_default=False, autocompletion=completer(name)
        )
        return _parameter(name, Annotated[list[str] | None, option], None)


def _parameter(name: str, annotation: Any, default: object = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
