"""Writes suite files and loads their results."""

import json

from results import strip_timings


def write_suite(directory, extra="", **keys):
    """Writes a small suite.toml that ends with the text `extra`. A key whose value is None is omitted."""
    keys = {"tasks": ["demo/env1"], "policies": ["gp-sarsa"], "seeds": [1, 2], "train": 50, "test": 20} | keys
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value is not None]
    (directory / "suite.toml").write_text("".join(lines) + extra)
    return directory / "suite.toml"


def load_results(directory):
    """Returns the results outside hidden directories, by run name and without timings."""
    return {
        str(file.parent.relative_to(directory)): strip_timings(json.loads(file.read_text()))
        for file in directory.glob("[!.]*/**/result.json")
    }
