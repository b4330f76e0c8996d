"""Markers of unknown values in an imported table."""

import pytest
from tables import BODY, HEADER, format_csv, replace_cell

MARKERS = {
    "punctuation": ["?", "??", "???", "\uff1f", "¿?", "(?)", "-", "--", "\u2013", "—", ".", "...", "…", "_", "/", "[]"],
    "literals": ["N/A", "n.a.", "NA", "na", "<NA>", "NaN", "-nan", "NaT", "NULL", "(null)", "\\N", "-1.#IND"],
    "words": ["Unknown", "(blank)", "TBD", "Not Available", "not specified", "- n/a -", "k.A.", "不明"],
    "excel": ["#NULL!", "#SPILL!", "#CALC!", "#FIELD!", "#BUSY!", "#NAME?", "#DIV/0!", "#GETTING_DATA", "#######"],
    "other programs": ["Err:502", "Fehler:509", "#ERROR!", "#ERROR", "#N/A N/A", "#value!", "#n/a", "#Deleted"],
    "localized": [
        "#NV",
        "#WERT!",
        "#¡VALOR!",
        "#¿NOMBRE?",
        "#\u041d/\u0414",
        "#ЗНАЧ!",
        "#N/D",
        "#N/B",
        "#ÜBERLAUF!",
        "#YOK",
    ],
}
VALUES = ["#1", "C#", "#FFF", "#ff00aa", "#vegan", "#wow!", "none", "Nan", "Na", "$$", "***", "A-", "room:502", "why?"]


def format_table_with_areas(areas):
    rows = [[f"inn {index}", area, *BODY[index % len(BODY)][2:]] for index, area in enumerate(areas)]
    return format_csv([HEADER, *BODY, *rows])


def read_added_areas(importer):
    return [row[1] for row in importer.read_rows()[len(BODY) :]]


@pytest.mark.parametrize("kind", MARKERS)
def test_a_marker_is_an_unknown_value_and_is_reported(importer, kind):
    stderr = importer(format_table_with_areas(MARKERS[kind])).stderr
    assert importer.read_ontology()["informable"]["area"] == ["centre", "north", "south", "île verte"]
    assert read_added_areas(importer) == [None] * len(MARKERS[kind])
    assert "in column 'Area', read as unknown" in stderr
    assert [marker for marker in MARKERS[kind] if f"'{marker}'" not in stderr] == []


def test_a_real_value_that_resembles_a_marker_is_kept(importer):
    importer(format_table_with_areas(VALUES))
    assert read_added_areas(importer) == [value.lower() for value in VALUES]


@pytest.mark.parametrize("areas", [["NA", "EU"], ["-", "+"], ["#VEGAN"], ["-999"]], ids=str)
def test_an_ambiguous_value_is_kept_and_reported(importer, areas):
    assert f"kept as values: '{areas[0]}'" in importer(format_table_with_areas(areas)).stderr
    assert read_added_areas(importer) == [area.lower() for area in areas]


def test_options_override_the_markers(importer):
    importer(format_table_with_areas(["-999", "Ask", "Unknown", "?"]), "--unknown=-999,ask", "--keep", "unknown")
    assert read_added_areas(importer) == [None, None, "unknown", None]


def test_a_name_may_be_a_marker_word_but_not_an_error(importer):
    assert "line 4: the cell in column 'Name' is '#REF!'" in importer(replace_cell(3, 0, "#REF!"), status=2).stderr
    importer(replace_cell(3, 0, "Missing"))
    assert importer.read_rows()[2][0] == "missing"
