"""What each column holds over all the rows received, and the rows that stand out."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import compress
from typing import Any

from msgspec import Struct

from shaper.inference.ranking import MINOR, ScoredField, is_empty, speaks_of_trouble
from shaper.inference.wrappers import MISSING, NO_VALUE
from shaper.tokens import rough_count
from shaper.values.dates import is_iso_date, is_time_name
from shaper.values.numbers import is_numeric_code, to_number
from shaper.values.plain import NUMBERS

LONGEST_COUNTED = 80  # characters of a value in the overview
MOST_STANDING_OUT = 5

_FIELDS_DESCRIBED = 24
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


class ValueCounts(Struct, frozen=True):
    of: ScoredField
    counts: list[tuple[Any, int]]  # the commonest first
    others: int  # distinct values that are not listed
    blank: int

    @property
    def cost(self) -> float:
        values = rough_count("".join([str(value)[:LONGEST_COUNTED] for value, _ in self.counts])) + 4 * len(self.counts)
        return self.of.name_cost + values + 4 * bool(self.others) + 4 * bool(self.blank)


class ValueRange(Struct, frozen=True):
    of: ScoredField
    low: int  # the row that has the least value
    high: int
    blank: int
    is_sorted: bool
    has_outlier: bool  # the greatest value lies many times as far from the median as the least does

    @property
    def cost(self) -> float:
        cell = (self.of.cell_cost(self.of.clipped_chars) - 1) / max(self.of.filled, 0.001) + 1
        return self.of.name_cost + 2 * cell + 4 * bool(self.blank) + 2


ColumnStats = ValueCounts | ValueRange


class Overview:
    """The statistics of one table's columns. Each takes a pass over all the rows, so it is made once, if wanted."""

    def __init__(self) -> None:
        self._known: dict[ScoredField, ColumnStats | None] = {}

    def within(self, room: float, fields: list[ScoredField], least_worth: float = MINOR) -> list[ColumnStats]:
        chosen = []
        for field in [each for each in fields if each.worth > least_worth][:_FIELDS_DESCRIBED]:
            if field not in self._known:
                self._known[field] = _stats_of(field)
            if (stats := self._known[field]) and (cost := stats.cost) <= room:
                chosen.append(stats)
                room -= cost
        return chosen


def _stats_of(of: ScoredField) -> ColumnStats | None:
    """Counts for a column of few values, a range for numbers and dates, and nothing for any other."""
    field, kinds = of.field, of.field.kinds - NO_VALUE
    if kinds == {list}:
        lists = (each for each in field.values if type(each) is list)
        words = [word for items in lists for word in dict.fromkeys(item for item in items if type(item) is str)]
        return _counts(of, words, 0)
    if not (kinds <= NUMBERS or kinds in ({str}, {bool})):
        return None
    values = field.values
    rows: Sequence[int] = range(len(values))
    if kinds != field.kinds or (kinds == {str} and "" in values):
        has_value = [each is not None and each is not MISSING and each != "" for each in values]
        values, rows = list(compress(values, has_value)), list(compress(rows, has_value))
    counts = _counts(of, values, len(field.values) - len(values))
    if counts and (not counts.others or of.identifies):
        return counts
    return _range(of, values, rows) or (None if is_time_name(field.name) else counts)


