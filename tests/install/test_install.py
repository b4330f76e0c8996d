"""`./dev install` and `./dev package`."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from certificates import assert_bundled_certificates_used

pytestmark = pytest.mark.heavy

DEMO = ["run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 500, "--threads", 1]


def list_binaries(prefix):
    return [prefix / "bin/dialgym", *prefix.glob("lib/dialgym/**/*.so")]


def assert_installation_complete(prefix, dialgym, run_isolated):
    """The dialgym in `prefix` has the plugins and results of the built one, and no absolute RPATH."""
    program = prefix / "bin/dialgym"
    assert "No problems found" in run_isolated(program, "doctor")
    assert run_isolated(program, "list") == dialgym("list", DIALGYM_DATA="").stdout
    for encoder in {"sorted", "aae"} & set(run_isolated(program, "list", "encoders").split()):
        run_isolated(program, *DEMO, "--encoder", encoder, "--out", f"runs/{encoder}")
        result = json.loads((dialgym.directory / f"runs/{encoder}/result.json").read_text())
        assert result["test"]["reward"] == dialgym.json(*DEMO, "--encoder", encoder)["test"]["reward"]
    run_isolated(program, "report", "runs", "--out", "board")
    paths = re.findall(r"R(?:UN)?PATH +(.*)", run_isolated(shutil.which("objdump"), "-p", *list_binaries(prefix)))
    assert len(paths) == len(list_binaries(prefix))
    assert [path for path in ":".join(paths).split(":") if not path.startswith("$ORIGIN/")] == []


def test_installation_is_self_contained_and_relocatable(root, dialgym, run_isolated, tmp_path):
    subprocess.run([root / "dev", "install", "original prefix"], cwd=tmp_path, check=True)
    prefix = (tmp_path / "original prefix").rename(tmp_path / "moved prefix")
    try:
        assert_installation_complete(prefix, dialgym, run_isolated)
        libraries = re.findall(r"=> (.*?)(?: \(0x.*)?$", run_isolated("ldd", *list_binaries(prefix)), re.MULTILINE)
        outside = {Path(path).name for path in libraries if not path.startswith(str(prefix))}
        assert [name for name in outside if not re.match(r"lib(c|m|dl|rt|pthread|resolv|mvec|util)\.so", name)] == []
        assert_bundled_certificates_used(functools.partial(run_isolated, prefix / "bin/dialgym"), prefix, tmp_path)
        for file in prefix.glob("share/cmake/dialgym/*"):
            assert str(root) not in file.read_text()
    finally:
        shutil.rmtree(prefix)  # A gigabyte, which pytest would keep.


def test_install_rejects_an_unusable_prefix(root, tmp_path):
    (tmp_path / "file").touch()
    for arguments, message in [([], "usage"), (["--prefix=x"], "usage"), (["file/x"], "cannot write to")]:
        completed = subprocess.run([root / "dev", "install", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert (completed.returncode, message in completed.stderr) == (2, True)


def test_packages_contain_the_product(root, tools, dialgym, run_isolated, tmp_path):
    # The recipe's own test would download LibTorch.
    command = [root / "dev", "package", "--test=skip", "--package-format=conda:1"]
    subprocess.run(command, env=os.environ | {"DIALGYM_DIST": str(tmp_path / "dist")}, check=True)
    assert len(list(tmp_path.glob("dist/*-manylinux*.whl"))) == 1
    version = dialgym("--version").stdout.split()[1]
    assert (tmp_path / "dist/noarch/repodata.json").exists()  # Without it, a directory is not a channel.
    [(package, index)] = json.loads((tmp_path / "dist/linux-64/repodata.json").read_text())["packages.conda"].items()
    assert index["version"] == version
    prefix = tmp_path / "conda"
    run_isolated(tools / "bin/rattler-build", "package", "extract", f"dist/linux-64/{package}", "--dest", prefix)

    # Replaces the solver: links the libraries of the declared packages, and of theirs, from the environment.
    installed = (json.loads(file.read_text()) for file in Path(sys.prefix).glob("conda-meta/*.json"))
    records = {record["name"]: record for record in installed}
    pending = list(index["depends"])
    while pending:
        if record := records.pop(re.match(r"[\w.+-]+", pending.pop())[0], None):
            pending += record["depends"]
            for file in filter(re.compile(r"lib/[^/]+\.so[.\d]*$").match, record["files"]):
                if not (prefix / file).is_symlink():
                    (prefix / file).symlink_to(f"{sys.prefix}/{file}")
    assert_installation_complete(prefix, dialgym, run_isolated)
