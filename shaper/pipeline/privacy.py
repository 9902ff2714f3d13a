"""Taking out of a reply what the profile denies or masks. It comes before every stage, so that none can leak it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document, declared_charset, decode_body, text_of_body
from shaper.decoding.embedded import SurroundingText
from shaper.decoding.files import file_in
from shaper.decoding.reply import Redacted, Reply, check_limits
from shaper.errors import CallStopped
from shaper.failures.envelopes import find_error
from shaper.failures.exceptions import is_from_data, message_of
from shaper.failures.failure import Verdict
from shaper.failures.judge import judge_unshaped
from shaper.paths.path import compile_path
from shaper.paths.trails import keys_in, path_text, with_value_at
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.page import PolicyNote
from shaper.pipeline.rows import SCAN_LIMIT
from shaper.profile.plan import Plan
from shaper.redaction.personal import without_repeats
from shaper.redaction.privacy import Keys, Redaction
from shaper.values.plain import as_plain, plain, shallow
from shaper.wording.call import Call
from shaper.wording.words import Words

_MOST_NAMES = 10
_OPENING = 32  # characters, which leave room for an indent


def redacted(reply: Reply, plan: Plan, call: Call, *, is_error: bool = False) -> Reply:
    """The reply with a body of plain data or text, from which nothing that is withheld can be had again."""
    assert plan.privacy
    if reply.error and reply.status and reply.body is None:  # an SDK's error, whose message is read as its body
        reply = replace(reply, body=message_of(reply.error))
    redaction, body, document = Redaction(plan.privacy), reply.body, None
    is_error = is_error or (reply.status or 0) >= 300
    if not isinstance(body, bytes | str):
        body = _python_data(body, redaction, plan, call)
    elif not _is_clean(body, reply, plan):
        body, document = _decoded(reply, redaction, plan, is_error)
    if redaction.denied and (is_error or (type(body) is dict and find_error(body, plan.error))):
        body = without_repeats(body, redaction.denied_texts())
        document = document and replace(document, data=body)
    notes = tuple(map(PolicyNote, notes_on(redaction, plan.words, plan)))
    headers = {name: Redaction(plan.privacy).data(str(value)) for name, value in reply.headers.items()}
    return replace(reply, body=body, headers=headers, redacted=Redacted(reply.body, document, notes))


def judge_unredacted(error: Exception, reply: Reply, plan: Plan, call: Call) -> Verdict:
    if not (isinstance(error, RecursionError) or is_from_data(error, reply.body)):
        error = RuntimeError(type(error).__name__).with_traceback(error.__traceback__)  # its words may quote a value
    return judge_unshaped(error, reply, plan, call)


def _is_clean(body: bytes | str, reply: Reply, plan: Plan) -> bool:
    """Whether it is a file, or JSON that plainly has nothing to withhold, and so can be pruned as usual."""
    assert plan.privacy
    is_utf8 = isinstance(body, str) or (declared_charset(plan, reply.headers) or "utf-8").lower() == "utf-8"
    opening = body[:_OPENING] if isinstance(body, str) else body[:_OPENING].decode("latin-1")
    if is_utf8 and "".join(opening.split()).startswith(('{"', "[{")) and not plan.privacy.may_withhold(body):
        return True
    return file_in(body, reply.headers) is not None


def _decoded(reply: Reply, redaction: Redaction, plan: Plan, is_error: bool) -> tuple[Any, Document | None]:
    """The body as data, with its document; or else as text, in which the stages then find what is wrong."""
    body, document = reply.body, None
    try:
        check_limits(body)
        text = body if isinstance(body, str) else text_of_body(body, declared_charset(plan, reply.headers))
    except CallStopped:
        return body, None  # every stage refuses it likewise
    with suppress(Exception):
        document = decode_body(body, plan.for_error_body, reply.headers) if is_error else decode_whole(reply, plan)
    if document is None or (is_error and (document.around or isinstance(document.data, str))):
        shown = redaction.data(text)
        return body if shown is text else shown, None
    data = document.data if document.text is None else plain(document.data)
    data, notes, around = redaction.data([data, list(document.notes), list(document.around or ())])
    around = SurroundingText(*around) if around else None
    return data, Document(data, document.kind, None, tuple(notes), around=around, separator=document.separator)


def _python_data(body: Any, redaction: Redaction, plan: Plan, call: Call) -> Any:
    from shaper.inference.layout import stream_in

    data = shallow(body)
    if (trail := stream_in(data, ())) is None:
        return redaction.data(as_plain(data))
    # One row more than the stages will take, so that they know as before whether there were more.
    count = max(plan.max_rows, SCAN_LIMIT if call.needs_every_row or plan.query else 0) + 1
    rows, error, path = list[Any](), None, compile_path(path_text(trail))
    try:
        rows.extend(map(plain, islice(path.get(data), count)))
    except Exception as raised:
        error = raised
    data = redaction.data(plain(with_value_at(data, trail, rows)))
    return data if (rows := path.get(data)) is None else with_value_at(data, trail, _replayed(rows, error))


def _replayed(rows: list[Any], error: Exception | None) -> Iterator[Any]:
    yield from rows
    if error:
        raise error


def notes_on(redaction: Redaction, words: Words, plan: Plan | None = None) -> tuple[str, ...]:
    """The lines that say what was withheld. What the plan's whitelist leaves out anyway goes unsaid."""
    read = _keys_read(plan) if plan and (redaction.denied or redaction.masked) else None

    def matters(keys: Keys) -> bool:
        return read is None or not keys or any(trail[-1] in keys or keys[-1] in trail for trail in read)

    denied = list(dict.fromkeys(keys[-1] for keys in redaction.denied if matters(keys)))
    notes = [words("denied", names=words.listing(redaction.data(denied), _MOST_NAMES))] if denied else []
    return (*notes, words("personal")) if any(map(matters, redaction.masked)) else tuple(notes)


def _keys_read(plan: Plan) -> list[Keys] | None:
    """None where any key may be shown."""
    paths = [*plan.required, *filter(None, [plan.next, plan.total])]
    trails = [keys_in(trail) for column in plan.columns + plan.extra_columns for trail in column.reads]
    trails += [keys_in(trail) for path in paths for trail in path.reads]
    return trails if plan.columns and all(trails) and not (plan.column_names or plan.key) else None
