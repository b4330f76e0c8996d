"""Using a trained policy in an application, turn by turn, on the output of a language understanding module."""

import itertools
import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, SupportsFloat, TypeAlias

from .acts import Act
from .arguments import StrPath, convert_to_int, expand_path, format_options
from .errors import DialgymError, InputError, rename_flags_in_errors
from .native import import_native, preserve_torch_thread_count

if TYPE_CHECKING:
    from . import _native

EndReason: TypeAlias = Literal["user_bye", "system_bye", "turn_limit"]
NBest: TypeAlias = str | Act | Iterable[tuple[str | Act, SupportsFloat]] | Mapping[str, SupportsFloat]

# Indexed by dg_end_reason.
END_REASONS: tuple[EndReason | None, ...] = (None, "user_bye", "system_bye", "turn_limit")


class DialogueOverError(DialgymError, RuntimeError):
    """`respond` was called after the dialogue had ended."""


@dataclass(frozen=True, slots=True)
class IgnoredInput:
    """A part of the input that was not tracked. `text` is the hypothesis at `hypothesis_index`, or one of its items."""

    hypothesis_index: int
    text: str
    reason: str

    def __str__(self) -> str:
        return f"{self.text}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Reply:
    """The system's turn. `end_reason` is None unless `done`."""

    act: str
    done: bool
    end_reason: EndReason | None
    ignored: list[IgnoredInput]


def encode_hypothesis(index: int, hypothesis: Any) -> tuple[bytes, float]:
    """Converts one (act, score) pair to the types of the native module."""
    try:
        act, score = hypothesis
        if isinstance(act, str | Act) and not isinstance(score, str | bytes):
            # The runtime's strings are UTF-8 and end at NUL.
            return str(act).replace("\0", "\ufffd").encode(errors="replace"), float(score)
    except (TypeError, ValueError):
        pass
    except OverflowError:
        raise InputError(f"the score of nbest[{index}] is too large for a float") from None
    raise TypeError(
        f"nbest[{index}] is {hypothesis!r:.100}; expected a pair of an act and its score, "
        "such as ('inform(food=thai)', 0.7)"
    )


def encode_nbest(nbest: NBest) -> list[tuple[bytes, float]]:
    """Converts each accepted form of an n-best list to the types of the native module."""
    hypotheses: Iterable[Any]
    if isinstance(nbest, list):
        hypotheses = nbest
    elif isinstance(nbest, str | Act):
        hypotheses = [(nbest, 1.0)]
    elif isinstance(nbest, Mapping):
        hypotheses = nbest.items()
    elif isinstance(nbest, Iterable) and not isinstance(nbest, bytes):
        hypotheses = nbest
    else:
        raise TypeError(f"nbest is {nbest!r:.100}; expected an act, or a list of (act, score) pairs")
    return [encode_hypothesis(index, hypothesis) for index, hypothesis in enumerate(hypotheses)]


class Dialogue:
    """One dialogue with one user, from `DialogueSystem.start_dialogue`. Any thread may call it.

    `opening_act` is the system's act before the user's first turn.
    """

    def __init__(self, native: "_native.LiveDialogue") -> None:
        self._native = native
        self._lock = threading.Lock()
        self._end_reason: EndReason | None = None
        self.opening_act = native.get_system_act()

    @property
    def done(self) -> bool:
        """Whether the dialogue has ended."""
        return self._end_reason is not None

    def respond(self, nbest: NBest) -> Reply:
        """Tracks the user's turn, and returns the policy's reply.

        `nbest` is a list of (act, score) pairs, a dict from acts to scores, or one act with the score 1. Scores that
        sum to more than 1 are normalised. What the task does not know is skipped, and listed in the reply's `ignored`.

        Raises:
            InputError: A score is negative, NaN or infinite. The dialogue is unchanged.
            TypeError: `nbest` has none of these forms. The dialogue is unchanged.
            DialogueOverError: An earlier reply was `done`.
        """
        hypotheses = encode_nbest(nbest)
        with self._lock:
            if self._end_reason is not None:
                raise DialogueOverError(
                    f"the dialogue is over ({self._end_reason}); call start_dialogue() to begin another"
                )
            act, reason_index, ignored = self._native.respond(hypotheses)
            self._end_reason = end_reason = END_REASONS[reason_index]
        return Reply(act, end_reason is not None, end_reason, [IgnoredInput(*entry) for entry in ignored])


class DialogueSystem:
    """A saved run's tracker, encoder and policy, from `load`. Its dialogues share them, and may run on any threads.

    `task` is the id of its task.
    """

    def __init__(self, native: "_native.LoadedRun") -> None:
        self._native = native
        self._indexes = itertools.count()
        self.task = native.get_task_id()

    def start_dialogue(self, index: int | None = None) -> Dialogue:
        """Starts a dialogue, whose random choices are those of the run's test dialogue `index`.

        By default, `index` counts from 0.
        """
        index = next(self._indexes) if index is None else convert_to_int("index", index)
        if not 0 <= index < 2**64:
            raise InputError(f"index is {index}; expected 0 to 2**64 - 1")
        return Dialogue(self._native.start_dialogue(index))


def load(run: StrPath, *, task: str | None = None, options: Mapping[str, object] | None = None) -> DialogueSystem:
    """Loads the run that `dialgym run --out` or `dialgym.run(out=...)` saved in the directory `run`.

    `task` replaces the run's task, as in `dialgym eval`. `options` are options of the task, such as
    `{"task.on_masked": "waste"}`.
    """
    task_options = {name.removeprefix("task."): value for name, value in (options or {}).items()}
    if isinstance(nested := task_options.get("task"), Mapping):  # As in a result's config.
        del task_options["task"]
        task_options |= nested
    with preserve_torch_thread_count(), rename_flags_in_errors({"--task": "task=", "--set": "options="}):
        native = import_native().load_run(
            os.fsencode(expand_path(run)), task or "", format_options("task", task_options)
        )
    return DialogueSystem(native)
