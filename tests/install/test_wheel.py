"""The self-contained wheel, in a new virtual environment of a Python that is not the toolchain's."""

import fcntl
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from certificates import assert_bundled_certificates_used
from frames import make_synthetic_corpus

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).parents[2]
TAG = "manylinux_2_34_x86_64"
DEMO = ["run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 500, "--threads", 1]
TORCH_DEMO = [*DEMO, "--encoder", "aae"]
EVALUATION_SCRIPT = """
import dialgym
print(dialgym.evaluate(lambda observation, mask: mask.nonzero()[0][-1], "demo/env3", dialogues=50)["test"]["reward"])
"""
ENCODER_SOURCE = """
import dialgym

class Copy(dialgym.Encoder):
    def __init__(self, setup):
        self.features = setup.input.width

    def encode(self, batch):
        return batch.observations
"""


def find_system_python():
    path = os.pathsep.join(entry for entry in os.get_exec_path() if not Path(entry).is_relative_to(sys.prefix))
    script = "import sys; print(sys.executable if sys.version_info >= (3, 11) else '', end='')"
    python = shutil.which("python3", path=path)
    return python and subprocess.check_output([python, "-c", script], text=True)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory, worker_id):
    """Built as `pip install .` builds it, and installed in the directory `venv` beside it, once for all workers."""
    python = find_system_python()
    if not python:
        pytest.skip("no Python 3.11 or later outside the project's environment")
    base = tmp_path_factory.getbasetemp()
    directory = (base if worker_id == "master" else base.parent) / "wheel"
    directory.mkdir(exist_ok=True)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (directory / "venv/bin/dialgym").exists():
            pip = [sys.executable, "-m", "pip", "--python", directory / "venv/bin/python"]
            subprocess.run([python, "-m", "venv", "--without-pip", directory / "venv"], check=True)
            subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", directory, ROOT], check=True, env=variables)
            subprocess.run([*pip, "install", "--no-compile", *directory.glob("*.whl")], check=True, env=variables)
    return next(directory.glob("*.whl"))


@pytest.fixture
def venv(wheel):
    return wheel.with_name("venv")


@pytest.fixture
def package(venv):
    return next(venv.glob("lib/python3*/site-packages/dialgym"))


@pytest.fixture
def run_installed(venv, run_isolated, tmp_path):
    """Runs a program of the virtual environment, and checks that it names no file of the checkout or the toolchain."""

    def run(program, *arguments, **options):
        trace = [shutil.which("strace"), "--follow-forks", "--seccomp-bpf", "--trace=%file", "--output=trace"]
        output = run_isolated(*trace, venv / "bin" / program, *arguments, PATH=venv / "bin", **options)
        calls = (tmp_path / "trace").read_text().splitlines()
        assert any("dialgym-runtime/libstdc++" in call for call in calls)
        assert [call for call in calls if f'"{ROOT}/' in call or f'"{sys.prefix}/' in call] == []
        return output

    return run


def read_reward(run_directory):
    return json.loads((run_directory / "result.json").read_text())["test"]["reward"]


def test_wheel_is_small_and_complete(wheel, build, dialgym):
    assert wheel.name == f"dialgym-{dialgym('--version').stdout.split()[1]}-cp311-abi3-{TAG}.whl"
    assert wheel.stat().st_size <= 30_000_000
    sources = ROOT / "sdk/python/src/dialgym"
    expected = {file.relative_to(sources) for file in [*sources.rglob("*.py"), *sources.rglob("*.pyi")]}
    expected |= {file.relative_to(ROOT / "sdk") for file in ROOT.glob("sdk/include/**/*.h*")}
    expected |= {file.relative_to(build) for file in build.glob("lib/dialgym/*/*.so")}
    names = zipfile.ZipFile(wheel).namelist()
    assert {f"dialgym/{file}" for file in expected} - set(names) == set()
    licensed_packages = {name.split("/")[3] for name in names if "/licenses/third-party/" in name}
    assert {"eigen", "icu", "libcurl", "libstdcxx", "nanobind", "openssl", "plotly"} <= licensed_packages
    libraries = [name for name in names if re.search(r"/dialgym-runtime/lib", name)]
    assert libraries and all(re.search(r"-dialgym[0-9a-f]{8}\.so", name) for name in libraries)


def test_auditwheel_accepts_the_tag_and_has_nothing_to_bundle(wheel, tmp_path):
    # No tag expresses x86-64-v3, and LibTorch comes from the extra.
    options = ["--disable-isa-ext-check", "--exclude=libtorch*.so", "--exclude=libc10.so"]
    repair = [sys.executable, "-m", "auditwheel", "repair", *options, f"--plat={TAG}", "--only-plat"]
    subprocess.run([*repair, "--zip-compression-level=0", "--wheel-dir", tmp_path, wheel], check=True)
    repaired_files = {name for name in zipfile.ZipFile(tmp_path / wheel.name).namelist() if not name.endswith("/")}
    assert repaired_files == set(zipfile.ZipFile(wheel).namelist())


def test_command_gives_the_score_of_the_build(run_installed, dialgym, tmp_path):
    assert "warning" not in run_installed("dialgym", *DEMO, "--out", "runs/first")
    assert "gymnasium" not in (tmp_path / "trace").read_text()
    assert read_reward(tmp_path / "runs/first") == dialgym.json(*DEMO)["test"]["reward"]
    run_installed("dialgym", "report", "runs", "--out", "board")


