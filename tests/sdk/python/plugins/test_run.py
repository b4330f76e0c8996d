"""`dialgym.run`, and what plugin classes receive and may return."""

import gc
import json
import subprocess
import threading
import traceback

import numpy as np
import pytest
from results import strip_timings

import dialgym


def run_briefly(task="demo/env3", **arguments):
    return dialgym.run(task, **{"policy": "lspi", "train": 50, "test": 10} | arguments)


def test_leading_tilde_is_the_home_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    home.mkdir()
    (home / "c.toml").write_text("seed = 7")
    assert run_briefly(config="~/c.toml", out="~/run", transcript="~/t.jsonl")["seed"] == 7
    assert dialgym.load("~/run").start_dialogue().opening_act == "hello()"
    dialgym.evaluate(lambda _, mask: mask.argmax(), "demo/env3", encoder="~/run", dialogues=2, out="~/scores")
    assert (home / "t.jsonl").is_file() and (home / "scores/attempt-00001/result.json").is_file()
    assert not (tmp_path / "~").exists()


def test_errors_name_keywords_instead_of_flags(tmp_path):
    run_briefly(out=tmp_path)
    with pytest.raises(dialgym.InputError, match="give another out=, or resume=True to continue"):
        run_briefly(out=tmp_path)
    with pytest.raises(dialgym.InputError, match="give policy=, with"):
        dialgym.run("demo/env3")
    with pytest.raises(dialgym.InputError, match="`dialgym run --out DIR`"):
        dialgym.load(tmp_path / "absent")


def test_version_is_that_of_the_distribution(tmp_path, monkeypatch):
    (tmp_path / "dialgym-9.8.7.dist-info").mkdir()
    (tmp_path / "dialgym-9.8.7.dist-info/METADATA").write_text("Name: dialgym\nVersion: 9.8.7\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert dialgym.__version__ == "9.8.7"


def test_syntax_error_has_its_line_number(tmp_path):
    (tmp_path / "broken.py").write_text("import dialgym\n\nclass Broken(dialgym.Encoder)\n")
    with pytest.raises(dialgym.InputError, match=r"SyntaxError: .* \(broken.py, line 3\)"):
        run_briefly(encoder=tmp_path / "broken.py")


@pytest.mark.parametrize(
    ("name", "expected"), [("update_evry", "update_every"), ("needs_heard_act", "needs_heard_acts")]
)
def test_misspelled_class_attribute_is_rejected(name, expected):
    class Base(dialgym.TrainableEncoder):
        encoder = update_count = _update_evry = None  # These are not misspellings.

        def encode(self, batch):
            return batch.observations

        def train(self, turns):
            pass

    run_briefly(encoder=Base)
    with pytest.raises(dialgym.InputError, match=f"defines '{name}'; did you mean '{expected}'"):
        run_briefly(encoder=type("Misspelled", (Base,), {name: 1}))


def test_error_from_sparse_turns_explains_indexing():
    class Unindexed(dialgym.TrainableEncoder):
        update_every = 50

        def encode(self, batch):
            return batch.observations

        def train(self, turns):
            turns.observations.mean()

    with pytest.raises(AttributeError, match=r"turns\.observations\[:\]"):
        run_briefly(encoder=Unindexed)


def test_result_equals_the_commands(tmp_path):
    arguments = {"seed": 3, "train": 100, "test": 30, "eval_every": 50, "validation": 10, "train_block": 50}
    actual = dialgym.run(
        task="demo/env3",
        encoder="sorted",
        policy="lspi",
        train_on=["demo/env1", "demo/env2"],
        options={"policy.ridge": np.float64(2), "task": {"on_masked": "waste"}},
        out=tmp_path / "out",
        threads=2,
        **arguments,
    )
    assert actual == json.loads((tmp_path / "out/result.json").read_text())
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in arguments.items()]
    command = "dialgym run --json --task demo/env3 --encoder sorted --policy lspi --train-on demo/env1,demo/env2"
    output = subprocess.check_output([*command.split(), "--set=policy.ridge=2", "--set=task.on_masked=waste", *flags])
    expected = json.loads(output)
    expected["versions"]["build"] = actual["versions"]["build"]
    assert strip_timings(actual) == strip_timings(expected)
    assert dialgym.run(out=tmp_path / "out", resume=True) == actual


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"policy": "lspy"}, "did you mean 'lspi'"),
        ({"train": -1}, "train must be a whole number"),
        ({"options": {"policy.rige": 1}}, "did you mean 'ridge'"),
        ({"options": {"policy.ridge": [1, 2]}}, r"must be a string, a boolean or a finite number"),
        ({"options": {"ridge": 1}}, "or policy.ridge"),
        ({"resume": True}, "needs out"),
        ({"threads": 0}, "threads is 0"),
        ({"encoder": int}, "encoder must be an id"),
        ({"policy": dialgym.Policy}, "policy must be an id"),
    ],
)
def test_invalid_arguments(arguments, expected):
    with pytest.raises((ValueError, TypeError), match=expected):
        run_briefly(**arguments)


