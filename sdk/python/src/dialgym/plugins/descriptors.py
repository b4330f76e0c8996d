"""Describes a plugin class to the host, which makes a dg_plugin of it."""

import difflib
import re
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..errors import InputError
from .adapters import Adapter, EncoderAdapter, PolicyAdapter
from .base import Encoder, Policy, TrainableEncoder
from .definitions import get_definition
from .global_state import get_torch
from .options import OPTION_TYPES, Option
from .spec import GROUP_KINDS, Action, Group, Layout, Setup, Slot, TaskSpec

# The bits of dg_plugin's `requirements`.
_REQUIREMENTS = {
    Encoder: {"needs_clean_targets": 1 << 0, "needs_heard_acts": 1 << 1},
    Policy: {"ignores_features": 1 << 3, "chooses_acts": 1 << 4, "chooses_sets": 1 << 5},
}
_IDENTIFIER = re.compile(r"[A-Za-z0-9_-]+")
_MISSPELLING_SIMILARITY = 0.9  # About one wrong character in ten.


class Descriptor(NamedTuple):
    """Equal descriptors share one dg_plugin."""

    plugin_class: Any
    class_name: str
    source: bytes
    is_encoder: bool
    id: str
    version: str
    summary: str
    requirements: int
    default_encoder: str
    options: tuple[tuple[str, str, int, str, float, float, str], ...]  # The members of each dg_option.
    learns: bool
    tracks: bool
    is_portable: bool
    declares_pretraining: bool

    def create(
        self,
        settings: list[tuple[bytes, float]],
        task: tuple[Any, ...],
        input_layout: tuple[Any, ...],
        seed: int,
        query_database: Callable[[list[tuple[str, str]]], list[dict[str, str]]],
    ) -> Adapter:
        """The arguments are the members of a dg_setup."""
        options = zip(_list_options(self.plugin_class), settings, strict=True)
        values = types.MappingProxyType({option.name: option.parse_value(*setting) for option, setting in options})

        def query(constraints: Mapping[str, object]) -> list[dict[str, str]]:
            if not getattr(self.plugin_class, "chooses_acts", False):
                raise TypeError("query_database is available only to a policy that sets chooses_acts = True")
            return query_database([(str(name), str(value)) for name, value in constraints.items()])

        setup = Setup(values, _convert_task(*task), _convert_layout(*input_layout), seed, query)
        return (EncoderAdapter if self.is_encoder else PolicyAdapter)(self.plugin_class, setup)


def is_concrete(plugin_class: Any) -> bool:
    """Whether the class can run, as opposed to being only a base of others."""
    if issubclass(plugin_class, Encoder):
        return plugin_class.encode is not Encoder.encode
    return issubclass(plugin_class, Policy) and plugin_class.act is not Policy.act


def describe_class(plugin_class: Any) -> Descriptor:
    """Raises InputError if the class is not a valid plugin."""
    definition = get_definition(plugin_class)
    plugin_id = vars(plugin_class).get("id", plugin_class.__name__)
    if problem := _find_class_problem(plugin_class, plugin_id) or _find_options_problem(plugin_class):
        raise InputError(f"invalid plugin class {definition.name}: {problem}")
    is_encoder = issubclass(plugin_class, Encoder)
    requirements = _REQUIREMENTS[Encoder if is_encoder else Policy]
    return Descriptor(
        plugin_class=plugin_class,
        class_name=definition.name,
        source=definition.source,
        is_encoder=is_encoder,
        id=plugin_id,
        version=str(plugin_class.version),
        summary=" ".join((plugin_class.__doc__ or "A Python plugin.").strip().split("\n\n")[0].split()),
        requirements=sum(bit for name, bit in requirements.items() if getattr(plugin_class, name, False)),
        default_encoder="" if is_encoder else str(plugin_class.default_encoder),
        options=tuple(map(_convert_option, _list_options(plugin_class))),
        learns=_is_learner(plugin_class),
        tracks=is_encoder and callable(getattr(plugin_class, "track", None)),
        is_portable=bool(plugin_class.portable),
        declares_pretraining=plugin_class.pretraining_dialogues is not None,
    )


def _is_learner(plugin_class: Any) -> bool:
    if issubclass(plugin_class, Encoder):
        return issubclass(plugin_class, TrainableEncoder)
    return plugin_class.observe is not Policy.observe or plugin_class.update is not Policy.update


