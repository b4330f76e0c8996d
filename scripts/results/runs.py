"""The table with a row for each run, and the statistics that every part of the page uses."""

import csv
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scipy import stats

SEEDS = {
    "pydial": 10,
    "slot-shared": 10,
    "ablations": 5,
    "long": 1,
    "thesis": 5,
    "thesis-preset": 5,
    "leak": 5,
    "travel": 5,
    "travel-hard": 3,
    "fixed-order": 3,
    "networks": 5,
    "oracle": 3,
    "neural-tracker": 10,
    "own-acts": 3,
    "multiwoz": 10,
}
SCORES = ["success", "reward", "turns"]
METRICS = ["inform_f1", "items_per_turn"]  # Empty unless the task has them.
NOT_RUN = "not run"

Row = dict[str, str]


class Cell(NamedTuple):
    task: str
    encoder: str
    policy: str
    suite: str = "thesis"


Runs = dict[Cell, dict[int, Row]]
Pairs = list[tuple[Cell, Cell]]


def read_csv(file: Path) -> list[Row]:
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def write_csv(file: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with file.open("w", newline="", encoding="utf-8") as lines:
        writer = csv.DictWriter(lines, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def find_cell(runs: Runs, suite: str, task: str, policy: str) -> Cell:
    """In a suite where each policy has its own encoder."""
    matches = (cell for cell in runs if (cell.suite, cell.task, cell.policy) == (suite, task, policy))
    return next(matches, Cell(task, "", policy, suite))


def compute_margin(values: Sequence[float]) -> float:
    """The half-width of the mean's 95% interval, by Student's t."""
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))


def get_score(row: Row, score: str) -> float:
    return float(row[score]) * (100 if score in ("success", "inform_f1") else 1)


def format_score(runs: Runs, cell: Cell, score: str = "success") -> str:
    """The mean and standard deviation over seeds, with their count if some are missing."""
    values = [get_score(row, score) for row in runs.get(cell, {}).values()]
    if not values:
        return NOT_RUN
    text = f"{statistics.mean(values):.1f}" + (f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else "")
    return text if len(values) >= SEEDS[cell.suite] else f"{text} (n={len(values)})"


def format_success_and_reward(runs: Runs, cell: Cell) -> list[str]:
    return [format_score(runs, cell, score) for score in ["success", "reward"]]


def format_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [headings, ["---"] * len(headings), *rows])


def compute_differences(runs: Runs, pairs: Pairs, score: str) -> list[float]:
    """For each seed that all the cells have, the mean over the pairs of the first's score less the second's."""
    seeds = set.intersection(*(set(runs.get(cell, {})) for pair in pairs for cell in pair))
    return [
        statistics.mean(
            get_score(runs[first][seed], score) - get_score(runs[second][seed], score) for first, second in pairs
        )
        for seed in sorted(seeds)
    ]


def format_difference(values: Sequence[float], digits: int = 1) -> str:
    if len(values) < 2:
        return f"{values[0]:+.{digits}f} (one seed)" if values else NOT_RUN
    mean, margin = statistics.mean(values), compute_margin(values)
    return f"{mean:+.{digits}f} ({mean - margin:+.{digits}f}, {mean + margin:+.{digits}f})"
