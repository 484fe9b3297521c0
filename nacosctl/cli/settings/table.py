"""Every option and setting, declared once: its flag, variable, key in the project file, and help."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nacosctl.cli.settings import values
from nacosctl.planning.releases import DEFAULT_STANDBY


@dataclass(frozen=True)
class Spec:
    parse: Callable[[str], object]
    metavar: str  # empty for an on/off flag
    help: str
    env: tuple[str, ...] = ()
    short: str = ""
    stored: bool = False  # it may stand in a settings file
    many: bool = False
    commas: bool = False  # several values may be given in one
    private: bool = False  # it may hold a secret
    is_path: bool = False


def option(default: object, parse: Callable[[str], object], metavar: str, help: str, **more: Any) -> Any:
    return dataclasses.field(default=default, metadata={"spec": Spec(parse, metavar, help, **more)})


def setting(
    default: object, parse: Callable[[str], object], metavar: str, help: str, *env: str, **more: Any
) -> Any:
    return option(default, parse, metavar, help, env=env, stored=True, **more)


def flag(help: str, **more: Any) -> Any:
    return option(False, values.switch, "", help, **more)


# fmt: off
@dataclass(frozen=True)
class Settings:
    server: tuple[str, ...] = setting(
        values.servers("127.0.0.1:8848"), values.servers, "ADDRESS",
        "Nacos address; commas between a cluster's nodes. Default: 127.0.0.1:8848.", "NACOS_SERVER_ADDR", "NACOS_ADDR",
        commas=True)
    namespace: str = setting(
        "public", values.name, "ID", "Namespace id. Default: public.", "NACOS_NAMESPACE", short="-n")
    group: str | None = setting(
        None, values.name, "NAME", "Group. Default: DEFAULT_GROUP.", "NACOS_GROUP", short="-g")
    service: tuple[str, ...] = setting(
        (), values.name, "NAME", "Service, or GROUP@@service. Repeatable.", "NACOSCTL_SERVICE",
        short="-s", many=True, commas=True)
    version_key: str | None = setting(
        None, values.name, "LABEL", "Metadata key that holds the version. Default: the record's, else version.",
        "NACOSCTL_VERSION_KEY")
    alone: bool = flag(
        "Only the named services, even if their processes register others.", env=("NACOSCTL_ALONE",), stored=True)
    context: str | None = setting(None, values.name, "NAME", "A named context of a settings file.", "NACOSCTL_CONTEXT")
    username: str = setting("", values.name, "NAME", "Nacos account; its password is NACOS_PASSWORD.", "NACOS_USERNAME")
    password_file: str = setting(
        "", values.text, "FILE", "File that holds the password.", "NACOS_PASSWORD_FILE", is_path=True)
    access_key: str = setting(
        "", values.name, "ID", "Access key for Alibaba Cloud MSE; its secret is NACOS_SECRET_KEY.", "NACOS_ACCESS_KEY")
    secret_key_file: str = setting(
        "", values.text, "FILE", "File that holds the secret key.", "NACOS_SECRET_KEY_FILE", is_path=True)
    ca_file: str = setting("", values.text, "FILE", "CA certificates for HTTPS.", "NACOSCTL_CA_FILE", is_path=True)
    cert_file: str = setting("", values.text, "FILE", "Client certificate.", "NACOSCTL_CERT_FILE", is_path=True)
    key_file: str = setting("", values.text, "FILE", "Its key, if separate.", "NACOSCTL_KEY_FILE", is_path=True)
    all_nodes: bool = flag(
        "Also read from each node that the cluster names. They get the token, never the password.",
        env=("NACOSCTL_ALL_NODES",), stored=True)
    switch_expiry: float = setting(
        60.0, values.duration, "TIME", "How long Nacos keeps the switch of an address that has left. Default: 60s.",
        "NACOSCTL_SWITCH_EXPIRY")
    output: str = option("text", values.output, "FORMAT", "text or json.", short="-o")
    summary: str = option(
        "", values.text, "FILE", "Append the result to this file, in Markdown.", env=("NACOSCTL_SUMMARY", "GITHUB_STEP_SUMMARY"))
    dotenv: str = option("", values.text, "FILE", "Write RELEASE_LIVE and the like to this file, for later jobs.")
    verbose: bool = flag("Log each request to stderr.", short="-v")

    version: str | None = option(None, values.version, "VERSION", "The instances with this version label, or 'unlabelled'.")
    instance: tuple[tuple[str, int], ...] = option(
        (), values.address, "IP:PORT", "An instance. Repeatable.", many=True, commas=True)
    cluster: str | None = option(None, values.name, "NAME", "Only within this cluster.")

    dry_run: bool = flag("Show what would change, and change nothing.")
    force: bool = flag("Go on even if a service or a cluster is left with no healthy instance.")
    reason: str = option("", values.text, "TEXT", "Why; kept in the history.")
    expect_live: str | None = option(
        None, values.version, "VERSION", "Refuse unless this version is live, or the run is a retry.")
    no_record: bool = flag("Emergency: switch without the record and its lease.")

    timeout: float | None = setting(
        None, values.duration, "TIME", "Give up waiting after this. Default: 5m, plus --assume-after.", "NACOSCTL_TIMEOUT")
    assume_after: float | None = setting(
        None, values.duration, "TIME", "Wait this long for consumers that cannot confirm. Default: 40s, 45s for 1.x clients.",
        "NACOSCTL_ASSUME_AFTER")
    require_confirmed: bool = flag(
        "Refuse if any consumer would be assumed.", env=("NACOSCTL_REQUIRE_CONFIRMED",), stored=True)
    timed_wait: bool = flag(
        "Also wait for callers that nobody has seen.", env=("NACOSCTL_TIMED_WAIT",), stored=True)
    watchers: tuple[str, ...] = setting(
        (), values.name, "NAME", "An application or IP that subscribes and never calls. Repeatable.", "NACOSCTL_WATCHERS",
        many=True, commas=True)
    no_wait: bool = flag("Return once Nacos serves the change. The old version is not yet safe to stop.")

    min_instances: int | None = setting(
        None, values.count, "N", "Ready instances needed. Default: as many as it replaces.")
    standby: float = setting(
        DEFAULT_STANDBY, values.duration, "TIME", "How long a replaced version stands by. Default: 1h.", "NACOSCTL_STANDBY")
    steps: tuple[int, ...] = setting((), values.percent, "10,50", "Shares to pass through.", many=True, commas=True)
    bake: float = setting(0.0, values.duration, "TIME", "How long to stay at each step.")
    until: int = option(100, values.percent, "PERCENT", "Stop at this share; a later promote goes on.")
    check_http: tuple[str, ...] = setting(
        (), values.url_path, "PATH", "Gate: every new instance answers 2xx.", many=True, private=True)
    check_cmd: tuple[str, ...] = setting(
        (), values.text, "COMMAND", "Gate: this shell command exits 0.", many=True, private=True)
    check_preview: str | None = setting(
        None, values.text, "COMMAND", "Gate: this smoke test passes with the header in NACOSCTL_PREVIEW_HEADER.", private=True)
    check_prometheus: str | None = setting(
        None, values.text, "QUERY", "Gate: this query's values stay within --prometheus-min and --prometheus-max.",
        private=True)
    prometheus_url: str | None = setting(
        None, values.url, "URL", "Where Prometheus is.", "NACOSCTL_PROMETHEUS_URL", private=True)
    prometheus_min: float | None = setting(None, values.number, "NUMBER", "Lowest value that passes.")
    prometheus_max: float | None = setting(None, values.number, "NUMBER", "Highest value that passes.")
    max_error_rate: float | None = setting(
        None, values.rate, "RATE", "Gate: at most this share of the new version's calls fail, such as 1%.")
    max_latency_increase: float | None = setting(
        None, values.increase, "RATE", "Gate: the new version is at most this much slower than the live one, such as 50%.")

    exec: str | None = setting(
        None, values.text, "COMMAND", "Shell command that replaces the instance at NACOSCTL_ADDRESS.", private=True)
    undo_exec: str | None = setting(
        None, values.text, "COMMAND", "Shell command that puts the old build back, should the roll fail.", private=True)
    exec_timeout: float = setting(900.0, values.duration, "TIME", "How long one such command may run. Default: 15m.")
    batch: tuple[int, bool] = setting((1, False), values.batch, "N|N%", "How many instances at a time. Default: 1.")
    start_over: bool = flag("Give up an unfinished roll, and begin anew with what is registered.")
    warm_up: float = setting(
        0.0, values.duration, "TIME", "Ramp up the share of each instance that goes online, over this time.")

    for_: float | None = option(None, values.duration, "TIME", "How long the preview lasts. Default: 1h.")
    end: bool = flag("End the preview.")

    to: str | None = option(None, values.version, "VERSION", "Go back to this standby version.")
    ready: bool = flag("Until enough instances are healthy.")
    drained: bool = flag("Until it is offline, consumers have let go, and its work has finished.")
    wait: bool = flag("Block until it may be powered off.")
    check: bool = flag("Exit 9 if there is drift, or nothing serves.")
    watch: bool = flag("Keep the view up to date until interrupted.", short="-w")
    all: bool = flag("The whole namespace, even if a service is set.", short="-A")
    once: bool = flag("Repair once and exit; 9 if drift is left.")
    limit: int = option(20, values.count, "N", "How many entries. Default: 20.")
# fmt: on


SPECS: dict[str, Spec] = {field.name: field.metadata["spec"] for field in dataclasses.fields(Settings)}

WHERE = (
    "server",
    "namespace",
    "group",
    "service",
    "version_key",
    "alone",
    "context",
    "all_nodes",
    "switch_expiry",
)
WHO = ("username", "password_file", "access_key", "secret_key_file", "ca_file", "cert_file", "key_file")
SELECTING = ("version", "instance", "cluster")
REPORTING = ("summary", "dotenv")
WRITING = ("dry_run", "force", "reason", "expect_live", "timeout", *REPORTING)
CONFIRMING = ("assume_after", "require_confirmed", "timed_wait", "watchers", "no_wait")


def flag_of(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")
