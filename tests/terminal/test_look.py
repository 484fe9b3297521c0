"""What a terminal shows, and what a pipe gets."""

import contextlib
import io
import os
import pty
import re
import signal
import subprocess
import sys

import pytest
from rich.cells import cell_len
from rich.console import Console

from nacosctl.output import text
from testbed.process import wait_until

ESCAPE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
COLOUR = re.compile(r"\x1b\[(\d+;)*3\d[;m]")


def in_terminal(shop, *arguments, **variables):
    env = {**os.environ, **shop.server.env, **shop.env, "TERM": "xterm", "COLUMNS": "80", **variables}
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "nacosctl", *arguments, "-s", shop.service]
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal
    ) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(reader, 65536):
                shown += chunk
        os.close(reader)
    assert process.returncode == 0, shown
    return shown.decode()


def test_chinese_names_line_up_and_colour_only_repeats_the_words(shop3):
    shop = shop3.add("稳定版", 1, settle=False).add("v2", 2, enabled=False)
    coloured, plain = in_terminal(shop, "status"), in_terminal(shop, "status", NO_COLOR="1")
    assert COLOUR.search(coloured) and not COLOUR.search(plain)
    assert ESCAPE.sub("", coloured) == ESCAPE.sub("", plain)

    lines = ESCAPE.sub("", plain).splitlines()
    rows = zip(lines[3:6], ("STATE", "live", "new"), strict=True)
    assert len({cell_len(line[: line.index(word)]) for line, word in rows}) == 1
    assert max(map(cell_len, lines)) <= 80


def test_a_live_wait_ends_with_the_result_and_gives_the_cursor_back(shop3):
    shown = in_terminal(shop3.blue_green(), "promote", "--assume-after", "1")
    assert "Waiting for consumers" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")
    assert ESCAPE.sub("", shown).splitlines()[-1].startswith("v2 serves all calls")


def test_a_pipe_gets_plain_whole_lines_in_any_locale(shop3):
    label = "灰度-[bold]" + "x" * 200 + "\x1b[31m"
    shop3.add(label, 1)
    shown = shop3("status", as_json=False, env={"COLUMNS": "40"}).stdout
    assert label.replace("\x1b", "\\x1b") in shown and "\x1b" not in shown
    assert "\\u7070\\u5ea6" in shop3("status", as_json=False, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_a_service_that_does_not_exist_gets_an_error_and_no_empty_table(shop3):
    assert shop3("status", as_json=False, code=4).stdout == ""


def test_a_watch_in_a_pipe_shows_a_change_and_ends_quietly(shop3):
    watch = shop3.blue_green().start("status", "--watch", as_json=False)
    wait_until(lambda: "promote --version v2" in watch.stdout, "the first view")
    shop3("promote")
    wait_until(lambda: "v2 replaced v1;" in watch.stdout, "the view after the release")
    watch.process.send_signal(signal.SIGTERM)
    assert "Error" not in watch.wait(143).stderr


ROW = (
    "order-history-consumer",
    "[2001:db8::5]:8080",
    "Spring Cloud 2023",
    "it has no companion, so its cache may be stale",
)


@pytest.mark.parametrize("width", [40, 60, 80, 160])
def test_a_table_fits_and_breaks_prose_before_names(width):
    console = Console(file=io.StringIO(), width=width)
    console.print(text.table(("CONSUMER", "ADDRESS", "STACK", "NOTE"), [ROW]), crop=False)
    shown = console.file.getvalue()
    assert max(map(cell_len, shown.splitlines())) <= width
    assert ROW[1] in shown and "…" not in shown
    assert (ROW[0] in shown) == (width >= 60)
    assert (ROW[2] in shown) == (ROW[3] in shown) == (width == 160)
