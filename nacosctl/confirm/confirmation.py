"""Asking one service's consumers and providers about one switch."""

from nacosctl import clock
from nacosctl.confirm.consumers import SeenConsumers
from nacosctl.confirm.evidence import read_evidence
from nacosctl.confirm.marks import MarkPoster
from nacosctl.confirm.verdict import Judge, Policy, Switch, Verdict
from nacosctl.model.registry import Instance, Service
from nacosctl.nacos.client import Nacos
from nacosctl.protocol.reports import ProviderReport


class Confirmation:
    def __init__(self, nacos: Nacos, service: Service, policy: Policy) -> None:
        self.verdict = Verdict()
        self.notes: set[str] = set()
        self.marks = MarkPoster(nacos, service)
        self._nacos, self._service, self._policy = nacos, service, policy
        self._seen = SeenConsumers(nacos.has_grpc)
        self._judge: Judge | None = None

    def open(self, switch: Switch) -> None:
        self._judge = Judge(switch, self._policy, self._seen)

    def hear(self, served: list[Instance]) -> Verdict:
        assert self._judge
        # Taken first: a lag that ends while the evidence is on its way has not been seen to end.
        now = clock.monotonic()
        evidence = read_evidence(self._nacos, self._service)
        self.notes |= evidence.notes
        if any(mark < self._judge.switch.mark for mark in evidence.marks):
            self.marks.announce(self._judge.switch.mark, len(evidence.marks))
        self.verdict = self._judge.verdict(served, evidence, now)
        return self.verdict

    def providers(self) -> dict[str, dict[str, ProviderReport]]:
        return self._seen.providers()

    def pause(self) -> float:
        """Quick while reports are due; a goodbye shows for half a second only."""
        assert self._judge
        if not self.verdict.only_time_is_left:
            return 0.04 if clock.monotonic() - self._judge.switch.served_at < 3 else 0.2
        return min([1.0, *(row.remaining for row in self.verdict.consumers if row.remaining)])
