"""DuckDB's functions, by what they need of their arguments. Any other gets a column in its own type."""

import sys

from shaper.held.sql.columns import TypedColumn, in_common
from shaper.held.sql.loading import Need
from shaper.held.sql.operands import Operands, is_a_time
from shaper.held.sql.syntax import Node, arguments_of, function_name, nodes_in
from shaper.values.names import names

# The signs are the forms of LIKE and GLOB.
MATCH_A_PATTERN = names(
    """~~ !~~ ~~* !~~* ~~~ ^@ like_escape ilike_escape starts_with ends_with prefix suffix regexp_matches
    regexp_full_match"""
)
# How many of the leading arguments are text.
_OF_TEXT = dict.fromkeys(
    names(
        """not_like_escape not_ilike_escape lower upper lcase ucase trim ltrim rtrim replace translate reverse position
        strpos instr strlen char_length character_length split string_split str_split string_to_array
        string_split_regex regexp_replace regexp_split_to_array string_agg group_concat listagg concat_ws strptime
        try_strptime levenshtein jaccard jaro_winkler_similarity md5 sha256"""
    ),
    sys.maxsize,
) | dict.fromkeys(names("substr substring left right lpad rpad split_part regexp_extract regexp_extract_all"), 1)
_ADD_UP = names("sum avg mean median fsum")
_INTERPOLATE = names("median quantile_cont mad")
_OF_NUMBERS = names(
    """+ - * / // % ^ ** abs round floor ceil ceiling trunc sqrt ln log pow power product stddev stddev_pop stddev_samp
    variance var_pop var_samp corr quantile quantile_disc list_sum list_avg to_timestamp count_if bool_and bool_or"""
)
_OF_THE_CALENDAR = names(
    """date date_trunc datetrunc date_part datepart strftime time_bucket year quarter month week day hour minute second
    isoyear yearweek weekofyear weekday dayofweek dayofmonth dayofyear isodow dayname monthname last_day"""
)
_NEEDS = {
    **dict.fromkeys(names("len length array_length contains concat || array_to_string"), Need.TEXT),
    **dict.fromkeys(_ADD_UP | _OF_NUMBERS, Need.VALUE),
    **dict.fromkeys(names("date_diff datediff date_sub datesub date_add age timezone epoch"), Need.INSTANT),
    **dict.fromkeys(_OF_THE_CALENDAR, Need.CALENDAR),
}
_COMPARE_THEIR_ARGUMENTS = names("nullif contains list_contains array_contains list_has array_has list_position")
# From which argument on.
_ORDER_THEIR_ARGUMENTS = dict.fromkeys(names("min max greatest least list_min list_max list_sort"), 0) | dict.fromkeys(
    names("arg_max arg_min argmax argmin max_by min_by"), 1
)
TEXT_TYPES = names("varchar text string char bpchar")

_GIVE_THEIR_FIRST = names(
    """first last any_value arbitrary mode arg_max arg_min argmax argmin max_by min_by lag lead first_value last_value
    min max nullif list_filter list_sort list_distinct list_reverse"""
)
_GIVE_AN_ITEM = names("unnest list_min list_max list_first list_last list_extract")
_MOST_EXACT_DECIMALS_IN_A_PRODUCT = 8


def takes_a_list(name: str) -> bool:
    return name in ("unnest", "len", "length") or (name.startswith(("list_", "array_")) and name != "array_agg")


def prepare_call(call: Node, orders: list[Node], operands: Operands) -> TypedColumn | None:
    """Converts a call's arguments. Returns the column whose own values it gives, if it only picks or moves them."""
    name, arguments = function_name(call), arguments_of(call)
    if not arguments:
        return None
    if name in _ADD_UP:
        operands.uses.added_up.update(filter(None, map(operands.column, nodes_in(arguments))))
    for argument in (*arguments, *orders) if name in _INTERPOLATE else ():
        _with_more_decimals(argument, operands)
    first = operands.column(arguments[0])
    _convert(name, arguments, operands)
    if first and first.is_flat_list:
        _aggregate_items(call, first, operands)
    if name in ("greatest", "least"):
        return in_common(list(map(operands.column, arguments)))
    first = operands.column(arguments[0])
    return first.items if first and name in _GIVE_AN_ITEM else first if name in _GIVE_THEIR_FIRST else None


def _convert(name: str, arguments: list[Node], operands: Operands) -> None:
    if name in _COMPARE_THEIR_ARGUMENTS:
        operands.compare(arguments, is_equality=True)
    has_times = any(is_a_time(each) or getattr(operands.column(each), "is_time", False) for each in arguments)
    need = Need.INSTANT if has_times and name in ("+", "-") else _NEEDS.get(name)
    for place, argument in enumerate(arguments):
        if place < _OF_TEXT.get(name, 0):
            operands.as_one_text(argument)
        elif need:
            operands.convert(argument, need)
        elif place >= _ORDER_THEIR_ARGUMENTS.get(name, sys.maxsize):
            operands.order(argument)
        if name == "*" and operands.widens:
            _widen(argument, operands)


def _aggregate_items(call: Node, lists: TypedColumn, operands: Operands) -> None:
    """A cell does not show that it is a list, so `sum(lines.qty)` is of all the items."""
    name, argument = function_name(call), arguments_of(call)[0]
    if name in ("sum", "min", "max") and not call["distinct"]:
        operands.uses.lists_added_up[lists] += 1
        operands.wrap(argument, f"list_{name}(x)", (operands.column(argument) or lists).items)
    elif name == "approx_count_distinct" or (name == "count" and (call["distinct"] or "." in lists.name)):
        operands.uses.lists_counted.add(lists)


def _with_more_decimals(argument: Node, operands: Operands) -> None:
    """The engine rounds a median to the decimals of its argument: that of 0.1 and 0.2 would be 0.1."""
    operands.convert(argument, Need.VALUE)
    column = operands.column(argument)
    is_computed = not (
        argument["class"] == "CONSTANT" or function_name(argument) == "list_value" or is_a_time(argument)
    )
    if column.decimals if column else is_computed:
        operands.wrap(argument, "x * 1.00000")


def _widen(factor: Node, operands: Operands) -> None:
    """Gives a factor a type whose products do not overflow. Long fractions lose their exactness for it."""
    column = operands.column(factor)
    if column and column.structure == "BIGINT":
        operands.wrap(factor, "x::hugeint")
    elif column and column.decimals > _MOST_EXACT_DECIMALS_IN_A_PRODUCT:
        operands.wrap(factor, "x::double")
