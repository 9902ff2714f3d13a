"""Giving each operand in a query the form that its place needs, without changing any column's type.

`like` sees a value as it was sent, `sum` the number that it spells, and `year` the time on the source's own clock.
Each such step depends on the one expression that it is in, so that no other part of a query can change it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from shaper.held.sql.columns import BOOLEAN, TEXT, TypedColumn
from shaper.held.sql.loading import Macros, Need
from shaper.held.sql.syntax import (
    Node,
    arguments_of,
    call_node,
    cast_type,
    column_node,
    constant_node,
    function_name,
    lambda_node,
    nodes_in,
    string_in,
)
from shaper.values.dates import is_iso_date, to_datetime
from shaper.values.names import names
from shaper.values.numbers import number_text
from shaper.values.quantities import to_quantity

GIVE_AN_INSTANT = names("now current_timestamp get_current_timestamp to_timestamp")
GIVE_A_TIME = GIVE_AN_INSTANT | names(
    """today current_date date date_trunc datetrunc make_date make_timestamp strptime to_years to_months to_weeks
    to_days to_hours to_minutes to_seconds"""
)

_AS_SHOWN = "coalesce(array_to_string(x, ', '), '')"
_PERIOD = re.compile(r"\d{4}(-\d\d)?", re.ASCII)
_STARTS_AS_A_MONTH = re.compile(r"[%^]?\d{4}-(?:\d\d|%)", re.ASCII)
_NANOSECONDS = re.compile(r"\.\d{6}0*[1-9]")
_ITEM = "shaper: item"


@dataclass
class Uses:
    """What a query does with its columns, as far as a notice or a refusal rests on it."""

    mentions: Counter[TypedColumn] = field(default_factory=Counter)
    computed: Counter[TypedColumn] = field(default_factory=Counter)
    added_up: set[TypedColumn] = field(default_factory=set)
    out_of_order: dict[TypedColumn, str] = field(default_factory=dict)  # with a value that shows why it is text
    matched_as_text: list[TypedColumn] = field(default_factory=list)
    lists_searched: set[TypedColumn] = field(default_factory=set)
    lists_added_up: Counter[TypedColumn] = field(default_factory=Counter)
    lists_counted: set[TypedColumn] = field(default_factory=set)
    lists_grouped: list[TypedColumn] = field(default_factory=list)


class Operands:
    """The held values behind the nodes of one query. It `widens` the factors of a query whose products overflowed."""

    def __init__(self, macros: Macros, *, widens: bool) -> None:
        self.macros, self.widens, self.uses = macros, widens, Uses()
        self.edits = 0
        self._columns: dict[int, tuple[Node, TypedColumn | None]] = {}  # the node is kept, so that its id stays its own

    def knows(self, node: Node) -> bool:
        return id(node) in self._columns

    def column(self, node: Node) -> TypedColumn | None:
        return self._columns[id(node)][1] if self.knows(node) else None

    def note(self, node: Node, column: TypedColumn | None) -> TypedColumn | None:
        self._columns[id(node)] = node, column
        return column

    def replace(self, node: Node, new: Node, column: TypedColumn | None = None) -> None:
        """Puts `new` in a node's place, under the node's alias."""
        alias = node.get("alias", "")
        node.clear()
        node.update(new, alias=alias)
        self.note(node, column)
        self.edits += 1

    def wrap(self, node: Node, body: str, column: TypedColumn | None = None) -> None:
        """Puts a node in the place of `x` in some SQL."""
        self.replace(node, call_node(self.macros.name_for(body), node), column)

    def convert(self, node: Node, need: Need) -> None:
        while (column := self.column(node)) and (conversion := self.macros.conversion(column, need)):
            self.wrap(node, *conversion)
        if column and need is not Need.TEXT:
            self.uses.computed[column.items or column] += 1

    def as_one_text(self, node: Node) -> None:
        """A list becomes the text that a cell shows of it."""
        self.convert(node, Need.TEXT)
        if (column := self.column(node)) and type(column.structure) is not str:
            self.wrap(node, _AS_SHOWN if column.is_flat_list else "x::varchar")

    def order(self, node: Node, beside: Sequence[str] = ()) -> None:
        """Text is ordered as text, as the query asks. Amounts in several units are no use in that order."""
        column = self.column(node)
        if column and column.parsed and len(column.parsed.units) > 1:
            self.convert(node, Need.VALUE)
        elif column:
            self.check_order(column, beside)

    def check_order(self, column: TypedColumn, beside: Sequence[str] = ()) -> None:
        column = column.items or column
        self.uses.computed[column] += 1
        if (value := column.out_of_order(beside)) is not None:
            self.uses.out_of_order[column] = value

    def compare(self, operands: list[Node], *, is_equality: bool) -> None:
        held = [node for node in operands if self.column(node)]
        literals = [node for node in operands if string_in(node) is not None]
        others = [node for node in operands if not self.column(node) and string_in(node) is None]
        if times := list(filter(is_a_time, others)):
            for node in held:
                self.convert(node, Need.INSTANT if any(map(_has_a_zone, times)) else Need.CALENDAR)
        elif len(held) > 1 and is_equality:
            for node in held[1:]:
                self.match(held[0], node)
        elif len(held) > 1:
            self._order_together(held)
        elif held and literals:
            self._compare_with_texts(held[0], literals, is_equality=is_equality)
        elif held and (not is_equality or any(node["class"] == "CONSTANT" for node in others)):
            self.convert(held[0], Need.VALUE)

    def match(self, left: Node, right: Node) -> None:
        """Two columns that are to be equal. The engine would take "007" for 7, and version 1.10 for 1.1."""
        one, other = self.column(left), self.column(right)
        if one and other and (need := need_to_match(one, other)):
            if need is Need.TEXT and one.is_number and other.is_number:
                self.uses.matched_as_text.append(one)
            self.convert(left, need)
            self.convert(right, need)

    def _order_together(self, nodes: list[Node]) -> None:
        columns = list(filter(None, map(self.column, nodes)))
        for node in nodes:
            if all(column.structure == TEXT for column in columns):
                self.order(node)
            else:
                self.convert(node, Need.INSTANT if any(column.is_time for column in columns) else Need.VALUE)

    def _compare_with_texts(self, node: Node, literals: list[Node], *, is_equality: bool) -> None:
        column, texts = self.column(node), [string_in(literal) or "" for literal in literals]
        assert column
        column = column.items or column
        if column.structure == TEXT:
            if not is_equality or all(map(is_iso_date, texts)):
                self.check_order(column, texts)
        elif self._compare_as_times(node, column, literals, is_equality=is_equality):
            pass
        elif column.is_number and not (is_equality and column.was_text) and (numbers := _numbers_in(texts, column)):
            self.convert(node, Need.VALUE)
            for literal, number in zip(literals, numbers, strict=True):  # the engine would round '1.5' to 2
                self.replace(literal, constant_node(number, "NUMERIC" if "." in number else "INTEGER"))
        elif (is_equality or _NANOSECONDS.search("".join(texts))) and (column.was_text or column.structure != BOOLEAN):
            self.convert(node, Need.TEXT)

    def _compare_as_times(self, node: Node, column: TypedColumn, literals: list[Node], *, is_equality: bool) -> bool:
        """Whether the texts are times, and the column can be."""
        texts = [string_in(literal) or "" for literal in literals]
        periods = {len(text) if _PERIOD.fullmatch(text) else 0 for text in texts}
        if periods == {len("2027-01")} or (periods == {len("2027")} and column.is_time):
            if not (column.is_time or self.macros.conversion(column, Need.CALENDAR)):
                return False
            self.convert(node, Need.CALENDAR)
            self._each(node, f"strftime(x, '{'%Y-%m' if '-' in texts[0] else '%Y'}')")
            return True
        moments = [moment for moment in map(to_datetime, texts) if moment]
        if len(moments) < len(texts) or _NANOSECONDS.search("".join(texts)):
            return False
        self.convert(node, Need.INSTANT if any(moment.tzinfo for moment in moments) else Need.CALENDAR)
        for literal, text, moment in zip(literals, texts, moments, strict=True):
            if not is_iso_date(text):
                self.replace(literal, constant_node(moment.isoformat()))
        return True

    def _each(self, node: Node, body: str) -> None:
        column = self.column(node)
        self.wrap(node, f"list_transform(x, lambda x: {body})" if column and column.items else body)

    def for_a_pattern(self, node: Node, pattern: str | None) -> None:
        """A value as it was sent; but a time that was sent in another form is ISO for a pattern such as '2027-01%'."""
        column = self.column(node)
        own = column and (column.items or column)
        if own and own.structure != TEXT and _STARTS_AS_A_MONTH.match(pattern or ""):
            is_iso = is_iso_date(str(next((sent for value, sent in own.spellings.items() if value), "")))
            if not is_iso and (own.is_time or self.macros.conversion(own, Need.CALENDAR)):
                self.convert(node, Need.CALENDAR)
                self._each(node, "replace(x::varchar, ' ', 'T')")
        self.convert(node, Need.TEXT)

    def take_items(self, node: Node, column: TypedColumn) -> Node:
        """Leaves one item of a list in the list's place, and returns the list, for `any_item`."""
        whole, now = dict(node), self.column(node)
        self.uses.lists_searched.add(column)
        self.replace(node, column_node(_ITEM), now and now.items)
        if now and now.structure == [TEXT]:  # `tags = ''` and `tags = 'a, b'` are what a cell shows
            self.wrap(whole, f"if(len(x) = 1, x, list_append(x, {_AS_SHOWN}))")
        return whole

    def any_item(self, condition: Node, items: Node, *, is_negative: bool) -> None:
        """A cell does not show that it is a list, so `tags = 'bug'` is of any item, and `tags != 'bug'` of all."""
        self.replace(condition, call_node("list_transform", items, lambda_node(_ITEM, condition | {"alias": ""})))
        self.wrap(condition, "coalesce(list_bool_and(x), true)" if is_negative else "coalesce(list_bool_or(x), false)")


