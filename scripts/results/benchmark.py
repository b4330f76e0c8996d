"""The PyDial benchmark, and what slot-shared does on it."""

import statistics
from collections.abc import Sequence

from .runs import (
    NOT_RUN,
    Cell,
    Runs,
    compute_differences,
    find_cell,
    format_difference,
    format_score,
    format_success_and_reward,
    format_table,
    get_score,
)

DOMAINS = ["cr", "sfr", "lap11"]
TASKS = [f"{domain}/env{number}" for number in range(1, 7) for domain in DOMAINS]
BEST = "slot-shared"


def format_mean_scores(runs: Runs, cells: Sequence[Cell]) -> list[str]:
    if not all(cell in runs for cell in cells):
        return [NOT_RUN] * 2

    def compute_mean(score: str) -> float:
        return statistics.mean(statistics.mean(get_score(row, score) for row in runs[cell].values()) for cell in cells)

    return [f"**{compute_mean('success'):.1f}**", f"**{compute_mean('reward'):.2f}**"]


def format_comparison_table(
    runs: Runs, tasks: Sequence[str], columns: dict[str, tuple[str, str]], with_mean: bool = False
) -> str:
    """`columns` gives each heading's suite and policy."""
    cells = [[find_cell(runs, suite, task, policy) for task in tasks] for suite, policy in columns.values()]
    rows = [
        [task, *(text for column in cells for text in format_success_and_reward(runs, column[index]))]
        for index, task in enumerate(tasks)
    ]
    if with_mean:
        rows.append(["Mean", *(text for column in cells for text in format_mean_scores(runs, column))])
    return format_table(["Task", *(text for heading in columns for text in [f"{heading} success", "reward"])], rows)


def format_pydial_table(runs: Runs) -> str:
    columns = {f"`{policy}`": ("pydial", policy) for policy in ["random", "handcrafted", "gp-sarsa", "lspi", BEST]}
    return format_comparison_table(runs, TASKS, columns | {"after 400:": (BEST, "early")}, with_mean=True)


def describe_worst_seed(runs: Runs) -> str:
    """The run that falls furthest below the handcrafted policy on the same test dialogues."""
    margins = [
        (float(row["reward"]) - float(baseline_runs[seed]["reward"]), task, seed)
        for task in TASKS
        for seed, row in runs.get(find_cell(runs, "pydial", task, BEST), {}).items()
        if seed in (baseline_runs := runs.get(find_cell(runs, "pydial", task, "handcrafted"), {}))
    ]
    if not margins:
        return ""
    min_margin, task, seed = min(margins)
    win_count = sum(margin > 0 for margin, _, _ in margins)
    return (
        f"On the same test dialogues, `{BEST}` earns more than `handcrafted` in {win_count} of {len(margins)} runs.\n"
        f"Its worst margin is {min_margin:+.2f}, on `{task}` with seed {seed}."
    )


def format_long_table(runs: Runs) -> str:
    tasks = [task for task in TASKS if task.endswith(("3", "6"))]
    return format_comparison_table(
        runs, tasks, {"4,000:": ("long", BEST), "200,000:": ("long", "long")}, with_mean=True
    )


def format_transfer_table(runs: Runs) -> str:
    rows = {
        "`handcrafted`": ("pydial", "handcrafted"),
        f"`{BEST}`, trained on `cr/env3` and `sfr/env3`": (BEST, "transfer"),
        f"`{BEST}`, trained on `lap11/env3`": ("pydial", BEST),
    }
    cells = {name: find_cell(runs, suite, "lap11/env3", policy) for name, (suite, policy) in rows.items()}
    return format_table(
        ["On `lap11/env3`", "Success", "Reward"],
        ([name, *format_success_and_reward(runs, cells[name])] for name in cells),
    )


def format_noise_table(runs: Runs) -> str:
    def make_row(task: str) -> list[str]:
        noisy, handcrafted = find_cell(runs, BEST, task, "noisy"), find_cell(runs, "thesis", task, "handcrafted")
        baselines = [cell for cell in runs if (cell.suite, cell.task) == ("thesis", task) and cell != handcrafted]
        if noisy not in runs or not baselines:
            return [task, NOT_RUN, "", "", "", ""]
        best = min(baselines, key=lambda cell: statistics.mean(compute_differences(runs, [(noisy, cell)], "reward")))
        rewards = [format_score(runs, cell, "reward") for cell in [noisy, handcrafted, best]]
        return [
            task,
            *rewards,
            f"{best.encoder} + {best.policy}",
            format_difference(compute_differences(runs, [(noisy, best)], "reward"), 2),
        ]

    headings = ["Task", f"`{BEST}`", "`handcrafted`", "The best of `thesis`", "Its entry", "Difference from it"]
    return format_table(headings, (make_row(f"{domain}/ser45") for domain in DOMAINS))


def format_ablations_table(runs: Runs) -> str:
    cells = [cell for cell in runs if cell.suite == "ablations"]

    def format_change(policy: str, suffix: str) -> list[str]:
        variants = [cell for cell in cells if cell.policy == policy + suffix]
        pairs = [(cell, find_cell(runs, "ablations", cell.task, "whole" + suffix)) for cell in variants]
        if not pairs:
            return [NOT_RUN] * 3
        success = compute_differences(runs, pairs, "success")
        return [
            format_difference(success),
            format_difference(compute_differences(runs, pairs, "reward"), 2),
            str(len(success)),
        ]

    parts = dict.fromkeys(cell.policy.removesuffix("-400") for cell in cells if not cell.policy.startswith("whole"))
    headings = ["Variant", "After 400: success", "reward", "seeds", "After 4,000: success", "reward", "seeds"]
    return format_table(
        headings, ([f"`{part}`", *format_change(part, "-400"), *format_change(part, "")] for part in parts)
    )
