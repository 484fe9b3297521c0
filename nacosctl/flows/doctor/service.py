"""The checks of one service: its record, labels, protect threshold and companions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from nacosctl import words
from nacosctl.confirm.consumers import ADD_THE_COMPANION, fixes
from nacosctl.engine.reader import Scope
from nacosctl.engine.registrations import Found, refusal
from nacosctl.engine.services import require_service
from nacosctl.errors import BadUsage, NacosFailure, Refused
from nacosctl.flows.doctor.finding import Finding, failed, ok, warning
from nacosctl.flows.status import Status, registrations_with_evidence, statuses_of
from nacosctl.model.conventions import is_dubbo
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.planning import missing
from nacosctl.planning.avoided_label import OTHER_KEY, avoiders
from nacosctl.store.claims import Claims
from nacosctl.store.record import UnreadableRecord


def check(nacos: Nacos, scope: Scope) -> list[Finding]:
    try:
        found = registrations_with_evidence(nacos, [scope], lenient=False)
        statuses = statuses_of(nacos, found)
        require_service(nacos, statuses[0].survey)
        findings = list(_registrations(found))
        for status in statuses:
            own = [
                *_labels(status.survey),
                _protect_threshold(nacos, status.survey.service),
                *_record(nacos, status),
                *(_companions(status) if nacos.has_grpc else ()),
            ]
            # An application may have a hundred interfaces.
            shown = [one for one in own if status is statuses[0] or one.state != "ok"]
            findings += [replace(one, service=status.survey.service) for one in shown]
        findings += _long_dubbo_calls(statuses)
    except (UnreadableRecord, BadUsage) as failure:
        findings = [failed("record", failure)]
    except (Refused, NacosFailure) as failure:
        findings = [failed("service", failure)]
    return [replace(one, service=one.service or scope.service) for one in findings]


def _registrations(found: Found) -> Iterator[Finding]:
    if found.doubts:
        yield failed("registrations", refusal(found, ["doctor"]))
    if others := found.services[1:]:
        yield ok("registrations", f"These switch with it: {words.listed(map(str, others), 5)}.")
    try:
        found.require_labels()
    except (BadUsage, Refused) as failure:
        yield warning("labels", failure.message, failure.hint)


def _long_dubbo_calls(statuses: list[Status]) -> Iterator[Finding]:
    dubbo = [one for one in statuses if is_dubbo(one.survey.service, one.survey.instances)]
    consumers = [consumer for one in dubbo for consumer in one.consumers]
    stock = dict.fromkeys(str(consumer) for consumer in consumers if not consumer.report)
    if stock or (not consumers and any(not m.reports for one in dubbo for m in one.survey.members)):
        yield warning(
            "long calls",
            "A Dubbo consumer without the companion cuts a call that still runs 10 s after its provider goes offline"
            + (f": {words.listed(stock, 4)}." if stock else "."),
            "In each consumer, set dubbo.service.shutdown.wait to more milliseconds than its longest call takes,"
            " or add the companion.",
        )


def _labels(survey: Survey) -> Iterator[Finding]:
    key, bare = survey.journal.version_key, survey.of("")
    fix = f"Register each with the metadata {key}=VERSION; in Spring, spring.cloud.nacos.discovery.metadata.{key}."
    if avoiding := avoiders(survey, key):
        message = (
            f"Untagged calls go only to instances without the label '{key}' from: {words.listed(avoiding)}."
        )
        if len(bare) < len(survey.members):
            yield failed("labels", Refused(message, OTHER_KEY))
        else:
            yield warning("labels", message, OTHER_KEY)
    elif bare and len(bare) == len(survey.members):
        keys = Counter(
            name for member in bare for name in member.instance.metadata if "preserved." not in name
        )
        if keys:
            fix += (
                f" Or choose with --version-key from: {words.listed(name for name, _ in keys.most_common())}."
            )
        if key == "version":
            fix += f" On SpringBlade, that key keeps calls away. {OTHER_KEY}"
        yield warning(
            "labels",
            f"No instance has the label '{key}'. roll needs none; promote needs it on the new version.",
            fix,
        )
    elif bare:
        where = words.listed((member.instance.address for member in bare), 4)
        yield warning("labels", f"These have no label '{key}', and count as an old version: {where}.", fix)
    elif survey.members:
        yield ok("labels", f"{missing.version_summary(survey)}.")
    if survey.hidden:
        yield warning("labels", "Some instances cannot be listed.", missing.hidden_note(survey))
    elif not survey.members:
        yield failed("service", Refused("It has a record, but no instance.", "Start the service."))


def _protect_threshold(nacos: Nacos, service: Service) -> Finding:
    threshold = nacos.ask(lambda driver: driver.protect_threshold(service))
    if not threshold:
        return ok("protect threshold", "It is off.")
    return warning(
        "protect threshold",
        f"It is {threshold:g}: once no more than that share is healthy, consumers are sent to dead instances too."
        " Taking healthy instances offline can bring that about.",
        "Set it to 0 in the Nacos console, or remove dead instances before a switch.",
    )


def _record(nacos: Nacos, status: Status) -> Iterator[Finding]:
    survey = status.survey
    yield ok(
        "record", "It can be read." if survey.stored else "There is none yet; the first switch makes it."
    )
    claims = Claims(nacos, survey.service)
    if holders := [claim.holder for claim in claims.all().values() if claims.is_live(claim)]:
        yield warning("lease", f"It is held by {words.listed(holders)}.", "If that run is dead:", ("unlock",))
    if status.drift:
        yield warning("drift", words.listed((one.text for one in status.drift), 3) + ".", "See:", ("status",))


def _companions(status: Status) -> Iterator[Finding]:
    members = status.survey.members
    if bare := [member.instance.address for member in members if not member.reports]:
        message = (
            f"No companion at {words.listed(bare, 4)}: messages and jobs there go on, and callers are unseen."
        )
        yield warning("providers", message, ADD_THE_COMPANION)
    elif members:
        yield ok("providers", "Each has the companion.")
    for member in members:
        for error in {report.intent_error for report in member.reports.values()} - {"", None}:
            message = f"{member.instance.address} cannot read the intent: {error}"
            yield warning("providers", message, "Grant its account r on the config of the group NACOSCTL.")
    if silent := [f"{consumer} ({consumer.silence})" for consumer in status.consumers if consumer.silence]:
        fix = (
            " ".join(fixes(status.consumers)) or "If nobody else calls it, --assume-after shortens the wait."
        )
        yield warning("consumers", f"These get the timed wait: {words.listed(silent, 5)}.", fix)
    else:
        watching = sum(consumer.watching for consumer in status.consumers)
        confirming = words.count(len(status.consumers) - watching, "consumer")
        yield ok(
            "consumers", f"{confirming} can confirm a switch{f'; watching: {watching}' * bool(watching)}."
        )
