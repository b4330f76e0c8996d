"""The objects behind the function tables in platform/python/plugin_tables.cpp, one for each instance of a plugin."""

import collections
import contextlib
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, TypeVar

from ..errors import InputError
from . import outputs
from .base import Policy, TrainableEncoder
from .batches import Batch, Dialogues, EncoderBatch, PolicyBatch, TrainingTurns
from .definitions import get_definition
from .failures import ContractError
from .global_state import RANDOM_MODULES, get_torch, limit_torch_threads, seed_global_generators
from .spec import Setup

_Output = TypeVar("_Output")

_MAX_COUNT = 2**53
_SEED_STRIDE = 0x9E3779B97F4A7C15


class Adapter:
    """What encoders and policies share. The host reads the public attributes after `create`, `train` and `load`."""

    # They describe the instance, and are fixed when it is created.
    _unsaved_attributes: tuple[str, ...] = ("setup", "memory_width", "pretraining_dialogues")

    def __init__(self, plugin_class: Any, setup: Setup) -> None:
        self._plugin_class = plugin_class
        self._setup = setup
        # Evaluation calls from several threads. Waiting for this lock releases the GIL.
        self._inference_lock = threading.Lock()
        self._learning_call_count = 0
        self._create_plugin()
        self.memory_width = outputs.convert_count(self._plugin.memory_width, "self.memory_width")
        self.update_interval = 0
        self.pretraining_dialogues = 0
        if plugin_class.pretraining_dialogues is not None:
            declared_count = self._plugin.pretraining_dialogues
            self.pretraining_dialogues = outputs.convert_count(declared_count, "pretraining_dialogues", 0, _MAX_COUNT)
        elif self._plugin.pretraining_dialogues is not None:
            raise ContractError("__init__ sets pretraining_dialogues, so the class must declare it too, as 0")

    def _create_plugin(self) -> None:
        imported_modules = sys.modules.keys() & RANDOM_MODULES
        limit_torch_threads()
        with seed_global_generators(self._setup.seed), self._enable_gradients():
            self._plugin = self._plugin_class.__new__(self._plugin_class)
            self._plugin.setup = self._setup
            self._plugin.__init__(self._setup)
        if sys.modules.keys() & RANDOM_MODULES != imported_modules:
            self._create_plugin()  # The constructor imported a generator, which was not seeded.
            return
        self._training_modes = [(module, module.training) for module in _list_torch_modules(self._plugin)]
        self._set_training_modes(False)

    @staticmethod
    def _enable_gradients() -> Any:
        torch = get_torch()
        return torch.enable_grad() if torch else contextlib.nullcontext()

    def _set_training_modes(self, is_learning: bool) -> None:
        for module, is_training_after_creation in self._training_modes:
            module.training = is_learning and is_training_after_creation

    @contextlib.contextmanager
    def _enter_learning(self) -> Iterator[None]:
        """Seeds by the number of the call, so that a checkpoint needs no global generator's state."""
        for name in ("random", "numpy.random"):
            importlib.import_module(name)
        self._learning_call_count += 1
        seed = (self._setup.seed + self._learning_call_count * _SEED_STRIDE) % 2**64
        self._set_training_modes(True)
        with seed_global_generators(seed), self._enable_gradients():
            yield
        self._set_training_modes(False)

    def _infer(
        self, method: Callable[[Any], Any], batch: Batch, convert: Callable[[Any, int], _Output]
    ) -> tuple[_Output, bytes | None]:
        """Returns convert(result, row count), and the batch's memory if the method accessed it."""
        with self._inference_lock:
            if torch := get_torch():
                with torch.no_grad():
                    result = method(batch)
            else:
                result = method(batch)
            # Under the lock, since the plugin may reuse its arrays in its next call.
            output = convert(result, batch.count)
            if "memory" not in batch.__dict__:
                return output, None
            return output, outputs.convert_memory(batch.memory, (batch.count, self.memory_width)).tobytes()

    def _refresh_update_interval(self) -> None:
        pass

    def _get_saved_attributes(self) -> dict[str, Any]:
        attributes = vars(self._plugin)
        names = self._plugin_class.saved_attributes
        if names is None:
            names = [name for name in attributes if name not in self._unsaved_attributes]
        if missing_names := [name for name in names if name not in attributes]:
            raise ContractError(f"saved_attributes has {missing_names}, which __init__ does not set")
        return {name: attributes[name] for name in names}

    def save(self) -> bytes:
        from .state import dump_state, has_state_dict

        state = self._plugin.state_dict() if has_state_dict(self._plugin) else self._get_saved_attributes()
        return dump_state(state, self._learning_call_count, self._plugin, get_definition(self._plugin_class).namespace)

    def load(self, saved_bytes: bytes) -> None:
        from .state import InvalidStateError, has_state_dict, load_state

        is_custom = has_state_dict(self._plugin)
        namespace = get_definition(self._plugin_class).namespace
        try:
            current = None if is_custom else self._get_saved_attributes()
            state, self._learning_call_count = load_state(saved_bytes, current, namespace)
        except InvalidStateError as error:
            raise InputError(str(error)) from error
        if is_custom:
            self._plugin.load_state_dict(state)
        else:
            self._set_saved_attributes(state)
        self._refresh_update_interval()

    def _set_saved_attributes(self, state: dict[str, Any]) -> None:
        declared_names = self._plugin_class.saved_attributes
        for name in state:
            is_method = callable(getattr(self._plugin_class, name, None)) and name not in vars(self._plugin)
            is_undeclared = name in self._unsaved_attributes if declared_names is None else name not in declared_names
            if is_method or is_undeclared:
                raise InputError(f"the state has the attribute {name!r}, which this class does not save")
        if missing_names := self._get_saved_attributes().keys() - state.keys():
            raise InputError(f"the state lacks the attributes {sorted(missing_names)}, which __init__ sets")
        vars(self._plugin).update(state)


