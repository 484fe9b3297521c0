"""Imports point one way."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from nacosctl.model import lifecycle

PACKAGE = Path(__file__).parents[1] / "nacosctl"
LAYERS = [
    "cli",
    "output",
    "flows",
    "gates",
    "engine",
    "store",
    "confirm",
    "nacos",
    "planning",
    "model",
    "protocol",
]
SHARED = {"errors", "words", "clock", "polling", "shell", "__version__"}
MAY_IMPORT = {layer: {*LAYERS[index:], *SHARED} for index, layer in enumerate(LAYERS)}
MAY_IMPORT |= {"protocol": {"protocol"}, "companion": {"companion", "protocol"}}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", [folder.parent.name for folder in PACKAGE.glob("*/__init__.py")])
def test_a_layer_imports_only_those_below_it(layer):
    for file in (PACKAGE / layer).rglob("*.py"):
        names = [name.split(".") for name in imports(file)]
        assert {name[1] for name in names if name[0] == "nacosctl"} <= MAY_IMPORT[layer], file
        assert layer == "output" or not any(name[0] == "rich" for name in names), file


@pytest.mark.parametrize("layer", ["planning", "model"])
def test_a_pure_layer_has_no_clock_chance_or_outside_world(layer):
    pure = {
        "collections",
        "dataclasses",
        "functools",
        "hashlib",
        "ipaddress",
        "itertools",
        "math",
        "re",
        "statistics",
        "typing",
    }
    ours = {"planning", "model", "protocol", "errors", "words"}
    for file in (PACKAGE / layer).rglob("*.py"):
        for top, second, *_ in (f"{name}.".split(".") for name in imports(file)):
            assert second in ours if top == "nacosctl" else top in pure, file
        called = {
            getattr(node.func, "id", "")
            for node in ast.walk(ast.parse(file.read_text()))
            if isinstance(node, ast.Call)
        }
        assert not called & {"open", "print", "input"}, file


def test_no_command_loads_the_sdk_until_it_subscribes():
    modules = [f"nacosctl.cli.commands.{file.stem}" for file in (PACKAGE / "cli/commands").glob("[a-z]*.py")]
    check = (
        f"import sys, {', '.join(modules)}; print('v2' in sys.modules, 'nacosctl.companion' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False False\n"


def test_the_manual_draws_every_transition_and_no_other():
    drawn = re.findall(r"^    (\S+) --> (\S+): (.+)$", (PACKAGE.parent / "docs/record.md").read_text(), re.M)
    coded = [
        (source or "[*]", one.target, event)
        for table in (lifecycle.VERSION, lifecycle.RELEASE, lifecycle.ROLL, lifecycle.STAGE)
        for event, transitions in table.items()
        for one in transitions
        for source in (["any"] if len(one.sources) > len(get_args(lifecycle.VersionState)) else one.sources)
    ]
    assert [
        (source.replace("_", "-"), target.replace("_", "-"), event) for source, target, event in drawn
    ] == coded
