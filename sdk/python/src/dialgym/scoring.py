"""The scores of an outside agent: on validation dialogues, and in a scored session, which writes a result."""

import contextlib
import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from .actions import validate_action_mode
from .agents import AgentAdapter, is_sb3_model
from .arguments import StrPath, convert_to_int
from .env import Env
from .errors import DialgymError
from .infos import list_info_keys
from .local_session import ScoringSettings
from .naming import DefaultName
from .rendering import validate_render_mode
from .session import OpenRequest
from .transports import SessionOptions, open_session

_SCORE_NAMES = ("success", "reward", "turns")


class ScoredEnv(Env):
    """The `dialogues` test dialogues of a task, in order, each run to its end. `evaluate` describes the arguments.

    Use it instead of `evaluate` for an agent that needs the environment, for example to read `transcript()`.
    """

    def __init__(
        self,
        task: str,
        *,
        name: str,
        budget: int | None = None,
        seed: int | None = None,
        dialogues: int | None = None,
        out: StrPath | None = None,
        validation_curve: Mapping[int, Mapping[str, float]] | None = None,
        action_mode: str = "index",
        info_keys: Iterable[str] | None = None,
        on_masked: str = "waste",
        render_mode: str | None = None,
        **session_options: Unpack[SessionOptions],
    ) -> None:
        self.render_mode = validate_render_mode(render_mode)
        address = session_options.get("address")
        scored, scoring = create_scoring_request(name, budget, seed, dialogues, out, validation_curve, address)
        keys = list_info_keys(info_keys, validate_action_mode(action_mode))
        request = OpenRequest(task, 1, {"on_masked": on_masked}, info_keys=keys, scored=scored, action_mode=action_mode)
        session = open_session(request, scoring, **session_options)
        assert session.dialogue_count is not None
        self.dialogues = session.dialogue_count
        self._set_session(session, action_mode)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Starts the next test dialogue. The session rejects a seed, and a reset during a dialogue."""
        observation, info, is_running = self._start_dialogue(seed)
        if not is_running:
            raise DialgymError(f"all {self.dialogues} test dialogues are finished; call result()")
        return observation, info

    def result(self) -> dict[str, Any]:
        """After the last dialogue, returns the session's result.json without the fields that contain its seed."""
        return self._session.call("result")


def create_scoring_request(
    name: str,
    budget: int | None,
    seed: int | None,
    dialogues: int | None,
    out: StrPath | None,
    validation_curve: Mapping[int, Mapping[str, float]] | None,
    address: str | None,
) -> tuple[dict[str, Any], ScoringSettings]:
    """Converts the keywords of `evaluate` to the protocol's `scored` and the settings of a local session."""
    if address is not None and any(value is not None for value in (seed, dialogues, out)):
        raise ValueError(
            f"with address, the server's operator sets seed, dialogues and out; got {seed=}, {dialogues=}, {out=}"
        )
    scoring = ScoringSettings(
        1 if seed is None else convert_to_int("seed", seed),
        0 if dialogues is None else convert_to_int("dialogues", dialogues),
        out or "",
    )
    scored: dict[str, Any] = {"agent": name, "budget": None if budget is None else convert_to_int("budget", budget)}
    if validation_curve is not None:
        scored["validation_curve"] = _convert_curve(validation_curve)
    return scored, scoring


def _is_model_agent(agent: Any) -> bool:
    """Does not import `dialgym.llm`, which most programs do not need."""
    module = sys.modules.get(f"{__package__}.llm.agent")
    return module is not None and isinstance(agent, module.ModelAgent)


