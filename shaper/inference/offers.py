"""Each field of a table, with what it is worth and what it costs to show."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import filterfalse, islice
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.fields import Field
from shaper.inference.steering import Steering, own_link
from shaper.inference.times import is_epoch, names_a_moment
from shaper.inference.worth import kind_of, twin_stem, worth_of
from shaper.inference.wrappers import MISSING, NOTHING
from shaper.profile.fields import Column
from shaper.tokens import rough_count
from shaper.values.identifiers import is_reference_name
from shaper.values.inline import inline
from shaper.values.names import squashed, words_of
from shaper.values.plain import NUMBERS

_CLIPPED_TOKENS = 25  # where room is short, a cell is first given about this many
_SAMPLE = 10
_ROWS_COUNTED = 200
_CLIP_MARK_TOKENS = 6
_TIME_TOKENS = 14
_MOST_OF_A_KIND = 6
_LONGEST_MEASURED = 300
_NEVER_BLANK = NUMBERS | {bool}
_TEXT = frozenset({str})


class Offer(Struct, frozen=True, eq=False, dict=True):
    field: Field
    worth: float
    is_label: bool  # it was added to tell the rows apart
    is_pinned: bool  # it is a label, or the call asks for it
    is_constant: bool  # in all the rows, of which there are several
    is_time: bool
    identifies: bool
    filled: float  # the share of rows that have a value
    lengths: list[int]  # of some cells that are not blank
    longest: int
    density: float  # tokens a character
    name_cost: float
    order: float  # how far along the row it stands, from 0 to 1
    clipped_chars: int  # what a cell is first given
    whole_cost: float  # of a cell

    @cached_property
    def column(self) -> Column:
        return self.field.column()

    def cell_cost(self, chars: int) -> float:
        """The mean tokens of a cell, with its separator, where no more than `chars` of it are shown."""
        if chars >= self.longest or self.is_time:
            return self.whole_cost
        each = [
            length * self.density if length <= chars else chars * self.density + _CLIP_MARK_TOKENS
            for length in self.lengths
        ]
        return 1 + self.filled * sum(each) / len(each)

    def cost(self, rows: int, chars: int) -> float:
        """The tokens of the column, under its header."""
        return self.name_cost + 2 + rows * (self.whole_cost if chars >= self.longest else self.cell_cost(chars))


def offers_for(fields: list[Field], labels: Collection[str], steering: Steering) -> list[Offer]:
    """The offers, the best first."""
    link = own_link(fields)
    offers = []
    for index, field in enumerate(fields):
        is_pinned = field.name in labels or steering.asks_for(field) or (field is link and steering.is_search)
        offer = _offer(field, index / len(fields), field.name in labels, is_pinned)
        offers.append(
            replace(offer, worth=weights.THE_ROWS_OWN_LINK)
            if field is link and offer.worth < weights.CENTRAL
            else offer
        )
    return _ranked(_with_a_name(_with_an_identifier(offers)))


def _offer(field: Field, order: float, is_label: bool, is_pinned: bool) -> Offer:
    values, name = field.values, field.name
    sample, filled = _sample_of(field)
    texts = sample if field.kinds == _TEXT else list(map(inline, sample))
    lengths = list(map(len, texts))
    longest, measured = max(lengths, default=0), texts
    if longest > _LONGEST_MEASURED:
        measured = [text[:_LONGEST_MEASURED] for text in texts]
    density = rough_count(" " + " ".join(measured)) / max(sum(map(len, measured)), 1)
    is_time = bool(sample) and is_epoch(name, values)
    identifies = is_reference_name(name)
    return Offer(
        field,
        worth_of(field, sample, filled, order),
        is_label,
        is_pinned,
        len(values) > 1 and _are_all_alike(values, field.kinds),
        is_time,
        identifies,
        filled,
        lengths,
        longest,
        density,
        _name_cost(name if len(values) > 1 else name.rpartition(".")[2]),  # a record says each prefix once
        order,
        longest + _LONGEST_MEASURED if identifies else int(_CLIPPED_TOKENS / density),  # part of an id is worth nothing
        1 + filled * (_TIME_TOKENS if is_time else density * sum(lengths) / max(len(lengths), 1)),
    )


def _sample_of(field: Field) -> tuple[list[Any], float]:
    """Some values that are not blank, and the share of rows that have one."""
    values = field.values
    present = values[:_ROWS_COUNTED]
    if field.kinds.isdisjoint(_NEVER_BLANK):
        present = [each for each in present if each and each is not MISSING]
    elif not field.kinds <= _NEVER_BLANK:
        present = list(filterfalse(is_empty, present))
    filled = len(present) / min(len(values), _ROWS_COUNTED)
    if not present and len(values) > _ROWS_COUNTED and not field.kinds <= NOTHING:  # it is rare, and late
        present = list(islice(filterfalse(is_empty, values), _SAMPLE))
        filled = len(present) / len(values)
    return present[:: len(present) // _SAMPLE + 1], filled


@lru_cache(maxsize=8192)
def _name_cost(name: str) -> float:
    return rough_count(name) + 1


def is_empty(value: Any) -> bool:
    return value is MISSING or value is None or (not value and type(value) not in _NEVER_BLANK)


def _are_all_alike(values: list[Any], kinds: set[type]) -> bool:
    """Whether the values are the same, and spelt the same: 1, 1.0 and true are equal in Python."""
    first = values[0]
    if len(kinds) > 1 or values[-1] != first or values.count(first) < len(values):
        return False
    return kinds.isdisjoint((Decimal, list, dict)) or len(set(map(repr, values))) == 1


def _with_an_identifier(offers: list[Offer]) -> list[Offer]:
    """Where no field is named as an identifier, the first code or time that tells the rows apart is taken for one."""
    own = [offer for offer in offers if not offer.field.place.depth and not offer.is_constant]
    if any(offer.filled == 1 and kind_of(offer.field.place) in ("name", *known.IDENTITIES) for offer in own):
        return offers
    sole = next((offer for offer in own if offer.worth > weights.MINOR and _is_a_key(offer)), None)
    return [replace(offer, worth=offer.worth + weights.SOLE_IDENTIFIER) if offer is sole else offer for offer in offers]


def _with_a_name(offers: list[Offer]) -> list[Offer]:
    """Of ITEM_NM and WH_NM, the one that varies most is taken for the row's name, and its twin ITEM_CD for the id."""
    names = [offer for offer in offers if not offer.field.place.depth and kind_of(offer.field.place) in known.NAMES]
    if len(names) < 2 or any(offer.worth > weights.MOST_WHEN_QUALIFIED + weights.THE_ROWS_NAME for offer in names):
        return offers
    own = max(names, key=lambda offer: len(set(map(str, offer.field.values[:_ROWS_COUNTED]))))
    subject = words_of(own.field.name)[:-1]
    pair = [own, *(offer for offer in offers if offer.identifies and words_of(offer.field.name)[:-1] == subject)]
    return [replace(offer, worth=offer.worth + weights.THE_ROWS_NAME) if offer in pair else offer for offer in offers]


