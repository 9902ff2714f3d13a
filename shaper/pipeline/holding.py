"""Keeping a result for read_result: all of it that a model may read, and no credential.

The caller of the stages does this, after them.
"""

from collections.abc import Awaitable, Iterable
from typing import Any, Protocol

from msgspec import Raw
from msgspec.structs import asdict, replace

from shaper.callers import callers_key
from shaper.errors import CallStopped, ProfileCodeError
from shaper.failures.exceptions import is_from_data, log_bug, log_exception
from shaper.paths.path import compile_path
from shaper.paths.trails import Wildcard, path_text
from shaper.pipeline.held_result import HTML_PATH, VERSION, Held, Shown, encode, new_handle
from shaper.pipeline.page import Page, PolicyNote
from shaper.pipeline.result import Result, Shaped, shown
from shaper.pipeline.waiting import Waiting, wait_for
from shaper.profile.fields import Column, Nested
from shaper.profile.plan import Plan
from shaper.redaction.redactor import Redactor
from shaper.render.draft import Table
from shaper.render.fit import fit
from shaper.render.images import names_an_image
from shaper.render.notices import label, reader_call, selecting
from shaper.render.source_words import quoted_words
from shaper.values.plain import FRACTIONS, SCALARS, plain
from shaper.wording.call import Call

_BUDGET_KEYS = {"max_rows", "max_chars", "whole_up_to", "max_bytes", "max_tokens", "tokenizer"}
_DISPLAY_KEYS = _BUDGET_KEYS | {"language", "format", "fold", "timezone"}
_ALWAYS_PLAIN = SCALARS - FRACTIONS  # a fraction may be NaN


def display_settings(plan: Plan) -> dict[str, Any]:
    """The keys that a profile sets on how rows are shown, which suit any other rows too. A template does not."""
    keys = _DISPLAY_KEYS & plan.profile.model_fields_set
    return {key: getattr(plan.profile, key) for key in sorted(keys - {"format"} if plan.template else keys)}


def snapshot(shaped: Shaped, table: Table, plan: Plan, call: Call) -> Held:
    page, redactor, failure = shaped.page, call.redactor, shaped.reading.verdict.failure
    cursor = page.position.cursor and redactor.link(page.position.cursor)
    columns = table.own_columns
    held = Held(
        VERSION,
        display_settings(plan),
        redactor.wording(label(plan, call, page.as_of)),
        asdict(replace(page.position, cursor=cursor, skip=0, resume_call=None)),
        {column.name: Shown(column.path_text, column.max_chars, column.max_items) for column in columns},
        page.is_record,
        partial=failure.message if failure and shaped.reading.verdict.outcome == "partial" else None,
        around=quoted_words(around, page.data, plan, call) if (around := shaped.reading.around) else ((), ()),
        separator=page.separator,
    )
    if plan.privacy:  # every answer repeats these, since a condition on a masked or denied value finds nothing
        notes = [str(note) for note in page.notes if type(note) is PolicyNote]
        key = plan.privacy.number_of("") if plan.words("personal") in notes else None
        held = replace(held, around=(held.around[0], (*held.around[1], *notes)), mask_key=key)
    if plan.columns:
        own = [column for column in columns if column not in plan.extra_columns]  # a want may have shown some of those
        return _with_whitelisted_rows(held, list(page.rows), [*own, *plan.extra_columns], redactor.numbering())
    return _with_response(held, page, plan, redactor.numbering())


def _with_whitelisted_rows(held: Held, rows: list[Any], columns: list[Column], redactor: Redactor) -> Held:
    names, cells = [column.name for column in columns], [column.compared(rows) for column in columns]
    unsent = {
        column.name: {row: value.unsent for row, value in enumerate(values) if type(value) is Nested and value.unsent}
        for column, values in zip(columns, cells, strict=True)
        if column.inner
    }

    def encoded(cells: Iterable[Iterable[Any]]) -> bytes:
        return encode([dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)])

    cells = [values if _ALWAYS_PLAIN.issuperset(map(type, values)) else plain(values) for values in cells]
    if redactor.may_mask((json := encoded(cells)).decode()):
        json = encoded(
            [redactor.field(value, is_nested=bool(column.inner)) for value in values]
            for column, values in zip(columns, cells, strict=True)
        )
    whitelist = {column.name: column.path_text for column in columns}
    unsent = {name: counts for name, counts in unsent.items() if counts}
    return replace(held, rows=Raw(json), whitelist=whitelist, unsent=unsent)


