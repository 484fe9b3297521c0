from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import SELECTING
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.flows.status import with_registrations
from nacosctl.output.listing import listing
from nacosctl.planning.selection import Selection


def list_instances(call: Call) -> None:
    """List the instances, offline ones too."""
    selection = Selection(call.settings.version, cluster=call.settings.cluster)
    found = with_registrations(call.nacos, call.scopes())
    rows = []
    for first, *others in ([found.surveys[service] for service in unit] for unit in found.units):
        rows += [(first, selection.members(first))]
        rows += [(survey, selection.among(survey.members)) for survey in others]
    call.screen.result = listing(call.nacos, rows, [*found.notes, *map(str, found.doubts)])


VERB = Verb(
    "list",
    list_instances,
    SELECTING,
    ["list -s orders", "list --version v2 -o json"],
    {"instance": HIDDEN_HELP},
)
