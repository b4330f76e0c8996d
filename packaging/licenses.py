"""Collects the licences of the third-party code in the wheel."""

import importlib.metadata
import json
import shutil
import sys
from pathlib import Path

TOOLCHAIN = Path(sys.prefix)
# Compiled into the binaries, or copied.
EMBEDDED_CONDA_PACKAGES = {
    *("ca-certificates", "cli11", "cppzmq", "eigen", "indicators", "libarchive", "libboost-headers"),
    *("libtorch", "nlohmann_json", "tomlplusplus", "xsimd"),
}
EMBEDDED_PYTHON_PACKAGES = ["nanobind", "plotly"]


def copy_conda_licenses(libraries: set[Path], directory: Path) -> list[str]:
    library_names = {str(library.relative_to(TOOLCHAIN.resolve())) for library in libraries}
    rows = []
    for record in sorted(TOOLCHAIN.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        if name not in EMBEDDED_CONDA_PACKAGES and library_names.isdisjoint(package["files"]):
            continue
        # conda installs no licence texts: they stay in its package cache.
        info = Path(package["extracted_package_dir"], "info")
        if not info.is_dir():
            sys.exit(f"dev: the licence of {name} was in {info}, which is gone; delete {TOOLCHAIN} to install it again")
        if (info / "licenses").is_dir():
            shutil.copytree(info / "licenses", directory / name)
        for file in package["files"]:
            if file.startswith("share/licenses/"):
                (directory / name).mkdir(exist_ok=True)
                shutil.copy(TOOLCHAIN / file, directory / name)
        home_page = json.loads((info / "about.json").read_text()).get("home", "")
        rows.append(f"| {name} | {package['version']} | {package['license']} | {home_page} |")
    return rows


def copy_gpl_text(directory: Path) -> None:
    """libstdc++'s package has only the exception to the GPL, and the linker's has the GPL itself."""
    [record] = TOOLCHAIN.glob("conda-meta/ld_impl_linux-64-*.json")
    shutil.copy(Path(json.loads(record.read_text())["extracted_package_dir"], "info/licenses/COPYING3"), directory)


def copy_python_licenses(directory: Path) -> list[str]:
    rows = []
    for package in map(importlib.metadata.distribution, EMBEDDED_PYTHON_PACKAGES):
        (directory / package.name).mkdir()
        for file in package.files or []:
            if file.name.upper().startswith("LICENSE"):
                shutil.copy(str(file.locate()), directory / package.name / "-".join(file.parts[1:]))
        rows.append(f"| {package.name} | {package.version} | See its directory | |")
    return rows


def copy_licenses(libraries: set[Path], directory: Path) -> None:
    """Write an index, and a subdirectory for each package that owns one of `libraries` or is embedded."""
    directory.mkdir(parents=True)
    lines = [
        "# Third-party code in this wheel\n",
        "The shared libraries are conda-forge's builds with new sonames, and can be replaced. The names of libstdc++'s",
        "symbols have a suffix, and ICU's data is reduced. Each project's home page has its source.\n",
        "| Package | Version | Licence | Home page |\n|---|---|---|---|",
        *copy_conda_licenses(libraries, directory),
        *copy_python_licenses(directory),
    ]
    copy_gpl_text(directory / "libstdcxx")
    (directory / "README.md").write_text("\n".join(lines) + "\n")
