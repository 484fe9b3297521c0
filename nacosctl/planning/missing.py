"""Saying what does exist when a version or instance does not. Pure."""

from nacosctl import words
from nacosctl.errors import NotFound
from nacosctl.model.survey import Survey


def no_version(survey: Survey, version: str) -> NotFound:
    key = survey.journal.version_key
    hint = f"Versions: {version_summary(survey)}."
    holders = sorted(
        {name for i in survey.instances for name, value in i.metadata.items() if value == version}
    )
    if holders and key not in holders:
        hint += f" '{version}' is the value of the label '{holders[0]}': pass --version-key {holders[0]}."
    return NotFound(f"No instance of {survey.service} has {key}={version}.", _with_hidden(hint, survey))


def no_instance(survey: Survey, wanted: str) -> NotFound:
    shown = (f"{m.instance.address} ({words.label(m.version)}, {m.instance.cluster})" for m in survey.members)
    return NotFound(f"{survey.service} has no instance {wanted}.", f"Instances: {words.listed(shown)}.")


def version_summary(survey: Survey) -> str:
    return words.listed(
        f"{words.label(version)} ({sum(m.instance.enabled for m in members)} of {len(members)} online)"
        for version, members in survey.by_version.items()
    )


def hidden_note(survey: Survey) -> str:
    if not survey.hidden:
        return ""
    return f"r-nacos hides {words.count(survey.hidden, 'more offline instance')}: name each with --instance IP:PORT."


def _with_hidden(hint: str, survey: Survey) -> str:
    return f"{hint} {hidden_note(survey)}".strip()
