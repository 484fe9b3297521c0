"""One process under several names. Host 1 runs v1, and host 2 runs v2."""

import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nacosctl.protocol import carrier, names
from testbed.accounts import account, pipeline_grants
from testbed.process import wait_until

RELEASES = {1: "v1", 2: "v2"}
APPLICATION = {"dubbo.endpoints": '[{"port":20880,"protocol":"dubbo"}]'}


def kratos(fleet, service):
    both = f"{service}.http", f"{service}.grpc"
    for host, version in RELEASES.items():
        fleet.add(both[0], host, 8000, version).add(both[1], host, 9000, version)
    return both


def interface(fleet, service, name, host, **labels):
    full = f"DUBBO_GROUP@@providers:{service}.{name}:1.0.0:"
    fleet.add(full, host, 20880, "1.0.0", application=service, **labels)
    return full


def spring_and_dubbo(fleet, service, key=None):
    for host, version in RELEASES.items():
        labels = {key: version} if key else {}
        fleet.add(service, host, 8080, version).add(
            f"DUBBO_GROUP@@{service}", host, 20880, **APPLICATION, **labels
        )
        hello = interface(fleet, service, "Hello", host, **labels)
    return service, f"DUBBO_GROUP@@{service}", hello


def services(result):
    return {row["service"] for row in result.json["instances"]}


def test_http_and_dubbo_switch_together_each_under_its_own_key(fleet, service):
    http, _, hello = all_three = spring_and_dubbo(fleet, service, key="deploy")
    fleet(http, "promote", "--version", "v2")
    assert fleet.online(*all_three) == [[2]] * 3
    stored = fleet.registry.config(names.intent("DUBBO_GROUP", service), names.GROUP)
    assert json.loads(stored)["version_key"] == "deploy"
    fleet(hello, "rollback")
    assert fleet.online(*all_three) == [[1]] * 3


def test_a_registration_with_no_label_has_that_of_its_process(fleet3, service):
    _, application, hello = all_three = spring_and_dubbo(fleet3, service)
    fleet3(application, "promote", "--version", "v2")
    assert fleet3.online(*all_three) == [[2]] * 3

    # The record says where its labels come from, so it is also right when it is read by itself.
    group, name = hello.split("@@")
    fleet3.registry.update(name, f"{fleet3.net}.1", 20880, group=group)
    fleet3.registry.settle(name, group)
    fleet3(hello, "guard", "--once", "--alone")
    assert fleet3.online(hello) == [[2]]


def test_an_instance_is_switched_with_its_process(fleet3, service):
    both = kratos(fleet3, service)
    fleet3(both[0], "offline", "--instance", fleet3.at(1, 8000))
    assert fleet3.online(*both) == [[2], [2]]
    fleet3(both[0], "online", "--instance", fleet3.at(1, 9000))
    assert fleet3.online(*both) == [[1, 2], [1, 2]]


def test_a_process_that_serves_under_another_name_is_not_safe_to_stop(fleet3, service):
    http, grpc = kratos(fleet3, service)
    alone = fleet3(http, "promote", "--version", "v2", "--alone", "--assume-after", "45")
    assert "--alone" in str(alone.json["notes"])
    assert fleet3(http, "status", "--alone").json["safe_to_stop"]["versions"] == ["v1"]
    assert fleet3.online(http, grpc) == [[2], [1, 2]]

    status = fleet3(http, "status", "--check", code=9).json
    assert status["safe_to_stop"]["addresses"] == status["safe_to_stop"]["versions"] == []
    assert [(one["service"], [d["kind"] for d in one["drift"]]) for one in status["services"]] == [
        (http, []),
        (grpc, ["half_switched"]),
    ]
    assert "online" in fleet3(http, "wait", "--version", "v1", "--drained", "--timeout", "0", code=6).error
    assert grpc in fleet3(http, "retire", code=4).error

    # The second has no record of the release, and is rolled back all the same.
    fleet3(grpc, "rollback")
    assert fleet3.online(http, grpc) == [[1], [1]]


def test_the_same_address_is_one_process_and_the_same_host_is_not(fleet, service):
    alias, neighbour, elsewhere = f"old-{service}", f"next-{service}", f"TEST_GROUP@@{service}"
    for host, version in RELEASES.items():
        for name, port in ((service, 80), (alias, 80), (neighbour, 81), (elsewhere, 82)):
            fleet.add(name, host, port, version)
    fleet(service, "promote", "--version", "v2")
    lists_addresses = fleet.server.kind != "r-nacos"
    assert fleet.online(service, alias) == [[2], [2] if lists_addresses else [1, 2]]
    assert fleet.online(neighbour, elsewhere) == [[1, 2], [1, 2]]


def test_a_report_names_what_nothing_else_would(fleet3, service):
    other = f"admin-{service}"
    fleet3.add(service, 1, 80, "v1").add(other, 1, 81)
    host = f"{fleet3.net}.1"
    registration = {"group": "DEFAULT_GROUP", "service": other, "ip": host, "port": 81}
    report = {
        "ip": host,
        "port": 80,
        "cluster": "DEFAULT",
        "state": "online",
        "registrations": [registration],
    }
    (line,) = carrier.split("a" * 12, 1, json.dumps(report))
    fleet3.add(f"{names.GROUP}@@{names.providers('DEFAULT_GROUP', service)}", 9, 1, report=line)
    rows = fleet3(service, "list").json["instances"]
    assert [(row["service"], row["version"]) for row in rows] == [(service, "v1"), (other, "v1")]