def _is_a_key(offer: Offer) -> bool:
    values = offer.field.values[:_ROWS_COUNTED]
    is_code = offer.field.kinds == {str} and " " not in "".join(values) and any(map(str.isdigit, values[0]))
    return (is_code or offer.is_time) and len(values) > 1 and len(set(values)) == len(values)


def _ranked(offers: list[Offer]) -> list[Offer]:
    """By worth for the cost, where each further field of one kind, or about one subject, is worth less."""
    kinds: dict[tuple[str, bool], int] = defaultdict(int)
    subjects: dict[tuple[tuple[str, ...], bool], int] = defaultdict(int)
    by_stem: dict[tuple[str, ...], float] = {}
    scored: list[tuple[float, Offer]] = []
    for offer in sorted(offers, key=lambda each: -each.worth):
        place, score, is_constant = offer.field.place, offer.worth, offer.is_constant
        is_time = offer.is_time or names_a_moment(place.keys)
        kind, subject = "time" if is_time else kind_of(place), words_of(offer.field.name)[:1]
        of_its_kind, on_its_subject = kinds[kind, is_constant], subjects[subject, is_constant]
        kinds[kind, is_constant] = min(of_its_kind + 1, _MOST_OF_A_KIND)
        subjects[subject, is_constant] = min(on_its_subject + 1, _MOST_OF_A_KIND)
        score += weights.EACH_ALREADY_OF_ITS_KIND * of_its_kind * bool(kind)
        score += weights.EACH_ALREADY_ON_ITS_SUBJECT * on_its_subject * (not place.lifted)
        score += weights.THE_FIRST_TIME * (is_time and not of_its_kind)
        score += weights.EACH_DOUBLING_OF_COST * math.log2(offer.cell_cost(offer.clipped_chars))
        stem = twin_stem(offer.field.name)  # one of a pair is of little use without the other
        scored.append((by_stem.setdefault(stem, score) if stem and offer.filled > 0.5 else score, offer))
    return [offer for _, offer in sorted(scored, key=lambda pair: (not pair[1].is_pinned, -pair[0]))]


def in_order(offers: Iterable[Offer]) -> list[Offer]:
    """As a text gives them: what labels or identifies a row comes first, and the rest keep the source's order."""
    return sorted(offers, key=lambda offer: (_precedence(offer), offer.order))


def _precedence(offer: Offer) -> int:
    name = squashed(offer.field.name) if len(offer.field.place.keys) == 1 else ""
    return 0 if offer.is_label else 1 if name in known.IDENTITIES else 2 if name in ("name", "title") else 3
