"""Runs each how-to page from an empty directory, as a user of the wheel would."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run_page(page, directory):
    command = [sys.executable, ROOT / "tests/how_to_runner.py", page]
    environment = {name: value for name, value in os.environ.items() if name != "DIALGYM_DATA"}
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, timeout=900)


@pytest.mark.heavy
@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/how-to/*.md")), ids=lambda page: page.stem)
def test_how_to_page_runs(page, tmp_path):
    completed = run_page(page, tmp_path)
    print(completed.stdout)
    assert completed.returncode == 0, completed.stderr


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ('```csv title="a/b.csv"\nx 12.5 y\n```\n```sh\ncat a/b.csv\n```\n```text\nx  -3 …\n```\n', None),
        ("```python\nx = 1\n```\n```python\nprint('x is', x)\n```\n```text\nx is 1\n```\n", None),
        ("<!-- test: skip, it fails -->\n```sh\nfalse\n```\n", None),
        ("<!-- test: replace `false` with `true` -->\n```sh\nfalse\n```\n", None),
        ("<!-- test: background -->\n```sh\nsleep 1000\n```\n", None),
        ("```sh\nfalse\ntrue\n```\n", "status 1"),
        ("```python\nassert 1 == 2\n```\n", "AssertionError"),
        ("```sh\necho a; echo b\n```\n```text\nb\na\n```\n", "no 'a' in"),
        ("<!-- test: replace `x` with `y` -->\n```sh\ntrue\n```\n", "the block has no 'x'"),
        ("<!-- test: skip -->\n```sh\ntrue\n```\n", "unknown directive"),
        ("```\nfalse\n```\n", "has no language"),
    ],
)
def test_runner_reports_failing_blocks(tmp_path, text, expected_error):
    (tmp_path / "page.md").write_text(text)
    completed = run_page(tmp_path / "page.md", tmp_path)
    assert (completed.returncode == 0) == (expected_error is None), completed.stderr
    assert (expected_error or "") in completed.stderr
