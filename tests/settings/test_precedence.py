import pytest

from nacosctl.cli import run
from nacosctl.cli.settings import resolve
from nacosctl.errors import BadUsage

CONTEXTS = """
namespace = "dev"
service = "orders"
steps = [10, 50]

[contexts.prod]
server = "10.0.0.5"
namespace = "prod"

[contexts.plain]
namespace = ""
steps = []
"""


def test_flag_then_variable_then_project_then_user(place):
    assert place.settings().namespace == "public"
    place.user.write_text('namespace = "user"\ngroup = "PAY"')
    assert place.settings().namespace == "user"
    place.project.write_text('namespace = "project"')
    assert (place.settings().namespace, place.settings().group) == ("project", "PAY")
    place.export(NACOS_NAMESPACE="variable")
    assert place.settings().namespace == "variable"
    assert place.settings(namespace="flag").namespace == "flag"
    assert place.settings(namespace="").namespace == "public"


def test_the_two_variables_for_the_server(place):
    place.export(NACOS_ADDR="10.0.0.2", NACOS_SERVER_ADDR="")
    assert place.settings().server == ("http://10.0.0.2:8848",)
    place.export(NACOS_SERVER_ADDR="10.0.0.1")
    assert place.settings().server == ("http://10.0.0.1:8848",)


def test_the_project_file_is_found_from_below_but_not_beyond_the_repository(place, monkeypatch):
    (place.project.parent.parent / "nacosctl.toml").write_text('group = "OUTSIDE"')
    (below := place.project.parent / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(below)
    assert place.settings().group is None
    place.project.write_text('group = "PAY"\nca_file = "certs/ca.pem"')
    assert (place.settings().group, place.settings().ca_file) == (
        "PAY",
        str(place.project.parent / "certs/ca.pem"),
    )


def test_a_context_adds_to_the_top_of_both_files(place):
    place.project.write_text(CONTEXTS)
    place.user.write_text('[contexts.prod]\nusername = "me"\nnamespace = "mine"')
    prod = place.settings(context="prod")
    assert (prod.server, prod.namespace, prod.username) == (("http://10.0.0.5:8848",), "prod", "me")
    assert prod.service == ("orders",)
    assert place.settings().namespace == "dev"
    place.project.write_text('context = "prod"' + CONTEXTS)
    assert place.settings().namespace == "prod"


def test_a_context_named_by_a_flag_beats_a_stray_variable(place):
    place.project.write_text(CONTEXTS)
    place.export(NACOS_NAMESPACE="stray", NACOSCTL_CONTEXT="prod")
    assert place.settings().namespace == "stray"
    assert place.settings(context="prod").namespace == "prod"
    assert place.settings(context="prod", namespace="flag").namespace == "flag"


def test_a_context_can_go_back_to_public_and_to_no_steps(place):
    place.project.write_text(CONTEXTS)
    plain = place.settings(context="plain")
    assert (plain.namespace, plain.steps) == ("public", ())


def test_an_unknown_context_is_answered_with_those_that_exist(place):
    place.project.write_text(CONTEXTS)
    place.export(NACOSCTL_CONTEXT="prd")
    with pytest.raises(BadUsage, match=r"no context 'prd' \(NACOSCTL_CONTEXT\)") as raised:
        place.settings()
    assert raised.value.hint == "Contexts: prod, plain."


def test_the_password_follows_the_same_order(place):
    def password(**flags):
        return resolve.access(place.settings(**flags)).password

    (file := place.project.parent / "secret").write_bytes(b"\xef\xbb\xbf from file \r\n")
    place.project.write_text(
        'username = "me"\npassword_file = "secret"\n[contexts.prod]\npassword_file = "secret"'
    )
    assert password() == " from file "
    place.export(NACOS_PASSWORD=" +%&#@! ")
    assert password() == " +%&#@! "
    assert password(password_file=str(file)) == password(context="prod") == " from file "


def test_settings_meant_for_promote_do_not_bind_a_rollback(place, capsys):
    place.project.write_text("require_confirmed = true")
    assert run(["promote", "--no-wait", "-s", "orders"]) == 2
    assert "NACOSCTL_REQUIRE_CONFIRMED=false" in capsys.readouterr().err
    # It gets past the same check, as far as the login.
    assert run(["rollback", "--no-wait", "-s", "orders", "--username", "me"]) == 2
    assert "no password" in capsys.readouterr().err
