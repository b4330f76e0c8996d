"""Writes docs/results.md and docs/thesis-results.md from docs/results.csv and docs/curves.csv, after merging new runs.

Each directory is the --out of `dialgym bench`, and is named as its suite. Several may have the same name.
"""

import argparse
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from results import benchmark, curves, findings, multiwoz, oracle, own_acts, thesis, tracker, travel, travel_hard
from results.runs import METRICS, NOT_RUN, SCORES, SEEDS, Cell, Row, Runs, format_table, read_csv, write_csv

SCRIPTS = Path(__file__).parent
SUITES = list(SEEDS)
COLUMNS = ["suite", "task", "encoder", "policy", "seed", "train", "test", *SCORES, "cpu_seconds", "machine", *METRICS]


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'an unknown processor'}"


def read_finished_runs(directory: Path) -> Iterator[dict[str, Any]]:
    """The results that have the config which the suite last asked for, under the suite's names for their plugins."""
    manifest = json.loads((directory / "suite.json").read_text())
    for cell, seed in product(manifest["cells"], manifest["seeds"]):
        file = directory / cell["folder"] / f"seed-{seed}/result.json"
        result = json.loads(file.read_text()) if file.exists() else {}
        if result.get("config") != cell["identity"]["config"] | {"seed": seed}:
            continue
        if result["leaks_hidden_state"] != (directory.name == "leak"):
            raise SystemExit(f"{file}: leaks_hidden_state must be true in the suite leak, and false in all others")
        yield result | {"encoder": cell["encoder"], "policy": cell["policy"]}


def make_csv_row(result: dict[str, Any], suite: str, machine: str) -> Row:
    train, test = result["train"], result["test"]
    names = [suite, *(result[key] for key in ["task", "encoder", "policy", "seed"])]
    metrics = [*(f"{test[score]:.5g}" for score in SCORES), f"{train['cpu_seconds'] + test['cpu_seconds']:.3g}"]
    task_metrics = [f"{test['metrics'][name]:.5g}" if name in test.get("metrics", {}) else "" for name in METRICS]
    values = [*names, train["dialogues"], test["dialogues"], *metrics, machine, *task_metrics]
    return dict(zip(COLUMNS, map(str, values), strict=True))


def format_suites_table(rows: Sequence[Row]) -> str:
    def make_row(suite: str) -> list[str]:
        suite_rows = [row for row in rows if row["suite"] == suite]
        if not suite_rows:
            return [f"`{suite}`", NOT_RUN, "", "", ""]
        seconds = [float(row["cpu_seconds"]) for row in suite_rows]
        machines = "; ".join(sorted({row["machine"] for row in suite_rows}))
        return [
            f"`{suite}`",
            str(len(suite_rows)),
            str(SEEDS[suite]),
            f"{sum(seconds) / 60:.1f}, {max(seconds):.0f}",
            machines,
        ]

    return format_table(
        ["Suite", "Runs", "Seeds", "CPU minutes, and the longest run's seconds", "Machine"], map(make_row, SUITES)
    )


def group_runs(rows: Sequence[Row]) -> Runs:
    runs: Runs = defaultdict(dict)
    for row in rows:
        runs[Cell(row["task"], row["encoder"], row["policy"], row["suite"])][int(row["seed"])] = row
    return runs


def format_page(rows: Sequence[Row], points: Sequence[curves.Point]) -> str:
    runs = group_runs(rows)
    template = (SCRIPTS / "results/page.md.in").read_text(encoding="utf-8")
    return template.format(
        findings=findings.format_findings(runs, points),
        suites=format_suites_table(rows),
        pydial=benchmark.format_pydial_table(runs),
        worst_seed=benchmark.describe_worst_seed(runs),
        long=benchmark.format_long_table(runs),
        noise=benchmark.format_noise_table(runs),
        transfer=benchmark.format_transfer_table(runs),
        ablations=benchmark.format_ablations_table(runs),
        tracker_noise=tracker.format_noise_table(runs),
        tracker_linear=tracker.format_linear_table(runs),
        tracker_benchmark=tracker.format_benchmark_table(runs),
        tracker_transfer=tracker.format_transfer_table(runs),
        own_acts=own_acts.format_strategies_table(runs),
        multiwoz=multiwoz.format_policies_table(runs),
        claims=thesis.format_claims_table(runs),
        preset_claims=thesis.format_preset_claims_table(runs),
        leak=thesis.format_leak_table(runs),
        agents=travel.format_agents_table(runs),
        order=travel.format_order_table(runs),
        fixed_order=travel.format_fixed_order_table(runs),
        hard_agents=travel_hard.format_agents_table(runs, [travel_hard.RULES, *travel_hard.LEARNERS]),
        hard_small_budget=travel_hard.format_agents_table(runs, travel_hard.SMALL_BUDGET_LEARNERS),
        hard_no_warm_start=travel_hard.format_agents_table(runs, ["ppo-no-warm-start"]),
        hard_order=travel_hard.format_order_table(runs),
        hard_encoders=travel_hard.format_encoders_table(runs),
        networks=travel.format_networks_table(runs),
        oracle=oracle.format_generators_table(points),
        oracle_controls=oracle.format_controls_table(points),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="*", type=lambda name: Path(name).absolute(), metavar="DIRECTORY")
    parser.add_argument("--docs", type=Path, default=SCRIPTS.parent / "docs", help="where the tables and the page are")
    parser.add_argument("--machine", default=describe_machine(), help="where the runs were made [this one]")
    arguments = parser.parse_args()
    run_file, curve_file = arguments.docs / "results.csv", arguments.docs / "curves.csv"
    replaced = {directory.name for directory in arguments.directories}
    rows = [row for row in (read_csv(run_file) if run_file.exists() else []) if row["suite"] not in replaced]
    points = [point for point in curves.read_points(curve_file) if point.suite not in replaced]
    for directory in arguments.directories:
        if directory.name not in SUITES or not (directory / "suite.json").exists():
            parser.error(f"{directory} must be the --out of a suite, and named one of {', '.join(SUITES)}")
        results = list(read_finished_runs(directory))
        rows += [make_csv_row(result, directory.name, arguments.machine) for result in results]
        points += (
            curves.compute_validation_points(results) if directory.name == "pydial" else oracle.read_points(directory)
        )
    write_csv(run_file, COLUMNS, sorted(rows, key=lambda row: SUITES.index(row["suite"])))
    curves.write_points(curve_file, points)
    if "pydial" in replaced:
        curves.plot_learning_curves(arguments.docs / "learning.svg", points)
    if "oracle" in replaced:
        oracle.plot_tradeoff(arguments.docs / "oracle.svg", points)
    (arguments.docs / "results.md").write_text(format_page(rows, points), encoding="utf-8")
    (arguments.docs / "thesis-results.md").write_text(thesis.format_thesis_page(group_runs(rows)), encoding="utf-8")


if __name__ == "__main__":
    main()
