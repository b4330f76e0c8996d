"""The probes that were run on PyDial, run through the client. The tolerances are those of the recordings."""

import collections
import contextlib
import json
import math
import random
import runpy
import statistics

import pytest

import dialgym

DIALOGUE_COUNT = 250
TOLERANCES = {
    "items_per_user_act": 0.12,
    "nbest_length": 0.12,
    "top_confidence": 0.03,
    "top_is_true_act": 0.03,
    "goal_constraints": 0.25,
    "goal_requests": 0.25,
}


def run_probe(task, probe_class, address, seed):
    """Returns each environment's first dialogue, and the kinds of all their actions."""
    rng, transcripts, kinds = random.Random(seed), {}, []
    with contextlib.closing(dialgym.make_vec(task, DIALOGUE_COUNT, address=address)) as envs:
        probe = probe_class(envs.observation_labels, envs.action_names)
        observations, info = envs.reset(seed=range(seed, seed + DIALOGUE_COUNT))
        while len(transcripts) < DIALOGUE_COUNT:
            running_indices = [index for index in range(DIALOGUE_COUNT) if index not in transcripts]
            actions = [0] * DIALOGUE_COUNT
            for index in running_indices:
                actions[index] = probe(observations[index].tolist(), info["action_mask"][index].tolist(), rng)
                action = envs.structure["actions"][actions[index]]
                kinds.append(action["name"] if action["slot"] is None else action["kind"])
            observations, _, done, _, info = envs.step(actions)
            transcripts |= {
                index: envs.transcript(index, reveal_hidden=True) for index in running_indices if done[index]
            }
    return list(transcripts.values()), kinds


def assert_frequencies(items, expected, row):
    counts = collections.Counter(items)
    for key in {*counts, *expected}:
        assert counts[key] / len(items) == pytest.approx(expected.get(key, 0), abs=0.04), (row, key)


def count_act_items(act):
    return 0 if act.endswith("()") else 1 + sum(part.count(",") for part in act.split('"')[::2])


@pytest.mark.heavy
def test_probes_match_pydial_statistics(serve, reference):
    probes = runpy.run_path(reference / "probes.py")["PROBES"]
    rows = map(json.loads, (reference / "statistics.jsonl").read_text().splitlines())
    address, z_scores = serve().address, []
    for row_index, row in enumerate(row for row in rows if row["policy"] in probes):
        name = row["task"], row["policy"]
        dialogues, kinds = run_probe(row["task"], probes[row["policy"]], address, row_index * DIALOGUE_COUNT)
        for key, field in ("success", "success"), ("reward", "reward"), ("turns", "turn_count"):
            values = [float(dialogue[field]) for dialogue in dialogues]
            actual_sd, expected_sd = (max(sd, 0.05) for sd in (statistics.stdev(values), row[key]["sd"]))
            error = math.sqrt(actual_sd**2 / DIALOGUE_COUNT + expected_sd**2 / row["dialogues"])
            z_scores.append((statistics.mean(values) - row[key]["mean"]) / error)
            assert abs(z_scores[-1]) < 4, (name, key)

        turns = [turn for dialogue in dialogues for turn in dialogue["turns"]]
        assert_frequencies(kinds, row["actions"], name)
        assert_frequencies([turn["user"].split("(")[0] for turn in turns], row["user_acts"], name)
        samples = {
            "items_per_user_act": [count_act_items(turn["user"]) for turn in turns],
            "nbest_length": [len(turn["nbest"]) for turn in turns],
            "top_confidence": [turn["nbest"][0][1] for turn in turns],
            "top_is_true_act": [turn["nbest"][0][0] == turn["user"] for turn in turns],
            "goal_constraints": [len(dialogue["goal_start"]["constraints"]) for dialogue in dialogues],
            "goal_requests": [len(dialogue["goal_start"]["requests"]) for dialogue in dialogues],
        }
        for key, tolerance in TOLERANCES.items():
            assert statistics.fmean(samples[key]) == pytest.approx(row[key], abs=tolerance), (name, key)

    root_mean_square = math.sqrt(statistics.fmean(score**2 for score in z_scores))
    print(
        f"{len(z_scores) // 3} rows; "
        f"z-scores: root mean square {root_mean_square:.2f}, largest {max(map(abs, z_scores)):.2f}"
    )
    assert root_mean_square < 1.4
