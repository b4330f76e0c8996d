"""Records where each plugin class was defined, and its source at that time."""

import sys
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple


class Definition(NamedTuple):
    file: Path | None  # None if importing a file does not define the class: in a notebook, or in a function.
    name: str  # The CLASS of FILE.py:CLASS or class:CLASS.
    source: bytes  # What results record the checksum of.
    namespace: dict[str, Any]  # The globals of its module.


# The latest class of each file and name.
defined_classes: dict[tuple[Path | None, str], type] = {}


def record_definition(plugin_class: type) -> None:
    """Call it while the class statement runs."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__name__") != plugin_class.__module__:
        frame = frame.f_back
    path = Path(frame.f_globals.get("__file__") or "")
    has_file = path.suffix == ".py" and path.is_file()
    source = path.read_bytes() if has_file else _format_class_code(frame.f_code, plugin_class.__name__).encode()
    if has_file and "<locals>" not in plugin_class.__qualname__:
        definition = Definition(path.resolve(), plugin_class.__qualname__, source, frame.f_globals)
    else:
        definition = Definition(None, plugin_class.__name__, source, frame.f_globals)
    setattr(plugin_class, "_dialgym_definition", definition)  # noqa: B010 (the attribute is not declared)
    defined_classes[definition.file, definition.name] = plugin_class


def get_definition(plugin_class: type) -> Definition:
    definition: Definition = vars(plugin_class)["_dialgym_definition"]
    return definition


def register_class(plugin_class: type) -> str:
    """Returns the name of the class for a run's config, and makes it the latest class of that name."""
    definition = get_definition(plugin_class)
    defined_classes[definition.file, definition.name] = plugin_class
    return f"{definition.file or 'class'}:{definition.name}"


def _format_class_code(enclosing_code: CodeType, class_name: str) -> str:
    bodies = [code for code in enclosing_code.co_consts if isinstance(code, CodeType) and code.co_name == class_name]
    return _format_constant(tuple(bodies) or enclosing_code)


def _format_constant(constant: object) -> str:
    """Returns text that does not depend on a notebook's cell number or on the hash seed."""
    if isinstance(constant, CodeType):
        return _format_constant((constant.co_code, constant.co_names, constant.co_consts))
    if isinstance(constant, tuple):
        return f"({','.join(map(_format_constant, constant))})"
    return repr(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
