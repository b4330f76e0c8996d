"""The summary that opens the results page. Its figures and its verdicts are computed from the runs."""

import statistics
import textwrap
from collections.abc import Callable, Sequence
from itertools import product

from . import benchmark, multiwoz, oracle, thesis, tracker, travel, travel_hard
from .benchmark import BEST
from .curves import Point
from .runs import Cell, Runs, compute_differences, compute_margin, find_cell, get_score


class MissingRunsError(Exception):
    """A finding's runs are not in the table, so the page omits it."""


def find_cells(runs: Runs, suite: str, tasks: Sequence[str], policy: str) -> list[Cell]:
    return [find_cell(runs, suite, task, policy) for task in tasks]


def compute_mean(runs: Runs, cells: Sequence[Cell], score: str) -> float:
    if not cells or not all(cell in runs for cell in cells):
        raise MissingRunsError
    return statistics.mean(statistics.mean(get_score(row, score) for row in runs[cell].values()) for cell in cells)


def format_success(runs: Runs, cells: Sequence[Cell]) -> str:
    return f"{compute_mean(runs, cells, 'success'):.1f}%"


def format_scores(runs: Runs, cells: Sequence[Cell]) -> str:
    return f"{format_success(runs, cells)} success and a reward of {compute_mean(runs, cells, 'reward'):.2f}"


def judge_difference(runs: Runs, first: Sequence[Cell], second: Sequence[Cell], score: str = "reward") -> str:
    """Returns "beats" or "trails" if the 95% interval of the paired difference excludes 0."""
    differences = compute_differences(runs, list(zip(first, second, strict=True)), score)
    if len(differences) < 2:
        raise MissingRunsError
    if abs(statistics.mean(differences)) <= compute_margin(differences):
        return "ties with"
    return "beats" if statistics.mean(differences) > 0 else "trails"


def describe_benchmark(runs: Runs) -> str:
    best, rules = (find_cells(runs, "pydial", benchmark.TASKS, policy) for policy in [BEST, "handcrafted"])
    early = find_cells(runs, BEST, benchmark.TASKS, "early")
    return (
        f"**`{BEST}` {judge_difference(runs, best, rules)} the handcrafted policy on "
        f"[the PyDial benchmark](#the-pydial-benchmark).** Over its {len(best)} tasks it has "
        f"{format_scores(runs, best)}, against {format_scores(runs, rules)}. With a tenth of the training dialogues, "
        f"it has {format_scores(runs, early)}."
    )


def describe_transfer(runs: Runs) -> str:
    tasks = ["lap11/env3"]
    transfer, rules = find_cells(runs, BEST, tasks, "transfer"), find_cells(runs, "pydial", tasks, "handcrafted")
    return (
        f"**On [an unseen domain](#on-an-unseen-domain), `{BEST}` {judge_difference(runs, transfer, rules)} the "
        f"handcrafted policy.** Trained only on restaurants, it has {format_success(runs, transfer)} success on "
        f"laptops, against {format_success(runs, rules)}."
    )


def describe_tracker(runs: Runs) -> str:
    learned, built_in = (find_cells(runs, suite, tracker.NOISY_TASKS, "noisy") for suite in [tracker.SUITE, BEST])
    return (
        f"**[A learned belief tracker](#a-learned-tracker) {judge_difference(runs, learned, built_in)} the built-in "
        f"one under heavy noise.** At 45% errors, `{BEST}` has {format_success(runs, learned)} success with it, and "
        f"{format_success(runs, built_in)} without."
    )


def describe_autoencoders(runs: Runs) -> str:
    tasks = [f"{domain}/ser{rate}" for domain, rate in product(thesis.DOMAINS, thesis.RATES[1:])]
    aae, identity, ranked = (
        [Cell(task, encoder, thesis.GP) for task in tasks] for encoder in ["aae", "identity", "sorted"]
    )
    preset_aae, preset_identity = (
        [thesis.make_preset_cell(f"{domain}/ser45", encoder, thesis.GP) for domain in thesis.DOMAINS]
        for encoder in ["aae", "identity"]
    )
    gain = compute_mean(runs, aae, "success") - compute_mean(runs, identity, "success")
    reported_gain = statistics.mean(
        float(thesis.THESIS[first]["success_percent"]) - float(thesis.THESIS[second]["success_percent"])
        for first, second in zip(aae, identity, strict=True)
    )
    return (
        f"**Under noise, [the adversarial autoencoder](#the-thesiss-claims) "
        f"{judge_difference(runs, aae, identity, 'success')} the raw belief in success, and "
        f"{judge_difference(runs, aae, ranked, 'success')} the untrained encoder `sorted`.** With GP-SARSA, its "
        f"difference from the raw belief is {gain:+.1f} points, where Dialektakis (2020) reports "
        f"*{reported_gain:+.1f}*. With the thesis's own networks, at 45% errors, it "
        f"{judge_difference(runs, preset_aae, preset_identity, 'success')} the raw belief."
    )


