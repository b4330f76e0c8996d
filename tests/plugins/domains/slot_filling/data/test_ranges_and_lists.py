"""Imported tables with numeric columns, cells with several values, and a column named Type."""

import bisect
import collections
import json
import random
import re

import pytest
from tables import BODY, HEADER, format_csv

PRICES = [round(40 + 52.35 * (7 * index % 30), 2) for index in range(30)]
COLOURS = ["black", "red", "black; red", "Blue;black; BLACK", "blue", "n/a"] * 5


def add_column(header, cells):
    return format_csv([[*HEADER, header], *([*row, cell] for row, cell in zip(BODY, cells, strict=True))])


def read_last_column(importer):
    return [row[-1] for row in importer.read_rows()]


def format_european(price):
    return f"{price:,.2f}".translate(str.maketrans(",.", ".,"))


NUMBER_FORMATS = {
    "plain": str,
    "dollars": lambda price: f"${price:,.2f}" if price > 100 else str(price),
    "european": lambda price: format_european(price) + "\u00a0€",
    "spaces": lambda price: "EUR " + format_european(price).replace(".", "\u202f"),
    "swiss": lambda price: f"Fr. {price:,.2f}".replace(",", "'"),
    "area": lambda price: f"{price} m²",
    "plural": lambda price: f"{price} night" + "s" * (price > 100),
    "hyphen": lambda price: f"A-{price}",
    "exponent": lambda price: f"{price:e}",
}


@pytest.mark.parametrize("style", NUMBER_FORMATS)
def test_a_number_gets_the_label_of_its_range(importer, style):
    cells = ["n/a", *map(NUMBER_FORMATS[style], PRICES[1:])]
    importer(add_column("Cost", cells), "--ranges", f"cost=Low:{PRICES[1]}:mid:1200:high")
    labels = [["low", "mid", "high"][bisect.bisect_right([PRICES[1], 1200], price)] for price in PRICES[1:]]
    assert read_last_column(importer) == [None, *labels]
    ontology = importer.read_ontology()
    assert ontology["system_requestable"] == ["area", "price_range", "stars", "parking", "cost_range"]
    assert "cost" in ontology["requestable"] and "cost" not in ontology["informable"]


def test_users_search_by_ranges_and_request_the_number(importer, dialgym):
    table = add_column("Cost", PRICES)
    assert "--ranges cost" in importer(table, "--name", "plain").stderr
    importer(table, "--ranges", "Cost", "--constraints", "area,stars,cost")
    assert importer.read_ontology()["informable"]["cost_range"] == ["1000 or more", "500 to 1000", "under 500"]
    assert importer.read_ontology()["system_requestable"] == ["area", "stars", "cost_range"]
    assert dialgym.json("run", "--task", "hotels/env1", "--policy", "handcrafted")["test"]["success"] > 0.95


@pytest.mark.parametrize("seed", range(8))
def test_chosen_ranges_contain_their_numbers_and_are_balanced(importer, seed):
    generator = random.Random(seed)
    scale, has_ties = 10.0 ** generator.randint(-3, 6), seed % 2
    numbers = [scale * (generator.choice([-1, 0, 0, 0, 0, 3]) if has_ties else generator.gauss(1, 2)) for _ in BODY]
    importer(add_column("Cost", numbers), "--ranges", "cost", "--decimal", "point")
    labels = read_last_column(importer)
    for number, label in zip(numbers, labels, strict=True):
        lower, upper = label.replace("under", "-inf to").replace("or more", "to inf").split(" to ")
        assert float(lower) <= number < float(upper)
    row_counts = collections.Counter(labels).values()
    assert len(row_counts) >= 2 if has_ties else all(8 <= count <= 12 for count in row_counts)


INVALID_RANGES = {
    "line 3: 'free' in column 'Cost' is no number": ([1, "free", *PRICES[2:]], "cost"),
    "line 3: '2k' in column 'Cost' has another unit than '1'": ([1, "2k", *PRICES[2:]], "cost"),
    "line 3: '£2' in column 'Cost' has another unit than '$1'": (["$1", "£2", *PRICES[2:]], "cost"),
    "line 3: '2,5' in column 'Cost' is no number": (["1.5", "2,5", *PRICES[2:]], "cost"),
    "1200 with --decimal point, and 1.2 with --decimal comma": (["1,200", *range(29)], "cost"),
    "too few distinct numbers for 3 ranges": ([1, 2] * 15, "cost=a:b:c"),
    "too few distinct numbers for 2 ranges": ([""] * 30, "cost"),
    "plain number, not '$500'": (PRICES, "cost=$500:$1000"),
    "plain number, not '5k'": (PRICES, "cost=cheap:5k:dear"),
    "ascending order": (PRICES, "cost=100:50"),
    "expected bounds as in": (PRICES, "cost=cheap:50"),
    "a label is empty or occurs twice": (PRICES, "cost=a:50:A"),
    "did you mean 'cost'": (PRICES, "cots"),
    "names the column 'Cost' twice": (PRICES, "cost,Cost"),
}


