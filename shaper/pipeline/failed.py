"""The text of a call that gave no rows. With no whitelist, a verdict only adds lines to the body, which is shown."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document, declared_charset, decode_body, is_html, text_of_body
from shaper.decoding.reply import DECODED, MAX_BODY, Reply, check_limits
from shaper.errors import CallStopped
from shaper.failures.advice import MESSAGE_CHARS, partial_line
from shaper.failures.exceptions import is_from_data, log_bug
from shaper.failures.failure import SUCCESS, Failure, Verdict, failure_for
from shaper.failures.statements import holds_data
from shaper.paths.trails import keys_in, leaves
from shaper.pipeline.choose import cap, choose, notices_for
from shaper.pipeline.holding import display_settings
from shaper.pipeline.locate import locate
from shaper.pipeline.page import Page, Reading
from shaper.pipeline.result import Shaped, advised, shown, verdict_lines
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.redaction.forms import MASK
from shaper.redaction.redactor import NO_SECRETS
from shaper.render.draft import NO_LIMIT, Draft, Fitted
from shaper.render.fit import fit
from shaper.render.notices import empty_line, heading, label
from shaper.render.source_words import with_source_words
from shaper.values.inline import inline, scalar_text
from shaper.values.plain import SCALARS, LazyList, as_list, distinct, dump_json, key_text, plain, shallow
from shaper.values.richtext import to_text
from shaper.wording.call import Call


def write_failure(reading: Reading, plan: Plan, call: Call, repeats: int) -> Shaped:
    """The advice, around the body if that may be shown. `repeats` is how often in a row the tool has failed so."""
    failure = reading.verdict.failure
    assert failure
    # A profile's rules withhold whatever has not passed them, unless it is plainly no data.
    if plan.columns or (plan.require and not failure.http_status) or reading.reply.body is None:
        return advised(reading, plan, call, repeats)
    reading = _with_rows_read(reading)
    for attempt in (_as_text,) if failure.reason == "internal" else (_as_data, _as_text):
        try:
            if document := attempt(reading.reply, plan):
                return _around_the_body(document, reading, failure, plan, call, repeats)
        except Exception as error:
            if not (isinstance(error, RecursionError) or is_from_data(error, reading.reply.body)):
                log_bug(error, call.tool or plan.source, call.failure_redactor())
    return advised(reading, plan, call, repeats)


def write_without_rows(reading: Reading, plan: Plan, call: Call) -> Shaped | None:
    """With no whitelist, a body whose lists are empty. None where "No results" says all that there is to say."""
    verdict, position, words = reading.verdict, reading.page.position, plan.words
    if verdict.is_write or verdict.failure or position.skip or not position.is_whole:
        return None
    document = _as_data(reading.reply, plan) if verdict.nothing_found else Document(reading.page.data)
    if not document or not (document.data and type(document.data) in (dict, str)):
        return None
    if not plan.rows and holds_data(document.data):
        verdict, lines = Verdict("unconfirmed"), []
    elif verdict.nothing_found:
        lines = [empty_line(position, plan, call, NO_LIMIT)]
    elif verdict.outcome == "unconfirmed":
        lines = [f"{words('no_rows')} {words('check_its_words')}"]
    else:
        return None
    above = heading(verdict, label(plan, call, reading.page.as_of), plan, call)
    return _Body(document, replace(reading, verdict=verdict), plan, call).between(above, [*lines, *reading.page.notes])


def without_repeated_words(
    fitted: Fitted, draft: Draft, verdict: Verdict, plan: Plan, call: Call
) -> tuple[Fitted, Draft]:
    """A partial result whose line leaves out those of the source's words that the body shows too."""
    assert verdict.failure
    said, words = [verdict.failure.message, *verdict.failure.details], plan.words
    # Words that are shorter than the phrase that would stand in for them are cheaper to repeat.
    kept = [each for each in said if fitted.text.count(each) < 2 or len(each) <= len(words("rejected"))]
    if kept == said:
        return fitted, draft
    lines = {partial_line(verdict.failure, words): partial_line(failure_for("rejected", details=kept), words)}
    draft = replace(draft, heading=tuple(lines.get(line, line) for line in draft.heading))
    return fit(draft, plan, call), draft


def _around_the_body(
    document: Document, reading: Reading, failure: Failure, plan: Plan, call: Call, repeats: int
) -> Shaped:
    """The source's words are said once: in the body, or by the advice where the body is cut or has nothing else."""
    redactor = call.failure_redactor()
    # An error may echo the request, so it is masked as strictly as a log is. Other bodies are data.
    mask = redactor.wording if failure.reason == "internal" else redactor.message
    # One look at all the texts spares a look at each, where none has a credential.
    texts = "\n".join({text for trail, value in leaves(document.data) for text in (*keys_in(trail), _text(value))})
    data = document.data if mask(texts) == texts else _masked(document.data, cache(mask))
    values = [scalar_text(value).strip() for _, value in leaves(data) if value not in (None, "")]
    if _is_all_said(values, failure):
        return advised(reading, plan, call, repeats)
    body = _Body(replace(document, data=data), reading, plan, call)
    notice = [plan.words("masked")] if any(MASK in value for value in values) and data != document.data else []

    def written(said: Failure) -> Shaped:
        verdict = Verdict(reading.verdict.outcome, said, reading.verdict.is_write)
        above, below = verdict_lines(
            replace(reading, verdict=verdict), plan, call, repeats, MESSAGE_CHARS, has_body=True
        )
        shaped = body.between(above, [*notice, *below])
        has_room = all(line in shaped.result.text for line in (*above, *below))
        return shaped if has_room else advised(reading, plan, call, repeats)

    bare = _without_words_of([*values, inline(data)], failure)
    shaped = written(bare)
    is_lost = shaped.result.cut and failure.message not in shaped.result.text
    return written(dataclasses.replace(bare, message=failure.message)) if is_lost else shaped