def _find_class_problem(plugin_class: Any, plugin_id: object) -> str | None:
    is_encoder = issubclass(plugin_class, Encoder)
    if is_encoder == issubclass(plugin_class, Policy):
        return "it must derive from either dialgym.Encoder or dialgym.Policy"
    if not is_concrete(plugin_class):
        return f"it must define {'encode' if is_encoder else 'act'}(self, batch)"
    if (torch := get_torch()) and issubclass(plugin_class, torch.nn.Module):
        return "it derives from torch.nn.Module; keep the module in an attribute instead"
    if not isinstance(plugin_id, str) or not _IDENTIFIER.fullmatch(plugin_id):
        return f"its id is {plugin_id!r}, expected ASCII letters, digits, '-' and '_'"
    if misspelling := _find_misspelled_attribute(plugin_class):
        return misspelling
    if not _is_learner(plugin_class):
        is_meant_to_train = hasattr(plugin_class, "train") or getattr(plugin_class, "needs_clean_targets", False)
        if is_meant_to_train and is_encoder:
            return "an encoder with train or needs_clean_targets must derive from dialgym.TrainableEncoder"
        return None
    if is_encoder and plugin_class.train is TrainableEncoder.train:
        return "it must define train(self, turns)"
    has_custom_state = hasattr(plugin_class, "state_dict")
    if has_custom_state != hasattr(plugin_class, "load_state_dict"):
        return "it must define both state_dict and load_state_dict, or neither"
    if isinstance(plugin_class.saved_attributes, str):
        return f"saved_attributes is {plugin_class.saved_attributes!r}, expected a tuple of names"
    if plugin_class.portable and plugin_class.saved_attributes is None and not has_custom_state:
        return "a portable class must list the attributes that do not depend on the task in saved_attributes"
    return None


def _find_misspelled_attribute(plugin_class: Any) -> str | None:
    """A misspelled attribute would silently leave the default in effect.

    Only names of several words are compared, since a short one such as `encode` resembles a legitimate `encoder`.
    """
    base = TrainableEncoder if issubclass(plugin_class, Encoder) else Policy
    own_names = {name for owner in plugin_class.__mro__ if owner not in base.__mro__ for name in vars(owner)}
    unset_names = [name for name in dir(base) if "_" in name and not name.startswith("_") and name not in own_names]
    for name in sorted(own_names):
        if name.startswith("_") or hasattr(base, name):
            continue
        if matches := difflib.get_close_matches(name, unset_names, n=1, cutoff=_MISSPELLING_SIMILARITY):
            return f"it defines {name!r}; did you mean {matches[0]!r}? If not, start the name with '_'"
    return None


def _find_options_problem(plugin_class: Any) -> str | None:
    options = plugin_class.options
    if not isinstance(options, list | tuple) or not all(isinstance(option, Option) for option in options):
        return f"options is {options!r}, expected a tuple of dialgym.Option"
    names = ["pretrain", "freeze"] if issubclass(plugin_class, TrainableEncoder) else []  # The host adds these.
    for option in options:
        if not _IDENTIFIER.fullmatch(option.name):
            return f"an option's name is {option.name!r}, expected ASCII letters, digits, '-' and '_'"
        if option.name in names:
            return f"it has the option {option.name!r} already"
        names.append(option.name)
    return None


def _list_options(plugin_class: Any) -> list[Option]:
    options: list[Option] = list(plugin_class.options)
    if not _is_learner(plugin_class) or any(option.name == "update_every" for option in options):
        return options
    if issubclass(plugin_class, Policy):
        help_text, minimum = "Dialogues between updates.", 1
    elif plugin_class.turns_until_update is TrainableEncoder.turns_until_update:
        help_text, minimum = "Turns between updates; 0 for no update.", 0
    else:
        return options
    return [*options, Option("update_every", plugin_class.update_every, help_text, minimum=minimum, maximum=1e9)]


def _convert_option(option: Option) -> tuple[str, str, int, str, float, float, str]:
    type_index, choices = OPTION_TYPES.index(option.type), "|".join(option.choices)
    return option.name, option.help, type_index, option.format_default(), option.minimum, option.maximum, choices


def _convert_layout(width: int, labels: list[str], groups: list[tuple[Any, ...]]) -> Layout:
    return Layout(width, tuple(labels), tuple(Group(name, GROUP_KINDS[kind], *rest) for name, kind, *rest in groups))


def _convert_task(
    header: tuple[str, int, int, float],
    observation: tuple[Any, ...],
    actions: list[tuple[Any, ...]],
    slots: list[tuple[Any, ...]],
    subtasks: list[str],
    is_multi_binary: bool,
) -> TaskSpec:
    members = tuple(map(Action._make, actions)), tuple(map(Slot._make, slots)), tuple(subtasks)
    return TaskSpec(*header, _convert_layout(*observation), *members, is_multi_binary)
