"""The lines that say "nothing found" and "there is more"."""

from shaper.inference.position import Position
from shaper.profile.plan import Plan
from shaper.render.budget import NO_LIMIT
from shaper.render.draft import Notices
from shaper.render.hints import reader_call
from shaper.render.own_wording import ARGUMENT_CHARS, own_wording
from shaper.values.escape import escape
from shaper.values.numbers import is_blank
from shaper.wording.call import Call, arguments_text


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


def more_line(notices: Notices, shown: int, plan: Plan, call: Call, limit: int = NO_LIMIT) -> str:
    """Counts the rows and names the way to the rest. It is empty where the text holds every row that there is."""
    position = notices.position
    reached = position.skip + shown
    is_cut = reached < notices.matched
    if not is_cut and not position.skip and position.is_whole:
        return ""
    count, facts = _count(notices, shown, plan)
    if (position.skip or position.start) and (remaining := _remaining(notices, reached)):
        facts += (plan.words("remaining", remaining=remaining),)
    if is_cut:
        onward = _rest_of_page(notices, reached, plan, call, limit)
    elif position.source_has_more or position.caveat:
        onward = _onward(position, plan, call, limit)
    else:
        return " ".join([count, *facts, _ending(position, plan)])

    cautions = _cautions(position, plan, limit) if position.caveat or position.all_pages_call else ()
    if plan.more and (own := _own_more(notices, shown, plan, call, limit)):
        # A profile's wording may not hide the count, nor the way to the rest.
        counted = not {"shown", "remaining"}.isdisjoint(plan.more.names)
        parts = ["" if counted else count, own, *cautions, "" if "next" in plan.more.names else onward]
        return " ".join(filter(None, parts))
    return " ".join([count, *facts, *cautions, onward or plan.words("narrow")])


def _own_more(notices: Notices, shown: int, plan: Plan, call: Call, limit: int) -> str | None:
    """The profile's wording for "there is more", if all that it names is known."""
    position = notices.position
    reached = position.skip + shown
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
