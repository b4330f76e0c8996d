"""Run through `./dev package`, by the Python of the environment that the product was built in."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

from bundled_libraries import run_tool
from make_wheel import copy_atomically

ROOT = Path(__file__).parents[1]
ENVIRONMENT = Path(sys.prefix)


def list_requirements(build_directory: Path) -> list[str]:
    """The conda packages that own the libraries which the binaries link to, in versions that are ABI-compatible."""
    headers = run_tool(
        "objdump", "--private-headers", build_directory / "bin/dialgym", *build_directory.glob("lib/dialgym/**/*.so")
    )
    needed = {f"lib/{name}" for name in re.findall(r"NEEDED +(\S+)", headers)}
    specs = []
    for record in sorted(ENVIRONMENT.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        name, version = package["name"], package["version"]
        if name.startswith("sysroot_"):
            specs.append(f"__glibc >={version}")
        elif needed.isdisjoint(package["files"]):
            continue
        elif name in ("libgcc", "libstdcxx"):
            specs.append(f"{name} >={version}")
        else:
            # Boost, LibTorch and others change their ABI with each minor version.
            series = ".".join(version.split(".")[:2])
            specs.append(f"{name} >={version},{series}.*" + (" cpu*" if package["build"].startswith("cpu") else ""))
    return specs


def write_recipe(build_directory: Path, directory: Path) -> None:
    substitutions = {
        "version": run_tool(build_directory / "bin/dialgym", "--version").split()[1],
        "install": shlex.join([str(ENVIRONMENT / "bin/cmake"), "--install", str(build_directory)])
        + ' --prefix "$PREFIX"',
        "requirements": list_requirements(build_directory),
    }
    recipe = Template((ROOT / "packaging/recipe.yaml.in").read_text())
    directory.mkdir(parents=True)
    (directory / "recipe.yaml").write_text(
        recipe.substitute({key: json.dumps(value) for key, value in substitutions.items()})
    )
    shutil.copy(ROOT / "LICENSE", directory)


def make_channel(build_directory: Path, work_directory: Path, options: list[str]) -> Path:
    """The conda package with an index: given a single file, installers would omit its dependencies."""
    write_recipe(build_directory, work_directory / "recipe")
    command = ["rattler-build", "build", "--recipe=recipe", "--output-dir=output", "--channel=conda-forge"]
    variables = os.environ | {"PATH": f"{os.environ['DIALGYM_TOOLS']}/bin:{os.environ['PATH']}"}
    subprocess.run([*command, "--no-include-recipe", *options], check=True, cwd=work_directory, env=variables, stdout=2)
    return work_directory / "output"


def main(build_directory: Path, output_directory: Path, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as work_directory:
        channel = make_channel(build_directory, Path(work_directory, "conda"), options)
        for package in channel.glob("linux-64/*.conda"):
            print(copy_atomically(package, output_directory / "linux-64"))
        for platform in "linux-64", "noarch":
            copy_atomically(channel / platform / "repodata.json", output_directory / platform)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"dev: {Path(error.cmd[0]).name} failed with exit status {error.returncode}")
