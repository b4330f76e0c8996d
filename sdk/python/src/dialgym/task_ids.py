"""The mapping between task ids and Gymnasium ids."""

import difflib
import re
from collections.abc import Callable
from typing import Any

from .errors import RequestError

GYMNASIUM_PREFIX = "dialgym/"


def get_gymnasium_id(task: str) -> str:
    """Returns "dialgym/cr-env3" for the task "cr/env3"."""
    return GYMNASIUM_PREFIX + re.sub(r"[^\w.-]", "-", task)


def resolve_task_id(task: str, list_tasks: Callable[[], list[dict[str, Any]]]) -> str:
    """Converts a Gymnasium id to the id of one of the listed tasks. A task id is returned unchanged."""
    if not task.startswith(GYMNASIUM_PREFIX):
        return task
    task_ids: list[str] = [entry["id"] for entry in list_tasks()]
    matches = [task_id for task_id in task_ids if task in (task_id, get_gymnasium_id(task_id))]
    if len(matches) > 1:
        raise RequestError("unknown_task", f"Gymnasium id {task!r} matches {matches}; pass one of them to dialgym.make")
    if not matches:
        suggestions = difflib.get_close_matches(task, list(map(get_gymnasium_id, task_ids)), n=1)
        hint = f"did you mean {suggestions[0]!r}?" if suggestions else "see dialgym.list_tasks()"
        raise RequestError("unknown_task", f"no task has the Gymnasium id {task!r}; {hint}")
    return matches[0]
