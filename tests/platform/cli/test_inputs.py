"""Input files in different text styles, and files that exceed the limits of docs/formats.md."""

import json
import os
import random
import resource
import sqlite3
import subprocess
import zlib

import pytest
from results import strip_timings
from suites import write_suite

MB = 1 << 20
RUN = ("run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 25, "--test", 3)
HOTELS = ("run", "--task", "h/env1", "--policy", "handcrafted", "--test", 10)
REPLAY = ("replay", "t.jsonl", "--task", "demo/env3")
SERVE = ("serve", "--bind", "ipc://*", "--key", "k.secret", "--allow", "k.public")

TEXT_STYLES = {
    "Notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "spaced": lambda text: "\n" + text.replace("\n", " \t\n\n"),
    "no last line end": str.rstrip,
}


@pytest.fixture
def inputs(dialgym, tmp_path, monkeypatch):
    """Creates one input file of each kind, in a directory whose name needs quoting."""
    directory = dialgym.directory = tmp_path / "Zoë's files (2)"
    directory.mkdir()
    monkeypatch.setenv("DIALGYM_DATA", str(directory))
    (directory / "c.toml").write_text('task = "demo/env2"\ntrain = 25\ntest = 3\n[policy]\nid = "lspi"\n')
    write_suite(directory)
    dialgym(*RUN, "--out", "a", "--transcript", "t.jsonl")
    dialgym("keys", "k")

    slots = {"area": ["Côte", "north"], "stars": ["3", "4"], "parking": ["0", "1"]}
    rows = [(f"inn {k}", *(values[k >> bit & 1] for bit, values in enumerate(slots.values()))) for k in range(16)]
    rules = {"type": "hotel", "informable": {"name": [row[0] for row in rows], **slots}}
    rules |= {"system_requestable": [*slots], "requestable": ["name", *slots, "phone"]}
    (directory / "h-rules.json").write_text(json.dumps(rules, indent=1, ensure_ascii=False) + "\n")
    database = sqlite3.connect(directory / "h-dbase.db", isolation_level=None)
    database.execute("CREATE TABLE h (Name, Area, Stars, Parking, Phone)")
    database.executemany("INSERT INTO h VALUES (?, ?, ?, ?, '123')", rows)
    database.close()
    return directory


@pytest.mark.parametrize("style", TEXT_STYLES)
def test_bom_line_endings_and_blank_lines_do_not_affect_results(dialgym, inputs, style):
    def collect_outputs():
        return [
            strip_timings(dialgym.json("run", inputs / "c.toml")),
            dialgym("bench", inputs / "suite.toml", "--dry-run").stdout,
            strip_timings(dialgym.json(*HOTELS)["test"]),
            dialgym(*REPLAY).stdout,
            dialgym("verify", inputs / "a").stdout,
        ]

    expected = collect_outputs()
    for name in "c.toml", "suite.toml", "h-rules.json", "t.jsonl", "a/result.json":
        (inputs / name).write_text(TEXT_STYLES[style]((inputs / name).read_text()), newline="")
    assert collect_outputs() == expected


def test_leading_tilde_is_the_home_directory(dialgym, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    dialgym(*RUN, "--out=~/a", "--transcript", "~/t.jsonl", HOME=str(home))
    assert (home / "a/result.json").is_file() and (home / "t.jsonl").is_file()
    (tmp_path / "c.toml").write_text('encoder = "~/a"\n')
    dialgym("run", "c.toml", *RUN[1:], "--out", "b", HOME=str(home))
    assert "saved_encoder" in json.loads((tmp_path / "b/result.json").read_text())
    assert not (tmp_path / "~").exists()


def test_file_of_another_kind_is_identified(dialgym, inputs):
    assert "suite.toml is a suite" in dialgym.error("run", "suite.toml")
    assert "it is the config of one run" in dialgym.error("bench", "c.toml", "--dry-run")
    assert "it is a file; give the run's directory" in dialgym.error("eval", "a/result.json")
    assert "one of the runs below it, such as ./a" in dialgym.error("eval", ".")
    serve = ("serve", "--bind", "ipc://*")
    assert "is a public key, expected a secret key" in dialgym.error(*serve, "--key=k.public", "--allow=k.public")
    assert "is a secret key, expected a public key" in dialgym.error(*serve, "--key=k.secret", "--allow=k.secret")


def test_second_key_on_a_line_is_not_ignored(dialgym, inputs):
    dialgym("keys", "second")
    (inputs / "k.public").write_text(
        (inputs / "k.public").read_text().rstrip() + (inputs / "second.public").read_text()
    )
    assert "line 1 of k.public has more than one key" in dialgym.error(*SERVE)


def test_run_on_edited_data_names_the_data_as_the_cause(dialgym, inputs):
    dialgym("run", "--task", "h/env1", "--policy", "lspi", "--train", 20, "--test", 3, "--out", "h")
    rules = json.loads((inputs / "h-rules.json").read_text())
    rules["informable"]["area"].append("south")
    (inputs / "h-rules.json").write_text(json.dumps(rules))
    assert "data was imported again or edited" in dialgym.error("eval", "h")


def test_utf16_is_rejected_with_an_encoding_error(dialgym, inputs):
    for name, command in [
        ("c.toml", ("run", "c.toml")),
        ("h-rules.json", HOTELS),
        ("t.jsonl", REPLAY),
        ("a/result.json", ("verify", "a")),
        ("k.public", SERVE),
    ]:
        (inputs / name).write_text((inputs / name).read_text(), "utf-16")
        message = dialgym.error(*command)
        assert name in message and "UTF-8" in message.upper()


def test_file_over_its_size_limit_is_rejected(dialgym, inputs):
    for name, megabytes, command in [
        ("c.toml", 1, ("run", "c.toml")),
        ("suite.toml", 1, ("bench", "suite.toml", "--dry-run")),
        ("h-dbase.db", 4096, HOTELS),
        ("h-rules.json", 16, HOTELS),
        ("t.jsonl", 16, REPLAY),
        ("a/result.json", 256, ("verify", "a")),
        ("a/result.json", 256, ("report", "a", "--out", "report")),
        ("a/checkpoint.bin", 16384, ("eval", "a")),
        ("k.public", 1, SERVE),
    ]:
        os.truncate(inputs / name, (megabytes + 1) * MB)  # A sparse file.
        message = dialgym.error(*command)
        assert name in message and f"limit of {megabytes} MB" in message


JSON_SHAPES = {
    "deep": "[" * 300_000 + "]" * 300_000,
    "many objects": "[" + "{}," * 300_000 + "{}]",
    "many numbers, then objects": "[" + "0," * 1_000_000 + "{}," * 900 + "{}]",
    "many keys": "{" + ",".join(f'"{key:07}":0' for key in range(300_000)) + "}",
}


@pytest.mark.parametrize("shape", JSON_SHAPES)
def test_pathological_json_is_rejected(dialgym, inputs, shape):
    for name, command in [
        ("h-rules.json", HOTELS),
        ("t.jsonl", REPLAY),
        ("a/result.json", ("verify", "a")),
        ("a/result.json", ("inspect", "a")),
        ("a/result.json", ("report", "a", "--out", "report")),
        ("a/run.json", ("run", "--resume", "--out", "a")),
        ("attempts.json", ("serve", "--bind", "ipc://*", "--out", ".")),
    ]:
        (inputs / name).write_text(f'{{"a":{JSON_SHAPES[shape]},"b":1,"c":2}}')
        with subprocess.Popen([dialgym.path, *map(str, command)], cwd=inputs, stderr=subprocess.DEVNULL) as process:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (60, 60))  # Ends an infinite loop.
        assert process.returncode == 2, command


def test_damaged_result_is_not_treated_as_a_finished_run(dialgym, inputs):
    (inputs / "a/result.json").write_text("{}")
    assert "a/result.json is damaged" in dialgym.error("run", "--resume", "--out", "a", "--json")


def test_duplicate_key_is_rejected(dialgym, inputs):
    result = inputs / "a/result.json"
    result.write_text(result.read_text().replace('"test": {', '"test": {"reward": 20,'))
    assert "the key 'reward' twice" in dialgym.error("verify", "a")
    assert "the key 'reward' twice" in dialgym.error("report", "a", "--out", "report")


CHECKPOINT_HEADER_SIZE = len("dialgym checkpoint\n") + 4
# The arrays of docs/formats.md, with the size of an item.
CHECKPOINT_ARRAYS = {"identity": 1, "log": 1, "lengths": 4, "actions": 4, "encoder": 1, "policy": 1}
EVAL = ("eval", "a", "--json")
RESUME = ("run", "--resume", "--out", "a", "--json")
SYSTEMS = [
    ("--policy", "gp-sarsa"),
    ("--policy", "lspi"),
    pytest.param(("--policy", "lspi", "--encoder", "ae", "--set=encoder.latent=4"), marks=pytest.mark.heavy),
]


class EditableRun:
    """A trained run without its result.json, whose checkpoint can be rewritten under a valid CRC-32."""

    def __init__(self, dialgym, directory, system):
        self.result = dialgym.json("run", "--task", "demo/env1", *system, "--train", 10, "--test", 2, "--out", "a")
        self.checkpoint_file, self.result_file = directory / "a/checkpoint.bin", directory / "a/result.json"
        body = self.checkpoint_file.read_bytes()[:-4]
        self.header, offset = body[:CHECKPOINT_HEADER_SIZE], CHECKPOINT_HEADER_SIZE
        self.arrays = {}
        for name, item_size in CHECKPOINT_ARRAYS.items():
            end = offset + 8 + item_size * int.from_bytes(body[offset : offset + 8], "little")
            self.arrays[name], offset = body[offset + 8 : end], end
        assert offset == len(body)

    def write_checkpoint(self, **replacements):
        body = self.header
        for name, array in (self.arrays | replacements).items():
            body += (len(array) // CHECKPOINT_ARRAYS[name]).to_bytes(8, "little") + array
        content = body + zlib.crc32(body).to_bytes(4, "little")
        self.checkpoint_file.write_bytes(content)
        self.result_file.unlink(missing_ok=True)
        return content


@pytest.mark.parametrize("system", SYSTEMS, ids=" ".join)
def test_invalid_checkpoint_with_valid_checksum_is_rejected(dialgym, tmp_path, system):
    run = EditableRun(dialgym, tmp_path, system)
    arrays = run.arrays
    run.write_checkpoint()
    for command in EVAL, RESUME:
        assert strip_timings(json.loads(dialgym(*command).stdout)["test"]) == strip_timings(run.result["test"])

    # `eval` reads neither the log nor the training dialogues.
    cases = [
        ("identity", arrays["identity"][:-1], [EVAL, RESUME]),
        ("log", b"{", [RESUME]),
        ("lengths", bytes([arrays["lengths"][0] + 1]) + arrays["lengths"][1:], [EVAL, RESUME]),
        ("actions", arrays["actions"][4:], [EVAL, RESUME]),
        ("policy", arrays["policy"][:-1], [EVAL, RESUME]),
        ("policy", b"", [EVAL, RESUME]),
    ]
    if "ae" in system:
        cases = [("encoder", arrays["encoder"][:-1], [EVAL, RESUME])]
    for name, array, commands in cases:
        content = run.write_checkpoint(**{name: array})
        for command in commands:
            assert dialgym.error(*command).startswith("error: "), (name, command)
        assert run.checkpoint_file.read_bytes() == content and not run.result_file.exists()


@pytest.mark.parametrize("system", SYSTEMS, ids=" ".join)
def test_checkpoint_with_a_flipped_bit_is_rejected_or_gives_a_verifiable_result(dialgym, tmp_path, system):
    run = EditableRun(dialgym, tmp_path, system)
    generator = random.Random(1)
    names = ["encoder"] * 3 if "ae" in system else [name for name, array in run.arrays.items() if array] * 6
    for name in names:
        array = bytearray(run.arrays[name])
        offset = generator.randrange(min(len(array), generator.choice([40, 2000])))
        array[offset] ^= 1 << generator.randrange(8)
        content = run.write_checkpoint(**{name: bytes(array)})
        completed = subprocess.run([dialgym.path, *RESUME], cwd=tmp_path, capture_output=True, timeout=900)
        context = (name, offset, completed.stderr)
        if run.result_file.exists():
            # A flipped weight or timing is valid. A changed dialogue length never is.
            assert completed.returncode == 0 and name != "lengths", context
            assert json.loads(completed.stdout)["config"] == run.result["config"], context
            dialgym("verify", "a")
        else:
            # Replay cannot distinguish a changed action from a nondeterministic domain, which is not bad input.
            expected_status = 1 if name == "actions" else 2
            assert completed.returncode == expected_status and completed.stderr.startswith(b"error: "), context
            assert run.checkpoint_file.read_bytes() == content, context
