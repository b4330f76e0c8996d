"""The model's replies in an evaluation, from which an interrupted one resumes."""

import contextlib
import dataclasses
import fcntl
import hashlib
import itertools
import json
import os
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InputError
from .agent import Completion
from .messages import Message


def compute_checksum(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]


def _open_locked_file(path: Path) -> BinaryIO:
    while True:
        # Private, like a result, because it shows the test dialogues.
        file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            message = f"another evaluation is writing {path}; wait for it, or pass another directory as replies"
            raise InputError(message) from None
        except OSError:
            return file  # The file system has no locks.
        with contextlib.suppress(FileNotFoundError):  # The lock's previous holder may have renamed the file.
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()


class ReplyJournal:
    """A JSON Lines file with a reply on each line. A reply is reused only for the same dialogue and the same prompt."""

    def __init__(self, directory: Path, name: str) -> None:
        self.path = directory / f"{name}.unfinished.jsonl"
        self._name = name
        self._completions: dict[tuple[int, int, str], Completion] = {}
        directory.mkdir(parents=True, exist_ok=True)
        self._file = _open_locked_file(self.path)
        line = b"\n"
        for line in self._file:
            try:
                entry = json.loads(line)
                self._completions[entry["trial"], entry["dialogue"], entry["checksum"]] = Completion(**entry["reply"])
            except (ValueError, KeyError, TypeError):
                continue  # A write was interrupted, so the request is repeated.
        if not line.endswith(b"\n"):
            self._file.write(b"\n")

    def find_completion(self, trial: int, dialogue: int, checksum: str) -> Completion | None:
        return self._completions.pop((trial, dialogue, checksum), None)

    def append(
        self, trial: int, dialogue: int, checksum: str, new_messages: list[Message], completion: Completion
    ) -> None:
        entry = {"trial": trial, "dialogue": dialogue, "checksum": checksum, "input": new_messages}
        self._file.write(json.dumps(entry | {"reply": dataclasses.asdict(completion)}).encode() + b"\n")
        self._file.flush()

    def finish(self) -> None:
        """Keeps the replies under a name that is not read again, since the model may have changed by the next run."""
        paths = (self.path.with_name(f"{self._name}-{number}.jsonl") for number in itertools.count(1))
        self.path.rename(next(path for path in paths if not os.path.lexists(path)))  # The lock excludes a race.

    def close(self) -> None:
        self._file.close()
