"""Encoders, info keys, validation dialogues and learning curves, on both transports."""

import contextlib
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import dialgym as client

TASK = "demo/env3"
ALL_KEYS = ["nbest", "clean_target", "expert_action"]


def choose_first_action(observation, mask):
    return mask.argmax()


def test_encoder_by_id_file_or_saved_run(configure, dialgym, tmp_path, build):
    dialgym("run", "--task", TASK, "--encoder", "history", "--policy", "random", "--test", 1, "--out", "saved")
    results = []
    for encoder in "history", build / "lib/dialgym/encoders/history.so", tmp_path / "saved", "identity":
        with client.make(TASK, **configure(encoder=encoder)) as env:
            results.append([env.reset(seed=4)[0], env.step(0)[0], env.step(1)[0]])
            assert results[-1][-1] in env.observation_space
    assert data_equivalence(results[0], results[1], exact=True) and data_equivalence(results[0], results[2], exact=True)
    assert results[0][0].shape != results[3][0].shape
    assert np.array_equal(results[3][0], client.make(TASK).reset(seed=4)[0])


def test_unknown_encoder_option_raises_and_an_untrained_encoder_warns(dialgym, mocks):
    with pytest.raises(client.RequestError, match="no_such_option"):
        client.make(TASK, encoder="sorted", encoder_options={"no_such_option": 1})
    with pytest.warns(UserWarning, match="mock-encoder is untrained"):
        client.make(TASK, encoder="mock-encoder")


def test_result_records_its_encoder(configure, dialgym, tmp_path):
    dialgym("run", "--task", TASK, "--encoder", "sorted", "--policy", "random", "--test", 1, "--out", "saved")
    for name, encoder in ("by-run", tmp_path / "saved"), ("by-id", "history"):
        keywords = configure(dialogues=2, encoder=encoder, out=tmp_path / "out" / name)
        client.evaluate(choose_first_action, TASK, name="agent", budget=0, **keywords)
    by_id, by_run = (json.loads(file.read_text()) for file in sorted(tmp_path.glob("out/*/*/result.json")))
    assert by_run["encoder"] == by_run["saved_encoder"]["plugin"] == "sorted" and by_id["encoder"] == "history"
    report = dialgym("report", "out", "--out", "report").stdout
    assert "sorted" in report and "history" in report


@pytest.mark.parametrize("task", [TASK, "travel-demo/a"])
def test_info_keys_do_not_change_the_dialogue(transport, task):
    with client.make(task, info_keys=ALL_KEYS[1:], **transport) as env, client.make(task) as expected_env:
        assert np.array_equal(env.reset(seed=1)[0], expected_env.reset(seed=1)[0])
        for action in np.random.default_rng(1).integers(len(env.action_names), size=100):
            (*outcome, info), (*expected_outcome, _) = env.step(action), expected_env.step(action)
            assert data_equivalence(outcome, expected_outcome, exact=True)
            if outcome[2]:
                assert info["expert_action"] == -1 and not info["clean_target"].any()
                assert np.array_equal(env.reset()[0], expected_env.reset()[0])


def test_clean_target_is_the_observation_only_without_errors(transport):
    def count_differences(task):
        with contextlib.closing(client.make_vec(task, 8, info_keys=["clean_target"], **transport)) as envs:
            envs.reset(seed=1)
            steps = [envs.step(actions) for actions in np.random.default_rng(1).integers(16, size=(30, 8))]
        assert all(np.array_equal(info["_clean_target"], ~done) for _, _, done, _, info in steps)
        return sum(not np.allclose(rows[~done], info["clean_target"][~done]) for rows, _, done, _, info in steps)

    assert count_differences("demo/env1") == 0 and count_differences("demo/env6") > 20


def test_following_the_expert_succeeds(transport):
    for action_mode in "index", "act":
        successes = 0
        with client.make("demo/env1", action_mode=action_mode, info_keys=["expert_action"], **transport) as env:
            for seed in range(20):
                info, done = env.reset(seed=seed)[1], False
                while not done:
                    _, _, done, _, info = env.step(info["expert_action"])
                successes += info["success"]
        assert successes >= 19


@pytest.mark.parametrize("task", ["demo/env3", "travel-demo/hard-a"])
def test_the_experts_acts_are_valid_up_to_its_bye(task):
    with client.make(task, action_mode="act", info_keys=["expert_action"], on_masked="error") as env:
        last_acts = set()
        for seed in range(20):
            info, done = env.reset(seed=seed)[1], False
            while not done:
                act = info["expert_action"]
                _, _, done, _, info = env.step(act)
            last_acts.add(str(act))
    assert last_acts & {"bye()", "close()"}


@pytest.mark.parametrize("key", ALL_KEYS[1:])
def test_supervision_is_only_for_training_dialogues(configure, tmp_path, key):
    keywords = configure(dialogues=1, out=tmp_path / "out")
    with pytest.raises(client.RequestError, match=f"{key}.*scored.*forbidden"):
        client.evaluate(choose_first_action, TASK, info_keys=[key], **keywords)
    with client.ScoredEnv(TASK, name="agent", info_keys=["nbest"], **keywords) as env:
        assert env.reset()[1]["nbest"]
        with pytest.raises(client.RequestError, match="forbidden"):
            env._session.call("info", keys=[key])
    assert len(json.loads((tmp_path / "out/attempts.json").read_text())["attempts"]) == 1
    with pytest.raises(client.RequestError, match=f"{key}.*validation.*forbidden"):
        client.make(TASK, split="validation", info_keys=[key], **configure())


