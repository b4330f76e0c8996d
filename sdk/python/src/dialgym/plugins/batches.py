"""The arguments of a plugin's methods.

Their arrays are read-only views of buffers that belong to the call, not of the host's own, so they may be kept.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..acts import Act, Hypothesis

FLOAT32 = np.dtype(np.float32)
_BOOL = np.dtype(np.bool_)
# dg_heard_item.
HEARD_ITEM = np.dtype(
    [
        ("type", "S16"),
        ("rank", "i4"),
        ("slot", "i4"),
        ("entry", "i4"),
        ("score", "f4"),
        ("has_value", "?"),
        ("negated", "?"),
    ],
    align=True,
)

# The bytes of dg_heard_turns, and of dg_sparse_rows.
HeardBuffers = tuple[bytes, bytes]
SparseBuffers = tuple[bytes, bytes, bytes]


def view_rows(buffer: bytes, row_count: int, dtype: np.dtype[Any] = FLOAT32) -> NDArray[Any]:
    return np.ndarray((row_count, len(buffer) // (row_count * dtype.itemsize)), dtype, buffer)


def convert_to_array(value: Any) -> NDArray[Any]:
    """Converts a sequence, or a tensor on any device."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value  # NumPy has no bfloat16.
    return np.asarray(value)


def _require_input(value: Any, name: str, setting: str) -> Any:
    if value is None:
        raise AttributeError(f"{name} is available only to a class that sets {setting}")
    return value


class HeardActs:
    """The items of the system's act and of the n-best list, for several turns. `heard[turn]` gives one turn's.

    Attributes:
        items: a structured array with the fields of abi/heard.h: type (bytes), rank (-1 for the system's act), slot,
            entry, score, has_value and negated.
        offsets: turn i has the items offsets[i]..offsets[i+1]-1.
    """

    def __init__(self, offsets: bytes, items: bytes) -> None:
        self.offsets = np.frombuffer(offsets, np.int64)
        self.items = np.frombuffer(items, HEARD_ITEM)

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        """The turn of each item."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, turn: int) -> NDArray[np.void]:
        turn = range(len(self))[turn]
        return self.items[self.offsets[turn] : self.offsets[turn + 1]]


class SparseRows:
    """A matrix in CSR format. Indexing its rows, as in `rows[[3, 7]]` or `rows[:]`, gives a new dense array."""

    def __init__(self, offsets: bytes, columns: bytes, values: bytes, width: int) -> None:
        self.offsets = np.frombuffer(offsets, np.int64)
        self.columns = np.frombuffer(columns, np.int32)
        self.values = np.frombuffer(values, np.float32)
        self.shape = (len(self.offsets) - 1, width)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> NDArray[np.float32]:
        if isinstance(rows, tuple):
            raise IndexError("sparse rows take one index; select columns from its result, as in rows[:100][:, 3]")
        if hasattr(rows, "detach"):
            rows = convert_to_array(rows)
        starts, ends = np.asarray(self.offsets[:-1][rows]), np.asarray(self.offsets[1:][rows])
        lengths = (ends - starts).ravel()
        positions = np.arange(lengths.sum()) + np.repeat(ends.ravel() - lengths.cumsum(), lengths)
        dense = np.zeros((lengths.size, self.shape[1]), np.float32)
        dense[np.repeat(np.arange(lengths.size), lengths), self.columns[positions]] = self.values[positions]
        return dense.reshape(*starts.shape, self.shape[1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)


class Batch:
    """One turn of each of `count` dialogues."""

    def __init__(self, count: int, previous_actions: bytes, memory: bytes) -> None:
        self.count = count
        self._previous_actions = previous_actions
        self._memory = memory

    def __len__(self) -> int:
        return self.count

    @cached_property
    def previous_actions(self) -> NDArray[np.int32]:
        """-1 at a dialogue's first turn."""
        return np.frombuffer(self._previous_actions, np.int32)

    @cached_property
    def memory(self) -> NDArray[np.float32]:
        """Each dialogue's `memory_width` floats, zeros at its first turn. Update it in place, or assign to it."""
        return view_rows(self._memory, self.count).copy()


class EncoderBatch(Batch):
    """One turn of each of `count` dialogues, with a row of `observations` for each."""

    def __init__(
        self, count: int, previous_actions: bytes, memory: bytes, observations: bytes, heard: HeardBuffers | None
    ) -> None:
        Batch.__init__(self, count, previous_actions, memory)
        self.observations: NDArray[np.float32] = view_rows(observations, count)
        self._heard = heard

    @cached_property
    def heard(self) -> HeardActs:
        return HeardActs(*_require_input(self._heard, "batch.heard", "needs_heard_acts = True"))


