"""docs/commands.md: the text in manual.md, with the commands and settings filled in from the code."""

import inspect
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template

from nacosctl import cli
from nacosctl.cli.settings.table import SPECS, flag_of
from nacosctl.cli.verb import SHARED

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "commands.md"


def page() -> str:
    return Template(Path(__file__).with_suffix(".md").read_text(encoding="utf-8")).substitute(
        overview=_table(("Command", "Does"), ((f"[`{n}`](#{n})", does) for n, does in cli.COMMANDS.items())),
        shared=_table(("Option", "Meaning"), ((_option(name), SPECS[name].help) for name in SHARED)),
        settings=_table(
            ("Flag", "Variable", "Key in a file"),
            (
                (
                    f"`{flag_of(name)}`",
                    ", else ".join(f"`{env}`" for env in spec.env),
                    f"`{name}`" * spec.stored,
                )
                for name, spec in SPECS.items()
                if spec.stored or spec.env
            ),
        ),
        commands="\n\n".join(map(_command, cli.COMMANDS)),
    )


def _command(name: str) -> str:
    verb = cli.load(name)
    examples = "\n".join(f"nacosctl {example}" for example in verb.examples)
    options = _table(("Option", "Meaning"), ((_option(one), verb.help_of(one)) for one in verb.options))
    parts = [f"### {name}", inspect.getdoc(verb.run), f"```sh\n{examples}\n```", options * bool(verb.options)]
    return "\n\n".join(filter(None, parts))


def _option(name: str) -> str:
    spec = SPECS[name]
    return f"`{spec.short}`, " * bool(spec.short) + f"`{f'{flag_of(name)} {spec.metavar}'.strip()}`"


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