def need_to_match(one: TypedColumn, other: TypedColumn) -> Need | None:
    """None where the engine's own equality is right."""
    if one is other or not (type(one.structure) is type(other.structure) is str):
        return None
    if one.structure == TEXT and other.structure == TEXT:
        return None
    if TEXT in (one.structure, other.structure):
        text, typed = (one, other) if one.structure == TEXT else (other, one)
        has_one_meaning = text.parsed and text.parsed.is_time == typed.is_time and (typed.is_time or not typed.was_text)
        return Need.VALUE if has_one_meaning else Need.TEXT
    if one.is_time != other.is_time:
        return Need.INSTANT
    if one.is_number and other.is_number and one.was_text and other.was_text:
        shared = (one.spellings.keys() & other.spellings.keys()) - {None}
        return Need.TEXT if any(str(one.spellings[each]) != str(other.spellings[each]) for each in shared) else None
    return None


def is_a_time(node: Node) -> bool:
    """Whether an expression is plainly a date, a time or an interval."""
    if node["class"] == "COLUMN_REF":
        return node["column_names"][0].lower() in GIVE_A_TIME - {"date"}
    name = function_name(node)
    is_sum_of_times = name in ("+", "-") and any(map(is_a_time, arguments_of(node)))
    return is_sum_of_times or name in GIVE_A_TIME or cast_type(node).startswith(("date", "time", "interval"))


def is_zoned_type(name: str) -> bool:
    return name.endswith(("tz", "with time zone"))


def _has_a_zone(expression: Node) -> bool:
    if cast_type(expression):
        return is_zoned_type(cast_type(expression))
    return any(
        is_zoned_type(cast_type(node))
        or (function_name(node) or node.get("column_names", [""])[0].lower()) in GIVE_AN_INSTANT
        for node in nodes_in(expression)
    )


def _numbers_in(texts: list[str], column: TypedColumn) -> list[str]:
    """Nothing unless each text is a number, bare or in the column's own unit."""
    quantities = [each for each in map(to_quantity, texts) if each and (not each[1] or each[1] in column.units)]
    return [number_text(number) for number, _ in quantities] if len(quantities) == len(texts) else []