def _with_response(held: Held, page: Page, plan: Plan, redactor: Redactor) -> Held:
    """The whole response; and the rows too where they cannot be found in it again."""
    if page.html:
        held = replace(held, html=Raw(encode(redactor.unvetted(page.html))))
    if page.is_text:
        return replace(held, response=Raw(encode(redactor.unvetted(page.rows[:1][0]["text"]))))
    data = _masked(page, plan, redactor) if page.is_masked else page.data
    held = replace(held, response=Raw(page.json or encode(data)))
    if not page.outline or (page.outline.is_record and not plan.query):
        return held
    name = page.outline.main.name if page.outline.main else ""
    if not plan.query and (steps := _steps_to_the_rows(page, data)) is not None:
        return replace(held, table=name, rows_at=steps)
    if not (plan.query or plan.rows):
        return replace(held, table=name)
    return replace(held, table=name, rows=Raw(encode(redactor.data(list(page.rows)))))


def _steps_to_the_rows(page: Page, masked: Any) -> tuple[str | int, ...] | None:
    """None unless the rows are a list of the response, just as it is there."""
    assert page.outline
    trail = page.outline.tables[0].trail
    steps = tuple(step for step in trail if not isinstance(step, Wildcard))
    path = compile_path(path_text(steps))
    is_there = path.get(page.data) is page.rows and type(path.get(masked)) is list  # a key may have been masked
    return steps if steps == trail and is_there else None


def _masked(page: Page, plan: Plan, redactor: Redactor) -> Any:
    from shaper.redaction.positional import without_credentials

    return without_credentials(page.data, encode(page.data), page.rows if plan.column_names else (), redactor)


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
    tables = shaped.page.outline.tables if shaped.page.outline else ()
    longest = max([shaped.result.shown, *(len(table.rows) for table in tables)])
    is_too_long_to_add_up = longest > plan.max_rows  # so a model needs a query, though it has every row
    has_more_to_give = shaped.result.shown and (plan.extra_columns or is_too_long_to_add_up or is_one_of_pages(shaped))
    has_unshown_parts = shaped.page.html or names_an_image(shaped.result.text, plan.words)
    if not (shaped.result.cut or has_more_to_give or has_unshown_parts) or shaped.draft is None:
        return shaped.result
    try:
        handle = handle_for(plan, call)
        if not (yield from keep(snapshot(shaped, shaped.draft.table, plan, call), handle, store, call)):
            return shaped.result
        reader, notices = {"handle": handle}, shaped.draft.notices
        notes = (*notices.notes, *_offer(shaped, reader, plan, call), *_which_table(shaped.page, plan))
        draft = replace(shaped.draft, notices=replace(notices, notes=notes, reader=reader))
        return shown(fit(draft, plan, call), draft, shaped.page, shaped.reading, plan).result
    except Exception as error:
        log_fault(error, shaped, plan, call)
        return shaped.result


def is_one_of_pages(shaped: Shaped) -> bool:
    """Whether a query may join these rows with those of the tool's other pages."""
    page, position = shaped.page, shaped.page.position
    has_others = position.resume_call is not None or not position.is_whole
    return bool(shaped.result.shown) and has_others and not (page.is_text or page.is_record)


def handle_for(plan: Plan, call: Call) -> str:
    return new_handle(call.tool or plan.profile.name or "", plan.profile.language)


def keep(held: Held, handle: str, store: Store, call: Call) -> Waiting[bool]:
    stored = encode(held)
    try:
        return bool((yield from wait_for(store.put, callers_key(handle), stored)))
    except Exception as error:
        log_exception(error, "holding a result", call.failure_redactor())
        return False


def log_fault(error: Exception, shaped: Shaped, plan: Plan, call: Call) -> None:
    """Rows that the text did not show may fail in the user's own code. Anything else is shaper's bug."""
    is_foreign = isinstance(error, CallStopped | ProfileCodeError | RecursionError)
    log = log_exception if is_foreign or is_from_data(error, shaped.reading.reply.body) else log_bug
    log(error, call.tool or plan.source, call.failure_redactor().also_private(filter(None, [call.want])))


def _offer(shaped: Shaped, reader: dict[str, str], plan: Plan, call: Call) -> list[str]:
    """The line that offers the extra fields, or that gives the handle where no notice of a cut will."""
    if extras := [column.name for column in plan.extra_columns if column.name not in shaped.result.fields]:
        query = selecting([*(column.name for column in plan.columns[:1]), *extras])
        names = plan.words.listing(extras, _MOST_EXTRAS_NAMED)
        return [plan.words("extra_fields", names=names, call=reader_call(call, reader, sql=query))]
    if shaped.page.html:  # a text that is cut offers its own call
        call_or_path = reader_call(call, reader, path=HTML_PATH) if not shaped.result.cut else f'path="{HTML_PATH}"'
        return [plan.words("html_held", call=call_or_path)]
    return [] if shaped.result.cut else [plan.words("held", call=reader_call(call, reader, sql="select … from t"))]


def _which_table(page: Page, plan: Plan) -> list[str]:
    """Where a response has several tables, the line that says how a query names them."""
    tables = [table for table in page.outline.tables if table.rows] if page.outline else []
    return [plan.words("which_table", name=plan.words.listing([tables[0].name], 1))] if len(tables) > 1 else []
