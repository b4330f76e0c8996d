"""Conversion of arguments, including NumPy scalars, to the plain values that JSON and Gymnasium require."""

import json
import math
import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

StrPath = str | os.PathLike[str]


def expand_path(path: StrPath) -> str:
    """Expands a leading `~`, as a shell would."""
    return os.path.expanduser(os.fsdecode(path))  # noqa: PTH111 (Path.expanduser turns "" into ".")


def make_absolute_path(path: StrPath) -> Path:
    """Returns a path that stays valid if the working directory changes."""
    return Path(expand_path(path)).absolute()


def convert_to_int(parameter: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{parameter} must be an integer, got {value!r}") from None


def require_range(parameter: str, value: Any, minimum: int, maximum: int) -> int:
    """Returns `value` as an int."""
    if not minimum <= (number := convert_to_int(parameter, value)) <= maximum:
        raise ValueError(f"{parameter} must be from {minimum} to {maximum}, got {value!r}")
    return number


def convert_option(parameter: str, name: str, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "__array__") and np.ndim(value) == 0:
        scalar = np.asarray(value)[()]
        # The shortest decimal form keeps float32(0.2) at 0.2, where item() gives 0.20000000298.
        value = float(str(scalar)) if isinstance(scalar, np.floating) else np.asarray(value).item()
    if not isinstance(value, str | int | float | None) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"{parameter}[{name!r}] must be a string, a boolean or a finite number, got {value!r}")
    return value


def format_options(scope: str, options: Mapping[str, Any]) -> dict[str, str]:
    """Returns the options of a task or an encoder as the command takes them: {"task.error_rate": "0.2"}."""
    values = {f"{scope}.{name}": convert_option(f"{scope}_options", name, value) for name, value in options.items()}
    return {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in values.items()
        if value is not None
    }
