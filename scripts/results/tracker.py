"""The encoder neural-tracker, beside the same policies on the task's own tracker."""

from .benchmark import BEST, DOMAINS, TASKS, format_comparison_table
from .runs import Cell, Runs, compute_differences, find_cell, format_difference, format_success_and_reward, format_table

SUITE = "neural-tracker"
NOISY_TASKS = [f"{domain}/ser45" for domain in DOMAINS]


def format_noise_table(runs: Runs) -> str:
    columns = {
        "`handcrafted`": ("thesis", "handcrafted"),
        "`history`": (BEST, "noisy"),
        f"`{SUITE}`": (SUITE, "noisy"),
        "no assumption:": (SUITE, "no-assumption"),
        "untrained:": (SUITE, "untrained"),
    }
    return format_comparison_table(runs, NOISY_TASKS, columns, with_mean=True)


def format_linear_table(runs: Runs) -> str:
    def make_row(task: str, policy: str) -> list[str]:
        baseline, tracked = Cell(task, "sorted", policy), find_cell(runs, SUITE, task, f"noisy-{policy}")
        return [
            task,
            f"`{policy}`",
            *format_success_and_reward(runs, baseline),
            *format_success_and_reward(runs, tracked),
            format_difference(compute_differences(runs, [(tracked, baseline)], "success")),
        ]

    return format_table(
        ["Task", "Policy", "`sorted` success", "reward", f"`{SUITE}` success", "reward", "Difference in success"],
        (make_row(task, policy) for task in NOISY_TASKS[1:] for policy in ["gp-sarsa", "lspi"]),
    )


def format_benchmark_table(runs: Runs) -> str:
    columns = {"`handcrafted`": ("pydial", "handcrafted"), "`history`": ("pydial", BEST), f"`{SUITE}`": (SUITE, BEST)}
    return format_comparison_table(runs, TASKS, columns, with_mean=True)


def format_transfer_table(runs: Runs) -> str:
    rows = {
        "`handcrafted`": ("pydial", "handcrafted"),
        "`history`, trained on `lap11/env6`": ("pydial", BEST),
        f"`{SUITE}`, trained on `cr/env6` and `sfr/env6`": (SUITE, "transfer"),
        f"`{SUITE}`, trained on `lap11/env6`": (SUITE, BEST),
    }
    return format_table(
        ["On `lap11/env6`", "Success", "Reward"],
        (
            [name, *format_success_and_reward(runs, find_cell(runs, suite, "lap11/env6", policy))]
            for name, (suite, policy) in rows.items()
        ),
    )
