import json
import shutil

import pytest
from mirror import serve_directory

RUN = ("run", "--task", "multiwoz/convlab3", "--policy", "handcrafted", "--test", 20)
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@pytest.fixture
def tree(convlab3, tmp_path):
    """A writable copy of ConvLab-3's data."""
    copy = shutil.copytree(convlab3, tmp_path / "tree", copy_function=shutil.copyfile)
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755)
    return copy


def test_get_gives_the_file_that_import_gives(dialgym, convlab3, multiwoz, tmp_path):
    with serve_directory(convlab3) as url:
        assert "10 files downloaded" in dialgym("data", "get", "multiwoz", "--from", url, "--to", "d").stderr
    assert (tmp_path / "d/multiwoz/data.tsv").read_bytes() == multiwoz.read_bytes()
    assert dialgym("data", "verify", "multiwoz", "--in", "d").stdout.startswith("ok")


def test_vocabularies_are_those_of_convlab(reference, multiwoz):
    records = [line.split("\t") for line in multiwoz.read_text().splitlines()]
    for kind, name in (("system_action", "sys_da_voc.txt"), ("user_action", "user_da_voc.txt")):
        expected = [json.loads(line) for line in (reference / "multiwoz" / name).read_text().splitlines()]
        assert [record[1:] for record in records if record[0] == kind] == expected
    assert sum(record[0] == "dialogue" for record in records) == 10_438


def test_a_windows_checkout_imports_from_its_data_directory(dialgym, tree, multiwoz, tmp_path):
    for path in tree.rglob("*.json"):
        path.write_bytes(BYTE_ORDER_MARK + path.read_bytes().replace(b"\n", b"\r\n"))
    dialgym("data", "import", "multiwoz", tree / "data", "--to", "d")
    assert (tmp_path / "d/multiwoz/data.tsv").read_bytes() == multiwoz.read_bytes()


@pytest.mark.parametrize("name", ["data/multiwoz/goal/new_goal_model.pkl", "data/multiwoz/db/hotel_db.json"])
def test_a_changed_or_missing_upstream_file_is_named(dialgym, tree, tmp_path, name):
    (tree / name).write_bytes((tree / name).read_bytes()[:-5])
    message = dialgym.error("data", "import", "multiwoz", tree, "--to", "d")
    assert f"{name} has the SHA-256" in message and "`dialgym data get multiwoz`" in message
    (tree / name).unlink()
    assert f"{name} is missing" in dialgym.error("data", "import", "multiwoz", tree, "--to", "d")
    assert not (tmp_path / "d/multiwoz/data.tsv").exists()


def test_missing_data_names_the_file_and_the_command(dialgym):
    for arguments in (RUN, ("data", "verify", "multiwoz")):
        message = dialgym.error(*arguments, DIALGYM_DATA="")
        assert "multiwoz/data.tsv" in message and "`dialgym data get multiwoz`" in message


@pytest.mark.parametrize(
    "damage",
    [lambda content: b"", lambda content: content[:100_000], lambda content: content.replace(b"cb12dp", b"cb12dq")],
    ids=["empty", "truncated", "edited"],
)
def test_damaged_data_names_the_file_and_the_command(dialgym, multiwoz, tmp_path, damage):
    path = tmp_path / "d/multiwoz/data.tsv"
    path.parent.mkdir(parents=True)
    path.write_bytes(damage(multiwoz.read_bytes()))
    for arguments in (RUN, ("data", "verify", "multiwoz")):
        message = dialgym.error(*arguments, DIALGYM_DATA=tmp_path / "d")
        assert str(path) in message and "`dialgym data get multiwoz`" in message
