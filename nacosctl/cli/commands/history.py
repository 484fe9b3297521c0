from nacosctl.cli.call import Call
from nacosctl.cli.verb import Verb
from nacosctl.flows.status import survey_of
from nacosctl.output.history import history


def show_history(call: Call) -> None:
    """Show who switched what, when, why and with what result, newest first."""
    surveys = [survey_of(call.nacos, scope, lenient=False) for scope in call.scopes()]
    call.screen.result = history(call.nacos, surveys, call.settings.limit)


VERB = Verb("history", show_history, ("limit",), ["history", "history --limit 100 -o json"])
