import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
from suites import load_results, write_suite

SCRIPT = Path(__file__).parents[2] / "scripts/results_page.py"


def generate_page(docs, *args):
    subprocess.run([sys.executable, SCRIPT, "--docs", docs, *args], check=True)
    return (docs / "results.md").read_text()


def find_line(page, text):
    return next(line for line in page.splitlines() if text in line)


def read_findings(page):
    section = page.partition("## Findings\n")[2].partition("\n## ")[0]
    return [" ".join(item.split()) for item in section.split("\n- ")[1:]]


def test_the_table_has_a_row_for_each_finished_run(dialgym, tmp_path):
    dialgym("bench", write_suite(tmp_path), "--out", "pydial", "--skip", "seed-2")
    page = generate_page(tmp_path, tmp_path / "pydial", "--machine", "an abacus")
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    (result,) = load_results(tmp_path / "pydial").values()
    assert (row["task"], row["seed"], float(row["reward"])) == ("demo/env1", "1", result["test"]["reward"])
    assert "an abacus" in page
    assert find_line(page, "| cr/env1").count("not run") == 12
    assert generate_page(tmp_path) == page


def test_claims_are_judged_by_paired_intervals(tmp_path):
    base = [0.5, 0.8, 0.6, 0.7, 0.4]
    gains = {"identity": [0] * 5, "aae": [1, 2, 3, 4, 5], "ae": [-1, -2, -3, -4, -5], "waae": [-2, -1, 0, 1, 3]}
    rows = [
        f"thesis,sfr/ser45,{encoder},gp-sarsa,{seed},3000,300,{base[seed] + gain / 100},1,1,1,here"
        for encoder, encoder_gains in gains.items()
        for seed, gain in enumerate(encoder_gains)
    ]
    header = "suite,task,encoder,policy,seed,train,test,success,reward,turns,cpu_seconds,machine"
    leak = "leak,sfr/ser45,aae,gp-sarsa,0,3000,300,0.91,1,1,1,here"
    (tmp_path / "results.csv").write_text("\n".join([header, *rows, leak]))
    page = generate_page(tmp_path)
    # 3 +- 2.776 * sqrt(2.5 / 5), against the thesis's 88.1 - 53.9.
    assert "1 of 9 cells, 5 seeds | *+34.2* | +3.0 (+1.0, +5.0)" in find_line(page, "| aae - identity")
    assert "**holds**" in find_line(page, "| aae - identity")
    assert "opposite" in find_line(page, "| ae - identity")
    assert "no clear difference" in find_line(page, "| waae - identity")
    assert "not run" in find_line(page, "| daae - aae")
    _, default_tables = (tmp_path / "thesis-results.md").read_text().split("## With dialgym's defaults")
    assert "| 60.0 ± 15.8 | *53.9 ± 6.8* |" in find_line(default_tables, "| 45% | identity")
    assert "91.0 (n=1) | +40.0 (one seed) | *88.1 ± 3.6*" in find_line(page, "aae + gp-sarsa")


def test_the_preset_is_compared_with_the_thesis_and_apart_from_the_defaults(tmp_path):
    success_by_encoder = {"aae": [0.93, 0.95], "aae5": [0.90, 0.91], "waae": [0.99, 1.0]}
    rows = [
        f"thesis-preset,sfr/ser0,{encoder}-thesis,gp-sarsa,{seed},3000,300,{success},1,1,1,here"
        for encoder, values in success_by_encoder.items()
        for seed, success in enumerate(values)
    ]
    header = "suite,task,encoder,policy,seed,train,test,success,reward,turns,cpu_seconds,machine"
    (tmp_path / "results.csv").write_text("\n".join([header, *rows]))
    page = generate_page(tmp_path)
    # The thesis has 96.0 for aae, 94.8 for aae5 and 90.1 for waae.
    assert "1 of 3 cells, 2 seeds | *+1.2* | +3.5 (" in find_line(page, "| aae - aae5, at 0% |")
    assert "not run" in find_line(page, "| aae - aae5 |")
    summary = find_line((tmp_path / "thesis-results.md").read_text(), "At 0% errors")
    assert "2 of the 3 measured" in summary and summary.endswith("; `aae5` on `sfr/ser0` is 4.3 points below.")


def test_rounds_are_compared_with_the_controls_at_equal_held_out_nll(tmp_path):
    # The series, the stage, the held-out NLL and the oracle's.
    stages = [
        ("seqgan", "epoch,0", 8.5, 11.0),
        ("seqgan", "epoch,4", 7.6, 9.5),
        ("seqgan", "round,16", 7.65, 9.1),
        ("seqgan", "temperature_percent,90", 7.62, 9.3),
        ("seqgan", "temperature_percent,80", 7.68, 9.0),
        ("constant-reward", "epoch,4", 7.6, 9.5),
        ("constant-reward", "round,80", 7.62, 9.45),
        ("constant-reward", "round,160", 7.7, 9.6),
    ]
    rows = [
        f"oracle,{arm}/seed-1,{stage},{measure},{value}"
        for arm, stage, *values in stages
        for measure, value in zip(["held_out_nll", "oracle_nll"], values, strict=True)
    ]
    (tmp_path / "curves.csv").write_text("\n".join(["suite,series,unit,after,measure,value", *rows]))
    # The temperature curve is at 9.15 there, and the constant reward's lowest is 9.45.
    row = find_line(generate_page(tmp_path), "| SeqGAN |").replace(" (one seed)", "")
    assert row == "| SeqGAN | -0.400 | +0.050 | -0.050 | -0.350 |"


def test_the_committed_page_matches_the_committed_table(tmp_path):
    docs = SCRIPT.parents[1] / "docs"
    for name in ["results.csv", "curves.csv"]:
        (tmp_path / name).write_bytes((docs / name).read_bytes())
    assert generate_page(tmp_path) == (docs / "results.md").read_text()
    assert (tmp_path / "thesis-results.md").read_text() == (docs / "thesis-results.md").read_text()


@pytest.mark.parametrize(
    ("gains", "verdict"), [([1, 2, 3, 2], "beats"), ([-1, -2, -3, -2], "trails"), ([-2, 3, -1, 2], "ties with")]
)
def test_a_findings_verdict_and_figures_follow_the_runs(tmp_path, gains, verdict):
    rows = ["suite,task,encoder,policy,seed,train,test,success,reward,turns,cpu_seconds,machine"]
    for seed, gain in enumerate(gains):
        rows.append(f"pydial,lap11/env3,identity,handcrafted,{seed},0,500,0.5,{10 * seed},1,1,here")
        rows.append(f"slot-shared,lap11/env3,history,transfer,{seed},9,500,{seed / 10},{10 * seed + gain},1,1,here")
    (tmp_path / "results.csv").write_text("\n".join(rows))
    findings = read_findings(generate_page(tmp_path))
    assert len(findings) == 1
    assert f"`slot-shared` {verdict} the" in findings[0] and "15.0% success on laptops, against 50.0%" in findings[0]


def test_the_committed_page_has_every_finding_and_the_readme_quotes_the_first():
    root = SCRIPT.parents[1]
    findings = read_findings((root / "docs/results.md").read_text())
    assert len(findings) == 9
    readme_item = re.search(r"- \*\*Results:.*?\n- ", (root / "README.md").read_text(), re.DOTALL)[0]
    assert re.findall(r"\d+\.\d+", readme_item) == re.findall(r"\d+\.\d+", findings[0])[:4]
