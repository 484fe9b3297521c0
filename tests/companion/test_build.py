"""The id that tells builds apart."""

import os
import subprocess
import sys

import pytest

from nacosctl.companion.provider.build import build_id

FILES = {
    "main.py": "import os, helpers\nfrom shop.registry import build\nprint(build)\n",
    "helpers.py": "def late():\n    import pricing.rules\n",
    "pricing/rules.py": "RATE = 1\n",
    "shop/__init__.py": "",
    "shop/registry.py": "from nacosctl.companion.provider.build import running_build\nbuild = running_build()\n",
    "shop/views/orders.py": "TEXT = 'old'\n",
    "shop/settings.py": "HOST = 'a'\n",
}


def deploy(folder, changes=None):
    for name, text in (FILES | (changes or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "main.py",
        "helpers.py",
        "pricing/rules.py",
        "shop/views/orders.py",
        "shop/new.py",
        "shop/confirm.py",
        "requirements.txt",
    ],
)
def test_a_change_to_the_applications_code_is_another_build(tmp_path, name):
    old, new = deploy(tmp_path / "a"), deploy(tmp_path / "b", {name: FILES.get(name, "") + "x = 2\n"})
    assert build_id(old, {"main"}) != build_id(new, {"main"})


def test_what_differs_between_hosts_or_restarts_is_the_same_build(tmp_path):
    other_host = {
        "shop/settings.py": "HOST = 'b'\n",
        "shop/local_overrides.py": "DEBUG = True\n",
        "shop/config/production.py": "WORKERS = 9\n",
        "shop/views/orders.py": "TEXT = 'old'\r\n",
        "shop/views/__pycache__/orders.cpython-313.pyc": "compiled",
        "shop/app.log": "started",
        "shop/uploads/2027/script.py": "a user's file",
        "shop/venv/lib/site-packages/library.py": "",
        "debug.py": "an operator's script",
    }
    assert build_id(deploy(tmp_path / "a"), {"main"}) == build_id(
        deploy(tmp_path / "b", other_host), {"main"}
    )


def test_an_installed_application_is_not_mixed_up_with_its_libraries(tmp_path):
    installed = {"shop/__init__.py": "import pricing\n", "shop-1.dist-info/METADATA": ""}
    one, two = deploy(tmp_path / "a", installed), deploy(tmp_path / "b", installed | {"pricing/rules.py": ""})
    assert build_id(one, {"shop"}) == build_id(two, {"shop"}) != ""
    assert build_id(one, {"only_byte_code"}) == ""


@pytest.mark.parametrize("command", [["main.py"], ["-m", "main"], ["-m", "uvicorn", "main:missing"]])
def test_the_application_is_found_however_it_is_started(tmp_path, command):
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    ran = subprocess.run(
        [sys.executable, *command], cwd=deploy(tmp_path), env=env, capture_output=True, text=True
    )
    assert ran.stdout.split() == [build_id(tmp_path, {"main"})], ran.stderr