def test_progress_bar_is_shown_only_on_request_without_a_terminal(capfd):
    run_briefly()
    assert capfd.readouterr() == ("", "")
    run_briefly(progress=True)
    output = capfd.readouterr().err
    assert "training" in output and "/50" in output and "testing" in output


def test_other_threads_run_meanwhile(tmp_path):
    """The run waits to read its config, which another thread can write only if the GIL is released."""
    subprocess.run(["mkfifo", tmp_path / "config.toml"], check=True)
    writer = threading.Timer(0.2, (tmp_path / "config.toml").write_text, ["seed = 7"])
    writer.start()
    assert run_briefly(config=tmp_path / "config.toml")["config"]["seed"] == 7


def test_result_does_not_depend_on_the_thread_count(plugin_file):
    arguments = {"encoder": f"{plugin_file}:Drifting", "policy": plugin_file, "options": {"policy.update_every": 100}}
    results = [run_briefly(train=200, test=300, threads=count, **arguments) for count in (1, 2, 8)]
    assert strip_timings(results[0]) == strip_timings(results[1]) == strip_timings(results[2])


def test_environments_take_a_class_or_a_file(plugin_file):
    class Doubling(dialgym.Encoder):
        def encode(self, batch):
            return 2 * batch.observations

    plain, doubled = (
        dialgym.make_vec("demo/env3", 1024, encoder=encoder).reset(seed=1)[0]
        for encoder in (f"{plugin_file}:Identity", Doubling)
    )
    assert plain.any()
    np.testing.assert_array_equal(doubled, 2 * plain)


def test_inputs_are_read_only_and_outlive_the_call():
    kept = []

    class Keeping(dialgym.Encoder):
        def encode(self, batch):
            kept.append((batch, batch.observations.copy()))
            return batch.observations

    run_briefly(encoder=Keeping)
    gc.collect()
    assert len(kept) > 20
    for batch, expected in kept:
        np.testing.assert_array_equal(batch.observations, expected)
        assert not batch.observations.flags.writeable and not batch.previous_actions.flags.writeable


def test_memory_heard_acts_and_training_turns_agree_with_the_transcript(tmp_path):
    encoded, trained = {}, []

    class Counting(dialgym.TrainableEncoder):
        needs_heard_acts = needs_clean_targets = True
        memory_width = 1
        update_every = 1

        def encode(self, batch):
            np.testing.assert_array_equal(batch.memory[:, 0] == 0, batch.previous_actions == -1)
            batch.memory += 1
            for row in range(batch.count):
                heard = batch.heard[row]
                np.testing.assert_array_equal(heard, batch.heard.items[batch.heard.rows == row])
                key = batch.observations[row].tobytes(), int(batch.previous_actions[row]), int(batch.memory[row, 0])
                encoded.setdefault(key, []).append(heard.tolist())
            return batch.observations

        def train(self, turns):
            trained.append(turns)

    run_briefly(encoder=Counting, train=100, transcript=tmp_path / "turns.jsonl")
    first, turns = trained
    assert (first.first_new, turns.first_new, len(turns.dialogue_offsets)) == (0, first.count, 101)
    turn_numbers = np.concatenate([np.arange(1, length + 1) for length in np.diff(turns.dialogue_offsets)])
    for turn, observation in enumerate(turns.observations[:]):
        key = observation.tobytes(), int(turns.previous_actions[turn]), int(turn_numbers[turn])
        assert turns.heard[turn].tolist() in encoded[key]
    rows = [5, -1, 5]
    np.testing.assert_array_equal(turns.observations[rows], np.stack([turns.observations[row] for row in rows]))
    assert turns.clean_targets.shape == turns.observations.shape
    assert (turns.clean_targets[:] != turns.observations[:]).any()
    encoded_scores = {round(item[4], 3) for items in encoded.values() for heard in items for item in heard}
    for line in (tmp_path / "turns.jsonl").read_text().splitlines():
        for _, score in json.loads(line)["turns"][0]["nbest"]:
            assert min(abs(score - other) for other in encoded_scores) < 0.002


