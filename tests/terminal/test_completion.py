"""Completion, through bash and the script that nacosctl gives it."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from testbed import tools
from testbed.cache import require
from testbed.process import wait_until

TAB = """
eval "$(_NACOSCTL_COMPLETE=source_bash nacosctl 2>/dev/null)"
COMP_WORDS=(nacosctl "$@") COMP_CWORD=$#
_nacosctl_completion nacosctl
echo "${COMPREPLY[@]}"
"""


def offered(line, env, cwd):
    env = {**os.environ, **env, "PATH": tools.path_with(Path(sys.executable).parent)}
    command = [require("bash", "Completion"), "-c", TAB, "bash", *line.split(" ")]
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    return done.stdout.split()


def test_commands_options_and_contexts_need_no_server(tmp_path):
    (tmp_path / "nacosctl.toml").write_text("[contexts.prod]\n[contexts.qa]")
    assert offered("ro", {}, tmp_path) == ["roll", "rollback"]
    assert offered("promote --exp", {}, tmp_path) == ["--expect-live"]
    assert offered("status --context ", {}, tmp_path) == ["prod", "qa"]


def test_services_and_versions_come_from_nacos(shops, nacos3, service, tmp_path):
    shop = shops(nacos3, service, group=service).blue_green().add("灰度", 5).add("two words", 6)
    env = nacos3.env | {"NACOS_GROUP": service}

    def answer(line, **more):
        # On a busy machine completion may give up, as it should.
        return wait_until(lambda: offered(line, env | more, tmp_path), "completions", 120)

    assert answer("status -s ") == [service]
    assert answer(f"promote -s {shop.service} --version ") == ["v1", "v2", "灰度"]
    assert answer("rollback --to v", NACOSCTL_SERVICE=service) == ["v1", "v2"]


def test_a_server_that_does_not_answer_offers_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        env = {"NACOS_SERVER_ADDR": f"127.0.0.1:{deaf.getsockname()[1]}"}
        assert offered("status -s ", env, tmp_path) == []
