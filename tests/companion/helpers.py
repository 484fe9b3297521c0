import uuid

from testbed import python as py
from testbed.process import wait_until

KINDS = ["2.0", "3.1", "r-nacos"]


def unique():
    return f"py-{uuid.uuid4().hex[:10]}"


def report_of(nacos, service, port, holds=lambda report: True, what="a report"):
    def found():
        reports = py.provider_reports(nacos, service).values()
        return next((report for report in reports if report.port == port and holds(report)), None)

    return wait_until(found, what)


def states(result, rows):
    return [row["state"] for row in result.json[rows]]
