import pytest

from nacosctl.cli.settings.resolve import resolve
from nacosctl.cli.settings.table import SPECS


class Place:
    """A project folder and a user's folder, both empty."""

    def __init__(self, folder, monkeypatch):
        self.project, self.user = folder / "project" / "nacosctl.toml", folder / "nacosctl" / "nacosctl.toml"
        (self.project.parent / ".git").mkdir(parents=True)
        self.user.parent.mkdir()
        self._monkeypatch = monkeypatch
        monkeypatch.chdir(self.project.parent)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))

    def export(self, **variables):
        for name, value in variables.items():
            self._monkeypatch.setenv(name, value)

    def settings(self, **flags):
        return resolve(
            {name: [text] if isinstance(text, str) else text for name, text in flags.items()}, SPECS
        )


@pytest.fixture
def place(tmp_path, monkeypatch):
    return Place(tmp_path, monkeypatch)
