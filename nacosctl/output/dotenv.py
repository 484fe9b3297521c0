"""Variables for later jobs, in the one form that GitLab, GitHub, Java properties and `sh` read alike: unquoted."""

import re
from urllib.parse import quote

from nacosctl.output.result import Json, result_word
from nacosctl.words import UNLABELLED

STATES = ("live", "canary", "new", "standby", "rejected", "retired")


def lines(document: Json) -> str:
    rows = [row for service in document.get("services", ()) for row in service["versions"]]
    variables = {"RESULT": result_word(document)} | {
        state.upper(): ",".join(dict.fromkeys(_word(row["version"]) for row in rows if row["state"] == state))
        for state in STATES
    }
    return "".join(f"RELEASE_{name}={value}\n" for name, value in variables.items())


def _word(version: str | None) -> str:
    """Whatever a shell or a runner would act on is percent-encoded."""
    return re.sub(
        r"[^\w.+:@/-]",
        lambda found: quote(found[0], errors="replace").replace("~", "%7E"),
        version or UNLABELLED,
    )
