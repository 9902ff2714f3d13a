"""DuckDB's functions, by what they need of their arguments. Any other gets a column in its own type."""

import sys

from shaper.held.sql.columns import TypedColumn, in_common
from shaper.held.sql.loading import Need
from shaper.values.names import names

# The signs are the forms of LIKE and GLOB.
MATCH_A_PATTERN = names(
    """~~ !~~ ~~* !~~* ~~~ ^@ like_escape ilike_escape starts_with ends_with prefix suffix regexp_matches
    regexp_full_match"""
)
# How many of the leading arguments are text.
OF_TEXT = dict.fromkeys(
    names(
        """not_like_escape not_ilike_escape lower upper lcase ucase trim ltrim rtrim replace translate reverse position
        strpos instr strlen char_length character_length split string_split str_split string_to_array
        string_split_regex regexp_replace regexp_split_to_array string_agg group_concat listagg concat_ws strptime
        try_strptime levenshtein jaccard jaro_winkler_similarity md5 sha256"""
    ),
    sys.maxsize,
) | dict.fromkeys(names("substr substring left right lpad rpad split_part regexp_extract regexp_extract_all"), 1)
ADD_UP = names("sum avg mean median fsum")
INTERPOLATE = names("median quantile_cont mad")
_OF_NUMBERS = names(
    """+ - * / // % ^ ** abs round floor ceil ceiling trunc sqrt ln log pow power product stddev stddev_pop stddev_samp
    variance var_pop var_samp corr quantile quantile_disc list_sum list_avg to_timestamp count_if bool_and bool_or"""
)
_OF_THE_CALENDAR = names(
    """date date_trunc datetrunc date_part datepart strftime time_bucket year quarter month week day hour minute second
    isoyear yearweek weekofyear weekday dayofweek dayofmonth dayofyear isodow dayname monthname last_day"""
)
NEEDS = {
    **dict.fromkeys(names("len length array_length contains concat || array_to_string"), Need.TEXT),
    **dict.fromkeys(ADD_UP | _OF_NUMBERS, Need.VALUE),
    **dict.fromkeys(names("date_diff datediff date_sub datesub date_add age timezone epoch"), Need.INSTANT),
    **dict.fromkeys(_OF_THE_CALENDAR, Need.CALENDAR),
}
COMPARE_THEIR_ARGUMENTS = names("nullif list_contains array_contains list_has array_has list_position")
# From which argument on.
ORDER_THEIR_ARGUMENTS = dict.fromkeys(names("min max greatest least list_min list_max list_sort"), 0) | dict.fromkeys(
    names("arg_max arg_min argmax argmin max_by min_by"), 1
)
TEXT_TYPES = names("varchar text string char bpchar")

_GIVE_THEIR_FIRST = names(
    """first last any_value arbitrary mode arg_max arg_min argmax argmin max_by min_by lag lead first_value last_value
    min max nullif list_filter list_sort list_distinct list_reverse"""
)
_GIVE_AN_ITEM = names("unnest list_min list_max list_first list_last list_extract")


def takes_a_list(name: str) -> bool:
    return name in ("unnest", "len", "length") or (name.startswith(("list_", "array_")) and name != "array_agg")


def result_of(name: str, arguments: list[TypedColumn | None]) -> TypedColumn | None:
    """The column whose own values a function gives, if it only picks or moves them."""
    first = arguments[0]
    if name in ("greatest", "least"):
        return in_common(arguments)
    if first and name in _GIVE_AN_ITEM:
        return first.items
    return first if name in _GIVE_THEIR_FIRST else None
