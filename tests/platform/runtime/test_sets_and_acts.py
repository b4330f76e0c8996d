"""Policies that choose sets of actions or full acts, in runs, checks and reports."""

import json

import pytest
from reporting import make_tables

SETS = ("run", "--task", "bits/4", "--policy", "fixed-set", "--train", 10, "--test", 3)
ACTS = ("run", "--task", "demo/env3", "--policy", "fixed-act", "--train", 10, "--test", 3)


@pytest.fixture(autouse=True)
def action_mocks(build, monkeypatch, private_home):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/actions"))


def count_own_actions(result):
    return result["train"]["curves"]["policy"][-1]["own_actions"]


def test_sets_are_stepped_observed_stored_and_verified(dialgym):
    result = dialgym.json(*SETS, "--out", "run")
    assert result["test"]["actions"] == ["{0,2} {0,2}"] * 3
    assert result["test"]["reward"] == 2 * (1 + 4)
    assert "own_acts" not in result["test"]
    assert count_own_actions(result) == 20
    assert "retraining gives the same" in dialgym("verify", "run", "--retrain").stdout


def test_a_masked_member_of_a_set_is_an_error_or_is_dropped(dialgym):
    assert "action d is forbidden by the mask" in dialgym.error(*SETS, "--set", "policy.set=13", status=1)
    test = dialgym.json(*SETS, "--set", "policy.set=13", "--set", "task.on_masked=waste")["test"]
    assert (test["reward"], test["masked_actions"]) == (2 * 2, 6)


@pytest.mark.parametrize(("digits", "message"), [("20", "ascending"), ("11", "distinct"), ("9", "out of range 0..3")])
def test_a_malformed_set_is_an_error_even_if_masked_actions_are_wasted(dialgym, digits, message):
    assert message in dialgym.error(*SETS, "--set", f"policy.set={digits}", "--set", "task.on_masked=waste", status=1)


def test_a_policy_and_a_task_with_different_kinds_of_action_do_not_run(dialgym):
    assert "takes a set of actions" in dialgym.error(
        "run", "--task", "bits/4", "--policy", "gp-sarsa", "--encoder", "identity"
    )
    assert "the acts extension" in dialgym.error("run", "--task", "bits/4", "--policy", "fixed-act")
    assert "not a set" in dialgym.error("run", "--task", "demo/env1", "--policy", "fixed-set", status=1)


def test_acts_are_stepped_observed_stored_and_verified(dialgym, tmp_path):
    result = dialgym.json(*ACTS, "--out", "run", "--transcript", "dialogues.jsonl")
    assert {act for actions in result["test"]["actions"] for act in actions.split()} == {'"request(food)"'}
    assert result["test"]["own_acts"] is True
    assert count_own_actions(result) == result["train"]["steps"]
    first_dialogue = json.loads((tmp_path / "dialogues.jsonl").read_text().splitlines()[0])
    assert first_dialogue["turns"][0]["reply"] == "request(food)"
    assert "retraining gives the same" in dialgym("verify", "run", "--retrain").stdout


def test_an_invalid_act_is_an_error_or_a_wasted_turn(dialgym):
    invalid = ("--set", "policy.act=inform(name=nowhere)")
    assert "nowhere" in dialgym.error(*ACTS, *invalid, status=1)
    test = dialgym.json(*ACTS, *invalid, "--set", "task.on_masked=waste", "--out", "run")["test"]
    assert test["actions"] == [" ".join(['""'] * 25)] * 3
    assert (test["reward"], test["masked_actions"]) == (-25, 75)
    assert "holds" in dialgym("verify", "run").stdout


@pytest.mark.parametrize(("arguments", "claim"), [(ACTS, None), (ACTS, False), (SETS, True)])
def test_verify_finds_a_wrong_own_acts_label(dialgym, tmp_path, arguments, claim):
    result = dialgym.json(*arguments, "--out", "run")
    result["test"].pop("own_acts", None)
    if claim is not None:
        result["test"]["own_acts"] = claim
    (tmp_path / "run/result.json").write_text(json.dumps(result))
    assert "test.own_acts is" in dialgym("verify", "run", status=1).stdout


def test_own_acts_get_their_own_tables_with_the_expert_in_both(dialgym, tmp_path):
    for task in ("demo/env1", "demo/env3"):
        for policy in ("fixed-act", "gp-sarsa", "handcrafted", "random"):
            budget = ("--train", 25) if policy in ("fixed-act", "gp-sarsa") else ()
            dialgym("run", "--task", task, "--policy", policy, *budget, "--test", 5, "--out", f"runs/{task}/{policy}")
    members = [
        (next(iter(table.values()))["task"], "own acts" in table["handcrafted"]["conditions"], sorted(table))
        for table in make_tables(dialgym, tmp_path)
    ]
    assert sorted(members) == [
        (task, is_for_own_acts, policies)
        for task in ("2 tasks", "demo/env1", "demo/env3")
        for is_for_own_acts, policies in [
            (False, ["gp-sarsa", "handcrafted", "random"]),
            (True, ["fixed-act", "handcrafted"]),
        ]
    ]


@pytest.mark.parametrize("arguments", [["bits/4"], ["fixed-set", "--task", "bits/4"], ["fixed-act"]])
def test_check_passes(dialgym, arguments):
    dialgym("check", *arguments)


def test_check_finds_an_invalid_act(dialgym):
    output = dialgym("check", "fixed-act", "--set", "policy.act=request(colour)", status=1).stdout
    assert "chose an invalid action" in output
    assert "colour" in output
