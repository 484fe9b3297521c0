import contextlib

from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import REPORTING
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.engine.reader import Scope
from nacosctl.engine.services import require_service
from nacosctl.errors import BadUsage, NacosFailure
from nacosctl.flows import namespace
from nacosctl.flows.status import Status, registrations_with_evidence, require_sound, statuses_of
from nacosctl.output.namespace import namespace_view
from nacosctl.output.result import Result
from nacosctl.output.status import service_view, trouble_view

REFRESH = 2.0


def status(call: Call) -> None:
    """Show which version serves what share, who calls it, and what to run next.

    With no service, show one row for each service of the namespace.
    """
    settings = call.settings
    if settings.watch and (settings.check or settings.dotenv or settings.output == "json"):
        raise BadUsage("--watch never ends, so it does not go with --check, --dotenv or -o json.")
    scopes = [] if settings.all else call.scopes(required=False)
    statuses, result = _look(call, scopes)
    if scopes:
        for one in statuses:
            require_service(call.nacos, one.survey)
    call.screen.result = result
    if settings.check and call.nacos.is_cluster:
        # It loads the engine, which a plain status does without.
        from nacosctl.flows.check import look_through

        look_through(call.nacos, [one.survey for one in statuses])
        statuses, call.screen.result = _look(call, scopes)
    if settings.check:
        require_sound(statuses)
    if settings.watch:
        _watch(call, scopes, statuses)


def _look(call: Call, scopes: list[Scope]) -> tuple[list[Status], Result]:
    nacos, settings = call.nacos, call.settings
    lenient = not settings.check
    if scopes:
        statuses = statuses_of(nacos, registrations_with_evidence(nacos, scopes, lenient))
        return statuses, service_view(nacos, statuses)
    statuses = namespace.overview(nacos, settings.group, settings.version_key, lenient, call.screen.progress)
    return statuses, namespace_view(nacos, statuses)


def _watch(call: Call, scopes: list[Scope], statuses: list[Status]) -> None:
    from nacosctl.nacos.pushes import Pushes

    with contextlib.closing(Pushes(call.nacos)) as pushes:
        while True:
            call.screen.refresh()
            pushes.follow([one.survey.service for one in statuses])
            pushes.changed(within=REFRESH)
            try:
                statuses, call.screen.result = _look(call, scopes)
            except NacosFailure as failure:
                call.screen.result = trouble_view(failure)


VERB = Verb(
    "status",
    status,
    ("check", "watch", "all", "instance", "watchers", *REPORTING),
    ["status -s orders", "status --all", "status --check", "status --dotenv release.env"],
    {"instance": HIDDEN_HELP},
    flags_only=("summary",),
)
