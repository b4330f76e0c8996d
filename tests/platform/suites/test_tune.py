"""`dialgym tune`, checked against single runs."""

import csv
import json
import shutil
import statistics
import tomllib

import pytest
from results import strip_timings
from suites import load_results, write_suite

TUNE = ["tune", "suite.toml", "--out", "out"]


def write_tuning_suite(directory, ridges=(1000, 0.5), extra="", **keys):
    keys = {"tasks": ["demo/env3"], "policies": ["lspi"], "validation": 30, "tuning_seeds": [7, 8]} | keys
    return write_suite(directory, f"[grid]\npolicy.ridge = {list(ridges)}\n{extra}", **keys)


def read_ranking(directory):
    with (directory / "out/tuning.csv").open() as file:
        return list(csv.DictReader(file))


def read_best_config(directory):
    return tomllib.loads((directory / "out/best.toml").read_text())


@pytest.mark.parametrize("metric", ["reward", "success"])
def test_the_best_validation_mean_wins_and_only_it_is_tested(dialgym, tmp_path, metric):
    tasks, ridges = ["demo/env3", "demo/ser30"], [1000, 0.5, 30]
    write_tuning_suite(tmp_path, ridges, tasks=tasks)
    dialgym(*TUNE, "--metric", metric)

    def validate(task, ridge, seed):
        run = ["run", "--task", task, "--policy=lspi", f"--set=policy.ridge={ridge}", "--train=50", "--test=1"]
        [point] = dialgym.json(*run, "--seed", seed, "--eval-every=50", "--validation=30")["train"]["curves"][
            "validation"
        ]
        return point[metric]

    expected = {
        ridge: statistics.mean(validate(task, ridge, seed) for task in tasks for seed in (7, 8)) for ridge in ridges
    }
    assert len(set(expected.values())) > 1
    scores = {float(row["policy.ridge"]): float(row[f"validation_{metric}"]) for row in read_ranking(tmp_path)}
    assert scores == pytest.approx(expected, rel=1e-5)
    best_ridge = read_best_config(tmp_path)["set"]["policy"]["ridge"]
    assert expected[best_ridge] == pytest.approx(max(expected.values()))

    results = load_results(tmp_path / "out")
    names = [f"test/{task}/sorted/lspi/policy.ridge={best_ridge:g}/seed-{seed}" for task in tasks for seed in (1, 2)]
    assert sorted(results) == names
    assert strip_timings(dialgym.json("run", "out/best.toml")) == results[names[0]]


def test_tuning_runs_have_their_own_seeds_and_never_enter_a_report(dialgym, tmp_path):
    write_tuning_suite(tmp_path, seeds=[1, 102], tuning_seeds=None, policies=["lspi", "random"])
    dialgym(*TUNE)
    validations = [json.loads(file.read_text()) for file in tmp_path.glob("out/tuning/**/validation.json")]
    assert sorted(validation["seed"] for validation in validations) == sorted([101, 103, 104] * 3)
    assert not any("test" in validation for validation in validations)
    assert "there is no result.json" in dialgym.error("report", "out/tuning", "--out", "report")
    dialgym("report", "out", "--out", "report")
    with (tmp_path / "report/leaderboard.csv").open() as file:
        [row] = csv.DictReader(file)
    assert (row["runs"], row["expected_runs"]) == ("2", "2")
    assert "2 hold" in dialgym("verify", "out").stdout


def test_finished_runs_are_reused_and_a_new_winner_replaces_the_old(dialgym, tmp_path):
    write_tuning_suite(tmp_path, [1000])
    dialgym(*TUNE)
    ranking, first_config = read_ranking(tmp_path), (tmp_path / "out/best.toml").read_text()
    (tmp_path / "out/tuning/demo/env3/sorted/lspi/policy.ridge=1000/seed-7/validation.json").unlink()
    assert [line[:9].strip() for line in dialgym(*TUNE, "--dry-run").stdout.splitlines()] == ["to resume", "done"]
    output = dialgym(*TUNE).stdout
    assert "1 done before, 1 done in" in output and "2 done before, 0 done in" in output
    assert read_ranking(tmp_path) == ranking

    write_tuning_suite(tmp_path, [1000, 0.5], test=10)
    assert "4 runs: 2 done before" in dialgym(*TUNE).stdout
    assert (tmp_path / "out/best.toml.old").read_text() == first_config
    assert {result["config"]["options"]["policy"]["ridge"] for result in load_results(tmp_path / "out").values()} == {
        0.5
    }
    assert len(list(tmp_path.glob("out/.superseded/**/result.json"))) == 2


def test_editing_or_moving_the_config_does_not_change_which_runs_are_tested(dialgym, tmp_path):
    config = tmp_path / "out/best.toml"
    write_tuning_suite(tmp_path, [1000])
    dialgym(*TUNE)
    config.write_text(config.read_text() + "# My note.\n")
    assert dialgym(*TUNE).stdout.count("2 done before, 0 done in") == 2
    assert "My note" in (tmp_path / "out/best.toml.old").read_text()

    config.unlink()
    write_tuning_suite(tmp_path, [1000, 0.5])
    dialgym(*TUNE)
    assert [result["config"]["options"]["policy"]["ridge"] for result in load_results(tmp_path / "out").values()] == [
        0.5
    ] * 2


def test_nothing_is_chosen_or_tested_after_a_failed_run(dialgym, tmp_path):
    write_tuning_suite(tmp_path, train=1_000_000)
    assert "Nothing was chosen or tested" in dialgym.error(*TUNE, "--timeout=0.01", status=1)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["tuning"]


def test_the_config_has_absolute_paths_and_the_settings_of_variants(dialgym, tmp_path, build):
    directory = tmp_path / 'a "quoted" é\\directory'
    directory.mkdir()
    shutil.copy(build / "lib/dialgym/policies/lspi.so", directory / "mine.so")
    extra = '[variants]\nnoisy.task = { id = "demo/env3", error_rate = 0.4, on_masked = "waste" }'
    keys = {"tasks": ["noisy"], "policies": ["./mine.so"], "train_on": ["demo/env1", "demo/env2"], "seeds": [3]}
    dialgym("tune", write_tuning_suite(directory, [2], extra, **keys), "--out", "out")
    assert [strip_timings(dialgym.json("run", "out/best.toml"))] == list(load_results(tmp_path / "out").values())


@pytest.mark.parametrize(
    ("keys", "extra", "message"),
    [
        ({}, "", "only one candidate, sorted + gp-sarsa"),
        ({"tuning_seeds": [2, 3]}, "", "2 is in both seeds and tuning_seeds"),
        ({}, "[grid]\ntask.error_rate = [0, 0.5]", "would choose the easiest"),
        (
            {"tasks": ["demo/env1", "demo/env3"], "policies": ["random", "lspi"]},
            "[[skip]]\ntasks = ['demo/env1']\npolicies = ['lspi']",
            "lspi runs on 1 of the 2 tasks",
        ),
    ],
)
def test_an_invalid_comparison_is_rejected_before_any_run(dialgym, tmp_path, keys, extra, message):
    write_suite(tmp_path, extra, **keys)
    assert message in dialgym.error(*TUNE)
    assert not (tmp_path / "out").exists()
