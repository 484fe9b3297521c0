"""Programs from conda-forge, npm and Maven Central, installed into the cache."""

import os
from pathlib import Path

from testbed import maven
from testbed.cache import CACHE, cached, locked, require
from testbed.process import run

GITLAB_CI_LOCAL = "gitlab-ci-local@4.75.1"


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
