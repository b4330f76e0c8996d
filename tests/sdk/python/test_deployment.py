"""dialgym.load: live dialogues make the simulator's decisions, and tolerate a real recogniser's output."""

import gc
import json
import math
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dialgym import Act, DialogueOverError, InputError, Policy, load, run

PYTHON_POLICY = """
import dialgym

class Cycle(dialgym.Policy):
    memory_width = 1

    def act(self, batch):
        batch.memory[:, 0] += 1
        allowed = [mask.nonzero()[0] for mask in batch.masks]
        return [actions[int(count) % len(actions)] for actions, count in zip(allowed, batch.memory[:, 0])]
"""


class RecordingPolicy(Policy):
    observation = None

    def act(self, batch):
        RecordingPolicy.observation = batch.features[0].copy()
        return batch.masks.argmax(axis=1)


@pytest.fixture
def train(dialgym, tmp_path):
    """Saves a run, and returns it loaded, with the transcripts of its test dialogues."""

    def train_and_load(task, policy, *arguments):
        output = ("--test", 40, "--out", "run", "--transcript", "t.jsonl")
        dialgym("run", "--task", task, "--policy", policy, "--seed", 101, *output, *arguments)
        return load(tmp_path / "run"), list(map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines()))

    return train_and_load


@pytest.fixture
def system(train):
    return train("demo/env3", "handcrafted")[0]


@pytest.fixture
def foods(dialgym):
    labels = dialgym.json("describe", "demo/env3")["observation_labels"]
    return [label for label in labels if label.startswith("food=") and label not in ("food=**NONE**", "food=dontcare")]


def assert_same_dialogue(system, index, transcript):
    dialogue = system.start_dialogue(index)
    assert dialogue.opening_act == transcript["turns"][0]["system"]
    for turn in transcript["turns"]:
        reply = dialogue.respond(turn["nbest"])
        # A dialogue that ends with a wasted decision has no last reply.
        assert (reply.act, reply.ignored) == (turn.get("reply", turn["system"]), [])
    ends = {
        "user_bye": sum(score for act, score in turn["nbest"] if act == "bye()") > 0.5,
        "system_bye": turn.get("reply") == "bye()",
        "turn_limit": transcript["turn_count"] == (30 if system.task.startswith("travel") else 25),
        None: turn["user"] == "bye()",  # Only the simulator knows of a bye that was misrecognised.
    }
    assert reply.end_reason == next(reason for reason, applies in ends.items() if applies)
    assert reply.done == dialogue.done == (reply.end_reason is not None)


@pytest.mark.parametrize(
    "arguments",
    [
        "demo/env1 handcrafted",
        "demo/env6 handcrafted",
        "demo/env4 random",
        "demo/env3 lspi --train 300",
        "demo/env6 slot-shared --train 100",
        "travel-demo/a handcrafted",
        "travel-demo/b gp-sarsa --train 100",
    ],
)
def test_recorded_nbest_lists_give_the_simulators_acts(train, arguments):
    system, transcripts = train(*arguments.split())
    for index, transcript in enumerate(transcripts):
        assert_same_dialogue(system, index, transcript)


@pytest.mark.parametrize("task", ["demo/env3", "travel-demo/a"])
@pytest.mark.parametrize("kind", ["tracking encoder", "full acts"])
def test_trackers_and_act_policies_give_the_simulators_acts_live_and_in_replay(dialgym, train, build, task, kind):
    if kind == "full acts":
        system, transcripts = train(task, next(build.rglob("*own-acts.so")))
    else:
        system, transcripts = train(task, "lspi", "--encoder", "neural-tracker", "--train", 60)
    for index, transcript in enumerate(transcripts):
        assert_same_dialogue(system, index, transcript)
    replayed = map(json.loads, dialgym("replay", "t.jsonl", "--run", "run").stdout.splitlines())
    for ours, recorded in zip(replayed, transcripts, strict=True):
        # Which entity is offered may depend on a random choice, which a replay seeds differently.
        act_types = ([turn["reply"].split("(")[0] for turn in dialogue["turns"]] for dialogue in (ours, recorded))
        assert next(act_types) == next(act_types)


def test_a_python_policy_runs_on_threads_and_only_if_trusted(train, tmp_path, monkeypatch):
    (tmp_path / "cycle.py").write_text(PYTHON_POLICY)
    system, transcripts = train("demo/env3", "cycle.py")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(assert_same_dialogue, [system] * 40, range(40), transcripts))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another-user"))
    with pytest.raises(InputError, match=r"cycle\.py"):
        load(tmp_path / "run")


def test_a_policy_decides_again_after_a_wasted_turn(train, build, monkeypatch):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/plugins"))
    options = ("--set", "policy.error_mode=masked", "--set", "task.on_masked=waste")
    system, _ = train("demo/env1", "mock-policy", "--train", 7, *options)
    reply = system.start_dialogue().respond("hello()")
    assert (reply.act, reply.end_reason) == ("hello()", "turn_limit")


