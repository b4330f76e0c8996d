"""The table of curves, and its plots."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .runs import read_csv, write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Point(NamedTuple):
    suite: str
    series: str
    unit: str
    after: int
    measure: str
    value: float


def read_points(file: Path) -> list[Point]:
    rows = read_csv(file) if file.exists() else []
    return [Point(r["suite"], r["series"], r["unit"], int(r["after"]), r["measure"], float(r["value"])) for r in rows]


def write_points(file: Path, points: Iterable[Point]) -> None:
    write_csv(file, Point._fields, ({name: str(value) for name, value in point._asdict().items()} for point in points))


def compute_validation_points(results: Iterable[Mapping[str, Any]]) -> list[Point]:
    """Each policy's mean over all its runs. One that does not learn has its test score, at 0 dialogues."""
    values: defaultdict[tuple[str, int, str], list[float]] = defaultdict(list)
    for result in results:
        curve = result["train"]["curves"]["validation"] if result["learns"] else [result["test"] | {"dialogues": 0}]
        for point in curve:
            for score in ["success", "reward"]:
                values[result["policy"], point["dialogues"], score].append(point[score])
    return [
        Point("pydial", policy, "dialogue", after, score, round(statistics.mean(selected), 4))
        for (policy, after, score), selected in values.items()
    ]


def save_figure(figure: "Figure", file: Path) -> None:
    """The same figure always gives the same bytes."""
    import matplotlib as mpl  # Slow to import, and only new results need it.

    with mpl.rc_context({"svg.hashsalt": "dialgym", "svg.fonttype": "none"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})


def plot_learning_curves(file: Path, points: Sequence[Point]) -> None:
    from matplotlib.figure import Figure  # Slow to import, and only new results need it.

    points = [point for point in points if point.suite == "pydial" and point.series != "random"]
    if not points:
        return
    # Each measure's label, and the lowest value that its panel shows.
    panels = {"success": ("Success over the 18 tasks, %", 75.0), "reward": ("Reward over the 18 tasks", 6.0)}
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, (measure, (label, y_min)) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for series in dict.fromkeys(point.series for point in points):
            selected = [point for point in points if (point.series, point.measure) == (series, measure)]
            values = [point.value * (100 if measure == "success" else 1) for point in selected]
            if len(selected) == 1:
                axes.axhline(values[0], color="grey", linestyle="--", label=series)
            else:
                axes.plot([point.after for point in selected], values, label=series)
        axes.set(xlabel="Training dialogues", ylabel=label, ylim=(y_min, None))
        axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, file)
