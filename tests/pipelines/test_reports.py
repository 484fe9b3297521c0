"""What a pipeline keeps of a command: history, summary, dotenv and JSON."""

import subprocess

import pytest
from markdown_it import MarkdownIt

from nacosctl.engine.origin import Origin, origin
from nacosctl.output import dotenv, summary
from nacosctl.output.result import Occasion

SHA = "0123456789abcdef0123456789abcdef01234567"
SYSTEMS = {
    "https://gitlab.example.com/shop/orders/-/jobs/71": {
        "GITLAB_USER_LOGIN": "li.wei",
        "CI_COMMIT_SHA": SHA,
        "CI_PIPELINE_URL": "https://gitlab.example.com/shop/orders/-/pipelines/7",
        "CI_JOB_URL": "https://gitlab.example.com/shop/orders/-/jobs/71",
    },
    "https://jenkins.example.com/job/orders/7/": {
        "BUILD_USER_ID": "li.wei",
        "GIT_COMMIT": SHA,
        "BUILD_TAG": "jenkins-orders-7",
        "BUILD_URL": "https://jenkins.example.com/job/orders/7/",
    },
    "https://github.example.com/shop/orders/actions/runs/7": {
        "GITHUB_ACTOR": "who-pushed",
        "GITHUB_TRIGGERING_ACTOR": "li.wei",
        "GITHUB_SHA": SHA,
        "GITHUB_SERVER_URL": "https://github.example.com",
        "GITHUB_REPOSITORY": "shop/orders",
        "GITHUB_RUN_ID": "7",
    },
}
ODD_LABELS = [
    "a|b",
    "`x`",
    "``` y",
    "**v2**",
    "<b>v2</b>",
    "[x](y) @all",
    "$HOME ~ 'q' \"r\";",
    "灰度",
    "a,b",
]


def test_history_has_the_url_commit_and_user_of_each_system(shop3):
    shop3.add("v1", 1)
    for weight, variables in enumerate(SYSTEMS.values(), 2):
        shop3("weight", "--version", "v1", str(weight), env=variables)
    found = [(entry["url"], entry["commit"], entry["user"]) for entry in shop3("history").json["history"]]
    assert found == [(url, SHA, "li.wei") for url in reversed(SYSTEMS)]


def test_jobs_of_one_pipeline_share_its_identity():
    gitlab, jenkins, github = SYSTEMS.values()
    assert origin(gitlab).pipeline == origin(gitlab | {"CI_JOB_URL": "another"}).pipeline
    assert len({origin(system).pipeline for system in (gitlab, jenkins, github, {})}) == 4
    assert {origin(system | {"NACOSCTL_PIPELINE": "p"}).pipeline for system in SYSTEMS.values()} == {"p"}


def test_a_release_leaves_a_summary_and_variables(shop3, tmp_path):
    page, variables = tmp_path / "summary.md", tmp_path / "release.env"
    how = {"env": {"GITHUB_STEP_SUMMARY": str(page)}}

    def read():
        pairs = (line.removeprefix("RELEASE_").split("=") for line in variables.read_text().splitlines())
        return {name: value for name, value in pairs if value}

    shop3.blue_green()("status", "--dotenv", str(variables), **how)
    assert read() == {"RESULT": "done", "LIVE": "v1", "NEW": "v2"}
    assert not page.exists()
    shop3("promote", "--until", "50", "--dotenv", str(variables), **how)
    assert read() == {"RESULT": "done", "LIVE": "v1", "CANARY": "v2"}
    shop3("promote", "--dotenv", str(variables), **how)
    assert read() == {"RESULT": "done", "LIVE": "v2", "STANDBY": "v1"}
    shop3("retire", "--dotenv", str(variables), code=4, **how)
    assert read()["RESULT"] == "refused"

    written = page.read_text()
    headings = [line for line in written.splitlines() if line.startswith("#")]
    assert headings == ["### nacosctl promote: done"] * 2 + ["### nacosctl retire: refused"]
    assert f"| `{shop3.service}` | `v1` | `standby` | `0/2` |" in written
    assert "Do not power it off yet" in written


def test_files_that_cannot_be_written(shop3, tmp_path):
    nowhere = str(tmp_path / "no-such-folder" / "file")
    assert "Cannot write" in shop3.blue_green()("promote", "--dotenv", nowhere, code=2).error
    assert shop3.serving() == {1, 2}
    assert "Warning: Cannot write" in shop3("promote", "--summary", nowhere).stderr


def document(label):
    versions = [{"version": label, "state": "live", "online": 1, "total": 1}]
    return {
        "ok": True,
        "message": f"{label} serves.",
        "services": [{"service": "orders", "versions": versions}],
    }


@pytest.mark.parametrize("label", ODD_LABELS)
def test_registry_text_stays_literal_in_the_summary(label):
    page = summary.markdown(
        Occasion("promote", ["orders"], Origin("me"), f"x\n```\n# {label}"), document(label)
    )
    tokens = MarkdownIt("commonmark").enable("table").parse(page)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert [child.content for child in inline if child.type == "code_inline"] == [
        "orders",
        label,
        "live",
        "1/1",
    ]
    (told,) = (token.content for token in tokens if token.type == "fence")
    assert told.startswith(f"{label} serves.") and told.endswith("By: me\n")


@pytest.mark.parametrize("label", [*ODD_LABELS, "v1\nRELEASE_RESULT=other", "1.2.0+b7", None])
def test_a_shell_reads_the_dotenv_file_as_it_is_written(label):
    written = dotenv.lines(document(label))
    read = subprocess.check_output(["sh", "-c", written + 'echo "$RELEASE_RESULT $RELEASE_LIVE"'], text=True)
    result, live = read.split()
    assert result == "done" and f"RELEASE_LIVE={live}\n" in written
    assert live == {None: "unlabelled", "灰度": "灰度", "1.2.0+b7": "1.2.0+b7", "a,b": "a%2Cb"}.get(
        label, live
    )
