"""Resolves FILE.py, FILE.py:CLASS and class:CLASS to plugin classes. The host decides which files are trusted."""

import contextlib
import contextvars
import importlib
import importlib.util
import itertools
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from .definitions import defined_classes, get_definition
from .descriptors import Descriptor, describe_class, is_concrete
from .failures import record_failure

_ClassKey = tuple[Path | None, str]

_import_lock = threading.RLock()
_appended_directories: set[Path] = set()
_module_numbers = itertools.count()
_is_importing = contextvars.ContextVar("is_importing", default=False)
_pinned_classes: contextvars.ContextVar[dict[_ClassKey, type]] = contextvars.ContextVar("pinned_classes")


class _StopImport(BaseException):
    """Ends the import of a plugin's file early, and keeps the classes that it has defined."""


def stop_plugin_import() -> None:
    """If a plugin's file is being imported, ends that import, so that a script does not repeat its own run."""
    if _is_importing.get():
        raise _StopImport


@contextlib.contextmanager
def pin_classes(classes: Iterable[type]) -> Iterator[None]:
    """Within it, the names of these classes resolve to them, even if their files were edited since."""
    token = _pinned_classes.set({get_definition(plugin_class)[:2]: plugin_class for plugin_class in classes})
    try:
        yield
    finally:
        _pinned_classes.reset(token)


def load_descriptors(file_name: bytes, class_name_bytes: bytes) -> list[Descriptor]:
    """`file_name` is canonical, or empty for class:CLASS. An empty class name selects every plugin in the file."""
    file = Path(os.fsdecode(file_name)) if file_name else None
    class_name = os.fsdecode(class_name_bytes)
    if pinned_class := _pinned_classes.get({}).get((file, class_name)):
        return [describe_class(pinned_class)]
    if file is None:
        if (None, class_name) not in defined_classes:
            raise InputError(
                f"the class {class_name} was defined in a notebook or a function, so only a process that has defined "
                "it can load it; for commands, define it at the top level of a .py file and run again"
            )
        return [describe_class(defined_classes[None, class_name])]
    classes = _load_classes(file)
    if class_name:
        if class_name not in classes:
            raise InputError(f"{file} defines no plugin class {class_name!r}; it has {', '.join(classes)}")
        return [describe_class(classes[class_name])]
    public_classes = [found for name, found in classes.items() if not name.startswith("_") and is_concrete(found)]
    return [describe_class(plugin_class) for plugin_class in public_classes or classes.values()]


def _load_classes(file: Path) -> dict[str, type]:
    try:
        source = file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error

    def find_current_classes() -> dict[str, type]:
        entries = list(defined_classes.items())
        return {
            name: found for (path, name), found in entries if path == file and get_definition(found).source == source
        }

    with _import_lock:
        if not find_current_classes():
            try:
                _import_file(file, source)
            except BaseException as error:
                defined_names = list(find_current_classes())
                for name in defined_names:
                    del defined_classes[file, name]
                if not isinstance(error, Exception | SystemExit):
                    raise
                lacks_torch = isinstance(error, ModuleNotFoundError) and error.name == "torch"
                hint = "; `pip install 'dialgym[torch]'` installs PyTorch" if lacks_torch else ""
                if defined_names and not hint:
                    hint = '; the file is imported for its classes, so put a script under `if __name__ == "__main__":`'
                raise InputError(f"cannot import {file}: {record_failure(error)}{hint}") from error
        classes = find_current_classes()
    if not classes:
        raise InputError(f"{file} is no dialgym plugin: it defines no subclass of dialgym.Encoder or dialgym.Policy")
    return classes


def _import_file(file: Path, source: bytes) -> None:
    """Runs `source`, never a cached .pyc, as a new module. In a package, relative imports work."""
    root = file.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    package = ".".join(file.parent.relative_to(root).parts)
    name = f"_dialgym_plugin_{next(_module_numbers)}"
    spec = importlib.util.spec_from_file_location(f"{package}.{name}" if package else name, file)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    token = _is_importing.set(True)
    try:
        with _search_directory(root), contextlib.suppress(_StopImport):
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    finally:
        _is_importing.reset(token)


@contextlib.contextmanager
def _search_directory(directory: Path) -> Iterator[None]:
    """Puts the directory first in sys.path, as for a script, and afterwards last."""
    previous_modules = set(sys.modules)
    sys.path.insert(0, str(directory))
    try:
        yield
    finally:
        sys.path.remove(str(directory))
        if str(directory) not in sys.path:
            sys.path.append(str(directory))
            _appended_directories.add(directory)
        if directory in _appended_directories:
            # Another plugin may have its own module of the same name.
            for name in sys.modules.keys() - previous_modules:
                if getattr(sys.modules[name], "__dict__", {}).get("__file__") == str(directory / f"{name}.py"):
                    del sys.modules[name]
