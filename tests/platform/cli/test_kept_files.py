"""Files that release 0.1.0 wrote. Never write them again: they stand for those that its users have."""

import json
import shutil
from pathlib import Path

import pytest

RUN = "runs/demo/env3/ae/lspi/seed-1"


@pytest.fixture(autouse=True)
def kept(tmp_path):
    shutil.copytree(Path(__file__).with_name("kept-0.1.0"), tmp_path, dirs_exist_ok=True)


def test_results_verify_and_are_ranked_with_their_suite(dialgym):
    assert "2 results: 2 hold" in dialgym("verify", "runs", "board").stdout
    table = dialgym("report", "runs", "board", "--out", "report").stdout
    assert "| ae + lspi | 1/2 |" in table and "first-allowed (remote)" in table and "1 run, not run" in table


@pytest.mark.heavy
def test_a_checkpoint_repeats_its_test_and_resumes(dialgym, tmp_path):
    actions = json.loads((tmp_path / RUN / "result.json").read_text())["test"]["actions"]
    assert dialgym.json("eval", RUN)["test"]["actions"] == actions
    (tmp_path / RUN / "result.json").unlink()
    assert dialgym.json("run", "--resume", "--out", RUN)["test"]["actions"] == actions


def test_a_transcript_replays(dialgym, tmp_path):
    def beliefs(text):
        return [pytest.approx(turn["belief"]) for turn in json.loads(text)["turns"]]

    again = json.loads(dialgym("replay", "transcript.jsonl", "--task", "demo/env3").stdout)
    assert [turn["belief"] for turn in again["turns"]] == beliefs((tmp_path / "transcript.jsonl").read_text())


def test_a_server_continues_with_its_attempts_and_its_keys(dialgym, serve):
    dialgym("keys", "server")
    serve("--key", "server.secret", "--allow", "alice.public")
    client = serve("--out", "board", "--test", 4).client()
    client("open", task="demo/env3", scored={"agent": "first-allowed", "budget": 0})
    listed = json.loads((dialgym.directory / "board/attempts.json").read_text())["attempts"]
    assert [(each["attempt"], each["status"]) for each in listed] == [(1, "finished"), (2, "open")]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        (f"{RUN}/result.json", ("verify", RUN)),
        (f"{RUN}/result.json", ("report", RUN, "--out", "report")),
        (f"{RUN}/run.json", ("run", "--resume", "--out", RUN)),
        ("runs/suite.json", ("report", "runs/suite.json", "--out", "report")),
        ("board/attempts.json", ("serve", "--bind", "ipc://*", "--out", "board")),
        ("transcript.jsonl", ("replay", "transcript.jsonl", "--task", "demo/env3")),
    ],
)
def test_a_later_format_is_rejected(dialgym, tmp_path, name, command):
    (tmp_path / name).write_text(json.dumps(json.loads((tmp_path / name).read_text()) | {"format": 2}))
    assert "format 1" in dialgym.error(*command)
