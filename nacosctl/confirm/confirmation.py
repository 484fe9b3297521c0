"""Asking one service's consumers and providers about one switch."""

from collections.abc import Sequence
from dataclasses import replace

from nacosctl import clock
from nacosctl.confirm.consumers import SeenConsumers
from nacosctl.confirm.evidence import read_evidence
from nacosctl.confirm.marks import MarkPoster
from nacosctl.confirm.safety import Safety, Subject, safe_to_stop
from nacosctl.confirm.verdict import Judge, Policy, Switch
from nacosctl.model.evidence import Evidence
from nacosctl.model.registry import Service
from nacosctl.model.survey import Member, Survey
from nacosctl.nacos.client import Nacos
from nacosctl.protocol.reports import LAG, ProviderReport


class Confirmation:
    def __init__(self, nacos: Nacos, service: Service, policy: Policy) -> None:
        self.safety = Safety()
        self.notes: set[str] = set()
        self.marks = MarkPoster(nacos, service)
        self._nacos, self._service, self._policy = nacos, service, policy
        self._seen = SeenConsumers(nacos.has_grpc)
        self._judge: Judge | None = None
        self._leaving: Sequence[Member] = ()
        self._drained_after: dict[str, float] = {}

    def open(self, switch: Switch, leaving: Sequence[Member]) -> None:
        """`leaving` are the instances that somebody wants to stop."""
        self._judge = Judge(switch, self._policy, self._seen)
        self._leaving, self._drained_after = leaving, {}
        self.safety = Safety()
        # What the survey saw counts too: a report may vanish before the first look.
        known = {process for reports in self.providers().values() for process in reports}
        unknown = {p: report for member in leaving for p, report in member.reports.items() if p not in known}
        self._seen.update(Evidence(providers=unknown))

    def forget_processes(self) -> None:
        """Start as a new run would: those that a roll has stopped, or that have crashed, will never report again."""
        self._seen = SeenConsumers(self._nacos.has_grpc)

    def hear(self, survey: Survey) -> Safety:
        assert self._judge
        # Taken first: a lag that ends while the evidence is on its way has not been seen to end.
        now = clock.monotonic()
        evidence = read_evidence(self._nacos, self._service)
        if any(mark < self._judge.switch.mark for mark in evidence.marks):
            self.marks.announce(self._judge.switch.mark, len(evidence.marks))
        return self.weigh(survey, evidence, now)

    def weigh(self, survey: Survey, evidence: Evidence, now: float) -> Safety:
        """By evidence that has been read already."""
        assert self._judge
        self.notes |= evidence.notes
        consumers = self._judge.verdict(survey.instances, evidence, now)
        safety = safe_to_stop(survey, self._subjects(survey, now), consumers)
        watched = now - max(self._judge.switch.served_at, self._judge.switch.watched_from)
        self._drained_after = {
            row.member.id: self._drained_after.get(row.member.id, watched)
            for row in safety.drains
            if row.state == "drained"
        }
        drains = [
            replace(row, seconds=self._drained_after.get(row.member.id, watched)) for row in safety.drains
        ]
        self.safety = replace(safety, drains=drains)
        return self.safety

    def providers(self) -> dict[str, dict[str, ProviderReport]]:
        return self._seen.providers()

    def pause(self) -> float:
        """Quick while reports are due; a goodbye shows for half a second only."""
        assert self._judge
        if not self.safety.only_time_is_left:
            return 0.04 if clock.monotonic() - self._judge.switch.served_at < 3 else 0.2
        return min([1.0, *(row.remaining for row in self.safety.consumers if row.remaining)])

    def _subjects(self, survey: Survey, now: float) -> list[Subject]:
        assert self._judge
        switch, key, heard = self._judge.switch, survey.journal.version_key, self.providers()
        lag = LAG if self._policy.assume_after is None else self._policy.assume_after
        lately = {instance.id for instance in switch.instances if now - switch.served_at < lag}

        def subject(member: Member) -> Subject:
            own = {
                process: report
                for process, report in heard.get(member.id, {}).items()
                if report.labels.get(key, member.version) == member.version
            }
            running = {
                process: report for process, report in own.items() if process not in self._seen.goodbyes
            }
            entry = survey.journal.instances.get(member.id)
            return Subject(
                member,
                entry.mark if entry and not entry.confirmed else 0,
                running,
                vanished=running.keys() - self._seen.latest.providers.keys(),
                said_goodbye=len(running) < len(own),
                may_return=member.id in lately,
            )

        return [subject(member) for member in self._leaving]