def _is_all_said(values: list[str], failure: Failure) -> bool:
    """Whether the body is only one message, and perhaps its code, both of which the advice gives in full."""
    others = [value for value in values if value not in (failure.code, str(failure.http_status))]
    is_whole = len(failure.message) <= MESSAGE_CHARS and "\n" not in failure.message
    return not others or (len(others) == 1 and is_whole and _is_quoting(failure.message, others[0]))


def _without_words_of(values: list[str], failure: Failure) -> Failure:
    def is_own(text: str) -> bool:
        return not any(text in value or (_is_quoting(text, value) and value != "true") for value in values)

    message = failure.message if is_own(failure.message) else ""
    return dataclasses.replace(failure, message=message, details=list(filter(is_own, failure.details)), code=None)


def _is_quoting(text: str, value: str) -> bool:
    return text == value or text.endswith(f": {value}")


class _Body:
    """A whole body as data, whatever rows, filter or wording the profile has for a success."""

    def __init__(self, document: Document, reading: Reading, plan: Plan, call: Call) -> None:
        self._reading, self._plan, self._call = reading, _plan_for_a_body(plan), replace(call, want="")
        page = locate(document, DECODED, self._plan, self._call)
        if not isinstance(page, Page):
            raise page
        self._page, self._table = page, choose(cap(page, self._plan), page, self._plan, self._call)

    def between(self, above: Sequence[str], below: Sequence[str]) -> Shaped:
        page, plan, call = self._page, self._plan, self._call
        if page.is_text:  # nothing marks the end of a text, so shaper's own lines come first
            above, below = [*above, *below], []
        notices = notices_for(page, self._table, SUCCESS, plan, call)
        # As beside a write, its empty lists are not called "no results".
        notices = replace(notices, notes=tuple(dict.fromkeys((*notices.notes, *below))), is_write=True)
        draft = Draft(self._table, tuple(above), notices)
        if self._reading.around and not page.is_text:
            draft = with_source_words(draft, self._reading.around, page.data, plan, call)
        return shown(fit(draft, plan, call), draft, page, self._reading, plan)


@lru_cache(maxsize=256)
def _plan_for_a_body(plan: Plan) -> Plan:
    return Plan(Profile().model_copy(update=display_settings(plan)))


def _with_rows_read(reading: Reading) -> Reading:
    """An iterator can be read only once, and the text may be written again."""
    if not isinstance(rows := reading.reply.body, Iterator):
        return reading
    read = None
    with suppress(Exception):  # what it raises is the failure that is being told
        read = as_list(rows)
    return replace(reading, reply=replace(reading.reply, body=read))


def _as_data(reply: Reply, plan: Plan) -> Document | None:
    if not isinstance(reply.body, bytes | str):
        return Document(plain(_without_iterators(reply.body)))
    with suppress(CallStopped):
        check_limits(reply.body)
        document = decode_body(reply.body, plan.for_error_body, reply.headers)
        return None if document.around else Document(plain(document.data))
    return None


def _as_text(reply: Reply, plan: Plan) -> Document | None:
    """The body as one text. Data is masked first, while its keys can still show what is a credential."""
    with suppress(Exception):  # decoding may be where the bug is, and then the body's own text is left
        if (document := _as_data(reply, plan)) and type(document.data) is not str:
            return Document(dump_json(NO_SECRETS.data(document.data)), "text")
    body = reply.body
    if not isinstance(body, bytes | str) or len(body) > MAX_BODY:
        return None
    with suppress(CallStopped):
        text = body if isinstance(body, str) else text_of_body(body, declared_charset(plan, reply.headers))
        return Document(to_text(text) if is_html(text) else text, "text")
    return None


def _without_iterators(value: Any) -> Any:
    """What is left of an iterator that was read in part would pass for all of it."""
    value = shallow(value)
    if type(value) is dict:
        return {key: _without_iterators(item) for key, item in value.items()}
    if type(value) in (list, LazyList):
        return list(map(_without_iterators, value))
    return value if type(value) in SCALARS else "…[+?]"


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if type(value) is dict:
        keys = distinct(mask(key_text(key)) for key in value)
        return dict(zip(keys, (_masked(item, mask) for item in value.values()), strict=True))
    if type(value) is list:
        return [_masked(item, mask) for item in value]
    return value if (shown := mask(_text(value))) == _text(value) else shown


def _text(value: Any) -> str:
    return "" if value is None or type(value) is bool else scalar_text(value)
