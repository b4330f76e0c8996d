"""pinned.txt holds what compiled plugins rely on, so its lines never change. Run as a program, this prints new ones."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

HEADERS = Path(__file__).parents[3] / "sdk/include/dialgym/abi"
PINNED = Path(__file__).with_name("pinned.txt")


def run_command(*command, source=None):
    return subprocess.run(command, input=source, check=True, stdout=subprocess.PIPE, text=True).stdout


def questions(declarations):
    """Each fact as a format for printf, and a number for the compiler to work out."""
    for node, following in zip(declarations, [*declarations[1:], {}], strict=True):
        name, kind, parts = node.get("name", ""), node["kind"], node.get("inner", [])
        struct = f"{node.get('tagUsed')} {name}"
        if kind == "RecordDecl" and not name:
            name = struct = following.get("name", "")  # Its typedef.
        if kind == "EnumDecl":
            yield from ((f"{part['name']} = %lld", part["name"]) for part in parts if "name" in part)
        elif kind == "RecordDecl" and name.startswith("dg_") and node.get("completeDefinition"):
            fields = {part["name"]: part["type"]["qualType"] for part in parts if part["kind"] == "FieldDecl"}
            # Only a struct that begins with its size may grow.
            if next(iter(fields)) != "size":
                yield f"{name} has {len(fields)} members in %lld bytes", f"sizeof({struct})"
            for field, spelled in fields.items():
                yield f"{name}.{field} at %lld: {spelled}", f"offsetof({struct}, {field})"
        elif kind in ("TypedefDecl", "FunctionDecl") and name.startswith(("dg_", "dialgym_")):
            spelled = node["type"]["qualType"]
            if spelled not in (f"struct {name}", f"union {name}"):
                yield f"{name}: {spelled}", "0"


def list_abi_facts(headers):
    includes = "".join(f'#include "{header}"\n' for header in sorted(headers.glob("*.h")))
    language = ["-std=c23", "-xc", "-"]
    tree = json.loads(run_command("clang", "-fsyntax-only", "-Xclang", "-ast-dump=json", *language, source=includes))
    prints = "".join(f'printf("{text}\\n", (long long){number});' for text, number in questions(tree["inner"]))
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "facts")
        run_command("gcc", "-o", program, *language, source=f"{includes}#include <stdio.h>\nint main() {{{prints}}}")
        facts = run_command(program).splitlines()
    macros = re.findall(r"^#define (DG_.*)", run_command("gcc", "-E", "-dM", *language, source=includes), re.MULTILINE)
    return facts + sorted(macros)


def differences(headers):
    """The pinned facts that no longer hold, and the facts that are not pinned."""
    facts, pinned = list_abi_facts(headers), PINNED.read_text().splitlines()
    return [fact for fact in pinned if fact not in facts], [fact for fact in facts if fact not in pinned]


def test_the_abi_is_as_pinned():
    broken, new = differences(HEADERS)
    assert broken == [], "plugins that are already built rely on these; add an extension in place of a change"
    assert new == [], f"pin these: ./dev exec python {__file__} >> {PINNED}"


@pytest.mark.parametrize(
    ("header", "old", "new", "broken", "unpinned"),
    [
        ("spec.h", "int32_t first, count;", "int32_t count, first;", "dg_group.first", "dg_group.first"),
        ("env.h", "uint64_t seed, dg_view", "uint32_t seed, dg_view", "functions.reset", "functions.reset"),
        ("env.h", "} dg_outcome;", "bool in_padding; } dg_outcome;", "dg_outcome has", "in_padding"),
        ("spec.h", "DG_GROUP_SUBSET,", "DG_GROUP_NEW, DG_GROUP_SUBSET,", "DG_GROUP_REALS", "DG_GROUP_NEW"),
        ("heard.h", "heard/1", "heard/2", "heard/1", "heard/2"),
        ("setup.h", "} dg_setup;", "int grown; } dg_setup;", None, "dg_setup.grown"),
        ("base.h", "enum { DG_NONE", "struct dg_new { int x; }; enum { DG_NONE", None, "dg_new.x"),
        ("base.h", "enum { DG_NONE", "typedef struct { int x; } dg_new; enum { DG_NONE", None, "dg_new.x"),
    ],
)
def test_a_layout_change_is_detected(tmp_path, header, old, new, broken, unpinned):
    headers = shutil.copytree(HEADERS, tmp_path / "abi")
    (headers / header).write_text((HEADERS / header).read_text().replace(old, new))
    lost, gained = ("\n".join(facts) for facts in differences(headers))
    assert broken in lost if broken else not lost
    assert unpinned in gained


if __name__ == "__main__":
    for fact in differences(HEADERS)[1]:
        print(fact)
