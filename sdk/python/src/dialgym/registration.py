"""Creation of environments, by task id or through Gymnasium's registry."""

import collections
import contextlib
from collections.abc import Iterator, ValuesView
from typing import Any, Unpack

import gymnasium
from gymnasium.envs.registration import EnvSpec

from .env import Env
from .errors import RuntimeUnavailable
from .task_ids import GYMNASIUM_PREFIX, get_gymnasium_id
from .transports import SessionOptions, fetch_tasks
from .vector import VectorEnv


def _create_spec(env_id: str, **kwargs: Any) -> EnvSpec:
    return EnvSpec(
        env_id,
        entry_point="dialgym:Env",
        vector_entry_point="dialgym:VectorEnv",
        order_enforce=False,  # The session enforces it.
        disable_env_checker=True,
        kwargs={"task": env_id, **kwargs},
    )


def _is_dialgym_id(env_id: object) -> bool:
    return isinstance(env_id, str) and env_id.startswith(GYMNASIUM_PREFIX)


class _LazyRegistry(collections.UserDict[str, EnvSpec]):
    """A view of Gymnasium's registry that resolves "dialgym/" ids on demand, since Gymnasium has no such hook.

    Listing the tasks loads every domain, and `make` may name a server that has others. So a lookup succeeds
    for any such id, and the environment resolves it. Membership tests and iteration list the local tasks.
    """

    def __missing__(self, env_id: str) -> EnvSpec:
        if not _is_dialgym_id(env_id):
            raise KeyError(env_id)
        return _create_spec(env_id)

    def get(self, env_id: str, default: Any = None) -> Any:
        return self[env_id] if _is_dialgym_id(env_id) else self.data.get(env_id, default)

    def __contains__(self, env_id: object) -> bool:
        if _is_dialgym_id(env_id) and env_id not in self.data:
            self._register_local_tasks()
        return env_id in self.data

    def __iter__(self) -> Iterator[str]:
        if not any(map(_is_dialgym_id, self.data)):
            self._register_local_tasks()
        return iter(self.data)

    def values(self) -> ValuesView[EnvSpec]:
        """Loads no domain, because Gymnasium calls it to make or register any environment."""
        return self.data.values()

    def _register_local_tasks(self) -> None:
        with contextlib.suppress(RuntimeUnavailable):  # A client of a server needs no runtime.
            for task in fetch_tasks():
                env_id = get_gymnasium_id(task["id"])
                self.data.setdefault(env_id, _create_spec(env_id))


def install_lazy_registry() -> None:
    """Makes every task available to Gymnasium: the task cr/env3 is `gymnasium.make("dialgym/cr-env3")`."""
    registry = _LazyRegistry()
    registry.data = gymnasium.envs.registration.registry  # Shared, so that earlier imports of it stay valid.
    for module in gymnasium, gymnasium.envs, gymnasium.envs.registration:
        vars(module)["registry"] = registry


def make(task: str, **kwargs: Any) -> Env:
    """Returns an environment of a task such as "cr/env3", in this process unless `address` is given.

    Keywords:
        action_mode: with "index" (the default) an action is a member of the task's action space; with "act" it is a
            full act, as text or as an Act, and info["nbest"] has what was heard; with "text" it is a tool call,
            and the observation is a string.
        info_keys: more entries for `info`, from "nbest", "clean_target" and "expert_action".
        split: "training" (the default) or "validation".
        on_masked: with "waste" (the default) a masked action or an invalid act costs a turn; with "error" it raises
            RequestError.
        task_options: the task's other options, such as {"error_rate": 0.2}.
        render_mode: `render()` returns the current dialogue as text for "ansi", or as an image for "rgb_array".
        encoder, encoder_options: the encoder whose features are the observations, as an id, a plugin's path or
            class, or a saved run's directory; and its options.
        threads: the threads that step a large batch; by default one for each core.
        address, timeout, key, server_key: see `dialgym.connection.Connection`.
    """
    env = Env(task, **kwargs)
    env.spec = _create_spec(get_gymnasium_id(env.task), task=task, **kwargs)
    return env


def make_vec(task: str, num_envs: int = 1, **kwargs: Any) -> VectorEnv:
    """Returns 1 to 4,096 environments in one session. Takes `autoreset_mode`, and the keywords of `make`."""
    envs = VectorEnv(task, num_envs, **kwargs)
    envs.spec = _create_spec(get_gymnasium_id(envs.task), task=task, num_envs=envs.num_envs, **kwargs)
    return envs


def list_tasks(**session_options: Unpack[SessionOptions]) -> list[str]:
    """Returns the ids of the tasks whose data this machine has, or the server at `address`."""
    return [task["id"] for task in fetch_tasks(**session_options) if task["available"]]
