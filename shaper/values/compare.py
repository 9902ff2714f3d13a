"""How values compare and add up, for filters, sorts, summaries, rules and path functions alike.

The answer is right, or else Incomparable is raised. It never falls back to the order of the text, nor to false.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from shaper.errors import CallStopped
from shaper.values.kinds import DAY, ZONED, Comparable, ValueKind, read, read_moment
from shaper.values.names import names
from shaper.values.numbers import exact_sum, to_flag
from shaper.values.plain import plain
from shaper.values.quantities import to_quantity

_SECONDS_A_DAY = 86400
_EACH_DIGIT_ZERO = str.maketrans("123456789", "0" * 9)
_STAND_INS = names("n/a na nan null none nil unknown tbd - -- — ? 없음 미정")


class Incomparable(CallStopped):
    """`phrase` says why the `culprits` have no answer, and `place` where they were met.

    Its text leaves them out, since they may be outside the whitelist. A caller who knows better gives `shown`.
    """

    def __init__(self, phrase: str, culprits: Sequence[Any], place: str = "", shown: str = "") -> None:
        super().__init__("incomparable", phrase, place=place, shown=shown)
        self.culprits, self.place = culprits, place

    def at(self, place: str, shown: str = "") -> "Incomparable":
        return Incomparable(self.phrase, self.culprits, place, shown)


def equal(left: Any, right: Any) -> bool:
    """Equality across the ways a value is sent: "143" is 143 and 1 is true, but "007" is not "7"."""
    if type(left) is type(right) and (type(left) is int or (type(left) is str and left == right)):
        return bool(left == right)
    first, second = _alike(read(left), read(right))
    kinds = {first.kind, second.kind}
    if ValueKind.BLANK in kinds:
        return bool(first.value == second.value)
    if ValueKind.STRUCTURE in kinds:
        return _equal_structures(first, second)
    if _are_two_codes(first, second):
        return False
    if len(kinds) > 1:
        if ValueKind.FLAG in kinds or (ValueKind.TEXT not in kinds and not _is_a_code_and_a_number(first, second)):
            raise _mismatch(first, second)
        return False
    if first.kind is ValueKind.NUMBER and not _share_a_unit(first, second) and _are_unrelated_units(first, second):
        return False
    if _is_within_the_day(first, second):
        raise Incomparable("unclear_order", (first.value, second.value))
    return _order(first, second) == 0


def is_placeholder(text: str) -> bool:
    """Whether a text such as "N/A" stands for no value."""
    return text.strip().lower() in _STAND_INS


def is_only_text(value: Any) -> bool:
    """Whether the value is a text that equals no other text."""
    return type(value) is str and read(value).kind is ValueKind.TEXT and not _is_a_spelt_flag(read(value))


def order(left: Any, right: Any, *, by_day: bool = False) -> int | None:
    """Below, at or above zero as `left` is less than, equal to or more than `right`. None where either is blank.

    A day stands for its first instant. With `by_day` both values must be dates, and a day equals every instant in it.
    """
    if type(left) is int and type(right) is int and not by_day:
        return left - right
    first, second = _alike(read(left), read(right))
    if ValueKind.BLANK in (first.kind, second.kind):
        return None
    if by_day:
        first, second = _moment(first), _moment(second)
    return 0 if by_day and _is_within_the_day(first, second) else _order(first, second)


def check_one_unit(values: Sequence[Any], bare: Any) -> None:
    """A bare number is compared with amounts in their own unit, so they must have one: is 10 over "2 GB" or "9 MB"?"""
    if (number := read(bare)).kind is not ValueKind.NUMBER or number.unit or not number.key:
        return
    first_by_unit: dict[str, Any] = {}
    for value in values if _may_have_units(values) else ():
        if (reading := read(value)).kind is ValueKind.NUMBER and reading.key:
            first_by_unit.setdefault(_own_unit(reading), value)
    if len(first_by_unit) > 1:
        raise Incomparable("mixed_units", list(first_by_unit.values())[:2])


def ranked(values: Sequence[Any], *, descending: bool = False) -> list[int]:
    """The values' positions in their order. Equal ones keep their places, and blank ones come last either way."""
    if _are_codes_of_one_form(values):
        return sorted(range(len(values)), key=values.__getitem__, reverse=descending)
    readings = list(map(read, values))
    blank = [index for index, each in enumerate(readings) if each.kind is ValueKind.BLANK]
    present = [index for index, each in enumerate(readings) if each.kind is not ValueKind.BLANK]
    column = [readings[index] for index in present]
    if _are_names(column):  # 1984 among titles
        keys = [
            (0, each.key) if each.kind is ValueKind.NUMBER and not each.unit else (1, each.value) for each in column
        ]
        places = sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)
    else:
        places = _ranked_alike(column, descending)
    return [present[place] for place in places] + blank


