import hashlib
import json
import math
import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from results import strip_timings

GP = ("run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 300, "--test", 100)


def test_the_demo_learns_offline(dialgym):
    learned = dialgym.json("run", "--task", "demo/env1", "--policy", "gp-sarsa", "--train", 1000, DIALGYM_DATA="")
    chance = dialgym.json("run", "--task", "demo/env1", "--policy", "random", DIALGYM_DATA="")
    assert learned["encoder"] == "sorted"
    assert chance["train"]["dialogues"] == 0
    assert learned["test"]["success"] > 0.95
    assert learned["test"]["reward"] > chance["test"]["reward"] + 10


def test_scores_agree_with_the_transcript(dialgym, tmp_path):
    test = dialgym.json("run", "--task", "demo/env6", "--policy", "random", "--test", 200, "--transcript", "t")["test"]
    dialogues = [json.loads(line) for line in (tmp_path / "t").read_text().splitlines()]
    rewards = [dialogue["reward"] for dialogue in dialogues]
    successes = sum(dialogue["success"] for dialogue in dialogues)
    assert {dialogue["policy"] for dialogue in dialogues} == {"random"}
    assert test["steps"] == sum(len(dialogue["turns"]) for dialogue in dialogues)
    assert test["reward"] == pytest.approx(20 * test["success"] - test["turns"])
    assert test["reward"] == pytest.approx(statistics.mean(rewards))
    assert sum(test["failures"].values()) == 200 - successes
    half = 1.971957 * statistics.stdev(rewards) / math.sqrt(200)  # Student's t at 199 degrees of freedom.
    assert test["intervals"]["reward"] == pytest.approx([test["reward"] - half, test["reward"] + half])
    for bound in test["intervals"]["success"]:  # Wilson's bounds are the shares at which the score test gives 1.96.
        assert abs(successes / 200 - bound) / math.sqrt(bound * (1 - bound) / 200) == pytest.approx(1.959964)


def test_the_seed_determines_the_result_at_any_thread_count(dialgym):
    first = strip_timings(dialgym.json(*GP, "--threads", 1))
    assert strip_timings(dialgym.json(*GP, "--threads", 3)) == first
    assert dialgym.json(*GP, "--seed", 2)["test"]["actions"] != first["test"]["actions"]


def test_dialogue_k_does_not_depend_on_how_many_are_played(dialgym):
    few, many = (dialgym.json(*GP[:-1], count)["test"]["actions"] for count in (5, 70))
    assert few == many[:5]


def test_a_validation_curve_changes_nothing_else(dialgym):
    plain, watched = dialgym.json(*GP), dialgym.json(*GP, "--eval-every", 100, "--validation", 100)
    curve = watched["train"]["curves"]["validation"]
    assert [point["dialogues"] for point in curve] == [100, 200, 300]
    assert strip_timings(watched["test"]) == strip_timings(plain["test"])
    assert curve[-1]["turns"] != watched["test"]["turns"]


def test_a_result_repeats_its_own_run(dialgym, tmp_path):
    result = dialgym.json(*GP, "--seed", 7, "--set", "policy.preset=pydial", "--out", "a")
    assert json.loads((tmp_path / "a/result.json").read_text()) == result
    (tmp_path / "b").mkdir()
    shutil.copy(tmp_path / "a/run.json", tmp_path / "b")
    assert strip_timings(dialgym.json("run", "--resume", "--out", "b")) == strip_timings(result)


def test_a_result_records_the_checksums_of_data_and_plugins(dialgym, data, build):
    result = dialgym.json("run", "--task", "cr/env1", "--policy", "random", "--test", 1)
    names = ("CamRestaurants-rules.json", "CamRestaurants-dbase.db")
    assert result["data"] == {name: hashlib.sha256((data / "pydial" / name).read_bytes()).hexdigest() for name in names}
    library = (build / "lib/dialgym/policies/random.so").read_bytes()
    assert result["versions"]["plugins"]["policy"]["sha256"] == hashlib.sha256(library).hexdigest()


def test_out_never_overwrites(dialgym, tmp_path):
    dialgym(*GP, "--out", "a")
    saved = {path: path.read_bytes() for path in (tmp_path / "a").iterdir()}
    assert "already holds a run" in dialgym.error(*GP, "--out", "a")
    assert "seed = 1, and this run has 2" in dialgym.error(*GP, "--out", "a", "--resume", "--seed", 2)
    assert "cannot be named" in dialgym.error(*GP, "--transcript", "a/result.json")
    dialgym(*GP, "--out", "a", "--resume")
    assert {path: path.read_bytes() for path in (tmp_path / "a").iterdir()} == saved


def test_a_run_killed_at_any_moment_resumes_to_the_same_result(dialgym, tmp_path):
    expected = strip_timings(dialgym.json(*GP))
    command = [dialgym.path, *map(str, GP), "--out", "a", "--resume", "--checkpoint-every", "0"]
    delays = random.Random(1)
    for _ in range(8):
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(delays.uniform(0.01, 0.2))
            process.kill()
    assert strip_timings(dialgym.json(*GP, "--out", "a", "--resume")) == expected
    assert sorted(path.name for path in (tmp_path / "a").iterdir()) == ["checkpoint.bin", "result.json", "run.json"]


def test_eval_repeats_the_test_and_takes_another_setting(dialgym):
    result = dialgym.json(*GP, "--out", "a")
    assert strip_timings(dialgym.json("eval", "a")["test"]) == strip_timings(result["test"])
    other = dialgym.json("eval", "a", "--task", "demo/env1", "--test", 30)
    assert (other["task"], other["train"]["task"], other["test"]["dialogues"]) == ("demo/env1", "demo/env3", 30)
    assert "success" in dialgym("eval", "a").stdout


def test_eval_rejects_another_domain(dialgym, data):
    dialgym(*GP, "--out", "a")
    assert "was trained on demo/env3" in dialgym.error("eval", "a", "--task", "cr/env3")


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped"])
def test_a_damaged_checkpoint_is_rejected(dialgym, tmp_path, damage):
    dialgym(*GP, "--out", "a")
    (tmp_path / "a/result.json").unlink()
    path = tmp_path / "a/checkpoint.bin"
    whole = path.read_bytes()
    flipped = whole[:-99] + bytes([whole[-99] ^ 1]) + whole[-98:]
    path.write_bytes({"empty": b"", "cut": whole[: len(whole) // 2], "flipped": flipped}[damage])
    assert "a/checkpoint.bin" in dialgym.error("eval", "a")
    assert "a/checkpoint.bin" in dialgym.error("run", "--resume", "--out", "a")


def test_a_run_saved_in_format_1_opens(dialgym):
    directory = Path(__file__).parent / "format-1"
    stored = json.loads((directory / "result.json").read_text())
    assert dialgym.json("eval", directory)["test"]["actions"] == stored["test"]["actions"]


def test_a_run_without_neural_plugins_never_loads_libtorch(dialgym):
    loaded = dialgym(*GP, LD_DEBUG="files").stderr
    assert "gp-sarsa.so" in loaded
    assert "libtorch" not in loaded