def test_tracked_belief_decides_the_acts():
    class Unchanged(dialgym.Encoder):
        def track(self, batch):
            return batch.observations

        def encode(self, batch):
            return batch.observations

    class FirstValue(Unchanged):
        def track(self, batch):
            beliefs = batch.observations.copy()
            for group in self.setup.input.groups:
                if group.kind == "values":
                    beliefs[:, group.columns] = np.eye(group.width)[0]
            return beliefs

    unchanged, wrong = (
        run_briefly("demo/env1", encoder=encoder, policy="gp-sarsa", train=500, test=50)["test"]
        for encoder in (Unchanged, FirstValue)
    )
    assert unchanged["own_acts"] and unchanged["success"] > wrong["success"] + 0.3


def test_policy_chooses_full_acts_from_the_database():
    observed, queries = [], []

    class Offering(dialgym.Policy):
        chooses_acts = ignores_features = True

        def act(self, batch):
            queries.append(self.setup.query_database)
            acts = []
            for turn in batch.turns:
                assert isinstance(turn.system_act, dialgym.Act)
                assert sum(hypothesis.score for hypothesis in turn.nbest) <= 1.001
                food = turn.nbest[0].act.get("food", "dontcare")
                row = (self.setup.query_database({"food": food}) or self.setup.query_database({}))[0]
                acts.append(dialgym.Act("inform", name=row["name"], food=row["food"]))
            return acts

        def observe(self, dialogues):
            observed.extend(dialogues.chosen_actions)

    assert run_briefly(policy=Offering, train=10)["test"]["own_acts"]
    foods = {dialgym.Act(act).get("food") for act in observed}
    assert len(foods) > 2
    with pytest.raises(dialgym.ExecutionError, match="after the policy's run had ended"):
        queries[0]({})


@pytest.mark.parametrize("choose", [lambda count: [[2, 0]] * count, lambda count: np.tile([1, 0, 1, 0], (count, 1))])
def test_policy_chooses_sets(build, monkeypatch, choose):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/actions"))
    observed = set()

    class Sets(dialgym.Policy):
        chooses_sets = True

        def act(self, batch):
            return choose(batch.count)

        def observe(self, dialogues):
            observed.update(dialogues.chosen_actions)

    assert run_briefly("bits/4", policy=Sets)["test"]["reward"] == 2 * (1 + 4)
    assert observed == {(0, 2)}


def test_select_actions_samples_the_masked_softmax():
    count, logits = 20_000, np.array([0.0, 1.0, 5.0, -1.0])
    masks, keys = np.tile([True, True, False, True], count).tobytes(), np.arange(count, dtype=np.uint64).tobytes()
    exploring, greedy = (dialgym.PolicyBatch(count, b"", b"", flag, b"", masks, keys, None) for flag in (True, False))
    expected = np.exp(logits) * [1, 1, 0, 1]
    frequencies = np.bincount(exploring.select_actions(np.tile(logits, (count, 1)))) / count
    np.testing.assert_allclose(frequencies, expected / expected.sum(), atol=0.015)
    assert set(greedy.select_actions(np.tile(logits, (count, 1)))) == {1}


