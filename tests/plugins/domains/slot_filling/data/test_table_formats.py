"""`dialgym data import domain` on JSON, SQLite and unsupported formats."""

import gzip
import io
import json
import math
import sqlite3
import unicodedata
import zipfile
from contextlib import closing

import pytest
from tables import BODY, HEADER, TEXT

RECORDS = [
    {key: int(cell) if cell.isdigit() else cell or None for key, cell in zip(HEADER, row, strict=True)} for row in BODY
]


def map_values(function):
    return [{key: function(value) for key, value in record.items()} for record in RECORDS]


EQUIVALENT_JSON = {
    "list": json.dumps(RECORDS),
    "windows": "\ufeff" + json.dumps(RECORDS, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
    "lines": "\n" + "\n\n".join(map(json.dumps, RECORDS)),
    "wrapped": json.dumps({"count": 30, "tags": ["a"], "data": {"hotels": RECORDS}}, indent=1),
    "missing keys": json.dumps([{key: value for key, value in record.items() if value} for record in RECORDS]),
    "reordered keys": json.dumps([RECORDS[0], *(dict(reversed(record.items())) for record in RECORDS[1:])]),
    "floats and NaN": json.dumps(
        map_values(lambda value: value if isinstance(value, str) else (value or math.nan) * 1.0)
    ),
    "lists of one": json.dumps(map_values(lambda value: [value])),
    "decomposed": json.dumps(json.loads(unicodedata.normalize("NFD", json.dumps(RECORDS, ensure_ascii=False)))),
}


@pytest.mark.parametrize("variant", EQUIVALENT_JSON)
def test_json_gives_the_same_files_as_csv(importer, variant):
    importer(EQUIVALENT_JSON[variant], file="hotels.txt")
    files = importer.read_files()
    importer(TEXT, "--replace")
    assert importer.read_files() == files


def test_nested_and_typed_json_values(importer):
    extra = {"id": 10**20, "rate": 100000.0, "note": 'a "NaN" \\', "owner": {"email": "x"}}
    records = [
        record | extra | {"location": [52.2, index % 2], "rooms": {"wifi": index % 2 == 0}}
        for index, record in enumerate(RECORDS)
    ]
    importer(json.dumps(records), "--ignore", "owner", file="hotels.json")
    assert importer.read_ontology()["system_requestable"] == ["area", "price_range", "stars", "parking", "rooms_wifi"]
    assert importer.read_rows()[1][7:] == (str(10**20), "100000", 'a "NaN" \\', "52.2, 1", "false")


def test_one_of_several_json_lists_must_be_chosen(importer):
    text = json.dumps({"owners": [{"name": "x"}], "hotels": RECORDS})
    assert "--table: owners, hotels" in importer(text, status=2).stderr
    assert "has no list 'inns'" in importer(text, "--table", "inns", status=2).stderr
    assert "does not apply" in importer(json.dumps(RECORDS), "--table", "inns", status=2).stderr
    assert "expected a list of records" in importer('"{}"', file="a.json", status=2).stderr
    importer(text, "--table", "hotels")
    assert len(importer.read_rows()) == len(BODY)


INVALID_JSON = {
    "parse error at line 20": "\n".join(json.dumps(RECORDS, indent=1).splitlines()[:20]),
    "line 3 is not valid JSON": '{"a": 1}\n{"a": 2}\n{"a": ',
    "record 2: expected an object": json.dumps([RECORDS[0], [1, 2]]),
    "record 1: duplicate key 'a'": '[{"a": 1, "a": 2}]',
    "record 2: the cell in column 'Name' is missing": json.dumps([RECORDS[0], {"Area": "north"}, *RECORDS[1:]]),
    "has no records": "[]",
    "has no list of records": json.dumps({"name": {"0": "Elm Inn"}}),
    "nested more than": "[" * 100_000,
    "limit of 1000 columns": json.dumps([{f"key {index}": 1} for index in range(1001)]),
    "records times distinct keys": json.dumps([dict.fromkeys(map(str, range(1000)), 1), *[{"0": 1}] * 9000]),
}


@pytest.mark.parametrize("message", INVALID_JSON)
def test_invalid_json_is_rejected_with_its_location(importer, message):
    assert message in importer(INVALID_JSON[message], status=2).stderr
    assert importer.read_files() == {}


@pytest.mark.parametrize("text", ["", "// A comment\n" + json.dumps(RECORDS)], ids=["empty", "comment"])
def test_a_malformed_json_file_is_not_read_as_csv(importer, text):
    assert "not valid JSON: parse error at line 1" in importer(text, file="hotels.json", status=2).stderr


def test_a_csv_header_may_begin_with_a_bracket(importer):
    importer(TEXT.replace("Name", "[Name]", 1))
    assert len(importer.read_rows()) == len(BODY)


@pytest.fixture
def database(tmp_path):
    """An open database in WAL mode, whose rows are all in the log."""
    with closing(sqlite3.connect(tmp_path / "hotels.dat", isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        columns = ", ".join(f'"{header}" {"REAL" if header == "Stars" else "TEXT"}' for header in HEADER)
        connection.execute(f'CREATE TABLE "my ""inns""" ({columns})')
        connection.executemany(
            'INSERT INTO "my ""inns""" VALUES (?, ?, ?, ?, ?, ?, ?)', [tuple(record.values()) for record in RECORDS]
        )
        yield connection


def test_sqlite_with_a_write_ahead_log_gives_the_same_files_as_csv(importer, database, tmp_path):
    assert b"Elm House" not in (tmp_path / "hotels.dat").read_bytes()
    importer(None, file="hotels.dat")
    files = importer.read_files()
    importer(TEXT, "--replace")
    assert importer.read_files() == files


def test_one_of_several_sqlite_tables_must_be_chosen(importer, database):
    database.execute("CREATE TABLE owners (name)")
    database.execute('CREATE VIEW photos AS SELECT *, x\'ff00\' AS photo FROM "my ""inns"""')
    assert (
        'has 2 tables; choose one with --table: my "inns", owners' in importer(None, file="hotels.dat", status=2).stderr
    )
    assert "'owners' has no rows" in importer(None, "--table", "owners", file="hotels.dat", status=2).stderr
    assert "BLOB cells are unknown" in importer(None, "--table", "Photos", file="hotels.dat").stderr
    assert [len(row) for row in importer.read_rows()] == [len(HEADER)] * len(BODY)


def test_a_truncated_sqlite_file_is_rejected(importer, database, tmp_path):
    database.close()
    content = (tmp_path / "hotels.dat").read_bytes()
    assert "truncated" in importer(content[:-10], status=2).stderr
    assert "cannot read the SQLite database" in importer(content[:50], status=2).stderr


def make_zip(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


UNSUPPORTED = {
    "Excel workbook (xlsx)": make_zip({"[Content_Types].xml": "", "xl/workbook.xml": ""}),
    "OpenDocument spreadsheet (ods)": make_zip({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}),
    "zip archive": make_zip({"hotels.csv": TEXT}),
    "workbook (xls)": bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504),
    "Parquet": b"PAR1\x15\x04\x15\x00PAR1",
    "Feather": b"ARROW1\0\0",
    "gzip": gzip.compress(TEXT.encode()),
    "HTML": b"\r\n<HTML><table><tr><td>a,b,c",
}


@pytest.mark.parametrize("format_name", UNSUPPORTED)
def test_an_unsupported_format_is_named_whatever_the_extension(importer, format_name):
    stderr = importer(UNSUPPORTED[format_name], file="hotels.csv", status=2).stderr
    assert format_name in stderr and "only CSV, JSON and SQLite" in stderr
