"""Writing results with chosen scores, and reading the leaderboard of them."""

import copy
import csv
import json


class ResultWriter:
    """Writes modified copies of a real result into runs/."""

    def __init__(self, dialgym, directory):
        self.dialgym, self.directory = dialgym, directory
        self.template = dialgym.json("run", "--task", "demo/env1", "--policy", "gp-sarsa", "--train", 25, "--test", 10)
        self.count = 0

    def add(self, policy, rewards, first_seed=1, changes=None, directory="runs"):
        """A result for each reward, with consecutive seeds. A key of `changes` is a path such as "test/reward"."""
        for seed, reward in enumerate(rewards, first_seed):
            result = copy.deepcopy(self.template) | {"policy": policy, "seed": seed}
            result["config"]["seed"] = seed
            result["test"] |= {"reward": reward, "intervals": {"reward": [reward - 1, reward + 1]}}
            for path, value in (changes or {}).items():
                *parents, key = path.split("/")
                table = result
                for parent in parents:
                    table = table[parent]
                table[key] = value
            self.count += 1
            run_directory = self.directory / directory / f"{self.count:03}"
            run_directory.mkdir(parents=True)
            (run_directory / "result.json").write_text(json.dumps(result))

    def add_remote(self, name, rewards, budget=25, directory="runs", **keys):
        train = {"dialogues": budget, "self_declared": True, "budget_declared": budget is not None}
        plugins = {"domain": self.template["versions"]["plugins"]["domain"]}
        changes = {"remote": True, "train": train, "versions/plugins": plugins, **keys}
        self.add(name, rewards, changes=changes, directory=directory)

    def make_tables(self, key="policy"):
        return make_tables(self.dialgym, self.directory, key)

    def read_outputs(self):
        return {file.name: file.read_text() for file in (self.directory / "report").iterdir()}


def make_tables(dialgym, directory, key="policy"):
    """Reports on runs/, and returns each table's CSV rows by their `key`."""
    dialgym("report", "runs", "--out", "report")
    tables = {}
    for row in csv.DictReader((directory / "report/leaderboard.csv").read_text().splitlines()):
        table = tables.setdefault((row["task"], row["conditions"]), {})
        assert row[key] not in table
        table[row[key]] = row
    return list(tables.values())


def get_ranks(table):
    return {key: "-".join(sorted({row["rank"], row["worst_rank"]})) for key, row in table.items()}
