from nacosctl import words
from nacosctl.cli.call import Call
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.flows.doctor import examine
from nacosctl.output.doctor import diagnosis


def doctor(call: Call) -> None:
    """Check the address, login, permissions, gRPC port, labels and companions, and print each fix.

    It changes no instance. Exit 0 means ready to switch.
    """
    findings = list(examine(lambda: call.nacos, call.scopes(required=False)))
    call.screen.result = diagnosis(findings, call.screen.command_line)
    if faults := [finding for finding in findings if finding.failure]:
        first = faults[0].failure
        assert first
        # Its exit code is the one that a switch would end with.
        first.message = f"Not ready to switch: {words.listed(dict.fromkeys(f.check for f in faults))}."
        first.hint, first.way_around, first.run = "Each failed check gives its fix.", "", ()
        raise first


VERB = Verb(
    "doctor", doctor, ("instance", "watchers"), ["doctor", "doctor -s orders"], {"instance": HIDDEN_HELP}
)
