"""A plugin's state as bytes: a line of JSON, then arrays in NumPy's .npy format.

A checkpoint may be someone else's, so it holds only data. Loading imports nothing that it names, and creates objects
only of the classes of the plugin's own module, without calling them.

In the JSON, a value is None, a bool, a number, a string, or a list whose first element is a tag.
"""

import collections
import copy
import enum
import functools
import inspect
import io
import json
import random
import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from types import MappingProxyType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acts import Act, ActItem, Hypothesis
from .batches import Dialogues, TurnActs
from .failures import ContractError
from .global_state import get_torch
from .spec import Action, Group, Layout, Setup, Slot, TaskSpec

_MAGIC = b"dialgym-python-state 1\n"
_MISSING: Any = object()
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_DICT_FACTORIES: dict[str, Callable[[], dict[Any, Any]]] = {
    **{known.__name__: known for known in (dict, collections.Counter, collections.OrderedDict)},
    **{
        f"defaultdict({factory.__name__})": functools.partial(collections.defaultdict, factory)
        for factory in (int, float, list, set, dict, collections.Counter)
    },
}
_PACKAGE_CLASSES = {f"dialgym.{known.__name__}": known for known in (ActItem, Dialogues, Hypothesis, TurnActs)}
# A new instance's constructor makes these again, so they are not saved.
_SPEC_TYPES = (Setup, TaskSpec, Layout, Group, Slot, Action)
_CONSTANT_TYPES = (*_SPEC_TYPES, MappingProxyType, ModuleType, PurePath, np.dtype, range, re.Pattern, slice)


class InvalidStateError(Exception):
    """The bytes are not a state of this plugin."""


def dump_state(value: object, call_count: int, plugin: object, namespace: Mapping[str, Any]) -> bytes:
    """`call_count` is the number of learning calls so far, and `namespace` has the globals of the plugin's module."""
    writer = _StateWriter(plugin, namespace)
    tree = writer.encode(value, "state")
    stream = io.BytesIO()
    stream.write(_MAGIC + json.dumps([len(writer.arrays), call_count, tree], separators=(",", ":")).encode() + b"\n")
    for array in writer.arrays:
        np.lib.format.write_array(stream, array, allow_pickle=False)
    return stream.getvalue()


def load_state(state: bytes, current: object, namespace: Mapping[str, Any]) -> tuple[Any, int]:
    """Returns the value and the call count. Modules, optimisers, generators and arrays in `current` load in place."""
    stream = io.BytesIO(state)
    if stream.read(len(_MAGIC)) != _MAGIC:
        raise InvalidStateError("the state is not a Python plugin's: bad magic number")
    try:
        array_count, call_count, tree = json.loads(stream.readline())
        call_count = int(call_count)
        arrays = [np.lib.format.read_array(stream, allow_pickle=False) for _ in range(array_count)]
    except (ValueError, TypeError, EOFError, MemoryError, RecursionError) as error:
        raise InvalidStateError(f"the state is corrupt: {error}") from error
    return _StateReader(arrays, namespace).decode(tree, current), call_count


def has_state_dict(value: object) -> bool:
    return hasattr(type(value), "state_dict") and hasattr(type(value), "load_state_dict")


def _is_function(value: object) -> bool:
    """Another callable, such as a model's object, may have attributes that learning changes."""
    is_wrapper = isinstance(value, type | functools.partial | np.ufunc) or hasattr(value, "__wrapped__")
    return callable(value) and (inspect.isroutine(value) or is_wrapper)


def _get_dict_kind(value: dict[Any, Any]) -> str:
    """A key of _DICT_FACTORIES, unless only the plugin's constructor can make such a dict."""
    factory = getattr(value, "default_factory", None)
    return type(value).__name__ + (f"({getattr(factory, '__name__', '')})" if factory else "")


def _find_class(name: str, namespace: Mapping[str, Any]) -> type | None:
    found = _PACKAGE_CLASSES.get(name) or namespace.get(name)
    is_allowed = isinstance(found, type) and (name in _PACKAGE_CLASSES or found.__module__ == namespace["__name__"])
    return found if is_allowed else None


