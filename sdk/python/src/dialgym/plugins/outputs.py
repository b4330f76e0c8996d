"""Checks what a plugin returns, and converts it for the host. An invalid value raises ContractError."""

import operator
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acts import Act
from .batches import FLOAT32, convert_to_array
from .failures import ContractError
from .spec import GROUP_KINDS, Group, Layout

# An index, an act's text, or ascending indexes.
HostAction = int | bytes | list[int]

_MAX_WIDTH = 2**24


def convert_count(value: Any, name: str, minimum: int = 0, maximum: int = _MAX_WIDTH) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not minimum <= value <= maximum:
        raise ContractError(f"{name} is {reprlib.repr(value)}, expected an integer from {minimum} to {maximum}")
    return int(value)


def convert_layout(features: Any) -> tuple[int, list[str], list[tuple[Any, ...]]]:
    """Returns the members of a dg_layout. The host checks that the groups cover it."""
    if not isinstance(features, Layout):
        return convert_count(features, "self.features", 1), [], []
    width = convert_count(features.width, "self.features.width", 1)
    if len(features.labels) not in (0, width):
        raise ContractError(f"self.features has {len(features.labels)} labels, expected {width} or none")
    groups = []
    for group in features.groups:
        if not isinstance(group, Group) or group.kind not in GROUP_KINDS:
            raise ContractError(f"self.features has {group!r}, expected a Group whose kind is one of {GROUP_KINDS}")
        indexes = [convert_count(index, f"a member of group {group.name!r}", -1) for index in group[2:]]
        groups.append((str(group.name), GROUP_KINDS.index(group.kind), *indexes))
    return width, [str(label) for label in features.labels], groups


def convert_rows(value: Any, shape: tuple[int, int], name: str, width_name: str) -> NDArray[np.float32]:
    """`name` is that of the value, and `width_name` of what sets its width."""
    if type(value) is np.ndarray and value.dtype is FLOAT32 and value.shape == shape:
        return value
    if value is None:
        raise ContractError(f"{name} is None, expected an array of shape {shape}")
    if type(value) is not np.ndarray:
        try:
            value = convert_to_array(value)
        except (TypeError, ValueError, RuntimeError) as error:
            raise ContractError(f"{name} cannot be converted to an array of shape {shape}: {error}") from error
    if value.dtype.kind not in "fiub":
        raise ContractError(f"{name} has dtype {value.dtype}, expected real numbers")
    if value.shape != shape:
        raise ContractError(f"{name} has shape {value.shape}, expected {shape}: batch.count by {width_name}")
    return np.asarray(value, np.float32)


def convert_memory(value: Any, shape: tuple[int, int]) -> NDArray[np.float32]:
    memory = convert_rows(value, shape, "batch.memory", "self.memory_width")
    if not np.isfinite(memory).all():
        raise ContractError("batch.memory has NaN or infinity")
    return memory


def convert_metrics(metrics: Any, method_name: str) -> list[tuple[str, float]]:
    if metrics is None:
        return []
    try:
        return [
            (str(name), float(value.item() if hasattr(value, "item") else value)) for name, value in metrics.items()
        ]
    except (AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise ContractError(
            f"{method_name} returned {reprlib.repr(metrics)}, expected None or a dict of numbers by name"
        ) from error


class ActionConverter:
    """Converts the result of `act`."""

    def __init__(self, action_count: int, allows_acts: bool, allows_sets: bool) -> None:
        self._action_count = action_count
        self._allows_acts = allows_acts
        self._allows_sets = allows_sets

    def convert(self, actions: Any, row_count: int) -> list[HostAction]:
        if hasattr(actions, "detach"):
            actions = convert_to_array(actions)
        if isinstance(actions, np.ndarray):
            actions = self._convert_array(actions, row_count)
        if not isinstance(actions, list | tuple):
            raise ContractError(
                f"act returned {reprlib.repr(actions)}, expected a list or an array of {row_count} actions"
            )
        if len(actions) != row_count:
            raise ContractError(f"act returned {len(actions)} actions, expected {row_count}: one for each row")
        return [self._convert_action(action, row) for row, action in enumerate(actions)]

    def _convert_array(self, actions: NDArray[Any], row_count: int) -> Any:
        if actions.ndim == 1:
            return actions.tolist()
        shape = (row_count, self._action_count)
        if not self._allows_sets or actions.shape != shape:
            expected = f"({row_count},) or {shape}" if self._allows_sets else f"({row_count},)"
            raise ContractError(f"act returned an array of shape {actions.shape}, expected {expected}")
        if not np.isin(actions, (0, 1)).all():
            raise ContractError(f"act returned an array of shape {shape} with values other than 0 and 1")
        return [np.flatnonzero(row).tolist() for row in actions]

    def _convert_action(self, action: Any, row: int) -> HostAction:
        if isinstance(action, str | Act):
            if not self._allows_acts:
                raise ContractError(f"act returned {reprlib.repr(action)}; a full act needs chooses_acts = True")
            return str(action).encode(errors="replace")
        is_collection = isinstance(action, list | tuple | set | frozenset | range) or getattr(action, "ndim", 0) == 1
        if is_collection and self._allows_sets:
            return sorted({self._convert_index(index, row) for index in action})
        return self._convert_index(action, row)

    def _convert_index(self, action: Any, row: int) -> int:
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if isinstance(action, bool) or not 0 <= index < self._action_count:
            raise ContractError(
                f"act returned {reprlib.repr(action)} for row {row}, "
                f"expected an integer from 0 to {self._action_count - 1}"
            )
        return index
