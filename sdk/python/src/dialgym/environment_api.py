"""The package's names for environments. Importing this module imports Gymnasium, and registers the tasks with it."""

from .dataset import collect_dataset, collect_dialogues
from .env import Env
from .registration import install_lazy_registry, list_tasks, make, make_vec
from .scoring import ScoredEnv, evaluate, validate
from .vector import VectorEnv

__all__ = [
    "Env",
    "ScoredEnv",
    "VectorEnv",
    "collect_dataset",
    "collect_dialogues",
    "evaluate",
    "list_tasks",
    "make",
    "make_vec",
    "validate",
]

install_lazy_registry()
