"""Checking a profile's rules on all the rows received, then filtering, ordering and summing them up."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress
from typing import Any, TypeVar

from msgspec.structs import replace

from shaper.errors import CallStopped, call_profile_code
from shaper.paths.path import compile_path
from shaper.pipeline.page import NO_ROWS, Page
from shaper.profile.fields import Column
from shaper.profile.model import Rule
from shaper.profile.plan import Plan
from shaper.profile.query import Aggregate, Query
from shaper.redaction.redactor import Redactor
from shaper.values.compare import Incomparable, by_measure, extreme, order, total, totals
from shaper.values.inline import escape, escape_json, inline
from shaper.values.numbers import is_blank, number_text, to_number, with_decimal_points
from shaper.values.plain import Rows, dump_json, plain
from shaper.values.quantities import quantity_text
from shaper.wording.call import Call
from shaper.wording.words import Words

_GROUPS = 10
_VALUE_CHARS = 60
_SUMMARY_CHARS = 2000
_CULPRIT_CHARS = 60

T = TypeVar("T")


def select(page: Page, plan: Plan, call: Call) -> Page:
    """The page once its rules have held, with its rows filtered and sorted, and notes that say so."""
    if not (plan.query or plan.require or page.separator == ";") or page is NO_ROWS or page.is_text:
        return page
    compared = page.rows
    if page.separator == ";":
        page, compared = _with_numbers_read(page, plan)
    check_rules(plan.require, compared if page.separator else page.data, compared, plan.words)
    return _queried(page, compared, plan.query, plan, call.redactor) if plan.query and page.rows else page


def _with_numbers_read(page: Page, plan: Plan) -> tuple[Page, Rows]:
    """A semicolon CSV's page, and its rows as they are compared. Only a cell that a field converts is respelt."""
    converted = [str(trail[0]) for column in plan.columns if column.is_numeric for trail in column.reads if trail]
    if not (converted or plan.query or plan.require):
        return page, page.rows
    rows = list(page.rows)
    compared = with_decimal_points(rows)
    rows = [row | {key: each[key] for key in converted if key in row} for row, each in zip(rows, compared, strict=True)]
    return replace(page, rows=rows), compared


def _queried(page: Page, compared: Rows, query: Query, plan: Plan, redactor: Redactor) -> Page:
    rows, notes, words = list(page.rows), list(page.notes), plan.words
    values = rows if compared is page.rows else list(compared)  # a lazy list builds its rows anew on each pass
    kept = list(range(len(rows)))

    def answer(place: str, work: Callable[[list[Any]], T]) -> T:
        try:
            return work([values[index] for index in kept])
        except Incomparable as error:
            raise _explained(error, place, work, {index: values[index] for index in kept}, plan, redactor) from None

    if query.passes:
        kept = list(compress(kept, answer(f"where {plan.profile.where}", query.passes)))
        if removed := len(rows) - len(kept):
            notes.append(words("filtered", removed=removed, received=len(rows)))
    for key in reversed(query.sort):
        kept = [kept[place] for place in answer(f"sort {key.column.name}", key.ranks)]
    shown = [rows[index] for index in kept]
    if query.sort and kept and not page.position.is_whole:
        notes.append(words("sorted_page", received=page.position.received))
    if query.summary and kept:
        watching = redactor.watching()
        parts = "; ".join(
            f"{each} = {answer(str(each), partial(aggregate, each, shown, plan, watching))}" for each in query.summary
        )
        phrase = "summary" if len(kept) == len(rows) else "summary_matching"
        phrase += "" if page.position.is_whole else "_page"
        notes.append(
            words(phrase, count=len(kept), received=len(rows), parts=escape(words.clip(parts, _SUMMARY_CHARS)))
        )
        notes += [words("masked")] if watching.has_masked else []
    return replace(page, rows=shown, notes=tuple(notes))


def _explained(
    error: Incomparable,
    place: str,
    work: Callable[[list[Any]], object],
    rows: dict[int, Any],
    plan: Plan,
    redactor: Redactor,
) -> Incomparable:
    """The error with the number of the first row that fails by itself, and with those values that may be shown."""
    failing = next((index for index, row in rows.items() if _fails(work, row)), None)
    if failing is not None:
        place = plan.words("in_row", place=place, row=failing + 1)
    culprits = plain(list(error.culprits))
    visible = [part for row in rows.values() for part in _parts(_visible(row, plan, redactor)) if part in culprits]
    texts = [plan.words.clip(escape_json(dump_json(each)), _CULPRIT_CHARS) for each in culprits if each in visible]
    return error.at(place, f": {', '.join(texts)}" if texts else "")


def _fails(work: Callable[[list[Any]], object], row: Any) -> bool:
    try:
        work([row])
    except Incomparable:
        return True
    return False


def _visible(row: Any, plan: Plan, redactor: Redactor) -> Any:
    """What a model may read of a row."""
    columns = [column for column in plan.columns + plan.extra_columns if column.path]
    return redactor.data(plain([column.compared([row])[0] for column in columns] if plan.columns else row))


def _parts(value: Any) -> Iterator[Any]:
    yield value
    for item in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from _parts(item)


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
