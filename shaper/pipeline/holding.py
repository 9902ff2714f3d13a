"""Keeping a result for read_result. The caller of the stages does this, after them."""

from collections.abc import Awaitable
from typing import Protocol

from msgspec.structs import replace

from shaper.failures.exceptions import log_exception
from shaper.pipeline.held_result import encode, new_handle
from shaper.pipeline.page import Page
from shaper.pipeline.result import Result
from shaper.pipeline.shaped import Shaped, shown
from shaper.pipeline.snapshot import snapshot
from shaper.pipeline.waiting import Waiting, wait_for
from shaper.profile.plan import Plan
from shaper.render.fit import fit
from shaper.render.hints import reader_call, selecting
from shaper.wording.call import Call

_MOST_EXTRAS_NAMED = 20


class Store(Protocol):
    """Keeps bytes for a while. Its methods may be async. Any exception from it is taken to mean that it is down."""

    def put(self, key: str, value: bytes, /) -> bool | Awaitable[bool]:
        """Returns whether the value was kept."""

    def get(self, key: str, /) -> bytes | Awaitable[bytes | None] | None: ...

    def take(self, key: str, /) -> bytes | Awaitable[bytes | None] | None:
        """Gets and removes in one step, so that only one caller ever has the value."""


def hold(shaped: Shaped, store: Store, plan: Plan, call: Call) -> Waiting[Result]:
    """Stores a result that has more to give, and returns it worded with its handle; or as it was, if that fails."""
    is_page_of_a_tool = shaped.page.position.resume_call is not None
    has_more_to_give = shaped.result.cut or (shaped.result.shown and (plan.extra_columns or is_page_of_a_tool))
    if not has_more_to_give or shaped.draft is None:
        return shaped.result
    handle = new_handle(call.tool or plan.profile.name or "", plan.profile.language)
    try:
        if not (yield from wait_for(store.put, handle, encode(snapshot(shaped, shaped.draft.table, plan, call)))):
            return shaped.result
    except Exception as error:
        log_exception(error, "holding a result", call.failure_redactor())
        return shaped.result
    reader, notices = {"handle": handle}, shaped.draft.notices
    notes = (*notices.notes, *_offer(shaped, reader, plan, call), *_which_table(shaped.page, plan))
    draft = replace(shaped.draft, notices=replace(notices, notes=notes, reader=reader))
    return shown(fit(draft, plan, call), draft, shaped.page, shaped.reading, plan).result


def _offer(shaped: Shaped, reader: dict[str, str], plan: Plan, call: Call) -> list[str]:
    """The line that offers the extra fields, or that gives the handle where no notice of a cut will."""
    if extras := [column.name for column in plan.extra_columns]:
        query = selecting([*(column.name for column in plan.columns[:1]), *extras])
        names = plan.words.listing(extras, _MOST_EXTRAS_NAMED)
        return [plan.words("extra_fields", names=names, call=reader_call(call, reader, sql=query))]
    return [] if shaped.result.cut else [plan.words("held", call=reader_call(call, reader, sql="select … from t"))]


def _which_table(page: Page, plan: Plan) -> list[str]:
    """Where a response has several tables, the line that says how a query names them."""
    tables = [table for table in page.outline.tables if table.rows] if page.outline else []
    return [plan.words("which_table", name=plan.words.listing([tables[0].name], 1))] if len(tables) > 1 else []
