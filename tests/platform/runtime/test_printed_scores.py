"""A printed score is of the task that it names, and lists the options that are not that task's own."""

import json
import re

import pytest

RUN = ("run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 100, "--test", 50)


@pytest.mark.parametrize("option", ["task.error_rate=0", "task.leak_true_acts=true"])
def test_eval_on_a_named_task_uses_that_tasks_own_options(dialgym, option):
    dialgym(*RUN, "--set", option, "--out", "a")
    own_options = ("--set", "task.error_rate=-1", "--set", "task.leak_true_acts=false")
    for task in "demo/env6", "demo/env3":
        result = dialgym.json("eval", "a", "--task", task)
        assert result["changed_options"] == {}
        assert result["test"]["actions"] == dialgym.json("eval", "a", "--task", task, *own_options)["test"]["actions"]
        assert result["leaks_hidden_state"] == ("leak" in option)
    assert dialgym.json("eval", "a", "--task", "demo/env6")["error_rate"] == 0.3


def test_every_printed_score_names_the_changed_options(dialgym, tmp_path):
    assert "options" not in dialgym(*RUN).stdout
    assert "task.error_rate=0.05" in dialgym(*RUN, "--set", "task.error_rate=0.05", "--out", "a").stdout
    assert "task.error_rate=0.5" in dialgym("eval", "a", "--task", "demo/env6", "--set", "task.error_rate=0.5").stdout

    stored = json.loads((tmp_path / "a/result.json").read_text())
    assert stored.pop("changed_options") == {"task.error_rate": 0.05}
    (tmp_path / "a/result.json").write_text(json.dumps(stored))  # As release 0.1.0 stored it.
    for command in ("eval", "a"), ("verify", "a"), ("run", "--resume", "--out", "a"):
        assert "task.error_rate=0.05" in dialgym(*command).stdout
    dialgym("inspect", "a")
    assert "task.error_rate=0.05" in (tmp_path / "a/inspect.html").read_text()


@pytest.mark.parametrize("name", ["a\x1b[2Jb", "a\x9b2Jb", "a\rb", "a\x07\x7fb", "a\nforged"])
def test_control_characters_in_names_and_paths_are_escaped(dialgym, name):
    dialgym(*RUN, "--out", name)
    outputs = [
        dialgym("verify", name).stdout,
        dialgym("inspect", name).stdout,
        dialgym.error(*RUN, "--out", name),
        dialgym.error("eval", name + "/absent"),
        dialgym.error("run", "--task", name, "--policy", "random"),
        dialgym.error(*RUN, "--set", f"policy.{name}=1"),
        dialgym.error(name),
    ]
    for output in outputs:
        assert "a\\u00" in output
        assert not re.search(r"[\x00-\x1f\x7f-\x9f]", output.removesuffix("\n"))