class TrainingTurns:
    """All `count` turns of the run's training dialogues so far, oldest first.

    Attributes:
        first_new: the turns before this one were in the previous call too.
        dialogue_offsets: dialogue i has the turns dialogue_offsets[i]..dialogue_offsets[i+1]-1.
        observations: a sparse row for each turn.
        actions: the action chosen at each turn.
    """

    def __init__(
        self,
        width: int,
        first_new: int,
        dialogue_offsets: bytes,
        actions: bytes,
        observations: SparseBuffers,
        clean_targets: SparseBuffers | None,
        heard: HeardBuffers | None,
    ) -> None:
        self.first_new = first_new
        self.dialogue_offsets = np.frombuffer(dialogue_offsets, np.int64)
        self.actions = np.frombuffer(actions, np.int32)
        self.count = len(self.actions)
        self.observations = SparseRows(*observations, width)
        self._clean_targets = clean_targets and SparseRows(*clean_targets, width)
        self._heard = heard and HeardActs(*heard)

    def __len__(self) -> int:
        return self.count

    @property
    def clean_targets(self) -> SparseRows:
        """The observation that each turn would have had without recognition errors."""
        rows: SparseRows = _require_input(self._clean_targets, "turns.clean_targets", "needs_clean_targets = True")
        return rows

    @property
    def heard(self) -> HeardActs:
        heard: HeardActs = _require_input(self._heard, "turns.heard", "needs_heard_acts = True")
        return heard

    @cached_property
    def previous_actions(self) -> NDArray[np.int32]:
        """The action before each turn, or -1 at a dialogue's first turn."""
        previous_actions = np.roll(self.actions, 1)
        previous_actions[self.dialogue_offsets[:-1]] = -1
        return previous_actions


class TurnActs(NamedTuple):
    """The system's last act, and the n-best list that answered it."""

    system_act: Act
    nbest: list[Hypothesis]


class PolicyBatch(Batch):
    """One decision in each of `count` dialogues.

    Attributes:
        exploring: true in training, and false in evaluation.
        masks: a row of booleans for each decision, true for the allowed actions.
        random_keys: a 64-bit key for each decision, which must be its only source of randomness.
    """

    def __init__(
        self,
        count: int,
        previous_actions: bytes,
        memory: bytes,
        exploring: bool,
        features: bytes,
        masks: bytes,
        random_keys: bytes,
        turns: Sequence[tuple[str, Sequence[tuple[str, float]]]] | None,
    ) -> None:
        super().__init__(count, previous_actions, memory)
        self.exploring = exploring
        self.masks: NDArray[np.bool_] = view_rows(masks, count, _BOOL)
        self.random_keys = np.frombuffer(random_keys, np.uint64)
        self._features = features
        self._turns = turns

    @cached_property
    def features(self) -> NDArray[np.float32]:
        return view_rows(
            _require_input(self._features or None, "batch.features", "ignores_features = False"), self.count
        )

    @cached_property
    def turns(self) -> list[TurnActs]:
        return [
            TurnActs(Act(system_act), [Hypothesis(Act(act), score) for act, score in nbest])
            for system_act, nbest in _require_input(self._turns, "batch.turns", "chooses_acts = True")
        ]

    def draw_uniform(self, width: int = 1) -> NDArray[np.float64]:
        """Returns `width` numbers in (0, 1) for each row. They depend on its key alone, so each call gives the same."""
        # SplitMix64 (Steele, Lea and Flood 2014).
        bits = self.random_keys[:, None] + np.arange(1, width + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        return np.asarray(((bits >> np.uint64(12)) + 0.5) * 2.0**-52, np.float64)

    def select_actions(self, logits: Any) -> NDArray[np.intp]:
        """Returns an allowed action for each row: sampled from the softmax when exploring, and otherwise the best."""
        scores = convert_to_array(logits).astype(np.float64)
        if scores.shape != self.masks.shape:
            raise ValueError(f"logits has shape {scores.shape}, expected {self.masks.shape}")
        if np.isnan(scores[self.masks]).any():
            raise ValueError("logits has NaN for an allowed action")
        if self.exploring:
            scores -= np.log(-np.log(self.draw_uniform(scores.shape[1])))  # The Gumbel-max trick.
        allowed_scores = np.where(self.masks, np.maximum(scores, np.finfo(np.float64).min), -np.inf)
        return np.asarray(allowed_scores.argmax(axis=1))


class Dialogues:
    """`count` finished dialogues. The arrays have a row for each turn.

    Attributes:
        offsets: dialogue i has the turns offsets[i]..offsets[i+1]-1.
        features: with `ignores_features`, the rows are empty.
        actions: for a set or a full act, the nearest index.
        chosen_actions: each action as it was taken: an index, a tuple of indexes or an act's text.
    """

    def __init__(
        self,
        offsets: bytes,
        features: bytes,
        masks: bytes,
        actions: bytes,
        rewards: bytes,
        chosen_actions: list[int | tuple[int, ...] | str],
    ) -> None:
        self.offsets = np.frombuffer(offsets, np.int64)
        self.count = len(self.offsets) - 1
        self.actions = np.frombuffer(actions, np.int32)
        self.rewards = np.frombuffer(rewards, np.float32)
        self.features: NDArray[np.float32] = view_rows(features, len(self.actions))
        self.masks: NDArray[np.bool_] = view_rows(masks, len(self.actions), _BOOL)
        self.chosen_actions = chosen_actions

    def __len__(self) -> int:
        return self.count

    def compute_returns(self, discount: float = 1.0) -> NDArray[np.float32]:
        """Returns each turn's discounted sum of rewards, up to the end of its dialogue."""
        returns = self.rewards.tolist()
        last_turns = set((self.offsets[1:] - 1).tolist())
        for turn in reversed(range(len(returns))):
            if turn not in last_turns:
                returns[turn] += discount * returns[turn + 1]
        return np.array(returns, np.float32)
