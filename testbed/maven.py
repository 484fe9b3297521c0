"""Builds Maven projects in the cache, to be run with `java -cp`."""

import os
import shutil
from pathlib import Path

from testbed.cache import CACHE, LEFTOVERS, cached, locked, require
from testbed.process import run

# These JVMs live for minutes and share few cores, so start-up time counts and peak speed does not.
JVM_FLAGS = (
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-Xms128m",
    "-Djava.net.preferIPv4Stack=true",
    "-Dspring.jmx.enabled=false",
)

_BUILD_CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"


def classpath(project: Path, *maven_args: str) -> str:
    """The project's compiled classes, then its dependency jars."""
    folder = cached(
        f"maven-{project.name}", [project, *maven_args], lambda folder: _build(project, maven_args, folder)
    )
    jars = sorted((folder / "lib").iterdir())
    return os.pathsep.join(map(str, [folder / "target" / "classes", *jars]))


def _build(project: Path, maven_args: tuple[str, ...], folder: Path) -> None:
    mvn = require("mvn", f"Building {project.parent.name}/{project.name}")
    shutil.copytree(project, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(*LEFTOVERS))
    goals = ["compile", _BUILD_CLASSPATH, "-Dmdep.outputFile=classpath.txt", "-DincludeScope=runtime"]
    # Maven 3.8 does not guard its local repository against a second build.
    with locked(CACHE / "locks" / "maven"):
        run(
            [mvn, "--batch-mode", *maven_args, *goals],
            cwd=folder,
            log=folder / "build.log",
            env={"MAVEN_OPTS": f"-XX:TieredStopAtLevel=1 {os.environ.get('MAVEN_OPTS', '')}"},
        )
    _keep_jars(folder)


def _keep_jars(folder: Path) -> None:
    """Take the jars in, numbered in order, so that the build outlives Maven's local repository."""
    (folder / "lib").mkdir(exist_ok=True)
    jars = filter(None, (folder / "classpath.txt").read_text().split(os.pathsep))
    for position, jar in enumerate(map(Path, jars)):
        shutil.copyfile(jar, folder / "lib" / f"{position:03}-{jar.name}")
