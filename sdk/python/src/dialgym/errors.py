"""Exceptions. Their messages quote servers and paths, so control characters are escaped."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from .escaping import escape_control_characters


class DialgymError(Exception):
    """The base class of this package's exceptions."""

    def __str__(self) -> str:
        return escape_control_characters(super().__str__())


class InputError(DialgymError, ValueError):
    """An argument, an option or a file is invalid."""


class ExecutionError(DialgymError, RuntimeError):
    """A plugin or the file system failed."""


class RequestError(DialgymError):
    """The request was rejected and changed nothing. `code` is one of the protocol's stable error codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = escape_control_characters(message)

    def __str__(self) -> str:
        return escape_control_characters(f"{self.message} ({self.code})")


class ServerUnavailable(DialgymError, ConnectionError):
    """The server did not reply within the timeout."""


class RuntimeUnavailable(DialgymError, ImportError):
    """The package was installed without its extension module, so it can only be the client of a server."""


class CopyError(DialgymError, TypeError):
    """The environment is remote or scored, so it cannot be copied or pickled."""


@contextlib.contextmanager
def rename_flags_in_errors(keywords_by_flag: Mapping[str, str]) -> Iterator[None]:
    """Makes the runtime's InputError name Python's keywords instead of the command's flags.

    A command in backticks is left unchanged.
    """
    try:
        yield
    except InputError as error:
        if len(error.args) == 1 and isinstance(message := error.args[0], str):
            pattern = r"`[^`]*`|(?<= )--[a-z-]+(?=[ ,;]|$)"
            error.args = (re.sub(pattern, lambda match: keywords_by_flag.get(match[0], match[0]), message),)
        raise
