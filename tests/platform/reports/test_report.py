"""What the report's files and messages hold, and what they must not."""

import json
import re
import shutil

import pytest
from browser import evaluate_script
from frames import make_synthetic_corpus
from reporting import ResultWriter, make_tables
from suites import write_suite

from dialgym import evaluate as score

HOSTILE_NAME = '=1+1 <img src=x onerror="errors.push(1)"></script> | \\input{x} 50%_&'


@pytest.fixture
def results(dialgym, tmp_path):
    return ResultWriter(dialgym, tmp_path)


@pytest.mark.parametrize("with_suite", [False, True])
def test_a_report_publishes_no_secret_seed_and_none_of_its_goals(dialgym, serve, tmp_path, with_suite):
    server = serve("--out", "runs/remote", "--test", 20)
    score(lambda observation, mask: mask.argmax(), "demo/env1", name="guest", address=server.address)
    seed = json.loads((tmp_path / "runs/remote/attempts.json").read_text())["seed"]
    if with_suite:
        suite = write_suite(tmp_path, seeds=[seed], policies=["random", "handcrafted"])
        dialgym("bench", suite, "--out", "runs/local", "--skip", "random")
    dialgym("report", "runs", "--out", "public")
    published = "".join(file.read_text() for file in (tmp_path / "public").iterdir())
    assert "guest" in published and ("lacks seed (secret)" in published) == with_suite
    assert str(seed) not in published and "<p>Goal:" not in published


def test_leaks_copies_and_damaged_files_are_listed_and_not_scored(dialgym, results, tmp_path):
    results.add("fair", [1])
    results.add("fair", [7])
    results.add("leaky", [9], changes={"leaks_hidden_state": True})
    results.add("broken", [9], changes={"test/reward": "high"})
    (table,) = results.make_tables()
    assert {policy: row["reward"] for policy, row in table.items()} == {"fair": "1"}
    text = (tmp_path / "report/leaderboard.md").read_text()
    assert all(reason in text for reason in ["hidden state reached", "same config and seed", "cannot be read"])
    assert "cannot be read" in dialgym.error("report", "runs/004", "--out", "report")
    assert "no result.json" in dialgym.error("report", "report", "--out", "report")


