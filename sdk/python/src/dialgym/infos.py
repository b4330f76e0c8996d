"""The optional entries of `info`, which `info_keys` selects."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .acts import Act, Hypothesis
from .session import Session

_parse_act = functools.lru_cache(maxsize=4096)(Act.parse)  # Most acts recur, and they are immutable.


def list_info_keys(info_keys: Iterable[str] | None, action_mode: str) -> list[str]:
    """The session validates the names."""
    if isinstance(info_keys, str):
        info_keys = [info_keys]
    keys = [*(info_keys or ()), *(["nbest"] if action_mode == "act" else [])]
    if not all(isinstance(key, str) for key in keys):
        raise TypeError(f"info_keys must be a list of strings, got {info_keys!r}")
    return list(dict.fromkeys(keys))


def fetch_info(session: Session, keys: Sequence[str], action_mode: str) -> dict[str, NDArray[Any]]:
    """Returns the entries of a vector environment's info: each key with a row for each environment, and its mask."""
    info: dict[str, NDArray[Any]] = {}
    for key, entries in session.call("info", keys=keys).items():
        if key == "nbest":
            arrays = {
                key: _create_object_array([entry and _decode_hypotheses(entry["hypotheses"]) for entry in entries]),
                "system_act": _create_object_array([entry and _decode_act(entry["system"]) for entry in entries]),
            }
        elif key == "clean_target":
            arrays = {key: _decode_sparse_rows(entries, session.description["belief_width"], np.float32)}
        elif action_mode == "text":
            arrays = {key: _create_object_array([entry and entry["tool_call"] for entry in entries])}
        elif action_mode == "act":
            arrays = {key: _create_object_array([entry and _decode_act(entry["act"]) for entry in entries])}
        elif session.description["multi_binary"]:
            sets = [entry and {"indexes": entry["set"], "values": 1} for entry in entries]
            arrays = {key: _decode_sparse_rows(sets, len(session.description["action_names"]), np.int8)}
        else:
            arrays = {key: np.array([entry["index"] if entry else -1 for entry in entries])}
        for name, array in arrays.items():
            info[name], info[f"_{name}"] = array, np.array([entry is not None for entry in entries])
    return info


def select_env_info(info: dict[str, NDArray[Any]], env_index: int) -> dict[str, Any]:
    """Returns one environment's entries of the result of `fetch_info`."""
    return {
        key: array[env_index].copy() if array.ndim > 1 else array.item(env_index)
        for key, array in info.items()
        if not key.startswith("_")
    }


def _decode_act(act: dict[str, Any]) -> Act:
    return _parse_act(act["act"])


def _decode_hypotheses(hypotheses: list[dict[str, Any]]) -> list[Hypothesis]:
    return [Hypothesis(_decode_act(hypothesis), hypothesis["score"]) for hypothesis in hypotheses]


def _decode_sparse_rows(entries: list[dict[str, Any] | None], width: int, dtype: DTypeLike) -> NDArray[Any]:
    rows = np.zeros((len(entries), width), dtype)
    for row, entry in zip(rows, entries, strict=True):
        if entry:
            row[entry["indexes"]] = entry["values"]
    return rows


def _create_object_array(values: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, object, len(values))
