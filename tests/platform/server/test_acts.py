"""Full acts, sets of actions, n-best lists and database queries on the wire."""

import json

import pytest

TASK = "demo/env3"
SEED = 987654321


def test_the_experts_acts_earn_its_score_in_a_scored_session(dialgym, serve, tmp_path):
    local = dialgym.json(
        "run",
        "--task",
        TASK,
        "--policy",
        "handcrafted",
        "--seed",
        SEED,
        "--test",
        20,
        "--transcript",
        "dialogues.jsonl",
    )
    client = serve("--out", "board", "--seed", SEED, "--test", 20).client()
    client("open", task=TASK, scored={"agent": "mine", "budget": 0})
    for line in (tmp_path / "dialogues.jsonl").read_text().splitlines():
        client("reset")
        for turn in json.loads(line)["turns"]:
            [heard] = client("info", keys=["nbest"])["nbest"]
            assert heard["system"]["act"] == turn["system"]
            assert [entry["act"] for entry in heard["hypotheses"]] == [act for act, _ in turn["nbest"]]
            assert [entry["score"] for entry in heard["hypotheses"]] == pytest.approx(
                [score for _, score in turn["nbest"]], abs=1e-4
            )
            reply = client("step", actions=[turn["reply"]])
        assert reply["done"] == [True]
    [file] = tmp_path.glob("board/*/result.json")
    test = json.loads(file.read_text())["test"]
    assert (test["reward"], test["success"], test["own_acts"]) == (
        local["test"]["reward"],
        local["test"]["success"],
        True,
    )
    assert "holds" in dialgym("verify", file).stdout


def test_an_invalid_act_rejects_the_whole_step(serve):
    client, twin = serve().client(), serve().client()
    for each in (client, twin):
        each("open", task=TASK, envs=2)
        each("reset", seed=1)
    reply = client("step", actions=["request(food)", "inform(name=nowhere)"])
    assert reply["error"] == "bad_action"
    assert "environment 1" in reply["message"]
    assert "limit is 16384" in client("step", actions=[None, "x" * 20_000])["message"]
    assert client("step", actions=["request(food)", 0]) == twin("step", actions=["request(food)", 0])


def test_an_invalid_act_can_cost_a_turn_whatever_its_characters(serve):
    client = serve().client()
    client("open", task=TASK, envs=2, options={"on_masked": "waste"})
    first = client("reset", seed=1)
    reply = client("step", actions=['{"a":\\' * 300, "\0"])
    assert (reply["rewards"], reply["observations"]) == ([-1, -1], first["observations"])


def test_a_query_gives_the_matching_rows(serve):
    client = serve().client()
    client("open", task=TASK)
    rows = client("query", constraints={})["rows"]
    food = rows[0]["food"]
    expected = [row for row in rows if row["food"] == food]
    assert 0 < len(expected) < len(rows)
    assert client("query", constraints={"food": food.upper()}) == {"rows": expected, "more": False}
    assert client("query", constraints={"food": food}, offset=1)["rows"] == expected[1:]
    assert client("query", constraints={"food": "no such food"})["rows"] == []
    assert client("query", constraints={"colour": "red"})["error"] == "bad_request"


def test_sets_of_actions(serve, build, monkeypatch):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/actions"))
    client = serve().client()
    assert client("open", task="bits/4", envs=3)["task"]["multi_binary"] is True
    client("reset")
    for actions in ([[2, 0], [], 1], [[3], [], 1], [[-1], [], 1], ["bye()", [], 1]):
        assert client("step", actions=actions)["error"] == "bad_action"
    assert client("step", actions=[[0, 2], [], 1])["rewards"] == [5, 0, 2]
    assert client("info", keys=["nbest"])["error"] == "unavailable"
    assert client("query", constraints={})["error"] == "unavailable"