class _StateWriter:
    def __init__(self, plugin: object, namespace: Mapping[str, Any]) -> None:
        self.arrays: list[NDArray[Any]] = []
        self._namespace = namespace
        self._torch = get_torch()
        self._array_nodes: dict[int, tuple[object, list[Any]]] = {}  # By id; the value keeps that id unique.
        self._ancestor_ids = {id(plugin)}  # A reference back to one of them is a constant.

    def encode(self, value: Any, path: str) -> Any:
        """`path` names the value in an error message."""
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in self._ancestor_ids:
            return ["constant"]
        self._ancestor_ids.add(id(value))
        node = self._encode_array(value, path) or self._encode_stateful(value, path) or self._encode_data(value, path)
        self._ancestor_ids.remove(id(value))
        return node

    def _add_array(self, array: NDArray[Any]) -> int:
        self.arrays.append(array)
        return len(self.arrays) - 1

    def _encode_array(self, value: Any, path: str) -> list[Any] | None:
        if id(value) in self._array_nodes:
            return self._array_nodes[id(value)][1]
        if isinstance(value, np.ndarray | np.generic):
            if value.dtype.hasobject:
                raise ContractError(f"cannot save {path}: it is an array of dtype {value.dtype}; use a list")
            node: list[Any] = [
                "array" if isinstance(value, np.ndarray) else "scalar",
                self._add_array(np.asarray(value)),
            ]
        elif self._torch and isinstance(value, self._torch.Tensor):
            # As bytes, since NumPy lacks some of PyTorch's dtypes.
            flat = self._torch.empty(value.numel(), dtype=value.dtype).copy_(value.detach().reshape(-1))
            index = self._add_array(flat.view(self._torch.uint8).numpy())
            dtype = str(value.dtype).removeprefix("torch.")
            node = ["tensor", index, dtype, list(value.shape), str(value.device), value.requires_grad]
        else:
            return None
        self._array_nodes[id(value)] = value, node
        return node

    def _encode_stateful(self, value: Any, path: str) -> list[Any] | None:
        if has_state_dict(value):
            return ["state_dict", self.encode(value.state_dict(), f"{path}.state_dict()")]
        if isinstance(value, np.random.Generator):
            return ["generator", self.encode(value.bit_generator.state, path)]
        if isinstance(value, np.random.RandomState):
            return ["generator", self.encode(value.get_state(legacy=False), path)]
        if isinstance(value, random.Random):
            return ["generator", self.encode(value.getstate(), path)]
        if self._torch and isinstance(value, self._torch.Generator):
            return ["generator", self.encode(value.get_state(), path)]
        return None

    def _encode_data(self, value: Any, path: str) -> list[Any]:
        value_type: Any = type(value)
        if value_type in _COLLECTIONS.values():
            return [value_type.__name__, self._encode_items(value, path)]
        if isinstance(value, dict):
            pairs = [[self.encode(key, path), self.encode(item, f"{path}[{key!r}]")] for key, item in value.items()]
            return ["dict", pairs, _get_dict_kind(value)]
        if isinstance(value, collections.deque):
            return ["deque", self._encode_items(value, path), value.maxlen]
        if isinstance(value, bytes):
            return ["bytes", self._add_array(np.frombuffer(value, np.uint8))]
        if isinstance(value, Act):
            return ["act", str(value)]
        for name in (value_type.__name__, f"dialgym.{value_type.__name__}"):
            if _find_class(name, self._namespace) is not value_type:
                continue
            if isinstance(value, enum.Enum):
                return ["enum", name, value.name]
            if isinstance(value, tuple):
                return ["named_tuple", name, self._encode_items(value, path)]
            if value_type.__new__ is object.__new__ and hasattr(value, "__dict__"):
                attributes = {key: self.encode(item, f"{path}.{key}") for key, item in vars(value).items()}
                return ["instance", name, attributes]
        torch_types = (self._torch.dtype, self._torch.device, self._torch.Size) if self._torch else ()
        if _is_function(value) or isinstance(value, (*_CONSTANT_TYPES, *torch_types)):
            return ["constant"]
        raise ContractError(
            f"cannot save {path}, of type {value_type.__module__}.{value_type.__qualname__}; list the attributes that "
            "learning changes in saved_attributes, or define state_dict and load_state_dict"
        )

    def _encode_items(self, items: Any, path: str) -> list[Any]:
        return [self.encode(item, f"{path}[{index}]") for index, item in enumerate(items)]


