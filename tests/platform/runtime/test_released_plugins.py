"""Plugins that were built from the headers of the released commit go on working."""

import os
import subprocess

import pytest

RELEASED_COMMIT = "830321c"
SOURCES = {
    "domain": "sdk/templates/domain.cpp",
    "encoder": "sdk/templates/encoder.cpp",
    "policy": "sdk/templates/policy.cpp",
    "c-encoder": "examples/c-encoder/confidence.c",
}


@pytest.mark.heavy
@pytest.mark.parametrize("name", SOURCES)
def test_a_released_plugin_passes_every_check(dialgym, pytestconfig, tmp_path, name):
    archive = subprocess.check_output(
        ["git", "archive", RELEASED_COMMIT, "sdk", SOURCES[name]], cwd=pytestconfig.rootpath
    )
    subprocess.run(["tar", "--extract"], input=archive, cwd=tmp_path, check=True)
    compiler = [os.environ["CC"], "-std=c23"] if name == "c-encoder" else [os.environ["CXX"], "-std=c++23"]
    flags = ["-shared", "-fPIC", "-fvisibility=hidden", "-Isdk/include", "-Wl,--version-script=sdk/cmake/plugin.map"]
    subprocess.run(["ccache", *compiler, *flags, SOURCES[name], "-lm", "-o", "released.so"], cwd=tmp_path, check=True)
    assert "All checks passed" in dialgym("check", "./released.so").stdout
