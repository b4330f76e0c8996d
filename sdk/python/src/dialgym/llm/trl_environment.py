"""Environments and datasets for TRL's GRPOTrainer."""

import inspect
import keyword
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from ..arguments import require_range
from .messages import create_prompt
from .requirements import require_extra
from .tool_dialogue import TextTask, ToolDialogue

if TYPE_CHECKING:
    import datasets

_MAX_DATASET_SIZE = 10_000_000
_SIMPLE_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


class TrlEnvironment:
    """The base of the classes from `make_trl_environment`. TRL turns every other public method into a tool."""

    _task: ClassVar[TextTask]

    def __init__(self) -> None:
        self._dialogue = ToolDialogue(self._task)

    def reset(self, seed: int | None = None, **row: Any) -> str:
        """Starts the dialogue of a dataset's row, and returns the user's first turn."""
        return self._dialogue.reset(seed)

    def get_reward(self) -> float:
        """Returns the dialogue's reward. An unfinished one loses its remaining turns, so that stopping never pays."""
        return self._dialogue.compute_final_reward()

    @property
    def is_done(self) -> bool:
        """Whether the dialogue has ended."""
        return self._dialogue.done

    @property
    def is_success(self) -> bool:
        """Whether the dialogue has ended in success."""
        return bool(self._dialogue.outcome.get("success"))


def make_trl_environment(
    task: str, *, split: str = "training", task_options: Mapping[str, Any] | None = None
) -> type[TrlEnvironment]:
    """Returns a class for `GRPOTrainer(environment_factory=...)`, with a method for each of the task's tools.

    Args:
        task: A task's id, such as "demo/env1".
        split: As for `make`.
        task_options: As for `make`.
    """
    text_task = TextTask(task, split, task_options)
    methods = {tool["function"]["name"]: _create_method(tool["function"]) for tool in text_task.tools}
    # TRL logs the reward under the class's name.
    return type(re.sub(r"\W", "_", text_task.id), (TrlEnvironment,), {**methods, "_task": text_task})


def make_trl_dataset(
    task: str, dialogues: int = 1000, *, seed: int = 1, task_options: Mapping[str, Any] | None = None
) -> "datasets.Dataset":
    """Returns a dataset with the columns "prompt" and "seed". The rollouts of one row share a dialogue's goal.

    Needs the extra `dialgym[trl]`.

    Args:
        task: A task's id, such as "demo/env1".
        dialogues: The number of rows.
        seed: The seed from which those of the rows are drawn.
        task_options: As for `make_trl_environment`.
    """
    require_extra("make_trl_dataset", "datasets", "trl")
    import datasets

    row_count = require_range("dialogues", dialogues, 1, _MAX_DATASET_SIZE)
    seeds = np.random.default_rng(require_range("seed", seed, 0, 2**64 - 1)).integers(2**53, size=row_count)
    instructions = TextTask(task, "training", task_options).instructions
    prompt = create_prompt(instructions, "")  # TRL appends the user's first turn.
    return datasets.Dataset.from_dict({"prompt": [prompt] * row_count, "seed": seeds})


def _create_method(function: Mapping[str, Any]) -> Callable[..., str]:
    """Returns a method from whose signature and docstring transformers derives the tool's schema."""
    properties, required = function["parameters"]["properties"], function["parameters"].get("required", ())
    original_names = _assign_identifiers(properties)

    def call_tool(self: TrlEnvironment, /, **arguments: Any) -> str:
        arguments = {original_names.get(name, name): value for name, value in arguments.items()}
        return self._dialogue.call_tool(function["name"], arguments)[0]

    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)]
    lines = [function["description"], "", "Args:"] if properties else [function["description"]]
    call_tool.__annotations__ = {}
    for identifier, name in original_names.items():
        call_tool.__annotations__[identifier] = annotation = _convert_to_annotation(properties[name])
        default = inspect.Parameter.empty if name in required else None
        parameters.append(
            inspect.Parameter(identifier, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )
        lines.append(f"    {identifier}: {' '.join((properties[name].get('description') or name).split())}")
    call_tool.__name__ = call_tool.__qualname__ = function["name"]
    call_tool.__doc__ = "\n".join(lines)
    vars(call_tool)["__signature__"] = inspect.Signature(parameters)
    return call_tool


def _assign_identifiers(names: Iterable[str]) -> dict[str, str]:
    """Maps a distinct Python identifier to each name. A slot may be called "class" or "price range"."""

    def is_usable(name: str) -> bool:
        return re.fullmatch(r"\w+", name) is not None and name.isidentifier() and not is_reserved(name)

    def is_reserved(name: str) -> bool:
        return keyword.iskeyword(name) or name in ("self", "cls")

    names = list(names)
    original_names: dict[str, str] = {}
    for name in names:
        identifier = name
        if not is_usable(name):
            identifier = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
            while is_reserved(identifier) or identifier in names or identifier in original_names:
                identifier += "_"
        original_names[identifier] = name
    return original_names


def _convert_to_annotation(schema: Mapping[str, Any]) -> Any:
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "array":
        return list.__class_getitem__(_convert_to_annotation(schema["items"]))
    return _SIMPLE_TYPES[schema["type"]]
