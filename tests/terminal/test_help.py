"""Help needs no server and no sound settings, and the manual says what it says."""

import re
import shlex
import subprocess
import sys

import pytest
import typer

from nacosctl import cli
from testbed import manual


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_each_command_has_help_with_examples(name, capsys, monkeypatch):
    monkeypatch.setenv("NACOS_SERVER_ADDR", "not:an:address")
    assert cli.run([name, "-h"]) == 0
    assert f"Examples:\n    nacosctl {name}" in capsys.readouterr().out


def options_of(name):
    app = typer.Typer()
    cli.load(name).add_to(app, "")
    return {flag for option in typer.main.get_command(app).params for flag in option.opts}


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_examples_use_options_that_exist(name):
    pages = ["docs/pipelines.md", "docs/recipes.md", "docs/output.md", "github-actions.example.yml"]
    written = "\n".join((manual.ROOT / page).read_text() for page in pages)
    lines = [*cli.load(name).examples, *re.findall(rf"nacosctl ({name} [^`|&;\n]*)", written)]
    used = {
        word for line in lines for word in shlex.split(line, comments=True) if re.match(r"--?[a-z]", word)
    }
    assert used <= options_of(name)


def test_the_overview_loads_no_http_client():
    code = "import sys; from nacosctl import cli; cli.run(['--help']); print('httpx' in sys.modules)"
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert all(f"\n  {name} " in shown for name in cli.COMMANDS)
    assert shown.endswith("False\n")


def test_the_manual_is_up_to_date():
    assert manual.PAGE.read_text(encoding="utf-8") == manual.page(), "Run scripts/manual"
