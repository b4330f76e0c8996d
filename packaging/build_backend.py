"""The build backend of the repository's root: `pip install git+URL` and `pip install .` run `./dev wheel`."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
MIN_GLIBC_VERSION = (2, 34)
# pip's build isolation and install location must not apply to the toolchain's own Python.
FRONTEND_VARIABLE = re.compile(
    r"PYTHON(HOME|PATH)|_PYPROJECT_HOOKS_.*|PEP517_.*|_PIP_.*"
    r"|PIP_(BUILD_TRACKER|CONSTRAINT|PREFIX|PYTHON|REQUIRE_VIRTUALENV|TARGET|USER)"
)


class UnsupportedOperation(Exception):  # The name is PEP 517's.
    pass


def describe_unsupported_platform() -> str | None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return f"{platform.system()} on {platform.machine()}"
    library, version = platform.libc_ver()
    if library != "glibc":
        return "Linux without glibc"
    if tuple(map(int, version.split(".")[:2])) < MIN_GLIBC_VERSION:
        return f"glibc {version}"
    if "avx2" not in Path("/proc/cpuinfo").read_text().split():
        return "a processor without AVX2"
    return None


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    if description := describe_unsupported_platform():
        sys.exit(
            f"error: dialgym needs Linux with glibc 2.34 or later on x86-64 with AVX2, not {description}. The client "
            "of a remote server runs anywhere: `pip install ./sdk/python`, or "
            "`pip install 'git+URL#subdirectory=sdk/python'`."
        )
    variables = {name: value for name, value in os.environ.items() if not FRONTEND_VARIABLE.fullmatch(name)}
    variables["DIALGYM_DIST"] = str(Path(wheel_directory).absolute())
    process = subprocess.run(["bash", ROOT / "dev", "wheel"], env=variables, stdout=subprocess.PIPE, text=True)
    if process.returncode != 0:
        sys.exit(f"error: `./dev wheel` failed with exit status {process.returncode}")
    return Path(process.stdout.splitlines()[-1]).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("dialgym has no source distribution; build a wheel from the repository")
