"""`history` and `neural-tracker` follow values by identity on the hard travel settings."""

from collections import Counter, defaultdict

import pytest

import dialgym as client

TASK = "travel-demo/hard-b"  # Its users change their values.
RECORDS_PER_SLOT = 4  # Of `history`, which evicts one for a further value.


def sum_statements(system_act, nbest):
    """The scores of the hypotheses that state each (slot, value), from the text of the acts alone."""
    asked = system_act.items[0] if system_act.type in ("request", "confirm") else None
    scores = Counter()
    for act, score in nbest:
        for index, item in enumerate(act.items):
            if item.value is not None and not item.negated:
                is_denied = act.type == "deny" and index == 0
                scores[item.slot or (asked and asked.slot), item.value] += 0 if is_denied else score
        if system_act.type == "confirm":
            scores[asked.slot, asked.value] += score if act.type == "affirm" else 0
    return scores


def find_top_values(labels, observation, slots):
    beliefs = defaultdict(dict)
    for index in observation.nonzero()[0]:
        slot, _, value = labels[index].partition("=")
        if slot in slots and value not in ("", "**NONE**"):
            beliefs[slot][value] = observation[index]
    return {slot: max(values, key=values.get) for slot, values in beliefs.items()}


def test_history_counts_the_statements_of_a_value_whatever_its_rank(tmp_path):
    plain = client.make(TASK, info_keys=["nbest", "expert_action"])
    encoded = client.make(TASK, encoder="history")
    labels = plain.unwrapped.observation_labels
    feature_indexes = {
        label.removesuffix(".stated"): index
        for index, label in enumerate(encoded.unwrapped.observation_labels)
        if label.endswith(".stated")
    }
    leader_changes = 0
    for seed in range(101, 141):
        (observation, info), (features, _) = plain.reset(seed=seed), encoded.reset(seed=seed)
        totals, leaders, is_done = defaultdict(Counter), {}, False
        while not is_done:
            for (slot, value), score in sum_statements(info["system_act"], info["nbest"]).items():
                totals[slot][value] += min(1, score)
            for slot, value in find_top_values(labels, observation, feature_indexes).items():
                if len(totals[slot]) <= RECORDS_PER_SLOT:
                    total = totals[slot][value]
                    assert features[feature_indexes[slot]] == pytest.approx(total / (1 + total), abs=1e-4)
                    leader_changes += leaders.setdefault(slot, value) != value
                    leaders[slot] = value
            features, *_ = encoded.step(info["expert_action"])
            observation, _, is_done, _, info = plain.step(info["expert_action"])
    assert leader_changes >= 40


@pytest.mark.heavy
def test_a_trained_tracker_corrects_errors_and_follows_changes_of_value(dialgym):
    run = ("run", "--task", TASK, "--seed", 101, "--threads", 1)
    options = ("--set=policy.expert_dialogues=400", "--set=policy.imitation_epochs=1")
    dialgym(*run, "--policy", "dqn", *options, "--encoder", "neural-tracker", "--train", 400, "--test", 1, "--out", "a")

    def get_success(encoder, error_rate):
        arguments = ("--policy", "handcrafted", "--encoder", encoder, f"--set=task.error_rate={error_rate}")
        return dialgym.json(*run, *arguments, "--test", 300)["test"]["success"]

    assert get_success("a/", 0.3) > get_success("identity", 0.3) + 0.15
    assert get_success("a/", 0) > get_success("identity", 0) - 0.05