def test_dialogues_interleave_on_threads_and_outlive_their_system(train):
    system, transcripts = train("demo/env6", "slot-shared", "--train", 100)
    dialogues = [system.start_dialogue() for _ in transcripts]
    del system
    gc.collect()

    def check_turn(dialogue, turns):
        assert not turns or dialogue.respond(turns[0]["nbest"]).act == turns[0]["reply"]

    with ThreadPoolExecutor(8) as pool:
        for turn_index in range(25):
            list(pool.map(check_turn, dialogues, [transcript["turns"][turn_index:] for transcript in transcripts]))


@pytest.fixture
def observe(tmp_path):
    """Returns a function from an n-best list to the policy's observation and the ignored input."""
    run("demo/env3", policy=RecordingPolicy, test=1, out=tmp_path / "run")
    system = load(tmp_path / "run")

    def respond(nbest):
        reply = system.start_dialogue().respond(nbest)
        return RecordingPolicy.observation, reply.ignored

    return respond


# Each input, the clean list that it is equivalent to, and the ignored texts. A and B are values of food.
TOLERATED_INPUTS = [
    ("inform(A)", [("inform(A)", 1)], []),
    ({"inform(A)": 0.6}, [("inform(A)", 0.6)], []),
    ([], [("null()", 1)], []),
    ([("inform(A)", 0), ("inform(B)", 0)], [("null()", 1)], []),
    ([("inform(A)", 0.25)], [("inform(A)", 0.25), ("null()", 0.75)], []),
    ([("inform(A)", 0.9), ("inform(B)", 0.6)], [("inform(A)", 0.6), ("inform(B)", 0.4)], []),
    ([("inform(A)", 1.5e308), ("inform(B)", 0.5e308)], [("inform(A)", 0.75), ("inform(B)", 0.25)], []),
    ([("inform(A)", 0.25), (" INFORM( A ) ", 0.5)], [("inform(A)", 0.75)], []),
    ([("inform(food=klingon)", 0.9), ("inform(A)", 0.3)], [("inform(A)", 0.25)], ["food=klingon"]),
    ([("inform(parking=yes, A, phone=123)", 0.8)], [("inform(A)", 0.8)], ["parking=yes", "phone=123"]),
    ([("request(wifi,phone)", 1)], [("request(phone)", 1)], ["wifi"]),
    ([("reqalts(wifi=1)", 1)], [("reqalts()", 1)], ["wifi=1"]),
    ([("deny(food=klingon,A)", 1)], [("inform(A)", 1)], ["food=klingon"]),
    ([("order(A)", 0.5), ("select(A)", 0.2), ("inform(B)", 0.1)], [("inform(B)", 0.1)], ["order(A)", "select(A)"]),
    ([("inform(A", 0.5), ("", 0.2), ("bye\0", 0.1), ("\ud800", 0.1)], [], ["inform(A", "", "bye\ufffd", "?"]),
]


@pytest.mark.parametrize(("nbest", "clean_nbest", "ignored_texts"), TOLERATED_INPUTS)
def test_imperfect_input_is_tracked_as_its_clean_equivalent(observe, foods, nbest, clean_nbest, ignored_texts):
    def substitute(value):
        return json.loads(json.dumps(value).replace("A", foods[0]).replace("B", foods[1]))

    observation, ignored = observe(substitute(nbest))
    assert [entry.text for entry in ignored] == substitute(ignored_texts)
    assert all(entry.reason for entry in ignored)
    expected, ignored = observe(substitute(clean_nbest))
    assert ignored == []
    np.testing.assert_allclose(observation, expected, atol=1e-6)


def test_ignored_input_has_its_index_and_reason(system, foods):
    nbest = [(Act.parse(f"inform({foods[0]})"), np.float32(0.5)), ("inform(food=klingon,fod=x)", 0.5)]
    unknown_value, unknown_slot = system.start_dialogue().respond(iter(nbest)).ignored
    assert (unknown_value.hypothesis_index, unknown_slot.hypothesis_index) == (1, 1)
    assert "unknown value 'klingon' of food" in unknown_value.reason
    assert "unknown slot 'fod' (did you mean 'food'?)" in unknown_slot.reason


def test_a_long_list_keeps_its_hundred_best_hypotheses(system, foods):
    slots = ["phone", "food", "area", "name", "pricerange"]
    requests = [f"request({','.join([slot] * count)})" for count in range(1, 61) for slot in slots]
    nbest = [(act, 1e-5) for act in requests] + [(f"inform({foods[0]})", 0.0005)] * 1000
    reply = system.start_dialogue().respond(nbest)
    assert Act.parse(reply.act) == Act.parse(f"confirm({foods[0]})")
    assert [entry.hypothesis_index for entry in reply.ignored] == list(range(99, 300))
    oversized = system.start_dialogue().respond(f"request({'phone,' * 200}phone)")
    assert "201 items; the limit is 128" in oversized.ignored[0].reason


