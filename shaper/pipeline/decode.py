"""The first stage: a reply as data. It alone may try twice, and it runs none of the user's code."""

from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document, decode_body, undeclared_text
from shaper.decoding.embedded import data_in, json_in, open_items, open_strings
from shaper.decoding.pruning import Pruner
from shaper.decoding.reply import NO_HEADERS, Reply, check_limits
from shaper.failures.envelopes import envelope_way, find_error, sign_trails
from shaper.failures.writes import is_write, says_written
from shaper.paths.path import Path
from shaper.paths.trails import Trail
from shaper.pipeline.rows import absent_paths
from shaper.profile.plan import Plan
from shaper.values.plain import SCALARS, LazyList, shallow
from shaper.wording.call import Call

_NO_CONTENT = (201, 202, 204, 205)
_LISTS = frozenset({list, LazyList})
_ENVELOPE_DEPTH = 4
# With no path to go by, strings are opened only near the top of an envelope with few keys.
_BARE_ENVELOPE_DEPTH, _BARE_ENVELOPE_KEYS = 2, 4
_MOST_BLOCKS = 4
_OUTPUT_KEYS, _OUTPUT_LINES = 8, 10


def decode(reply: Reply, plan: Plan, call: Call) -> Document:
    """The data in a reply: only what the profile reads where that is a plain success, and otherwise all of it."""
    body = reply.body
    if type(body) is bytes or type(body) is str:
        check_limits(body)
        if not body and (is_write(reply, plan) or reply.status in _NO_CONTENT or reply.method == "HEAD"):
            return Document(None)
        if pruned := _pruned(body, reply, plan, call):
            return pruned
    document = decode_whole(reply, plan)
    if document.around and plan.columns and is_write(reply, plan) and reply.status not in _NO_CONTENT:
        # The record may be the one that was refused, so it is no evidence unless the words say that it was written.
        words = document.around.opening
        return document if not words or says_written(words) else Document(words, "text", document.text)
    return document


def decode_whole(reply: Reply, plan: Plan) -> Document:
    """All the data in a reply, with JSON in a string parsed where the rows are inside it."""
    if reply.redacted and reply.redacted.document:
        return reply.redacted.document
    body = reply.body
    is_text = type(body) in (bytes, str)
    if is_text and (table := _table_in(body, reply, plan)):
        return table
    document = decode_body(body, plan, reply.headers) if is_text else Document(shallow(body))
    data = document.data
    if type(data) is list and data and type(data[0]) is str:
        return _with_texts_opened(document, plan)
    if type(data) is not dict or (plan.rows and _leads_to_rows(plan.rows, data, plan)):
        return document
    if not document.around and (unwrapped := _with_table_opened(document, reply, plan)):
        return unwrapped
    if len(data) == 1 and not document.around and (unwrapped := _with_result_opened(document, plan)):
        return unwrapped
    if plan.rows or plan.columns:
        from shaper.inference.layout import infer_layout

        opened = open_strings(data, _ENVELOPE_DEPTH)
        is_needed = opened is not data and not _leads_to_rows(plan.rows or infer_layout(data, plan).rows, data, plan)
    else:
        opened = open_strings(data, _BARE_ENVELOPE_DEPTH) if len(data) <= _BARE_ENVELOPE_KEYS else data
        is_needed = opened is not data
    is_opened = is_needed and not find_error(data, plan.error)
    return Document(opened, text=document.text, around=document.around) if is_opened else document


def _table_in(body: bytes | str, reply: Reply, plan: Plan) -> Document | None:
    """A text that is a table or a page, as that. The reply to a write stays as it is: its words tell the outcome."""
    if is_write(reply, plan) or not (text := undeclared_text(body, plan, reply.headers)):
        return None
    from shaper.decoding.text_tables import page_in, table_in

    expects_data = plan.columns or plan.key_names or plan.profile.request  # and then a page is a login or an error
    return table_in(text, plan) or (None if expects_data else page_in(text, plan))


def _with_table_opened(document: Document, reply: Reply, plan: Plan) -> Document | None:
    """An object that only wraps a tool's output, as {"stdout": ..., "exit_code": 0} does, with that read."""
    data = document.data
    if plan.key_names or len(data) > _OUTPUT_KEYS or not SCALARS.issuperset(map(type, data.values())):
        return None
    key = max(data, key=lambda key: len(data[key]) if type(data[key]) is str else 0, default=None)
    is_output = type(text := data.get(key)) is str and (text.count("\n") >= _OUTPUT_LINES or len(text) > plan.max_bytes)
    table = _table_in(text, replace(reply, headers=NO_HEADERS), plan) if is_output else None
    return table and replace(table, data=data | {key: table.data}, kind=document.kind, text=document.text)


def _with_texts_opened(document: Document, plan: Plan) -> Document:
    """A list of strings may be a record a string, or a tool's few blocks of words and data."""
    texts = document.data
    if (opened := open_items(texts)) is not texts:
        return replace(document, data=opened)
    are_blocks = len(texts) <= _MOST_BLOCKS and all(type(text) is str for text in texts) and not document.around
    found = data_in("\n".join(texts), is_expected=bool(plan.columns or plan.rows)) if are_blocks else None
    return replace(document, data=found.data, around=found.around) if found else document


def _with_result_opened(document: Document, plan: Plan) -> Document | None:
    """An object that only wraps a tool's text, as {"result": ...} does, where that text has data among words."""
    [(key, text)] = document.data.items()
    is_a_value = type(text) is not str or any(path.exists(document.data) for path in plan.field_paths)
    found = None if is_a_value else data_in(text, is_expected=bool(plan.columns or plan.rows))
    if not found or not found.around or find_error(document.data, plan.error):
        return None
    return replace(document, data={key: found.data}, around=found.around)


def _leads_to_rows(path: Path | None, data: Any, plan: Plan) -> bool:
    """Whether the path finds a list, or a record with a wanted field. It uses up no iterator on its way."""
    found = shallow(path.before_wildcard(data)) if path else None
    if type(found) is dict and plan.field_paths and path and path.keys is not None and not plan.key:
        return any(field.exists(found) for field in plan.field_paths)
    if type(found) is list and found and type(found[0]) is str:
        return json_in(found[0]) is None
    return found is not None and type(found) is not str


def _pruned(body: bytes | str, reply: Reply, plan: Plan, call: Call) -> Document | None:
    """A document that gives the same text as the whole one. Anything that needs explaining needs every key."""
    if not (plan.rows and plan.is_prunable) or is_write(reply, plan):
        return None
    pruner, way = _pruner(plan)
    document = pruner.decode(body, plan, reply.headers, every_row=call.needs_every_row)
    if not document or find_error(document.data, plan.error, way):
        return None
    found = shallow(plan.rows.get(document.data))
    first = found[:1] if type(found) in _LISTS else [found] if type(found) is dict and found else None
    if not first or absent_paths(first, plan):
        return None
    if type(found) in _LISTS and type(first[0]) not in SCALARS:  # a lone value costs no more to build than to defer
        pruner.note_rows(len(found), len(body))
    return Document(document.data, document.kind, document.text, rows=found, around=document.around)


@lru_cache(maxsize=1024)
def _pruner(plan: Plan) -> tuple[Pruner, Trail]:
    """The plan's pruner, and the way to its rows."""
    way = envelope_way(plan.rows)
    return Pruner(plan, sign_trails(way)), way
