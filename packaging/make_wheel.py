"""Run through `./dev wheel`. Adds the built product to the wheel of sdk/python, and compiles nothing again."""

import importlib.metadata
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from bundled_libraries import TORCH_LIBRARIES, bundle_libraries, list_needed_libraries, run_tool
from licenses import copy_licenses

ROOT = Path(__file__).parents[1]
WHEEL_FILES = ROOT / "packaging/wheel_files"
TAG = "cp311-abi3-manylinux_2_34_x86_64"


def unpack_client_wheel(work_directory: Path) -> Path:
    # From a copy, because setuptools packs whatever an earlier build wrote in the directory.
    ignored = shutil.ignore_patterns("build", "*.egg-info")
    source = shutil.copytree(ROOT / "sdk/python", work_directory / "client", ignore=ignored)
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--no-index", "--wheel-dir"]
    run_tool(sys.executable, "-m", "pip", "wheel", *options, source, source)
    with zipfile.ZipFile(next(source.glob("*.whl"))) as wheel:
        wheel.extractall(work_directory / "tree")
    return work_directory / "tree"


def write_torch_versions(plugins: list[Path]) -> None:
    """For platform/runtime/loader/torch_loader.hpp: the minor version of PyTorch that a library needs."""
    version = ".".join(importlib.metadata.version("torch").split(".")[:2])
    for plugin in plugins:
        if set(TORCH_LIBRARIES).intersection(list_needed_libraries(plugin)):
            plugin.with_suffix(".torch").write_text(version + "\n")


def add_cmake_package(package: Path, data_directory: Path) -> None:
    sdk = package / "share/cmake/dialgym"
    with (sdk / "dialgymConfig.cmake").open("a") as config:
        config.write((WHEEL_FILES / "static_runtime.cmake").read_text())
    forwarder = data_directory / "share/cmake/dialgym"
    forwarder.mkdir(parents=True)
    shutil.copy(WHEEL_FILES / "forward_config.cmake", forwarder / "dialgymConfig.cmake")
    shutil.copy(sdk / "dialgymConfigVersion.cmake", forwarder)


def update_metadata(dist_info: Path) -> None:
    backend_version = importlib.metadata.version("nanobind-backend")
    metadata = (dist_info / "METADATA").read_text()
    requirement = f"Requires-Dist: nanobind-backend>={backend_version}\n"
    (dist_info / "METADATA").write_text(metadata.replace("Requires-Dist:", requirement + "Requires-Dist:", 1))
    (dist_info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: dialgym\nRoot-Is-Purelib: false\nTag: {TAG}\n")
    (dist_info / "entry_points.txt").write_text("[console_scripts]\ndialgym = dialgym_command:main\n")
    (dist_info / "top_level.txt").unlink()


def make_wheel(build_directory: Path, work_directory: Path) -> Path:
    tree = unpack_client_wheel(work_directory)
    [dist_info] = tree.glob("*.dist-info")
    package = tree / "dialgym"
    run_tool("cmake", "--install", build_directory, "--prefix", package)
    module = Path(shutil.copy(build_directory / "python/dialgym/_native.abi3.so", package))
    shutil.copy(WHEEL_FILES / "dialgym_command.py", tree)
    plugins = sorted(package.glob("lib/dialgym/*/*.so"))
    write_torch_versions(plugins)
    libraries = bundle_libraries([package / "bin/dialgym", *plugins], module, package / "lib/dialgym-runtime")
    copy_licenses(libraries, dist_info / "licenses/third-party")
    add_cmake_package(package, dist_info.with_suffix(".data") / "data")
    update_metadata(dist_info)
    run_tool(sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", work_directory)
    return next(work_directory.glob("*.whl"))


def copy_atomically(file: Path, directory: Path) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(file, directory / f"{file.name}.part").replace(directory / file.name)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as temporary_directory:
            print(copy_atomically(make_wheel(Path(sys.argv[1]), Path(temporary_directory)), Path(sys.argv[2])))
    except subprocess.CalledProcessError as error:
        sys.exit(f"dev: {Path(error.cmd[0]).name} failed with exit status {error.returncode}")
