import pytest
from browser import evaluate_script

RUN = ["run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 200, "--test", 10, "--out", "run"]
CHARTS = """
    return Object.fromEntries(all(".chart").map((chart) => [
      chart.querySelector(".gtitle").textContent,
      Object.fromEntries(chart.data.map((trace) => [trace.name, { x: trace.x, y: trace.y }])),
    ]));
"""


def test_an_unfinished_run_is_rejected(dialgym, tmp_path):
    assert "holds no finished run" in dialgym.error("inspect", ".")
    dialgym(*RUN)
    assert dialgym("inspect", "run").stdout == "run/inspect.html\n"
    (tmp_path / "run/result.json").unlink()
    assert "--resume" in dialgym.error("inspect", "run")


@pytest.mark.heavy
def test_the_latent_is_the_saved_encoders_from_each_dialogues_start(dialgym, tmp_path, mocks):
    result = dialgym.json(*RUN[:4], "mock-policy", *RUN[5:], "--encoder", "mock-encoder")
    dialgym("inspect", "run")
    points = evaluate_script(tmp_path / "run/inspect.html", "return data.latent.points;")
    assert {point[0] for point in points} == {result["train"]["curves"]["encoder"][-1]["updates"]}
    assert sum(point[1] == 0 for point in points) == 256


@pytest.mark.heavy
def test_the_page_has_curves_losses_and_the_prior(dialgym, tmp_path):
    options = ["--set", "encoder.prior_variance=5", "--set", "encoder.steps=5"]
    curves = dialgym.json(*RUN, "--encoder", "aae", "--eval-every", 100, *options)["train"]["curves"]
    dialgym("inspect", "run")
    charts = evaluate_script(tmp_path / "run/inspect.html", CHARTS)
    for kind in ("training", "validation"):
        assert charts["Mean success"][kind]["y"] == [point["success"] for point in curves[kind]]
    for loss in ("reconstruction", "generator", "discriminator"):
        assert charts[loss][loss]["y"] == [point[loss] for point in curves["encoder"]]
    assert max(charts["All entries"]["prior"]["y"]) == pytest.approx(0.178412, abs=1e-6)  # 1 / sqrt(10 pi)
    assert len(charts["All entries"]["latent"]["x"]) > 10_000
