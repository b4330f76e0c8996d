"""The user's turns as text: they determine their acts, and the test split has phrasings of its own."""

import codecs
import json
import pickle
import random
import re
from pathlib import Path

import pytest
from text_parser import create_parser, get_meaning, load_phrasings

import dialgym as client

HOTELS = Path(__file__).parents[4] / "examples/domain/hotels.csv"
PHRASINGS = HOTELS.with_name("hotels-phrasings.json")
BINARY = {"yes": ["have {noun}", "come with {noun}", "offer {noun}"]}
BINARY["no"] = [f"not {predicate}" for predicate in BINARY["yes"]]


def record_turns(task, is_test, dialogue_count=20):
    """Returns (text, n-best list) for each turn of handcrafted, which repeats an earlier act a fifth of the time."""
    generator, turns = random.Random(101), []
    keys = {"action_mode": "text", "info_keys": ["nbest"]}
    if is_test:
        result = client.run(task=task, policy="handcrafted", seed=101, test=dialogue_count, transcript="t.jsonl")
        assert result["test"]["dialogues"] == dialogue_count
        transcripts = map(json.loads, Path("t.jsonl").read_text().splitlines())
        env = client.ScoredEnv(task, name="replay", seed=101, dialogues=dialogue_count, **keys)
        for transcript in transcripts:
            observation, info = env.reset()
            for turn in transcript["turns"]:
                turns.append((observation, info["nbest"]))
                for call in env.convert_to_tool_calls(turn["reply"]):
                    observation, _, _, _, info = env.step(call)
        return turns
    env = client.make(task, action_mode="text", info_keys=["nbest", "expert_action"])
    for index in range(dialogue_count):
        (observation, info), calls, done = env.reset(seed=None if index else 101), [], False
        while not done:
            if not info["tool_error"] and observation != "Go on.":
                turns.append((observation, info["nbest"]))
            calls.append(info["expert_action"])
            observation, _, done, _, info = env.step(generator.choice(calls) if generator.random() < 0.2 else calls[-1])
    return turns


def list_utterances(turns):
    """Returns the distinct pairs of words and act, after checking the scores."""
    utterances = set()
    for text, nbest in turns:
        is_certain = [score for _, score in nbest] == [1]
        for line, (act, score) in zip(text.split("\n"), nbest, strict=True):
            assert is_certain or float(line[1:5]) == pytest.approx(score, abs=0.0051)
            utterances.add((line if is_certain else line[7:], act))
    return utterances


def assert_turns_parse_to_their_acts(task, phrasings, entity):
    sentences = []
    for is_test in False, True:
        utterances = list_utterances(record_turns(task, is_test))
        parse_text = create_parser(phrasings, [act for _, act in utterances], entity, is_test)
        for words, act in utterances:
            assert parse_text(words) == {get_meaning(act, entity is None)}, words
        assert len(utterances) > 50
        sentences.append({sentence for words, _ in utterances for sentence in re.split(r"(?<=[.?]) ", words)})
    assert not sentences[0] & sentences[1]


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("task", ["demo/env1", "demo/env6", "demo/ser45"])
def test_demo_turns_parse_to_their_acts(task):
    assert_turns_parse_to_their_acts(task, load_phrasings("slot_filling"), "restaurant")


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    ("task", "entity"), [("cr/env5", "restaurant"), ("sfr/env3", "restaurant"), ("lap11/env3", "laptop")]
)
def test_benchmark_turns_parse_to_their_acts(task, entity):
    assert_turns_parse_to_their_acts(task, load_phrasings("slot_filling"), entity)


@pytest.mark.parametrize("task", ["travel-demo/b", "travel-demo/hard-c"])
def test_travel_turns_parse_to_their_acts(task):
    assert_turns_parse_to_their_acts(task, load_phrasings("travel"), "trip")


@pytest.mark.usefixtures("multiwoz")
@pytest.mark.parametrize("task", ["multiwoz/convlab3", "multiwoz/strict", "multiwoz/noisy"])
def test_multiwoz_turns_parse_to_their_acts(task):
    assert_turns_parse_to_their_acts(task, load_phrasings("multiwoz"), None)


