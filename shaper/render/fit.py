"""A draft's heading, table and notices, put together within the budget."""

from collections.abc import Callable

from msgspec.structs import replace

from shaper.profile.plan import Plan
from shaper.redaction.forms import MASK
from shaper.render.budget import NO_LIMIT, fit_lines, largest_fitting
from shaper.render.cells import MaskedCells
from shaper.render.draft import Draft, Extent, Fitted
from shaper.render.hints import call_for_the_cut
from shaper.render.notices import empty_line, more_line
from shaper.render.table import write_table
from shaper.wording.call import Call

_LEAST_CHARS = 12
_READABLE_CHARS = 60


def fit(draft: Draft, plan: Plan, call: Call) -> Fitted:
    """Writes the draft. To fit, it drops whole rows, down to one; then clips prose; then identifiers; then fields."""
    table, call = draft.table, replace(call, redactor=call.redactor.watching())
    if table.is_text:
        from shaper.render.long_text import fit_text

        return fit_text(draft, plan, call)
    rows, width = table.length, len(table.columns)
    if not rows:
        return Fitted(fit_lines(lambda limit: _empty(draft, plan, call, limit), NO_LIMIT, plan))
    masked: MaskedCells = {}
    whole = _write(draft, Extent(rows, width), masked, plan, call)
    return whole if plan.fits(whole.text) else _shrink(draft, masked, plan, call)


def _shrink(draft: Draft, masked: MaskedCells, plan: Plan, call: Call) -> Fitted:
    rows, width = draft.table.length, len(draft.table.columns)

    def largest(low: int, high: int, extent: Callable[[int], Extent]) -> Fitted | None:
        size = largest_fitting(low, high, lambda size: _write(draft, extent(size), masked, plan, call).text, plan)
        return None if size is None else _write(draft, extent(size), masked, plan, call)

    return (
        largest(1, rows - 1, lambda size: Extent(size, width))
        or largest(_LEAST_CHARS, plan.max_bytes, lambda size: Extent(1, width, size))
        or largest(_LEAST_CHARS, plan.max_bytes, lambda size: Extent(1, width, size, spares_identifiers=False))
        or largest(1, width - 1, lambda size: Extent(1, size, _READABLE_CHARS))
        or largest(1, width, lambda size: Extent(1, size, _LEAST_CHARS, spares_identifiers=False))
        or Fitted(fit_lines(lambda limit: _without_rows(draft, plan, call, limit), NO_LIMIT, plan), is_cut=True)
    )


def _write(draft: Draft, extent: Extent, masked: MaskedCells, plan: Plan, call: Call) -> Fitted:
    table, notices, words = draft.table, draft.notices, plan.words
    body, shortened = write_table(table, extent, masked, plan, call.redactor)
    before, notes, dropped = table.before, notices.notes, len(table.columns) - extent.columns
    if table.if_shrunk and extent.rows < table.length:
        before, notes = (tuple(filter(None, map(table.if_shrunk.get, lines, lines))) for lines in (before, notes))
    if call.redactor.masks:
        notes += _masked(body, notes, plan)
    if dropped:
        notes += (words("columns_cut", count=dropped),)
    fields_cut = bool(shortened or dropped or table.leaves_out)
    in_turn = min(extent.rows, table.length - table.standing_out) if table.standing_out else extent.rows
    rows_cut = notices.position.skip + in_turn < notices.matched
    if notices.reader and fields_cut and (shortened or dropped or not rows_cut):  # else the "more" line has the handle
        notes += (words("read_whole", call=call_for_the_cut(draft, shortened, extent, call)),)
    if rows_cut and table.is_automatic and notices.reader and len(notices.reader) == 1:
        notes += (words("held_rows", count=notices.matched, reader=call.reader),)
    limit = NO_LIMIT
    if not extent.spares_identifiers:
        limit = max(extent.chars, _READABLE_CHARS)
        notes = tuple(words.clip(note, limit) for note in notes)
    is_told = table.tells_its_position and body == table.verbatim
    if not is_told and (more := more_line(notices, in_turn, plan, call, limit)):
        notes += (*_masked(more, notes, plan), more) if call.redactor.masks else (more,)
    columns = table.columns[: extent.columns] if dropped else table.columns
    if table.stated or table.standing_out:
        columns = [*columns[bool(table.standing_out) :], *table.stated]
    return Fitted("\n".join([*draft.heading, *before, body, *notes]), extent.rows, columns, fields_cut or rows_cut)


def _empty(draft: Draft, plan: Plan, call: Call, limit: int) -> str:
    said = [] if draft.notices.is_write else [empty_line(draft.notices.position, plan, call, limit)]
    notes = draft.notices.notes
    notes += _masked("".join(said), notes, plan) if call.redactor.masks else ()
    return "\n".join([*draft.heading, *said, *(plan.words.clip(note, limit) for note in notes)])


def _masked(text: str, notes: tuple[str, ...], plan: Plan) -> tuple[str, ...]:
    """The notice for a text that shows a mask, unless the notes have it already."""
    return (plan.words("masked"),) if MASK in text and plan.words("masked") not in notes else ()


def _without_rows(draft: Draft, plan: Plan, call: Call, limit: int) -> str:
    heading = [plan.words.clip(line, max(limit, _READABLE_CHARS)) for line in draft.heading]
    return "\n".join([*heading, more_line(draft.notices, 0, plan, call, limit)])
