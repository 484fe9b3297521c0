"""What Nacos knows of a service's consumers and companions."""

from collections import defaultdict
from dataclasses import dataclass, field

from nacosctl.model.registry import Subscriber, instance_id
from nacosctl.protocol.reports import ConsumerReport, ProviderReport


@dataclass
class Evidence:
    """Reports are by process id."""

    consumers: dict[str, ConsumerReport] = field(default_factory=dict)
    providers: dict[str, ProviderReport] = field(default_factory=dict)
    subscribers: list[Subscriber] = field(default_factory=list)
    incomplete: str = ""  # why `subscribers` may lack somebody
    companion_connections: set[str] = field(default_factory=set)
    goodbyes: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)

    @property
    def marks(self) -> list[int]:
        return [r.mark for r in self.consumers.values()] + [r.mark for r in self.providers.values()]


def by_instance(providers: dict[str, ProviderReport]) -> dict[str, dict[str, ProviderReport]]:
    """A pre-fork server has several processes behind one address."""
    grouped: dict[str, dict[str, ProviderReport]] = defaultdict(dict)
    for process, report in providers.items():
        grouped[instance_id(report.ip, report.port, report.cluster)][process] = report
    return dict(grouped)
