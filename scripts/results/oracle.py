"""Table II of Nabeel et al. (2019): adversarial rounds on the oracle's corpus, against two controls."""

import json
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from .curves import Point, save_figure
from .runs import NOT_RUN, format_difference, format_table

# Point.after is an integer, so a temperature is stored in percent.
TEMPERATURE_UNIT = "temperature_percent"
CONSTANT_ARM = "constant-reward"
# Each generator's title, and the paper's figures before and after the rounds.
GENERATORS = {"seqgan": ("SeqGAN", "9.24", "8.71"), "cas-gan": ("Cas-GAN", "9.08", "8.67")}

Measures = dict[str, float]
Curve = list[Measures]


def read_points(directory: Path) -> Iterator[Point]:
    """Reads the generate.json beside each run's result.json. A point's series is ARM/seed-N."""
    for file in sorted(directory.glob("oracle/lstm/identity/*/seed-*/generate.json")):
        report = json.loads(file.read_text())
        training = json.loads(file.with_name("result.json").read_text())["train"]["curves"]["pretraining"]
        rounds = {("round", int(point["round"])): point for point in training if "round" in point}
        stages = {(point["stage"]["unit"], point["stage"]["count"]): point for point in report["curve"]}
        stages |= {(TEMPERATURE_UNIT, round(100 * p["temperature"])): p for p in report.get("temperature_curve", [])}
        for stage, point in stages.items():
            measures = point | rounds.get(stage, {}) | {"self_bleu": point["self_bleu"][1]}
            for name in ["oracle_nll", "held_out_nll", "self_bleu", "held_out_auc", "training_auc"]:
                if name in measures:
                    yield Point("oracle", "/".join(file.parts[-3:-1]), *stage, name, round(measures[name], 4))


def get_curves(points: Sequence[Point], arm: str, unit: str) -> dict[str, Curve]:
    """Each seed's curve. It starts at the pre-trained generator, which is all that the unit "epoch" has."""
    stages: defaultdict[str, list[tuple[str, Measures]]] = defaultdict(list)
    selected = (point for point in points if point.suite == "oracle" and point.series.startswith(f"{arm}/"))
    for (series, stage_unit, _), group in groupby(selected, lambda point: (point.series, point.unit, point.after)):
        stages[series.removeprefix(f"{arm}/")].append((stage_unit, {point.measure: point.value for point in group}))
    return {
        seed: [measures for stage_unit, measures in seed_stages if stage_unit == "epoch"][-1:]
        + [measures for stage_unit, measures in seed_stages if stage_unit == unit != "epoch"]
        for seed, seed_stages in stages.items()
    }


def get_temperature_curves(points: Sequence[Point], arm: str) -> dict[str, Curve]:
    return get_curves(points, arm, TEMPERATURE_UNIT)


def get_controls(points: Sequence[Point], arm: str) -> dict[str, dict[str, Curve]]:
    return {
        "MLE at lower temperatures": get_temperature_curves(points, arm),
        "Constant reward": get_curves(points, CONSTANT_ARM, "round"),
    }


def interpolate_oracle_nll(curve: Curve, held_out_nll: float) -> float | None:
    """The lowest oracle's NLL on the piecewise-linear curve at `held_out_nll` or below; None if it ends before that."""
    pairs = sorted((measures["held_out_nll"], measures["oracle_nll"]) for measures in curve)
    if held_out_nll > pairs[-1][0]:
        return None
    interpolated = float(np.interp(held_out_nll, [pair[0] for pair in pairs], [pair[1] for pair in pairs]))
    return min([interpolated, *(oracle_nll for other, oracle_nll in pairs if other <= held_out_nll)])


def compute_gains(points: Sequence[Point], arm: str, measure: str = "oracle_nll") -> list[float]:
    """For each seed, the measure after the rounds less that before them."""
    return [curve[-1][measure] - curve[0][measure] for curve in get_curves(points, arm, "round").values()]


def compute_control_differences(points: Sequence[Point], arm: str, control: dict[str, Curve]) -> list[float]:
    """For each seed, the oracle's NLL after the rounds less the control's at the same held-out NLL."""
    differences = []
    for seed, (*_, last) in get_curves(points, arm, "round").items():
        if seed in control:
            control_nll = interpolate_oracle_nll(control[seed], last["held_out_nll"])
            if control_nll is None:
                raise SystemExit(f"a control of {arm}/{seed} ends below its held-out NLL {last['held_out_nll']}")
            differences.append(last["oracle_nll"] - control_nll)
    return differences


def format_generators_table(points: Sequence[Point]) -> str:
    def make_row(title: str, arm: str, unit: str, paper: str = "") -> list[str]:
        finals = [curve[-1] for curve in get_curves(points, arm, unit).values()]

        def format_mean(measure: str, digits: int) -> str:
            values = [measures[measure] for measures in finals if measure in measures]
            if not values:
                return "" if finals else NOT_RUN
            spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else " (n=1)"
            return f"{statistics.mean(values):.{digits}f}{spread}"

        likelihoods = [format_mean(measure, 3) for measure in ["oracle_nll", "held_out_nll", "self_bleu"]]
        aucs = [format_mean(measure, 2) for measure in ["held_out_auc", "training_auc"]]
        return [title, *likelihoods, *aucs, f"*{paper}*" if paper else ""]

    rows = []
    for arm, (title, paper_before, paper_after) in GENERATORS.items():
        rows.append(make_row(f"{title}, pre-trained (MLE)", arm, "epoch", paper_before))
        rows.append(make_row(f"{title}, adversarial rounds", arm, "round", paper_after))
    rows.append(make_row("SeqGAN's generator, constant reward", CONSTANT_ARM, "round"))
    headings = ["Generator", "Oracle's NLL", "Held-out NLL", "Self-BLEU-2", "Held-out AUC", "Training AUC", "*Paper*"]
    return format_table(headings, rows)


def format_controls_table(points: Sequence[Point]) -> str:
    def make_row(arm: str) -> list[str]:
        columns = [compute_gains(points, arm), compute_gains(points, arm, "held_out_nll")]
        columns += [compute_control_differences(points, arm, control) for control in get_controls(points, arm).values()]
        return [GENERATORS[arm][0], *(format_difference(values, 3) for values in columns)]

    headings = ["Change in oracle's NLL", "Change in held-out NLL", "Less temperature's", "Less constant reward's"]
    return format_table(["Rounds of", *headings], map(make_row, GENERATORS))


def plot_tradeoff(file: Path, points: Sequence[Point]) -> None:
    """A panel for each generator, with each seed's curves relative to its pre-trained generator."""
    from matplotlib.figure import Figure  # Slow to import, and only new results need it.

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (arm, (title, *_)) in zip(figure.subplots(1, 2, sharey=True), GENERATORS.items(), strict=True):
        methods = {"Adversarial rounds": get_curves(points, arm, "round")} | get_controls(points, arm)
        origins = get_curves(points, arm, "epoch")
        for color, (label, curves) in enumerate(methods.items()):
            for index, seed in enumerate(sorted(curves.keys() & origins.keys())):
                curve, (origin,) = curves[seed], origins[seed]
                x, y = ([stage[name] - origin[name] for stage in curve] for name in ["held_out_nll", "oracle_nll"])
                axes.plot(x, y, ".-", color=f"C{color}", label=None if index else label)
        axes.set(title=title, xlabel="Change in held-out NLL")
        axes.grid(alpha=0.3)
    figure.axes[0].set(ylabel="Change in the oracle's NLL of samples")
    figure.axes[0].legend()
    save_figure(figure, file)
