"""A server's secret seed, when its operator runs built-in policies or scores an agent in the server's directory."""

import json
import stat

import pytest

import dialgym as client

SECRET_SEED = 5992029803652342
RUN = ("run", "--task", "demo/env1", "--policy", "random", "--test", 3)


def is_private(path):
    return not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


@pytest.mark.parametrize(("seed", "expected"), [(SECRET_SEED, True), (1, False)])
def test_files_that_hold_a_secret_seed_are_private(dialgym, tmp_path, seed, expected):
    dialgym(*RUN, "--seed", seed, "--out", "run")
    assert [is_private(file) for file in (tmp_path / "run").iterdir()] == [expected] * 3
    (tmp_path / "suite.toml").write_text(f'tasks = ["demo/env1"]\npolicies = ["random"]\ntest = 3\nseeds = [{seed}]')
    dialgym("bench", "suite.toml", "--out", "runs")
    assert is_private(tmp_path / "runs") == expected


def test_inspect_does_not_show_a_secret_seed(dialgym, tmp_path):
    dialgym(*RUN, "--seed", SECRET_SEED, "--out", "run")
    dialgym("inspect", "run")
    assert str(SECRET_SEED) not in (tmp_path / "run/inspect.html").read_text()


def test_a_local_evaluation_leaves_the_directorys_seed_unchanged(tmp_path):
    log = tmp_path / "attempts.json"
    log.write_text(json.dumps({"format": 1, "seed": SECRET_SEED, "attempts": []}))
    client.evaluate(lambda _, mask: mask.argmax(), "demo/env1", name="mine", budget=0, dialogues=2, out=tmp_path)
    stored = json.loads(log.read_text())
    assert (stored["seed"], stored["attempts"][0]["seed"]) == (SECRET_SEED, 1)