@pytest.mark.parametrize("odd", ["a stranger", "another label"])
def test_in_doubt_it_refuses_with_a_command_that_works(fleet3, service, odd):
    http, grpc = kratos(fleet3, service)
    fleet3.add(grpc, 3, 9000, "v1")
    if odd == "another label":
        fleet3.add(http, 3, 8000, "v0")
    group = {"NACOS_GROUP": "DEFAULT_GROUP"}
    refused = fleet3(http, "promote", "--version", "v2", "--min-instances", "1", code=4, env=group)
    assert fleet3.at(3, 9000) in refused.error and fleet3.online(grpc) == [[1, 2, 3]]
    fleet3("", *shlex.split(refused.json["error"]["hint"].partition(": nacosctl ")[2]), env=group)
    assert fleet3.online(http, grpc) == [[2], [2]]


def test_two_versions_on_a_host_need_labels(fleet3, service):
    for port, version in RELEASES.items():
        fleet3.add(service, 1, port, version).add(f"DUBBO_GROUP@@{service}", 1, 20 + port, **APPLICATION)
    assert "DUBBO_LABELS" in fleet3(service, "promote", "--version", "v2", code=4).error
    assert "nothing tells" in fleet3(service, "offline", "--instance", fleet3.at(1, 1), code=4).error
    fleet3(service, "offline", "--instance", fleet3.at(1, 1), "--instance", fleet3.at(1, 21))
    assert fleet3.registry.serving(service, "DUBBO_GROUP") == {fleet3.at(1, 22)}


def test_a_release_may_add_an_interface_and_drop_another(fleet3, service):
    http, *_ = spring_and_dubbo(fleet3, service, key="deploy")
    old, new = (
        interface(fleet3, service, "Old", 1, deploy="v1"),
        interface(fleet3, service, "New", 2, deploy="v2"),
    )
    promote = "promote", "--version", "v2", "--steps", "50", "--timeout", "3"
    assert "has not registered" in fleet3(http, *promote, code=4).error
    fleet3(http, *promote, "--force")
    assert fleet3.online(http, old, new) == [[2], [], [2]]
    fleet3(http, "rollback")
    assert fleet3.online(http, old, new) == [[1], [1], []]


def test_another_applications_instances_of_an_interface_are_left_alone(fleet3, service):
    http, _, hello = spring_and_dubbo(fleet3, service, key="deploy")
    fleet3.add(hello, 1, 20881, "1.0.0", application="other", deploy="v1")
    fleet3(http, "promote", "--version", "v2")
    group, name = hello.split("@@")
    assert fleet3.registry.serving(name, group) == {fleet3.at(1, 20881), fleet3.at(2, 20880)}


def test_the_http_check_goes_to_the_port_that_speaks_http_and_a_failure_undoes_both(fleet3, service):
    class Healthy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    http, grpc = f"{service}.http", f"{service}.grpc"
    with HTTPServer((f"{fleet3.net}.2", 0), Healthy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for host, version in RELEASES.items():
            fleet3.add(http, host, server.server_port, version).add(grpc, host, 1, version)
        promote = "promote", "--version", "v2", "--check-http", "/health"
        fleet3(grpc, *promote, "--check-cmd", "false", code=7)
        assert fleet3.online(http, grpc) == [[1], [1]]
        fleet3(grpc, *promote)
        server.shutdown()
    assert fleet3.online(http, grpc) == [[2], [2]]


def test_an_account_that_cannot_list_services_is_told_what_was_not_checked(fleet3, service):
    http, grpc = kratos(fleet3, service)
    narrow = account(fleet3.server, pipeline_grants(http))
    (note,) = [n for n in fleet3(http, "list", server=narrow).json["notes"] if "not checked" in n]
    assert grpc in note
    both = account(fleet3.server, [*pipeline_grants(http), *pipeline_grants(grpc)])
    done = fleet3(http, "promote", "--version", "v2", server=both)
    assert services(done) == {http, grpc} and "cannot list services" in str(done.json["notes"])
    assert fleet3.online(http, grpc) == [[2], [2]]


def test_doctor_names_the_setting_that_cuts_a_long_dubbo_call(fleet3, service):
    spring_and_dubbo(fleet3, service)
    assert "dubbo.service.shutdown.wait" in fleet3(service, "doctor").stdout
    assert "dubbo.service.shutdown.wait" not in fleet3(service, "doctor", "--alone").stdout


def test_a_damaged_record_is_named_with_the_command_that_forgets_that_one(fleet3, service):
    http, grpc = kratos(fleet3, service)
    fleet3.registry.put_config(names.key("DEFAULT_GROUP", grpc) + ".journal", "{", names.GROUP)
    hint = fleet3("", "offline", "-s", http, "--version", "v1", code=4).json["error"]["hint"]
    assert grpc in hint and http not in hint


def test_a_restarted_process_is_ready_once_it_has_registered_every_name(fleet3, service):
    http, grpc = kratos(fleet3, service)
    fleet3(http, "offline", "--instance", fleet3.at(1, 8000), "--no-wait")
    fleet3.registry.deregister(grpc, f"{fleet3.net}.1", 9000)
    fleet3.registry.settle(grpc)
    fleet3.add(http, 1, 8000, "v3")
    wait_until(
        lambda: fleet3.registry.instances(http)[fleet3.at(1, 8000)]["metadata"] == {"version": "v3"}, "v3"
    )
    ready = "wait", "--instance", fleet3.at(1, 8000), "--ready", "--timeout", "2"
    assert f"has not registered {grpc}" in fleet3(http, *ready, code=6).error
    fleet3.add(grpc, 1, 9000, "v3")(http, *ready)
