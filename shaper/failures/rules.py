"""[[require]]: rules that stop a response that is well formed but wrong."""

from collections.abc import Iterable
from typing import Any

from shaper.errors import CallStopped, call_profile_code
from shaper.paths.path import compile_path
from shaper.profile.model import Rule
from shaper.values.compare import Incomparable, order, total
from shaper.values.numbers import is_blank, number_text
from shaper.values.plain import plain
from shaper.values.quantities import quantity_text
from shaper.wording.words import Words


def check_rules(rules: list[Rule], response: Any, rows: Iterable[Any], words: Words) -> None:
    """Stops at the first rule that fails. It names no value, since that may be outside the whitelist."""
    for rule in rules:
        for number, subject in enumerate(rows if rule.on == "row" else [response], 1):
            try:
                if _holds(rule, subject):
                    continue
            except Incomparable as error:
                raise error.at(_place(rule, number, words).removesuffix(".")) from None
            raise CallStopped("invalid", "as_sent", text=f"{_place(rule, number, words)} {rule.message or ''}")


def _place(rule: Rule, row: int, words: Words) -> str:
    return words("rule_row" if rule.on == "row" else "rule", row=row, rule=_stated(rule, words))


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
        return _adds_up(parts, values[1])
    return (order(*values, by_day=True) or 0) >= 0  # whether a date must be there is for a `present` rule to say


def _adds_up(parts: list[Any], stated: Any) -> bool:
    number, unit = total(parts)
    return order(quantity_text(number_text(number), unit) if unit else number, stated) == 0