def describe_leak(runs: Runs) -> str:
    fair = [Cell(f"{domain}/ser45", "aae", thesis.GP) for domain in thesis.DOMAINS]
    leaking = [cell._replace(suite="leak") for cell in fair]
    reported = statistics.mean(float(thesis.THESIS[cell]["success_percent"]) for cell in fair)
    return (
        f"**[A leak of the user's true acts](#what-leak_true_acts-does), which the thesis's public code has, changes "
        f"that encoder's success at 45% errors from {format_success(runs, fair)} to {format_success(runs, leaking)}.** "
        f"The thesis reports *{reported:.1f}%*, from final code that is not public."
    )


def describe_multiwoz(runs: Runs) -> str:
    def find_pair(task: str, policy: str) -> tuple[list[Cell], list[Cell]]:
        return find_cells(runs, "multiwoz", [task], policy), find_cells(runs, "multiwoz", [task], "handcrafted")

    def describe_fine_tuning(task: str) -> str:
        learner, rules = find_pair(task, "fine-tune")
        return (
            f"{judge_difference(runs, learner, rules)} them on `{task.partition('/')[2]}` "
            f"({compute_mean(runs, learner, 'reward'):.2f} against {compute_mean(runs, rules, 'reward'):.2f})"
        )

    learner, rules = find_pair(multiwoz.TASKS[0], "ppo")
    return (
        f"**On ConvLab-3's [MultiWOZ](#multiwoz) task, `ppo` {judge_difference(runs, learner, rules, 'success')} the "
        f"rule-based policy in success,** with {format_success(runs, learner)} against {format_success(runs, rules)}. "
        "That task has [quirks](multiwoz.md#convlab-3s-rules) that a policy can exploit. "
        "When `ppo` starts from a clone of the rules, its return "
        f"{' and '.join(map(describe_fine_tuning, multiwoz.TASKS[1:]))}."
    )


def describe_travel(runs: Runs) -> str:
    rules, dqn, hrl, cas_gan = (
        find_cells(runs, "travel", travel.TASKS, policy) for policy in ["handcrafted", "dqn", "hrl", "cas-gan"]
    )
    return (
        f"**On [the travel task](#the-cas-gan-paper), `cas-gan` {judge_difference(runs, cas_gan, hrl)} `hrl`, which "
        f"{judge_difference(runs, hrl, dqn)} `dqn`, which {judge_difference(runs, dqn, rules)} the rules.** In the "
        f"Cas-GAN paper, each beats the next. The rules have {format_success(runs, rules)} success here."
    )


def describe_hard_travel(runs: Runs) -> str:
    rules, dqn, hrl, cas_gan, reinforce = (
        travel_hard.find_cells(runs, policy) for policy in ["handcrafted", "dqn", "hrl", "cas-gan", "reinforce"]
    )
    return (
        f"**On [its hard settings](#table-i-on-the-hard-settings), `cas-gan` {judge_difference(runs, cas_gan, rules)} "
        f"the rules, and {judge_difference(runs, cas_gan, reinforce)} the same learner without its adversary.** It has "
        f"{format_scores(runs, cas_gan)}, against {format_scores(runs, rules)}. `dqn` "
        f"{judge_difference(runs, dqn, rules)} the rules, and `hrl` {judge_difference(runs, hrl, dqn)} `dqn`. Each "
        "learner starts by imitating the rules."
    )


def describe_oracle(points: Sequence[Point]) -> str:
    gains = [oracle.compute_gains(points, arm) for arm in oracle.GENERATORS]
    if not all(gains):
        raise MissingRunsError
    seqgan, cas_gan = map(statistics.mean, gains)
    margins = [
        statistics.mean(oracle.compute_control_differences(points, arm, oracle.get_temperature_curves(points, arm)))
        for arm in oracle.GENERATORS
    ]
    return (
        "**In [the oracle experiment](#table-ii-the-oracle), adversarial rounds change the oracle's negative "
        f"log-likelihood by {seqgan:+.2f} for SeqGAN and {cas_gan:+.2f} for Cas-GAN.** Lower is better. "
        "At equal held-out likelihood, their differences from sampling at a lower temperature are "
        f"{margins[0]:+.2f} and {margins[1]:+.2f}."
    )


def format_findings(runs: Runs, points: Sequence[Point]) -> str:
    describers: list[Callable[[Runs], str]] = [
        describe_benchmark,
        describe_transfer,
        describe_tracker,
        describe_autoencoders,
        describe_leak,
        describe_multiwoz,
        describe_travel,
        describe_hard_travel,
        lambda _: describe_oracle(points),
    ]
    items = []
    for describe in describers:
        try:
            text = describe(runs)
        except MissingRunsError:
            continue
        items.append(textwrap.fill(text, 120, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False))
    return "\n".join(items)
