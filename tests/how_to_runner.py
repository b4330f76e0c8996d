"""Runs the code blocks of one how-to page, in order, in the current directory: python how_to_runner.py PAGE.

CONTRIBUTING.md describes the convention. Python blocks share this process and one namespace.
"""

import contextlib
import dataclasses
import io
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(
    r"(?P<directives>(?:^<!-- test: [^\n]* -->\n+)*)"
    r'^```(?P<language>\w+)(?: title="(?P<filename>[^"]+)")?\n(?P<code>.*?)^```$',
    re.DOTALL | re.MULTILINE,
)


@dataclasses.dataclass
class Block:
    language: str
    filename: str | None
    code: str
    line_number: int
    is_skipped: bool = False
    is_background: bool = False


def parse_blocks(text):
    blocks = []
    for match in BLOCK.finditer(text):
        line_number = text.count("\n", 0, match.start("code"))
        block = Block(match["language"], match["filename"], match["code"], line_number)
        for directive in re.findall(r"<!-- test: (.*) -->", match["directives"]):
            if replacement := re.fullmatch(r"replace `(.+)` with `(.*)`", directive):
                assert replacement[1] in block.code, f"line {line_number}: the block has no {replacement[1]!r}"
                block.code = block.code.replace(replacement[1], replacement[2])
            elif directive == "background":
                block.is_background = True
            else:
                assert re.fullmatch("skip, .+", directive), f"line {line_number}: unknown directive {directive!r}"
                block.is_skipped = True
        blocks.append(block)
    assert 2 * len(blocks) == len(re.findall(r"^ *```", text, re.MULTILINE)), "a fence is indented or has no language"
    return blocks


def normalize_line(line):
    """Masks numbers, since timings vary and training is bit-exact only on one kind of processor."""
    return " ".join(re.sub(r"[-+]?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?", "0", line).split())


def check_output(block, output):
    """Asserts that the lines of `block` occur in `output`, in order. An ellipsis matches any text."""
    actual_lines = map(normalize_line, output.splitlines())
    for line in filter(str.strip, block.code.splitlines()):
        pattern = re.compile(".*".join(map(re.escape, normalize_line(line).split("…"))))
        assert any(map(pattern.fullmatch, actual_lines)), f"line {block.line_number}: no {line!r} in:\n{output}"


def run_shell(block):
    completed = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", block.code],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert completed.returncode == 0, f"line {block.line_number}: status {completed.returncode}:\n{completed.stdout}"
    return completed.stdout


def run_python(block, page, namespace):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile("\n" * block.line_number + block.code, page, "exec"), namespace)
    return output.getvalue()


def run_page(page):
    sys.path[0] = str(Path.cwd())
    namespace = {"__name__": "__main__"}
    output = ""
    with contextlib.ExitStack() as background_processes:
        for block in parse_blocks(page.read_text()):
            if block.is_skipped:
                continue
            if block.filename:
                Path(block.filename).parent.mkdir(parents=True, exist_ok=True)
                Path(block.filename).write_text(block.code)
            elif block.language == "text":
                check_output(block, output)
            elif block.is_background:
                process = background_processes.enter_context(subprocess.Popen(["bash", "-c", f"exec {block.code}"]))
                background_processes.callback(process.terminate)
            else:
                assert block.language in ("sh", "python"), f'line {block.line_number}: expected title="FILE"'
                output = run_shell(block) if block.language == "sh" else run_python(block, page, namespace)
                print(output, end="", flush=True)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
