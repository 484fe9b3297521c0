"""Input that a template, a generator or a slip of the hand has spoilt."""

import tracemalloc

import pytest

from nacosctl.cli import run
from nacosctl.errors import BadUsage
from nacosctl.protocol.address import BadAddress, parse_servers

PLACEHOLDERS = [
    "@nacos.server@",
    "${NACOS_HOST}",
    "${NACOS_HOST:127.0.0.1}",
    "$NACOS_HOST",
    "$(nacosHost)",
    "{{ nacos_host }}",
    "${{ vars.NACOS }}",
    "%NACOS_HOST%",
    "<your-host>",
]


def refusal(place, **flags):
    with pytest.raises(BadUsage) as raised:
        place.settings(**flags)
    return f"{raised.value.message} {raised.value.hint}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("steps = " + "[" * 600 + "]" * 600, "nested too deeply"),
        ("steps = " + "{a=" * 600 + "1" + "}" * 600, "nested too deeply"),
        ("a." * 2000 + "a = 1", "nested too deeply"),
        ("[" + '"a\\"" . ' * 2000 + "a]", "nested too deeply"),
        ("bake = " + "9" * 5000, "number that is too long"),
        ("bake = 0x" + "f" * 5000, "number that is too long"),
        ("a" * 60_000 + " = 1", "no setting 'aaa"),
        ("[" + "a" * 60_000 + "]", "no table 'aaa"),
        (f'prometheus_min = "{"1" * 5000}x"', "at most 4000 characters"),
        ('check_cmd = "true\\u0000"', "NUL"),
        ('ca_file = "~\\u0000"', "NUL"),
        ("server = @nacos.server@", "placeholder"),
        ('server = "10.0.0.5:port"', "not a server address"),
    ],
    ids=lambda value: value[:20],
)
def test_an_absurd_file_gets_a_short_message_in_little_memory(place, content, cause):
    place.project.write_text(content)
    tracemalloc.start()
    try:
        said = refusal(place)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert cause in said and str(place.project) in said
    assert len(said) < 1000 and peak < 10 * 2**20


def test_a_working_folder_that_was_deleted(place):
    (place.project.parent / ".git").rmdir()
    place.project.parent.rmdir()
    assert "working folder" in refusal(place)


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
def test_a_placeholder_is_called_one(place, placeholder):
    for name in ("namespace", "group", "service", "version_key", "timeout", "instance", "prometheus_url"):
        assert "placeholder" in refusal(place, **{name: placeholder})
    for address in (placeholder, f"http://{placeholder}:8848/nacos", f"10.0.0.5,{placeholder}"):
        with pytest.raises(BadAddress, match="placeholder"):
            parse_servers(address)
        place.export(NACOS_SERVER_ADDR=address)
        assert f"NACOS_SERVER_ADDR holds the placeholder {placeholder}," in refusal(place)


def test_a_password_that_looks_like_a_placeholder_is_not_shown(place):
    for name in ("server", "prometheus_url"):
        assert "hunter2" not in refusal(place, **{name: "http://me:${hunter2}@10.0.0.5"})


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("service", "providers:com.example.Outer$Inner::"),
        ("service", "PAY@@orders,SHOP@@stock"),
        ("username", "ada@example.com"),
        ("server", "[fe80::1%eth0]:8848,[fe80::2%eth0]:8848"),
        ("check_http", "/%E4%B8%AD/$metadata"),
        ("check_cmd", 'test "${NACOSCTL_STEP}" = $(cat step)'),
        ("reason", "Fill in ${HOST}"),
        ("version", "@project.version@"),  # an unfiltered build really registers so
    ],
)
def test_what_only_resembles_a_placeholder_is_taken(place, name, typed):
    assert getattr(place.settings(**{name: typed}), name)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("promote v2", "--version v2"),
        ("rollback v1", "--to v1"),
        ("status orders", "--service orders"),
        ("offline 10.0.0.5:8080", "--instance 10.0.0.5:8080"),
    ],
)
def test_a_bare_word_gets_the_option_that_it_lacks(place, capfd, line, hint):
    assert run([*line.split(), "--server", "127.0.0.1:1"]) == 2
    assert hint in capfd.readouterr().err
