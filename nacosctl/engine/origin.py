"""Who is running this command, from the variables that pipelines set."""

import getpass
import socket
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    user: str
    pipeline: str = ""  # the same for every job and retry of one pipeline
    url: str = ""
    commit: str = ""

    def __str__(self) -> str:
        return f"{self.user} ({self.url or self.pipeline})" if self.pipeline else self.user


def origin(environment: Mapping[str, str]) -> Origin:
    def get(*names: str) -> str:
        return next((value[:300] for name in names if (value := environment.get(name, "").strip())), "")

    user = get("GITLAB_USER_LOGIN", "GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR", "BUILD_USER_ID")
    run = get("GITHUB_RUN_ID")
    workflow = run and f"{get('GITHUB_SERVER_URL')}/{get('GITHUB_REPOSITORY')}/actions/runs/{run}"
    return Origin(
        user or f"{_login()}@{socket.gethostname()}",
        get("NACOSCTL_PIPELINE")
        or workflow
        or get("CI_PIPELINE_URL", "CI_PIPELINE_ID", "BUILD_TAG", "BUILD_URL"),
        workflow or get("CI_JOB_URL", "CI_PIPELINE_URL", "BUILD_URL"),
        get("CI_COMMIT_SHA", "GITHUB_SHA", "GIT_COMMIT"),
    )


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
