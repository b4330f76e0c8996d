"""The strategies of examples/act-policy, beside the handcrafted policy."""

import statistics

from .runs import NOT_RUN, Runs, find_cell, format_table, get_score

TASKS = [
    *(f"{domain}/{setting}" for domain in ["cr", "sfr", "lap11"] for setting in ["env1", "env3"]),
    *(f"travel/{setting}" for setting in "abc"),
    "travel-demo/a",
]
POLICIES = [
    "handcrafted",
    "listen",
    "list-names",
    "list-slots",
    "best-entity",
    "confirm",
    "false-claims",
    "empty",
    "bye",
]


def format_strategies_table(runs: Runs) -> str:
    def format_means(task: str, policy: str) -> str:
        rows = runs.get(find_cell(runs, "own-acts", task, policy), {}).values()
        if not rows:
            return NOT_RUN
        success, reward = (statistics.mean(get_score(row, score) for row in rows) for score in ["success", "reward"])
        return f"{success:.1f} ({reward:.1f})"

    return format_table(
        ["Task", *(f"`{policy}`" for policy in POLICIES)],
        ([f"`{task}`", *(format_means(task, policy) for policy in POLICIES)] for task in TASKS),
    )
