"""Runs the examples of the docs, and compares the values that they state with the product's."""

import contextlib
import itertools
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def find_commands(page):
    """Returns the arguments of each line of code that begins with dialgym or `./dev run`, up to any other command."""
    text = (ROOT / page).read_text().replace("\\\n", "")
    text = text.replace("./dev exec dialgym ", "dialgym ").replace("./dev run ", "dialgym run ")
    code = re.findall(r"```sh\n(.*?)```|^    (dialgym [^\n]*)", text, re.DOTALL | re.MULTILINE)
    lines = re.findall(r"^dialgym (.*)", "\n".join(map("".join, code)), re.MULTILINE)
    return [shlex.split(re.split(r" (?:&&|\||>) ", line)[0], comments=True) for line in lines]


def read_table(page, *columns):
    """Returns the named columns of each table that has them all, as rows of text without backticks."""
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", (ROOT / page).read_text(), re.MULTILINE):
        header, _, *body = (
            [cell.strip().replace("`", "") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        if set(columns) <= set(header):
            rows += [[row[header.index(column)] for column in columns] for row in body]
    assert rows, f"{page} has no table with the columns {columns}"
    return rows


def parse_abridged_json(text):
    """Parses JSON in which an ellipsis stands for the rest of a string, an array or an object."""
    return json.loads(text.replace(",…]", ',"…"]').replace(",…}", ',"…":null}'))


def matches_abridged(actual, expected):
    if isinstance(expected, dict):
        keys = expected.keys() - {"…"}
        has_keys = isinstance(actual, dict) and (keys <= actual.keys() if "…" in expected else keys == actual.keys())
        return has_keys and all(matches_abridged(actual[key], expected[key]) for key in keys)
    if isinstance(expected, list):
        if isinstance(actual, list) and expected[-1:] == ["…"]:
            actual, expected = actual[: len(expected) - 1], expected[:-1]
        return (
            isinstance(actual, list) and len(actual) == len(expected) and all(map(matches_abridged, actual, expected))
        )
    if isinstance(expected, str) and expected.endswith("…"):
        return isinstance(actual, str) and actual.startswith(expected[:-1])
    return actual == expected and isinstance(actual, bool) == isinstance(expected, bool)


def parse_value(text):
    """Returns a number or a boolean as such, and any other text unchanged."""
    with contextlib.suppress(json.JSONDecodeError):
        return json.loads(text)
    return text


@pytest.mark.parametrize(
    ("text", "is_match"),
    [
        ('{"a":[1,2],"b":"xyz"}', True),
        ('{"a":[1,…],"b":"x…"}', True),
        ('{"a":[1,2],…}', True),
        ('{"a":[1,2]}', False),
        ('{"a":[2,…],…}', False),
        ('{"a":[1],…}', False),
        ('{"a":[true,2],…}', False),
        ('{"b":"y…",…}', False),
        ('{"c":1,…}', False),
    ],
)
def test_abridged_json_matcher(text, is_match):
    assert matches_abridged({"a": [1, 2], "b": "xyz"}, parse_abridged_json(text)) == is_match


@pytest.mark.heavy
@pytest.mark.parametrize("page", ["commands", "encoders", "policies", "python-plugins"])
def test_page_commands_run(dialgym, request, page):
    assert find_commands(f"docs/{page}.md")
    for arguments in find_commands(f"docs/{page}.md"):
        if any(re.match("(cr|sfr|lap11)/", word) for word in arguments):
            request.getfixturevalue("data")
        output = dialgym(*arguments).stdout
        assert output
        if arguments[0] in ("run", "eval") and "--task" in arguments:
            assert arguments[arguments.index("--task") + 1] in output


def test_config_file_sets_its_values(dialgym, tmp_path):
    (tmp_path / "c.toml").write_text(text := find_code_blocks("docs/commands.md", "toml")[0])
    expected = tomllib.loads(text) | {"train": 50}
    policy = expected.pop("policy")
    config = dialgym.json("run", "c.toml", "--train", 50)["config"]
    assert {key: config[key] for key in expected} == expected
    assert config["policy"] == policy.pop("id")
    assert {key: config["options"]["policy"][key] for key in policy} == policy


def test_run_flag_defaults(dialgym):
    defaults = dict(read_table("docs/commands.md", "Flag", "Default"))
    config = dialgym.json("run", "--task", "demo/env1", "--train-on", "demo/env2", "--policy", "lspi", "--train", 2)[
        "config"
    ]
    assert defaults["--seed"] == str(config["seed"])
    assert defaults["--train-on, --train-block"] == f"--task, {config['train_block']}"
    assert defaults["--eval-every, --validation"] == f"never, {config['validation']}" and config["eval_every"] == 0


@pytest.mark.parametrize("domain", ["demo", "cr", "sfr", "lap11"])
def test_domain_table_sizes(dialgym, request, domain):
    if domain != "demo":
        request.getfixturevalue("data")
    task = dialgym.json("describe", f"{domain}/env1")
    actual = [domain, str(task["observation_width"]), str(len(task["action_names"]))]
    assert actual in read_table("docs/tasks.md", "Domain", "Observation", "Actions")


def test_setting_table_error_rates(dialgym):
    documented = {
        name: rate for name, rate in read_table("docs/tasks.md", "Setting", "Error rate") if name[:3] == "env"
    }
    assert len(documented) == 6
    for name, rate in documented.items():
        assert dialgym.json("describe", f"demo/{name}")["error_rate"] == pytest.approx(float(rate.rstrip("%")) / 100)


@pytest.mark.heavy
def test_policy_table_default_encoders(dialgym):
    for policy, learns, encoder in read_table("docs/policies.md", "Policy", "Learns", "Default encoder"):
        task = "travel-demo/a" if policy in ("hrl", "reinforce", "cas-gan") else "demo/env1"
        options = ["--set=policy.epochs=0"] if policy in ("reinforce", "cas-gan") else []
        result = dialgym.json("run", "--task", task, "--policy", policy, "--train", 0, "--test", 1, *options)
        assert result["learns"] == (learns != "no"), policy
        assert encoder in ("ignored", result["encoder"]), policy


@pytest.mark.heavy
def test_option_table_defaults(dialgym):
    """Cells that list a default for each of several encoders are not compared."""
    options = [option for name in ("slot-filling", "daae") for option in dialgym.json("describe", name)["options"]]
    actual = {option["key"]: parse_value(option["default"]) for option in options}
    rows = read_table("docs/tasks.md", "Option", "Default") + read_table("docs/commands.md", "Key", "Default")
    rows += [[f"encoder.{name}", value] for name, value in read_table("docs/encoders.md", "Option", "Default")]
    expected = {key: parse_value(value) for key, value in rows if key in actual and " " not in value}
    assert len(expected) >= 20
    assert {key: actual[key] for key in expected} == expected


@pytest.mark.heavy
def test_leaderboard_commands_run(dialgym, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    outputs = [dialgym(*arguments).stdout for arguments in find_commands("docs/leaderboard.md")[:3]]
    assert "0 failed" in outputs[0] and "# Leaderboard" in outputs[1] and "0 do not, 0 could not" in outputs[2]


@pytest.mark.heavy
def test_suite_example_lists_the_expected_runs(dialgym, tmp_path, data, build):
    (tmp_path / "build").mkdir()
    shutil.copy(build / "lib/dialgym/encoders/sorted.so", tmp_path / "build/pca.so")
    (tmp_path / "suite.toml").write_text(find_code_blocks("docs/leaderboard.md", "toml")[0])
    runs = dialgym("bench", "suite.toml", "--dry-run").stdout
    cells = itertools.product(["cr/env1", "sfr/env3"], ["identity", "aae5", "pca"], ["gp-sarsa", "lspi"])
    expected = {"/".join(cell) for cell in cells} - {"sfr/env3/identity/lspi"}
    expected |= {"cr/env1/identity/handcrafted", "sfr/env3/identity/handcrafted"}
    names = [line.split()[-1] for line in runs.splitlines()]
    assert sorted(names) == sorted(f"{cell}/seed-{seed}" for cell in expected for seed in (1, 2, 3))


def test_ontology_example_defines_a_task(dialgym, tmp_path):
    (tmp_path / "inns-rules.json").write_text(text := find_code_blocks("docs/tasks.md", "json")[0])
    rules = json.loads(text)
    with contextlib.closing(sqlite3.connect(tmp_path / "inns-dbase.db")) as database, database:
        database.execute(f"CREATE TABLE inns ({', '.join(rules['requestable'])})")
        rows = [[name] for name in rules["informable"]["name"]]
        database.executemany("INSERT INTO inns VALUES (?, 'north', '3', '1', '555')", rows)
    result = dialgym.json("run", "--task", "inns/env3", "--policy", "handcrafted", DIALGYM_DATA=tmp_path)
    assert result["test"]["success"] > 0.5


@pytest.mark.parametrize(
    "page", ["README.md", "docs/deploying.md", "docs/python.md", "docs/python-plugins.md", "docs/text.md"]
)
def test_python_examples_run(page, tmp_path):
    assert find_code_blocks(page, "python")
    subprocess.run(
        [sys.executable, "-c", "".join(find_code_blocks(page, "python"))], cwd=tmp_path, check=True, timeout=900
    )


def test_protocol_examples_give_the_documented_replies(dialgym, serve):
    *keys, serving = find_commands("docs/protocol.md")[:3]
    for arguments in [*keys, ["keys", "bob"]]:
        dialgym(*arguments)
    assert serving[:2] == ["serve", "--bind"]
    serve(*serving[3:], bind="tcp://127.0.0.1:*")

    client = serve().client()
    exchanges = re.findall(r"^> (.*)\n< (.*)", (ROOT / "docs/protocol.md").read_text(), re.MULTILINE)
    assert exchanges
    for request, documented_reply in exchanges:
        fields = {key: value for key, value in json.loads(request).items() if key != "session"}
        reply = client(**fields)
        expected = parse_abridged_json(documented_reply)
        if "session" in expected:
            assert re.fullmatch("[0-9a-f]{32}", reply["session"])
            expected["session"] = reply["session"]  # It is random.
        assert matches_abridged(reply, expected), (request, reply)


@pytest.mark.parametrize("page", [page for page in PAGES if find_commands(page)], ids=os.path.basename)
def test_documented_flags_exist(dialgym, page):
    for arguments in find_commands(page):
        words = itertools.takewhile(
            re.compile("[a-z]+").fullmatch, arguments if arguments[0] == "data" else arguments[:1]
        )
        usage = dialgym(*words, "--help").stdout
        assert f"dialgym {arguments[0]}" in usage
        assert set(re.findall(r"(?<![=\w-])--[\w-]+", " ".join(arguments))) <= set(re.findall(r"--[\w-]+", usage))


@pytest.mark.parametrize("page", PAGES, ids=os.path.basename)
def test_link_targets_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
