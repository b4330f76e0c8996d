"""Fixtures for tests that use dialgym as its users do. Run them through ./dev, which puts it on PATH."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from serving import serve  # noqa: F401 (a fixture)

# huggingface_hub's HTTP client raises OverflowError for a timeout past 2**31 milliseconds.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", "0")) > 86_400:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"


class Command:
    """Runs the built `dialgym` in a scratch directory. Keyword arguments in capitals set environment variables."""

    def __init__(self, directory):
        self.directory = directory
        self.path = Path(shutil.which("dialgym"))

    def __call__(self, *args, status=0, stdin="", **variables):
        completed = subprocess.run(
            [self.path, *map(str, args)],
            cwd=self.directory,
            env=os.environ | {name: str(value) for name, value in variables.items()},
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=900,
        )
        assert completed.returncode == status, completed.stderr
        return completed

    def json(self, *args, **variables):
        return json.loads(self(*args, "--json", **variables).stdout)

    def error(self, *args, status=2, **variables):
        """The message of a command that must fail."""
        return self(*args, status=status, **variables).stderr


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keeps the developer's own data and plugins out of the tests."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg"))
    monkeypatch.delenv("DIALGYM_PLUGIN_PATH", raising=False)


@pytest.fixture
def dialgym(tmp_path):
    return Command(tmp_path)


def get_directory_from_environment(variable, part):
    if not os.environ.get(variable) or not (Path(os.environ[variable]) / part).is_dir():
        pytest.skip(f"{variable} does not name a directory with {part}/")
    return Path(os.environ[variable])


@pytest.fixture
def data():
    """The directory with PyDial's domains."""
    return get_directory_from_environment("DIALGYM_DATA", "pydial")


@pytest.fixture
def reference(data):
    """The directory with dialogues and statistics recorded from PyDial."""
    return get_directory_from_environment("DIALGYM_REFERENCE", "traces")


@pytest.fixture(scope="session")
def convlab3():
    """A copy of ConvLab-3's data."""
    return get_directory_from_environment("DIALGYM_DATA", "convlab3") / "convlab3"


@pytest.fixture(scope="session")
def multiwoz_directory(convlab3, tmp_path_factory):
    directory = tmp_path_factory.mktemp("multiwoz")
    subprocess.run(["dialgym", "data", "import", "multiwoz", convlab3, "--to", directory], check=True)
    return directory


@pytest.fixture
def multiwoz(multiwoz_directory, monkeypatch):
    """Makes the multiwoz tasks available, instead of PyDial's, and returns the path of their data file."""
    monkeypatch.setenv("DIALGYM_DATA", str(multiwoz_directory))
    return multiwoz_directory / "multiwoz/data.tsv"


@pytest.fixture
def build(dialgym):
    return dialgym.path.parent.parent


@pytest.fixture
def mocks(build, monkeypatch, private_home):
    """Puts the plugins of platform/mocks/mocks.cpp on the plugin path."""
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/plugins"))
