"""A draft's heading, table and notices, put together within the budget."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from shaper.profile.plan import Plan, showing_all
from shaper.render.cells import MaskedCells
from shaper.render.draft import NO_LIMIT, Draft, Extent, Fitted, fit_lines, largest_fitting
from shaper.render.notices import call_for_the_cut, empty_line, more_line, standing_out_line
from shaper.render.table import write_table
from shaper.wording.call import Call
from shaper.wording.words import masking_notice

_LEAST_CHARS = 12
_READABLE_CHARS = 60


def fit(draft: Draft, plan: Plan, call: Call) -> Fitted:
    """Writes the draft. To fit, it drops whole rows, down to one; then clips prose; then identifiers; then fields."""
    if draft.table.write:
        return draft.table.write(draft)
    table, call = draft.table, replace(call, redactor=call.redactor.watching())
    if call.want and call.wants_all:
        plan = showing_all(plan)
    rows, width = table.length, len(table.columns)
    if not rows:
        return Fitted(fit_lines(partial(_empty, draft, plan, call), NO_LIMIT, plan), is_cut=table.leaves_out)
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
    table, notices = draft.table, draft.notices
    body, shortened = write_table(table, extent, masked, plan, call.redactor)
    notes, columns, in_turn = notices.notes, table.columns, extent.rows
    if call.redactor.masks:
        notes += masking_notice(body, plan.words, notes)
    if dropped := len(columns) - extent.columns:
        notes += (plan.words("columns_cut", count=dropped),)
        columns = columns[: extent.columns]
    if table.positions:
        notes = (*standing_out_line(table, extent.rows, plan.words), *notes)
        in_turn, columns = _rows_in_turn(table.positions[: extent.rows], notices.position.skip), columns[1:]
    rows_cut = notices.position.skip + in_turn < notices.matched
    # A text offers one call. Where rows are cut, that is the one in the "more" line.
    is_cut = bool(shortened or dropped) or table.leaves_out
    if notices.reader and is_cut and not rows_cut:
        notes += (plan.words("read_whole", call=call_for_the_cut(draft, shortened, extent, call)),)
    limit = NO_LIMIT
    if not extent.spares_identifiers:
        limit = max(extent.chars, _READABLE_CHARS)
        notes = _clipped(notes, limit, plan)
    is_told = table.tells_its_position and body == table.verbatim
    if not is_told and (more := more_line(draft, extent.rows, in_turn, plan, call, limit)):
        notes += (*masking_notice(more, plan.words, notes), more) if call.redactor.masks else (more,)
    text = "\n".join((*draft.heading, *table.before, body, *notes))
    return Fitted(text, extent.rows, [*columns, *table.stated] if table.stated else columns, is_cut or rows_cut)


def _rows_in_turn(positions: Sequence[int], skip: int) -> int:
    """How many rows are shown before the first gap, from which a reader must go on so as to skip none."""
    shown = set(positions)
    return next(count for count in range(len(shown) + 1) if skip + count not in shown)


def _clipped(lines: tuple[str, ...], limit: int, plan: Plan) -> tuple[str, ...]:
    return tuple(plan.words.clip(line, limit) for line in lines)


def _empty(draft: Draft, plan: Plan, call: Call, limit: int) -> str:
    said = [] if draft.notices.is_write else [empty_line(draft.notices.position, plan, call, limit)]
    table, notes = draft.table, draft.notices.notes
    if table.verbatim:
        notes = (table.verbatim, *notes)
    if table.leaves_out and draft.notices.reader:
        notes += (plan.words("read_whole", call=call_for_the_cut(draft, [], Extent(0, 0), call)),)
    notes += masking_notice("".join(said), plan.words, notes) if call.redactor.masks else ()
    return "\n".join([*draft.heading, *said, *_clipped(notes, limit, plan)])


def _without_rows(draft: Draft, plan: Plan, call: Call, limit: int) -> str:
    heading = _clipped(draft.heading, max(limit, _READABLE_CHARS), plan)
    return "\n".join([*heading, more_line(draft, 0, 0, plan, call, limit)])
