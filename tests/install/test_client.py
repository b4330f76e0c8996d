"""Installing the pure client, and the root's build backend on a platform that the product does not support."""

import shutil
import sys

import pytest

pytestmark = pytest.mark.heavy


def test_client_alone_reaches_a_server_and_explains_what_else_needs_the_wheel(clone, serve, run_isolated, tmp_path):
    # The new environment reuses pip, setuptools and the client's dependencies, so that nothing is downloaded.
    run_isolated(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", "venv")
    python = tmp_path / "venv/bin/python"
    source = f"git+file://{clone}#subdirectory=sdk/python"
    run_isolated(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", source)
    shutil.rmtree(clone)
    [wheel_metadata] = tmp_path.glob("venv/lib/*/site-packages/dialgym-*.dist-info/WHEEL")
    assert "Tag: py3-none-any" in wheel_metadata.read_text()

    script = "import dialgym; print(dialgym.make('demo/env3', address={!r}).reset(seed=1)[0].shape)"
    assert "(264,)" in run_isolated(python, "-c", script.format(serve().address))
    assert "pip install" in run_isolated(python, "-c", script.format(None), status=1)


@pytest.mark.parametrize(
    ("patch", "description"),
    [
        ("platform.system = lambda: 'Darwin'", "Darwin on x86_64"),
        ("platform.machine = lambda: 'aarch64'", "Linux on aarch64"),
        ("platform.libc_ver = lambda: ('glibc', '2.28')", "glibc 2.28"),
        ("platform.libc_ver = lambda: ('musl', '1.2')", "Linux without glibc"),
    ],
)
def test_backend_names_the_client_on_an_unsupported_platform(patch, description, root, run_isolated):
    script = f"import platform, build_backend; {patch}; build_backend.build_wheel('.')"
    message = run_isolated(sys.executable, "-c", script, status=1, PYTHONPATH=root / "packaging")
    assert f"not {description}." in message and "./sdk/python" in message
