import json
import sqlite3
from contextlib import closing

import pytest


class Importer:
    """Runs `dialgym data import domain`, and reads its output with Python's own json and sqlite3."""

    def __init__(self, dialgym, working_directory):
        self.dialgym, self.working_directory = dialgym, working_directory
        self.output_directory = working_directory / "xdg/dialgym/pydial"

    def __call__(self, content, *options, file="hotels.csv", status=0):
        """With `content` None, `file` exists already."""
        if content is not None:
            (self.working_directory / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.dialgym("data", "import", "domain", file, *options, status=status)

    def read_ontology(self, name="hotels"):
        return json.loads((self.output_directory / f"{name}-rules.json").read_text())

    def read_rows(self, name="hotels"):
        with closing(sqlite3.connect(self.output_directory / f"{name}-dbase.db")) as database:
            return database.execute("SELECT * FROM entities").fetchall()

    def read_files(self):
        paths = self.output_directory.glob("*")
        return {path.name: path.read_bytes() for path in paths if not path.name.endswith("lock")}


@pytest.fixture
def importer(dialgym, tmp_path, monkeypatch):
    monkeypatch.delenv("DIALGYM_DATA", raising=False)
    return Importer(dialgym, tmp_path)
