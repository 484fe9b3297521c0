"""The playbook and the hooks of docs/rolling-updates.md, as they are printed there."""

import json
import os
import re
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from testbed import python
from testbed.load import Load
from testbed.ports import free_port
from testbed.process import Process, wait_until
from testbed.registry import Registry
from testbed.together import together

PAGE = (Path(__file__).parents[2] / "docs/rolling-updates.md").read_text()
TOOLS = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def recipe(name, folder):
    (text,) = (block for block in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if f"# {name}" in block)
    (folder / name).write_text(text)
    return folder / name


def test_the_playbook_replaces_each_host_in_turn_with_no_failed_call(nacos3, service, tmp_path):
    old = [python.provider(nacos3, service, "1.0", build="old") for _ in range(2)]
    local = {"ansible_host": "127.0.0.1", "ansible_connection": "local"}
    hosts = {f"host{number}": local | {"own_port": app.port} for number, app in enumerate(old)}
    (tmp_path / "hosts.json").write_text(json.dumps({"orders": {"hosts": hosts}}))
    ours = {
        "service": service,
        "port": "{{ own_port }}",
        "update": f"touch {tmp_path}/{{{{ port }}}}",
        "warm_up": "1s",
        "ansible_python_interpreter": sys.executable,
    }
    command = ["ansible-playbook", "-i", "hosts.json", "-e", json.dumps(ours), recipe("roll.yml", tmp_path)]
    own_files = {
        "ANSIBLE_HOME": str(tmp_path),
        "ANSIBLE_REMOTE_TMP": str(tmp_path),
        "ANSIBLE_PIPELINING": "1",
    }
    env = nacos3.env | TOOLS | own_files | {"LC_ALL": "C.UTF-8"}
    registry, addresses = Registry(nacos3), {app.address for app in old}

    def online():
        return {address for address, row in registry.instances(service).items() if row["enabled"]}

    with (
        together(*old, python.consumer(nacos3, service)) as (*_, consumer),
        Load(consumer.url, rate=10) as load,
        Process(command, env=env, cwd=tmp_path) as play,
        ExitStack() as new,
    ):
        for app in old:
            wait_until((tmp_path / str(app.port)).exists, "the update", 180, process=play)
            time.sleep(3)  # the update has returned, and the old process is still registered
            assert online() == addresses - {app.address}
            app.stop()
            restarted = python.provider(nacos3, service, "1.0", build="new", port=app.port, enabled=False)
            new.push(restarted.start())
        assert play.wait(180) == 0, play.tail()
        assert online() == addresses
        assert [one.build for one in python.provider_reports(nacos3, service).values()] == ["new", "new"]
        load.wait_for(10)
        load.stop()
    assert [call.body for call in load.calls if not call.ok] == []


def test_the_hooks_tell_a_new_process_without_the_companion_by_its_connection(
    nacos3, service, tmp_path, nacosctl
):
    port, registry = free_port(), Registry(nacos3)
    address = f"127.0.0.1:{port}"
    env = nacos3.env | TOOLS | {"NACOSCTL_SERVICE": service, "NACOSCTL_ASSUME_AFTER": "0", "ADDRESS": address}

    def hook(name):
        with Process(["sh", "-e", recipe(name, tmp_path)], env=env) as script:
            assert script.wait(180) == 0, script.tail()

    registry.register(service, "127.0.0.1", free_port(), version="1.0")
    with python.stock_provider(nacos3, service, "1.0", port=port):
        wait_until(lambda: len(registry.instances(service)) == 2, "both instances")
        hook("before-stop.sh")
        early = nacosctl(nacos3, service, "wait", "--instance", address, "--ready", "--timeout", "2", code=6)
        assert "is still the old process" in early.error
    with python.stock_provider(nacos3, service, "1.0", port=port):
        hook("after-start.sh")
        assert registry.instances(service)[address]["enabled"]
