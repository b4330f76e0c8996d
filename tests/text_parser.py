"""The inverse of the text mode's rendering, written from docs/text.md: it finds every act that a text could mean."""

import functools
import json
import re
from pathlib import Path
from typing import NamedTuple

PLUGINS = Path(__file__).parents[1] / "plugins"
OPENERS = "hello thankyou ack bye inform request reqalts reqmore confirm affirm negate deny repeat null".split()  # noqa: SIM905
IMPLIED_TYPES = dict.fromkeys(["ask", "ask_about"], "request") | {"null_topic": "null"}
IMPLIED_TYPES |= dict.fromkeys(["check", "check_type", "check_dontcare", "check_mention"], "confirm")
DONTCARE_FRAMES = ("dontcare", "check_dontcare", "reject_dontcare")
ENTITY = "entity"  # Stands for type=restaurant, or for a MultiWOZ domain's own item.
NAMED = "named"  # Marks a text that names its MultiWOZ domain.


class Meaning(NamedTuple):
    type: str
    topic: str | None
    has_entity: bool
    items: tuple  # Of (slot, value, negated), in order.


def get_meaning(act, has_topics):
    """The text is in lower case, and does not give the position of the entity's item."""
    assert len(act.parts) == 1, act
    topic = act.items[0].slot.split("-")[0] if has_topics else None
    items = [item for item in act.items if item.slot != (topic or "type")]
    lowered = tuple((item.slot, item.value and item.value.lower(), item.negated) for item in items)
    return Meaning(act.type, topic, len(items) < len(act.items), lowered)


def load_phrasings(domain, *overrides):
    paths = PLUGINS / "common/dialogue/text/common_phrasings.json", PLUGINS / "domains" / domain / "phrasings.json"
    sentences, slots = {}, {}
    for document in (*(json.loads(path.read_text()) for path in paths), *overrides):
        sentences |= document.get("sentences", {})
        for slot, phrases in document.get("slots", {}).items():
            is_replaced = phrases.keys() & {"predicates", "values"}
            slots[slot] = {key: kept for key, kept in slots.get(slot, {}).items() if key == "nouns" or not is_replaced}
            slots[slot] |= phrases
    return sentences, slots


@functools.cache
def split_template(template):
    return tuple(part for part in re.split(r"(\{[a-z ]+\})", template.lower()) if part)


def conjugate_verb(verb):
    irregular = {"be": "is", "have": "has", "go": "goes", "do": "does", "fly": "flies", "carry": "carries"}
    return irregular.get(verb, verb + ("es" if verb.endswith("sh") else "s"))


def match_any(text, start, options):
    return (start + len(option) for option in options if text.startswith(option, start))


