"""A stored run may be someone else's, so the libraries that it names are loaded only if the user trusts them."""

import shutil

import pytest

RUN = ("run", "--task", "demo/env1", "--train", 25, "--test", 5)
OPENING_COMMANDS = {
    "eval": ("eval", "theirs"),
    "resume": ("run", "--resume", "--out", "theirs"),
    "retrain": ("verify", "theirs", "--retrain"),
    "generate": ("generate", "theirs"),
    "play": ("play", "--run", "theirs"),
    "replay": ("replay", "-", "--run", "theirs"),
}
REUSING_COMMANDS = {
    "encoder": (*RUN, "--policy", "gp-sarsa", "--encoder", "./theirs"),
    "serve": ("serve", "--bind", "ipc://*", "--encoder", "theirs"),
}


@pytest.fixture
def make_foreign_run(dialgym, build, tmp_path):
    """Another user saves a run in `theirs`, with the library foreign.so."""

    def make(kind):
        library = {"encoder": "encoders/sorted.so", "policy": "policies/gp-sarsa.so"}[kind]
        shutil.copy(build / "lib/dialgym" / library, tmp_path / "foreign.so")
        plugins = {"encoder": "sorted", "policy": "gp-sarsa", kind: "foreign.so"}
        flags = ("--encoder", plugins["encoder"], "--policy", plugins["policy"])
        dialgym(*RUN, *flags, "--out", "theirs", XDG_DATA_HOME=tmp_path / "their home")

    return make


@pytest.mark.parametrize(
    ("kind", "commands"), [("policy", OPENING_COMMANDS), ("encoder", OPENING_COMMANDS | REUSING_COMMANDS)]
)
def test_no_command_loads_a_foreign_library(dialgym, make_foreign_run, kind, commands):
    make_foreign_run(kind)
    for command in commands.values():
        stderr = dialgym.error(*command, LD_DEBUG="files")
        assert "neither installed nor used" in stderr
        assert not [line for line in stderr.splitlines() if "foreign.so" in line and "error:" not in line]
    for command in ("verify", "theirs"), ("report", "theirs", "--out", "report"), ("inspect", "theirs"):
        assert "foreign.so" not in dialgym(*command, LD_DEBUG="files").stderr


def test_a_run_that_reuses_a_foreign_encoder_does_not_load_it(dialgym, make_foreign_run, tmp_path):
    make_foreign_run("encoder")
    dialgym(*REUSING_COMMANDS["encoder"], "--out", "second", XDG_DATA_HOME=tmp_path / "their home")
    for command in ("eval", "second"), ("run", "--resume", "--out", "second"), ("verify", "second", "--retrain"):
        assert "neither installed nor used" in dialgym.error(*command)


def test_a_run_opens_for_its_author_or_with_its_library_installed_or_named(dialgym, make_foreign_run, tmp_path):
    make_foreign_run("policy")
    dialgym("eval", "theirs", XDG_DATA_HOME=tmp_path / "their home")
    dialgym("eval", "theirs", DIALGYM_PLUGIN_PATH=".")
    dialgym.error("eval", "theirs")
    dialgym("describe", "foreign.so")
    dialgym("eval", "theirs")


def test_resuming_takes_a_library_that_the_command_names(dialgym, make_foreign_run):
    make_foreign_run("policy")
    dialgym("run", "--resume", "--out", "theirs", "--policy", "foreign.so")
