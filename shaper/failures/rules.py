"""[[require]]: rules that stop a response that is well formed but wrong."""

from collections.abc import Iterable
from datetime import UTC
from typing import Any

from shaper.errors import CallStopped, call_profile_code
from shaper.paths.path import compile_path
from shaper.profile.sections import Rule
from shaper.values.dates import format_moment
from shaper.values.numbers import exact_sum, is_blank, to_number
from shaper.values.plain import plain
from shaper.wording.words import Words


def check_rules(rules: list[Rule], response: Any, rows: Iterable[Any], words: Words) -> None:
    """Stops at the first rule that fails. It names no value, since that may be outside the whitelist."""
    for rule in rules:
        for number, subject in enumerate(rows if rule.on == "row" else [response], 1):
            if not _holds(rule, subject):
                where = words("rule_row" if rule.on == "row" else "rule", row=number, rule=_stated(rule, words))
                raise CallStopped("invalid", "as_sent", text=f"{where} {rule.message or ''}")


def _stated(rule: Rule, words: Words) -> str:
    if rule.check:
        return getattr(rule.check, "__name__", "check").strip("<>")
    phrase = "rule_present" if rule.present else "rule_sum" if rule.sum else "rule_not_before"
    return words(phrase, path=rule.paths[0], other=rule.paths[-1])


def _holds(rule: Rule, subject: Any) -> bool:
    if rule.check:
        return bool(call_profile_code(rule.check, subject))
    values = [plain(compile_path(path).get(subject)) for path in rule.paths]
    if rule.present:
        return not is_blank(values[0].strip() if isinstance(values[0], str) else values[0])
    if rule.sum:
        parts = values[0] if isinstance(values[0], list) else [] if values[0] is None else [values[0]]
        numbers = [number for part in parts if (number := to_number(part)) is not None]
        return len(numbers) == len(parts) and exact_sum(numbers) == to_number(values[1])
    if any(map(is_blank, values)):  # whether a date must be there is for a `present` rule to say
        return True
    moments = [format_moment(value, UTC, date_only=False) or "" for value in values]
    if min(map(len, moments)) == len("2000-01-01"):  # a day against an instant: compare the days as written
        moments = [(format_moment(value, None, date_only=True) or "")[:10] for value in values]
    return all(moments) and moments[0].rstrip("Z") >= moments[1].rstrip("Z")
