"""A hash of an agent's code and state, which distinguishes unnamed agents."""

import contextlib
import dis
import hashlib
import inspect
import logging
import random
import secrets
import sys
import sysconfig
import types
import weakref
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from .agents import is_sb3_object

_SCALAR_TYPES = (type(None), bool, int, float, complex, str)
# Their state is no part of an agent's identity.
_IGNORED_TYPES = (
    random.Random,
    np.random.Generator,
    np.random.RandomState,
    logging.Logger,
    gymnasium.Env,
    gymnasium.vector.VectorEnv,
    gymnasium.Space,
)
_LIBRARY_DIRECTORIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), "<frozen ")

# By id: the token of an object whose state cannot be read, and a reference that keeps its id from being reused.
_opaque_tokens: dict[int, tuple[str, object]] = {}


def compute_fingerprint(agent: Any) -> str:
    """Equal for equal code and state, also across processes. Pickle's output has no such guarantee."""
    digest = hashlib.sha256()
    visited: dict[int, object] = {}  # The references keep the ids of temporary objects unique.
    stack = [agent]
    while stack:
        value = stack.pop()
        if type(value) in _SCALAR_TYPES:
            digest.update(f"{value!a},".encode())
        elif type(value) is bytes:
            digest.update(hashlib.sha256(value).digest())
        elif id(value) not in visited:
            if type(value) is not tuple:  # Whether equal tuples are one object is arbitrary.
                visited[id(value)] = value
            try:
                components = _get_components(value)
            except Exception:  # An extension type or a proxy can raise anything.
                components = [_get_opaque_token(value)]
            stack += [*components, len(components), type(value).__name__]
    return digest.hexdigest()


def _get_components(value: Any) -> list[Any]:
    torch = sys.modules.get("torch")
    if isinstance(value, _IGNORED_TYPES):
        return []
    if type(value) in (tuple, list):
        return list(value)
    if type(value) is dict:
        return [*value.keys(), *value.values()]
    if type(value) in (set, frozenset):
        return sorted(value, key=repr)
    if isinstance(value, np.ndarray | np.generic):
        return [value.dtype.str, value.shape, value.tolist() if value.dtype.hasobject else _hash_array(value)]
    if torch and isinstance(value, torch.Tensor):
        return [tuple(value.shape), _hash_array(value.detach().cpu().double().numpy())]
    if is_sb3_object(value, "base_class", "BaseAlgorithm"):
        return list(value.policy.state_dict().values()) or [vars(value.policy)]  # A JAX policy has no tensors.
    if is_sb3_object(value, "vec_env", "VecEnv"):
        return [vars(value).get("obs_rms")]
    if inspect.ismodule(value):
        return [value.__name__]
    if inspect.isclass(value):
        return [value.__module__, value.__qualname__, *_get_class_components(value)]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if inspect.isfunction(value):
        return _get_function_components(value)
    if inspect.iscode(value):
        return [value.co_code, value.co_consts, value.co_names]
    reduced = value.__reduce_ex__(4)  # The constructor, its arguments, the state, and iterators over items.
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _hash_array(array: np.ndarray[Any, Any] | np.generic) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()


def _get_class_components(cls: type) -> list[Any]:
    """The name identifies an importable class. A script's or a function's class can be redefined."""
    if cls.__module__ != "__main__" and "<locals>" not in cls.__qualname__:
        return []
    members = [(name, member) for name, member in vars(cls).items() if name != "__firstlineno__"]
    return [cls.__bases__, *(item for item in members if isinstance(item[1], types.FunctionType | int | float))]


def _get_function_components(function: types.FunctionType) -> list[Any]:
    components = [function.__code__, function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # The variable is not assigned yet.
            components.append(cell.cell_contents)
    if not function.__code__.co_filename.startswith(_LIBRARY_DIRECTORIES):
        components += [function.__globals__.get(name) for name in _iterate_global_names(function.__code__)]
    return components


def _iterate_global_names(code: types.CodeType) -> Iterator[str]:
    yield from (instruction.argval for instruction in dis.get_instructions(code) if instruction.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _iterate_global_names(constant)


def _get_opaque_token(value: Any) -> str:
    key = id(value)
    if key not in _opaque_tokens:
        try:
            reference = weakref.ref(value, lambda _: _opaque_tokens.pop(key, None))
        except TypeError:
            reference = value
        _opaque_tokens[key] = secrets.token_hex(16), reference
    return _opaque_tokens[key][0]
