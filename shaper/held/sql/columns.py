"""The SQL type of a column. It comes from the column's values alone, and never makes two of them one."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from decimal import Decimal, localcontext
from functools import cached_property
from itertools import chain, filterfalse, islice, takewhile
from types import NoneType
from typing import Any

from shaper.values.compare import Incomparable, is_placeholder, ranked
from shaper.values.dates import is_iso_date, to_datetime
from shaper.values.inline import scalar_text
from shaper.values.kinds import ValueKind, read
from shaper.values.numbers import EXACT, Number, is_numeric_code, is_plain_number
from shaper.values.plain import dump_json
from shaper.values.quantities import DECIMALS, SCALES, to_quantity

TEXT, NULL, BOOLEAN, DOUBLE, ZONED = "VARCHAR", "NULL", "BOOLEAN", "DOUBLE", "TIMESTAMPTZ"
NUMBER_TYPES = ("BIGINT", "HUGEINT", "DECIMAL", DOUBLE)

_MOST_DIGITS = 38
_DEEPEST, _MOST_FIELDS = 8, 300
_MOST_PLACEHOLDERS, _LONGEST_PLACEHOLDER = 3, 12
_SAMPLE_AT_EACH_END = 200
_DIGIT = re.compile(r"\d")
_FLAGS = {"true": True, "false": False}


@dataclass(eq=False)
class TypedColumn:
    """A column, the items of its lists, or a field of its objects."""

    name: str
    sent: list[Any]
    structure: Any  # as from_json takes it: a type's name, a list of one structure, or a dict of them
    values: list[Any]  # what the engine gets for each of `sent`
    was_text: bool = False  # its numbers, times or flags were sent as text
    parsed: "TypedColumn | None" = None  # where it stays text: the numbers or times that all its texts spell
    units: frozenset[str] = frozenset()
    placeholders: tuple[str, ...] = ()  # texts such as "N/A", which are taken for no value
    items: "TypedColumn | None" = None
    fields: dict[str, "TypedColumn"] = field(default_factory=dict)

    @property
    def is_number(self) -> bool:
        return type(self.structure) is str and self.structure.startswith(NUMBER_TYPES)

    @property
    def decimals(self) -> int:
        return int(match[1]) if (match := re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", str(self.structure))) else 0

    @property
    def is_time(self) -> bool:
        return self.structure in ("DATE", "TIMESTAMP", ZONED)

    @property
    def is_flat_list(self) -> bool:
        return self.items is not None and type(self.items.structure) is str

    def field_named(self, name: str) -> "TypedColumn | None":
        return next((column for key, column in self.fields.items() if key.lower() == name.lower()), None)

    def with_items(self, items: "TypedColumn") -> "TypedColumn":
        """The same lists, of other items."""
        return _regrouped(self.name, self.sent, self.values, items)

    @cached_property
    def as_text(self) -> "TypedColumn":
        parsed = self if self.is_number or self.is_time else None
        return TypedColumn(self.name, self.sent, TEXT, _texts(self.sent), parsed=parsed)

    @cached_property
    def spellings(self) -> dict[Any, Any]:
        """How each value was sent. Null has no spelling if it was sent in several ways."""
        keys = self.values if type(self.structure) is str and self.structure != DOUBLE else map(self._key, self.values)
        spellings = dict(zip(keys, self.sent, strict=True))
        if spellings.get(None) is not None and None in self.sent:
            del spellings[None]
        return spellings

    def as_sent(self, value: Any, default: Any) -> Any:
        """A value of the engine's, as the source wrote it."""
        if self.values is self.sent and self.structure in (TEXT, BOOLEAN, "BIGINT"):
            return value
        try:
            return self.spellings.get(self._key(value), default)
        except ValueError:  # a time such as infinity
            return default

    def _key(self, value: Any) -> Any:
        if value is None:
            return None
        if self.items:
            return tuple(map(self.items._key, value))
        if self.fields:
            return tuple(column._key(value.get(key)) for key, column in self.fields.items())
        if self.is_time and type(value) is str:
            return datetime.fromisoformat(value)
        return float(value) if self.structure == DOUBLE else value

    def out_of_order(self, beside: Collection[str] = ()) -> str | None:
        """For text that looks like numbers or dates and has not their order: a value that shows why it is text."""
        texts = _distinct_texts(self.values) if self.structure == TEXT else []
        sample = list(dict.fromkeys(texts[:_SAMPLE_AT_EACH_END] + texts[-_SAMPLE_AT_EACH_END:]))
        if not sample or 2 * sum(read(text).kind is not ValueKind.TEXT for text in sample) < len(sample):
            return None
        if not (self.parsed and self.parsed.is_number) and _is_in_order(sorted({*sample, *filter(None, beside)})):
            return None
        odd = (text for text in texts if not (is_plain_number(text) or is_iso_date(text)))
        return next(odd, None) or max(sample, key=lambda text: ("." in text and text.endswith("0"), len(text)))