def extreme(values: Sequence[Any], *, greatest: bool) -> int | None:
    """The position of the first least or greatest value. None where all are blank."""
    present = [(index, each) for index, each in enumerate(map(read, values)) if each.kind is not ValueKind.BLANK]
    if not present:
        return None
    column = _of_one_kind([each for _, each in present])
    best = (max if greatest else min)(range(len(column)), key=lambda place: column[place].key)
    for each in column if _has_two_orders(column) else ():
        _order(column[best], each)
    return present[best][0]


def by_measure(values: Iterable[Any]) -> list[list[Any]]:
    """The values in groups that can be compared: dollars apart from won, but megabytes with gigabytes."""
    readings = [each for each in map(read, values) if each.kind is not ValueKind.BLANK]
    groups: dict[str, list[Any]] = {}
    for each in readings:
        groups.setdefault(each.unit, []).append(each.value)
    are_amounts = all(each.kind is ValueKind.NUMBER and each.unit for each in readings)
    return list(groups.values()) if are_amounts else [[each.value for each in readings]]


def totals(values: Iterable[Any]) -> dict[str, Decimal]:
    """The exact sum in each unit, since dollars are never added to won. Blank values are passed over."""
    by_unit: dict[str, list[Any]] = {}
    for value in values:
        if quantity := to_quantity(value):
            by_unit.setdefault(quantity[1], []).append(quantity[0])
        elif read(value).kind is not ValueKind.BLANK:
            raise Incomparable("not_a_number", (value,))
    if len(by_unit) > 1 and not any(by_unit.get("", ())):  # zero needs no unit
        by_unit.pop("", None)
    return {unit: exact_sum(numbers) for unit, numbers in by_unit.items()}


def total(values: Sequence[Any]) -> tuple[Decimal, str]:
    """The exact sum of values that are in one unit, and that unit."""
    sums = totals(values)
    if len(sums) > 1:
        first_by_unit = {quantity[1]: value for value in reversed(values) if (quantity := to_quantity(value))}
        raise Incomparable("mixed_units", [first_by_unit[unit] for unit in list(sums)[:2]])
    return next(((number, unit) for unit, number in sums.items()), (Decimal(0), ""))


def amount(value: Any) -> tuple[int | Decimal, str]:
    """The number and the unit of a value that must have them."""
    if not (quantity := to_quantity(value)):
        raise Incomparable("not_a_number", (value,))
    return quantity


def _alike(first: Comparable, second: Comparable) -> tuple[Comparable, Comparable]:
    if first.kind is second.kind and first.kind is not ValueKind.TEXT:
        return first, second
    return _like(first, second), _like(second, first)


def _like(reading: Comparable, other: Comparable) -> Comparable:
    """The reading, or the one that the other's kind calls for: 20260101 beside a date, and "Y" or 1 beside a flag."""
    if other.kind is ValueKind.MOMENT and reading.kind is ValueKind.NUMBER:
        return read_moment(reading.value) or reading
    is_beside_a_flag = other.kind is ValueKind.FLAG or _is_a_spelt_flag(other)
    is_wanted = is_beside_a_flag or (_is_a_spelt_flag(reading) and to_flag(other.value) is not None)
    if is_wanted and (flag := to_flag(reading.value)) is not None:
        return Comparable(ValueKind.FLAG, reading.value, flag, flag)
    return reading


def _is_a_spelt_flag(reading: Comparable) -> bool:
    return reading.kind is ValueKind.TEXT and reading.value.lower() in ("true", "false")


def _moment(reading: Comparable) -> Comparable:
    if not (moment := read_moment(reading.value)):
        raise Incomparable("unclear_value", (reading.value,))
    return moment


def _order(first: Comparable, second: Comparable) -> int:
    if first.kind is not second.kind or first.key is None:
        raise _mismatch(first, second)
    orders = {_sign(first.key, second.key), _sign(first.other_key, second.other_key)}
    if first.kind is ValueKind.MOMENT:
        if DAY in (first.unit, second.unit):  # a day has no zone, so the other's is the one meant
            return _sign(first.other_key, second.other_key)
        if first.unit == second.unit:
            return _sign(first.key, second.key)
    elif first.unit != second.unit:
        if first.kind is not ValueKind.NUMBER or not _share_a_unit(first, second):
            raise _mismatch(first, second)
        return _sign(amount(first.value)[0], amount(second.value)[0])
    if len(orders) > 1:
        raise Incomparable("unclear_order", (first.value, second.value))
    return orders.pop()