class EncoderAdapter(Adapter):
    _unsaved_attributes = (*Adapter._unsaved_attributes, "features")

    def __init__(self, plugin_class: Any, setup: Setup) -> None:
        super().__init__(plugin_class, setup)
        self.features = outputs.convert_layout(setup.input if self._plugin.features is None else self._plugin.features)
        self._refresh_update_interval()

    def _refresh_update_interval(self) -> None:
        if isinstance(self._plugin, TrainableEncoder):
            turn_count = self._plugin.turns_until_update()
            self.update_interval = outputs.convert_count(turn_count, "the result of turns_until_update", 0, _MAX_COUNT)

    def _convert_features(self, result: Any, row_count: int) -> bytes:
        shape = row_count, self.features[0]
        return outputs.convert_rows(result, shape, "the result of encode", "self.features").tobytes()

    def _convert_beliefs(self, result: Any, row_count: int) -> bytes:
        shape = row_count, self._setup.input.width
        return outputs.convert_rows(result, shape, "the result of track", "setup.input.width").tobytes()

    def encode(self, *buffers: Any) -> tuple[bytes, bytes | None]:
        return self._infer(self._plugin.encode, EncoderBatch(*buffers), self._convert_features)

    def track(self, *buffers: Any) -> tuple[bytes, bytes | None]:
        return self._infer(self._plugin.track, EncoderBatch(*buffers), self._convert_beliefs)

    def train(self, *buffers: Any) -> list[tuple[str, float]]:
        with self._enter_learning():
            metrics = self._plugin.train(TrainingTurns(self._setup.input.width, *buffers))
        self._refresh_update_interval()
        return outputs.convert_metrics(metrics, "train")


class PolicyAdapter(Adapter):
    def __init__(self, plugin_class: Any, setup: Setup) -> None:
        super().__init__(plugin_class, setup)
        self.update_interval = outputs.convert_count(
            setup.options.get("update_every", 1), "update_every", 1, _MAX_COUNT
        )
        allows_sets = plugin_class.chooses_sets and setup.task.is_multi_binary
        self._action_converter = outputs.ActionConverter(
            len(setup.task.actions), plugin_class.chooses_acts, allows_sets
        )

    def act(self, *buffers: Any) -> tuple[list[outputs.HostAction], bytes | None]:
        return self._infer(self._plugin.act, PolicyBatch(*buffers), self._action_converter.convert)

    def observe(self, *buffers: Any) -> None:
        with self._enter_learning():
            self._plugin.observe(Dialogues(*buffers))

    def update(self) -> list[tuple[str, float]]:
        with self._enter_learning():
            metrics = self._plugin.update()
        return outputs.convert_metrics(metrics, "update")

    def forget(self) -> None:
        if self._plugin_class.forget is Policy.forget:
            self._create_plugin()
            return
        with self._enter_learning():
            self._plugin.forget()


def _list_torch_modules(plugin: object) -> list[Any]:
    """Returns the modules that the plugin's attributes hold at any depth, with their submodules."""
    torch = get_torch()
    modules: list[Any] = []
    pending, visited_ids = [plugin] if torch else [], set()
    while pending:
        value: Any = pending.pop()
        if id(value) in visited_ids or isinstance(value, type | ModuleType | Setup):
            continue
        visited_ids.add(id(value))
        if isinstance(value, torch.nn.Module):
            modules += value.modules()
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list | tuple | collections.deque):
            pending += value
        else:
            pending += getattr(value, "__dict__", {}).values()
    return modules
