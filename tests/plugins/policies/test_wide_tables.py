"""With masks off and many actions, no learner converges to ending the dialogue at once."""

import csv
import random

import pytest


def format_as_letters(number):
    """The importer does not choose a column with many values as a constraint if they hold digits."""
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


@pytest.fixture(autouse=True)
def wide_table(dialgym, tmp_path, monkeypatch, private_home):
    """The domain `wide`: 24 constraint columns of 40 values, and 5 request columns."""
    monkeypatch.delenv("DIALGYM_DATA", raising=False)
    rng = random.Random(4)
    constraints = [f"c{format_as_letters(index)}" for index in range(24)]
    requests = [f"phone {format_as_letters(index)}" for index in range(5)]
    with (tmp_path / "wide.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", *constraints, *requests])
        for row in range(2000):
            values = [f"v{format_as_letters(rng.randrange(40))}" for _ in constraints]
            writer.writerow([f"e{format_as_letters(row)}", *values, *[f"x{row}"] * len(requests)])
    dialgym("data", "import", "domain", "wide.csv")


# With a warm-up of fixed duration, each of these seeds ends below 15%.
@pytest.mark.parametrize(
    ("policy", "seed"),
    [("lspi", 109), ("lspi", 110), pytest.param("dqn", 102, marks=pytest.mark.heavy)],
)
def test_a_stalled_learner_recovers(dialgym, policy, seed):
    arguments = ("--task", "wide/env4", "--policy", policy, "--seed", seed, "--train", 1500, "--test", 200)
    assert dialgym.json("run", *arguments)["test"]["success"] > 0.45
