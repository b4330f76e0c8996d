import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def tools():
    """The environment of packaging/tools.yml."""
    if "DIALGYM_TOOLS" not in os.environ:
        pytest.skip("needs the tools that `./dev test` installs")
    return Path(os.environ["DIALGYM_TOOLS"])


@pytest.fixture
def run_isolated(tmp_path):
    """Runs a command in the temporary directory with a minimal environment, and returns its stdout and stderr."""

    def run(*command, status=0, **variables):
        completed = subprocess.run(
            list(map(str, command)),
            cwd=tmp_path,
            env={name: str(value) for name, value in ({"PATH": os.defpath, "HOME": tmp_path} | variables).items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert completed.returncode == status, completed.stdout
        return completed.stdout

    return run


@pytest.fixture
def clone(root, run_isolated, tmp_path):
    """A repository with the working tree's SDK, including uncommitted changes."""
    directory = tmp_path / "clone"
    shutil.copytree(root / "sdk", directory / "sdk", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    run_isolated("git", "-C", directory, "init", "--initial-branch=main")
    run_isolated("git", "-C", directory, "add", ".")
    run_isolated(
        "git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "--message=SDK"
    )
    return directory


@pytest.fixture
def cmake(run_isolated):
    def configure_and_build(project, *options, **variables):
        program, ninja = shutil.which("cmake"), f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"
        run_isolated(program, "-S", project, "-B", f"{project}/build", "-GNinja", ninja, *options, **variables)
        run_isolated(program, "--build", f"{project}/build", "--parallel", 1, **variables)

    return configure_and_build
