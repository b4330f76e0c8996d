"""The warm start from the handcrafted policy's dialogues, `policy.expert_dialogues`."""

import pytest
from results import strip_timings

pytestmark = pytest.mark.heavy

GENERATOR = ("--set=policy.epochs=1", "--set=policy.adversary=false")
LEARNERS = [("dqn",), ("hrl",), ("cas-gan", *GENERATOR)]


def make_run_arguments(policy, *options, task="travel-demo/hard-a", expert_count=100, train=100, test=200):
    return (
        *("run", "--task", task, "--policy", policy, "--seed", 101, "--threads", 1, "--train", train, "--test", test),
        *(f"--set=policy.expert_dialogues={expert_count}", *options),
    )


def get_training_turns(result):
    return [point["turns"] for point in result["train"]["curves"]["training"]]


@pytest.mark.parametrize("learner", [*LEARNERS, ("cas-gan", *GENERATOR, "--set=policy.reinforcement=false")])
def test_imitation_alone_succeeds_where_random_actions_never_do(dialgym, learner):
    result = dialgym.json(*make_run_arguments(*learner, "--set=policy.imitation_epochs=60"))
    assert result["train"]["dialogues"] == 100
    assert result["test"]["success"] >= 0.3


def test_the_expert_plays_exactly_the_first_dialogues(dialgym):
    # With 40 dialogues, the training curve has a point for each.
    turns = {
        count: get_training_turns(dialgym.json(*make_run_arguments("dqn", expert_count=count, train=40, test=1)))
        for count in [0, 25, 40]
    }
    assert turns[25][:25] == turns[40][:25] != turns[0][:25]
    assert turns[25][25:] != turns[40][25:]


def test_expert_dialogues_follow_the_demonstrations_and_must_fit_the_budget(dialgym):
    arguments = ("cas-gan", *GENERATOR, "--set=policy.demonstrations=10")
    assert "policy.expert_dialogues is 31, more than the 30 training dialogues" in dialgym.error(
        *make_run_arguments(*arguments, task="demo/env4", expert_count=31, train=40)
    )
    both = dialgym.json(*make_run_arguments(*arguments, task="demo/env4", expert_count=30, train=40, test=1))
    expert = dialgym.json(*make_run_arguments("dqn", task="demo/env4", expert_count=40, train=40, test=1))
    assert get_training_turns(both) == get_training_turns(expert)


def test_a_task_without_an_expert_is_rejected(dialgym):
    assert "oracle/lstm has no expert" in dialgym.error(*make_run_arguments("dqn", task="oracle/lstm"))


@pytest.mark.parametrize("encoder", ["identity", "neural-tracker", "mock-encoder"])
@pytest.mark.parametrize("learner", [LEARNERS[0], LEARNERS[2]])
def test_a_saved_run_replays_its_expert_dialogues(dialgym, mocks, tmp_path, learner, encoder):
    options = ("--encoder", encoder, "--set=policy.imitation_epochs=2", "--out", "a")
    result = dialgym.json(*make_run_arguments(*learner, *options, expert_count=35, train=70, test=20))
    (tmp_path / "a/result.json").unlink()
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a")) == strip_timings(result)
