"""`dialgym data import domain` on CSV files."""

import csv
import random
import re
import shlex
import unicodedata

import pytest
from tables import BODY, HEADER, ROOT, ROWS, TEXT, format_csv, replace_cell


def test_the_manuals_commands_make_a_task_that_can_be_learned(importer, dialgym, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = re.search(r"```sh\n(dialgym data import domain.*?)```", (ROOT / "docs/tasks.md").read_text(), re.DOTALL)[1]
    importing, running = (shlex.split(line)[1:] for line in script.splitlines())
    assert re.search(r"Price range +price_range +constraint +3 +0", dialgym(*importing).stdout)
    assert dialgym.json(*running)["test"]["success"] > 0.85
    ontology = importer.read_ontology()
    assert ontology["system_requestable"] == ["area", "price_range", "stars", "parking"]
    assert ontology["requestable"] == ["name", "area", "price_range", "stars", "parking", "phone", "address"]
    assert ontology["informable"]["area"] == ["centre", "north", "south", "île verte"]
    assert importer.read_rows() == [(*(cell.lower() or None for cell in row[:5]), *row[5:]) for row in BODY]


EQUIVALENT_CSV = {
    "byte-order mark": "\ufeff" + TEXT,
    "windows line ends": format_csv(ROWS),
    "old mac line ends": format_csv(ROWS, lineterminator="\r"),
    "no last line end": TEXT.rstrip(),
    "semicolons": format_csv(ROWS, delimiter=";"),
    "a line that names the separator": "sep=;\n" + format_csv(ROWS, delimiter=";"),
    "tabs": format_csv(ROWS, delimiter="\t"),
    "all quoted": format_csv(ROWS, quoting=csv.QUOTE_ALL),
    "blank lines": "\n  \n" + TEXT.replace("\n", "\n\n,,,,,,\n"),
    "title and footer": "Hotels, inns, lodges\n" + format_csv([*ROWS, ["Source: a survey"]], delimiter=";"),
    "a row of totals": TEXT + "Total,,,83,,,\n",
    "a spreadsheet's error": TEXT.replace(",,", ",#DIV/0!,"),
    "spaces": re.sub(r",(?! )", " ,  ", TEXT).replace(" Inn", "\u00a0 Inn"),
    "letter case": format_csv([[cell.upper() for cell in row[:5]] + row[5:] for row in ROWS]),
    "decomposed accents": unicodedata.normalize("NFD", TEXT),
    "empty columns": format_csv([["", *row, "", ""] for row in ROWS]),
    "an index without a header": format_csv([[index or "", *row] for index, row in enumerate(ROWS)]),
    "two files joined": TEXT + "\ufeff" + TEXT,
    "a line break in a cell": TEXT.replace(", Elm Road", ",\r\nElm Road"),
    "unknown, spelled out": TEXT.replace(",,", ",N/A,"),
}


@pytest.mark.parametrize("variant", EQUIVALENT_CSV)
def test_an_equivalent_csv_file_gives_the_same_files(importer, variant):
    importer(TEXT)
    expected = importer.read_files()
    importer(EQUIVALENT_CSV[variant])  # Fails if the files differ.
    assert importer.read_files() == expected


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_another_encoding_must_be_named(importer, encoding):
    importer(TEXT)
    assert f"--encoding {encoding}" in importer(TEXT.encode(encoding), status=2).stderr
    importer(TEXT.encode(encoding), "--encoding", encoding)


@pytest.mark.parametrize("seed", range(8))
def test_any_text_stays_text(importer, dialgym, seed):
    rng = random.Random(seed)
    pieces = ["'", '"', ",", ";", "|", "\\", ")", "--", "%s", "{}", "=", "é", "猫", "😀", "007", "1e3", "drop table x"]

    def make_word(number):
        return "".join(rng.choices(pieces, k=3)) + str(number)

    values = [make_word(number) for number in range(3)]
    rows = [(make_word(row), *rng.choices(values, k=3), rng.choice(pieces) + "x") for row in range(40)]
    header = ["name", 'a"); DROP TABLE entities; --', "select", "größe (m²)", "notes"]
    importer(format_csv([header, *rows], delimiter=rng.choice(",;\t")))
    assert importer.read_rows() == rows
    assert importer.read_ontology()["system_requestable"] == ["a_drop_table_entities", "select", "größe_m2"]
    dialgym("run", "--task", "hotels/env3", "--policy", "handcrafted", "--test", 20, "--transcript", "t.jsonl")
    assert len(dialgym("replay", "t.jsonl", "--task", "hotels/env3").stdout.splitlines()) == 20


def test_columns_are_chosen_by_header_and_content(importer):
    rows = [[number, f"{number % 15} euro", f"CB{number % 4}", *row] for number, row in enumerate(BODY)]
    importer(format_csv([["ID", "Cost", "Postcode", "Hotel", "Type", *HEADER[2:]], *rows]), file="Mes hôtels (2).csv")
    ontology = importer.read_ontology("Mes-hotels-2")
    assert ontology["requestable"][:5] == ["id", "cost", "postcode", "name", "entity_type"]
    assert ontology["system_requestable"] == ["entity_type", "price_range", "stars", "parking"]


def test_options_override_the_choice(importer, dialgym):
    options = ["--name-column", "phone", "--constraints", "Price range,STARS,area", "--ignore", "parking,Address"]
    assert "DIALGYM_DATA=" in importer(TEXT, *options, "--name", "inns", "--to", "my data").stderr
    slots = dialgym.json("describe", "inns/env3", DIALGYM_DATA="my data")["action_names"]
    assert sorted(name for name in slots if "request_" in name) == [
        "request_area",
        "request_price_range",
        "request_stars",
    ]
    importer.output_directory = importer.working_directory / "my data/pydial"
    assert importer.read_ontology("inns")["requestable"] == ["entity_name", "area", "price_range", "stars", "name"]


def test_duplicate_names_are_kept_and_skipped_or_padded_rows_are_reported(importer):
    process = importer(format_csv([*ROWS, BODY[0], [BODY[0][0], "south", "cheap", "2", "no"], ["The end"]]))
    for note in (
        "duplicate of an earlier row: line 32",
        "last cells are unknown: line 33",
        "a footer or a repeated header: line 34",
    ):
        assert note in process.stderr
    assert importer.read_rows()[30:] == [("elm house", "south", "cheap", "2", "no", None, None)]


@pytest.mark.parametrize(("column", "text"), [(2, "cheap."), (3, "4.0"), (3, "\uff14"), (3, "\uff14\uff0e\uff10")])
def test_similar_values_are_reported(importer, column, text):
    assert importer(TEXT, "--name", "clean").stderr == ""
    assert f"and '{text}' count as two values" in importer(replace_cell(1, column, text)).stderr


def test_a_detail_column_used_as_the_name_is_reported(importer):
    assert "--name-column" in importer(format_csv([HEADER, *(["", *row[1:]] for row in BODY)])).stderr


def format_uniform_table(count):
    return format_csv(
        [["name", "a", "b", "c"], *([f"n{row}", row % 2, row // 2 % 2, row // 4 % 2] for row in range(count))]
    )


INVALID_INPUTS = {
    "has no header": ("", []),
    "has no rows": (format_csv([HEADER]), []),
    "line 1: invalid utf-8 text": (b"\xff\x03\x04", []),
    "a NUL byte": (TEXT + "\0", []),
    "line 31: a cell begins with a quote": (TEXT[:-5], []),
    "line 2: the row has 8 cells, and the header 7": (TEXT.replace('"', "", 2), []),
    "line 4: the cell in column 'Name' is missing": (replace_cell(3, 0, ""), []),
    "line 4: the cell in column 'Name' is over the limit of 128": (replace_cell(3, 0, "x" * 129), []),
    "line 4: the cell in column 'Area' is 'DontCare'": (replace_cell(3, 1, "DontCare"), []),
    "over the limit of 4096 bytes": (replace_cell(3, 6, "x" * 4097), []),
    "two columns make the slot 'area'": (replace_cell(0, 2, "AREA"), []),
    "no column can be a constraint": (TEXT, ["--ignore", "area,stars,price range,parking,address"]),
    "no column identifies the rows": (TEXT, ["--ignore", "name,phone,address"]),
    "no goal can be drawn": (format_uniform_table(100), []),
    "limit of 50000 rows": (format_uniform_table(50_001), []),
    "limit of 1000 columns": (TEXT + "," * 2000, []),
    "limit of 32 MB": (b" " * (33 << 20), []),
    "did you mean 'stars'": (TEXT, ["--constraints", "area,parking,strs"]),
    "takes 1 to 24 columns, got 25": (
        format_csv([["name", *range(25)], *([f"n{row}"] + [row % 2] * 25 for row in range(4))]),
        ["--constraints", ",".join(map(str, range(25)))],
    ),
    "name the column 'area' twice": (TEXT, ["--ignore", "area", "--name-column", "area"]),
    "unknown encoding": (TEXT, ["--encoding", "morse"]),
    "invalid domain name 'a/b'": (TEXT, ["--name", "a/b"]),
    "has tasks named demo/": (TEXT, ["--name", "demo"]),
    "has tasks named cr/": (TEXT, ["--name", "cr"]),
}


@pytest.mark.parametrize("message", INVALID_INPUTS)
def test_an_error_names_its_cause_and_writes_nothing(importer, message):
    content, options = INVALID_INPUTS[message]
    assert message in importer(content, *options, status=2).stderr
    assert importer.read_files() == {}


def test_other_data_is_never_lost_or_hidden(importer, tmp_path, monkeypatch):
    importer(TEXT)
    first = importer.read_files()
    changed = replace_cell(1, 5, "another phone")
    assert "--replace" in importer(changed, status=2).stderr
    importer(format_uniform_table(100), "--replace", status=2)
    assert importer.read_files() == first
    importer(changed, "--replace")
    assert {name: importer.read_files()[f"{name}.old"] for name in first} == first
    assert importer.read_rows()[0][5] == "another phone"

    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/inns-rules.json").touch()
    monkeypatch.setenv("DIALGYM_DATA", str(tmp_path / "theirs"))
    assert "theirs/inns-rules.json exists" in importer(TEXT, "--name", "inns", "--replace", status=2).stderr
    assert "pydial/hotels-rules.json exists" in importer(TEXT, "--to", "theirs", status=2).stderr


def test_importing_again_restores_a_missing_file(importer):
    importer(TEXT)
    expected = importer.read_files()
    (importer.output_directory / "hotels-dbase.db").unlink()
    importer(TEXT)
    assert importer.read_files() == expected


@pytest.mark.parametrize("slots", [["area"], ["area", "stars"]], ids=str)
def test_a_table_with_fewer_than_three_constraint_columns_makes_a_task(importer, dialgym, slots):
    indexes = [HEADER.index(header.title()) for header in ["name", *slots, "phone"]]
    importer(format_csv([[row[index] for index in indexes] for row in ROWS]))
    assert importer.read_ontology()["system_requestable"] == slots
    assert dialgym.json("run", "--task", "hotels/env1", "--policy", "handcrafted")["test"]["success"] > 0.9
