"""`dialgym.run`: training and evaluation in this process."""

import contextlib
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .arguments import StrPath, expand_path, format_options
from .errors import InputError, rename_flags_in_errors
from .native import import_native
from .plugins import Encoder, Policy

_MAX_THREADS = 1024
_KEYWORDS_BY_FLAG = {
    "--task": "task=",
    "--encoder": "encoder=",
    "--policy": "policy=",
    "--set": "options=",
    "--out": "out=",
    "--resume": "resume=True",
}


def run(
    task: str | None = None,
    *,
    encoder: StrPath | type[Encoder] | None = None,
    policy: StrPath | type[Policy] | None = None,
    seed: int | None = None,
    train: int | None = None,
    test: int | None = None,
    options: Mapping[str, object] | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    train_on: str | Sequence[str] | None = None,
    train_block: int | None = None,
    eval_every: int | None = None,
    validation: int | None = None,
    config: StrPath | None = None,
    checkpoint_every: float | None = None,
    transcript: StrPath | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> dict[str, Any]:
    """Trains, evaluates on fresh dialogues, and returns the content of result.json.

    The arguments are those of `dialgym run`, with the same defaults. `encoder` and `policy` take an id, a path or a
    class; `options` has keys such as "policy.ridge"; `config` is a TOML file, which the other arguments override.
    A progress bar is shown on a terminal or in a notebook, unless `progress` says otherwise.

    It releases the GIL, and raises InputError for invalid input. A Python plugin's exception is raised unchanged.

    >>> run("demo/env1", policy="handcrafted", test=10)["test"]["dialogues"]
    10
    """
    from .local_session import resolve_plugin_name
    from .plugins import global_state, loader

    loader.stop_plugin_import()
    values = {
        "task": task,
        "encoder": None if encoder is None else resolve_plugin_name("encoder", encoder),
        "policy": None if policy is None else resolve_plugin_name("policy", policy),
        "seed": seed,
        "train": train,
        "test": test,
        "train_on": ",".join(map(str, train_on)) or None if isinstance(train_on, list | tuple) else train_on,
        "train_block": train_block,
        "eval_every": eval_every,
        "validation": validation,
    }
    settings = {key: str(value) for key, value in values.items() if value is not None} | _format_run_options(options)
    _check_control(out, resume, checkpoint_every, threads)
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    with (
        rename_flags_in_errors(_KEYWORDS_BY_FLAG),
        loader.pin_classes(plugin for plugin in (encoder, policy) if isinstance(plugin, type)),
        global_state.open_thread_limit_scope(),
        contextlib.closing(_ProgressBar()) as progress_bar,
    ):
        result: dict[str, Any] = import_native().run_experiment(
            config_file=os.fsencode(expand_path(config or "")),
            settings=[(os.fsencode(key), os.fsencode(value)) for key, value in settings.items()],
            out=os.fsencode(expand_path(out or "")),
            transcript=os.fsencode(expand_path(transcript or "")),
            resume=bool(resume),
            checkpoint_seconds=None if checkpoint_every is None else float(checkpoint_every),
            thread_count=int(threads or 0),
            on_progress=progress_bar.show if progress else None,
        )
    return result


def _format_run_options(options: Mapping[str, object] | None) -> dict[str, str]:
    """Takes {"policy.ridge": 2}, and {"policy": {"ridge": 2}} as in a result's config."""
    if options is not None and not isinstance(options, Mapping):
        raise InputError(f"options is {options!r}, expected a dict such as {{'policy.ridge': 2}}")
    settings: dict[str, str] = {}
    for key, value in (options or {}).items():
        scope, separator, name = str(key).partition(".")
        if not separator and not isinstance(value, Mapping):
            raise InputError(f"options has the key {key!r}, expected task.{key}, encoder.{key} or policy.{key}")
        settings |= format_options(scope, value if isinstance(value, Mapping) and not name else {name: value})
    return settings


def _check_control(out: StrPath | None, resume: bool, checkpoint_every: Any, threads: Any) -> None:
    if resume and not out:
        raise InputError("resume=True needs out, the directory of the run")
    if checkpoint_every is not None and not (
        isinstance(checkpoint_every, numbers.Real) and float(checkpoint_every) >= 0
    ):
        raise InputError(f"checkpoint_every is {checkpoint_every!r}, expected a number of seconds from 0")
    if threads is not None and not (isinstance(threads, int | np.integer) and 1 <= threads <= _MAX_THREADS):
        raise InputError(f"threads is {threads!r}, expected an integer from 1 to {_MAX_THREADS}")


class _ProgressBar:
    """One bar for each stage of a run."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Any = None

    def show(self, stage: str, finished_count: int, total: int, success: float | None) -> None:
        if stage != self._stage:
            from tqdm import tqdm

            self.close()
            self._stage = stage
            self._bar = tqdm(desc=stage, total=total, initial=finished_count, unit=" dialogues", leave=False)
        if success is not None:
            self._bar.set_postfix_str(f"success {success:.0%}", refresh=False)
        self._bar.update(finished_count - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
