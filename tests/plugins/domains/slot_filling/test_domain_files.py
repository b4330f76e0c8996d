"""Variants of PyDial's ontology format, and the checksums of SQLite databases."""

import itertools
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

VALUES = {"area": ["east", "north", "west"], "kind": ["books", "shoes"], "size": ["big", "small"]}


def write_domain(directory, values=VALUES, copies=2, change=None, sql=""):
    """Writes the domain `shops`, with `copies` rows for each combination of values."""
    directory.mkdir(exist_ok=True)
    combinations = itertools.product(*values.values(), range(copies))
    rows = [(f"shop {index}", *row[:-1], f"555 {index}") for index, row in enumerate(combinations)]
    slots = ["name", *values, "phone"]
    ontology = {
        "type": "shops",
        "informable": {slot: list(listed) for slot, listed in values.items()} | {"name": [row[0] for row in rows]},
        "system_requestable": list(values),
        "requestable": list(slots),
    }
    if change:
        change(ontology)
    (directory / "shops-rules.json").write_text(json.dumps(ontology))
    path = directory / "shops-dbase.db"
    with closing(sqlite3.connect(path, autocommit=True)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"CREATE TABLE shops ({', '.join(slots)})")
        database.executemany(f"INSERT INTO shops VALUES ({', '.join('?' * len(slots))})", rows)
        database.executescript(sql)
    return path


@pytest.fixture
def run_domain(dialgym):
    def run(directory, *flags, setting="env3"):
        arguments = ("run", "--task", f"shops/{setting}", "--policy", "handcrafted", "--test", 100, *flags)
        return dialgym.json(*arguments, DIALGYM_DATA=directory)

    return run


EQUIVALENT_ONTOLOGIES = {
    "no_type": lambda ontology: ontology.pop("type"),
    "name_is_system_requestable": lambda ontology: ontology["system_requestable"].insert(0, "name"),
    "listed_markers": lambda ontology: ontology["informable"]["area"].extend(["Not Available", "dontcare", "", None]),
    "listed_name_none": lambda ontology: ontology["informable"]["name"].append("none"),
    "duplicate_value": lambda ontology: ontology["informable"]["area"].append(" East"),
    "duplicate_slots": lambda ontology: [ontology[key].append("Area") for key in ("requestable", "system_requestable")],
    "name_is_not_informable": lambda ontology: ontology["informable"].pop("name"),
    "empty_value_list": lambda ontology: ontology["informable"]["kind"].clear(),
    "other_categories": lambda ontology: ontology.update(method=["none", "byconstraints"], discourseAct=["ack", "bye"]),
}


@pytest.mark.parametrize("variant", EQUIVALENT_ONTOLOGIES)
def test_equivalent_ontology_gives_the_same_transcripts(run_domain, tmp_path, variant):
    for name, change in (("plain", None), ("variant", EQUIVALENT_ONTOLOGIES[variant])):
        write_domain(tmp_path / name, change=change)
        run_domain(tmp_path / name, "--transcript", f"{name}.jsonl")
    assert (tmp_path / "variant.jsonl").read_text() == (tmp_path / "plain.jsonl").read_text()


RUNNABLE_DOMAINS = {
    "two_constraints": {"values": {slot: VALUES[slot] for slot in ("area", "kind")}},
    "one_constraint": {"values": {"area": VALUES["area"]}},
    "only_name_and_one_constraint": {"values": {"area": VALUES["area"]}, "change": lambda o: o.pop("requestable")},
    "many_matches": {"values": {slot: VALUES[slot] for slot in ("area", "kind")}, "copies": 5},
    "slot_named_type": {"values": {"type": ["bank", "none"], "area": VALUES["area"]}},
    "slots_not_requestable": {"change": lambda ontology: ontology.update(requestable=["phone"])},
    "constraint_not_informable": {"change": lambda ontology: ontology["informable"].pop("kind")},
    "informable_not_constraint": {"change": lambda ontology: ontology["system_requestable"].remove("kind")},
    "unknown_cells": {"sql": "UPDATE shops SET size = iif(rowid = 1, NULL, 'dontcare') WHERE rowid < 3"},
    "empty_column": {"change": lambda o: o["informable"]["size"].clear(), "sql": "UPDATE shops SET size = NULL"},
    "other_table_name": {"sql": """ALTER TABLE shops RENAME TO "a ""shop"" list"; CREATE TABLE notes (name)"""},
}


@pytest.mark.parametrize("variant", RUNNABLE_DOMAINS)
def test_expert_succeeds_on_domain_variant(run_domain, tmp_path, variant):
    write_domain(tmp_path / "data", **RUNNABLE_DOMAINS[variant])
    assert run_domain(tmp_path / "data", setting="env1")["test"]["success"] > 0.9
    for setting in ("env6", "ser15"):
        assert run_domain(tmp_path / "data", setting=setting)["test"]["success"] > 0.7


@pytest.mark.parametrize("is_symlink", [False, True])
def test_checksums_cover_the_write_ahead_log(run_domain, tmp_path, is_symlink):
    path = write_domain(tmp_path / "data", sql="PRAGMA journal_mode = WAL")
    if is_symlink:
        path = path.rename(tmp_path / "target.db")
        (tmp_path / "data/shops-dbase.db").symlink_to(path)
    checksums = [run_domain(tmp_path / "data")["data"]]
    main_file = path.read_bytes()
    with closing(sqlite3.connect(path, autocommit=True)) as writer:
        for area in ("north", "west"):
            writer.execute("UPDATE shops SET area = ? WHERE rowid = 1", [area])
            checksums.append(run_domain(tmp_path / "data")["data"])
        assert path.read_bytes() == main_file
        assert run_domain(tmp_path / "data")["data"] == checksums[-1]
    assert checksums[0] != checksums[1] != checksums[2]


def test_closed_wal_database_is_read_without_writing_to_its_directory(run_domain, tmp_path):
    directory = tmp_path / "50% ?#"
    write_domain(directory, sql="PRAGMA journal_mode = WAL")
    assert set(run_domain(directory)["data"]) == {"shops-rules.json", "shops-dbase.db"}
    assert {path.name for path in directory.iterdir()} == {"shops-rules.json", "shops-dbase.db"}


def test_hot_journal_is_an_error(dialgym, tmp_path):
    with closing(sqlite3.connect(write_domain(tmp_path / "data"), autocommit=True)) as writer:
        # The small cache spills uncommitted pages into the main file.
        writer.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE shops SET phone = hex(zeroblob(2000))")
        shutil.copytree(tmp_path / "data", tmp_path / "crashed")
    message = dialgym.error("describe", "shops/env1", DIALGYM_DATA=tmp_path / "crashed")
    assert "shops-dbase.db-journal holds an interrupted transaction" in message