def test_brackets_and_quotes_in_names_and_a_truncated_file_do_not_confuse_the_reader(dialgym, results, tmp_path):
    name = 'x"actions": [\\'
    results.add(name, [3], changes={"train/curves/policy": [{"dialogues": 1, 'loss]"[[': [[1]]}]})
    assert results.make_tables()[0][name]["reward"] == "3"
    file = tmp_path / "runs/001/result.json"
    text = file.read_text()
    for end in range(0, len(text), len(text) // 12):
        file.write_text(text[:end])
        assert "not valid JSON" in dialgym.error("report", "runs", "--out", "report")


def test_paths_and_error_messages_publish_no_secret_seed(results, tmp_path):
    secret = 7654321098765432
    for directory in (f"runs/first-{secret}", f"runs/second-{secret}"):
        results.add_remote("agent", [len(directory)], directory=directory, seed=secret)
    results.add("damaged", [1], changes={"seed": str(secret)}, directory=f"runs/{secret}/nested")
    assert len(results.make_tables(key="entry")[0]) == 2
    published = "".join(results.read_outputs().values())
    assert "cannot be read" in published and str(secret) not in published


@pytest.mark.parametrize(("task", "is_public"), [("travel/a", False), ("travel-demo/a", True)])
def test_only_public_data_is_published(dialgym, tmp_path, monkeypatch, task, is_public):
    monkeypatch.delenv("DIALGYM_DATA", raising=False)
    (tmp_path / "frames.json").write_text(json.dumps(make_synthetic_corpus()))
    dialgym("data", "import", "frames", "frames.json")
    suite = write_suite(tmp_path, tasks=[task], policies=["handcrafted"], train=0)
    dialgym("bench", suite, "--out", "runs")
    (result_file,) = (tmp_path / "runs").rglob("seed-2/result.json")
    result_file.rename(result_file.with_name("failure.txt")).write_text("no hotel in Birchby")
    dialgym("report", "runs", "--out", "report")
    published = "".join(file.read_text() for file in (tmp_path / "report").iterdir())
    assert ("<p>Goal:" in published, "Birchby" in published) == (is_public, is_public)
    assert ("does not declare that its data may be published" in published) != is_public


@pytest.mark.parametrize("is_from_0_1_0", [False, True])
def test_every_table_names_the_changed_task_options(dialgym, tmp_path, is_from_0_1_0):
    for index, task in enumerate(["demo/env3", "demo/env6"]):
        arguments = ["--task", task, "--policy", "random", "--test", 5, "--set", "task.error_rate=0.25"]
        result = dialgym.json("run", *arguments, "--out", f"runs/{index}")
        if is_from_0_1_0:
            result.pop("changed_options", None)
            (tmp_path / f"runs/{index}/result.json").write_text(json.dumps(result))
    conditions = [table["random"]["conditions"].split(";")[0] for table in make_tables(dialgym, tmp_path)]
    assert conditions == ["no training, 5 test dialogues, task.error_rate=0.25"] * 3
    for name in ("leaderboard.md", "leaderboard.tex", "index.html"):
        assert (tmp_path / "report" / name).read_text().replace("\\_", "_").count("task.error_rate=0.25") >= 3


def test_no_library_that_a_result_names_is_loaded(dialgym, results, build, tmp_path):
    library = str(shutil.copy(build / "lib/dialgym/domains/slot-filling.so", tmp_path / "foreign.so"))
    plugins = {f"versions/plugins/{kind}/id": library for kind in ("domain", "encoder", "policy")}
    results.add(
        library, [1], changes={"encoder": library, "config/encoder": library, "config/policy": library} | plugins
    )
    results.add("other", [1], changes={"task": library, "config/task": library, "changed_options": None})
    loaded = re.findall(r"calling init: (.*)", dialgym("report", "runs", "--out", "report", LD_DEBUG="libs").stderr)
    assert any(path.endswith("slot-filling.so") for path in loaded) and library not in loaded


def test_control_characters_are_escaped_in_every_output(dialgym, results):
    name = "a\x1b[2J\x9b\r\u202e\u2028\nFORGED"
    results.add(name, [1], changes={"task": name, "test/failures": {name: 1}, "changed_options": {name: name}})
    results.add("damaged", [1], changes={"test/reward": name}, directory=f"runs/{name}")
    process = dialgym("report", "runs", "--out", "report")
    outputs = results.read_outputs()
    outputs["index.html"] = outputs["index.html"].partition("<script>")[0]
    errors = [dialgym.error("report", path, "--out", "report") for path in (name, f"runs/{name}")]
    for text in [process.stdout, process.stderr, *errors, *outputs.values()]:
        assert "u001b" in text and not re.search("[\x1b\x9b\r\u202e\u2028]|\nFORGED", text)


def test_markup_in_names_is_escaped(results, tmp_path):
    results.add(HOSTILE_NAME, [1], changes={"remote": True})
    assert list(results.make_tables()[0]) == ["'" + HOSTILE_NAME]
    assert r"\textbar{} \textbackslash{}input\{x\} 50\%\_\&" in (tmp_path / "report/leaderboard.tex").read_text()
    assert r"&lt;/script&gt; \| \\input" in (tmp_path / "report/leaderboard.md").read_text()
    assert "<img src=x" not in (tmp_path / "report/index.html").read_text()


def test_latex_gets_tables_that_fit_a_page_and_characters_that_cannot_stop_it(results, tmp_path):
    results.add("Zoë--🚀", [1])
    for number in range(40):
        results.add(f"entry {number}", [1])
        results.add("other", [1], changes={"task": f"demo/{number}"})
    results.make_tables()
    text = (tmp_path / "report/leaderboard.tex").read_text()
    assert r"Zo\dialgymchar{ë}-{}-\dialgymchar{🚀}" in text and r"\caption{demo/env1: continued}" in text
    assert max(table.count(r"\\") for table in text.split(r"\begin{table}")) == 1 + 36
    assert max(part.count(r"\begin{table}") for part in text.split(r"\clearpage")) == 24


def test_a_build_without_plotly_names_the_missing_package(dialgym, tmp_path):
    (tmp_path / "bin").mkdir()
    dialgym.path = shutil.copy(dialgym.path, tmp_path / "bin")
    for command in (["report", ".", "--out", "report"], ["inspect", "."]):
        assert "pip install plotly" in dialgym.error(*command, status=1)


@pytest.mark.heavy
def test_the_page_in_a_browser(dialgym, results, tmp_path):
    keys = {"tasks": ["demo/env1", "demo/env6"], "policies": ["random", "handcrafted", "gp-sarsa"]}
    dialgym("bench", write_suite(tmp_path, train=25, test=10, **keys), "--out", "runs/suite")
    results.add_remote(HOSTILE_NAME, [-40, -41])
    dialgym("report", "runs", "--out", "report", "--baseline", "handcrafted")
    page = evaluate_script(
        tmp_path / "report/index.html",
        """
        const section = document.getElementById("table-1");
        const column = (index) => all("tbody tr", section).map((row) => row.cells[index].textContent);
        const ranked = column(1);
        const rewardHeading = all("th button", section).find((button) => button.textContent === "Reward");
        rewardHeading.click();
        rewardHeading.click();
        const getBandOpacity = () => section.querySelector(".chart").data[0].opacity;
        const bandOpacities = [getBandOpacity()];
        section.querySelector(".controls input").click();
        bandOpacities.push(getBandOpacity());
        const costChart = all(".chart", section).find((chart) => chart.layout.xaxis.type === "log");
        const charts = all(".chart").length;
        document.querySelector("#table-2 .drawn summary").click();
        await pause();
        return {
          ranked, sorted: column(1), opened: all(".chart").length - charts,
          titles: all(".gtitle").map((title) => title.textContent).join(),
          legend: all(".legendtext", section).map((entry) => entry.textContent),
          bands: all(".js-fill", section).length, bandOpacities,
          subtitle: section.querySelector(".gtitle-subtitle").textContent,
          costTicks: all(".xtick text", costChart).map((tick) => [tick.textContent, 10 ** tick.__data__.x]),
          samples: all("#table-2 .samples details").map((sample) => sample.textContent),
          images: all("img").length, loaded: performance.getEntriesByType("resource").length,
        };
        """,
    )
    assert page["ranked"][-1] == f"{HOSTILE_NAME} (remote)"
    assert page["sorted"] == page["ranked"][::-1]
    assert f"{HOSTILE_NAME} (remote)" in page["legend"]
    assert all(title in page["titles"] for title in ["Learning", "cost", "Failures", "beats", "demo, training"])
    assert "Reward difference from handcrafted" in page["titles"]
    assert page["bands"] > 0 and page["bandOpacities"] == [1, 0]
    assert "Dotted lines: test scores" in page["subtitle"]
    assert page["costTicks"] and all(float(text) == pytest.approx(value) for text, value in page["costTicks"])
    assert page["opened"] == 6
    assert any("handcrafted" in sample and "system request(" in sample for sample in page["samples"])
    assert page["images"] == page["loaded"] == 0


@pytest.mark.parametrize("is_public", [False, True])
def test_a_users_domain_is_published_only_if_its_ontology_allows_it(dialgym, pytestconfig, tmp_path, is_public):
    dialgym("data", "import", "domain", pytestconfig.rootpath / "examples/domain/hotels.csv")
    if is_public:
        (rules,) = tmp_path.rglob("hotels-rules.json")
        rules.write_text(json.dumps(json.loads(rules.read_text()) | {"public": True}))
    dialgym("run", "--task", "hotels/env1", "--policy", "handcrafted", "--test", 3, "--out", "runs")
    dialgym("report", "runs", "--out", "report")
    assert ("<p>Goal:" in (tmp_path / "report/index.html").read_text()) == is_public


@pytest.mark.parametrize("task", ["demo/env3", "travel-demo/b"])
def test_goals_are_sentences_with_every_part_of_the_transcripts_goal(dialgym, tmp_path, task):
    arguments = ["--task", task, "--policy", "handcrafted", "--test", 20, "--transcript", "dialogues.jsonl"]
    dialgym("run", *arguments, "--out", "runs")
    dialgym("report", "runs", "--out", "report")
    goals = [json.loads(line)["goal_start"] for line in (tmp_path / "dialogues.jsonl").read_text().splitlines()]
    samples = re.findall(r"dialogue (\d+):.*?<p>Goal: (.*?)</p>", (tmp_path / "report/index.html").read_text())
    assert samples
    verbs = {"=": "is", "!=": "is not", ">=": "is at least", "<=": "is at most"}
    for index, text in samples:
        goal = goals[int(index)]
        assert re.fullmatch(r"The user wants [^\[\]{}&]*\.", text)
        for slot, operator, value in goal["constraints"]:
            assert (f"any {slot}" if value == "dontcare" else f"{slot} {verbs[operator]} {value}") in text
        assert all(slot in text.partition("The user asks for ")[2] for slot in goal["requests"])
        assert all(f"{slot} is {value}" in text for slot, value in goal.get("fall_back", {}).items())
