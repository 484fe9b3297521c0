import json
import uuid

from nacosctl.protocol import names
from testbed import python as py
from testbed.process import wait_until
from testbed.registry import Registry

KINDS = ["2.0", "3.1", "r-nacos"]


def unique():
    return f"py-{uuid.uuid4().hex[:10]}"


def report_of(nacos, service, port, holds=lambda report: True, what="a report"):
    def found():
        reports = py.provider_reports(nacos, service).values()
        return next((report for report in reports if port in (report.port, None) and holds(report)), None)

    return wait_until(found, what)


def put_intent(nacos, service, text=None, **versions):
    text = text or json.dumps({"format": 1, "version_key": "version", "versions": versions})
    Registry(nacos).put_config(names.intent("DEFAULT_GROUP", service), text, names.GROUP)


def states(result, rows):
    return [row["state"] for row in result.json[rows]]
