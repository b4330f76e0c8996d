"""Run clang-tidy on source files. Run through ./dev lint.

Most of clang-tidy's time goes into parsing headers. So the third-party headers are precompiled, and the source files
of a unity group share a process. They are concatenated, not included, because some checks see only the main file.
"""

import fcntl
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
STANDARD_HEADERS = ["algorithm", "filesystem", "format", "functional", "map", "memory", "ranges", "span", "vector"]
# The first of these that a unit includes is precompiled too. The value is the prefix of the macros that configure it.
LIBRARY_HEADERS = {
    "ATen/core/Tensor.h": "AT_",
    "Eigen/Core": "EIGEN_",
    "gmock/gmock.h": "GTEST_",
    "gtest/gtest.h": "GTEST_",
    "CLI/CLI.hpp": "CLI11_",
    "nlohmann/json.hpp": "JSON_",
}
# These do not affect the checks, and would keep units from sharing a precompiled header.
CODE_GENERATION_FLAG = re.compile(r"-O.*|-f(PI[CE]|visibility.*|fp-contract.*|.*-(errno|math|protector|sections))")
# nanobind defines this package name, which looks like a subtraction without parentheses. It is optional.
NANOBIND_PACKAGE_FLAG = "-DNB_BACKEND_PYPI=nanobind-backend"
CLANG_FLAGS = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Wno-unused-command-line-argument"]
INCLUDE = re.compile(r'^#include [<"](.+?)[>"]', re.MULTILINE)
# readability-duplicate-include forgets the earlier includes at a macro definition.
FILE_SEPARATOR = "#define DIALGYM_NEXT_FILE\n#undef DIALGYM_NEXT_FILE\n"


@dataclass
class Unit:
    sources: list[Path]
    flags: list[str]


def load_units(build_directory: Path, sources: set[Path]) -> list[Unit]:
    """The build's compilation units, reduced to `sources`, largest first."""
    units = []
    for entry in json.loads((build_directory / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        members = [ROOT / name for name in read_includes(file)] if file.parent.name == "Unity" else [file]
        selected = [member for member in map(Path.resolve, members) if member in sources]
        arguments = shlex.split(entry["command"].replace(NANOBIND_PACKAGE_FLAG, ""))
        flags = [flag for flag in arguments[1 : arguments.index("-o")] if not CODE_GENERATION_FLAG.fullmatch(flag)]
        if selected:
            units.append(Unit(selected, flags + CLANG_FLAGS))
    return sorted(units, key=lambda unit: -len(unit.sources))


@cache
def read_includes(file: Path) -> list[str]:
    return INCLUDE.findall(file.read_text())


def list_included_names(unit: Unit) -> set[str]:
    """The names that the unit includes, directly or through the project's headers."""
    include_directories = [Path(flag[2:]) for flag in unit.flags if flag.startswith("-I")]
    files = list(unit.sources)
    names: set[str] = set()
    for file in files:
        for name in set(read_includes(file)) - names:
            names.add(name)
            files += [parent / name for parent in (file.parent, *include_directories) if (parent / name).is_file()][:1]
    return names


def precompile_headers(unit: Unit, cache_directory: Path) -> Path:
    included = list_included_names(unit)
    libraries = [header for header in LIBRARY_HEADERS if header in included][:1]
    prefixes = ("-std=", "-f", "-m", "-pthread", "-DNDEBUG", *(f"-D{LIBRARY_HEADERS[header]}" for header in libraries))
    flags = [flag for flag in unit.flags if flag.startswith(prefixes)]
    text = "".join(f"#include <{header}>\n" for header in STANDARD_HEADERS + libraries)
    header = cache_directory / f"{hashlib.sha256(repr((text, flags)).encode()).hexdigest()[:12]}.hpp"
    output = header.with_suffix(".pch")
    with header.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            header.write_text(text)
            search_path = [f"-isystem{unit.flags[i + 1]}" for i, flag in enumerate(unit.flags) if flag == "-isystem"]
            partial_output = header.with_suffix(".part")
            command = ["clang++", *flags, *search_path, *CLANG_FLAGS, "-fpch-instantiate-templates", "-xc++-header"]
            subprocess.run([*command, "-c", str(header), "-o", str(partial_output)], check=True)
            partial_output.replace(output)
    return output


def concatenate_sources(sources: list[Path], output: Path) -> list[str]:
    """Write `sources` to `output`, and return FILE:LINE of the origin of each line."""
    origins = []
    with output.open("w") as stream:
        for source in sources:
            lines = (source.read_text() + FILE_SEPARATOR).removesuffix("\n").split("\n")
            for number, line in enumerate(lines, 1):
                include = re.match(r'#include "(.+?)"', line)
                if include and (source.parent / include[1]).is_file():
                    line = line.replace(include[1], str(source.parent / include[1]), 1)
                print(line, file=stream)
                origins.append(f"{source}:{number}")
    return origins


def lint_unit(unit: Unit, build_directory: Path, cache_directory: Path) -> bool:
    suffix = unit.sources[0].suffix
    precompiled = ["-include-pch", str(precompile_headers(unit, cache_directory))] if suffix == ".cpp" else []
    with tempfile.NamedTemporaryFile(dir=build_directory, suffix=suffix) as main_file:
        origins = concatenate_sources(unit.sources, Path(main_file.name))
        command = ["clang-tidy", "--quiet", main_file.name, "--", *unit.flags, *precompiled]
        process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    report = re.sub(rf"{re.escape(main_file.name)}:(\d+)", lambda match: origins[int(match[1]) - 1], process.stdout)
    failed_files = set(map(Path, re.findall(r"(?m)^(.+):\d+:\d+: error: ", report)))
    if len(unit.sources) > 1 and failed_files and failed_files <= set(unit.sources):
        # Concatenation can itself cause a finding, as when two files declare the same namespace alias.
        results = [lint_unit(Unit([file], unit.flags), build_directory, cache_directory) for file in failed_files]
        return all(results)
    print(report, end="", flush=True)
    return process.returncode == 0


def main(build_directory: Path, cache_directory: Path, sources: set[Path]) -> int:
    units = load_units(build_directory, sources)
    unbuilt = sources.difference(*(unit.sources for unit in units))
    for source in sorted(unbuilt):
        print(f"{source}: error: no CMake target compiles this file, so clang-tidy has no flags for it")
    cache_directory.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: lint_unit(unit, build_directory, cache_directory), units))
    return 0 if all(results) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), {Path(source).resolve() for source in sys.argv[3:]}))