def _convert_curve(curve: Mapping[int, Mapping[str, float]]) -> list[list[float]]:
    try:
        points = [[count, *(float(scores[name]) for name in _SCORE_NAMES)] for count, scores in curve.items()]
        is_valid = all(math.isfinite(value) for point in points for value in point)
    except (AttributeError, KeyError, IndexError, TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise ValueError(
            f"validation_curve must map each number of training dialogues to a dict with finite {_SCORE_NAMES}, "
            f"as `validate` returns it; got {curve!r:.200}"
        )
    return sorted([convert_to_int("a key of validation_curve", count), *scores] for count, *scores in points)


def _create_adapter(agent: Any, task: str, training_env: Any, kwargs: Mapping[str, Any]) -> AgentAdapter:
    adapter = AgentAdapter(agent)
    if training_env is not None or is_sb3_model(adapter.agent):
        from .preprocessing import create_preprocessor  # It imports PyTorch.

        # An unscored session, so that a rejected model does not use up an attempt.
        session_options = {key: value for key, value in kwargs.items() if key in SessionOptions.__annotations__}
        with Env(task, **session_options) as raw_env:
            adapter.preprocess = create_preprocessor(adapter.agent, training_env, raw_env)
    return adapter


def validate(
    agent: Any, task: str, *, seed: int = 1, dialogues: int = 500, training_env: Any = None, **kwargs: Any
) -> dict[str, float]:
    """Returns an agent's mean "success", "reward" and "turns" on validation dialogues, and stores nothing.

    They are those of `dialgym run --seed 1 --validation 500`, and no training or test dialogue is among them.
    `agent` and `training_env` are as for `evaluate`, and the other keywords as for `make`.
    """
    if (dialogue_count := convert_to_int("dialogues", dialogues)) < 1:
        raise ValueError(f"dialogues must be at least 1, got {dialogues!r}")
    seed = convert_to_int("seed", seed)
    if _is_model_agent(agent):
        from .llm.evaluation import validate_model

        scores = validate_model(agent, task, seed, dialogue_count, **kwargs)
    else:
        adapter = _create_adapter(agent, task, training_env, kwargs)
        with Env(task, split="validation", **kwargs) as env:
            scores = [adapter.run_dialogue(env, seed if index == 0 else None) for index in range(dialogue_count)]
    return {name: sum(each[name] for each in scores) / dialogue_count for name in _SCORE_NAMES}


def evaluate(
    agent: Any, task: str, *, name: str | None = None, training_env: Any = None, **kwargs: Any
) -> dict[str, Any]:
    """Scores an agent on a task's test dialogues, and returns the result, whose "test" has the scores.

    The agent is a function from (observation, mask) to an action, or has Stable-Baselines3's `predict` method.
    With action_mode="act" it gets `info` instead of the mask. Further parameters named `mask`, `info` or
    `query_database` get those. With action_mode="text" it is a function of the observation, and optionally of
    `info`, to a tool call; parameters named `tools` and `instructions` get those.
    If it has a `reset` method, or is a method of an object that has one, that is called before each dialogue.
    A Stable-Baselines3 model gets its observations preprocessed as in training, with frozen statistics; if that
    cannot be reproduced, this raises ValueError before any dialogue.

    Keywords, in addition to those of `make` except task_options and split:
        name: the agent's name in the result. The default is its function's or class's, made unique by a suffix.
        budget: the number of training dialogues, marked as self-declared. A result without it is never ranked.
        seed, dialogues, out: without an address, as in `dialgym run --seed 1 --test N --out DIR`.
        validation_curve: the results of `validate`, by number of training dialogues. Reports draw it.
        training_env: the wrapped environment whose preprocessing to apply, by default `agent.get_env()`.

    With a `dialgym.llm.ChatAgent` or another `ModelAgent`, dialogues run concurrently, and it also takes:
        trials: how often each test dialogue is played, for pass^k. The scores are those of the first trial.
        replies: the directory of the model's replies, from which an interrupted call resumes; by default `out`/replies.

    >>> result = evaluate(lambda observation, mask: mask.argmax(), "demo/env1", name="first-allowed", dialogues=10)
    >>> result["test"]["success"]
    0.0
    """
    if _is_model_agent(agent):
        from .llm.evaluation import evaluate_model

        return evaluate_model(agent, task, name=name, **kwargs)
    adapter = _create_adapter(agent, task, training_env, kwargs)
    with contextlib.ExitStack() as stack:
        default_name = None
        if name is None:
            default_name = DefaultName(adapter.agent, kwargs.get("out"))
            name = default_name.name
        env = stack.enter_context(contextlib.closing(ScoredEnv(task, name=name, **kwargs)))
        if default_name:
            stack.callback(default_name.save)  # Runs while the session still locks the output directory.
        for _ in range(env.dialogues):
            adapter.run_dialogue(env)
        return env.result()
