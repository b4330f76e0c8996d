"""The MultiWOZ tasks."""

from itertools import product

from .runs import (
    NOT_RUN,
    Runs,
    compute_differences,
    find_cell,
    format_difference,
    format_score,
    format_table,
    get_score,
)

TASKS = ["multiwoz/convlab3", "multiwoz/strict", "multiwoz/noisy"]
POLICIES = ["random", "handcrafted", "ppo", "fine-tune"]
SKIPPED_CELLS = [("multiwoz/convlab3", "fine-tune")]


def format_policies_table(runs: Runs) -> str:
    def make_row(task: str, policy: str) -> list[str]:
        cell, rules = (find_cell(runs, "multiwoz", task, name) for name in [policy, "handcrafted"])
        successes = [get_score(row, "success") for row in runs.get(cell, {}).values()]
        lowest = f"{min(successes):.1f}" if successes else NOT_RUN
        success, reward, *metrics = (
            format_score(runs, cell, name) for name in ["success", "reward", "inform_f1", "items_per_turn"]
        )
        gain = "" if cell == rules else format_difference(compute_differences(runs, [(cell, rules)], "reward"), 2)
        return [task, f"`{policy}`", success, lowest, reward, gain, *metrics]

    headings = ["Task", "Policy", "Success", "Lowest seed", "Return", "Over the rules", "Inform F1", "Items per turn"]
    return format_table(headings, (make_row(*row) for row in product(TASKS, POLICIES) if row not in SKIPPED_CELLS))
