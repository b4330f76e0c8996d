"""The attributes that describe the task, shared by all environment classes."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from .actions import TextObservationSpace, select_action_kind
from .errors import DialgymError
from .infos import fetch_info
from .replies import Flags, Observation
from .session import Session


class TaskAttributesMixin:
    def query_database(self, constraints: Mapping[str, Any]) -> list[dict[str, str]]:
        """Returns the rows that meet every constraint, such as {"food": "thai"}. It costs no turn.

        Letter case is ignored, and the value "dontcare" matches any row.
        """
        return self._session.query_database(constraints)

    @property
    def instructions(self) -> str:
        """The system prompt for action_mode "text"."""
        return str(self._text_spec["instructions"])

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools of action_mode "text", in the function format of OpenAI's chat API."""
        return list(self._text_spec["tools"])

    @functools.cached_property
    def _text_spec(self) -> dict[str, Any]:
        return self._session.call("tools")

    def _attach_session(self, session: Session, action_mode: str) -> tuple[Space[Any], Space[Any]]:
        """Returns the observation and action spaces of one environment."""
        self._session = session
        self.action_mode = action_mode
        self._action_kind = select_action_kind(action_mode, session.description)
        self.description = session.description
        self.task: str = self.description["id"]
        self.observation_labels: list[str] = self.description["observation_labels"]
        self.action_names: list[str] = self.description["action_names"]
        self.failure_causes: list[str] = self.description["failure_causes"]
        self.structure = self.description["structure"]
        if action_mode == "text":
            return TextObservationSpace(), self._action_kind.create_space()

        high = np.full(self.description["observation_width"], np.finfo(np.float32).max, np.float32)
        low = -high
        for group in self.structure["groups"]:
            if group["kind"] != "reals":
                entries = slice(group["first"], group["first"] + group["count"])
                low[entries], high[entries] = 0, 1
        return spaces.Box(low, high, dtype=np.float32), self._action_kind.create_space()

    def _fetch_info(self) -> dict[str, NDArray[Any]]:
        keys = self._session.request.info_keys
        return fetch_info(self._session, keys, self.action_mode) if keys else {}

    def _get_masks(self) -> Flags:
        if self.action_mode == "text":
            raise DialgymError('action_mode "text" has no action mask')
        return self._session.get_masks()

    def _get_last_observations(self) -> Observation:
        """Returns a row for each environment. `evaluate` compares them with a model's last input."""
        return self._session.get_observations()
