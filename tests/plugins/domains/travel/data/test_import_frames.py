"""`data import frames` on a small synthetic corpus in Frames' format, and on the real one if it is available."""

import json
import os
import zipfile
from pathlib import Path

import pytest
from frames import make_synthetic_corpus


@pytest.fixture
def corpus():
    return make_synthetic_corpus()


@pytest.fixture
def facts_path(dialgym, corpus, tmp_path, monkeypatch):
    """The file that an import of the corpus wrote."""
    monkeypatch.delenv("DIALGYM_DATA", raising=False)
    (tmp_path / "frames.json").write_text(json.dumps(corpus))
    dialgym("data", "import", "frames", "frames.json")
    return tmp_path / "xdg/dialgym/frames/facts.tsv"


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_import_counts_read_and_skipped_records(dialgym, facts_path):
    stdout = dialgym("data", "import", "frames", "frames.json").stdout
    for part in (
        "3 dialogues of 3 users, with a mean rating of 4.500",
        "9 turns: 6 by users, 3 by wizards",
        "6 acts of 2 kinds, with 4 kinds of key",
        "3 searches, which found 4 distinct packages: 2 hotels in 2 cities",
        "1 null ratings",
        "2 results that repeat",
        "3 fields of searches",
        "3 turns without an act",
    ):
        assert part in stdout


def test_goals_come_from_searches_and_frames_and_tests_from_the_held_out_user(dialgym, facts_path, tmp_path):
    dialgym("run", "--task", "travel/a", "--policy", "handcrafted", "--test", 20, "--transcript", "t.jsonl")
    for line in (tmp_path / "t.jsonl").read_text().splitlines():
        assert json.loads(line)["goal_start"]["constraints"] == [
            ["destination", "=", "cédar bay"],
            ["origin", "=", "ashby"],
            ["party", "=", "2"],
            ["start_date", ">=", "2030-07-01"],
            ["budget", "<=", "2000"],
            ["stars", ">=", "3.5"],
            ["amenity", "=", "wifi"],
        ]


def test_a_zip_and_a_resaved_file_give_the_same_import(dialgym, facts_path, corpus, tmp_path):
    text = json.dumps(corpus, indent=1, sort_keys=True, ensure_ascii=False)
    (tmp_path / "resaved.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")
    write_zip(tmp_path / "z.zip", {"LICENSE.pdf": "", "__MACOSX/f/._frames.json": "?", "f/frames.json": text})
    for name in "resaved.txt", "z.zip":
        dialgym("data", "import", "frames", name, "--to", "d")
        assert (tmp_path / "d/frames/facts.tsv").read_bytes() == facts_path.read_bytes()


def test_bad_files_are_rejected_and_the_earlier_import_stays(dialgym, facts_path, corpus, tmp_path):
    before = facts_path.read_bytes()
    text = json.dumps(corpus, indent=1)
    archive = write_zip(tmp_path / "z.zip", {"frames.json": text}).read_bytes()
    flipped = archive[:300] + bytes([archive[300] ^ 1]) + archive[301:]
    long_key = text.replace('"wifi"', f'"{"w" * 100_000}"')
    del corpus[1]["turns"][1]["db"]["result"][0][1]["hotel"]["name"]
    missing = json.dumps(corpus)
    corpus[0]["turns"][0]["labels"]["acts"] = "none"
    cases = [
        (archive[: len(archive) // 2], "is truncated or corrupt, after"),
        (flipped, "is truncated or corrupt"),
        (write_zip(tmp_path / "z.zip", {"other.json": text}).read_bytes(), "contains no frames.json"),
        ("\n".join(text.splitlines()[:100]).encode(), "is not valid JSON: parse error at line 100"),
        (b"", "is not valid JSON"),
        (b"[" * 100_000, "nested more than"),
        (b'{"name": "other"}', "is not Frames: expected a list"),
        (b"[]", "is not Frames: it has no dialogue"),
        (b'[{"id": 1}]', "at [0]: 'user_id' is missing"),
        (long_key.encode(), "a key has over"),
        (missing.encode(), "at [1].turns[1].db.result[0][1].hotel: 'name' is missing"),
        (json.dumps(corpus).encode(), "at [0].turns[0].labels.acts: expected a list"),
    ]
    for content, message in cases:
        (tmp_path / "bad").write_bytes(content)
        assert message in dialgym.error("data", "import", "frames", "bad")
    assert "cannot read absent" in dialgym.error("data", "import", "frames", "absent")
    assert facts_path.read_bytes() == before and list(facts_path.parent.iterdir()) == [facts_path]


def test_input_past_the_limit_is_rejected(dialgym, tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(129 << 20)
    write_zip(tmp_path / "large.zip", {"frames.json": bytes(129 << 20)})
    for name in "large", "large.zip":
        assert "limit of 128 MB" in dialgym.error("data", "import", "frames", name)


def test_verify_and_the_task_detect_a_damaged_import(dialgym, facts_path):
    assert dialgym("data", "verify", "frames").stdout.startswith("ok")
    original = facts_path.read_text()
    facts_path.write_text(original.replace("1001.5", "1001.6"))
    assert dialgym("data", "verify", "frames", status=2).stdout.startswith("changed")
    for content, message in [
        (original.removesuffix("end\n"), "truncated"),
        (original.replace("frames\t1", "frames\t2"), "unsupported format version"),
        (original.replace("\t0\t1\n", "\t0\t9\n"), "package index 9 is out of range"),
    ]:
        facts_path.write_text(content)
        assert message in dialgym.error("describe", "travel/a")


def test_without_the_corpus_the_task_says_how_to_get_it(dialgym):
    assert "data import frames FILE" in dialgym.error(
        "run", "--task", "travel/a", "--policy", "random", DIALGYM_DATA=""
    )
    assert "missing" in dialgym("data", "verify", "frames", status=2, DIALGYM_DATA="").stdout


@pytest.mark.skipif(not os.environ.get("DIALGYM_FRAMES"), reason="DIALGYM_FRAMES does not name Frames' zip or JSON")
def test_the_real_corpus_has_its_known_counts(dialgym):
    stdout = dialgym("data", "import", "frames", Path(os.environ["DIALGYM_FRAMES"])).stdout
    for part in (
        "1369 dialogues",
        "rating of 4.573",
        "19986 turns: 10407 by users, 9579 by wizards",
        "of 20 kinds, with 60 kinds of key",
        "17561 distinct packages: 268 hotels in 107 cities",
        "3 null ratings",
        "138 turns without an act",
    ):
        assert part in stdout
    assert (
        dialgym.json("run", "--task", "travel/b", "--policy", "handcrafted", DIALGYM_DATA="")["test"]["success"] > 0.99
    )
