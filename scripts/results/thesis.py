"""The tables and claims of Dialektakis (2020), beside what was measured here."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from pathlib import Path

from .runs import (
    NOT_RUN,
    Cell,
    Pairs,
    Row,
    Runs,
    compute_differences,
    compute_margin,
    format_difference,
    format_score,
    format_table,
    get_score,
    read_csv,
)

DOMAINS = ["cr", "lap11", "sfr"]
RATES = [0, 15, 30, 45]
GP, LSPI = "gp-sarsa", "lspi"
THESIS = {
    Cell(row["task"], row["encoder"], row["policy"]): row
    for row in read_csv(Path(__file__).with_name("thesis_figures.csv"))
}


PRESET_SUFFIX = "-thesis"
PRESET_ENCODERS = ["identity", "ae", "aae", "aae5", "waae", "waae5"]  # Those of Tables 5.1 to 5.3.
MAX_SHORTFALL = 3  # In points of success; about the thesis's own standard deviations.

CellFactory = Callable[[str, str, str], Cell]  # From a task, an encoder and a policy.
Comparison = tuple[str, Pairs]


def make_preset_cell(task: str, encoder: str, policy: str) -> Cell:
    return Cell(task, encoder + PRESET_SUFFIX, policy, "thesis-preset")


def find_thesis_row(cell: Cell) -> Row | None:
    return THESIS.get(Cell(cell.task, cell.encoder.removesuffix(PRESET_SUFFIX), cell.policy))


def get_thesis_success(cell: Cell) -> float:
    row = find_thesis_row(cell)
    return float(row["success_percent"]) if row else math.nan


def format_thesis_score(cell: Cell) -> str:
    row = find_thesis_row(cell)
    return f"*{row['success_percent']} ± {row['deviation']}*" if row else ""


def format_success_table(runs: Runs, rows: Iterable[tuple[int, str, str]], make_cell: CellFactory = Cell) -> str:
    """Each of `rows` is an error rate, an encoder and a policy."""
    headings = ["Errors", "Encoder", "Policy", *(text for domain in DOMAINS for text in [domain.upper(), "*thesis*"])]

    def make_row(rate: int, encoder: str, policy: str) -> list[str]:
        cells = [make_cell(f"{domain}/ser{rate}", encoder, policy) for domain in DOMAINS]
        return [
            f"{rate}%",
            encoder,
            policy,
            *(text for cell in cells for text in [format_score(runs, cell), format_thesis_score(cell)]),
        ]

    return format_table(headings, (make_row(*row) for row in rows))


def format_thesis_tables(runs: Runs) -> str:
    both_policies = [GP, LSPI]
    tables = {
        "5.1: the prior of AAE": product(RATES, ["aae", "aae5"], both_policies),
        "5.2: the prior of WAAE": product(RATES, ["waae", "waae5"], both_policies),
        "5.3: encoders under GP-SARSA": product(RATES, ["identity", "ae", "aae", "waae"], [GP]),
        "5.4: AAE and DAAE": product(RATES[1:], ["aae", "daae"], both_policies),
        "5.5: DAAE and VDAE": iter(
            [*product([0], ["aae", "vae"], both_policies), *product(RATES[1:], ["daae", "vdae"], both_policies)]
        ),
    }
    return "\n\n".join(f"### Table {title}\n\n{format_success_table(runs, rows)}" for title, rows in tables.items())


def format_preset_table(runs: Runs) -> str:
    rows = [
        *product([0], ["untrained", *PRESET_ENCODERS, "weak-aae"], [GP]),
        *product([45], ["untrained", "identity", "aae", "waae", "daae"], [GP]),
        (45, "aae", LSPI),
    ]
    return format_success_table(runs, rows, make_preset_cell)


def describe_preset_shortfalls(runs: Runs) -> str:
    cells = [make_preset_cell(f"{domain}/ser0", name, GP) for name, domain in product(PRESET_ENCODERS, DOMAINS)]
    shortfalls = {
        cell: get_thesis_success(cell) - statistics.mean(get_score(row, "success") for row in runs[cell].values())
        for cell in cells
        if runs.get(cell)
    }
    misses = [
        f"; `{cell.encoder.removesuffix(PRESET_SUFFIX)}` on `{cell.task}` is {shortfall:.1f} points below"
        for cell, shortfall in shortfalls.items()
        if shortfall > MAX_SHORTFALL
    ]
    return (
        f"At 0% errors, {len(shortfalls) - len(misses)} of the {len(shortfalls)} measured cells of Tables 5.1 to 5.3 "
        f"are above the thesis's figure or within {MAX_SHORTFALL} points of it{''.join(misses)}."
    )


def format_thesis_page(runs: Runs) -> str:
    template = Path(__file__).with_name("thesis_page.md.in").read_text(encoding="utf-8")
    return template.format(
        preset_table=format_preset_table(runs),
        preset_shortfalls=describe_preset_shortfalls(runs),
        tables=format_thesis_tables(runs),
    )


def judge_claim(values: Sequence[float]) -> str:
    if len(values) < 2:
        return "too few seeds" if values else NOT_RUN
    if abs(statistics.mean(values)) <= compute_margin(values):
        return "no clear difference"
    return "**holds**" if statistics.mean(values) > 0 else "**the opposite holds**"


def compare_encoders(
    first: str, second: str, rates: Sequence[int], policies: Sequence[str], make_cell: CellFactory = Cell
) -> Comparison:
    tasks = [f"{domain}/ser{rate}" for domain, rate in product(DOMAINS, rates)]
    return f"{first} - {second}", [
        (make_cell(task, first, policy), make_cell(task, second, policy)) for task, policy in product(tasks, policies)
    ]


def compare_policies(encoder: str, rates: Sequence[int], make_cell: CellFactory = Cell) -> Comparison:
    tasks = [f"{domain}/ser{rate}" for domain, rate in product(DOMAINS[1:], rates)]
    pairs = [(make_cell(task, encoder, LSPI), make_cell(task, encoder, GP)) for task in tasks]
    return f"lspi - gp-sarsa, on {encoder}", pairs


def format_claims_table(runs: Runs) -> str:
    noisy, both_policies = RATES[1:], [GP, LSPI]
    claims = {
        "Encoders beat the summary belief under noise": [
            compare_encoders(name, "identity", noisy, [GP]) for name in ["ae", "aae", "waae", "daae", "vdae"]
        ],
        "Not in the thesis: training adds to ranking": [
            compare_encoders(name, "sorted", noisy, both_policies) for name in ["aae", "daae"]
        ],
        "AAE beats WAAE": [compare_encoders("aae", "waae", RATES, both_policies)],
        "A prior variance of 5 hurts": [
            compare_encoders(name, f"{name}5", RATES, both_policies) for name in ["aae", "waae"]
        ],
        "Denoising helps": [compare_encoders("daae", "aae", noisy, both_policies)],
        "LSPI beats GP-SARSA on LAP11 and SFR": [
            compare_policies("aae", RATES),
            *(compare_policies(name, noisy) for name in ["daae", "vdae"]),
        ],
    }
    return format_comparisons(runs, claims)


def format_preset_claims_table(runs: Runs) -> str:
    def compare_presets(first: str, second: str, rate: int) -> Comparison:
        name, pairs = compare_encoders(first, second, [rate], [GP], make_preset_cell)
        return f"{name}, at {rate}%", pairs

    policies_name, policies_pairs = compare_policies("aae", [45], make_preset_cell)
    claims = {
        "Encoders beat the summary belief under noise": [
            compare_presets(name, "identity", 45) for name in ["aae", "waae", "daae"]
        ],
        "Not in the thesis: training adds to random weights": [
            compare_presets("aae", "untrained", rate) for rate in [0, 45]
        ],
        "Not in the thesis: a weaker adversarial step helps": [compare_presets("weak-aae", "aae", 0)],
        "AAE beats WAAE": [compare_presets("aae", "waae", rate) for rate in [0, 45]],
        "A prior variance of 5 hurts": [compare_presets(name, f"{name}5", 0) for name in ["aae", "waae"]],
        "Denoising helps": [compare_presets("daae", "aae", 45)],
        "LSPI beats GP-SARSA on LAP11 and SFR": [(f"{policies_name}, at 45%", policies_pairs)],
    }
    return format_comparisons(runs, claims)


def format_comparisons(runs: Runs, claims: dict[str, list[Comparison]]) -> str:
    rows = []
    for claim, comparisons in claims.items():
        for index, (name, expected_pairs) in enumerate(comparisons):
            pairs = [pair for pair in expected_pairs if compute_differences(runs, [pair], "success")] or expected_pairs
            success = compute_differences(runs, pairs, "success")
            extent = f"{len(pairs)} of {len(expected_pairs)} cells, {len(success)} seeds" if success else ""
            gap = statistics.fmean(get_thesis_success(first) - get_thesis_success(second) for first, second in pairs)
            thesis = "" if math.isnan(gap) else f"*{gap:+.1f}*"
            measured = [
                format_difference(success),
                format_difference(compute_differences(runs, pairs, "reward"), 2),
                judge_claim(success),
            ]
            rows.append([claim if index == 0 else "", name, extent, thesis, *measured])
    return format_table(["Claim", "Difference", "Over", "*Thesis*", "Success", "Reward", "Here"], rows)


def format_leak_table(runs: Runs) -> str:
    rows = []
    for cell in sorted(cell for cell in runs if cell.suite == "leak"):
        without_leak = cell._replace(suite="thesis")
        system = cell.policy if cell.policy == "handcrafted" else f"{cell.encoder} + {cell.policy}"
        gain = format_difference(compute_differences(runs, [(cell, without_leak)], "success"))
        rows.append(
            [
                cell.task,
                system,
                format_score(runs, without_leak),
                format_score(runs, cell),
                gain,
                format_thesis_score(cell),
            ]
        )
    headings = ["Task", "System", "Without the leak", "With it", "Gain", "*Thesis*"]
    return format_table(headings, rows) if rows else "The suite `leak` was not run."
