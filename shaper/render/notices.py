"""The lines around a table: the label above it, and "nothing found" and "there is more" below."""

import re
import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from shaper.decoding.position import Position
from shaper.failures.advice import partial_line
from shaper.failures.failure import Verdict
from shaper.profile.fields import Column
from shaper.profile.plan import Plan
from shaper.render.draft import NO_LIMIT, POSITION, Draft, Extent, Notices, Table
from shaper.render.table import mark_as_data
from shaper.values.dates import format_moment, iso
from shaper.values.inline import escape, inline
from shaper.values.numbers import is_blank
from shaper.values.plain import plain
from shaper.wording.call import Call, arguments_text
from shaper.wording.words import Template, Words

ARGUMENT_CHARS = 200
_ROOM_FOR_ADVICE = 1500  # bytes; a smaller budget is better spent on rows, and on the call itself


def own_wording(template: Template | None, plan: Plan, call: Call, limit: int = NO_LIMIT, /, **own: str) -> str | None:
    """The profile's wording, filled in; or None where a placeholder has no value, so that the built-in is used."""
    if template is None:
        return None
    if not own.keys() >= set(template.names):
        limit = min(limit, ARGUMENT_CHARS)
        own = {name: escape(plan.words.clip(inline(value), limit)) for name, value in call.echo().items()} | own
    if template.names and not template.literals[0] and (first := template.names[0]) in own:
        own[first] = mark_as_data(own[first], plan.own_lines)
    return template.fill(own)


_MOST_COLUMNS_NAMED = 8
_NEEDS_NO_QUOTES = re.compile(r"(?!\d)\w+(?:\.(?!\d)\w+)*")


def reader_call(call: Call, arguments: Mapping[str, Any], **changes: Any) -> str:
    given = {name: value for name, value in {**arguments, **changes}.items() if value}
    return f"{call.reader}({arguments_text(given)})"


def quoted(name: str) -> str:
    """A name as SQL quotes it."""
    return '"' + name.replace('"', '""') + '"'


def sql_name(name: str) -> str:
    """A name as a model should write it in a query."""
    return name if _NEEDS_NO_QUOTES.fullmatch(name) else quoted(name)


def selecting(names: Iterable[str], source: str = "t") -> str:
    return f"select {', '.join(map(sql_name, list(dict.fromkeys(names))[:_MOST_COLUMNS_NAMED]))} from {source}"


def call_for_the_cut(draft: Draft, shortened: list[tuple[Column, int]], extent: Extent, call: Call) -> str:
    """The call that gives the cells that were shortened, or else the columns that were dropped or left out."""
    table, reader, skip = draft.table, draft.notices.reader or {}, draft.notices.position.skip
    source = f"({reader['sql']})" if "sql" in reader else "t"
    names = [column.name for column, _ in shortened] or [column.name for column in table.columns[extent.columns :]]
    # Of fields that nobody has chosen, there is no telling which one is needed.
    if not names or (table.is_automatic and not table.is_record and len(reader) == 1):
        return reader_call(call, reader, sql="select … from t", offset=0)
    rows = {row for _, row in shortened}
    if len(rows) > 1:
        return reader_call(call, reader, sql=selecting([table.columns[0].name, *names], source), offset=skip)
    if table.is_record:
        cells = {column.name: values[0] for column, values in zip(table.columns, table.values, strict=True)}
        if len(names) == 1 and isinstance(cells[names[0]], list) and "path" not in reader:
            return reader_call(call, reader, path=names[0], offset=0)
        return reader_call(call, reader, sql=selecting(names, source), offset=0)
    row = min(rows, default=0)
    if table.columns[0].name == POSITION and "sql" not in reader:  # the rows are not consecutive
        reader, before = {**reader, "search": ""}, table.values[0][row] - 1
    else:
        before = skip + row
    return reader_call(call, reader, sql=f"{selecting(names, source)} limit 1 offset {before}", offset=0)


