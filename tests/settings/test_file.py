"""nacosctl.toml as people save it: the same settings, or a message that names the cause."""

import pytest

from nacosctl.errors import BadUsage

CLEAN = """# 订单服务
server = "10.0.0.5:8848,10.0.0.6:8848"
service = "订单"
namespace = "1.10"
version_key = "deploy"
standby = "90s"
steps = [10, 50]
timed_wait = true
"""
SAME = {
    "byte order mark": ("# ", "\N{BYTE ORDER MARK}# "),
    "CRLF": ("\n", "\r\n"),
    "CR": ("\n", "\r"),
    "trailing blanks": ("\n", " \t\n\n"),
    "single quotes": ('"', "'"),
    "blanks inside quotes": ('"deploy"', '" deploy "'),
    "a number for a name": ('"1.10"', "1.10"),
    "plain seconds": ('"90s"', "90"),
    "the flag's spelling": ("version_key", "version-key"),
    "capitals": ("service", "Service"),
    "a list of servers": (
        'server = "10.0.0.5:8848,10.0.0.6:8848"',
        'servers = ["10.0.0.5:8848", "10.0.0.6:8848"]',
    ),
    "steps as on the command line": ("[10, 50]", '"10,50"'),
    "true in quotes": ("true", '"True"'),
}
REFUSED = [
    ("version_key", "verison_key", "Did you mean 'version_key'"),
    ("server", "server-addr", "Did you mean 'server'"),
    ("timed_wait = true", "version = 1.10", "Pass --version"),
    ("timed_wait = true", 'password = "hunter2"', "NACOS_PASSWORD"),
    ("timed_wait = true", 'secret-key = "hunter2"', "NACOS_SECRET_KEY"),
    ("timed_wait = true", 'security_token = "hunter2"', "NACOS_SECURITY_TOKEN"),
    ("timed_wait = true", "password = hunter2", "line 8"),
    ('"90s"', "90s", "straight quotes"),
    (
        '"90s"',
        "\N{LEFT DOUBLE QUOTATION MARK}90s\N{RIGHT DOUBLE QUOTATION MARK}",
        "left double quotation mark",
    ),
    ("standby =", "standby\N{NO-BREAK SPACE}=", "no-break space"),
    ("10, 50", "10\N{FULLWIDTH COMMA}50", "fullwidth comma"),
    ("standby =", "standby:", "key = value"),
    ("timed_wait = true", 'ca_file = "C:\\Users\\ca.pem"', "single quotes"),
    ("timed_wait = true", 'standby = "1h"', "set twice"),
    ("timed_wait = true", 'version-key = "x"', "twice"),
    ("# 订单服务", "```toml", "Remove the ``` lines"),
    ("# 订单服务", "[nacosctl]", "at the top of the file"),
    ("timed_wait = true", "[context.prod]", "[contexts.NAME]"),
    ("timed_wait = true", '[contexts.prod]\ncontext = "prod"', "Move it above"),
    ('"90s"', '"soon"', "'standby' in"),
    ('"1.10"', "2027-01-02", "text in quotes"),
    ('"deploy"', '["a", "b"]', "takes one value"),
]


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_it_reads_the_same(place, change):
    place.project.write_bytes(CLEAN.encode())
    clean = place.settings()
    assert (clean.namespace, clean.service, clean.standby, len(clean.server)) == ("1.10", ("订单",), 90, 2)
    assert change[0] in CLEAN
    place.project.write_bytes(CLEAN.replace(*change).encode())
    assert place.settings() == clean


@pytest.mark.parametrize(("old", "new", "cause"), REFUSED)
def test_the_message_names_the_file_and_the_cause(place, old, new, cause):
    place.project.write_bytes(CLEAN.replace(old, new).encode())
    with pytest.raises(BadUsage) as raised:
        place.settings()
    said = f"{raised.value.message} {raised.value.hint}"
    assert cause in said and str(place.project) in said
    assert "hunter2" not in said


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_another_encoding_is_never_guessed(place, encoding):
    place.project.write_bytes(CLEAN.encode(encoding))
    with pytest.raises(BadUsage, match="not UTF-8"):
        place.settings()
