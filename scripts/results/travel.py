"""Table I of Nabeel et al. (2019), beside what was measured here."""

from .runs import (
    Runs,
    compute_differences,
    find_cell,
    format_difference,
    format_score,
    format_success_and_reward,
    format_table,
)

TASKS = ["travel/a", "travel/b", "travel/c"]
# The paper's success, turns and reward.
AGENTS = {
    "handcrafted": "32.1, 46.2, -24.1",
    "dqn": "44.3, 45.3, -1.8",
    "hrl": "64.2, 44.3, 35.4",
    "cas-gan": "66.3, 43.1, 35.7",
    "seqgan": "",
    "reinforce": "",
    "mle": "",
}


def format_agents_table(runs: Runs) -> str:
    def make_row(policy: str, paper: str) -> list[str]:
        cells = [find_cell(runs, "travel", task, policy) for task in TASKS]
        measured = [format_score(runs, cell, score) for cell in cells for score in ["success", "turns", "reward"]]
        return [f"`{policy}`", *measured, f"*{paper}*" if paper else ""]

    headings = [text for task in TASKS for text in [f"`{task[-1]}`: success", "turns", "reward"]]
    return format_table(["Agent", *headings, "*Paper*"], (make_row(*agent) for agent in AGENTS.items()))


def format_order_table(runs: Runs) -> str:
    comparisons = [
        ("The paper: DQN beats rules", "dqn", "handcrafted"),
        ("The paper: Cas-GAN beats rules", "cas-gan", "handcrafted"),
        ("The paper: HRL beats DQN", "hrl", "dqn"),
        ("The paper: Cas-GAN beats HRL", "cas-gan", "hrl"),
        ("What the graph adds", "cas-gan", "seqgan"),
        ("What the adversary adds", "cas-gan", "reinforce"),
        ("All that `reinforce` adds to `mle`", "reinforce", "mle"),
    ]

    def make_row(claim: str, first: str, second: str) -> list[str]:
        pairs = [(find_cell(runs, "travel", task, first), find_cell(runs, "travel", task, second)) for task in TASKS]
        return [
            claim,
            f"{first} - {second}",
            *(format_difference(compute_differences(runs, pairs, score), 2) for score in ["success", "reward"]),
        ]

    return format_table(["Question", "Difference", "Success", "Reward"], (make_row(*row) for row in comparisons))


def format_fixed_order_table(runs: Runs) -> str:
    def make_row(task: str, order: str) -> list[str]:
        cells = [find_cell(runs, "fixed-order", task, policy) for policy in ["random", order, "handcrafted"]]
        return [f"`{task}`", *(text for cell in cells for text in format_success_and_reward(runs, cell))]

    rows = [make_row(task, "order") for task in TASKS]
    rows += [make_row(f"{domain}/hard-{user}", "hard-order") for domain in ["travel", "travel-demo"] for user in "abc"]
    headings = [
        text for policy in ["random", "fixed-order", "handcrafted"] for text in [f"`{policy}`: success", "reward"]
    ]
    return format_table(["Task", *headings], rows)


def format_networks_table(runs: Runs) -> str:
    cells = [find_cell(runs, "networks", "cr/env1", policy) for policy in ["dqn", "hrl", "reinforce", "cas-gan"]]
    return format_table(
        ["On `cr/env1`", "Success", "Reward"],
        ([f"`{cell.policy}`", *format_success_and_reward(runs, cell)] for cell in cells),
    )
