"""Keeps the process-wide state of PyTorch, NumPy and `random` from changing a plugin's results."""

import contextlib
import contextvars
import sys
import threading
from collections.abc import Iterator
from typing import Any

RANDOM_MODULES = ("random", "numpy.random", "torch")

_generators_lock = threading.RLock()
_thread_limit_scope: contextvars.ContextVar[contextlib.ExitStack | None] = contextvars.ContextVar(
    "thread_limit_scope", default=None
)


def get_torch() -> Any:
    """Returns the module torch if it has been imported, and otherwise None."""
    return sys.modules.get("torch")


@contextlib.contextmanager
def seed_global_generators(seed: int) -> Iterator[None]:
    """Seeds the global generators of those RANDOM_MODULES that are imported, and restores their states afterwards."""
    with _generators_lock, contextlib.ExitStack() as stack:
        if random := sys.modules.get("random"):
            stack.callback(random.setstate, random.getstate())
            random.seed(seed)
        if numpy_random := sys.modules.get("numpy.random"):
            stack.callback(numpy_random.set_state, numpy_random.get_state(legacy=False))
            numpy_random.seed(divmod(seed, 2**32))
        if torch := get_torch():
            # torch.manual_seed is much slower, since it queues a call for each kind of device.
            for generator in (torch.default_generator, *torch.cuda.default_generators):
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        yield


@contextlib.contextmanager
def open_thread_limit_scope() -> Iterator[None]:
    """Within it, `limit_torch_threads` has an effect, which ends with it."""
    with contextlib.ExitStack() as stack:
        stack.callback(_thread_limit_scope.reset, _thread_limit_scope.set(stack))
        yield


def limit_torch_threads() -> None:
    """Gives PyTorch one thread, since the rounding of its sums depends on the thread count."""
    stack, torch = _thread_limit_scope.get(), get_torch()
    if stack is not None and torch is not None:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
