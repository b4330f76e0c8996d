"""The agents of examples/remote."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples/remote"


def run_command(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=1800).stdout


@pytest.mark.parametrize("agent", [[sys.executable, EXAMPLES / "json_agent.py"], ["batch-agent"]])
def test_random_agent_matches_the_local_random_policy(dialgym, serve, agent):
    expected = dialgym.json("run", "--task", "demo/env1", "--policy", "random", "--test", 2000)["test"]["success"]
    output = run_command(*agent, serve(bind="tcp://127.0.0.1:*").address, "demo/env1")
    successes, dialogues = map(int, re.findall(r"\d+", output))
    assert dialogues >= 200 and successes / dialogues == pytest.approx(expected, abs=0.12)


@pytest.mark.heavy
def test_maskable_ppo_solves_cr_env1(data):
    scores = json.loads(run_command(sys.executable, EXAMPLES / "maskable_ppo.py", "cr/env1"))
    print(scores)
    assert scores["success"] >= 0.97 and scores["reward"] >= 12


@pytest.mark.heavy
def test_leaderboard_recipe_trains_one_ranked_agent_for_each_seed(dialgym, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (EXAMPLES.parents[1] / "docs/leaderboard.md").read_text()
    recipe = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1].replace("1000", "40").replace("300", "10")
    variables = {}
    exec(recipe, variables)
    assert variables["agent"].seed == 5 and 32 < variables["agent"].get_env().dialogue_count <= 40
    dialgym("report", "runs", "--out", "report")
    (row,) = csv.DictReader((tmp_path / "report/leaderboard.csv").read_text("utf-8-sig").splitlines())
    assert row["entry"].startswith("mine") and row["rank"] == "1"