def type_column(name: str, sent: list[Any], zone: tzinfo | None, respelt: list[Any] | None = None) -> TypedColumn:
    """`zone` is the profile's. `respelt` has the same values with points for their decimal commas."""
    if respelt is None or respelt == sent:
        return _typed(name, sent, zone, _DEEPEST)
    return _typed_text(TypedColumn(name, sent, TEXT, _texts(sent)), _texts(respelt), zone)


def in_common(columns: Sequence[TypedColumn | None]) -> TypedColumn | None:
    """What is known of values that come from any of these columns, as those of a UNION do."""
    known = list(dict.fromkeys(filter(None, columns)))
    if len(known) < 2:
        return known[0] if known else None
    joined = type_column(known[0].name, [value for column in known for value in column.sent], None)
    if all(column.structure == TEXT for column in known):
        return joined if joined.structure == TEXT else joined.as_text
    are_alike = all(type_text(column.structure) == type_text(joined.structure) for column in known)
    return joined if are_alike else None


def type_text(structure: Any) -> str:
    """A type as SQL spells it."""
    if type(structure) is list:
        return f"{type_text(structure[0])}[]"
    if type(structure) is dict:
        return f"STRUCT({', '.join(f'{name} {type_text(inner)}' for name, inner in structure.items())})"
    return re.sub(r"\(.*", "", structure)


def unit_of(value: Any) -> str | None:
    return (quantity[1] or None) if type(value) is str and (quantity := to_quantity(value)) else None


def _typed(name: str, sent: list[Any], zone: tzinfo | None, depth: int) -> TypedColumn:
    kinds = set(map(type, sent)) - {NoneType}
    if kinds <= {bool}:
        return TypedColumn(name, sent, BOOLEAN if kinds else NULL, sent)
    if kinds <= {int, Decimal}:
        column = TypedColumn(name, sent, _number_type(list(filter(None, sent))), sent)
        return column.as_text if column.structure == DOUBLE and len(column.spellings) < len(set(sent)) else column
    if list in kinds and depth:
        # A lone value among lists is a list of one, as XML sends it.
        lists = [value if type(value) is list or value is None else [] if value == "" else [value] for value in sent]
        items = _typed(name, list(chain.from_iterable(filter(None, lists))), zone, depth - 1)
        return _regrouped(name, sent, lists, items)
    if kinds == {dict} and depth and (column_of_objects := _objects(name, sent, zone, depth)):
        return column_of_objects
    text = TypedColumn(name, sent, TEXT, sent if kinds == {str} else _texts(sent))
    return _typed_text(text, text.values, zone)


def _texts(values: list[Any]) -> list[Any]:
    return [
        value if type(value) in (str, NoneType) else (dump_json if type(value) in (list, dict) else scalar_text)(value)
        for value in values
    ]


def _distinct_texts(values: Iterable[Any]) -> list[str]:
    return [text for text in dict.fromkeys(values) if text and not text.isspace()]


def _regrouped(name: str, sent: list[Any], lists: list[Any], items: TypedColumn) -> TypedColumn:
    rest = iter(items.values)
    values = [each and list(islice(rest, len(each))) for each in lists]
    return TypedColumn(name, sent, [items.structure], values, items=items)


def _objects(name: str, sent: list[Any], zone: tzinfo | None, depth: int) -> TypedColumn | None:
    """None where the keys cannot be the fields of a STRUCT, which ignores letter case."""
    keys = list(dict.fromkeys(chain.from_iterable(filter(None, sent))))
    if not 0 < len(keys) <= _MOST_FIELDS or len(set(map(str.lower, filter(None, keys)))) < len(keys):
        return None
    fields = {
        key: _typed(f"{name}.{key}", [value.get(key) if value else None for value in sent], zone, depth - 1)
        for key in keys
    }
    rows = zip(sent, zip(*(column.values for column in fields.values()), strict=True), strict=True)
    values = [None if value is None else dict(zip(keys, cells, strict=True)) for value, cells in rows]
    return TypedColumn(name, sent, {key: column.structure for key, column in fields.items()}, values, fields=fields)