class _StateReader:
    def __init__(self, arrays: list[NDArray[Any]], namespace: Mapping[str, Any]) -> None:
        self._arrays = arrays
        self._namespace = namespace
        self._decoded_arrays: dict[int, Any] = {}  # By index, so that two references to one array stay so.
        self._overwritten: dict[int, object] = {}  # By id.

    def decode(self, node: Any, current: Any = _MISSING) -> Any:
        """`current` is the value at the same position in a new instance."""
        match node:
            case None | bool() | int() | float() | str():
                return node
            case ["constant"]:
                return self._require_current(current, "a function or another constant")
            case ["state_dict", state]:
                if not has_state_dict(current):
                    self._require_current(_MISSING, "a module or an optimiser")
                current.load_state_dict(self.decode(state))
                return current
            case ["generator", state]:
                return self._set_generator_state(self._require_current(current, "a generator"), self.decode(state))
            case ["array" | "tensor" as tag, int(index), *details]:
                if index not in self._decoded_arrays:
                    decode_array = self._decode_array if tag == "array" else self._decode_tensor
                    self._decoded_arrays[index] = decode_array(self._arrays[index], current, *details)
                return self._decoded_arrays[index]
            case ["scalar", int(index)]:
                return self._arrays[index][()]
            case ["bytes", int(index)]:
                return self._arrays[index].tobytes()
            case ["act", str(text)]:
                return Act(text)
            case ["list" | "tuple" | "set" | "frozenset" as tag, list(items)]:
                return _COLLECTIONS[tag](self._decode_items(items, current))
            case ["deque", list(items), max_length]:
                return collections.deque(self._decode_items(items, current), max_length)
            case ["dict", list(pairs), str(kind)]:
                return self._decode_dict(pairs, kind, current)
            case ["enum", str(name), str(member)]:
                return self._get_class(name, enum.Enum)[member]
            case ["named_tuple", str(name), list(items)]:
                return tuple.__new__(self._get_class(name, tuple), self._decode_items(items, current))
            case ["instance", str(name), dict(attributes)]:
                instance_class = self._get_class(name, object)
                instance = current if type(current) is instance_class else object.__new__(instance_class)
                for key, item in attributes.items():
                    vars(instance)[key] = self.decode(item, vars(instance).get(key, _MISSING))
                return instance
        raise InvalidStateError(f"the state is corrupt: unknown entry {str(node)[:60]}")

    @staticmethod
    def _require_current(current: Any, description: str) -> Any:
        if current is _MISSING:
            raise InvalidStateError(f"the state holds {description} that a new instance lacks; create it in __init__")
        return current

    @staticmethod
    def _set_generator_state(generator: Any, state: Any) -> Any:
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = state
        elif isinstance(generator, random.Random):
            generator.setstate(state)
        else:
            generator.set_state(state)
        return generator

    def _get_class(self, name: str, base: type) -> Any:
        found = _find_class(name, self._namespace)
        if found is None or not issubclass(found, base):
            raise InvalidStateError(f"the state holds a {name[:60]!r}, which the plugin's module does not define")
        return found

    def _decode_items(self, items: list[Any], current: Any) -> list[Any]:
        current_items = iter(current if isinstance(current, list | tuple | collections.deque) else ())
        return [self.decode(item, next(current_items, _MISSING)) for item in items]

    def _decode_dict(self, pairs: list[Any], kind: str, current: Any) -> dict[Any, Any]:
        if not isinstance(current, dict) or _get_dict_kind(current) != kind:
            created = _DICT_FACTORIES[kind]() if kind in _DICT_FACTORIES else _MISSING
            current = self._require_current(created, f"a {kind[:60]}")
        decoded: dict[Any, Any] = copy.copy(current)  # Keeps the type, and the factory of a defaultdict.
        decoded.clear()
        create_default = getattr(current, "default_factory", None) or (lambda: _MISSING)
        for key_node, item in pairs:
            key = self.decode(key_node)
            decoded[key] = self.decode(item, current[key] if key in current else create_default())
        return decoded

    def _claim_for_overwriting(self, current: Any, saved: Any) -> bool:
        """An optimiser or a view may refer to `current`, so it is overwritten if possible, but only once."""
        if id(current) in self._overwritten or (current.shape, current.dtype) != (saved.shape, saved.dtype):
            return False
        self._overwritten[id(current)] = current
        return True

    def _decode_array(self, array: NDArray[Any], current: Any) -> Any:
        is_writable = isinstance(current, np.ndarray) and current.flags.writeable
        if is_writable and current.flags.fnc == array.flags.fnc and self._claim_for_overwriting(current, array):
            current[...] = array
            return current
        return array

    def _decode_tensor(
        self, array: NDArray[Any], current: Any, dtype_name: str, shape: list[int], device: str, requires_grad: bool
    ) -> Any:
        import torch

        dtype = vars(torch).get(dtype_name)
        if not isinstance(dtype, torch.dtype):
            raise InvalidStateError(f"the state is corrupt: unknown dtype {dtype_name!r}")
        tensor = torch.empty(array.size, dtype=torch.uint8).copy_(torch.from_numpy(array)).view(dtype).reshape(shape)
        if isinstance(current, torch.Tensor) and self._claim_for_overwriting(current, tensor):
            current.detach().copy_(tensor)
            return current
        return tensor.to(device if torch.accelerator.is_available() else "cpu").requires_grad_(requires_grad)