def heading(verdict: Verdict, label_line: str, plan: Plan, call: Call) -> tuple[str, ...]:
    lines: tuple[str, ...] = (label_line,) if label_line else ()
    if verdict.is_write or verdict.outcome == "accepted":
        lines = (outcome_line(verdict, plan, call), *lines)
    if verdict.failure:
        lines = (*lines, partial_line(verdict.failure, plan.words))
    return tuple(map(call.redactor.wording, lines)) if call.redactor.secrets else lines


def label(plan: Plan, call: Call, as_of: Any = None) -> str:
    """The source and the time, which is `as_of` where the response has its own."""
    if plan.label is None:
        return ""
    if as_of is not None and not is_blank(as_of):
        stamp = format_moment(as_of := plain(as_of), plan.zone, date_only=False)
        when = stamp or plan.words.listing([inline(as_of)], 1, 40)
    elif call.now is not None:
        when = iso(call.now.astimezone(plan.zone or UTC) if call.now.tzinfo else call.now, "minutes")
    else:
        when, line = _by_the_clock(plan, time.time() // 60)
        if line:
            return line
    source = escape(plan.source)
    return own_wording(plan.label, plan, call, source=source, time=when) or f"[{source} · {when}]"


@lru_cache(maxsize=1024)
def _by_the_clock(plan: Plan, minute: float) -> tuple[str, str | None]:
    """The time, and the label of every call in that minute unless it names an argument."""
    when = iso(datetime.fromtimestamp(minute * 60, plan.zone or UTC), "minutes")
    return when, plan.label.fill({"source": escape(plan.source), "time": when}) if plan.label else None


def outcome_line(verdict: Verdict, plan: Plan, call: Call) -> str:
    """What is known of a write that did not fail, or of a read that the source has only accepted."""
    if verdict.outcome == "success":
        return own_wording(plan.done, plan, call) or plan.words("done")
    if verdict.outcome == "accepted":
        return plan.words("write_accepted" if verdict.is_write else "accepted")
    return plan.words("partly_done" if verdict.outcome == "partial" else "sent")


def empty_line(position: Position, plan: Plan, call: Call, limit: int) -> str:
    """Says that nothing was found, or only that this page has nothing where there may be others."""
    words = plan.words
    if position.skip or not position.is_whole:
        is_one_of_several = position.skip or position.is_later_page or position.source_has_more
        parts = [words("empty_page" if is_one_of_several else "no_rows"), *_source_facts(position, plan)]
        is_last = position.received and position.has_more is False and not position.caveat
        onward = _ending(position, plan) if is_last else _onward(position, plan, call, limit)
        return " ".join(filter(None, [*parts, *_cautions(position, plan, limit), onward]))
    if own := own_wording(plan.empty, plan, call, limit, shown="0", received=str(position.received), total="0"):
        return own
    asked = {name: value for name, value in call.echo().items() if not is_blank(value) and name != "all_pages"}
    if not asked:
        return f"{words('empty')} {words('try_other')}"
    text = words.clip(arguments_text(asked), min(limit, ARGUMENT_CHARS))
    return f"{words('empty_for', args=text)} {words('try_args')}"


def standing_out_line(table: Table, shown: int, words: Words) -> list[str]:
    rows = [f"#{row + 1} ({table.reasons[row]})" for row in table.positions[:shown] if row in table.reasons]
    return [words("standing_out", rows=", ".join(rows))] if rows else []


def more_line(draft: Draft, shown: int, in_turn: int, plan: Plan, call: Call, limit: int = NO_LIMIT) -> str:
    """Counts the rows and names the way to the rest. It is empty where the text holds every row that there is.

    Of the rows shown, `in_turn` follow one another from the page's start. The others are shown ahead of their turn.
    """
    notices, position = draft.notices, draft.notices.position
    reached = position.skip + in_turn
    is_cut = reached < notices.matched
    if not is_cut and not position.skip and position.is_whole:
        return ""
    count, facts = _count(notices, shown, plan)
    if (position.skip or position.start) and (remaining := _remaining(notices, reached)):
        facts += (plan.words("remaining", remaining=remaining),)
    if is_cut:
        onward = _rest_of_page(notices, reached, plan, call, limit)
        if draft.table.is_automatic and len(notices.reader or ()) == 1 and plan.about_bytes >= _ROOM_FOR_ADVICE:
            facts += (plan.words("held_rows" if position.is_whole else "held_part", count=notices.matched),)
    elif position.source_has_more or position.caveat:
        onward = _onward(position, plan, call, limit)
    else:
        return " ".join([count, *facts, _ending(position, plan)])

    cautions = _cautions(position, plan, limit) if position.caveat or position.all_pages_call else ()
    if plan.more and (own := _own_more(notices, shown, reached, plan, call, limit)):
        # A profile's wording may not hide the count, nor the way to the rest.
        counted = not {"shown", "remaining"}.isdisjoint(plan.more.names)
        parts = ["" if counted else count, own, *cautions, "" if "next" in plan.more.names else onward]
        return " ".join(filter(None, parts))
    return " ".join([count, *facts, *cautions, onward or plan.words("narrow")])


def _own_more(notices: Notices, shown: int, reached: int, plan: Plan, call: Call, limit: int) -> str | None:
    """The profile's wording for "there is more", if all that it names is known."""
    position = notices.position
    remaining = _remaining(notices, reached)
    counts = {"shown": shown, "received": position.received, "total": position.total, "remaining": remaining}
    known = {name: str(value) for name, value in counts.items() if value is not None}
    if position.cursor and reached >= notices.matched:
        known["next"] = _cursor(position.cursor, plan, call, limit)
    return own_wording(plan.more, plan, call, limit, **known)


def _ending(position: Position, plan: Plan) -> str:
    """Where the rows before this page were not counted, the source may have stopped short of its total."""
    return plan.words("last_offered" if position.is_short_of_total else "last_page")


def _cautions(position: Position, plan: Plan, limit: int) -> tuple[str, ...]:
    """Why there may be other rows, and the way to have them all at once, which a tight budget does without."""
    said = (plan.words.clip(position.caveat, limit),) if position.caveat else ()
    is_offered = position.all_pages_call and limit == NO_LIMIT
    return (*said, plan.words("all_pages", call=position.all_pages_call)) if is_offered else said


def _count(notices: Notices, shown: int, plan: Plan) -> tuple[str, tuple[str, ...]]:
    """The sentence that counts the rows, and what it leaves unsaid of the source."""
    position, matched, words = notices.position, notices.matched, plan.words
    if not position.finished:
        return words("of_at_least", shown=shown, received=matched), ()
    if matched < position.received:
        return words("of_matching", shown=shown, matched=matched), _source_facts(position, plan)
    if position.total is not None:
        return words("of_total", shown=shown, total=position.total), ()
    phrase = "of_received" if shown < matched else "one_of_unknown" if shown == 1 else "of_unknown"
    return words(phrase, shown=shown, received=matched), _source_facts(position, plan)


def _source_facts(position: Position, plan: Plan) -> tuple[str, ...]:
    if (position.total or 0) > position.received:
        return (plan.words("source_total", total=position.total),)
    return (plan.words("outruns_total" if position.outruns_total else "has_more"),) if position.source_has_more else ()


def _remaining(notices: Notices, reached: int) -> int | None:
    position = notices.position
    if position.caveat:
        return None
    if not position.source_has_more:
        return notices.matched - reached
    if position.total is None or position.start is None or notices.matched < position.received:
        return None
    return max(position.total - position.start - reached, 0) or None


def _rest_of_page(notices: Notices, reached: int, plan: Plan, call: Call, limit: int) -> str:
    """The call for the rows that were cut. Never the source's cursor, which would skip them."""
    resume = notices.position.resume_call
    rest = reader_call(call, notices.reader, offset=reached) if notices.reader else resume and resume(reached)
    return plan.words("call", call=plan.words.clip(rest, limit)) if rest else ""


def _onward(position: Position, plan: Plan, call: Call, limit: int) -> str:
    if position.next_call:
        return plan.words("call", call=plan.words.clip(position.next_call, limit))
    return plan.words("cursor", next=_cursor(position.cursor, plan, call, limit)) if position.cursor else ""


def _cursor(cursor: str, plan: Plan, call: Call, limit: int) -> str:
    return escape(plan.words.clip(call.redactor.link(cursor), limit))