class Grammar:
    """Each `match` method yields (end, facts) for every way to read `text` from `start`."""

    def __init__(self, phrasings, values, entity, is_test, topic=None):
        """`values` has each slot's possible values."""
        sentences, slots = phrasings
        self.is_test, self.topic = is_test, topic
        self.values = {slot: {value.lower() for value in known} for slot, known in values.items()}
        self.slots = {slot: slots.get(slot) or slots.get("-" + slot.split("-")[-1], {}) for slot in values}
        self.entities = slots.get(topic or "type", {}).get("nouns", [entity])
        self.sentences = {frame: self.select_split(phrases) for frame, phrases in sentences.items()}
        self.predicates = []  # Of (verb, is_negative, complement, slot, value or None)
        for slot, phrases in self.slots.items():
            lists = {None: phrases.get("predicates") or slots["*"]["predicates"], **phrases.get("values", {})}
            for value, predicates in lists.items():
                for predicate in self.select_split(predicates):
                    verb, _, complement = predicate.removeprefix("not ").partition(" ")
                    self.predicates.append((verb, predicate.startswith("not "), complement, slot, value))

    def select_split(self, phrases, is_required=True):
        phrases = [phrases] if isinstance(phrases, str) else phrases
        boundary = len(phrases) - round(len(phrases) / 3)
        selected = phrases[boundary:] if self.is_test else phrases[:boundary]
        return selected or (phrases if is_required else [])

    def get_nouns(self, slot):
        default = slot.split("-", 1)[-1] if self.topic else slot
        return [noun.lower() for noun in self.slots[slot].get("nouns", [default.replace("_", " ")])]

    def parse_text(self, text):
        meanings = set()
        for facts in self.match_sentences(text.lower(), 0):
            if self.topic is None or NAMED in facts:
                types = [fact for fact in facts if fact in OPENERS]
                items = tuple(fact for fact in facts if isinstance(fact, tuple))
                meanings.add(Meaning(types[0] if types else "inform", self.topic, ENTITY in facts, items))
        return meanings

    def match_sentences(self, text, start):
        for end, facts in self.match_sentence(text, start):
            if end == len(text):
                yield facts
            elif text[end] == " ":
                yield from (facts + later for later in self.match_sentences(text, end + 1))

    def match_sentence(self, text, start):
        for frame, templates in self.sentences.items():
            own = [frame] if frame in OPENERS else [IMPLIED_TYPES[frame]] if frame in IMPLIED_TYPES else []
            own += {"anything": [(None, "dontcare", False)], "topic": [ENTITY], "null_topic": [ENTITY]}.get(frame, [])
            for template in templates if frame not in ("it", "something") else []:
                yield from ((end, own + facts) for end, facts in self.match(text, start, template, frame))
        for slot, phrases in self.slots.items():
            for template in self.select_split(phrases.get("statements", []), is_required=False):
                yield from ((end, [NAMED, *facts]) for end, facts in self.match(text, start, template, slot))
            for template in self.select_split(phrases.get("questions", []), is_required=False):
                for end, facts in self.match(text, start, template, slot):
                    yield end, ["request", (slot, None, False), *facts]

    def match(self, text, start, template, context):
        """`context` is the template's frame or slot."""
        parts = split_template(template) if isinstance(template, str) else template
        if not parts:
            yield start, []
        elif parts[0][0] != "{":
            if text.startswith(parts[0], start):
                yield from self.match(text, start + len(parts[0]), parts[1:], context)
        else:
            for end, facts in self.match_placeholder(text, start, parts[0][1:-1], context):
                rest = parts[1:]
                next_word = rest and re.match(r" \w+", rest[0])
                if parts[0].endswith("value}") and next_word and facts[0][1].endswith(next_word[0]):
                    rest = split_template("".join(rest)[next_word.end() :])
                yield from ((last, facts + later) for last, later in self.match(text, end, rest, context))

    def match_placeholder(self, text, start, name, context):
        if name == "value":
            for value in self.values[context] - {"dontcare"}:
                if text.startswith(value, start):
                    yield start + len(value), [(context, value, False)]
        elif name == "a value":
            for end in match_any(text, start, ["a ", "an "]):
                yield from self.match_placeholder(text, end, "value", context)
        elif name == "noun":
            yield from ((end, []) for end in match_any(text, start, self.get_nouns(context)))
        elif name in ("something", "it"):
            yield from ((end, []) for end in match_any(text, start, self.sentences[name]))
            articles, facts = (["the"], [NAMED]) if name == "it" else (["a", "an"], [NAMED, ENTITY])
            named = [f"{article} {entity}" for article in articles for entity in self.entities]
            named = [option for option in named if option not in self.sentences[name]]  # Travel's pronouns.
            yield from ((end, facts) for end in match_any(text, start, named))
        elif name == "nouns":
            for prefix, facts in [("the ", []), *((f"the {entity}'s ", [NAMED]) for entity in self.entities)]:
                for first in match_any(text, start, [prefix]):
                    yield from ((end, facts + items) for end, items in self.match_nouns(text, first, context))
        else:
            yield from self.match_predicates(text, start, name, None)

    def match_nouns(self, text, start, frame):
        value = "dontcare" if frame in (*DONTCARE_FRAMES, "care") else None
        for slot in self.slots:
            for end in match_any(text, start, self.get_nouns(slot)):
                items = [(slot, value, frame == "care")]
                yield end, items
                for following in match_any(text, end, [", ", " and ", " or "]):
                    yield from ((last, items + later) for last, later in self.match_nouns(text, following, frame))

    def match_verb(self, text, start, form, verb):
        """Yields (end, is_negative, facts)."""
        auxiliary, main = ("is", "") if verb == "be" else ("does", verb + " ")
        templates = {
            "do": (f"{verb} ", f"not {verb} "),
            "does": (f"{conjugate_verb(verb)} ", f"{auxiliary} not {main}"),
            "question": (f"{auxiliary} {{it}} {main}", f"{auxiliary} {{it}} not {main}"),
        }[form]
        for is_negative, template in enumerate(templates):
            yield from ((end, bool(is_negative), facts) for end, facts in self.match(text, start, template, None))

    def match_predicates(self, text, start, form, previous):
        """`previous` is the verb and the next word of the predicate before, which this one may leave out."""
        verb_matches = functools.cache(lambda verb: list(self.match_verb(text, start, form, verb)))
        for verb, is_own_negative, complement, slot, value in self.predicates:
            word, _, rest = complement.partition(" ")
            readings = [(*verb_match, complement) for verb_match in verb_matches(verb)]
            if previous and previous[0] == verb:
                readings.append((start, False, [], rest if word == previous[1] and word.endswith("ed") else complement))
            for first, is_negative, subject_facts, template in readings:
                is_negated = is_negative != is_own_negative
                for end, facts in self.match(text, first, template, slot):
                    spoken = value or facts[0][1]
                    if (value is not None) != (spoken in self.slots[slot].get("values", {}) and not is_negated):
                        continue
                    items = [*subject_facts, (slot, spoken, is_negated)]
                    yield end, items
                    for following in match_any(text, end, [", ", " and "]):
                        for last, later in self.match_predicates(text, following, form, (verb, word)):
                            yield last, items + later


def create_parser(phrasings, acts, entity, is_test):
    """Returns a function from a text to its meanings. `entity` is None for MultiWOZ. `acts` give the vocabulary."""
    values = {}
    for item in (item for act in acts for item in act.items if item.slot not in (None, "type")):
        values.setdefault(item.slot, set()).update([item.value] if item.value else [])
    if entity is not None:
        return Grammar(phrasings, values, entity, is_test).parse_text
    grammars = [
        Grammar(
            phrasings, {slot: values[slot] for slot in values if slot.startswith(f"{topic}-")}, topic, is_test, topic
        )
        for topic in {slot.split("-")[0] for slot in values}
    ]
    return lambda text: set().union(*(grammar.parse_text(text) for grammar in grammars))
