"""What a column holds over all the rows received, and the rows that stand out."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal, localcontext
from itertools import compress
from typing import Any

from msgspec import Struct

from shaper.inference import vocabulary as known
from shaper.inference.fields import Field
from shaper.inference.offers import Offer, is_empty
from shaper.inference.times import names_a_moment
from shaper.inference.worth import speaks_of_trouble
from shaper.inference.wrappers import MISSING, NOTHING
from shaper.values.names import words_of
from shaper.values.numbers import EXACT
from shaper.values.plain import NUMBERS

_SAMPLE = 60
_FEW_VALUES = 8
_FEW_WORDS = 12  # as many as the months
_SHORT_WORD = 12  # characters
_TOP_VALUES = 4
_MOST_DISTINCT = 0.6  # of a sample; a column with more variety is not worth counting
_RARE = 0.1
_RARE_OF_AN_EVEN_SHARE = 0.4  # of ten values that are equally common, none is rare
_RARE_ROWS_EACH = 3
_EXTREMES = 3
_OUTLYING = 5
_SPARSEST_NUMBERING = 3  # ids that are further apart than this have no range worth stating
_PLAIN_NUMBER = r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,20})?"
_GROUPED_NUMBER = r"-?[1-9][0-9]{0,2}(?:,[0-9]{3}){1,6}(?:\.[0-9]{1,20})?"
_NUMBER_LINES = re.compile(rf"(?:(?:{_GROUPED_NUMBER}|{_PLAIN_NUMBER})\n)++")
_SURELY_GROUPED = re.compile(r",[0-9]{3}[,.]")  # elsewhere, 1,250 may be one and a quarter
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Counts(Struct, frozen=True):
    offer: Offer
    counts: list[tuple[Any, int]]  # the commonest first
    others: int  # distinct values that are not listed
    blank: int


class Range(Struct, frozen=True):
    offer: Offer
    low: int  # the row that has the least value
    high: int
    total: Decimal | None
    blank: int
    is_sorted: bool
    reach: float  # how many times as far from the median the greatest value lies as the least does


Spread = Counts | Range


def spread_of(offer: Offer, *, may_add: bool) -> Spread | None:
    """Counts for a column of few values, a range for numbers and dates, and nothing for any other."""
    field = offer.field
    values, rows = field.values, len(field.values)
    kinds = field.kinds - NOTHING
    if kinds == {list}:
        items = [item for each in values if type(each) is list for item in dict.fromkeys(filter(_is_word, each))]
        return _counts(offer, items, 0) if items else None
    if not (kinds <= NUMBERS or kinds in ({str}, {bool})):
        return None
    places: Sequence[int] = range(rows)
    if kinds != field.kinds or (kinds == {str} and "" in values):
        has_value = [each is not None and each is not MISSING and each != "" for each in values]
        values, places = list(compress(values, has_value)), list(compress(places, has_value))
    if not values:
        return None
    is_summed = may_add and adds_up(field)
    is_identifier = offer.identifies and not offer.is_time
    counts = None if is_summed else _counts(offer, values, rows - len(values))
    if counts and counts.others and names_a_moment(field.place.keys):
        counts = None
    if counts and (not counts.others or is_identifier):
        return counts
    if is_identifier and int not in kinds:
        return None
    if (keys := _in_order(values, kinds)) is None:
        return counts or (_counts(offer, values, rows - len(values)) if is_summed else None)
    low, high = keys.index(min(keys)), keys.index(max(keys))
    total, is_sorted = None, {low, high} == {0, len(keys) - 1}
    if is_identifier and not (type(keys[0]) is int and keys[high] - keys[low] < _SPARSEST_NUMBERING * rows):
        return None
    reach = _reach(keys, low, high)
    is_level = field.name.startswith("col") and reach < _OUTLYING  # with no name to go by, prices are not added up
    is_summed = is_summed and not (kinds == {str} and _has_unclear_commas("\n".join(values)))
    if is_summed and not is_level and type(keys[0]) is not datetime and not offer.is_time:
        with localcontext(EXACT):
            total = Decimal(sum(map(Decimal, map(repr, keys)) if float in kinds else keys))
    return Range(offer, places[low], places[high], total, rows - len(values), is_sorted, reach)


def _reach(keys: list[Any], low: int, high: int) -> float:
    sample = sorted(keys[:: len(keys) // _SAMPLE + 1])
    median = sample[len(sample) // 2]
    above, below = keys[high] - median, median - keys[low]
    return float(above / below) if below else math.inf if above else 0


def _is_word(value: Any) -> bool:
    return type(value) is str


def adds_up(field: Field) -> bool:
    """Whether a sum of the field is likely to be wanted."""
    words = words_of(field.place.keys[-1]) if field.place.keys else ()
    is_unnamed = words[:1] == ("col",) and len(field.place.keys) == 1
    is_named_so = not known.ADDITIVE.isdisjoint(words) or "".join(words).endswith(known.ADDITIVE_ENDINGS)
    if not known.NOT_ADDITIVE.isdisjoint(words) or "평균" in "".join(words):
        return False
    is_written_as_money = type(first := field.values[0]) is str and _SURELY_GROUPED.search(first) is not None
    return not field.place.is_derived and (is_named_so or is_unnamed or is_written_as_money)


def _counts(offer: Offer, values: list[Any], blank: int) -> Counts | None:
    sample = values[:: len(values) // _SAMPLE + 1]
    if len(sample) > _FEW_VALUES and len(set(sample)) > _MOST_DISTINCT * len(sample):
        return None
    counts = Counter(values).most_common()
    are_few_words = len(counts) <= _FEW_WORDS and all(_is_a_short_word(value) for value, _ in counts)
    if len(counts) > _FEW_VALUES and not are_few_words:
        return Counts(offer, counts[:_TOP_VALUES], len(counts) - _TOP_VALUES, blank)
    is_telling = counts[0][1] > 1 or (blank > len(values) and offer.longest <= offer.clipped_chars)
    return Counts(offer, counts, 0, blank) if is_telling else None


def _is_a_short_word(value: Any) -> bool:
    """False for numbers and dates, which have their range instead."""
    return type(value) is str and len(value) <= _SHORT_WORD and _in_order([value], {str}) is None


def _in_order(values: list[Any], kinds: set[type]) -> list[Any] | None:
    """Values that compare as these should: numbers, also where they came as text, and moments."""
    if kinds <= NUMBERS:
        return values if float not in kinds or all(map(math.isfinite, values)) else None
    if kinds != {str}:
        return None
    if _DAY.match(values[0]):
        try:
            moments = list(map(datetime.fromisoformat, values))
        except ValueError:
            return None
        return moments if len({each.tzinfo is None for each in moments}) == 1 else None
    if not _NUMBER_LINES.fullmatch(values[0] + "\n"):
        return None
    text = "\n".join(values) + "\n"
    if not _NUMBER_LINES.fullmatch(text) or text.count("\n") != len(values):
        return None
    # Where every value has one comma, their order is the same whatever it means.
    if _has_unclear_commas(text) and text.count(",") != len(values):
        return None
    return list(map(Decimal, text.replace(",", "").split()))


def _has_unclear_commas(text: str) -> bool:
    return "," in text and not _SURELY_GROUPED.search(text)


def standing_out(spreads: list[Spread], offers: list[Offer], shown: range) -> Iterator[tuple[int, Offer]]:
    """Rows outside those `shown` that stand out, the most notable first, each with the field that makes it so."""
    rows = len(offers[0].field.values)
    for offer in offers:
        if offer.filled <= _RARE and speaks_of_trouble(offer.field.place):
            yield from _first_rows([not is_empty(each) for each in offer.field.values], offer, shown)
    for spread in spreads:
        if isinstance(spread, Counts) and not spread.others and list not in spread.offer.field.kinds:
            for value, count in reversed(spread.counts):
                if count <= max(min(_RARE, _RARE_OF_AN_EVEN_SHARE / len(spread.counts)) * rows, 1):
                    yield from _first_rows([each == value for each in spread.offer.field.values], spread.offer, shown)
    ranges = [spread for spread in spreads if isinstance(spread, Range)]
    if series := next((each for each in ranges if each.is_sorted), None):
        yield rows - 1, series.offer
    unsorted = [each for each in ranges if not each.is_sorted and not each.offer.identifies]
    unsorted = sorted(unsorted, key=lambda each: each.reach < _OUTLYING)[:_EXTREMES]
    yield from ((each.high, each.offer) for each in unsorted)
    yield from ((each.low, each.offer) for each in unsorted)


def _first_rows(marks: list[bool], offer: Offer, shown: range) -> Iterator[tuple[int, Offer]]:
    """Every marked row if there are only a few, and otherwise the first, unless one is shown already."""
    marked = list(compress(range(len(marks)), marks))
    if len(marked) > _RARE_ROWS_EACH:
        marked = [] if any(row in shown for row in marked) else marked[:1]
    yield from ((row, offer) for row in marked)