@pytest.fixture
def phrasings_file(dialgym, tmp_path, monkeypatch):
    """Imports the domain `hotels`, and returns the path of its phrasings, which do not exist yet."""
    monkeypatch.setenv("DIALGYM_DATA", str(tmp_path))
    dialgym("data", "import", "domain", HOTELS, "--to", tmp_path)
    return tmp_path / "pydial/hotels-phrasings.json"


def test_an_imported_domain_has_default_phrasings(phrasings_file):
    phrasings = load_phrasings("slot_filling", {"slots": {"parking": {"values": BINARY}}})
    assert_turns_parse_to_their_acts("hotels/env3", phrasings, "hotel")


def test_pydials_hotel_kinds_and_energy_ratings_have_their_own_phrasings(dialgym, tmp_path, monkeypatch):
    kinds, ratings = ["guesthouse", "hotel"], ["aplus", "aplusplus", "b"]
    rows = [f"inn {index},{kinds[index % 2]},{ratings[index % 3]}" for index in range(18)]
    (tmp_path / "placetostay.csv").write_text("\n".join(["name,kind,eco", *rows]))
    monkeypatch.setenv("DIALGYM_DATA", str(tmp_path))
    dialgym("data", "import", "domain", "placetostay.csv", "--to", tmp_path)
    text = " ".join(observation for observation, _ in record_turns("placetostay/env1", is_test=False))
    assert "a guesthouse" in text and "A++" in text and "aplus" not in text


def test_an_imported_domain_supplies_its_own_phrasings(phrasings_file):
    phrasings_file.write_bytes(PHRASINGS.read_bytes())
    phrasings = load_phrasings("slot_filling", json.loads(PHRASINGS.read_text()))
    assert_turns_parse_to_their_acts("hotels/env3", phrasings, "hotel")

    expected = client.collect_dialogues("hotels/env3", dialogues=5)
    pasted = PHRASINGS.read_text().replace("have ", "have\N{NO-BREAK SPACE}").replace("\n", "\r\n")
    phrasings_file.write_bytes(codecs.BOM_UTF8 + pasted.encode())
    assert client.collect_dialogues("hotels/env3", dialogues=5) == expected

    pickled = pickle.dumps(client.make("hotels/env3", action_mode="text"))
    phrasings_file.unlink()
    with pytest.raises(client.InputError, match="has changed since it was pickled"):
        pickle.loads(pickled)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"slots": {"aera": {"nouns": "zone"}}}', r"unknown slot 'aera' \(did you mean 'area'\?\)"),
        ('{"slots": {"parking": {"values": {"yess": "have a garage"}}}}', r"unknown parking 'yess' \(did you mean"),
        ('{"slots": {"area": {"predicate": []}}}', r"slots.area has the unknown key 'predicate' \(did you mean"),
        ('{"slots": {"area": {"predicates": ["be in town"]}}}', r"'be in town': it lacks \{value\}"),
        ('{"slots": {"area": {"predicates": ["is in {value}"]}}}', "it starts with 'is'; expected a verb's base form"),
        ('{"slots": {"area": {"questions": ["Is it in {value}?"]}}}', r"it cannot have \{value\}"),
        ('{"slots": {"area": {"statements": ["In {valeu}."]}}}', "unknown placeholder 'valeu'"),
        ('{"slots": {"area": {"nouns": [1]}}}', "slots.area.nouns has 1, expected one line of text"),
        ('{"slots": {"area": {}, "area": {}}}', 'has the key "area" twice'),
        ('{"sentences": {"hello": ["Hi."]}}', "sentences.hello has 1 phrase; expected at least 2"),
        ('{"sentences": {"helo": ["Hi.", "Hey."]}}', "did you mean 'hello'"),
        ('{"slots": ', "is truncated, or is not JSON"),
        pytest.param("[" * 100_000, "over 1000 objects or 8 levels", id="deep"),
        pytest.param(" " * 2_000_000, "over the limit of 1 MB", id="large"),
    ],
)
def test_invalid_phrasings_are_an_error_of_text_mode_alone(phrasings_file, document, message):
    phrasings_file.write_text(document)
    with pytest.raises(client.RequestError, match=f"hotels-phrasings.json: .*{message}"):
        client.make("hotels/env1", action_mode="text")
    client.make("hotels/env1").reset(seed=1)
