"""The mock policy `mock-policy` fails a run in which it receives or stores features of an outdated encoder."""

import signal

import pytest
from results import strip_timings

pytestmark = pytest.mark.usefixtures("mocks")


def make_run_arguments(encoder="mock-encoder", task="demo/env3"):
    return ("run", "--task", task, "--encoder", encoder, "--policy", "mock-policy", "--train", 150, "--test", 40)


def test_the_policy_rebuilds_from_every_dialogue_when_the_encoder_changes(dialgym):
    curves = dialgym.json(*make_run_arguments())["train"]["curves"]
    assert curves["encoder"][-1]["updates"] >= 4
    assert all(point["stored"] == point["dialogues"] for point in curves["policy"])
    assert curves["policy"][-1]["dialogues"] == 150


def test_pretraining_counts_toward_the_budget_and_a_frozen_encoder_is_not_updated(dialgym):
    train = dialgym.json(*make_run_arguments(), "--set", "encoder.pretrain=50", "--set", "encoder.freeze=true")["train"]
    assert train["dialogues"] == 150
    assert train["curves"]["encoder"][-1]["dialogues"] == 50
    assert train["curves"]["policy"][-1]["stored"] == 100
    assert "more than the 150" in dialgym.error(*make_run_arguments(), "--set", "encoder.pretrain=151")


@pytest.mark.parametrize("options", [(), ("encoder.pretrain=40",), ("encoder.pretrain=40", "encoder.freeze=true")])
def test_a_killed_run_resumes_exactly(dialgym, options):
    run = (
        *make_run_arguments("denoising-encoder"),
        *(f"--set={key}" for key in (*options, "policy.error_mode=kill", "policy.error_from=60")),
    )
    dialgym(*run, "--out", "a", "--checkpoint-every", 0, status=-signal.SIGKILL)
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a", NO_INJECTED_ERROR=1)) == strip_timings(
        dialgym.json(*run, NO_INJECTED_ERROR=1)
    )


def test_a_saved_encoder_is_reused_frozen_and_its_dialogues_are_counted(dialgym, tmp_path):
    dialgym(*make_run_arguments(), "--out", "first")
    second = dialgym.json(*make_run_arguments("first/", "demo/env1"), "--seed", 2, "--out", "second")
    assert second["encoder"] == "mock-encoder"
    assert second["saved_encoder"]["dialogues"] == 150
    assert second["train"]["curves"]["encoder"] == []
    assert "cannot change" in dialgym.error(*make_run_arguments("first/"), "--set", "encoder.period=5")
    (tmp_path / "first/checkpoint.bin").unlink()
    assert dialgym.json("eval", "second")["test"]["actions"] == second["test"]["actions"]


def test_a_saved_encoder_of_another_domain_is_rejected(dialgym, data):
    dialgym(*make_run_arguments(), "--out", "first")
    assert "was trained on demo/env3, and cr/env3" in dialgym.error(*make_run_arguments("first/", "cr/env3"))


def test_an_encoder_preset_sets_policy_defaults_and_explicit_options_override_it(dialgym):
    options = dialgym.json(*make_run_arguments(), "--set", "encoder.preset=slow")["config"]["options"]
    assert (options["encoder"]["period"], options["policy"]["update_every"]) == (900, 30)
    run = (
        *make_run_arguments(),
        "--set",
        "encoder.preset=slow",
        "--set",
        "policy.update_every=9",
        "--set",
        "encoder.period=99",
    )
    options = dialgym.json(*run)["config"]["options"]
    assert (options["encoder"]["period"], options["policy"]["update_every"]) == (99, 9)


def test_a_policy_pretrains_on_the_training_part_of_a_corpus(dialgym):
    curve = dialgym.json(*make_run_arguments("identity", "count/3"))["train"]["curves"]["policy"]
    assert curve[0] == {"dialogues": 0, "sequences": 2}


def test_an_encoder_that_needs_clean_targets_is_rejected_where_there_are_none(dialgym):
    assert "clean target" in dialgym.error(*make_run_arguments("denoising-encoder", "count/3"))


def test_computing_clean_targets_changes_no_dialogue(dialgym):
    plain, denoising = (dialgym.json(*make_run_arguments(encoder)) for encoder in ("mock-encoder", "denoising-encoder"))
    assert denoising["train"]["curves"]["encoder"][-1]["target_entries"] > 0
    assert denoising["train"]["curves"]["training"] == plain["train"]["curves"]["training"]
    assert denoising["test"]["actions"] == plain["test"]["actions"]


@pytest.mark.heavy
def test_noise_in_place_of_clean_targets_changes_training_but_no_action_in_evaluation(dialgym, build):
    noise = {"DIALGYM_PLUGIN_PATH": build / "mocks/noise", "REAL_DOMAIN": build / "lib/dialgym/domains/slot-filling.so"}
    run = ("run", "--task", "demo/ser30", "--encoder", "daae", "--policy", "gp-sarsa", "--train", 300)
    actions = dialgym.json(*run, "--out", "a")["test"]["actions"]
    evaluated = dialgym.json("eval", "a", **noise)
    assert not evaluated["versions"]["plugins"]["domain"]["builtin"]
    assert evaluated["test"]["actions"] == actions
    assert dialgym.json(*run, **noise)["test"]["actions"] != actions
