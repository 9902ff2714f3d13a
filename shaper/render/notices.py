"""The label, and the lines that say "nothing found" and "there is more"."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any

from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.redaction.forms import mask_secrets, mask_urls
from shaper.render.cells import NO_LIMIT, inline
from shaper.render.formats import mark_as_data
from shaper.values.dates import format_moment, iso
from shaper.values.escape import escape
from shaper.values.numbers import is_blank
from shaper.values.plain import plain
from shaper.wording.call import Call, arguments_text
from shaper.wording.words import Template

_ARGUMENT_CHARS = 200


def label(plan: Plan, call: Call, as_of: Any = None) -> str:
    if plan.label is None:
        return ""
    if not is_blank(as_of):
        stamp = format_moment(as_of := plain(as_of), plan.zone, date_only=False)
        when = stamp or plan.words.listing([inline(as_of)], 1, 40)
    elif call.now is None:
        when = _minute(int(time.time() // 60), plan.zone)
    else:
        when = iso(call.now.astimezone(plan.zone or UTC) if call.now.tzinfo else call.now, "minutes")
    return (
        _plain_label(plan.label, plan.source, when)
        or _filled(plan.label, plan, call, source=escape(plan.source), time=when)
        or f"[{escape(plan.source)} · {when}]"
    )


@lru_cache(maxsize=64)
def _minute(minute: int, zone: tzinfo | None) -> str:
    return iso(datetime.fromtimestamp(minute * 60, zone or UTC), "minutes")


@lru_cache(maxsize=1024)
def _plain_label(template: Template, source: str, when: str) -> str | None:
    return template.fill({"source": escape(source), "time": when})


def done_line(plan: Plan, call: Call) -> str:
    return _filled(plan.done, plan, call) or plan.words("done")


def empty_line(page: Page, plan: Plan, call: Call, limit: int) -> str:
    words = plan.words
    if page.skip or not page.is_whole:
        return " ".join(
            filter(None, [words("empty_page"), *_source_facts(page, plan), _onward(page, plan, call, limit)])
        )
    if own := _filled(plan.empty, plan, call, limit, shown="0", received=str(page.received), total="0"):
        return own
    asked = {name: value for name, value in call.echo().items() if not is_blank(value)}
    if not asked:
        return f"{words('empty')} {words('try_other')}"
    text = words.clip(arguments_text(asked), min(limit, _ARGUMENT_CHARS))
    return f"{words('empty_for', args=text)} {words('try_args')}"


def more_line(page: Page, shown: int, plan: Plan, call: Call, limit: int = NO_LIMIT) -> str:
    """Empty where the text holds every row that there is."""
    words, matched, total = plan.words, len(page.rows), page.total
    reached = page.skip + shown
    is_cut = reached < matched
    if not is_cut and not page.skip and page.is_whole:
        return ""
    facts: list[str] = []
    if not page.finished:
        count = words("of_at_least", shown=shown, received=matched)
    elif matched < page.received:
        count, facts = words("of_matching", shown=shown, matched=matched), _source_facts(page, plan)
    elif total is not None:
        count = words("of_total", shown=shown, total=total)
    else:
        phrase = "of_received" if shown < matched else "one_of_unknown" if shown == 1 else "of_unknown"
        count, facts = words(phrase, shown=shown, received=matched), _source_facts(page, plan)
    remaining = _remaining(page, reached)
    if remaining and (page.skip or page.position):
        facts.append(words("remaining", remaining=remaining))
    if not is_cut and not page.source_has_more:
        return " ".join([count, *facts, words("last_page")])

    onward = _rest_of_page(page, reached, plan, limit) if is_cut else _onward(page, plan, call, limit)
    if plan.more:
        counts = {"shown": shown, "received": page.received, "total": total, "remaining": remaining}
        known = {name: str(value) for name, value in counts.items() if value is not None}
        if page.cursor and not is_cut:
            known["next"] = _cursor(page.cursor, plan, call, limit)
        if own := _filled(plan.more, plan, call, limit, **known):
            # A profile's wording may not hide the count, nor the way to the rest.
            counted = not {"shown", "remaining"}.isdisjoint(plan.more.names)
            return " ".join(filter(None, ["" if counted else count, own, "" if "next" in plan.more.names else onward]))
    return " ".join([count, *facts, onward or words("narrow")])


def reader_call(arguments: Mapping[str, Any], **changes: Any) -> str:
    return f"read_result({arguments_text({name: value for name, value in {**arguments, **changes}.items() if value})})"


def _source_facts(page: Page, plan: Plan) -> list[str]:
    if (page.total or 0) > page.received:
        return [plan.words("source_total", total=page.total)]
    return [plan.words("has_more")] if page.source_has_more else []


def _remaining(page: Page, reached: int) -> int | None:
    if not page.source_has_more:
        return len(page.rows) - reached
    if page.total is None or page.position is None or len(page.rows) < page.received:
        return None
    return max(page.total - page.position - reached, 0) or None


def _rest_of_page(page: Page, reached: int, plan: Plan, limit: int) -> str:
    """Never the source's cursor, which would skip the rows that were cut here."""
    call = reader_call(page.reader, offset=reached) if page.reader else page.resume_call and page.resume_call(reached)
    return plan.words("call", call=plan.words.clip(call, limit)) if call else ""


def _onward(page: Page, plan: Plan, call: Call, limit: int) -> str:
    if page.next_call:
        return plan.words("call", call=plan.words.clip(page.next_call, limit))
    return plan.words("cursor", next=_cursor(page.cursor, plan, call, limit)) if page.cursor else ""


def public_cursor(cursor: str, call: Call) -> str:
    return mask_urls(mask_secrets(cursor, call.secrets), strict=True)


def _cursor(cursor: str, plan: Plan, call: Call, limit: int) -> str:
    return escape(plan.words.clip(public_cursor(cursor, call), limit))


def _filled(template: Template | None, plan: Plan, call: Call, limit: int = NO_LIMIT, /, **own: str) -> str | None:
    """None where a placeholder has no value, so that the built-in wording is used."""
    if template is None:
        return None
    if not own.keys() >= set(template.names):
        limit = min(limit, _ARGUMENT_CHARS)
        own = {name: escape(plan.words.clip(inline(value), limit)) for name, value in call.echo().items()} | own
    if template.names and not template.literals[0] and (first := template.names[0]) in own:
        own[first] = mark_as_data(own[first], plan.own_lines)
    return template.fill(own)
