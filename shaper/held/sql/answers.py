"""The engine's rows as the model should read them, and what it must be told about them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Context, Decimal
from typing import Any

from shaper.errors import CallStopped
from shaper.held.sql.columns import DOUBLE, TypedColumn, unit_of
from shaper.held.sql.loading import LoadedTable, unit_column
from shaper.held.sql.operands import Uses
from shaper.held.sql.scopes import Relation
from shaper.held.tables import HeldTable
from shaper.render.notices import sql_name
from shaper.values.dates import are_epochs, epoch_text, iso
from shaper.values.names import names, words_of
from shaper.values.numbers import EXACT
from shaper.values.plain import distinct
from shaper.wording.words import Words

# A double has no more digits than this that mean anything: the mean of 0.1 and 0.2 is not 0.15000000000000002.
_DOUBLE = Context(prec=15)
_MOST_PADDED_DECIMALS = 4
_MOST_UNITS_NAMED, _LONGEST_EXAMPLE = 5, 40
_UNIT_WORDS = names("unit units uom curr currency currencies currencycode ccy waers 통화 통화코드 단위")

_Output = tuple[str, list[Any], bool]  # a column's name, its values, and whether they are epochs


def columns_of(reply: dict[str, Any], relation: Relation) -> dict[str, list[Any]]:
    """The values of each column, by its name. A held value is spelt as it was sent, whatever type it has."""
    outputs = []
    known, extras = [column for _, column in relation.outputs], relation.extras()
    starred = range(relation.star_at, relation.star_at + len(reply["names"]) - len(known) if relation.starred else 0)
    is_in_step = bool(relation.starred) or len(known) == len(reply["names"])  # columns(…) makes any number
    for place, (name, kind) in enumerate(zip(reply["names"], reply["types"], strict=True)):
        if place in starred and name in extras:
            continue
        if place in starred or not is_in_step:
            found = Relation(starred=relation.starred).find((name,)) if starred else relation.find((name,))
            column = found and found.column
        else:
            column = known[place - len(starred) if starred and place >= starred.stop else place]
        values = [_spelt(row[place], kind, column) for row in reply["rows"]]
        name = re.sub(r'"([\w.]+)"', r"\1", name).replace("count_star()", "count(*)")
        outputs.append((name, values, column is not None and are_epochs(column.name, values)))
    return _named(outputs)


def whole_rows(reply: dict[str, Any], table: HeldTable, room: int) -> dict[str, list[Any]]:
    """As `columns_of`, for a reply of row numbers."""
    rows = [table.rows[number] for number, _ in reply["rows"][: room // len(table.columns) + 1]]
    return _named(
        (column.name, values := column.read(rows), are_epochs(column.name, values)) for column in table.columns
    )


def _named(outputs: Iterable[_Output]) -> dict[str, list[Any]]:
    columns = []
    for name, values, has_epochs in outputs:
        columns.append((name, values))
        columns += [(f"{name}_utc", list(map(epoch_text, values)))] if has_epochs else []
    return dict(zip(distinct(name for name, _ in columns), (values for _, values in columns), strict=True))


def _spelt(value: Any, kind: str, column: TypedColumn | None) -> Any:
    tidy = _tidy(value, kind)
    return column.as_sent(value, tidy) if column else tidy


def _tidy(value: Any, kind: str) -> Any:
    """A computed value, without the digits that come from its type alone."""
    if type(value) is Decimal and kind == DOUBLE:
        return value.normalize(_DOUBLE)
    if type(value) is Decimal and kind != "JSON":
        return value.normalize(EXACT) if -int(value.as_tuple().exponent) > _MOST_PADDED_DECIMALS else value
    if type(value) is str and kind.startswith("TIMESTAMP"):
        try:
            return iso(datetime.fromisoformat(value), "auto")
        except ValueError:  # infinity
            return value
    return value


def check_meaning(uses: Uses, tables: list[LoadedTable]) -> None:
    """Refuses a query whose answer would look right, and would not be what it most likely asks."""
    for table in tables:
        for column in table.columns.values():
            if column.parsed in uses.computed and column.parsed and len(column.parsed.units) > 1:
                _check_units(column, column.parsed, table)
        other_uses: Counter[str] = Counter()
        for column, path in table.lists.items():
            other_uses[path.to_list] += uses.mentions[column] - uses.lists_added_up[column]
        for column, path in table.lists.items():
            if column in uses.lists_counted or (uses.lists_added_up[column] and other_uses[path.to_list]):
                raise CallStopped("bad_arguments", "sql_of_items", name=column.name, query=path.unnesting)


def _check_units(column: TypedColumn, amounts: TypedColumn, table: LoadedTable) -> None:
    """Dollars are not added to won, nor compared with them, in a query that does not look at which is which."""
    units = [(unit_of(value) or "").lower() for value in column.sent]
    if not any([str(value or "").lower() for value in other.sent] == units for other in table.named):
        listed = ", ".join(sorted(filter(None, amounts.units))[:_MOST_UNITS_NAMED])
        raise CallStopped(
            "bad_arguments", "sql_mixed_units", name=column.name, units=listed, column=unit_column(amounts)
        )


def cautions(uses: Uses, tables: list[LoadedTable], words: Words) -> list[str]:
    notes = [*_of_types(uses, words)]
    for table in tables:
        notes += _of_lists(uses, table, words)
        if not uses.added_up.isdisjoint(table.columns.values()):
            notes += _of_units_overlooked(table, words)
    return list(dict.fromkeys(notes))


def _of_types(uses: Uses, words: Words) -> Iterator[str]:
    for column, value in uses.out_of_order.items():
        name, shown = words.listing([column.name], 1), words.listing([value], 1, _LONGEST_EXAMPLE)
        yield words("compared_as_text", name=name, value=shown)
        if column.parsed:
            form = f"{sql_name(column.name)}::{'timestamptz' if column.parsed.is_time else 'double'}"
            yield words("to_compare_values", form=words.listing([form], 1))
        else:
            yield words("to_convert_first")
    for column in uses.matched_as_text:
        yield words("matched_as_text", name=words.listing([column.name], 1))
    for column in dict.fromkeys([*uses.computed, *uses.mentions]):
        name = words.listing([column.name], 1)
        if column.placeholders:
            yield words("taken_for_null", name=name, values=words.listing(column.placeholders, 3))
        if column in uses.computed and column.structure == DOUBLE:
            yield words("approximate", name=name)
        elif column in uses.computed and column.units:
            units = words.listing(sorted(filter(None, column.units)), _MOST_UNITS_NAMED)
            yield words("in_unit" if len(column.units) == 1 else "in_units", name=name, unit=units)


def _of_lists(uses: Uses, table: LoadedTable, words: Words) -> Iterator[str]:
    searched = Counter(path.to_list for column, path in table.lists.items() if column in uses.lists_searched)
    for column, path in table.lists.items():
        name, form = words.listing([column.name], 1), words.listing([path.unnesting], 1, 200)
        if column in uses.lists_grouped:
            yield words("lists_grouped", name=name, query=form)
        elif column in uses.lists_searched and searched.pop(path.to_list, 0) > 1:
            yield words("items_apart", query=form)


def _of_units_overlooked(table: LoadedTable, words: Words) -> Iterator[str]:
    """A note for each column of several currencies or units that a query adds across, without looking at any."""
    columns = [column for column in table.table.columns if _names_a_unit(column.name)]
    for column in columns if table.named.isdisjoint(table.columns.get(each.name) for each in columns) else ():
        units = sorted({unit for unit in column.read(table.table.rows) if type(unit) is str and unit})
        if len(units) > 1:
            listed = words.listing(units, _MOST_UNITS_NAMED)
            yield words("units_overlooked", name=words.listing([column.name], 1), unit=listed)


def _names_a_unit(name: str) -> bool:
    """True for `currency` and `unit_of_measure`, and false for `unit_price`."""
    words = words_of(name)
    return not _UNIT_WORDS.isdisjoint(words) and words[-1] not in ("price", "cost")
