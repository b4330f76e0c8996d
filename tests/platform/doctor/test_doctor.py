import re
import shutil
import subprocess

import pytest


def get_findings(completed, state):
    return "\n".join(re.findall(rf"^  {state} +(.*)", completed.stdout, re.MULTILINE))


def test_absent_data_is_not_a_problem(dialgym):
    completed = dialgym("doctor", DIALGYM_DATA="")
    assert completed.stdout.endswith("No problems found.\n")
    assert re.search("^sfr: .*`dialgym data get pydial`", get_findings(completed, "absent"), re.MULTILINE)
    ok_lines = get_findings(completed, "ok")
    assert "demo: built in" in ok_lines
    for kind in "domains", "encoders", "policies":
        for line in dialgym("list", kind).stdout.splitlines():
            assert re.search(rf"{kind}/.*\.so: .*\b{line.split()[0]}\b", ok_lines)
    assert "libzmq.so" in ok_lines
    assert "libsqlite3.so" in ok_lines


def test_data_is_opened(dialgym, data, tmp_path):
    assert f"sfr: {data}/pydial/SFRestaurants-rules.json" in get_findings(dialgym("doctor"), "ok")
    (tmp_path / "mine-rules.json").write_text("{")
    (tmp_path / "mine-dbase.db").touch()
    assert "mine-rules.json: is truncated" in get_findings(
        dialgym("doctor", status=1, DIALGYM_DATA=tmp_path), "PROBLEM"
    )


@pytest.mark.parametrize("variable", ["DIALGYM_DATA", "DIALGYM_PLUGIN_PATH"])
def test_variable_with_a_missing_path_is_a_problem(dialgym, variable):
    assert f"to fix it: correct {variable}" in dialgym("doctor", status=1, **{variable: "nowhere"}).stdout


def test_every_broken_plugin_is_reported(dialgym, build, tmp_path):
    (tmp_path / "text.so").write_text("not a library")
    shutil.copy(build / "lib/dialgym/encoders/sorted.so", tmp_path / "duplicate.so")
    for name, body in [("crash", "__builtin_trap();"), ("exit", "__builtin_exit(0);")]:
        source = f"void dialgym_entry() {{ {body} }}"
        subprocess.run(["gcc", "-shared", "-xc", "-", "-o", tmp_path / f"{name}.so"], input=source.encode(), check=True)
    completed = dialgym("doctor", status=1, DIALGYM_PLUGIN_PATH=f"{tmp_path}:{build}/mocks/future")
    problems = get_findings(completed, "PROBLEM")
    assert "crash.so cannot be loaded: it crashes" in problems
    assert "exit.so cannot be loaded: it calls exit" in problems
    assert "text.so is no dialgym plugin" in problems
    assert "future.so was built for ABI version" in problems
    assert completed.stdout.endswith("Problems found: 4.\n")
    assert "the encoder sorted is also in" in get_findings(completed, "note")


def test_executable_without_its_installation_is_a_problem(dialgym, tmp_path):
    (tmp_path / "bin").mkdir()
    original_path, dialgym.path = dialgym.path, shutil.copy(dialgym.path, tmp_path / "bin")
    completed = dialgym("doctor", status=1)
    assert "lib/dialgym/policies has no plugins" in get_findings(completed, "PROBLEM")
    assert "plotly.min.js is missing" in get_findings(completed, "PROBLEM")
    assert f"PATH resolves to another dialgym, {original_path}" in get_findings(completed, "note")
