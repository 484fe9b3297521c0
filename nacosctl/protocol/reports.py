"""What consumers and providers say of themselves."""

from dataclasses import dataclass, field

MARK_KEY = "mark"
GOODBYE_KEY = "goodbye"
MORE = "*"  # stands for the entries that did not fit
# Spring Cloud LoadBalancer keeps its list for 35 s. Any other caller may have such a cache above its SDK.
LAG = 40.0

Names = list[str]


@dataclass(frozen=True, kw_only=True)
class ConsumerReport:
    app: str = ""
    stack: str = ""
    host: str = ""
    mark: int = 0
    list: str | None = None
    weights: bool = False
    ramps: bool = False
    warm_up: int = 0
    previews: bool = False
    routes: dict[str, int] = field(default_factory=dict)
    busy: Names = field(default_factory=Names)
    ages: dict[str, int] = field(default_factory=dict)
    streams: Names = field(default_factory=Names)
    watching: bool = False
    avoids_label: str = ""
    why: str = ""
    fix: str = ""


@dataclass(frozen=True, kw_only=True)
class Registration:
    """Another place in the namespace where the same process is registered."""

    service: str  # MORE, if the list is cut short
    group: str = ""
    ip: str = ""
    port: int = 0
    version_key: str = ""


@dataclass(frozen=True, kw_only=True)
class ProviderReport:
    app: str = ""
    stack: str = ""
    ip: str
    port: int
    cluster: str
    labels: dict[str, str] = field(default_factory=dict)
    build: str = ""
    mark: int = 0
    state: str  # online, draining or drained; a later companion may know more
    busy: Names = field(default_factory=Names)
    callers: Names = field(default_factory=Names)
    calling: Names = field(default_factory=Names)
    idle: bool = False
    intent_error: str = ""
    starts_offline: bool = False
    never_online: bool = False
    calls: int = 0
    errors: int = 0
    handled: int = 0
    millis: dict[str, int] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    quiet: dict[str, int] = field(default_factory=dict)
    streams: int = 0
    not_held: Names = field(default_factory=Names)
    reports_work: bool = False
    shared_work: bool = False
    starting: Names = field(default_factory=Names)
    failed: Names = field(default_factory=Names)
    previews: bool = False
    preview: str = ""
    tagged_calls: dict[str, int] = field(default_factory=dict)
    registrations: list[Registration] = field(default_factory=list)
