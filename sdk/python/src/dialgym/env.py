"""A single environment."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import gymnasium

from .actions import IndexActions, encode_tool_call, validate_action_mode
from .acts import Act
from .arguments import convert_to_int
from .infos import list_info_keys, select_env_info
from .rendering import RENDER_MODES, render_transcript, validate_render_mode
from .replies import Flags, StepResult, TextStepResult
from .session import OpenRequest, Session
from .streams import create_reset_request
from .task_attributes import TaskAttributesMixin
from .transports import SessionOptions, open_session


class Env(TaskAttributesMixin, gymnasium.Env[Any, Any]):
    """One episode is one dialogue of the task. `dialgym.make` describes the arguments."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012 (Gymnasium's convention)

    def __init__(
        self,
        task: str,
        *,
        action_mode: str = "index",
        info_keys: Iterable[str] | None = None,
        split: str = "training",
        on_masked: str = "waste",
        task_options: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        **session_options: Unpack[SessionOptions],
    ) -> None:
        self.render_mode = validate_render_mode(render_mode)
        keys = list_info_keys(info_keys, validate_action_mode(action_mode))
        request = OpenRequest(
            task,
            1,
            {"on_masked": on_masked, **(task_options or {})},
            split=split,
            info_keys=keys,
            action_mode=action_mode,
        )
        self._set_session(open_session(request, **session_options), action_mode)

    def _set_session(self, session: Session, action_mode: str) -> None:
        self.observation_space, self.action_space = self._attach_session(session, action_mode)
        self._is_text = action_mode == "text"
        # An index below this is stepped by one call, which builds the whole result.
        has_fast_path = isinstance(self._action_kind, IndexActions) and not session.request.info_keys
        self._fast_index_limit = len(self.action_names) if has_fast_path else 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Starts a dialogue, and returns the belief after the user's first turn, or in text mode that turn.

        After `reset(seed=s)`, the dialogues are the training (or validation) dialogues of `dialgym run --seed s`.
        If the session is closed or lost, this opens a new one.
        """
        if options:
            raise ValueError(f"reset takes no options, got {list(options)}; pass task_options to make")
        if seed is not None:
            super().reset(seed=convert_to_int("seed", seed))
        elif self._fast_index_limit:
            return self._session.reset_single()
        return self._start_dialogue(seed)[:2]

    def _start_dialogue(self, seed: int | None) -> tuple[Any, dict[str, Any], bool]:
        """Also returns whether there was a dialogue to start."""
        request = create_reset_request(1, seed)
        with self._session.lock:
            if self._is_text:
                text_result = self._session.reset_text(request)
                return text_result.observations[0], self._create_text_info(text_result), text_result.running[0]
            result = self._session.reset(request)
            return result.observations[0], self._create_info(result), result.running[0]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Executes one action, and returns (observation, reward, terminated, truncated, info).

        `action` has the form that `action_mode` selects. The turn limit is part of the task, so `truncated` is always
        False. After a dialogue's last step, `info` has "success" and "failure".
        """
        if self._is_text:
            return self._step_text(action)
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if 0 <= index < self._fast_index_limit:
            return self._session.step_single(index)
        commands = self._action_kind.convert_action(action)
        with self._session.lock:
            result = self._session.step(commands)
            return result.observations[0], result.rewards.item(), result.done.item(), False, self._create_info(result)

    def _step_text(self, call: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        commands: list[str | None] = [encode_tool_call(call)]
        with self._session.lock:
            result = self._session.step_text(commands)
            return result.observations[0], result.rewards[0], result.done[0], False, self._create_text_info(result)

    def _create_text_info(self, result: TextStepResult) -> dict[str, Any]:
        info = {"tool_error": result.tool_errors[0], "turn_count": result.turn_counts[0]}
        if self._session.request.info_keys:
            info |= select_env_info(self._fetch_info(), 0)
        return info | self._session.describe_outcome(result.success[0], result.failures[0]) if result.done[0] else info

    def _create_info(self, result: StepResult) -> dict[str, Any]:
        info = {"action_mask": result.masks[0], **select_env_info(self._fetch_info(), 0)}
        return info | self._session.describe_outcome(result.success[0], result.failures[0]) if result.done[0] else info

    def action_masks(self) -> Flags:
        """Returns True for each action that is currently allowed."""
        return self._get_masks().reshape(-1)

    def convert_to_tool_calls(self, act: Act | str) -> list[dict[str, Any]]:
        """Returns the tool calls that make a full act now: the searches that show what it states, then its own."""
        return list(self._session.call("convert", act=str(act))["tool_calls"])

    def transcript(self, reveal_hidden: bool = False) -> dict[str, Any]:
        """The current dialogue as acts. `reveal_hidden` adds the goal and the true acts, which no agent may read."""
        return self._session.get_transcript(0, reveal_hidden)

    def render(self) -> Any:
        """Returns the current dialogue as text or as an image, according to `render_mode`."""
        return render_transcript(self.transcript(), self.render_mode) if self.render_mode else None

    def close(self, **kwargs: Any) -> None:
        """Closes the session. A later `reset` opens a new one."""
        self._session.close()
