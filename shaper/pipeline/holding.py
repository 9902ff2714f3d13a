"""Keeping the rows of a result that was cut, for read_result."""

import re
import secrets
from typing import Any

from shaper.failures.exceptions import log_exception
from shaper.pipeline.page import Page
from shaper.profile.columns import Nested
from shaper.profile.plan import Plan
from shaper.redaction.forms import mask_secrets, mask_structure, mask_urls
from shaper.render.notices import label, public_cursor
from shaper.values.plain import dump_json, plain
from shaper.wording.call import Call

# A handle names its tool and language, so that it can say what to repeat once the rows are gone.
HANDLE = re.compile(r"(?:(?P<tool>[\w-]{0,64})(?:\.(?P<language>ko))?:)?[0-9]{27}")
HELD_SETTINGS = (
    "language",
    "format",
    "max_rows",
    "max_chars",
    "max_bytes",
    "max_tokens",
    "tokenizer",
    "fold",
)


def hold(page: Page, plan: Plan, call: Call) -> str | None:
    """Stores the page as JSON and returns its handle, or None if the store will not have it."""
    assert call.store
    tool = re.sub(r"[^\w-]", "_", call.tool or plan.profile.name or "")[:64]
    handle = ".".join(filter(None, [tool, "" if plan.profile.language == "en" else plan.profile.language]))
    handle = f"{handle}:{secrets.randbelow(10**27):027}".lstrip(":")
    held = dump_json(_snapshot(page, plan, call))
    try:
        return handle if call.store.put(handle, held.encode()) else None
    except Exception as error:
        log_exception(error, "the store", call.hidden())
        return None


def _snapshot(page: Page, plan: Plan, call: Call) -> dict[str, Any]:
    settings = {key: getattr(plan.profile, key) for key in HELD_SETTINGS}
    if plan.template:
        settings["format"] = "markdown"
    rows = list(page.rows)
    if page.is_automatic:
        fields = {column.name: column.path_text for column in page.columns}
        rows = mask_structure(rows if isinstance(call.response, bytes | str) else plain(rows))
    else:
        columns = [*page.columns, *plan.extra_columns]
        fields = {column.name: dump_json(column.name) for column in columns}
        cells = [[_held_value(value, plan) for value in column.read(rows)] for column in columns]
        rows = [dict(zip(fields, row, strict=True)) for row in zip(*cells, strict=True)]
    others = mask_structure(plain(page.others or {}))
    return {
        "settings": settings,
        "label": mask_secrets(label(plan, call, page.as_of), call.secrets),
        "fields": fields,
        "shown": {column.name: [column.max_chars, column.max_items] for column in page.columns},
        "rows": _without(rows, call),
        "others": _without(others, call),
        "cursor": page.cursor and public_cursor(page.cursor, call),
        "partial": page.partial and page.partial.message,
        "page": {
            key: getattr(page, key)
            for key in (
                "received",
                "total",
                "has_more",
                "finished",
                "position",
                "is_later_page",
                "next_call",
                "is_record",
                "is_automatic",
            )
        },
    }


def _held_value(value: Any, plan: Plan) -> Any:
    if type(value) is str:
        return mask_urls(value)
    if value is None or type(value) is int:
        return value
    unsent = [plan.words("more_items", count=value.unsent)] if type(value) is Nested and value.unsent else []
    value = plain(value)
    return mask_structure(value + unsent if unsent else value) if type(value) in (list, dict) else value


def _without(value: Any, call: Call) -> Any:
    """Plain data without the call's own secrets, should the source have echoed them."""
    if not call.secrets:
        return value
    if isinstance(value, dict):
        return {key: _without(item, call) for key, item in value.items()}
    if type(value) is list:
        return [_without(item, call) for item in value]
    return mask_secrets(value, call.secrets) if type(value) is str else value
