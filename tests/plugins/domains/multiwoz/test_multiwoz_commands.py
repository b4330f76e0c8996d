import copy
import csv
import json

import numpy as np
import pytest

import dialgym as client

pytestmark = pytest.mark.usefixtures("multiwoz")

TASKS = ["multiwoz/convlab3", "multiwoz/strict", "multiwoz/noisy"]
COMPOSITE = ("--set", "task.action_space=composite")


@pytest.mark.parametrize("options", [(), COMPOSITE], ids=["multi_binary", "composite"])
@pytest.mark.parametrize("task", TASKS)
def test_task_passes_the_conformance_checks(dialgym, task, options):
    assert "All checks passed" in dialgym("check", "multiwoz", "--task", task, *options).stdout


def test_metrics_agree_with_the_transcript_and_are_verified(dialgym, tmp_path):
    run = ("run", "--task", "multiwoz/convlab3", "--policy", "random", "--test", 200)
    result = dialgym.json(*run, "--out", "r", "--transcript", "t.jsonl")
    dialogues = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    sizes = [len(turn["action"].split("+")) for dialogue in dialogues for turn in dialogue["turns"]]
    complete_count = sum(dialogue.get("failure") not in ("unanswered", "not booked") for dialogue in dialogues)
    metrics = result["test"]["metrics"]
    assert set(sizes) == {1, 2, 3, 4, 5}
    assert list(metrics) == ["complete", "inform_f1", "book_rate", "items_per_turn"]
    assert metrics["items_per_turn"] == pytest.approx(sum(sizes) / len(sizes))
    assert metrics["complete"] == pytest.approx(complete_count / 200)

    dialgym("verify", "r")
    metrics["inform_f1"] += 0.1
    (tmp_path / "r/result.json").write_text(json.dumps(result))
    completed = dialgym("verify", "r", status=1)
    assert "test.metrics" in completed.stdout + completed.stderr


def test_report_has_a_column_for_each_metric(dialgym, tmp_path):
    result = dialgym.json("run", "--task", "multiwoz/strict", "--policy", "handcrafted", "--test", 50, "--out", "r/a")
    dialgym("run", "--task", "demo/env1", "--policy", "handcrafted", "--test", 50, "--out", "r/b")
    markdown = dialgym("report", "r", "--out", "report").stdout
    assert markdown.count(r"| book\_rate | complete | inform\_f1 | items\_per\_turn | Note |") == 1
    with (tmp_path / "report/leaderboard.csv").open() as file:
        cells = {row["task"]: row["inform_f1"] for row in csv.DictReader(file)}
    assert float(cells["multiwoz/strict"]) == pytest.approx(result["test"]["metrics"]["inform_f1"], abs=1e-5)
    assert cells["demo/env1"] == ""


def test_discrete_policy_is_refused_with_the_option_that_helps(dialgym):
    run = ("run", "--task", "multiwoz/strict", "--policy", "gp-sarsa", "--train", 20, "--test", 10)
    assert "try --set task.action_space=composite" in dialgym.error(*run)
    assert dialgym.json(*run, *COMPOSITE)["shape"]["actions"] == 200


def test_run_with_sets_resumes_from_its_checkpoint(dialgym, tmp_path):
    run = ("run", "--task", "multiwoz/noisy", "--policy", "ppo", "--train", 64, "--test", 20, "--out", "r")
    expected = dialgym.json(*run)["test"]["actions"]
    (tmp_path / "r/result.json").unlink()
    assert dialgym.json(*run, "--resume")["test"]["actions"] == expected
    assert "{" in expected[0]


def test_error_rate_needs_the_noisy_task(dialgym):
    run = ("run", "--policy", "handcrafted", "--test", 200, "--set")
    assert "use multiwoz/noisy" in dialgym.error(*run, "task.error_rate=0.1", "--task", "multiwoz/strict")
    assert dialgym.json(*run, "task.error_rate=0", "--task", "multiwoz/noisy")["test"]["success"] == 1


def test_ppo_learns_its_own_sets_beside_a_tracker(dialgym):
    run = ("run", "--task", "multiwoz/noisy", "--policy", "ppo", "--encoder", "neural-tracker", "--seed", 101)
    options = ("--set", "encoder.samples=0", "--set", "policy.cloning_epochs=1", "--set", "policy.hidden=32")
    test = dialgym.json(*run, *options, "--train", 128, "--test", 20, "--out", "r")["test"]
    assert test["own_acts"] is True
    assert "holds" in dialgym("verify", "r").stdout


