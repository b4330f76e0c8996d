"""Reset requests, and each environment's position in its seeded stream of dialogues."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .arguments import convert_to_int
from .errors import RequestError
from .replies import Flags


class ResetRequest(NamedTuple):
    mask: Flags | None = None  # None resets every environment.
    seed: int | None = None  # The server derives each environment's stream from it.
    seeds: Sequence[int | None] | None = None  # One for each environment.

    def list_commands(self, env_count: int) -> list[str | None]:
        if self.mask is None:
            return ["reset"] * env_count
        return ["reset" if selected else None for selected in self.mask.tolist()]

    def encode(self) -> bytes:
        """Returns the JSON fields and the closing brace."""
        if self.mask is None and self.seed is None and self.seeds is None:
            return b'"op":"reset"}'
        fields: dict[str, Any] = {"op": "reset", "seed": self.seed, "seeds": self.seeds}
        if self.mask is not None:
            fields |= {"op": "step", "actions": self.list_commands(len(self.mask))}
        return json.dumps(fields).encode()[1:]


def create_reset_request(
    env_count: int, seed: int | None = None, seeds: Sequence[int | None] | None = None, mask: Flags | None = None
) -> ResetRequest:
    request = ResetRequest(
        None if mask is None or mask.all() else mask.copy(),
        _convert_seed(seed),
        None if seeds is None or len(seeds) == 0 else list(map(_convert_seed, seeds)),
    )
    if request.seeds and len(request.seeds) != env_count:
        raise RequestError("wrong_length", f"expected {env_count} seeds, got {len(request.seeds)}")
    return request


def _convert_seed(seed: int | None) -> int | None:
    return None if seed is None else convert_to_int("seed", seed) % 2**64


class StreamPositions:
    """Records enough for a new session to continue the streams of a lost one."""

    def __init__(self, env_count: int) -> None:
        self._seeds = np.zeros(env_count, np.uint64)
        self._has_batch_seed = np.zeros(env_count, np.bool_)
        self._has_own_seed = np.zeros(env_count, np.bool_)
        self._dialogue_counts = np.zeros(env_count, np.int64)

    def record_new_dialogues(self, started: Flags | bool) -> None:
        self._dialogue_counts += started

    def record_reset(self, request: ResetRequest) -> None:
        if request.seed is not None or request.seeds is not None:
            reseeded = self._get_reseeded(request)
            seeds = np.array([seed or 0 for seed in request.seeds or [request.seed]], np.uint64)
            np.copyto(self._seeds, seeds, where=reseeded)
            self._has_batch_seed[reseeded] = request.seeds is None
            self._has_own_seed[reseeded] = request.seeds is not None
            self._dialogue_counts[reseeded] = 0
        self.record_new_dialogues(True if request.mask is None else request.mask)

    def generate_replay_requests(self, next_request: ResetRequest) -> Iterator[ResetRequest]:
        """Yields the resets that restore the position of every stream that `next_request` does not reseed."""
        continued = (self._has_batch_seed | self._has_own_seed) & ~self._get_reseeded(next_request)
        for seed in np.unique(self._seeds[continued & self._has_batch_seed]).tolist():
            yield ResetRequest(continued & self._has_batch_seed & (self._seeds == seed), seed=seed)
        if (mask := continued & self._has_own_seed).any():
            yield ResetRequest(mask, seeds=self._seeds.tolist())
        for dialogue_index in range(1, self._dialogue_counts[continued].max(initial=0)):
            yield ResetRequest(continued & (self._dialogue_counts > dialogue_index))

    def _get_reseeded(self, request: ResetRequest) -> Flags:
        if request.seeds is None:
            reseeded = np.full(len(self._seeds), request.seed is not None)
        else:
            reseeded = np.array([seed is not None for seed in request.seeds])
        return reseeded if request.mask is None else reseeded & request.mask
