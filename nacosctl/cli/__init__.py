"""The command line: a module per verb, which parses, calls, and hands the result to output."""

import os
import re
import sys
import threading
from typing import Annotated, NoReturn

import typer

from nacosctl import __version__
from nacosctl.cli import (
    forget,
    guard,
    history,
    listing,
    offline,
    online,
    promote,
    retire,
    rollback,
    status,
    unlock,
    wait,
    weight,
)
from nacosctl.errors import BadUsage, Failure
from nacosctl.output.screen import Screen

VERBS = [
    module.VERB
    for module in (
        status,
        listing,
        promote,
        rollback,
        online,
        offline,
        weight,
        wait,
        retire,
        history,
        guard,
        unlock,
        forget,
    )
]


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print nacosctl's own version.")] = False,
) -> None:
    """Blue/green traffic switching for services on Nacos. Options go after the command."""
    if context.invoked_subcommand is None:
        context.obj.say(f"nacosctl {__version__}" if version else context.get_help())
    elif version:
        raise BadUsage(
            "Options go after the command.", f"Write: nacosctl {context.invoked_subcommand} --version VERSION"
        )


def _app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback(invoke_without_command=True)(_root)
    # Building a command takes a few milliseconds, so only the one that is called is built.
    for verb in [verb for verb in VERBS if [verb.name] == arguments[:1]] or VERBS:
        verb.add_to(app)
    return app


def run(arguments: list[str]) -> int:
    # Known before parsing, so that a usage error is a JSON document too.
    screen = Screen(
        as_json=bool(re.search(r"(^|\0)(-o\0?|--output[=\0])\s*json\s*(\0|$)", "\0".join(arguments), re.I))
    )
    try:
        stopped = _app(arguments)(arguments, prog_name="nacosctl", standalone_mode=False, obj=screen)
        return stopped or screen.close()
    except typer.TyperException as error:
        verb = next((verb.name for verb in VERBS if verb.name in arguments), "")
        early = "Options go after the command. " if verb and arguments[0] != verb else ""
        return screen.close(
            BadUsage(error.format_message(), f"{early}See: nacosctl {verb} --help".replace("  ", " "))
        )
    except Failure as failure:
        return screen.close(failure)
    except Exception as bug:
        return screen.crash(bug)


def main() -> NoReturn:
    code = run(sys.argv[1:])
    if threading.active_count() > 1:
        os._exit(code)  # a cancelled request may still be hanging; all output is flushed
    sys.exit(code)
