"""The keys of every command's JSON. Scripts depend on them: one may be added here, but none renamed or removed."""

from nacosctl.cli import COMMANDS

SERVICE = "service group"
INSTANCE = f"{SERVICE} ip port cluster version enabled weight healthy companion"
CONSUMER = f"{SERVICE} app address stack state reason fix honours_weights"
VERSION = "version state online healthy total standby_left"
RELEASE = "version replaces phase step"
PROCESS = "ip port cluster version build"
SAFE = {".safe_to_stop": "addresses versions not_covered", ".safe_to_stop.not_covered": "address kind what"}
TOP = "schema ok server namespace"

SWITCH = {
    "": f"{TOP} message dry_run seconds services changes instances hidden consumers drains safe_to_stop notes",
    ".services": f"{SERVICE} versions release",
    ".services.versions": VERSION,
    ".services.release": RELEASE,
    ".changes": f"{INSTANCE} before",
    ".changes.before": "enabled weight",
    ".instances": INSTANCE,
    ".consumers": f"{CONSUMER} seconds",
    ".drains": f"{SERVICE} ip port state reason",
    **SAFE,
}
UPKEEP = f"{TOP} message dry_run services"
KEYS = {
    "status": {
        "": f"{TOP} services instances consumers safe_to_stop hidden",
        ".services": f"{SERVICE} versions release roll preview together_with drift next notes",
        ".services.versions": f"{VERSION} share",
        ".services.release": RELEASE,
        ".services.drift": "kind message repairable",
        ".services.next": "why command",
        ".instances": INSTANCE,
        ".consumers": CONSUMER,
        **SAFE,
    },
    "roll": SWITCH
    | {
        "": f"{SWITCH['']} roll",
        ".roll": "phase undo started done total instances",
        ".roll.instances": f"{PROCESS} state before fault batch output",
        ".roll.instances.before": PROCESS,
    },
    "preview": {"": f"{TOP} message services", ".services": f"{SERVICE} ended"},
    "list": {"": f"{TOP} instances hidden notes", ".instances": INSTANCE},
    "history": {
        "": f"{TOP} history",
        ".history": f"{SERVICE} at command result changed progress version before after user reason url commit",
    },
    "doctor": {"": "schema ok message findings", ".findings": f"{SERVICE} check state message fix"},
    "guard": {"": UPKEEP, ".services": f"{SERVICE} repaired left"},
    "unlock": {"": UPKEEP, ".services": f"{SERVICE} holders"},
    "forget": {"": UPKEEP, ".services": f"{SERVICE} deleted"},
} | dict.fromkeys(("promote", "rollback", "online", "offline", "weight", "wait", "retire"), SWITCH)


def keys(value, path=""):
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            yield path, set(item)
            for key, inner in item.items():
                yield from keys(inner, f"{path}.{key}")


def test_the_keys_of_each_command(shop3):
    seen = set()

    def check(line, code=0):
        verb = line.split()[0]
        expected = KEYS[verb] | {".server": "url product", ".error": "code message hint"}
        expected[""] += " message error" * bool(code)
        for path, found in keys(shop3(*line.split(), code=code).json):
            assert found == set(expected[path].split()), (line, path)
            seen.add((verb, path))

    shop3.blue_green([1], [2])
    for line in (
        "doctor",
        "wait --version v2 --ready",
        "promote",
        "list",
        "history",
        "weight --version v2 5",
    ):
        check(line)
    check("retire", code=4)
    shop3.console(1, enabled=True)
    for line in (
        "status",
        "guard --once",
        "rollback",
        "online --version v2",
        "roll --exec true --dry-run --force",
        "offline --version v2",
        "preview --end",
        "unlock",
        "forget",
    ):
        check(line)

    assert {verb for verb, _ in seen} == set(KEYS) == set(COMMANDS)
    assert {(verb, path) for verb in ("status", "promote") for path in KEYS[verb]} - seen <= {
        ("status", ".safe_to_stop.not_covered")
    }


def test_json_is_recognised_however_the_flag_is_written(shop3):
    shop3.add("v1", 1)
    for flags in (["-ojson"], ["--output=JSON"], ["-vo", "json"]):
        assert shop3("list", *flags, as_json=False).json["ok"]


def test_a_suggested_command_runs_as_it_stands(shop3):
    run = shop3.blue_green()("status", "-s", shop3.service)
    assert (
        run.json["services"][0]["next"][0]["command"]
        == f"nacosctl promote --version v2 --service {shop3.service}"
    )
