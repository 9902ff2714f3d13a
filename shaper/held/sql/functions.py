"""DuckDB's functions, by what they need of their arguments."""

import sys

_ALL = sys.maxsize

# How many of the leading arguments are text. The signs are the forms of LIKE and GLOB.
OF_TEXT = {
    **dict.fromkeys(
        """~~ !~~ ~~* !~~* ~~~ ^@ like_escape not_like_escape ilike_escape not_ilike_escape starts_with ends_with
        prefix suffix lower upper lcase ucase trim ltrim rtrim replace translate reverse position strpos instr strlen
        char_length character_length split string_split str_split string_to_array string_split_regex regexp_matches
        regexp_full_match regexp_replace regexp_split_to_array string_agg group_concat listagg concat_ws strptime
        try_strptime levenshtein jaccard jaro_winkler_similarity md5 sha256""".split(),  # noqa: SIM905
        _ALL,
    ),
    **dict.fromkeys(
        "substr substring left right lpad rpad split_part regexp_extract regexp_extract_all".split(),  # noqa: SIM905
        1,
    ),
}
OF_TEXT_OR_LISTS = frozenset({"len", "length", "array_length", "contains", "concat", "||", "array_to_string"})
OF_TIME = frozenset(
    """date_trunc datetrunc date_part datepart date_diff datediff date_sub datesub date_add strftime time_bucket age
    year quarter month week day hour minute second isoyear yearweek weekofyear weekday dayofweek dayofmonth dayofyear
    isodow dayname monthname last_day timezone epoch""".split()  # noqa: SIM905
)
GIVE_TIME = frozenset(
    """now today current_date current_timestamp get_current_timestamp date_trunc datetrunc make_date make_timestamp
    strptime to_timestamp to_years to_months to_weeks to_days to_hours to_minutes to_seconds""".split()  # noqa: SIM905
)
COMPARE_THEIR_ARGUMENTS = frozenset({"nullif", "list_contains", "array_contains", "list_has", "array_has"})
# These only move the values of their first argument, so that it is used as their result is.
PASS_ON = frozenset(
    """unnest list array_agg first last any_value arbitrary mode arg_max arg_min argmax argmin max_by min_by lag lead
    first_value last_value""".split()  # noqa: SIM905
)
GIVE_A_VALUE_OF_THEIRS = PASS_ON | {"min", "max"}
# These round their result to the decimals of their argument: the median of 0.1 and 0.2 would be 0.1.
INTERPOLATE = frozenset({"median", "quantile_cont", "percentile_cont", "mad"})
MAKE_TABLES = frozenset({"unnest", "range", "generate_series", "json_each", "json_tree"})
TEXT_TYPES = frozenset({"varchar", "text", "string", "char", "bpchar"})

# These tell of the engine's settings and so of the machine, or run SQL that is given as text.
_FORBIDDEN = ("current_setting", "getvariable", "getenv", "get_block_size", "write_log", "json_serialize_", "pg_")


def is_forbidden(name: str) -> bool:
    return name.startswith(_FORBIDDEN)


def takes_a_list(name: str) -> bool:
    return name in ("unnest", "len", "length") or (name.startswith(("list_", "array_")) and name != "array_agg")
