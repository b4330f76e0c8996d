"""What a plugin is created from. The SDK's abi/spec.h defines each member; an index of -1 means none."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

# In the order of dg_group_kind.
GROUP_KINDS = ("values", "categories", "subset", "probabilities", "reals")


class Group(NamedTuple):
    """The entries first..first+width-1 of a vector.

    `kind` is "values", "categories", "subset", "probabilities" or "reals".
    """

    name: str
    kind: str
    first: int
    width: int
    slot: int = -1
    none_entry: int = -1
    dontcare_entry: int = -1

    @property
    def columns(self) -> slice:
        """The slice that selects the group's columns of a batch's observations or features."""
        return slice(self.first, self.first + self.width)


class Layout(NamedTuple):
    """A vector of floats. It has a label for each entry or none, and groups that cover it in order or none."""

    width: int
    labels: Sequence[str] = ()
    groups: Sequence[Group] = ()


class Slot(NamedTuple):
    """A slot of the task. `subtask` is an index, and `is_constraint` says whether goals can constrain it."""

    name: str
    subtask: int
    is_constraint: bool


class Action(NamedTuple):
    """A summary action, with the indexes of the slot and the subtask that it is about, or -1."""

    name: str
    kind: str
    slot: int
    subtask: int


class TaskSpec(NamedTuple):
    """The structure of a task: its observation, actions, slots and subtasks."""

    id: str
    version: int
    max_turns: int
    error_rate: float
    observation: Layout
    actions: Sequence[Action]
    slots: Sequence[Slot]
    subtasks: Sequence[str]
    is_multi_binary: bool


class Setup(NamedTuple):
    """The argument of a plugin's constructor.

    Attributes:
        options: the value of each option by name, already checked against the schema.
        input: the layout of the observation for an encoder, and of the features for a policy.
        seed: the plugin's own 64-bit seed.
        query_database: for a policy with `chooses_acts`, returns the rows that meet constraints such as
            {"food": "thai"}.
    """

    options: Mapping[str, Any]
    task: TaskSpec
    input: Layout
    seed: int
    query_database: Callable[[Mapping[str, object]], list[dict[str, str]]]
