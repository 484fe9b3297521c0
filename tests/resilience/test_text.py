"""Registry text stays text, and a bad report is ignored with a note."""

import json
import re
import time

from nacosctl.protocol import carrier, names
from tests.cli.shop import at

ODD = "[bold red]x[/]\x1b[2J\r\n::error::boom ##[group]a ##vso[task.complete] <b>|*y*`[z](u)\u202e"


def assert_harmless(text):
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]|::error::|##(vso)?\\[", text), text


def post(shop, report_service, process, lines):
    for number, line in enumerate(lines, 1):
        ip, port = names.report_address(process)
        name = names.part(report_service, number)
        shop.registry.register(name, ip, port, metadata={"report": line}, group=names.GROUP)
        shop.registry.settle(name, names.GROUP)


def test_labels_names_reasons_and_holders_are_shown_literally(open_shop, tmp_path):
    shop = open_shop("2.0").add(ODD, 1, settle=False).add("v2", 2, enabled=False)
    report = json.dumps({"app": ODD, "stack": ODD, "host": ODD})
    post(shop, names.consumers("DEFAULT_GROUP", shop.service), "a" * 12, carrier.split("a" * 12, 1, report))
    summary = tmp_path / "summary.md"
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary), "GITHUB_ACTOR": ODD}
    runs = [shop("promote", "--reason", ODD, as_json=False, env=env)]
    runs += [shop(verb, as_json=False) for verb in ("list", "status", "history", "doctor")]
    runs.append(shop("offline", "--version", "v9", as_json=False, code=4))
    shop.put_config("lease.0", json.dumps({"expires": int(time.time()) + 150, "holder": ODD}))
    runs.append(shop("unlock", as_json=False))
    for run in runs:
        assert "[bold red]x[/]\\x1b[2J" in run.stdout + run.stderr, run.arguments
        assert_harmless(run.stdout + run.stderr)
    assert_harmless(summary.read_text())
    assert "bold red" in summary.read_text()
    outside_code = re.sub(r"(`+)(?!`).+?(?<!`)\1(?!`)", "", summary.read_text(), flags=re.S)
    assert not re.search(r"bold red|<b>|\[z\]|\*y\*", outside_code)

    as_json = shop("list")
    assert_harmless(as_json.stdout)
    assert as_json.json["instances"][0]["version"] == ODD


def test_malformed_and_oversized_reports_are_ignored_with_a_note(open_shop):
    shop = open_shop("2.0").add("v1", 1, 2)
    consumers = names.consumers("DEFAULT_GROUP", shop.service)
    for digit, text in enumerate(["{not json", '{"mark":"high"}', f'{{"mark":{2**60}}}', "[" * 890]):
        post(shop, consumers, f"{digit}" * 12, carrier.split(f"{digit}" * 12, 1, text))
    post(shop, consumers, "5" * 12, [f"1 {'5' * 12} 1 1 99 {{}}"])
    post(shop, consumers, "6" * 12, [f"1 {'6' * 12} 1 1 1 {'x' * 5000}"])
    done = shop("offline", "--instance", at(1)).json
    notes = " ".join(done["notes"])
    assert [f"Ignored the report of process {digit * 12}" in notes for digit in "0123"] == [True] * 4
    assert "not a version 1 report" in notes
    assert [row["state"] for row in done["consumers"]] == ["assumed"]
