"""The text of one aggregate in a profile's summary."""

from collections import Counter
from typing import Any

from shaper.profile.columns import Column
from shaper.profile.plan import Plan
from shaper.profile.query import Aggregate
from shaper.redaction.redactor import Redactor
from shaper.values.compare import by_measure, extreme, totals
from shaper.values.inline import inline
from shaper.values.numbers import is_blank, number_text, to_number
from shaper.values.plain import plain
from shaper.values.quantities import quantity_text

_GROUPS = 10
_VALUE_CHARS = 60


def aggregate(wanted: Aggregate, shown: list[Any], plan: Plan, redactor: Redactor, compared: list[Any]) -> str:
    """`shown` and `compared` are the same rows, but for the spelling of decimal commas."""
    column = wanted.column
    if column is None:
        return str(len(shown))
    if wanted.function == "count":
        return _counts(plain(column.read(shown)), column, plan, redactor)
    values = [
        item for value in plain(column.compared(compared)) for item in (value if type(value) is list else [value])
    ]
    if wanted.function == "sum":
        texts = [quantity_text(number_text(number), unit) for unit, number in totals(values).items()]
        return redactor.wording(", ".join(texts)) or "-"
    found = ((group, extreme(group, greatest=wanted.function == "max")) for group in by_measure(values))
    extremes = [group[index] for group, index in found if index is not None]
    return ", ".join(_text(_without_groups(each), column, plan, redactor) for each in extremes) or "-"


def _counts(values: list[Any], column: Column, plan: Plan, redactor: Redactor) -> str:
    """Values are counted before they are masked, so that two credentials are not taken for one."""
    present = [value for value in values if not is_blank(value)]
    texts = list(map(inline, present))
    counts, value_of = Counter(texts), dict(zip(texts, present, strict=True))
    listed = ", ".join(
        f"{_text(value_of[text], column, plan, redactor)}: {count}" for text, count in counts.most_common(_GROUPS)
    )
    return f"{listed} {plan.words('and_more', count=len(counts) - _GROUPS)}" if len(counts) > _GROUPS else listed or "0"


def _without_groups(value: Any) -> Any:
    return to_number(value) if type(value) is str and "," in value and to_number(value) is not None else value


def _text(value: Any, column: Column, plan: Plan, redactor: Redactor) -> str:
    """With no whitelist, nobody has vetted the column, so its name may mark its values as credentials."""
    name = column.path_text
    text = inline(redactor.field(value) if plan.columns else redactor.data({name: value})[name])
    return plan.words.clip(text, _VALUE_CHARS) if to_number(value) is None else text
