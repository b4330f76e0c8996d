"""Encoders and policies written in Python. docs/python-plugins.md describes how to write one."""

from .base import Encoder, Policy, TrainableEncoder
from .batches import Dialogues, EncoderBatch, HeardActs, PolicyBatch, SparseRows, TrainingTurns, TurnActs
from .options import Option
from .spec import Action, Group, Layout, Setup, Slot, TaskSpec

__all__ = [
    "Action",
    "Dialogues",
    "Encoder",
    "EncoderBatch",
    "Group",
    "HeardActs",
    "Layout",
    "Option",
    "Policy",
    "PolicyBatch",
    "Setup",
    "Slot",
    "SparseRows",
    "TaskSpec",
    "TrainableEncoder",
    "TrainingTurns",
    "TurnActs",
]
