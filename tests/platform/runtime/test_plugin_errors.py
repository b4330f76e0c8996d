import shutil

import pytest

pytestmark = pytest.mark.usefixtures("mocks")

MOCK_RUN = ("run", "--task", "demo/env1", "--policy", "mock-policy", "--train", 100, "--test", 10)


@pytest.mark.parametrize(
    ("error_mode", "message"),
    [
        ("masked", "the policy mock-policy chose confirm_"),
        ("expert", "the policy mock-policy chose the action -2"),
        ("throw", "the policy mock-policy failed: injected error"),
        ("diverge", "the policy mock-policy diverged in training: its stored is nan"),
        ("crash", "the policy mock-policy crashed: Segmentation fault"),
    ],
)
def test_a_failing_policy_is_named_and_the_last_checkpoint_stays_valid(dialgym, tmp_path, error_mode, message):
    run = (*MOCK_RUN, "--set", f"policy.error_mode={error_mode}", "--set", "policy.error_from=50")
    assert message in dialgym.error(*run, "--out", "a", "--checkpoint-every", 0, status=1)
    assert not (tmp_path / "a/result.json").exists()
    assert 49 <= dialgym.json("eval", "a", NO_INJECTED_ERROR=1)["train"]["dialogues"] <= 56


def test_an_encoder_that_yields_nan_is_named(dialgym):
    message = dialgym.error(*MOCK_RUN, "--encoder", "mock-encoder", "--set", "encoder.nan_from=1", status=1)
    assert "the encoder mock-encoder gave NaN" in message


@pytest.mark.parametrize(
    ("error_mode", "message"),
    [("nan", "gave NaN"), ("mask", "gave a mask that allows nothing"), ("endless", "did not end")],
)
def test_a_failing_domain_is_named(dialgym, error_mode, message):
    run = ("run", "--task", "count/3", "--policy", "random", "--set", f"task.error_mode={error_mode}")
    assert f"the domain count {message}" in dialgym.error(*run, status=1)


def test_a_masked_action_can_cost_a_turn_and_is_counted(dialgym):
    test = dialgym.json(*MOCK_RUN, "--set", "policy.error_mode=masked", "--set", "task.on_masked=waste")["test"]
    assert test["masked_actions"] == test["steps"] == 250
    assert (test["success"], test["reward"]) == (0, -25)


def test_only_the_handcrafted_policy_may_use_the_expert(dialgym):
    assert "only a built-in policy" in dialgym.error("run", "--task", "demo/env1", "--policy", "expert-policy")
    assert "count/3 has none" in dialgym.error("run", "--task", "count/3", "--policy", "handcrafted")


def test_a_file_that_is_no_plugin_is_rejected(dialgym, build, tmp_path):
    run = ("run", "--task", "demo/env1", "--policy")
    (tmp_path / "text.so").write_text("hello")
    assert "text.so is no dialgym plugin" in dialgym.error(*run, "text.so")
    whole = (build / "lib/dialgym/policies/random.so").read_bytes()
    (tmp_path / "cut.so").write_bytes(whole[: len(whole) // 3])
    assert "cut.so is no dialgym plugin" in dialgym.error(*run, "cut.so")
    assert "no plugin file" in dialgym.error(*run, "./absent.so")
    assert "holds no policy" in dialgym.error(*run, build / "lib/dialgym/encoders/sorted.so")
    assert "built for ABI version 2" in dialgym.error(*run, build / "mocks/future/future.so")


def test_a_broken_file_on_the_plugin_path_stops_only_what_names_it(dialgym, build):
    path = {"DIALGYM_PLUGIN_PATH": build / "mocks/future"}
    dialgym("run", "--task", "demo/env1", "--policy", "random", **path)
    assert "ABI version 2" in dialgym.error("run", "--task", "demo/env1", "--policy", "future", **path)


def test_a_plugin_is_found_by_its_path(dialgym, build, tmp_path):
    shutil.copy(build / "lib/dialgym/policies/random.so", tmp_path / "my policy.so")
    result = dialgym.json("run", "--task", "demo/env1", "--policy", "my policy.so", "--out", "a")
    assert result["policy"] == "random"
    assert not result["versions"]["plugins"]["policy"]["builtin"]
    assert dialgym.json("eval", "a")["test"]["actions"] == result["test"]["actions"]
