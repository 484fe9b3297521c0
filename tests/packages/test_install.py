"""The wheel and a git URL, installed outside the checkout in each way that the README offers."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from nacosctl import __version__
from testbed import process, spring_build, tools
from testbed.cache import CACHE, LEFTOVERS, cached, require

pytestmark = pytest.mark.servers  # these download and build, so they are not quick

ROOT = Path(__file__).parents[2]
OLDEST, NEWEST = "3.10", "3.15"
UV = [sys.executable, "-m", "uv"]
NO_SOURCES = shutil.ignore_patterns(".git", ".venv", ".*_cache", ".hypothesis", "dist", *LEFTOVERS)


def run(*command, cwd, env=None):
    process.run([str(word) for word in command], log=cwd / "commands.log", cwd=cwd, env=env)


@functools.cache
def python(version):
    """An interpreter, and the variables that make installers take all dependencies from one download."""
    interpreter = tools.conda(f"python={version}") / "python"

    def download(folder):
        wanted = [ROOT, "pip", "hatchling", "pytest", "hypothesis"]
        run(interpreter, "-m", "pip", "wheel", "--wheel-dir", folder, *wanted, cwd=folder)
        next(folder.glob("nacosctl-*.whl")).unlink()

    wheels = str(cached(f"wheels-{version}", [ROOT / "pyproject.toml"], download))
    pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "PIP_NO_COMPILE": "0"}  # pip reads 0 as "do not"
    return interpreter, pip | {"UV_CACHE_DIR": str(CACHE / "uv"), "UV_FIND_LINKS": wheels}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A repository of the work tree, its sdist, and the wheel made from that."""
    folder = tmp_path_factory.mktemp("built")
    source = shutil.copytree(ROOT, folder / "source", ignore=NO_SOURCES)
    git = [require("git", "Installing from a git URL"), "-C", source, "-c", "commit.gpgsign=false"]
    for step in ("init", "add .", "-c user.name=dev -c user.email=dev@example.com commit -m source"):
        run(*git, *step.split(), cwd=folder)
    interpreter, env = python(NEWEST)
    run(*UV, "build", "--no-index", "--python", interpreter, "--out-dir", folder, source, cwd=folder, env=env)
    return {
        "git": f"git+{source.as_uri()}",
        "wheel": next(folder.glob("*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
    }


def install(installer, package, version, folder):
    interpreter, env = python(version)
    programs = folder / "env" / "bin"
    if installer == "pip":
        run(interpreter, "-m", "venv", "--without-pip", programs.parent, cwd=folder)
        command = [interpreter, "-m", "pip", "--python", programs / "python", "install"]
    elif installer == "pipx":
        env = env | {"PIPX_HOME": str(folder), "PIPX_BIN_DIR": str(programs), "PIPX_MAN_DIR": str(folder)}
        env["PIPX_SHARED_LIBS"] = str(CACHE / f"pipx-{version}")
        command = [sys.executable, "-m", "pipx", "install", "--backend", "pip", "--python", interpreter]
    else:
        env = env | {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(programs)}
        command = [*UV, "tool", "install", "--no-index", "--python", interpreter]
    run(*command, package, cwd=folder, env=env)
    return programs / "nacosctl"


@pytest.mark.parametrize(
    ("installer", "source", "version"),
    [("pip", "wheel", OLDEST), ("pipx", "git", NEWEST), ("uv", "wheel", NEWEST)],
)
def test_it_installs_and_switches(built, shop3, tmp_path, installer, source, version):
    nacosctl = install(installer, built[source], version, tmp_path)
    shop = shop3.blue_green([1], [2])
    env = {**os.environ, **shop.server.env, **shop.env, "PYTHONPATH": ""}
    switch = subprocess.run(
        [nacosctl, "promote", "-s", shop.service], env=env, cwd=tmp_path, capture_output=True
    )
    assert switch.returncode == 0, switch.stderr
    assert shop.serving() == {2}


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_the_unit_tests_pass_and_the_companion_loads(built, tmp_path, version):
    interpreter, env = python(version)
    run(*UV, "venv", "--python", interpreter, "env", cwd=tmp_path, env=env)
    own = tmp_path / "env" / "bin" / "python"
    run(
        *UV,
        "pip",
        "install",
        "--no-index",
        "-p",
        own,
        built["wheel"],
        "pytest",
        "hypothesis",
        cwd=tmp_path,
        env=env,
    )
    run(own, "-c", "import v2.nacos; from nacosctl.companion import Companion", cwd=tmp_path)
    units = [ROOT / "tests" / name for name in ("settings", "protocol", "terminal/test_help.py")]
    run(own, "-m", "pytest", "-p", "no:cacheprovider", "-k", "not manual", *units, cwd=tmp_path)


def test_the_wheel_holds_the_package_and_nothing_else(built):
    package = {path.relative_to(ROOT).as_posix() for path in (ROOT / "nacosctl").rglob("*.py")}
    info = f"nacosctl-{__version__}.dist-info"
    with zipfile.ZipFile(built["wheel"]) as wheel:
        names, metadata = set(wheel.namelist()), wheel.read(f"{info}/METADATA").decode()
    assert {name for name in names if not name.startswith(info)} == package | {"nacosctl/py.typed"}
    assert f"{info}/licenses/LICENSE" in names
    assert "License-Expression: Apache-2.0" in metadata and "Provides-Extra: notify" in metadata


def test_the_sdist_holds_what_a_user_needs_and_no_tests(built):
    with tarfile.open(built["sdist"]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    examples = {".gitlab-ci.example.yml", "Jenkinsfile.example", "github-actions.example.yml"}
    assert {"LICENSE", "CHANGELOG.md", "docs/commands.md", "spring-boot-starter/pom.xml", *examples} <= names
    assert not [name for name in names if name.startswith(("tests/", "testbed/")) or "/target/" in name]
    copied = [
        word
        for line in re.findall(r"^COPY (?!--from)(.*) ", (ROOT / "Dockerfile").read_text(), re.M)
        for word in line.split()
    ]
    assert copied and set(copied) <= {name.partition("/")[0] for name in names}


def test_the_image_copies_the_agent_from_where_maven_leaves_it():
    (path,) = re.findall(r"^COPY --from=agent /tmp/source/(\S+) ", (ROOT / "Dockerfile").read_text(), re.M)
    assert (spring_build.agent_jar().parents[1] / path).is_file()


def test_one_version_everywhere():
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text()
    assert f"\n  <version>{__version__}</version>" in (spring_build.STARTER / "pom.xml").read_text()


def test_the_starter_installs_with_maven():
    log = spring_build.target(spring_build.STARTER, "-DskipTests", "install").parent / "build.log"
    jar = f"nacosctl-spring-boot-starter-{__version__}.jar"
    assert re.search(rf"Installing .* to .*/io/nacosctl/.*/{re.escape(jar)}", log.read_text())
