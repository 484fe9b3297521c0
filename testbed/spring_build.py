"""Builds the starter and Spring Boot applications in the cache."""

import os
from collections.abc import Sequence
from pathlib import Path

from testbed import maven
from testbed.cache import cached, require
from testbed.process import run

STARTER = Path(__file__).parent.parent / "spring-boot-starter"
APPS = Path(__file__).parent / "spring_apps"

_BEFORE_3 = ("-Dmaven.compiler.release=8", "-Dretry.version=1.3.4", "-Dtoo.new=RestClientCalls")
_OLD_GATEWAY = "-Dgateway.starter=spring-cloud-starter-gateway"

# Boot, Spring Cloud, Spring Cloud Alibaba, and what else the sample's pom must be told.
TRAINS: dict[str, tuple[str, ...]] = {
    "2.3": ("2.3.12.RELEASE", "Hoxton.SR12", "2.2.6.RELEASE", *_BEFORE_3),  # Ribbon and a 1.x client
    "2.7": ("2.7.18", "2021.0.9", "2021.0.6.2", *_BEFORE_3, _OLD_GATEWAY),
    "3.2": ("3.2.12", "2023.0.3", "2023.0.3.4", _OLD_GATEWAY),
    "3.5": ("3.5.16", "2025.0.0", "2025.0.0.0"),
    # Two releases with faults of their own: a refresh registers again, and each child context sleeps at shutdown.
    "2.6": ("2.6.3", "2021.0.1", "2021.0.1.0", *_BEFORE_3, _OLD_GATEWAY),
    "3.2-early": ("3.2.12", "2023.0.3", "2023.0.3.3", _OLD_GATEWAY),
    "4.0": ("4.0.10", "2025.1.5", "2025.1.0.0", "-Dweb.starter=spring-boot-starter-webmvc"),
}


def starter_jar() -> Path:
    (jar,) = _packaged().glob("nacosctl-spring-boot-starter-*.jar")
    return jar


def agent_jar() -> Path:
    return _packaged() / "nacosctl-agent.jar"


def _packaged() -> Path:
    return target(STARTER, "-Dmaven.test.skip=true", "package")


def target(project: Path, *maven_args: str) -> Path:
    """The `target` folder that these arguments and goals leave."""
    return Path(maven.classpath(project, *maven_args).split(os.pathsep)[0]).parent


def sample_classpath(boot: str, stack: str) -> str:
    boot_version, cloud, alibaba, *more = TRAINS[boot]
    versions = (f"-Dboot.version={boot_version}", f"-Dcloud.version={cloud}", f"-Dalibaba.version={alibaba}")
    goals = repackaging(boot_version) if stack == "servlet" else ()
    return maven.classpath(APPS / "sample", f"-P{stack}", *versions, *more, *goals)


def repackaging(boot_version: str) -> tuple[str, ...]:
    """The goals that also leave a fat jar, made by that version's own plugin."""
    return (
        "compile",
        "org.apache.maven.plugins:maven-jar-plugin:3.4.1:jar",
        f"org.springframework.boot:spring-boot-maven-plugin:{boot_version}:repackage",
    )


def fat_jar(classpath: str) -> Path:
    """Of a class path that was built with `repackaging`."""
    (jar,) = Path(classpath.split(os.pathsep)[0]).parent.glob("*.jar")
    return jar


def extras(names: Sequence[str], classpath: str) -> Path:
    """Classes of spring_apps/extras, which add an application's own code to the sample."""
    sources = [APPS / "extras" / f"{name}.java" for name in names]

    def build(folder: Path) -> None:
        javac = [
            require("javac", "A Spring sample"),
            "-J-XX:TieredStopAtLevel=1",
            "-proc:none",
            "-parameters",
        ]
        lint = ["-Xlint:all,-classfile,-path", "-Werror"]
        run([*javac, *lint, "-cp", classpath, "-d", folder, *sources], log=folder / "build.log", cwd=folder)

    return cached("spring-extras", [*sources, classpath], build)


class ClassArchive:
    """Class data sharing for a set of jars, which saves much of each start.

    The first process to use the jars lists the classes that it loads; later ones get them archived.
    """

    def __init__(self, java: str, jars: str) -> None:
        self._java = Path(java).resolve()
        self._jars = jars
        self._inputs = [jars, str(self._java), str(self._java.stat().st_mtime)]
        self._list = cached("spring-class-list", self._inputs, lambda _: None) / "classes.txt"

    def flags(self, home: Path) -> list[str]:
        if not self._list.exists():
            return [f"-XX:DumpLoadedClassList={home / 'classes.txt'}"]
        return [f"-XX:SharedArchiveFile={cached('spring-classes', self._inputs, self._dump) / 'classes.jsa'}"]

    def learn(self, home: Path) -> None:
        """Keep the list of a process that has started."""
        if (home / "classes.txt").exists() and not self._list.exists():
            whole_lines = (home / "classes.txt").read_text().rpartition("\n")[0]
            draft = self._list.with_name(home.name)
            draft.write_text(whole_lines + "\n")
            draft.replace(self._list)

    def _dump(self, folder: Path) -> None:
        files = [f"-XX:SharedClassListFile={self._list}", "-XX:SharedArchiveFile=classes.jsa"]
        run([self._java, "-Xshare:dump", *files, "-cp", self._jars], log=folder / "dump.log", cwd=folder)
