"""Keeping the rows of a result that was cut, for read_result. The caller of the stages does this, after them."""

import re
import secrets
from collections.abc import Awaitable
from typing import Any, Protocol

from msgspec.structs import asdict, replace

from shaper.failures.exceptions import log_exception
from shaper.pipeline.choose import values_beside
from shaper.pipeline.result import Result
from shaper.pipeline.shaped import Shaped, shown
from shaper.pipeline.waiting import Waiting, wait_for
from shaper.profile.columns import Nested
from shaper.profile.plan import Plan
from shaper.redaction.redactor import Redactor
from shaper.render.draft import Table
from shaper.render.fit import fit
from shaper.render.label import label
from shaper.values.plain import dump_json, plain
from shaper.wording.call import Call

# A handle names its tool and language, so that it can say what to repeat once the rows are gone.
HANDLE = re.compile(r"(?:(?P<tool>[\w-]{0,64})(?:\.(?P<language>ko))?:)?[0-9]{27}")
HELD_SETTINGS = ("language", "format", "max_rows", "max_chars", "max_bytes", "max_tokens", "tokenizer", "fold")


class Store(Protocol):
    """Keeps bytes for a while. Its methods may be async. Any exception from it is taken to mean that it is down."""

    def put(self, key: str, value: bytes, /) -> bool | Awaitable[bool]:
        """Returns whether the value was kept."""

    def get(self, key: str, /) -> bytes | Awaitable[bytes | None] | None: ...

    def take(self, key: str, /) -> bytes | Awaitable[bytes | None] | None:
        """Gets and removes in one step, so that only one caller ever has the value."""


def hold(shaped: Shaped, store: Store, plan: Plan, call: Call) -> Waiting[Result]:
    """Stores what a result cut, and returns it worded with its handle. If that fails, the result is as it was."""
    if not shaped.result.cut or shaped.draft is None:
        return shaped.result
    handle = _new_handle(plan, call)
    try:
        held = dump_json(_snapshot(shaped, shaped.draft.table, plan, call)).encode()
        if not (yield from wait_for(store.put, handle, held)):
            return shaped.result
    except Exception as error:
        log_exception(error, "holding a result", call.failure_redactor())
        return shaped.result
    draft = replace(shaped.draft, notices=replace(shaped.draft.notices, reader={"handle": handle}))
    return shown(fit(draft, plan, call), draft, shaped.page, shaped.reading, plan, call).result


def _new_handle(plan: Plan, call: Call) -> str:
    tool = re.sub(r"[^\w-]", "_", call.tool or plan.profile.name or "")[:64]
    prefix = ".".join(filter(None, [tool, "" if plan.profile.language == "en" else plan.profile.language]))
    return f"{prefix}:{secrets.randbelow(10**27):027}".lstrip(":")


def _snapshot(shaped: Shaped, table: Table, plan: Plan, call: Call) -> dict[str, Any]:
    page, redactor, failure = shaped.page, call.redactor, shaped.reading.verdict.failure
    settings = {key: getattr(plan.profile, key) for key in HELD_SETTINGS}
    if plan.template:
        settings["format"] = "markdown"
    rows = list(page.rows)
    if table.is_automatic:
        fields = {column.name: column.path_text for column in table.columns}
        rows = redactor.data(rows if isinstance(shaped.reading.reply.body, bytes | str) else plain(rows))
    else:
        columns = [*table.columns, *plan.extra_columns]
        fields = {column.name: dump_json(column.name) for column in columns}
        cells = [[_held_value(value, plan, redactor) for value in column.read(rows)] for column in columns]
        rows = [dict(zip(fields, row, strict=True)) for row in zip(*cells, strict=True)]
    cursor = page.position.cursor and redactor.link(page.position.cursor)
    return {
        "settings": settings,
        "label": redactor.wording(label(plan, call, page.as_of)),
        "fields": fields,
        "shown": {column.name: [column.max_chars, column.max_items] for column in table.columns},
        "rows": rows,
        "others": redactor.data(plain(values_beside(page))) if table.is_automatic else {},
        "partial": failure and failure.message,
        "position": asdict(replace(page.position, cursor=cursor, skip=0, resume_call=None)),
        "is_record": page.is_record,
        "is_automatic": table.is_automatic,
    }


def _held_value(value: Any, plan: Plan, redactor: Redactor) -> Any:
    if type(value) is str:
        return redactor.whitelisted(value)
    if value is None or type(value) is int:
        return value
    unsent = [plan.words("more_items", count=value.unsent)] if type(value) is Nested and value.unsent else []
    value = plain(value)
    return redactor.data(value + unsent if unsent else value) if type(value) in (list, dict) else value
