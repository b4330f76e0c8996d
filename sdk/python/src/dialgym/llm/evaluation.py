"""`evaluate` and `validate` for a ModelAgent."""

import contextlib
import copy
import dataclasses
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ..arguments import StrPath, make_absolute_path, require_range
from ..scoring import create_scoring_request
from ..session import OpenRequest, Session
from ..streams import create_reset_request
from ..transports import SessionOptions, open_session
from .agent import DEFAULT_MAX_ERRORS, ModelAgent
from .journal import ReplyJournal, compute_checksum
from .runner import ActiveDialogue, DialogueRunner, Usage

_MAX_TRIALS = 100


def evaluate_model(
    agent: ModelAgent,
    task: str,
    *,
    name: str | None,
    trials: int = 1,
    replies: StrPath | None = None,
    budget: int | None = None,
    seed: int | None = None,
    dialogues: int | None = None,
    out: StrPath | None = None,
    validation_curve: Mapping[int, Mapping[str, float]] | None = None,
    action_mode: str = "text",
    **session_options: Unpack[SessionOptions],
) -> dict[str, Any]:
    _require_text_mode(action_mode)
    trial_count = require_range("trials", trials, 1, _MAX_TRIALS)
    address = session_options.get("address")
    scored, scoring = create_scoring_request(
        _create_default_name(agent) if name is None else name, budget, seed, dialogues, out, validation_curve, address
    )
    request = OpenRequest(task, agent.concurrency, {}, action_mode="text", scored=scored | {"trials": trial_count})
    if replies is None and out:
        replies = Path(out) / "replies"

    with contextlib.ExitStack() as stack:
        session = stack.enter_context(contextlib.closing(open_session(request, scoring, **session_options)))
        assert session.dialogue_count is not None
        journal = None
        if replies is not None:
            # Not the agent's limits, which a user may set in order to resume.
            journal_name = compute_checksum(
                [name, agent.model, agent.get_settings(), session.request.task, scoring.seed]
            )
            journal = stack.enter_context(contextlib.closing(ReplyJournal(make_absolute_path(replies), journal_name)))
        runner = DialogueRunner(
            agent,
            session,
            lambda env_index, _: _reset_env(session, env_index),
            session.dialogue_count,
            trial_count,
            journal,
        )
        try:
            runner.run()
        except BaseException as error:
            if journal:
                error.add_note(f"The replies so far are in {journal.path}. Repeat the call to resume.")
            raise
        result = session.call("result", agent=_describe_agent(agent, runner))
        if journal:
            journal.finish()
    _warn_about_replies(runner.usage)
    return result


def validate_model(
    agent: ModelAgent,
    task: str,
    seed: int,
    dialogue_count: int,
    *,
    action_mode: str = "text",
    task_options: Mapping[str, Any] | None = None,
    **session_options: Unpack[SessionOptions],
) -> list[dict[str, float]]:
    """Returns the scores of each dialogue."""
    _require_text_mode(action_mode)
    is_remote = session_options.get("address") is not None
    env_count = min(agent.concurrency, dialogue_count) if is_remote else 1
    request = OpenRequest(task, env_count, task_options or {}, action_mode="text", split="validation")
    reset_counts = [0] * env_count

    def start_local_dialogue(worker_index: int, index: int) -> ActiveDialogue:
        first_observation = _reset_env(session, 0, seed if index == 0 else None).first_observation
        return ActiveDialogue(copy.deepcopy(session), 0, first_observation)

    def start_remote_dialogue(env_index: int, index: int) -> ActiveDialogue:
        """A remote session cannot be copied, so each environment skips the dialogues of the others."""
        for count in range(reset_counts[env_index], index + 1):
            dialogue = _reset_env(session, env_index, seed if count == 0 else None)
        reset_counts[env_index] = index + 1
        return dialogue

    with contextlib.closing(open_session(request, **session_options)) as session:
        start_dialogue = start_remote_dialogue if is_remote else start_local_dialogue
        runner = DialogueRunner(agent, session, start_dialogue, dialogue_count)
        runner.run()
    _warn_about_replies(runner.usage)
    return [runner.scores[index] for index in range(dialogue_count)]


def _reset_env(session: Session, env_index: int, seed: int | None = None) -> ActiveDialogue:
    env_count = session.request.env_count
    seeds = None if seed is None else [seed] * env_count
    request = create_reset_request(env_count, seeds=seeds, mask=np.arange(env_count) == env_index)
    return ActiveDialogue(session, env_index, session.reset_text(request).observations[env_index])


def _create_default_name(agent: ModelAgent) -> str:
    """A report averages the results of one name, so it has a hash of all else that decides the score."""
    segments = agent.model.strip("/").split("/")
    identity = dict(agent.get_settings())
    if len(segments) > 2:
        identity["model"] = agent.model
    if agent.max_errors != DEFAULT_MAX_ERRORS:
        identity["max_errors"] = agent.max_errors
    if agent.max_dialogue_tokens is not None:
        identity["max_dialogue_tokens"] = agent.max_dialogue_tokens
    return "--".join(segments[-2:]) + (f"-{compute_checksum(identity)[:8]}" if identity else "")


def _warn_about_replies(usage: Usage) -> None:
    if count := usage.truncated_replies:
        message = f"{count} of {usage.requests} replies reached their limit of tokens, and were scored as written"
        warnings.warn(message, stacklevel=4)
    if usage.tool_calls == 0:
        message = f"none of {usage.requests} replies had a tool call; the server may lack a tool parser"
        warnings.warn(message, stacklevel=4)


def _require_text_mode(action_mode: str) -> None:
    if action_mode != "text":
        raise ValueError(f"action_mode must be 'text' for a language model, got {action_mode!r}")


def _describe_agent(agent: ModelAgent, runner: DialogueRunner) -> dict[str, Any]:
    """Other settings are left out, because they may hold a key."""
    settings = {
        name: value
        for name, value in agent.get_settings().items()
        if isinstance(value, int)
        or (isinstance(value, float) and math.isfinite(value))
        or (name in ("reasoning_effort", "tool_choice", "verbosity") and isinstance(value, str))
    }
    limits = {"max_errors": agent.max_errors, "max_dialogue_tokens": agent.max_dialogue_tokens}
    return {"model": agent.model, **settings, **limits, **dataclasses.asdict(runner.usage)}
