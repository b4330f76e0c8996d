"""Plugins from other projects, compilers and standard libraries."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.heavy


@pytest.fixture
def installed(build, run_isolated, tmp_path):
    """Without its own copy of the libraries, which is large."""
    run_isolated(shutil.which("cmake"), "--install", build, "--prefix", tmp_path / "a prefix")
    return tmp_path / "a prefix"


def test_system_gcc_builds_a_plugin_against_an_installation(installed, run_isolated, cmake):
    path = os.pathsep.join(
        directory for directory in os.get_exec_path() if not Path(directory).is_relative_to(sys.prefix)
    )
    compiler = shutil.which("g++", path=path)
    if compiler is None or int(subprocess.check_output([compiler, "-dumpversion"]).split(b".")[0]) < 16:
        pytest.skip("no GCC 16 outside the project's environment")
    run_isolated(installed / "bin/dialgym", "new", "encoder", "mine")
    cmake("mine", PATH=path, CXX=compiler)
    assert "100% tests passed" in run_isolated(shutil.which("ctest"), "--test-dir", "mine/build")
    run = ["run", "--task", "demo/env1", "--encoder", "mine/build/mine.so", "--policy", "gp-sarsa", "--train", 200]
    assert "encoder mine" in run_isolated(installed / "bin/dialgym", *run)


def test_clang_with_libcxx_builds_every_kind_of_plugin(installed, tools, root, dialgym, run_isolated, cmake, tmp_path):
    project = shutil.copytree(root / "sdk/templates", tmp_path / "three")
    shutil.copy(Path(__file__).with_name("thrower.cpp"), project)
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 4.4)
        project(three LANGUAGES CXX)
        find_package(dialgym CONFIG REQUIRED)
        foreach(name domain encoder policy thrower)
          dialgym_add_plugin(${name} ${name}.cpp)
        endforeach()
    """)
    cmake(
        project,
        f"-DCMAKE_PREFIX_PATH={installed}",
        CXX=shutil.which("clang++"),
        CXXFLAGS=f"-stdlib=libc++ -nostdinc++ -isystem '{tools}/include/c++/v1'",
        LDFLAGS=f"-L'{tools}/lib' -Wl,-rpath,'{tools}/lib'",
    )
    for kind in "domain", "encoder", "policy":
        libraries = run_isolated("ldd", project / f"build/{kind}.so")
        assert "libc++.so" in libraries
        assert "libstdc++" not in libraries
        dialgym("check", project / f"build/{kind}.so")

    # Two C++ runtimes share the process, and each exception must still find its handler.
    run = ["run", "--task", "demo/env1", "--encoder", project / "build/thrower.so", "--policy", "gp-sarsa", "--set"]
    assert "thrower: rejected 7" in dialgym.error(*run, "encoder.error_source=input")
    assert "failed: stoi: no conversion" in dialgym.error(*run, "encoder.error_source=library", status=1)


def test_fetch_content_provides_only_the_sdk(root, clone, dialgym, run_isolated, cmake, tmp_path):
    lines = re.search(r"```cmake\n(include\(FetchContent.*?)```", (root / "docs/install.md").read_text(), re.DOTALL)[1]
    project = shutil.copytree(root / "examples/c-encoder", tmp_path / "c", ignore=shutil.ignore_patterns("build"))
    text = (project / "CMakeLists.txt").read_text().replace("dialgym_add_check(confidence)", "")
    fetch_content_text = text.replace("find_package(dialgym CONFIG REQUIRED)", lines.replace("URL", f"file://{clone}"))
    (project / "CMakeLists.txt").write_text(fetch_content_text)
    cmake(project, CC=shutil.which("gcc"))
    assert (project / "build/_deps/dialgym-src").is_dir()
    dialgym("check", project / "build/confidence.so")
    assert "Installing" not in run_isolated(
        shutil.which("cmake"), "--install", project / "build", "--prefix", "consumer"
    )