def test_python_works_with_the_oldest_libstdcxx_of_the_system_loaded_first(run_installed, dialgym, tmp_path):
    libraries = [*Path("/usr/lib").glob("*/libstdc++.so.6.*[0-9]"), *Path("/usr/lib64").glob("libstdc++.so.6.*[0-9]")]
    oldest = min(libraries, key=lambda library: int(library.suffix[1:]))
    expected = subprocess.check_output([sys.executable, "-c", EVALUATION_SCRIPT], text=True)
    assert run_installed("python", "-c", EVALUATION_SCRIPT, LD_PRELOAD=oldest) == expected
    run_installed("python", "-m", "dialgym", *DEMO, "--out", "run", LD_PRELOAD=oldest)
    assert read_reward(tmp_path / "run") == dialgym.json(*DEMO)["test"]["reward"]

    # The wheel's runtime throws the exception, and the system's catches it in nanobind's backend.
    script = """
import ctypes, dialgym
try:
    dialgym.make("demo/env33")
except dialgym.DialgymError as error:
    print(error, "in flight:", ctypes.CDLL("libstdc++.so.6")._ZSt19uncaught_exceptionsv())
"""
    assert re.search("unknown task.* in flight: 0", run_installed("python", "-c", script))


def test_command_starts_its_own_python_for_a_python_plugin(run_installed, tmp_path):
    (tmp_path / "copy_encoder.py").write_text(ENCODER_SOURCE)
    run_installed("dialgym", *DEMO, "--encoder", "copy_encoder.py", "--out", "run")
    assert json.loads((tmp_path / "run/result.json").read_text())["encoder"] == "Copy"


def test_data_commands_work(run_installed, package, tmp_path):
    rows = (ROOT / "examples/domain/hotels.csv").read_text().replace("south", "北")
    (tmp_path / "hotels.csv").write_text(rows, encoding="gb18030")
    run_installed("dialgym", "data", "import", "domain", "hotels.csv", "--name=hotels", "--encoding=gb18030")
    assert "北" in json.dumps(
        json.loads(run_installed("dialgym", "describe", "hotels/env1", "--json")), ensure_ascii=False
    )
    with zipfile.ZipFile(tmp_path / "frames.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("frames.json", json.dumps(make_synthetic_corpus()))
    run_installed("dialgym", "data", "import", "frames", "frames.zip")
    assert_bundled_certificates_used(functools.partial(run_installed, "dialgym"), package, tmp_path)


def test_missing_torch_affects_only_the_plugins_that_need_it(run_installed, tmp_path):
    for arguments in TORCH_DEMO, ["describe", "dqn"]:
        message = run_installed("dialgym", *arguments, status=2)
        assert "which is not installed; install the extra dialgym[torch]" in message
    assert "dialgym[torch]" in run_installed("python", "-m", "dialgym", *TORCH_DEMO, status=2)
    assert "'dqn'" in run_installed("dialgym", "run", "--task=demo/env1", "--policy=dqm", status=2)
    listing, report = run_installed("dialgym", "list"), run_installed("dialgym", "doctor")
    assert re.search(r"aae +\(needs dialgym\[torch\]\)", listing)
    assert "No problems found" in report and "PATH" not in report
    assert "warning" not in listing + report + run_installed("dialgym", "describe", "gp-sarsa")

    (tmp_path / "site/torch").mkdir(parents=True)
    (tmp_path / "site/torch/__init__.py").touch()
    (tmp_path / "site/torch/version.py").write_text("__version__ = '2.1.0+cpu'\n")
    assert "has version 2.1.0+cpu" in run_installed("dialgym", *TORCH_DEMO, status=2, PYTHONPATH=tmp_path / "site")


def test_torch_is_found_in_another_site_directory(venv, run_isolated, dialgym, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/torch").symlink_to(next(Path(sys.prefix).glob("lib/python3.*/site-packages/torch")))
    expected = dialgym.json(*TORCH_DEMO)["test"]["reward"]
    # conda-forge's LibTorch needs its own libstdc++, and NumPy would load the system's first.
    runtime = {"PYTHONPATH": tmp_path / "site", "LD_PRELOAD": Path(sys.prefix, "lib/libstdc++.so.6")}
    run_isolated(venv / "bin/dialgym", *TORCH_DEMO, "--out", "command", PYTHONPATH=tmp_path / "site")
    run_isolated(venv / "bin/python", "-m", "dialgym", *TORCH_DEMO, "--out", "python", **runtime)
    assert read_reward(tmp_path / "command") == read_reward(tmp_path / "python") == expected


def test_new_plugin_builds_against_the_sdk_on_path(venv, package, run_installed, run_isolated, cmake, tmp_path):
    run_installed("dialgym", "new", "encoder", "mine")
    project = tmp_path / "mine/CMakeLists.txt"
    project.write_text(re.sub(r" PATHS .*\)", ")", project.read_text()))
    cmake("mine", PATH=f"{venv}/bin:{os.defpath}", CXX=shutil.which("g++"))
    assert str(package) in (tmp_path / "mine/build/compile_commands.json").read_text()
    headers = run_isolated(shutil.which("objdump"), "--private-headers", "mine/build/mine.so")
    assert "libc.so.6" in headers and not re.search(r"libstdc\+\+|GCC_1\d", headers)
    assert "100% tests passed" in run_isolated(shutil.which("ctest"), "--test-dir", "mine/build")