def _counts(of: ScoredField, values: list[Any], blank: int) -> ValueCounts | None:
    sample = values[:: len(values) // _SAMPLE + 1]
    if not values or (len(sample) > _FEW_VALUES and len(set(sample)) > _MOST_DISTINCT * len(sample)):
        return None
    counts = Counter(values).most_common()
    are_few_words = len(counts) <= _FEW_WORDS and all(_is_a_short_word(value) for value, _ in counts)
    if len(counts) > _FEW_VALUES and not are_few_words:
        return ValueCounts(of, counts[:_TOP_VALUES], len(counts) - _TOP_VALUES, blank)
    is_telling = counts[0][1] > 1 or (blank > len(values) and of.longest <= of.clipped_chars)
    return ValueCounts(of, counts, 0, blank) if is_telling else None


def _is_a_short_word(value: Any) -> bool:
    """False for numbers and dates, which have their range instead."""
    return type(value) is str and len(value) <= _SHORT_WORD and _sort_keys([value]) is None


def _range(of: ScoredField, values: list[Any], rows: Sequence[int]) -> ValueRange | None:
    if not values or (of.identifies and type(values[0]) is not int) or (keys := _sort_keys(values)) is None:
        return None
    low, high = keys.index(min(keys)), keys.index(max(keys))
    if of.identifies and keys[high] - keys[low] >= _SPARSEST_NUMBERING * len(of.field.values):
        return None
    sample = sorted(keys[:: len(keys) // _SAMPLE + 1])
    median = sample[len(sample) // 2]
    has_outlier = keys[high] - median > _OUTLYING * (median - keys[low])
    is_sorted = {low, high} == {0, len(keys) - 1}
    return ValueRange(of, rows[low], rows[high], len(of.field.values) - len(values), is_sorted, has_outlier)


def _sort_keys(values: list[Any]) -> list[Any] | None:
    """Values that compare as these should: numbers, also where they came as text, and times."""
    first = values[0]
    if type(first) in NUMBERS:
        return values if float not in map(type, values) or all(map(math.isfinite, values)) else None
    if type(first) is not str:
        return None
    if is_iso_date(first):
        try:
            times = list(map(datetime.fromisoformat, values))
        except ValueError:
            return None
        return times if len({each.tzinfo is None for each in times}) == 1 else None
    if to_number(first) is None or any(map(is_numeric_code, values)):
        return None
    numbers = list(map(to_number, values))
    # Unless some value shows that commas part thousands, 1,250 may be one and a quarter.
    with_comma = [each for each in values if "," in each]
    is_clear = len(with_comma) in (0, len(values)) or any(each.count(",") > 1 or "." in each for each in with_comma)
    return numbers if is_clear and None not in numbers else None


def notable_rows(
    described: list[ColumnStats], fields: list[ScoredField], leading: range, most: int = MOST_STANDING_OUT
) -> dict[int, ScoredField]:
    """The later rows that stand out, each with the field that makes it so. They are no more than the leading ones."""
    notable: dict[int, ScoredField] = {}
    most = min(most, MOST_STANDING_OUT, len(leading) * (len(leading) > 1))
    for row, field in _standing_out(described, fields, leading):
        if row >= leading.stop and len(notable) < most:
            notable.setdefault(row, field)
    return notable


def _standing_out(
    described: list[ColumnStats], fields: list[ScoredField], leading: range
) -> Iterator[tuple[int, ScoredField]]:
    """The most notable first: by a field that was wanted, a sparse error, a rare value, and then the extremes."""
    ranges = [each for each in described if isinstance(each, ValueRange) and not each.of.identifies]
    yield from ((row, each.of) for each in ranges if each.of.is_wanted for row in (each.high, each.low))
    for field in fields:
        if 0 < field.filled <= _RARE and (field.is_wanted or speaks_of_trouble(field.field.path)):
            yield from _first_rows([not is_empty(each) for each in field.field.values], field, leading)
    for stats in described:
        if isinstance(stats, ValueCounts) and not stats.others and list not in stats.of.field.kinds:
            values = stats.of.field.values
            most = max(min(_RARE, _RARE_OF_AN_EVEN_SHARE / len(stats.counts)) * len(values), 1)
            for value in (value for value, count in reversed(stats.counts) if count <= most):
                yield from _first_rows([each == value for each in values], stats.of, leading)
    if series := next((each for each in ranges if each.is_sorted), None):
        yield max(series.low, series.high), series.of
    unsorted = sorted((each for each in ranges if not each.is_sorted), key=lambda each: not each.has_outlier)
    yield from ((each.high, each.of) for each in unsorted[:_EXTREMES])
    yield from ((each.low, each.of) for each in unsorted[:_EXTREMES])


def _first_rows(marks: list[bool], field: ScoredField, leading: range) -> Iterator[tuple[int, ScoredField]]:
    """Every marked row if there are only a few, and otherwise the first, unless one is shown already."""
    marked = list(compress(range(len(marks)), marks))
    if len(marked) > _RARE_ROWS_EACH:
        marked = [] if any(row in leading for row in marked) else marked[:1]
    yield from ((row, field) for row in marked)
