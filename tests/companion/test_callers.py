"""Who a provider says has called it, and how the calls ended."""

import httpx

from nacosctl.protocol import names
from testbed import python as py
from testbed.process import wait_until
from testbed.together import together
from tests.companion.helpers import put_intent, report_of, states


def test_a_report_of_several_parts_is_read_whole(grpc_nacos, service, nacosctl):
    callers = [f"{n:012x}" for n in range(150)]
    with together(py.provider(grpc_nacos, service, "v1")) as [v1], httpx.Client(timeout=60) as client:
        for caller in callers:
            client.get(v1.url, headers={names.CALLER_HEADER: f"{caller} {v1.address}"})
        report_of(grpc_nacos, service, v1.port, lambda report: report.callers == callers)
        assert py.report_parts(grpc_nacos, names.providers("DEFAULT_GROUP", service))[0].of >= 3
        result = nacosctl(grpc_nacos, service, "offline", "--version", "v1", "--force", "--assume-after", "0")
        assert states(result, "drains") == ["drained"]
        assert all(caller in result.stdout for caller in callers)


def test_a_child_forked_after_the_start_still_calls_but_claims_no_report(grpc_nacos, service):
    with (
        py.provider(grpc_nacos, service, "v1") as v1,
        py.App(
            "forking consumer",
            ["-m", "testbed.python_apps.forking_consumer"],
            py.sample_env(grpc_nacos, service),
        ) as app,
    ):
        assert app.process.wait(120) == 0, app.process.log()
        lines = ["parent got v1", "Connected to Nacos", "child got v1", "child exited with 0"]
        assert [app.process.log().count(line) for line in lines] == [1, 1, 3, 3], app.process.log()
        # The parent's goodbye has removed it, and the child shows as a caller with no companion.
        report_of(grpc_nacos, service, v1.port, lambda report: report.callers == ["127.0.0.1"])


def test_exceptions_that_django_or_its_rest_framework_answers_count_as_handled(nacos3, service):
    with py.provider(nacos3, service, "v1", framework="django") as app:
        put_intent(nacos3, service, v1="live", v2="canary")
        wait_until(
            lambda: httpx.get(app.url, timeout=60) and report_of(nacos3, service, app.port).calls,
            "it to count",
        )
        answers = [httpx.get(f"http://{app.address}/{path}", timeout=60) for path in ("fail", "rest")]
        assert [(each.status_code, each.json()["code"]) for each in answers] == [(200, 500), (200, 4000)]
        assert report_of(nacos3, service, app.port, lambda report: report.handled == 2).errors == 0
