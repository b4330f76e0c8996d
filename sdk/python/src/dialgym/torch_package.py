"""Finds PyTorch for the LibTorch plugins, without importing it."""

import importlib.util
import os


def find_torch() -> bytes:
    """The path of `torch/__init__.py`, or empty if there is no such package."""
    spec = importlib.util.find_spec("torch")
    return os.fsencode(spec.origin if spec and spec.origin else "")
