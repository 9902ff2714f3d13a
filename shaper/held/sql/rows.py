"""The engine's rows, as the model should read them."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from decimal import Context, Decimal
from functools import cache
from typing import Any

from shaper.held.sql.binding import Binding, Loaded
from shaper.held.sql.column_types import DOUBLE, NUMBER_TYPES
from shaper.held.sql.statements import WRAPPED
from shaper.held.sql.syntax import Mention, Syntax, Use
from shaper.inference.spreads import names_a_unit
from shaper.inference.times import is_epoch
from shaper.values.dates import format_moment, iso
from shaper.values.numbers import EXACT
from shaper.values.plain import distinct
from shaper.wording.words import Words

# A double has no more digits than this that mean anything: the mean of 0.1 and 0.2 is not 0.15000000000000002.
_DOUBLE = Context(prec=15)
_MOST_PADDED_DECIMALS = 4
_MOST_UNITS_NAMED = 5


def columns_of(reply: dict[str, Any], syntax: Syntax, binding: Binding) -> dict[str, list[Any]]:
    """The values of each column, by its name. A held value is spelt as it was sent, whatever type it was given."""
    names = [WRAPPED.sub(r"\1", name).replace("count_star()", "count(*)") for name in reply["names"]]
    names = [re.sub(r'"([\w.]+)"', r"\1", name) for name in names]
    mentions = syntax.outputs if len(syntax.outputs) == len(names) else [_named(name, syntax) for name in names]
    columns: list[tuple[str, list[Any]]] = []
    spellings_of = cache(_as_sent)
    for place, (name, kind, mention) in enumerate(zip(names, reply["types"], mentions, strict=True)):
        origin = mention and binding.origin(mention)
        values = list(
            map(_speller(kind, spellings_of(origin) if origin else {}), (row[place] for row in reply["rows"]))
        )
        columns.append((name, values))
        # The first text showed these as times. A few rows cannot show even steps, so the held ones speak for them.
        if (
            origin
            and any(values)
            and any(is_epoch(origin.column.name, each) for each in (values, origin.values + values))
        ):
            columns.append((f"{name}_utc", [format_moment(value, None, date_only=False) for value in values]))
    return dict(zip(distinct(name for name, _ in columns), (values for _, values in columns), strict=True))


def cautions(binding: Binding, words: Words) -> list[str]:
    """What the model must know of the types that the query computed in."""
    notes = []
    for loaded in (each for each in binding.columns if each.computes):
        column, name = loaded.typed, words.listing([loaded.name], 1)
        if column.odd_text is not None:
            notes.append(words("compared_as_text", name=name, value=words.listing([column.odd_text], 1, 40)))
        elif column.structure == DOUBLE:
            notes.append(words("approximate", name=name))
        elif column.units:
            units = words.listing(sorted(filter(None, column.units)), _MOST_UNITS_NAMED)
            notes.append(words("in_unit" if len(column.units) == 1 else "in_units", name=name, unit=units))
        if column.placeholders:
            notes.append(words("taken_for_null", name=name, values=words.listing(column.placeholders, 3)))
    return notes + _units_overlooked(binding, words)


def _units_overlooked(binding: Binding, words: Words) -> list[str]:
    """A note for each column of several currencies or units that a query adds across, without looking at it."""
    summed = {target.loaded for mention, target in binding.targets if target and mention.aggregate == "sum"}
    notes = []
    for source in binding.sources.values():
        if summed.isdisjoint(source.loaded.values()):
            continue
        used = {name for name, loaded in source.loaded.items() if loaded.uses}
        columns = [column for column in source.table.columns if names_a_unit(column.name)]
        for column in columns if used.isdisjoint(column.name for column in columns) else ():
            units = sorted({unit for unit in column.read(source.table.rows) if type(unit) is str and unit})
            if len(units) > 1:
                name, listed = words.listing([column.name], 1), words.listing(units, _MOST_UNITS_NAMED)
                notes.append(words("units_overlooked", name=name, unit=listed))
    return notes


def _named(name: str, syntax: Syntax) -> Mention | None:
    return syntax.aliases.get(name.lower(), Mention((name,), Use.SHOWN, ()))


def _speller(kind: str, sent: dict[Any, Any]) -> Callable[[Any], Any]:
    is_time = kind == "DATE" or kind.startswith("TIMESTAMP")
    if kind.endswith("]") or not (is_time or kind.startswith(NUMBER_TYPES)):
        return lambda value: value

    def spell(value: Any) -> Any:
        if not is_time:
            return sent[value] if value in sent else _tidy(value, kind)
        try:
            moment = datetime.fromisoformat(value)
        except (TypeError, ValueError):  # no value, or infinity
            return value
        return sent.get(moment) or (value if kind == "DATE" else iso(moment, "auto"))

    return spell


def _as_sent(origin: Loaded) -> dict[Any, Any]:
    """Each number or time of a column that was sent in only one way, with that way."""
    column = origin.typed
    if column.meanings is None:
        return (
            {value: value for value in column.values}
            if column.is_number and Decimal in map(type, column.values)
            else {}
        )
    ways = Counter(column.meanings.values())
    return {} if len(column.units) > 1 else {each: text for text, each in column.meanings.items() if ways[each] == 1}


def _tidy(number: Any, kind: str) -> Any:
    """A computed number, without the digits that come from its type alone."""
    if type(number) is not Decimal:
        return number
    if kind == DOUBLE:
        return number.normalize(_DOUBLE)
    return number.normalize(EXACT) if -int(number.as_tuple().exponent) > _MOST_PADDED_DECIMALS else number
