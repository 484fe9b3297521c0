"""Reading what this service's consumers report."""

from nacosctl.companion.connection.client import Connection
from nacosctl.protocol import carrier, codec, names
from nacosctl.protocol.reports import ConsumerReport


async def consumer_reports(connection: Connection, group: str, service: str) -> dict[str, ConsumerReport]:
    """By process id."""

    async def parts(number: int) -> list[carrier.Part]:
        rows = await connection.query(names.GROUP, names.part(names.consumers(group, service), number))
        return carrier.numbered(number, ((row.cluster, row.labels) for row in rows))[0]

    firsts = await parts(1)
    later = [part for number in carrier.later_numbers(firsts) for part in await parts(number)]
    return {process: _parsed(text) for process, text in carrier.assemble(firsts + later).items()}


def name_in(report: ConsumerReport) -> str:
    """For people. Empty if the report is unreadable."""
    return f"{report.app} at {report.host}"[:100] if report.app else ""


def _parsed(text: str | None) -> ConsumerReport:
    try:
        return codec.loads(ConsumerReport, text or "")
    except ValueError:
        return ConsumerReport()  # vouches for nothing