def _sign(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def _share_a_unit(first: Comparable, second: Comparable) -> bool:
    return first.unit == second.unit or not first.unit or not second.unit


def _are_unrelated_units(first: Comparable, second: Comparable) -> bool:
    """Five euros are not five pounds, nor is "1 Main" "2 Elm". But "$5" may be "5 USD", and "1 GB" "1 gig"."""
    return all(each.unit.istitle() or (each.unit.isupper() and each.unit.isalpha()) for each in (first, second))


def _may_have_units(values: Sequence[Any]) -> bool:
    return bool("".join([value for value in values if isinstance(value, str)]).strip("0123456789.,-"))


def _own_unit(reading: Comparable) -> str:
    """The unit as written, except that the spellings of one currency are one."""
    return reading.unit if reading.unit.isupper() else amount(reading.value)[1]


def _are_two_codes(first: Comparable, second: Comparable) -> bool:
    """Whether both are texts that are equal only if they are the same: neither is a date or an amount."""
    are_texts = type(first.value) is type(second.value) is str
    return are_texts and not any(
        each.kind in (ValueKind.MOMENT, ValueKind.FLAG) or (each.kind is ValueKind.NUMBER and each.unit)
        for each in (first, second)
    )


def _is_a_code_and_a_number(first: Comparable, second: Comparable) -> bool:
    """404-1 is not 404, but 5K may be 5000."""
    has_a_code = any(each.kind is ValueKind.FIGURES and len(each.key) > 1 for each in (first, second))
    return has_a_code and ValueKind.NUMBER in (first.kind, second.kind)


def _is_within_the_day(first: Comparable, second: Comparable) -> bool:
    """Whether one is a day, and the other an instant later in that day."""
    if (
        first.kind is not ValueKind.MOMENT
        or DAY not in (first.unit, second.unit)
        or first.other_key == second.other_key
    ):
        return False
    return bool(first.other_key // _SECONDS_A_DAY == second.other_key // _SECONDS_A_DAY)


def _equal_structures(first: Comparable, second: Comparable) -> bool:
    if first.kind is not second.kind:
        raise _mismatch(first, second)
    left, right = plain(first.value), plain(second.value)
    if type(left) is not type(right) or len(left) != len(right):
        return False
    if type(left) is list:
        return all(map(equal, left, right))
    return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())


def _mismatch(first: Comparable, second: Comparable) -> Incomparable:
    for kind, phrase in ((ValueKind.STRUCTURE, "not_one_value"), (ValueKind.UNCLEAR, "unclear_value")):
        if culprits := [each.value for each in (first, second) if each.kind is kind]:
            return Incomparable(phrase, culprits[:1])
    is_of_units = first.kind is second.kind is ValueKind.NUMBER
    return Incomparable("mixed_units" if is_of_units else "mixed_kinds", (first.value, second.value))


def _are_codes_of_one_form(values: Sequence[Any]) -> bool:
    """Whether the values differ in their digits alone, as PO-0012 and PO-0340 do, so that two can be read for all."""
    if set(map(type, values)) != {str} or not values[0][:1].isalpha():
        return False
    is_one_form = len(set("\n".join(values).translate(_EACH_DIGIT_ZERO).split("\n"))) == 1
    return is_one_form and all(read(each).kind is ValueKind.TEXT for each in (min(values), max(values)))


def _are_names(column: list[Comparable]) -> bool:
    """Whether most of the values are words, so that the few that read as something else are names too."""
    words = sum(each.kind is ValueKind.TEXT and not is_placeholder(each.value) for each in column)
    return len(column) > words > len(column) / 2 and all(type(each.value) is str for each in column)


def _of_one_kind(column: list[Comparable]) -> list[Comparable]:
    """The readings, once all are known to have an order among themselves."""
    model = next((each for each in column if each.kind in (ValueKind.MOMENT, ValueKind.FLAG)), None)
    column = [_like(each, model) for each in column] if model else column
    # One value stands for all of its kind and unit. Zero is the same in every unit.
    samples = {
        (each.kind, each.unit): each for each in reversed(column) if each.kind is not ValueKind.NUMBER or each.key
    }
    first, *others = list(samples.values())[::-1] or column[:1]
    for other in (first, *others, *(each for each in column if each.kind is not first.kind)):
        is_alike = other.kind is first.kind and (other.unit == first.unit or first.kind is ValueKind.MOMENT)
        if not is_alike or other.key is None:
            raise _mismatch(first, other)
    return column


def _has_two_orders(column: list[Comparable]) -> bool:
    """Whether `key` alone may give an order that `other_key` denies."""
    is_all_zoned = all(each.kind is ValueKind.MOMENT and each.unit == ZONED for each in column)
    return not is_all_zoned and any(each.key != each.other_key for each in column)


def _ranked_alike(column: list[Comparable], descending: bool) -> list[int]:
    if not column:
        return []
    column = _of_one_kind(column)
    places = sorted(range(len(column)), key=lambda place: column[place].key, reverse=descending)
    for before, after in pairwise(places) if _has_two_orders(column) else ():
        if _order(column[before], column[after]) != _sign(column[before].key, column[after].key):
            raise Incomparable("unclear_order", (column[before].value, column[after].value))
    return places
