"""A dialgym.llm.ModelAgent that decodes greedily with a transformers model in this process.

One forward pass takes the new tokens of all dialogues, packed without padding. Only attention is computed for each
dialogue separately, on its own KV cache, so no token is read twice.
"""

import asyncio
import collections
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from call_format import Message, format_message, parse_reply

from dialgym.llm import Completion, ModelAgent

MAX_REPLY_TOKENS = 64
MAX_DIALOGUE_TOKENS = 600
MAX_OBSERVATION_TOKENS = 1024


@dataclass
class Sequence:
    cache: Any  # Indexed by layer, key or value, head, position and channel.
    cached_tokens: list[int]
    new_tokens: list[int]


def attend_packed(
    module: Any, query: Any, key: Any, value: Any, mask: None, *, sequences: list[Sequence], scaling: float, **_: Any
) -> tuple[Any, None]:
    lengths = [len(sequence.new_tokens) for sequence in sequences]
    parts = zip(sequences, query.split(lengths, dim=2), torch.cat([key, value]).split(lengths, dim=2), strict=True)
    outputs = []
    for sequence, queries, keys_and_values in parts:
        begin, length = len(sequence.cached_tokens), len(sequence.new_tokens)
        cache = sequence.cache[module.layer_idx, :, :, : begin + length]
        cache[:, :, begin:] = keys_and_values
        causal_mask = torch.ones(length, begin + length, dtype=torch.bool).tril(begin) if length > 1 else None
        outputs.append(
            torch.nn.functional.scaled_dot_product_attention(
                queries, cache[:1], cache[1:], causal_mask, scale=scaling, enable_gqa=True
            )
        )
    return torch.cat(outputs, dim=2).transpose(1, 2), None


transformers.AttentionInterface.register("packed", attend_packed)


class LocalAgent(ModelAgent):
    """`prompt` replaces the system message and the tools."""

    def __init__(self, name: str, network: Any, tokenizer: Any, prompt: str) -> None:
        self._network, self._tokenizer = network, tokenizer
        self._prompt_tokens: list[int] = tokenizer.encode(prompt, add_special_tokens=False)
        self._token_limit = len(self._prompt_tokens) + MAX_DIALOGUE_TOKENS
        super().__init__(name, concurrency=32, max_errors=3, max_dialogue_tokens=self._token_limit)
        self._idle_sequences: collections.deque[Sequence] = collections.deque(maxlen=self.concurrency)
        self._batch: list[tuple[Sequence, asyncio.Future[int]]] = []

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[Any]:
        self._network.set_attn_implementation("packed")
        self._prompt = Sequence(self._allocate_cache(), [], self._prompt_tokens)
        try:
            await self._predict_token(self._prompt)
            yield self._complete
        finally:
            self._network.set_attn_implementation("sdpa")
            self._idle_sequences.clear()

    async def _complete(self, messages: list[Message], tools: list[dict[str, Any]]) -> Completion:
        tokens = list(self._prompt_tokens)
        for message in messages[1:]:
            tokens += self._tokenizer.encode(format_message(message), add_special_tokens=False)
        sequence = self._take_sequence(tokens)
        sequence.new_tokens = tokens[len(sequence.cached_tokens) :]
        reply_tokens: list[int] = []
        text = ""
        while "\n" not in text and len(reply_tokens) < MAX_REPLY_TOKENS:
            reply_tokens.append(await self._predict_token(sequence))
            sequence.new_tokens = reply_tokens[-1:]
            text = self._tokenizer.decode(reply_tokens)
        self._idle_sequences.append(sequence)
        return Completion(parse_reply(text.partition("\n")[0]), len(tokens), len(reply_tokens), "\n" not in text)

    def _take_sequence(self, tokens: list[int]) -> Sequence:
        """Returns the most recent sequence that `tokens` continue, or a copy of the prompt."""
        for index in reversed(range(len(self._idle_sequences))):
            sequence = self._idle_sequences[index]
            if tokens[:-1][: len(sequence.cached_tokens)] == sequence.cached_tokens:
                del self._idle_sequences[index]
                return sequence
        cache, length = self._allocate_cache(), len(self._prompt_tokens)
        cache[:, :, :, :length] = self._prompt.cache[:, :, :, :length]
        return Sequence(cache, self._prompt_tokens, [])

    def _allocate_cache(self) -> Any:
        config = self._network.config
        capacity = self._token_limit + MAX_OBSERVATION_TOKENS + MAX_REPLY_TOKENS
        return torch.empty(config.num_hidden_layers, 2, config.num_key_value_heads, capacity, config.head_dim)

    async def _predict_token(self, sequence: Sequence) -> int:
        """The first caller lets the other dialogues join the batch, and then runs it."""
        future = asyncio.get_running_loop().create_future()
        self._batch.append((sequence, future))
        if len(self._batch) == 1:
            await asyncio.sleep(0)
            sequences, futures = zip(*self._batch, strict=True)
            self._batch = []
            for each, token in zip(futures, self._run_forward_pass(list(sequences)), strict=True):
                each.set_result(token)
            await asyncio.sleep(0)  # So that the others resume first.
        return int(await future)

    def _run_forward_pass(self, sequences: list[Sequence]) -> list[int]:
        tokens = [token for each in sequences for token in each.new_tokens]
        positions = [len(each.cached_tokens) + index for each in sequences for index in range(len(each.new_tokens))]
        last_indexes = torch.tensor([len(each.new_tokens) for each in sequences]).cumsum(0) - 1
        with torch.no_grad():
            logits = self._network(
                torch.tensor([tokens]),
                position_ids=torch.tensor([positions]),
                use_cache=False,
                logits_to_keep=last_indexes,
                sequences=sequences,
            ).logits
        for each in sequences:
            each.cached_tokens = each.cached_tokens + each.new_tokens
        return list(logits[0].argmax(-1).tolist())
