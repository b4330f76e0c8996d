import gzip
import json

import pytest

TRAIN = ("run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 500, "--test", 20)
TURN = {"system": "hello()", "nbest": [["hello()", 1]]}


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def get_turns(dialogues):
    return [turn for dialogue in dialogues for turn in dialogue["turns"]]


@pytest.mark.parametrize("task", ["cr/env3", "sfr/env6", "lap11/env4"])
def test_replay_gives_pydials_beliefs_and_masks(dialgym, reference, task):
    path = reference / "traces" / f"{task.replace('/', '-')}.jsonl.gz"
    recorded = get_turns(parse(gzip.decompress(path.read_bytes()).decode()))
    replayed = get_turns(parse(dialgym("replay", path, "--task", task).stdout))
    for ours, theirs in zip(replayed, recorded, strict=True):
        assert ours["allowed"] == theirs["allowed"]
        assert ("reply" in ours) == ("action" in theirs)
        for label in ours["belief"] | theirs["belief"]:
            assert abs(ours["belief"].get(label, 0) - theirs["belief"].get(label, 0)) < 1e-6


def test_a_saved_run_repeats_its_decisions_from_the_nbest_lists(dialgym, tmp_path):
    dialgym(*TRAIN, "--out", "a", "--transcript", "t.jsonl")
    dialogues = parse((tmp_path / "t.jsonl").read_text())
    heard = [{"turns": [{key: turn[key] for key in TURN} for turn in dialogue["turns"]]} for dialogue in dialogues]
    (tmp_path / "h.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, heard)))
    replayed = get_turns(parse(dialgym("replay", "h.jsonl", "--run", "a").stdout))
    assert [turn["action"] for turn in replayed] == [turn["action"] for turn in get_turns(dialogues)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"turns": [', "line 2: this line"),
        ("{}", "line 2: `turns` must be"),
        ("[", "begins a JSON array"),
        ("{}\r{}", "CR alone"),
        (json.dumps({"turns": [TURN | {"nbest": [["inform(area=“atlantis”)", 1]]}]}), "unknown value 'atlantis'"),
        (json.dumps({"turns": [TURN, {"system": "hello()"}]}), "line 2, turn 2: `nbest` must be"),
        (json.dumps({"turns": [TURN | {"nbest": [["infrom()", 1]]}]}), "infrom"),
        (json.dumps({"turns": [TURN | {"action": "bye"}]}), "the mask forbids the action bye"),
        ('{"turns":' + "[" * 1000, "nested deeper"),
    ],
    ids=lambda value: value[:12],
)
def test_an_invalid_recording_is_rejected_with_its_location(dialgym, line, message):
    lines = f"{json.dumps({'turns': [TURN]})}\n{line}"
    assert message in dialgym("replay", "-", "--task", "demo/env1", stdin=lines, status=2).stderr


def test_a_person_plays_the_system(dialgym):
    typed = "request_fod\nbye\n99\n" + "Request_Food\n" * 25
    screen = dialgym("play", "--task", "demo/env1", "--seed", 1, stdin=typed).stdout
    for part in (
        "did you mean 'request_food'?",
        "the mask forbids bye",
        "action index 99 is out of range 0..15",
        "system:  request(food)",
        "failure",
        "goal",
    ):
        assert part in screen


def test_a_person_plays_the_user(dialgym):
    labels = dialgym.json("describe", "demo/env1")["observation_labels"]
    food = next(label for label in labels if label.startswith("food="))
    dialgym(*TRAIN, "--out", "a")
    screen = dialgym("play", "--run", "a", stdin=f"what?\ninform({food})\nbye\n").stdout
    assert f"belief:  {food} 1.00" in screen
    assert screen.count("system: ") == 2
    assert screen.endswith("The dialogue is over: you said bye.\n")


@pytest.fixture
def play(dialgym):
    """Types lines to the handcrafted policy, and returns the output."""
    dialgym("run", "--task", "demo/env3", "--policy", "handcrafted", "--test", 1, "--out", "a")
    return lambda *lines: dialgym("play", "--run", "a", stdin="\n".join(lines)).stdout


@pytest.fixture
def foods(dialgym):
    labels = dialgym.json("describe", "demo/env1")["observation_labels"]
    return [label for label in labels if label.startswith("food=") and label not in ("food=**NONE**", "food=dontcare")]


@pytest.mark.parametrize(
    ("line", "beliefs"),
    [
        ("inform({0}) 0.7; inform({1}) 0.2", ("0.70", "0.20")),
        ("inform({0})3;inform({1})1;", ("0.75", "0.25")),
        ("inform({0}); inform({1})", ("0.50", "0.50")),
        ("inform({0}) 0.6; inform({1}); bye 0.1", ("0.60", "0.30")),
        ('inform({0},pub="a);b") 0.6; inform({1}) 0.1', ("0.60", "0.10")),
    ],
)
def test_play_takes_confidence_scores(play, foods, line, beliefs):
    screen = play(line.format(*foods))
    assert all(f"{food} {belief}" in screen for food, belief in zip(foods, beliefs, strict=False))


def test_play_reports_ignored_input_and_an_unusable_line_costs_no_turn(play, foods):
    screen = play("inform(food=klingon)", f"inform({foods[0]}) -1", f"inform({foods[0]},parking=yes)")
    assert "unknown value 'klingon'" in screen and "is -1; expected a finite number" in screen
    assert "ignored: parking=yes: " in screen and "unknown slot 'parking'" in screen
    assert screen.count("system: ") == 2


def test_play_help_lists_acts_slots_values_and_actions(dialgym, play, foods):
    screen = play("help")
    assert "reqalts" in screen and "phone: can only be requested" in screen and "  food: dontcare, " in screen
    assert screen.count("system: ") == 1
    values = play("help Food").split("  food: ")[1].splitlines()[0].split(", ")
    assert sorted(values) == sorted(["dontcare", *(food.removeprefix("food=") for food in foods)])
    assert "did you mean 'food'?" in play("help fod")
    assert "15: restart" in dialgym("play", "--task", "demo/env1", stdin="help\n").stdout


def test_play_ends_at_the_turn_limit(play):
    screen = play(*["null()"] * 30)
    assert screen.count("system: ") == 26 and screen.endswith("it reached the turn limit.\n")
