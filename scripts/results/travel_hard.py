"""Table I of Nabeel et al. (2019) on the hard travel settings, at two budgets."""

from .runs import Cell, Runs, compute_differences, find_cell, format_difference, format_success_and_reward, format_table

SUITE = "travel-hard"
TASKS = [f"travel/hard-{user}" for user in "abc"]
RULES = "handcrafted"
LEARNERS = ["dqn", "hrl", "cas-gan", "seqgan", "reinforce", "mle", "ppo"]
SMALL_BUDGET_LEARNERS = [f"{policy}-500" for policy in [*LEARNERS, "no-corpus"]]


def find_cells(runs: Runs, policy: str) -> list[Cell]:
    return [find_cell(runs, SUITE, task, policy) for task in TASKS]


def format_reward_difference(runs: Runs, first: list[Cell], second: list[Cell]) -> str:
    return format_difference(compute_differences(runs, list(zip(first, second, strict=True)), "reward"))


def format_agents_table(runs: Runs, policies: list[str]) -> str:
    def make_row(policy: str) -> list[str]:
        cells = find_cells(runs, policy)
        return [
            f"`{policy.removesuffix('-500')}`",
            *(text for cell in cells for text in format_success_and_reward(runs, cell)),
            "" if policy == RULES else format_reward_difference(runs, cells, find_cells(runs, RULES)),
        ]

    headings = [text for task in TASKS for text in [f"`{task.partition('/')[2]}`: success", "reward"]]
    return format_table(["Agent", *headings, "Reward less the rules'"], map(make_row, policies))


def format_order_table(runs: Runs) -> str:
    comparisons = [
        ("The paper: HRL beats DQN", "hrl", "dqn"),
        ("The paper: Cas-GAN beats HRL", "cas-gan", "hrl"),
        ("The paper: Cas-GAN beats DQN", "cas-gan", "dqn"),
        ("What the graph adds", "cas-gan", "seqgan"),
        ("What the adversary adds", "cas-gan", "reinforce"),
        ("What the task's reward adds", "reinforce", "mle"),
    ]

    def compare(first: str, second: str, suffix: str) -> str:
        return format_reward_difference(runs, find_cells(runs, first + suffix), find_cells(runs, second + suffix))

    rows = [
        [question, f"{first} - {second}", compare(first, second, ""), compare(first, second, "-500")]
        for question, first, second in comparisons
    ]
    rows.append(["What Frames adds", "reinforce - no-corpus", "", compare("reinforce", "no-corpus", "-500")])
    return format_table(["Question", "Difference in reward", "4,000 dialogues", "500 dialogues"], rows)


def format_encoders_table(runs: Runs) -> str:
    baseline = find_cell(runs, SUITE, TASKS[0], "dqn")

    def make_row(encoder: str, policy: str) -> list[str]:
        cell = Cell(TASKS[0], encoder, policy, SUITE)
        difference = "" if policy == "dqn" else format_reward_difference(runs, [cell], [baseline])
        return [f"`{encoder}`", *format_success_and_reward(runs, cell), difference]

    rows = [make_row("identity", "dqn"), *(make_row(name, f"dqn-{name}") for name in ["history", "neural-tracker"])]
    return format_table(["Encoder", "Success", "Reward", "Reward less that with `identity`"], rows)
