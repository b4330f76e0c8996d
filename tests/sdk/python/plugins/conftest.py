import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def require_native_module():
    pytest.importorskip("dialgym._native")


@pytest.fixture
def plugin_file(tmp_path):
    """A copy of numpy_plugins.py, as mine.py in the scratch directory."""
    return Path(shutil.copy(Path(__file__).with_name("numpy_plugins.py"), tmp_path / "mine.py"))
