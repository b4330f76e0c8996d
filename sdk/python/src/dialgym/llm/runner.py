"""Runs a model's dialogues concurrently."""

import asyncio
import contextlib
import dataclasses
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from tqdm import tqdm

from ..actions import encode_tool_call
from ..session import Session
from .agent import CompleteFunction, Completion, ModelAgent
from .journal import ReplyJournal, compute_checksum
from .messages import NO_CALL, Message, create_prompt, create_tool_message, repair_message


@dataclasses.dataclass
class Usage:
    """Totals over all dialogues. A count of tokens is None if a reply lacked it."""

    requests: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    tool_calls: int = 0
    tool_errors: int = 0
    truncated_replies: int = 0
    forfeited_dialogues: int = 0

    def add_completion(self, completion: Completion) -> None:
        self.requests += 1
        self.prompt_tokens = _add_counts(self.prompt_tokens, completion.prompt_tokens)
        self.completion_tokens = _add_counts(self.completion_tokens, completion.completion_tokens)
        self.tool_calls += len(completion.message.get("tool_calls") or ())
        self.truncated_replies += completion.is_truncated


def _add_counts(total: int | None, count: int | None) -> int | None:
    return None if total is None or count is None else total + count


class _StepResult(NamedTuple):
    observation: str
    is_error: bool


class ActiveDialogue:
    """A dialogue that has just started in one environment of a session, and its scores so far."""

    def __init__(self, session: Session, env_index: int, first_observation: str) -> None:
        self._session, self._env_index = session, env_index
        self.first_observation = first_observation
        self.scores = {"success": 0.0, "reward": 0.0, "turns": 0.0}
        self.done = False

    def call_tool(self, call: Any) -> _StepResult:
        index = self._env_index
        commands: list[str | None] = [None] * self._session.request.env_count
        commands[index] = encode_tool_call(call)
        result = self._session.step_text(commands)
        self.done = result.done[index]
        self.scores["reward"] += result.rewards[index]
        self.scores |= {"success": result.success[index], "turns": result.turn_counts[index]}
        return _StepResult(result.observations[index], result.tool_errors[index])


class DialogueRunner:
    """Runs `dialogue_count` dialogues in each of `trial_count` trials.

    `start_dialogue(worker_index, dialogue_index)` is called with ascending dialogue indexes, which count over all
    trials. A worker has one dialogue at a time.
    """

    def __init__(
        self,
        agent: ModelAgent,
        session: Session,
        start_dialogue: Callable[[int, int], ActiveDialogue],
        dialogue_count: int,
        trial_count: int = 1,
        journal: ReplyJournal | None = None,
    ) -> None:
        self._agent, self._start_dialogue, self._journal = agent, start_dialogue, journal
        self._dialogue_count, self._total_count = dialogue_count, dialogue_count * trial_count
        self._indexes = iter(range(self._total_count))
        reply = session.call("tools")
        self._instructions, self._tools = reply["instructions"], reply["tools"]
        self.usage = Usage()
        self.scores: dict[int, dict[str, float]] = {}

    def run(self) -> None:
        is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        with tqdm(total=self._total_count, unit=" dialogues", leave=False, disable=not is_interactive) as progress_bar:
            _run_on_new_loop(self._run_workers(progress_bar.update))

    async def _run_workers(self, on_finished: Callable[[], object]) -> None:
        async def run_worker(worker_index: int) -> None:
            for index in self._indexes:
                dialogue = self._start_dialogue(worker_index, index)
                await self._run_dialogue(complete, dialogue, index)
                self.scores[index] = dialogue.scores
                on_finished()

        try:
            async with self._agent.connect() as complete, asyncio.TaskGroup() as tasks:
                for worker_index in range(min(self._agent.concurrency, self._total_count)):
                    tasks.create_task(run_worker(worker_index))
        except ExceptionGroup as group:
            first_error: Exception = group
        else:
            return
        while isinstance(first_error, ExceptionGroup):
            first_error = first_error.exceptions[0]
        raise first_error

    async def _run_dialogue(self, complete: CompleteFunction, dialogue: ActiveDialogue, index: int) -> None:
        agent = self._agent
        messages: list[Message] = []
        new_messages = create_prompt(self._instructions, dialogue.first_observation)
        checksum = compute_checksum(self._tools)
        error_count = 0
        while True:
            messages += new_messages
            checksum = compute_checksum([checksum, new_messages])
            key = (*divmod(index, self._dialogue_count), checksum)
            completion = self._journal.find_completion(*key) if self._journal else None
            if completion is None:
                completion = await complete(list(messages), self._tools)
                if self._journal:
                    self._journal.append(*key, new_messages, completion)
            self.usage.add_completion(completion)

            messages.append(repair_message(completion.message, len(messages)))
            checksum = compute_checksum([checksum, messages[-1]])
            new_messages, has_valid_call = self._run_calls(dialogue, completion.message, messages[-1])
            if dialogue.done:
                return
            error_count = 0 if has_valid_call else error_count + 1
            token_count = (completion.prompt_tokens or 0) + (completion.completion_tokens or 0)
            if error_count >= agent.max_errors or token_count >= (agent.max_dialogue_tokens or token_count + 1):
                break
        self.usage.forfeited_dialogues += 1
        while not dialogue.done:
            dialogue.call_tool(NO_CALL)

    def _run_calls(self, dialogue: ActiveDialogue, message: Message, repaired: Message) -> tuple[list[Message], bool]:
        """Returns the messages that answer the model's, and whether any of its calls was valid."""
        if not message.get("tool_calls"):
            self.usage.tool_errors += 1
            return [{"role": "user", "content": dialogue.call_tool(NO_CALL).observation}], False
        answers, has_valid_call = [], False
        for call, repaired_call in zip(message["tool_calls"], repaired["tool_calls"], strict=True):
            observation, is_error = dialogue.call_tool(
                {key: call["function"].get(key) for key in ("name", "arguments")}
            )
            self.usage.tool_errors += is_error
            has_valid_call |= not is_error
            answers.append(create_tool_message(repaired_call["id"], observation))
            if dialogue.done:
                break
        return answers, has_valid_call


def _run_on_new_loop(coroutine: Coroutine[Any, Any, None]) -> None:
    """Uses another thread, because this one has a running loop in a notebook. Ctrl-C cancels the coroutine."""
    with contextlib.closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as executor:
        task = loop.create_task(coroutine)
        try:
            executor.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)
