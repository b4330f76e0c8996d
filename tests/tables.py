"""The example table of hotels, and CSV text made from it."""

import csv
import io
from pathlib import Path

ROOT = Path(__file__).parents[1]
TEXT = (ROOT / "examples/domain/hotels.csv").read_text()
ROWS = list(csv.reader(io.StringIO(TEXT)))
HEADER, BODY = ROWS[0], ROWS[1:]


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def replace_cell(row_index, column_index, text):
    rows = [list(cells) for cells in ROWS]
    rows[row_index][column_index] = text
    return format_csv(rows)
