"""Paired differences against `report --baseline`, and the columns that a table shows."""

import csv
import random
import re

import pytest
from reporting import ResultWriter
from scipy import stats


@pytest.fixture
def results(dialgym, tmp_path):
    return ResultWriter(dialgym, tmp_path)


def report_with_baseline(results, baseline):
    results.dialgym("report", "runs", "--out", "report", "--baseline", baseline)
    rows = csv.DictReader(results.read_outputs()["leaderboard.csv"].splitlines())
    return {(row["task"], row["policy"]): row for row in rows}


def read_estimate(row, column):
    return [float(row[column + suffix]) for suffix in ("", "_low", "_high")]


def test_differences_match_scipys_paired_test(results):
    generator = random.Random(101)
    scores = {}
    for task in ("demo/a", "demo/b"):
        for policy in ("old", "new"):
            scores[task, policy] = [
                {"success": generator.uniform(0.2, 0.9), "reward": generator.gauss(5, 4)} for _ in range(6)
            ]
            for seed, score in enumerate(scores[task, policy], 1):
                changes = {"task": task, "test/success": score["success"], "test/dialogues": 500}
                results.add(policy, [score["reward"]], seed, changes)
    rows = report_with_baseline(results, "old")
    for title, tasks in {"demo/a": ["demo/a"], "demo/b": ["demo/b"], "2 tasks": ["demo/a", "demo/b"]}.items():
        assert rows[title, "old"]["reward_difference"] == ""
        assert rows[title, "new"]["baseline"] == rows[title, "old"]["entry"]
        assert rows[title, "new"]["paired_runs"] == str(6 * len(tasks))
        for metric in ("success", "reward"):
            new, old = (
                [sum(scores[task, policy][seed][metric] for task in tasks) / len(tasks) for seed in range(6)]
                for policy in ("new", "old")
            )
            expected = [(sum(new) - sum(old)) / 6, *stats.ttest_rel(new, old).confidence_interval()]
            assert read_estimate(rows[title, "new"], f"{metric}_difference") == pytest.approx(expected, rel=1e-4)


def test_differences_use_only_shared_seeds(results):
    results.add("old", [1, 2, 30])
    results.add("overlapping", [5, 34, 100], first_seed=2)
    results.add("single", [3])
    results.add("disjoint", [7, 8], first_seed=10)
    results.add("elsewhere", [7], changes={"task": "demo/other"})
    rows = {policy: row for (_, policy), row in report_with_baseline(results, "old").items()}
    assert rows["overlapping"]["reward_difference"] == "3.5"
    assert (rows["single"]["reward_difference"], rows["single"]["reward_difference_low"]) == ("2", "")
    assert "runs paired with the baseline: 1" in rows["single"]["note"]
    assert rows["disjoint"]["reward_difference"] == "" and "no seed paired" in rows["disjoint"]["note"]
    assert rows["elsewhere"]["baseline"] == ""
    for name in ("leaderboard.md", "leaderboard.tex", "index.html"):
        assert results.read_outputs()[name].count("Reward difference") == 1 + (name == "index.html")
        assert "+3.50" in results.read_outputs()[name]


def test_unknown_or_ambiguous_baseline_is_rejected(dialgym, results, tmp_path):
    results.add("learner", [1, 2], changes={"encoder": "first"})
    results.add("learner", [2, 4], changes={"encoder": "second"})
    command = ["report", "runs", "--out", "report", "--baseline"]
    assert "did you mean 'first + learner'?" in dialgym.error(*command, "first + lerner")
    assert "expected one of 'second + learner', 'first + learner'" in dialgym.error(*command, "learner")
    assert not (tmp_path / "report").exists()
    assert "| +1.50 (" in dialgym(*command, "first + learner").stdout


def test_iqm_is_shown_only_where_it_differs_from_the_mean(dialgym, results):
    results.add("three seeds", [1, 2, 9])
    assert "IQM" not in dialgym("report", "runs", "--out", "report").stdout
    assert results.make_tables()[0]["three seeds"]["reward_iqm"] == "4"
    results.add("outlier", [1, 2, 3, 30], first_seed=5)
    markdown = dialgym("report", "runs", "--out", "report").stdout
    assert "Reward IQM" in markdown and "Success IQM" not in markdown
    assert re.search(r"outlier .*\| 9\.00 [^|]*\| 2\.50 ", markdown)
    assert re.search(r"three seeds .*\| 4\.00 [^|]*\| same \|", markdown)
