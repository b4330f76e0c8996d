"""Default agent names: the same for one agent, and different for different agents."""

import functools
import json
from typing import Any

from .agents import is_sb3_model, iterate_wrapped_objects
from .arguments import StrPath, make_absolute_path
from .fingerprint import compute_fingerprint

_NAMES_FILE = "agent-names.json"
_SUFFIX_LENGTH = 8

_names_by_fingerprint: dict[str, str] = {}


class DefaultName:
    """The agent's function or class name, with a fingerprint suffix if that name does not identify it.

    The names in use are those of this process, and those recorded in `output_directory`.
    """

    def __init__(self, agent: Any, output_directory: StrPath | None) -> None:
        self._path = None if output_directory is None else make_absolute_path(output_directory) / _NAMES_FILE
        target = next(each for each in iterate_wrapped_objects(agent) if not isinstance(each, functools.partial))
        base_name: str = getattr(target, "__name__", type(target).__name__)
        self._identity = base_name, agent
        self._fingerprint = compute_fingerprint(self._identity)
        unique_name = f"{base_name.strip('<>')}-{self._fingerprint[:_SUFFIX_LENGTH]}"

        stored_names = self._read_stored_names()
        if self._fingerprint in stored_names:
            self.name = stored_names[self._fingerprint]
        elif self._fingerprint in _names_by_fingerprint:
            self.name = _names_by_fingerprint[self._fingerprint]
            if self.name == base_name and base_name in stored_names.values():
                self.name = unique_name
        else:
            is_generic = base_name == "<lambda>" or is_sb3_model(agent)
            is_taken = base_name in [*stored_names.values(), *_names_by_fingerprint.values()]
            self.name = unique_name if is_generic or is_taken else base_name
        _names_by_fingerprint[self._fingerprint] = self.name

    def save(self) -> None:
        """Call it after the evaluation. State that the evaluation changed does not make the agent a new one."""
        names = dict.fromkeys([self._fingerprint, compute_fingerprint(self._identity)], self.name)
        _names_by_fingerprint.update(names)
        if self._path:
            temporary_path = self._path.with_suffix(".tmp")
            temporary_path.write_text(json.dumps(self._read_stored_names() | names, indent=2) + "\n")
            temporary_path.replace(self._path)

    def _read_stored_names(self) -> dict[str, str]:
        if self._path is None or not self._path.is_file():
            return {}
        try:
            return {fingerprint: str(name) for fingerprint, name in json.loads(self._path.read_bytes()).items()}
        except (ValueError, AttributeError):
            raise ValueError(
                f"invalid file {str(self._path)!r}: expected a JSON object; delete it or pass name"
            ) from None
