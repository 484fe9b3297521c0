"""Programs from conda-forge, Debian, npm and Maven Central, installed into the cache."""

import json
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from testbed import maven
from testbed.cache import CACHE, cached, locked, require
from testbed.process import run

GITLAB_CI_LOCAL = "gitlab-ci-local@4.75.1"

_UNPACK = """
mkdir -p apt/lists/partial apt/archives/partial
apt="-o Dir::State::lists=$PWD/apt/lists -o Dir::Cache=$PWD/apt -o Acquire::Retries=3"
apt-get $apt update
apt-get $apt download {packages}
for package in *.deb; do dpkg-deb --extract "$package" .; done
{afterwards}
rm -r apt *.deb
"""


def conda(*packages: str) -> Path:
    """The folder that holds the packages' programs."""

    def build(folder: Path) -> None:
        micromamba = require("micromamba", f"Installing {' and '.join(packages)}")
        create = [
            "create",
            "--yes",
            "--prefix",
            str(folder / "env"),
            "--override-channels",
            "-c",
            "conda-forge",
        ]
        with locked(CACHE / "locks" / "conda"):
            run([micromamba, *create, *packages], log=folder / "install.log", cwd=folder)

    return cached(f"conda-{packages[0].replace('=', '-')}", packages, build) / "env" / "bin"


def path_with(*folders: Path) -> str:
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def gitlab_ci_local() -> list[Path]:
    """The folders that it needs on PATH. It crashes on Node 20, and copies the project with rsync."""
    programs = conda("nodejs=22", "rsync")

    def build(folder: Path) -> None:
        install = [
            "install",
            "--prefix",
            str(folder),
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            GITLAB_CI_LOCAL,
        ]
        run(
            [programs / "npm", *install],
            log=folder / "install.log",
            cwd=folder,
            env={"PATH": path_with(programs)},
        )

    return [cached("gitlab-ci-local", [GITLAB_CI_LOCAL], build) / "node_modules" / ".bin", programs]


def jenkins() -> list[str]:
    """The command that runs ./Jenkinsfile's steps."""
    project = Path(__file__).parent / "jenkins"
    java = [require("java", "Running a Jenkinsfile"), *maven.JVM_FLAGS, "-cp", maven.classpath(project)]
    return [*java, "groovy.ui.GroovyMain", str(project / "run.groovy")]


def debian(name: str, packages: str, afterwards: str = "") -> Path:
    """The root that Debian's packages are unpacked under, which needs no root user and leaves no service.

    `packages` and `afterwards` are shell text, in which `$apt` is the options of apt's programs.
    """
    require("apt-get", name)
    script = _UNPACK.format(packages=packages, afterwards=afterwards)
    return cached(
        name.lower(),
        [script, platform.machine(), Path("/etc/os-release")],
        lambda folder: run(["sh", "-ec", script], cwd=folder, log=folder / "build.log"),
    )


def java_signatures(requests: list[dict[str, str]]) -> list[dict[str, str]]:
    """The fields with which Nacos's Java client signs each request."""
    jars = maven.classpath(Path(__file__).parent / "signer")
    with tempfile.TemporaryDirectory() as home:
        java = [require("java", "Signing"), *maven.JVM_FLAGS, f"-Duser.home={home}", "-Dfile.encoding=UTF-8"]
        printed = subprocess.check_output([*java, "-cp", jars, "testbed.Signer", json.dumps(requests)])
    return [json.loads(line) for line in printed.splitlines() if line.startswith(b"{")]