def test_validation_dialogues_are_those_of_a_run(transport, dialgym, build, monkeypatch):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/actions"))
    # This policy repeats request(food), and the turns until the user hangs up depend on the dialogue.
    arguments = ("--policy", "fixed-act", "--seed", 7, "--train", 5, "--eval-every", 5, "--validation", 40, "--test", 1)
    expected = dialgym.json("run", "--task", TASK, *arguments)["train"]["curves"]["validation"][-1]
    del expected["dialogues"]
    for seed in 7, 8:
        scores = client.validate(
            lambda *_: "request(food)", TASK, seed=seed, dialogues=40, action_mode="act", **transport
        )
        assert (scores == pytest.approx(expected)) == (seed == 7)


def test_splits_share_no_dialogue(transport):
    def get_goals(env):
        with env:
            env.reset(seed=1)
            return [json.dumps(env.transcript(True)) for _ in range(30) if env.reset()]

    training, validation = (
        get_goals(client.make(TASK, split=split, **transport)) for split in ("training", "validation")
    )
    assert validation == get_goals(client.make(TASK, split="validation")) and not set(training) & set(validation)


def test_validation_curve_reaches_the_result_and_the_report(configure, dialgym, tmp_path):
    scores = client.validate(choose_first_action, TASK, dialogues=3)
    curve = {np.int64(40): {"success": 0.75, "reward": 6.125, "turns": 9}, 0: scores}
    keywords = configure(dialogues=5, out=tmp_path / "runs/mine") | {"name": "mine", "budget": 40}
    for invalid_curve, message in ({41: scores}, "budget of 40"), ({1: scores | {"success": 75}}, "from 0 to 1"):
        with pytest.raises(client.RequestError, match=message):
            client.evaluate(choose_first_action, TASK, validation_curve=invalid_curve, **keywords)
    with pytest.raises(ValueError, match="validation_curve must map"):
        client.evaluate(choose_first_action, TASK, validation_curve={1: {"success": 1}}, **keywords)
    result = client.evaluate(choose_first_action, TASK, validation_curve=curve, **keywords)
    assert result["train"]["curves"]["validation"] == [{"dialogues": count, **curve[count]} for count in (0, 40)]

    # Beside a run that has only a training curve.
    dialgym("run", "--task", TASK, "--policy", "lspi", "--train", 40, "--test", 5, "--out", "runs/lspi")
    dialgym("report", "runs", "--out", "report")
    page = "".join(file.read_text() for file in tmp_path.glob("report/*.html"))
    assert re.search(r'\[40,0\.75,0\.75,0\.75,6\.12\d?,[^]]*\]\],"curveSuffix":" \(validation\)"', page)
    assert "holds" in dialgym("verify", *tmp_path.glob("runs/mine/*/result.json")).stdout


def test_tracking_encoder_gives_a_result_with_own_acts(configure, dialgym, tmp_path):
    run = (
        "--task",
        "demo/ser45",
        "--encoder",
        "neural-tracker",
        "--policy",
        "slot-shared",
        "--train",
        100,
        "--test",
        1,
    )
    dialgym("run", *run, "--out", "saved")
    with client.make("demo/ser45", info_keys=ALL_KEYS, **configure(encoder=tmp_path / "saved")) as env:
        for seed in range(5):
            info, done = env.reset(seed=seed)[1], False
            while not done:
                assert info["clean_target"].shape == (264,)
                _, _, done, _, info = env.step(info["expert_action"])
    keywords = configure(encoder=tmp_path / "saved", dialogues=5, out=tmp_path / "out")
    assert client.evaluate(choose_first_action, "demo/ser45", **keywords)["test"]["own_acts"]
    assert "holds" in dialgym("verify", *tmp_path.glob("out/*/result.json")).stdout


ENCODER_SOURCE = """
import numpy as np
import dialgym

class TurnCounter(dialgym.Encoder):
    options = (dialgym.Option("max_turns", 99, "A later turn raises.", minimum=1, maximum=99),)
    memory_width = 1
    features = 2

    def encode(self, batch):
        batch.memory[:] += 1
        if batch.memory.max() > self.setup.options["max_turns"]:
            raise OverflowError("too many turns")
        return np.column_stack([batch.memory, batch.observations.argmax(axis=1)])
"""


def test_python_encoder_has_memory_and_its_failure_ends_only_the_dialogue(tmp_path):
    (file := tmp_path / "counter.py").write_text(ENCODER_SOURCE)
    envs, raw_envs = client.make_vec(TASK, 2, encoder=file, encoder_options={"max_turns": 3}), client.make_vec(TASK, 2)
    for each in envs, raw_envs:
        each.reset(seed=1)
    assert envs.step([0, 0])[0].tolist() == [[2, index] for index in raw_envs.step([0, 0])[0].argmax(axis=1)]
    envs.step([1, 1])
    with pytest.raises(client.RequestError, match=r"too many turns.*failed") as error:
        envs.step([2, 2])
    assert isinstance(error.value.__cause__, OverflowError)
    with pytest.raises(client.RequestError, match="reset every environment"):
        envs.step([0, 0])
    assert envs.reset()[0].tolist() == [[1, index] for index in raw_envs.reset()[0].argmax(axis=1)]


def test_environment_with_an_encoder_class_continues_in_a_new_process(tmp_path):
    program = """
import multiprocessing

def step_copy(env):
    return env.step(1)[0].tolist()

if __name__ == "__main__":
    env = dialgym.make("demo/env3", encoder=TurnCounter)
    env.reset()
    env.step(0)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        features = pool.apply(step_copy, [env])
    assert features == step_copy(env) and features[0] == 3
"""
    (tmp_path / "script.py").write_text(ENCODER_SOURCE + program)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=120)
