"""The command line: a module per verb, which parses, calls, and hands the result to output."""

import importlib
import os
import re
import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from nacosctl import __version__
from nacosctl.errors import BadUsage, Failure
from nacosctl.output.screen import Screen

if TYPE_CHECKING:
    from nacosctl.cli.verb import Verb

# A verb's module is loaded only when the verb is used, so the overview is here.
COMMANDS = {
    "status": "Show what serves, who calls it, and what to run next.",
    "list": "List the instances, offline ones too.",
    "preview": "Let only calls with a secret header reach the new version.",
    "promote": "Switch all calls to the new version.",
    "roll": "Replace the instances in place, a batch at a time.",
    "rollback": "Undo the last release.",
    "online": "Put a version or single instances online.",
    "offline": "Take a version or single instances offline.",
    "weight": "Set the Nacos weight.",
    "wait": "Wait until a version is ready, or drained.",
    "retire": "Check that the old version may be powered off.",
    "history": "Show who switched what, when and why.",
    "guard": "Repair drift until stopped.",
    "doctor": "Check the set-up, and print each fix.",
    "unlock": "Free a service's lease.",
    "forget": "Delete a service's record.",
}
_MODULES = {"list": "listing"}
_EXAMPLES = """\b
Examples:
  export NACOS_SERVER_ADDR=10.0.0.5:8848 NACOSCTL_SERVICE=orders
  nacosctl status
  nacosctl promote --version v2
  nacosctl rollback
  nacosctl promote -h
"""


def load(name: str) -> "Verb":
    verb: Verb = importlib.import_module(f"nacosctl.cli.commands.{_MODULES.get(name, name)}").VERB
    return verb


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print nacosctl's own version.")] = False,
) -> None:
    """Blue/green traffic switching for services on Nacos.

    Options go after the command.
    """
    if context.invoked_subcommand is None:
        context.obj.say(f"nacosctl {__version__}" if version else context.get_help())
    elif version:
        raise BadUsage(
            "Options go after the command.", f"Write: nacosctl {context.invoked_subcommand} --version VERSION"
        )


def _app(arguments: list[str]) -> typer.Typer:
    # A shell that asks for completions passes the line in a variable.
    line = os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS", "")
    typed = [*arguments, *line.split()]
    app = typer.Typer(
        add_completion=not (arguments and arguments[0] in COMMANDS),
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback(invoke_without_command=True, epilog=_EXAMPLES)(_root)
    for name, summary in COMMANDS.items():
        if name in typed:
            load(name).add_to(app, summary)
        else:
            app.command(name, short_help=summary)(lambda: None)
    return app


def run(arguments: list[str]) -> int:
    # InstanceEntry before parsing, so that a usage error is a JSON document too.
    screen = Screen(
        as_json=bool(re.search(r"(^|\0)(-o\0?|--output[=\0])\s*json\s*(\0|$)", "\0".join(arguments), re.I))
    )
    try:
        stopped = _app(arguments)(arguments, prog_name="nacosctl", standalone_mode=False, obj=screen)
    except SystemExit as answered:  # completion
        return int(answered.code or 0)
    except typer.TyperException as error:
        verb = next((word for word in arguments if word in COMMANDS), "")
        early = "Options go after the command. " if verb and arguments[0] != verb else ""
        return screen.close(
            BadUsage(error.format_message(), f"{early}See: nacosctl {verb} --help".replace("  ", " "))
        )
    except Failure as failure:
        return screen.close(failure)
    except Exception as bug:
        return screen.crash(bug)
    return stopped or screen.close()


def main() -> NoReturn:
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # its own CLI, which it loads if it can
    os._exit(run(sys.argv[1:]))  # a cancelled request may still be hanging; all output is flushed