def test_file_option_and_pretraining_declaration(tmp_path):
    class Pretrained(dialgym.Encoder):
        options = (dialgym.Option.file("weights"), dialgym.Option("flag", False))
        pretraining_dialogues = 0

        def __init__(self, setup):
            assert setup.options["flag"] is True
            self.pretraining_dialogues = int(setup.options["weights"].read_text())

        def encode(self, batch):
            return batch.observations

    (tmp_path / "weights").write_text("123")
    result = run_briefly(encoder=Pretrained, options={"encoder.weights": tmp_path / "weights", "encoder.flag": True})
    assert result["pretraining_dialogues"] == 123 and list(result["files"]) == ["encoder.weights"]


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
def test_original_exception_is_raised(error):
    class Failing(dialgym.Policy):
        def act(self, batch):
            raise error

    with pytest.raises(type(error)) as raised:
        run_briefly(policy=Failing, test=200, threads=4)
    assert raised.value is error and traceback.extract_tb(error.__traceback__)[-1].name == "act"


@pytest.mark.parametrize(
    ("encode", "expected"),
    [
        (lambda batch: None, "the result of encode is None"),
        (lambda batch: batch.observations[1:], r"has shape \(31, \d+\), expected \(32, \d+\)"),
        (lambda batch: batch.observations[:, :3], "batch.count by self.features"),
        (lambda batch: batch.observations.astype(complex), "has dtype complex128"),
        (lambda batch: [[1], [2, 3]], "cannot be converted"),
        (lambda batch: batch.observations + np.nan, "NaN or infinity in its features"),
        (lambda batch: setattr(batch, "memory", np.ones(2)) or batch.observations, "batch.memory has shape"),
    ],
)
def test_invalid_features(encode, expected):
    class Invalid(dialgym.Encoder):
        def encode(self, batch):
            return encode(batch)

    with pytest.raises(dialgym.ExecutionError, match=expected):
        run_briefly(encoder=Invalid, threads=1)


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda count: None, "act returned None"),
        (lambda count: [0] * (count - 1), "returned 9 actions, expected 10"),
        (lambda count: [0, None] * (count // 2), "None for row 1"),
        (lambda count: np.zeros(count), "0.0 for row 0, expected an integer"),
        (lambda count: np.zeros((count, 1), int), r"shape \(10, 1\), expected \(10,\)"),
        (lambda count: [-(2**31)] * count, "expected an integer from 0 to"),
        (lambda count: ["bye()"] * count, "needs chooses_acts"),
    ],
)
def test_invalid_actions(act, expected):
    class Invalid(dialgym.Policy):
        def act(self, batch):
            return act(batch.count)

    with pytest.raises(dialgym.ExecutionError, match=expected):
        run_briefly(policy=Invalid)


@pytest.mark.parametrize(
    ("members", "error_class", "expected"),
    [
        ({"id": "a b"}, dialgym.InputError, "its id is 'a b'"),
        ({"options": {"a": 1}}, dialgym.InputError, "expected a tuple of dialgym.Option"),
        ({"options": [dialgym.Option("freeze", 1)]}, dialgym.InputError, "has the option 'freeze' already"),
        ({"portable": True}, dialgym.InputError, "saved_attributes"),
        ({"state_dict": dict}, dialgym.InputError, "both state_dict and load_state_dict"),
        ({"features": 0}, dialgym.ExecutionError, "self.features is 0"),
        ({"train": lambda self, turns: 0.5}, dialgym.ExecutionError, "train returned 0.5"),
        ({"train": lambda self, turns: {"loss": np.nan}}, dialgym.ExecutionError, "diverged in training"),
        ({"train": lambda self, turns: turns.clean_targets}, AttributeError, "needs_clean_targets = True"),
    ],
)
def test_invalid_classes(members, error_class, expected):
    valid = {"encode": lambda self, batch: batch.observations, "train": lambda self, turns: None, "update_every": 1}
    with pytest.raises(error_class, match=expected):
        run_briefly(encoder=type("Invalid", (dialgym.TrainableEncoder,), valid | members))
