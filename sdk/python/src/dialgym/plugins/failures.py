"""Carries a plugin's exception across the C ABI, whose errors hold only a short message."""

import collections
import sys
from pathlib import Path
from types import TracebackType

from ..errors import ExecutionError, InputError
from ..escaping import escape_control_characters

_MAX_MESSAGE_LENGTH = 200  # Characters; with the location, it fits in dg_error.
_PACKAGE_DIRECTORY = str(Path(__file__).parent.parent)

# The command sets it. In a library, the caller gets the exception instead.
prints_tracebacks = False
# The latest exceptions, with the messages that the host got for them. Several threads may fail at once.
_pending: collections.deque[tuple[str, BaseException]] = collections.deque(maxlen=8)


class ContractError(ExecutionError):
    """A plugin returned an invalid value. The message says it all, so there is no traceback to show."""


def record_failure(error: BaseException) -> str:
    """Keeps an exception of the author's code, and returns a one-line summary of it."""
    import traceback

    if isinstance(error, TypeError | AttributeError) and "SparseRows" in str(error):
        error.add_note("Training turns are sparse. Index their rows for a NumPy array, as in turns.observations[:].")
    start = error.__traceback__
    while start is not None and start.tb_frame.f_code.co_filename.startswith(_PACKAGE_DIRECTORY):
        start = start.tb_next
    lines = "".join(traceback.format_exception_only(error)).splitlines()
    summary = next((line for line in lines if not line.startswith(" ")), type(error).__name__)[:_MAX_MESSAGE_LENGTH]
    if isinstance(error, SyntaxError) and error.filename:
        summary += f" ({Path(error.filename).name[:40]}, line {error.lineno})"
    elif start is not None:
        summary += f" ({Path(start.tb_frame.f_code.co_filename).name[:40]}, line {start.tb_lineno})"
    summary = summary.encode(errors="backslashreplace").decode()
    if prints_tracebacks and all(summary != message for message, _ in list(_pending)):
        sys.stderr.write(escape_control_characters("".join(traceback.format_exception(type(error), error, start))))
    _pending.append((summary, error))
    return summary


def convert_failure(error: BaseException, traceback: TracebackType | None, method_name: str) -> tuple[bool, str]:
    """Returns whether the status of a failed call is DG_BAD_INPUT, and its message."""
    error.__traceback__ = traceback
    rejects_input = isinstance(error, InputError) and method_name in ("__init__", "load")
    message = str(error) if rejects_input or isinstance(error, ContractError) else record_failure(error)
    return rejects_input or method_name == "load", message


def restore_exception(host_error: Exception) -> BaseException:
    """Returns the exception to raise for an error of the host: the plugin's own if that caused it."""
    host_message = str(host_error.args[-1])
    original = next((error for message, error in reversed(list(_pending)) if message in host_message), None)
    if original is None:
        return host_error
    _pending.clear()
    if isinstance(host_error, ExecutionError) or not isinstance(original, Exception):
        return original
    host_error.__cause__ = original
    return host_error
