"""Gymnasium environments for dialogue policy learning.

>>> import dialgym
>>> with dialgym.make("demo/env3") as env:
...     observation, info = env.reset(seed=1)
...     observation, reward, terminated, truncated, info = env.step(env.action_names.index("request_food"))
>>> reward, terminated
(-1.0, False)
"""

import contextlib
import importlib
import pkgutil
import sys
from typing import TYPE_CHECKING

# In a clone, the module _native is in the build directory.
__path__ = pkgutil.extend_path(__path__, __name__)

from .acts import Act, ActItem, Hypothesis
from .deployment import Dialogue, DialogueOverError, DialogueSystem, IgnoredInput, Reply, load
from .errors import (
    CopyError,
    DialgymError,
    ExecutionError,
    InputError,
    RequestError,
    RuntimeUnavailable,
    ServerUnavailable,
)
from .plugins import (
    Dialogues,
    Encoder,
    EncoderBatch,
    Group,
    Layout,
    Option,
    Policy,
    PolicyBatch,
    Setup,
    TrainableEncoder,
    TrainingTurns,
)
from .training import run

# The executable sets this option when it starts Python for a plugin. Gymnasium's import then waits for its first use.
if TYPE_CHECKING or "dialgym_command" not in sys._xoptions:
    from .environment_api import (
        Env,
        ScoredEnv,
        VectorEnv,
        collect_dataset,
        collect_dialogues,
        evaluate,
        list_tasks,
        make,
        make_vec,
        validate,
    )

if TYPE_CHECKING:
    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            from importlib import metadata

            with contextlib.suppress(metadata.PackageNotFoundError):  # A clone is not an installed distribution.
                return metadata.version(__name__)
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(".environment_api", __name__), name)


__all__ = [
    "Act",
    "ActItem",
    "CopyError",
    "DialgymError",
    "Dialogue",
    "DialogueOverError",
    "DialogueSystem",
    "Dialogues",
    "Encoder",
    "EncoderBatch",
    "Env",
    "ExecutionError",
    "Group",
    "Hypothesis",
    "IgnoredInput",
    "InputError",
    "Layout",
    "Option",
    "Policy",
    "PolicyBatch",
    "Reply",
    "RequestError",
    "RuntimeUnavailable",
    "ScoredEnv",
    "ServerUnavailable",
    "Setup",
    "TrainableEncoder",
    "TrainingTurns",
    "VectorEnv",
    "collect_dataset",
    "collect_dialogues",
    "evaluate",
    "list_tasks",
    "load",
    "make",
    "make_vec",
    "run",
    "validate",
]