@pytest.mark.filterwarnings("ignore:.*train")
def test_masked_members_beside_a_tracker_are_verified_and_copied(dialgym, tmp_path):
    action = (np.arange(208) % 9 == 0).astype(np.int8)
    keywords = {"encoder": "neural-tracker", "dialogues": 2, "budget": 0, "name": "fixed", "out": tmp_path / "scored"}
    client.evaluate(lambda observation, mask: action, "multiwoz/noisy", **keywords)
    [file] = tmp_path.glob("scored/*/result.json")
    assert "holds" in dialgym("verify", file).stdout

    taxi_phone = np.zeros(208, np.int8)
    with client.make("multiwoz/noisy", encoder="neural-tracker") as env:
        taxi_phone[env.unwrapped.action_names.index("taxi/inform/phone/1")] = 1  # Its value is random.
        env.reset(seed=1)
        env.step(taxi_phone)
        branch = copy.deepcopy(env)
        for each in (env, branch):
            each.step(taxi_phone)
        assert branch.unwrapped.transcript() == env.unwrapped.transcript()


@pytest.mark.parametrize(
    "act",
    [
        "book(hotel=00000001,hotel-area=north)",
        "book(hotel-book_day=monday)",
        "book(taxi,taxi-leave_at=12:45,taxi-leave_at=13:45)",
    ],
)
def test_a_booking_carries_only_its_own_details(act):
    with client.make("multiwoz/strict", action_mode="act", on_masked="error") as env:
        env.reset(seed=1)
        with pytest.raises(client.RequestError, match="book cannot state"):
            env.step(act)


@pytest.mark.parametrize("task", TASKS)
def test_the_experts_set_is_allowed_and_not_empty(task):
    arrays = client.collect_dataset(task, policy="handcrafted", dialogues=300, seed=101)
    assert arrays["actions"].any(axis=1).all()
    assert not (arrays["actions"].astype(bool) & ~arrays["action_masks"]).any()


def test_taking_the_experts_sets_succeeds_as_the_expert_does():
    with client.make("multiwoz/strict", info_keys=["expert_action"], on_masked="error") as env:
        for seed in range(40):
            _, info = env.reset(seed=seed)
            is_done = False
            while not is_done:
                _, _, is_done, _, info = env.step(info["expert_action"])
            assert info["success"]


def test_ppo_imitates_the_experts_sets(dialgym):
    options = ("--set", "policy.expert_dialogues=300", "--set", "policy.cloning_epochs=0")
    run = ("run", "--task", "multiwoz/strict", "--policy", "ppo", "--seed", 101, "--train", 300, "--test", 200)
    assert dialgym.json(*run, *options)["test"]["success"] > 0.9


def test_noisy_appends_its_beliefs_to_the_observation_of_the_other_tasks():
    with client.make("multiwoz/convlab3") as clean, client.make("multiwoz/noisy") as noisy:
        assert noisy.unwrapped.observation_labels[:361] == clean.unwrapped.observation_labels
        assert noisy.unwrapped.action_names == clean.unwrapped.action_names


def test_eval_on_another_task_keeps_the_action_space_and_no_other_option(dialgym):
    options = (*COMPOSITE, "--set", "task.composite_actions=60", "--set", "task.error_rate=0.1")
    dialgym("run", "--task", "multiwoz/noisy", "--policy", "random", "--test", 5, *options, "--out", "r")
    actual = dialgym.json("eval", "r", "--task", "multiwoz/strict")["test"]
    expected = dialgym.json("run", "--task", "multiwoz/strict", "--policy", "random", "--test", 5, *options[:-2])[
        "test"
    ]
    assert actual["actions"] == expected["actions"]


def test_stable_baselines3_ppo_trains_unchanged():
    stable_baselines3 = pytest.importorskip("stable_baselines3")
    with client.make("multiwoz/convlab3") as env:
        model = stable_baselines3.PPO("MlpPolicy", env, n_steps=128, n_epochs=2, seed=1, device="cpu")
        initial_biases = model.policy.action_net.bias.detach().clone()
        model.learn(256)
    assert len(model.ep_info_buffer) >= 256 // 20
    assert not model.policy.action_net.bias.equal(initial_biases)
    assert client.evaluate(model, "multiwoz/convlab3", dialogues=5)["test"]["dialogues"] == 5
