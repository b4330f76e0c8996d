"""An OpenEnv server for a task."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..arguments import require_range
from .openenv_middleware import ToolCallMiddleware
from .requirements import require_extra
from .tool_dialogue import TextTask

if TYPE_CHECKING:
    import fastapi

_MAX_SESSIONS = 100_000


def create_openenv_app(
    task: str, *, max_sessions: int = 256, split: str = "training", task_options: Mapping[str, Any] | None = None
) -> "fastapi.FastAPI":
    """Returns an ASGI application that serves a task over OpenEnv's protocol. Needs the extra `dialgym[openenv]`.

    Args:
        task: A task's id, such as "demo/env1".
        max_sessions: The number of sessions that may be open at once.
        split: As for `make`.
        task_options: As for `make`.
    """
    require_extra("create_openenv_app", "openenv", "openenv")
    session_limit = require_range("max_sessions", max_sessions, 1, _MAX_SESSIONS)
    text_task = TextTask(task, split, task_options)

    from openenv.core.env_server.http_server import create_app
    from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation

    from .openenv_environment import DialogueEnvironment, ResetObservation

    app: fastapi.FastAPI = create_app(
        functools.partial(DialogueEnvironment, text_task),
        CallToolAction,
        CallToolObservation,
        reset_observation_cls=ResetObservation,
        env_name="dialgym",
        max_concurrent_envs=session_limit,
    )
    app.add_middleware(ToolCallMiddleware)
    return app


def serve_openenv(task: str, *, host: str = "127.0.0.1", port: int = 8000, **app_options: Any) -> None:
    """Serves `create_openenv_app(task, **app_options)` until the process is interrupted.

    Args:
        task: A task's id, such as "demo/env1".
        host: The address to bind. OpenEnv has no authentication, so the default is loopback.
        port: The port, or 0 for a free one. The server logs its URL.
        **app_options: The keywords of `create_openenv_app`.
    """
    port = require_range("port", port, 0, 65535)
    app = create_openenv_app(task, **app_options)

    import uvicorn

    # Compressing a message takes longer than simulating its turn.
    uvicorn.run(app, host=host, port=port, access_log=False, ws_per_message_deflate=False)
