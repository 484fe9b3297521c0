import json
import re
import shutil
import zipfile
from xml.etree import ElementTree

import pytest

from testbed import spring_build
from testbed.cache import LEFTOVERS, cached

pytestmark = pytest.mark.servers  # needs none, but is too slow for the quick tier

DOCS = spring_build.STARTER.parent / "docs"


def test_the_starter_passes_its_unit_tests_and_its_format_check():
    vectors = DOCS / "protocol-vectors.json"
    copy = cached("vectors", [vectors], lambda folder: shutil.copy(vectors, folder)) / vectors.name

    target = spring_build.target(spring_build.STARTER, f"-Dvectors={copy}", "verify")

    (results,) = target.glob("surefire-reports/*VectorsTest.xml")
    assert ElementTree.parse(results).findall("testcase")


def test_the_samples_pass_the_same_format_check(tmp_path):
    project = tmp_path / "samples"
    shutil.copytree(spring_build.APPS, project / "src/main/java", ignore=shutil.ignore_patterns(*LEFTOVERS))
    shutil.copy(spring_build.STARTER / "pom.xml", project)

    target = spring_build.target(project, "-Dmaven.main.skip=true", "spotless:check")

    assert "Sample.java" in (target / "spotless-index").read_text()


def test_the_jar_is_java_8_and_brings_nothing_with_it():
    with zipfile.ZipFile(spring_build.starter_jar()) as jar:
        classes = [name for name in jar.namelist() if name.endswith(".class")]
        assert {jar.read(name)[6:8] for name in classes} == {(52).to_bytes(2, "big")}
        assert all(name.startswith("io/nacosctl/spring/") for name in classes)
    pom = ElementTree.parse(spring_build.STARTER / "pom.xml")
    scopes = {each.findtext("{*}scope") for each in pom.findall("{*}dependencies/{*}dependency")}
    assert scopes == {"provided", "test"}


def test_an_ide_is_told_of_every_setting_that_the_starter_reads_or_the_manual_names():
    with zipfile.ZipFile(spring_build.starter_jar()) as jar:
        metadata = json.loads(jar.read("META-INF/spring-configuration-metadata.json"))
    described = {each["name"] for each in metadata["properties"] if each.get("description")}
    groups = {each["name"] for each in metadata["groups"]}
    code = "".join(path.read_text() for path in (spring_build.STARTER / "src/main/java").rglob("*.java"))
    manual = "".join((DOCS / page).read_text() for page in ("spring.md", "work.md"))

    read = set(re.findall(r'(?:Property|bind|Value)\([^)]*?["{](nacosctl\.[a-z.-]+)', code))
    named = set(re.findall(r"`(nacosctl\.[a-z.-]+)[`=]", manual))
    named -= {"nacosctl.toml", "nacosctl.failed"}  # a file, and an attribute of a request

    assert "nacosctl.enabled" in read & named
    assert (read | named) - groups <= described
    assert described == {each["name"] for each in metadata["properties"]}
