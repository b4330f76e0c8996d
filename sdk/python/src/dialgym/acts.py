"""Dialogue acts, and their text form: inform(food="thai",area!="north")."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

_ACT = re.compile(r"([^\s(),=]+)\s*(?:\((.*)\))?", re.DOTALL)
_QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}
_QUOTED_VALUES = [rf"{left}(?:[^{right}\\]|\\.)*+{right}" for left, right in _QUOTES.items()]
_QUOTED_VALUE = "|".join(_QUOTED_VALUES)
# A quoted value, which may lack its closing quote, or else the end of one part of a compound act.
_VALUE_OR_SEPARATOR = re.compile(rf"=\s*+(?:{'?|'.join(_QUOTED_VALUES)}?)|(\))\s*+;", re.DOTALL)
_ITEM = re.compile(rf"([^!=,]*+)(?:(!?=)\s*+({_QUOTED_VALUE}|(?![{''.join(_QUOTES)}])[^,]*+))?\s*+(?:,|\Z)", re.DOTALL)


class ActItem(NamedTuple):
    """`slot`, `slot=value` or `slot!=value`. Only the value "dontcare" may have no slot."""

    slot: str | None
    value: str | None = None
    negated: bool = False

    def __str__(self) -> str:
        if self.value is None:
            return self.slot or ""
        quoted_value = '"' + self.value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        return f"{self.slot or ''}{'!=' if self.negated else '='}{'none' if self == _NO_MATCH else quoted_value}"


_NO_MATCH = ActItem("name", "none")
_Item = str | tuple[str | None, object] | tuple[str | None, object, bool]


@dataclasses.dataclass(frozen=True, slots=True, init=False, repr=False)
class Act:
    """An immutable dialogue act. The task, not this class, decides whether it is valid.

    >>> str(Act("confirm", food="thai")), str(Act("request", ["area"]))
    ('confirm(food="thai")', 'request(area)')
    >>> act = Act.parse("inform(food=thai, area!=north)")
    >>> act.type, act.get("food"), act.items[1]
    ('inform', 'thai', ActItem(slot='area', value='north', negated=True))

    A compound act, as in MultiWOZ, has several `parts`. Its `type` is that of the first, and `items` has all of theirs.

    >>> Act.parse("inform(hotel-area=north); request(hotel-stars)").parts
    (Act('inform(hotel-area="north")'), Act('request(hotel-stars)'))
    """

    type: str
    items: tuple[ActItem, ...]
    _parts: tuple["Act", ...]  # Empty unless the act is compound.

    def __init__(self, type: str, items: Iterable[_Item] | Mapping[str, object] = (), /, **values: object) -> None:
        """An item is a slot, (slot, value) or (slot, value, negated). `Act(text)` is `Act.parse(text)`."""
        if not isinstance(type, str):
            raise TypeError(f"an act must be text, got {type!r}")
        if isinstance(items, str):
            items = [items]
        given_items = [*(items.items() if isinstance(items, Mapping) else items), *values.items()]
        *texts, last_text = _split_parts(type)
        if texts:
            parts = (*map(Act, texts), Act(last_text, given_items))
            type, all_items = parts[0].type, [item for part in parts for item in part.items]
        else:
            parts, (type, all_items) = (), _parse_part(last_text)
            all_items += map(_convert_item, given_items)
        for name, value in ("type", type), ("items", tuple(all_items)), ("_parts", parts):
            object.__setattr__(self, name, value)

    @property
    def parts(self) -> tuple["Act", ...]:
        return self._parts or (self,)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Accepts whitespace, single or no quotes, and `bye` for `bye()`. Raises ValueError."""
        return cls(text)

    def get(self, slot: str, default: str | None = None) -> str | None:
        """Returns the value of the first item `slot=value`."""
        values = (item.value for item in self.items if item.slot == slot and not item.negated)
        return next((value for value in values if value is not None), default)

    def __str__(self) -> str:
        if self._parts:
            return ";".join(map(str, self._parts))
        # Transcripts have a space after name=none unless a negated item follows, as PyDial's do.
        texts = [
            f" {item}" if previous == _NO_MATCH and not item.negated else str(item)
            for previous, item in zip([None, *self.items], self.items, strict=False)
        ]
        return f"{self.type}({','.join(texts)})"

    def __repr__(self) -> str:
        return f"Act({str(self)!r})"


class Hypothesis(NamedTuple):
    """An entry of an n-best list."""

    act: Act
    score: float


def _convert_item(item: _Item) -> ActItem:
    if isinstance(item, str):
        return ActItem(item)
    slot, value, *negated = item
    return ActItem(slot, None if value is None else str(value), any(negated))


def _split_parts(text: str) -> list[str]:
    separators = [match for match in _VALUE_OR_SEPARATOR.finditer(text) if match[1]]
    starts, ends = [0, *(match.end() for match in separators)], [*(match.end(1) for match in separators), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _parse_part(text: str) -> tuple[str, list[ActItem]]:
    act_match = _ACT.fullmatch(text.strip())
    if act_match is None:
        raise ValueError(f"cannot parse the act {text[:80]!r}: expected TYPE(SLOT=VALUE, ...)")
    body, position, items = (act_match[2] or "").strip(), 0, []
    while position < len(body):
        item_match = _ITEM.match(body, position)
        if item_match is None or not (item_match[1].strip() or item_match[2]):
            rest = body[position:][:80]
            raise ValueError(f"cannot parse the act {text[:80]!r}: expected SLOT or SLOT=VALUE at {rest!r}")
        slot, operator, value = item_match.groups()
        if value is not None:
            value = re.sub(r"\\(.)", r"\1", value[1:-1], flags=re.DOTALL) if value[:1] in _QUOTES else value.strip()
        items.append(ActItem(slot.strip().lower() or None, value, operator == "!="))
        position = item_match.end()
    return act_match[1].lower(), items
