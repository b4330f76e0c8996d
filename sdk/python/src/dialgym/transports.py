"""The choice between a session in this process and one on a server."""

import contextlib
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from .arguments import StrPath
from .local_session import LocalSession, ScoringSettings, list_local_tasks
from .session import OpenRequest, Session


class ServerOptions(TypedDict, total=False):
    """The keywords that select a server; see `dialgym.connection.Connection`."""

    address: str | None
    timeout: float
    key: StrPath | None
    server_key: StrPath | None


class SessionOptions(ServerOptions, total=False):
    """Those, and the keywords that apply only in this process."""

    encoder: StrPath | type | None
    encoder_options: Mapping[str, Any] | None
    threads: int | None


def open_session(
    request: OpenRequest, scoring: ScoringSettings | None = None, /, **options: Unpack[SessionOptions]
) -> Session:
    _validate_options(options, accepts_task_options=request.scored is None)
    if options.get("address") is None:
        encoder, encoder_options = options.get("encoder"), options.get("encoder_options")
        return LocalSession(request, scoring or ScoringSettings(), encoder, encoder_options, options.get("threads"))

    from .remote_session import RemoteSession  # It imports pyzmq.

    return RemoteSession(request, _select_server_options(options))


def fetch_tasks(**options: Unpack[SessionOptions]) -> list[dict[str, Any]]:
    _validate_options(options)
    if options.get("address") is None:
        return list_local_tasks()

    from .connection import Connection

    with contextlib.closing(Connection(**_select_server_options(options))) as connection:
        return list(connection.call("list")["tasks"])


def _select_server_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in ServerOptions.__annotations__}


def _reject_unknown_keywords(options: Mapping[str, Any], accepts_task_options: bool) -> None:
    for name, value in options.items():
        if name in SessionOptions.__annotations__:
            continue
        example = dict(value) if isinstance(value, Mapping) else {name: value}
        hint = f"an option of the task goes in task_options={example!r}; " if accepts_task_options else ""
        raise TypeError(f"unexpected keyword argument {name!r}; {hint}see help(dialgym.make)")


def _validate_options(options: SessionOptions, accepts_task_options: bool = False) -> None:
    _reject_unknown_keywords(options, accepts_task_options)
    if not (timeout := options.get("timeout", 1)) > 0:
        raise ValueError(f"timeout must be a positive number of seconds, got {timeout!r}")
    key, server_key, address = options.get("key"), options.get("server_key"), options.get("address")
    if (key is None) != (server_key is None) or (key is not None and address is None):
        raise ValueError(f"key and server_key require each other and address, got {key=}, {server_key=}, {address=}")
    for name, flag in ("encoder", "--encoder"), ("encoder_options", "--encoder"), ("threads", "--threads"):
        if address is not None and options.get(name) is not None:
            raise ValueError(f"{name} cannot be combined with address; start the server with `{flag}`")
