from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import SELECTING
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.flows.status import survey_of
from nacosctl.output.listing import listing
from nacosctl.planning.selection import Selection


def list_instances(call: Call) -> None:
    """List the instances, offline ones too."""
    selection = Selection(call.settings.version, cluster=call.settings.cluster)
    surveys = [survey_of(call.nacos, scope) for scope in call.scopes()]
    call.screen.result = listing(call.nacos, [(survey, selection.members(survey)) for survey in surveys])


VERB = Verb(
    "list",
    list_instances,
    SELECTING,
    ["list -s orders", "list --version v2 -o json"],
    {"instance": HIDDEN_HELP},
)