def _number_type(numbers: Sequence[Number]) -> str:
    largest = Decimal(max(numbers, default=0)).copy_abs().max(Decimal(min(numbers, default=0)).copy_abs(), EXACT)
    with localcontext(EXACT):
        exponent = Decimal(sum(numbers)).as_tuple().exponent  # a sum has as many decimals as its longest term
    if type(exponent) is not int or max(largest.adjusted() + 1, 1) - min(exponent, 0) > _MOST_DIGITS:
        return DOUBLE
    return f"DECIMAL({_MOST_DIGITS},{-exponent})" if exponent < 0 else "BIGINT" if largest < 2**63 else "HUGEINT"


def _typed_text(text: TypedColumn, spelt: list[Any], zone: tzinfo | None) -> TypedColumn:
    """Numbers, times or flags, where each text spells one of its own. Blank text is no value."""
    first = next(filter(None, spelt), "")
    if _DIGIT.search(first) and not (_numbers([first]) or _times([first], zone)):  # which settles ids and codes at once
        return text
    distinct = dict.fromkeys(spelt)
    texts = _distinct_texts(distinct)
    has_blanks, count = len(texts) < len(distinct), len(texts if spelt is text.values else _distinct_texts(text.values))
    words = tuple(islice(filterfalse(_DIGIT.search, texts), _MOST_PLACEHOLDERS + 1))
    if len(words) > min(_MOST_PLACEHOLDERS, len(texts) / 2) or any(len(word) > _LONGEST_PLACEHOLDER for word in words):
        words = ()
    texts = [each for each in texts if each not in words] if words else texts
    if not (texts and (found := _flags(texts) or _numbers(texts) or _times(texts, zone))):
        return text
    structure, meanings, units = found
    values = list(map(dict(zip(texts, meanings, strict=True)).get, spelt))
    column = TypedColumn(text.name, text.sent, structure, values, was_text=True, units=units, placeholders=words)
    # Not so for "1.1" beside "1.10", for times that differ in their nanoseconds, or for "N/A" beside null.
    stay_apart = len(set(meanings)) + len(words) == count and len(words) + has_blanks < 2
    if stay_apart and all(map(is_placeholder, words)) and len(units) < 2 and not _may_be_versions(structure, texts):
        return column
    return replace(text, parsed=replace(column, sent=values, was_text=False))


def _may_be_versions(structure: str, texts: list[str]) -> bool:
    """A writer of numbers pads every fraction or none, so the 1.10 beside 1.9 may be the later of the two."""
    fractions = [text.partition(".")[2] for text in texts] if structure.startswith("DECIMAL") else []
    shortest = min(map(len, filter(None, fractions)), default=0)
    return any(len(fraction) > shortest and fraction.endswith("0") for fraction in fractions)


_Meanings = tuple[str, list[Any], frozenset[str]]  # the type, the value of each text, and their units


def _flags(texts: list[str]) -> _Meanings | None:
    are_flags = all(text.lower() in _FLAGS for text in texts)
    return (BOOLEAN, [_FLAGS[text.lower()] for text in texts], frozenset()) if are_flags else None


def _numbers(texts: list[str]) -> _Meanings | None:
    if all(map(is_plain_number, texts)):
        numbers: list[Number] = list(map(Decimal, texts))
        return _number_type(numbers), numbers, frozenset()
    if not (quantities := _all_read(lambda text: not is_numeric_code(text) and to_quantity(text), texts)):
        return None
    numbers, units = [number for number, _ in quantities], frozenset(unit for _, unit in quantities)
    if len(units) > 1 and not any(unit in DECIMALS or unit in SCALES or not unit.isalpha() for unit in units - {""}):
        return None  # "1 Elm" and "2 Oak" are only text
    return _number_type(numbers), numbers, units if any(units) else frozenset()


def _times(texts: list[str], zone: tzinfo | None) -> _Meanings | None:
    if not (moments := _all_read(to_datetime, texts)):
        return None
    if own_zone := next((moment.tzinfo for moment in moments if moment.tzinfo), None):
        return ZONED, [each if each.tzinfo else each.replace(tzinfo=zone or own_zone) for each in moments], frozenset()
    has_times = any(":" in text for text in texts) or any(each.hour or each.minute or each.second for each in moments)
    return "TIMESTAMP" if has_times else "DATE", moments, frozenset()


def _all_read(parse: Callable[[str], Any], texts: list[str]) -> list[Any]:
    """What `parse` makes of each text; nothing if it refuses any."""
    found = list(takewhile(bool, map(parse, texts)))
    return found if len(found) == len(texts) else []


def _is_in_order(texts: list[str]) -> bool:
    try:
        return ranked(texts) == list(range(len(texts)))
    except Incomparable:
        return False
