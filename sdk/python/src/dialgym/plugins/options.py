"""A plugin's option schema. The host parses and checks the values, as for a C++ plugin."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

# In the order of dg_option_type.
OPTION_TYPES = (bool, int, float, str, Path)
_MAX_EXACT_INTEGER = 2**53  # The ABI passes numbers as doubles.


class Option:
    """An option, whose type is that of `default`: bool, int, float or str. `minimum` and `maximum` are inclusive.

    >>> Option("width", 16, "The number of features.", minimum=1).type
    <class 'int'>
    """

    def __init__(
        self,
        name: str,
        default: bool | int | float | str,
        help: str = "",
        *,
        minimum: float | None = None,
        maximum: float | None = None,
        choices: Sequence[str] = (),
    ) -> None:
        value_type = next((candidate for candidate in OPTION_TYPES[:-1] if isinstance(default, candidate)), None)
        if value_type is None:
            raise TypeError(f"the default of option {name!r} is {default!r}, expected a bool, int, float or str")
        if not isinstance(name, str) or not isinstance(help, str):
            raise TypeError(f"an option's name and help must be text, got {name!r} and {help!r}")
        if value_type not in (int, float) and (minimum, maximum) != (None, None):
            raise TypeError(f"option {name!r} has a minimum or a maximum, but its default {default!r} is not a number")
        is_valid_choice = [isinstance(choice, str) and choice and "|" not in choice for choice in choices]
        if choices and (value_type is not str or isinstance(choices, str) or not all(is_valid_choice)):
            raise TypeError(
                f"the choices of option {name!r} are {choices!r}, expected a list of names and a str default"
            )
        limit = _MAX_EXACT_INTEGER if value_type is int else math.inf
        self.name = name
        self.default = default
        self.help = help
        self.type: type = value_type
        self.minimum = float(-limit if minimum is None else minimum)
        self.maximum = float(limit if maximum is None else maximum)
        self.choices = tuple(choices)

    @classmethod
    def file(cls, name: str, default: str | os.PathLike[str] = "", help: str = "") -> Self:
        """A file that the plugin reads. Its value is an absolute Path, or None. Results record its checksum."""
        option = cls(name, os.fspath(default), help)
        option.type = Path
        return option

    def format_default(self) -> str:
        """Returns the default as a user would type it."""
        return str(self.default).lower() if self.type is bool else str(self.default)

    def parse_value(self, text: bytes, number: float) -> object:
        """Converts a dg_setting."""
        if self.type is Path:
            return Path(os.fsdecode(text)) if text else None
        return os.fsdecode(text) if self.type is str else self.type(number)