@pytest.mark.parametrize(
    ("nbest", "error", "message"),
    [
        ([("hello()", math.nan)], InputError, r"the score of 'hello\(\)' is nan"),
        ([("bye()", 0.9), ("x", -0.1)], InputError, "the score of 'x' is -0.1"),
        ([("bye()", math.inf)], InputError, "is inf"),
        ([("bye()", 10**400)], InputError, "too large"),
        ([("bye()", 1), ("bye()", "0.5")], TypeError, r"nbest\[1\] is"),
        ([("bye()", None)], TypeError, "a pair of an act and its score"),
        (["no"], TypeError, "a pair of an act and its score"),
        ([(0.5, "bye()")], TypeError, "a pair of an act and its score"),
        (None, TypeError, "nbest is None"),
    ],
)
def test_rejected_input_leaves_the_dialogue_unchanged(train, nbest, error, message):
    system, transcripts = train("demo/env3", "random")
    dialogue = system.start_dialogue()
    for turn in transcripts[0]["turns"]:
        with pytest.raises(error, match=message):
            dialogue.respond(nbest)
        assert dialogue.respond(turn["nbest"]).act == turn["reply"]


@pytest.mark.parametrize(
    ("inputs", "end_reason"),
    [
        ([[("bye()", 0.3)], [("BYE", 0.4), ("bye(x=y)", 0.2)]], "user_bye"),
        ([[("bye()", 0.45)]] * 3, "system_bye"),
        ([[]] * 25, "turn_limit"),
    ],
)
def test_respond_raises_after_the_end(system, inputs, end_reason):
    dialogue = system.start_dialogue()
    replies = [dialogue.respond(nbest) for nbest in inputs]
    assert [(reply.done, reply.end_reason) for reply in replies[-2:]] == [(False, None), (True, end_reason)]
    with pytest.raises(DialogueOverError, match=end_reason):
        dialogue.respond("hello()")


@pytest.mark.parametrize("task", ["demo/env2", "travel-demo/a"])
def test_mutated_hypotheses_never_raise(train, task):
    system, transcripts = train(task, "random")
    acts = [act for transcript in transcripts for turn in transcript["turns"] for act, _ in turn["nbest"]]
    acts += [turn["system"] for transcript in transcripts for turn in transcript["turns"]]
    generator = random.Random(101)

    def mutate(act):
        other = generator.choice([generator.choice(acts), "!=,\"'()\\é=none)"])
        return act[: generator.randrange(len(act) + 8)] + other[generator.randrange(len(other) + 8) :]

    used_count = 0
    for _ in range(60):
        dialogue = system.start_dialogue()
        while not dialogue.done:
            nbest = [(mutate(generator.choice(acts)), generator.random()) for _ in range(generator.randrange(30))]
            used_count += len(nbest) - len({entry.hypothesis_index for entry in dialogue.respond(nbest).ignored})
    assert used_count > 100


def test_an_imported_table_takes_any_letter_case(dialgym, train, tmp_path):
    cities, styles = ["Москва", "Évora", "Οδός"], ["Café", "Bar"]
    rows = [f"Venue {index},{cities[index % 3]},{styles[index % 2]},555-{index}" for index in range(24)]
    (tmp_path / "venues.csv").write_text("\n".join(["name,city,style,phone", *rows]))
    dialgym("data", "import", "domain", "venues.csv")
    system, _ = train("venues/env1", "handcrafted")
    for city in cities:
        reply = system.start_dialogue().respond(f"Inform(City={city.upper()}, STYLE='CAFÉ')")
        offer = Act.parse(reply.act)
        assert (offer.get("city"), offer.get("style"), reply.ignored) == (city.lower(), "café", [])


def test_a_domain_without_the_live_extension_is_strict(dialgym, build, monkeypatch, tmp_path):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/replay-only"))
    dialgym("run", "--task", "replay-only/3", "--policy", "random", "--test", 1, "--out", "run")
    dialogue = load(tmp_path / "run").start_dialogue()
    with pytest.raises(InputError, match="unknown act 'pong'"):
        dialogue.respond("pong")
    replies = [dialogue.respond("ping()") for _ in range(3)]
    assert [(reply.act, reply.done) for reply in replies] == [("1()", False), ("2(1())", False), ("3(2(1()))", True)]


def test_load_takes_another_task_and_rejects_what_cannot_work(dialgym, system, mocks, tmp_path):
    assert (system.task, load(tmp_path / "run", task="travel-demo/a").task) == ("demo/env3", "travel-demo/a")
    with pytest.raises(InputError, match="absent"):
        load(tmp_path / "absent")
    with pytest.raises(InputError, match=r"task\.on_masked"):
        load(tmp_path / "run", options={"task.on_masked": "ignore"})
    with pytest.raises(InputError, match="index is -1"):
        system.start_dialogue(-1)
    dialgym("run", "--task", "count/3", "--policy", "random", "--out", "count")
    with pytest.raises(InputError, match="a dialogue with a real user"):
        load(tmp_path / "count")