@pytest.mark.parametrize("message", INVALID_RANGES)
def test_invalid_ranges_name_the_cause(importer, message):
    cells, ranges = INVALID_RANGES[message]
    assert message in importer(add_column("Cost", cells), "--ranges", ranges, status=2).stderr
    assert importer.read_files() == {}


@pytest.mark.parametrize(("mark", "label"), [("point", "10 or more"), ("comma", "under 10")])
def test_the_decimal_option_resolves_an_ambiguous_column(importer, mark, label):
    importer(add_column("Cost", ["1,200", *range(29)]), "--ranges", "cost=10", "--decimal", mark)
    assert read_last_column(importer)[0] == label


def read_colours(importer):
    colours = collections.defaultdict(list)
    for row in importer.read_rows():
        colours[row[0]].append(row[-1])
    return list(colours.values())


SPLIT_COLOURS = [["black"], ["red"], ["black", "red"], ["blue", "black"], ["blue"], [None]] * 5


def test_an_entity_matches_each_value_of_a_list(importer, dialgym):
    process = importer(add_column("Colour", COLOURS))
    assert "is split at ';'" in process.stderr and "30 entities" in process.stdout
    assert read_colours(importer) == SPLIT_COLOURS
    assert dialgym.json("run", "--task", "hotels/env1", "--policy", "handcrafted")["test"]["success"] > 0.95
    for colour in "black", "red":
        acts = [f"inform(colour={colour})", f'request(colour,name="{BODY[2][0]}")']
        turns = [{"system": "hello()", "nbest": [[act, 1]]} for act in acts]
        turns[-1]["action"] = "inform_byname"
        replayed = dialgym("replay", "-", "--task", "hotels/env2", stdin=json.dumps({"turns": turns})).stdout
        assert f'colour="{colour}"' in json.loads(replayed)["turns"][-1]["reply"]

    assert importer(None, "--no-split", "colour", "--replace").stderr.count("black; red") == 0
    assert "black; red" in importer.read_ontology()["informable"]["colour"]


@pytest.mark.parametrize("separator", [",", " /"])
def test_another_separator_is_reported_and_split_on_request(importer, separator):
    table = add_column("Colour", [cell.replace(";", separator) for cell in COLOURS])
    assert "is one value; with --split colour" in importer(table, "--name", "unsplit").stderr
    importer(table, "--split", "colour")
    assert read_colours(importer) == SPLIT_COLOURS


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["black, red", "blue, green", "red, blue"], "is one value; with --split colour"),
        (["black\nred", "red", "black"], "the lines of a cell are joined"),
        (["black; red", "red", "red, blue"], "'red, blue' is not split at ','"),
    ],
)
def test_no_list_silently_becomes_one_value(importer, cells, message):
    assert message in importer(add_column("Colour", cells * 10)).stderr


def test_a_list_that_pandas_wrote_is_split(importer):
    importer(add_column("Colour", [str(cell.split(";")) for cell in ["black", "black;red"] * 15]), "--split", "colour")
    assert read_colours(importer) == [["black"], ["black", "red"]] * 15


def test_a_json_list_that_is_a_constraint_is_split(importer):
    records = [
        dict(zip(HEADER, row, strict=True)) | {"Colour": cell.split(";")}
        for row, cell in zip(BODY, COLOURS, strict=True)
    ]
    importer(json.dumps(records), "--constraints", "area,stars,colour", file="hotels.json")
    assert read_colours(importer) == SPLIT_COLOURS


def test_too_many_combinations_are_rejected(importer):
    cell = ";".join(map(str, range(900)))
    table = format_csv([["name", "a", "b", "c"], ["x", cell, cell, cell], ["y", 1, 1, 1]])
    assert "line 2: with a row for each combination" in importer(table, "--split", "a,b,c", status=2).stderr
    assert "no cell of column 'Area'" in importer(add_column("Colour", COLOURS), "--split", "area", status=2).stderr


def replay_user_act(dialgym, act, status=0):
    transcript = json.dumps({"turns": [{"system": "hello()", "nbest": [[act, 1]]}]})
    process = dialgym("replay", "-", "--task", "hotels/env1", stdin=transcript, status=status)
    return process.stderr if status else json.loads(process.stdout)["turns"][0]["belief"]


def test_type_in_an_act_is_the_renamed_column(importer, dialgym):
    importer(add_column("Type", ["city", "beach", "hotels"] * 10))
    untracked = replay_user_act(dialgym, f"inform(type={importer.read_ontology()['type']})")
    for act in "inform(type=city)", "inform(type=hotels)", "inform(type=dontcare)", "request(type)":
        belief = replay_user_act(dialgym, act)
        assert belief == replay_user_act(dialgym, act.replace("type", "entity_type")) != untracked
    assert re.search("unknown value 'citty' of entity_type", replay_user_act(dialgym, "inform(type=citty)", status=2))

    importer(None, "--constraints", "area,stars,parking", "--replace")
    assert "can request but not search by" in replay_user_act(dialgym, "inform(type=city)", status=2)
