"""cas-gan, reinforce, the oracle and `dialgym generate`, in whole runs."""

import math
import subprocess
import time
from statistics import mean

import pytest
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from results import strip_timings


def format_settings(scope, **options):
    return [argument for key, value in options.items() for argument in ("--set", f"{scope}.{key}={value}")]


def create_command(task, policy="cas-gan", **options):
    return ["run", "--task", task, "--policy", policy, "--threads", 1, *format_settings("policy", **options)]


SMALL = {"epochs": 10, "pretraining_rate": 0.02, "demonstrations": 64, "filters": 8, "first_discriminator_steps": 2}
DEMO = [*create_command("demo/env1", **SMALL), "--train", 128, "--test", 50]


@pytest.fixture(autouse=True)
def require_libtorch(build):
    if not (build / "lib/dialgym/policies/cas-gan.so").exists():
        pytest.skip("built without LibTorch")


def test_self_bleu_is_nltks(dialgym):
    dialgym(*DEMO, "--out", "a")
    report = dialgym.json("generate", "a", "--count", 60, "--show", 60)
    samples = report["dialogues"]
    assert len(samples) == 60
    for order, actual in enumerate(report["self_bleu"], 1):
        scores = [
            sentence_bleu(
                samples[:index] + samples[index + 1 :], sample, [1 / order] * order, SmoothingFunction().method1
            )
            for index, sample in enumerate(samples)
        ]
        assert 0 < actual < 1
        assert actual == pytest.approx(mean(scores), abs=1e-12)


def test_generate_reports_the_gains_of_pretraining(dialgym):
    result = dialgym.json(*DEMO, *format_settings("policy", stage_every=5), "--out", "a")
    assert [point["epoch"] for point in result["train"]["curves"]["pretraining"]] == list(range(1, 11))
    report = dialgym.json("generate", "a", "--curve")
    stages = [tuple(point["stage"].values()) for point in report["curve"]]
    assert stages == [("epoch", 0), ("epoch", 5), ("epoch", 10), ("dialogue", 64)]
    untrained, _, trained, last = report["curve"]
    assert untrained["held_out_nll"] == pytest.approx(math.log(result["shape"]["actions"] + 1), abs=0.05)
    assert trained["held_out_nll"] < untrained["held_out_nll"] - 0.5
    assert trained["bleu"][3] > untrained["bleu"][3] + 0.1
    assert last.items() <= dialgym.json("generate", "a").items()
    assert dialgym.json("generate", "a", "--seed", 2)["dialogues"] != report["dialogues"]
    assert " ".join(report["dialogues"][0]) in dialgym("generate", "a").stdout


def test_generate_rejects_a_policy_without_a_generator(dialgym):
    dialgym(*create_command("demo/env1", "random"), "--out", "a")
    assert "does not generate" in dialgym.error("generate", "a")
    assert "--count" in dialgym.error("generate", "a", "--count", 1)
    assert "nowhere" in dialgym.error("generate", "nowhere")


def test_adversarial_rounds_require_the_discriminator(dialgym):
    assert "policy.adversary=true" in dialgym.error(*create_command("demo/env1", "reinforce", rounds=1))


def test_the_oracle_scores_its_own_text_as_seqgans_does(dialgym):
    corpus = format_settings("task", sequences=1, held_out=500)
    dialgym(*create_command("oracle/lstm", "reinforce", epochs=0), *corpus, "--out", "a")
    report = dialgym.json("generate", "a", "--count", 100)
    assert report["held_out"]["oracle_nll"] == pytest.approx(5.8, abs=0.3)
    assert report["held_out_nll"] == pytest.approx(math.log(5000), abs=0.01)
    assert report["length"] == 20


def run_small_oracle(dialgym, out, sequences=2000, held_out=200, **options):
    """Returns the points of the pre-training curve."""
    schedule = {"filters": 16, "sample_buffer": 1000, "round_batch": 64, "round_rate": 0.01, "stage_every": 100}
    command = create_command("oracle/lstm", preset="oracle", **schedule | options)
    corpus = format_settings("task", tokens=30, sequences=sequences, held_out=held_out)
    return dialgym.json(*command, *corpus, "--seed", 101, "--out", out)["train"]["curves"]["pretraining"]


@pytest.mark.parametrize(("epochs", "rounds", "pooling"), [(3, 0, "max"), (0, 30, "max"), (0, 30, "none")])
def test_either_stage_of_training_lowers_a_small_oracles_nll(dialgym, epochs, rounds, pooling):
    options = {"first_discriminator_steps": 3 * rounds, "discriminator_steps": 2, "rollouts": 2, "pooling": pooling}
    curve = run_small_oracle(dialgym, "a", epochs=epochs, rounds=rounds, **options)
    untrained, trained = dialgym.json("generate", "a", "--curve", "--count", 200)["curve"]
    assert trained["oracle_nll"] < untrained["oracle_nll"] - 0.5
    assert all(point["held_out_auc"] > 0.8 for point in curve[epochs:][:5])


def test_pretraining_restores_the_epoch_with_the_lowest_validation_nll(dialgym):
    options = {"sequences": 40, "batch": 8, "adversary": False, "rounds": 0, "stage_every": 1}
    nlls = [point["validation_nll"] for point in run_small_oracle(dialgym, "a", early_stopping=4, **options)]
    selected_epoch = nlls.index(min(nlls)) + 1
    assert len(nlls) == selected_epoch + 4
    # The held-out corpus differs in size, and has no effect on training.
    run_small_oracle(dialgym, "b", held_out=7, epochs=selected_epoch, early_stopping=4, **options)
    stopped, shorter = (dialgym.json("generate", out, "--curve", "--count", 20) for out in "ab")
    assert [point["stage"]["count"] for point in stopped["curve"]] == list(range(selected_epoch + 1))
    assert stopped["dialogues"] == shorter["dialogues"]


