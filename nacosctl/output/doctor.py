"""`doctor`."""

from collections.abc import Callable, Iterator, Sequence

from rich.text import Text

from nacosctl import words
from nacosctl.flows.doctor.finding import Finding
from nacosctl.output import text
from nacosctl.output.result import Block, Command, Json, Result, View, service_json

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


def diagnosis(findings: Sequence[Finding], command_line: Callable[[Command], str]) -> Result:
    several = len({finding.service for finding in findings} - {None}) > 1
    warnings = sum(finding.state == "warning" for finding in findings)
    message = "Ready to switch" + f", with {words.count(warnings, 'warning')}" * bool(warnings) + "."

    def fix(finding: Finding) -> str:
        command = command_line(Command(finding.run, service=finding.service)) if finding.run else ""
        return f"{finding.fix} {command}".strip()

    def rows() -> Iterator[Sequence[str | Text]]:
        for finding in findings:
            where = str(finding.service or "") * several
            said = Text(text.literal(finding.message, lines=True))
            yield text.plain(finding.state, _STYLES[finding.state]), where, finding.check, said
            if finding.state != "ok":
                yield "", "", "", Text.assemble(("Fix: ", "bold"), text.plain(fix(finding)))

    def blocks(view: View) -> Iterator[Block]:
        yield text.table(("",) * 4, rows())

    def row(finding: Finding) -> Json:
        where = service_json(finding.service) if finding.service else {"service": None, "group": None}
        said = {"check": finding.check, "state": finding.state, "message": finding.message}
        return where | said | {"fix": fix(finding) or None}

    document = {"message": message, "findings": list(map(row, findings))}
    return Result(document, blocks, lambda: [text.plain(message, "bold green")])
