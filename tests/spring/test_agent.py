"""Where the agent adds the starter, and where it keeps out. test_trains.py runs whole applications with it."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from nacosctl import __version__
from testbed import agent, maven, spring_build
from testbed.cache import require

pytestmark = pytest.mark.servers  # needs none, but is too slow for the quick tier

ADDED = f"nacosctl agent added the starter {__version__}"


def libraries(without="nothing"):
    jars = spring_build.sample_classpath("3.5", "servlet").split(os.pathsep)[1:]
    return os.pathsep.join(jar for jar in jars if without not in Path(jar).name)


def probe(*flags, system=(), wars=(), env=None):
    """What the probe prints, and what the agent does."""
    classpath = os.pathsep.join([str(spring_build.extras(["Probe"], "")), *map(str, system)])
    command = [
        require("java", "The agent"),
        *maven.JVM_FLAGS,
        *flags,
        "-cp",
        classpath,
        "extras.Probe",
        *wars,
    ]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})})
    assert done.returncode == 0, done.stderr
    said = [line for line in done.stderr.splitlines() if not line.startswith("Picked up")]
    return done.stdout.splitlines(), said


def test_it_does_nothing_in_a_jvm_that_is_not_spring():
    assert probe(env={"JAVA_TOOL_OPTIONS": agent.flag()}) == (["system: 0"], [])


def test_it_does_nothing_in_a_boot_application_that_does_not_use_nacos():
    assert probe(agent.flag(), system=[libraries(without="nacos")]) == (["system: 0"], [])


def test_it_adds_the_starter_from_any_folder_with_no_temporary_file_and_opens_nothing(tmp_path):
    folder = tmp_path / "an odd+100% folder"
    folder.mkdir()
    jar = shutil.copy(spring_build.agent_jar(), folder / "renamed.jar")
    flags = f"-javaagent:{jar}", f"-Djava.io.tmpdir={tmp_path / 'none'}"

    assert probe(*flags, system=[libraries()]) == (["system: 1"], [ADDED])


def test_each_application_of_a_container_gets_its_own():
    printed, said = probe(agent.flag(), wars=[libraries(), libraries(without="nacos"), libraries()])

    assert printed == ["application: 1", "application: 0", "application: 1", "system: 0"]
    assert said == [ADDED, ADDED]


def test_a_starter_that_is_there_already_stays_the_only_one():
    already = "nacosctl agent added nothing: the application has the starter already"
    twice = probe(agent.flag(), system=[libraries()], env={"JAVA_TOOL_OPTIONS": agent.flag()})
    dependency = probe(agent.flag(), system=[libraries(), spring_build.starter_jar()])

    assert twice == (["system: 1"], [ADDED, already])
    assert dependency == (["system: 1"], [already])


def test_it_says_so_where_the_starter_would_have_no_effect():
    printed, (said,) = probe(agent.flag(), "-Dspring.aot.enabled=true", system=[libraries()])

    assert printed == ["system: 0"]
    assert "added nothing: with spring.aot.enabled" in said


def test_it_keeps_out_of_a_boot_that_is_too_old(tmp_path):
    (boot,) = (jar for jar in libraries().split(os.pathsep) if "spring-boot-3" in jar)
    with zipfile.ZipFile(boot) as jar:
        jar.extract("org/springframework/boot/SpringApplication.class", tmp_path)

    printed, (said,) = probe(agent.flag(), system=[tmp_path, libraries(without="spring-boot-3")])

    assert printed == ["system: 0"]
    assert "added nothing: the starter needs Spring Boot 2.3" in said


def test_an_option_is_named_and_harms_nothing():
    printed, said = probe(f"{agent.flag()}=enabled=false", system=[libraries()])

    assert printed == ["system: 1"]
    assert "ignored 'enabled=false': it takes no options" in said[0]


def test_the_jar_is_java_8_and_holds_the_whole_starter():
    with (
        zipfile.ZipFile(spring_build.agent_jar()) as jar,
        zipfile.ZipFile(spring_build.starter_jar()) as starter,
    ):
        visible = [name for name in jar.namelist() if name.endswith(".class") and "META-INF" not in name]
        assert {name.rpartition("/")[0] for name in visible} == {"io/nacosctl/agent"}
        assert {jar.read(name)[6:8] for name in visible} == {(52).to_bytes(2, "big")}
        for name in starter.namelist():
            if not name.startswith(("META-INF/MANIFEST.MF", "META-INF/maven/")):
                assert jar.read(f"META-INF/nacosctl-starter/{name}") == starter.read(name)