def test_held_out_auc_exposes_a_discriminator_that_memorises(dialgym):
    options = {"widths": 5, "pooling": "max", "rollouts": 1, "validation_fraction": 0.5, "batch": 8}
    point = run_small_oracle(dialgym, "a", sequences=40, rounds=1, first_discriminator_steps=200, **options)[-1]
    assert point["training_auc"] > 0.99
    assert point["held_out_auc"] < point["training_auc"] - 0.05


def test_a_constant_reward_ignores_the_discriminator(dialgym):
    options = {"epochs": 1, "rounds": 3, "constant_reward": True, "adversary": False}
    for round_batch in (8, 9):
        curve = run_small_oracle(dialgym, round_batch, round_batch=round_batch, **options)
        assert curve[-1] == {"epoch": 1, "round": 3}
    first, second = (dialgym.json("generate", out, "--curve", "--count", 20)["curve"] for out in (8, 9))
    assert first[:-1] == second[:-1]
    assert len({first[-2]["held_out_nll"], first[-1]["held_out_nll"], second[-1]["held_out_nll"]}) == 3


def test_temperatures_apply_to_the_pretrained_generator(dialgym):
    run_small_oracle(dialgym, "a", epochs=3, rounds=2, first_discriminator_steps=2)
    report = dialgym.json("generate", "--temperatures", "1,0.5", "a", "--curve", "--count", 200)
    pretrained = report["curve"][1]
    unchanged, narrowed = report["temperature_curve"]
    assert (pretrained.pop("stage"), unchanged.pop("temperature")) == ({"unit": "epoch", "count": 3}, 1)
    assert unchanged == pretrained
    assert narrowed["oracle_nll"] < pretrained["oracle_nll"] - 0.3
    assert narrowed["held_out_nll"] > pretrained["held_out_nll"]
    assert "MLE at T=0.5" in dialgym("generate", "a", "--temperatures", 0.5, "--count", 20).stdout
    for value in ("0", "nan", "11"):
        assert f"--temperatures has {value}; expected 0.25 to 10" in dialgym.error(
            "generate", "a", "--temperatures", value
        )


def test_conflicting_options_of_corpus_training_are_rejected(dialgym):
    command = [*create_command("oracle/lstm", preset="oracle"), *format_settings("task", tokens=30, sequences=1)]
    assert "policy.validation_fraction=0.1 leaves none" in dialgym.error(*command)
    assert "policy.pooling=none" in dialgym.error(*command, *format_settings("policy", bleu=0.5))
    dialgym(*create_command("demo/env1", demonstrations=0), "--train", 0, "--test", 1, "--out", "a")
    assert "no corpus to pre-train on" in dialgym.error("generate", "a", "--temperatures", 1)


def test_a_generator_of_the_users_tokens_does_not_learn_from_the_task(dialgym):
    command = create_command("travel-demo/a", "reinforce", epochs=1, user_tokens=True)
    assert "needs --train 0" in dialgym.error(*command, "--train", 40)


def test_the_users_tokens_are_generated_if_asked(dialgym):
    actions = set(dialgym.json("describe", "travel-demo/a")["action_names"])
    for user_tokens in (False, True):
        command = create_command("travel-demo/a", "reinforce", epochs=1, user_tokens=user_tokens)
        dialgym(*command, "--train", 0, "--test", 5, "--out", user_tokens)
        samples = dialgym.json("generate", user_tokens, "--count", 20, "--show", 20)["dialogues"]
        assert bool({token for sample in samples for token in sample} - actions) == user_tokens


def test_a_killed_run_resumes_to_the_same_bytes(dialgym, tmp_path):
    command = [*create_command("demo/env3", bleu=0.3, **SMALL), "--train", 400, "--test", 50]
    expected = strip_timings(dialgym.json(*command, "--out", "whole"))
    arguments = [dialgym.path, *map(str, command), "--out", "cut", "--checkpoint-every", "0"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        # The first checkpoint follows pre-training, and the next ones follow updates.
        seen = set()
        while len(seen) < 3 and process.poll() is None:
            seen |= {path.stat().st_mtime_ns for path in tmp_path.glob("cut/checkpoint.bin")}
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "cut/result.json").exists()
    assert strip_timings(dialgym.json(*command, "--out", "cut", "--resume")) == expected
    assert dialgym.json("generate", "cut", "--curve") == dialgym.json("generate", "whole", "--curve")
    assert strip_timings(dialgym.json("eval", "cut", "--threads", 2)["test"]) == expected["test"]


def test_each_switch_changes_what_is_learned(dialgym):
    def get_entropy(**options):
        return dialgym.json(*DEMO, *format_settings("policy", **options))["train"]["curves"]["policy"][-1].get(
            "entropy"
        )

    assert len({get_entropy(), get_entropy(graph="false"), get_entropy(adversary="false"), get_entropy(bleu=1)}) == 4
    assert get_entropy(preset="mle") is None


@pytest.mark.heavy
@pytest.mark.parametrize("policy", ["reinforce", "cas-gan"])
def test_defaults_solve_a_task_without_errors(dialgym, data, policy):
    result = dialgym.json(*create_command("cr/env1", policy), "--seed", 101)["test"]
    assert result["success"] >= 0.97
    assert result["reward"] >= 12
