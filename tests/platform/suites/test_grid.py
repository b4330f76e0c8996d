"""A suite's [grid], under `bench` and `report`."""

import csv
import statistics

import pytest
from results import strip_timings
from suites import load_results, write_suite


def list_runs(dialgym, suite):
    return [line.split()[-1] for line in dialgym("bench", suite, "--dry-run").stdout.splitlines()]


def test_a_key_applies_only_where_the_option_exists_and_is_not_set(dialgym, tmp_path):
    extra = """
    [grid]
    policy.ridge = [0.5, 2]
    "policy.kernel" = ["linear", "gaussian"]
    task.error_rate = 0.25
    [variants]
    fixed.policy = { id = "lspi", ridge = 4 }
    """
    suite = write_suite(tmp_path, extra, policies=["random", "lspi", "fixed", "gp-sarsa"], seeds=[1])
    cells = ["identity/random", "sorted/lspi/policy.ridge=0.5", "sorted/lspi/policy.ridge=2", "sorted/fixed"]
    cells += ["sorted/gp-sarsa/policy.kernel=linear", "sorted/gp-sarsa/policy.kernel=gaussian"]
    assert list_runs(dialgym, suite) == [f"demo/env1/{cell}/task.error_rate=0.25/seed-1" for cell in cells]


def test_runs_equal_single_runs_and_the_report_has_their_options(dialgym, tmp_path):
    extra = "[grid]\npolicy.ridge = [0.5, 8]\ntrain = [20, 40]"
    suite = write_suite(tmp_path, extra, tasks=["demo/env3"], policies=["lspi", "random"], train=None, validation=30)
    assert "10 done in" in dialgym("bench", suite, "--out", "out").stdout
    results = load_results(tmp_path / "out")
    run = ["run", "--task=demo/env3", "--policy=lspi", "--set=policy.ridge=8", "--train=40", "--validation=30"]
    expected = strip_timings(dialgym.json(*run, "--seed=2", "--test=20", "--eval-every=40"))
    assert results["demo/env3/sorted/lspi/policy.ridge=8/train=40/seed-2"] == expected

    dialgym("report", "out", "--out", "report")
    with (tmp_path / "report/leaderboard.csv").open() as file:
        rows = {(row["policy"], row["train"], row["policy.ridge"]): row for row in csv.DictReader(file)}
    assert len(rows) == 5
    row = rows["lspi", "40", "8.0"]
    validations = [dialgym.json(*run, "--seed", seed, "--no-test")["validation"] for seed in (1, 2)]
    for score in "reward", "success":
        mean = statistics.mean(validation[score] for validation in validations)
        assert float(row[f"validation_{score}"]) == pytest.approx(mean, rel=1e-5)
    assert float(row["task.error_rate"]) == -1
    assert rows["random", "", ""]["validation_reward"] == ""


def format_grid(**value_counts):
    return "[grid]\n" + "".join(f"policy.{key} = {list(range(1, count + 1))}\n" for key, count in value_counts.items())


INVALID_GRIDS = {
    "did you mean 'policy.ridge'": "[grid]\nridge = [1, 2]",
    "policy.rigde in [grid] is no option": "[grid]\npolicy.rigde = [1, 2]",
    "test in [grid] is no option": "[grid]\ntest = [1, 2]",
    "list those in `policies`": "[grid]\npolicy = ['lspi', 'random']",
    "list those in `seeds`": "[grid]\nseed = [1, 2]",
    "is an empty list": "[grid]\npolicy.ridge = []",
    "lists 2 twice": "[grid]\npolicy.ridge = [2, 2]",
    "the same run as policy.ridge=2": "[grid]\npolicy.ridge = [2, 2.0]",
    "has policy.ridge twice": "[grid]\npolicy.ridge = [1]\n'policy.ridge' = [2]",
    "must be a list of numbers": "[grid]\npolicy.ridge = [[1, 2]]",
    "lspi, policy.ridge=-1: policy.ridge must be a number": "[grid]\npolicy.ridge = [1, -1]",
    "also set for every run": "[grid]\npolicy.ridge = [1, 2]\n[set]\npolicy.ridge = 3",
    "because variants set it": "[grid]\npolicy.ridge = [1, 2]\n[variants.lspi]\npolicy.ridge = 3",
    "grid must be a table": "grid = [1, 2]",
    "1000000000 combinations": format_grid(ridge=1000, nu=1000, update_every=1000),
    "120000 runs, more than the limit": format_grid(ridge=1000),
}


@pytest.mark.parametrize("message", INVALID_GRIDS)
def test_an_invalid_grid_is_rejected_before_any_run(dialgym, tmp_path, message):
    suite = write_suite(tmp_path, INVALID_GRIDS[message], policies=["lspi"], seeds=list(range(120)))
    assert message in dialgym.error("bench", suite, "--out", "out")
    assert not (tmp_path / "out").exists()
