"""Keeping a text from costing more than the response that it shows entire."""

from msgspec.structs import replace

from shaper.inference.position import Position
from shaper.inference.size import bulk_of, tokens_in
from shaper.inference.steps import take, without_missing
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.render.draft import Table
from shaper.render.formats import lay_out, mark_as_data
from shaper.values.escape import escape, escape_json
from shaper.values.inline import inline
from shaper.values.plain import dump_json

_CLEARLY_CHEAPER = 0.85  # a size is only a guess, so a table must be this much smaller to stand for the response
_COUNT_TOKENS = 14  # the line under the rows, where the source has more


def no_costlier(table: Table, written: str, page: Page, plan: Plan) -> Table:
    """The table; or the response itself, as CSV or minified JSON, where the table would save nothing."""
    position = page.position
    is_asked_for = plan.rows or plan.query or plan.template or "format" in plan.profile.model_fields_set
    if is_asked_for or page.is_masked or position.resume_call or not page.rows or bulk_of(page.data) > 4 * len(written):
        return table
    own = _as_csv(page, plan) if page.separator else escape_json(dump_json(page.data))
    is_told = position.source_has_more and _tells(own, position)
    count = _COUNT_TOKENS + tokens_in(position.cursor or "") if is_told else 0
    if tokens_in(written) + count <= _CLEARLY_CHEAPER * tokens_in(own):
        return table
    return replace(table, verbatim=own, tells_its_position=is_told, before=(), notes=())


def _tells(text: str, position: Position) -> bool:
    """Whether the response itself says that there is more, as opposed to its headers."""
    signs = [str(sign) for sign in (position.cursor, position.total) if sign is not None]
    return bool(signs) and not position.caveat and all(sign in text for sign in signs)


def _as_csv(page: Page, plan: Plan) -> str:
    rows = list(page.rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = [[escape(inline(cell)) for cell in without_missing(take(rows, name))] for name in names]
    return mark_as_data(lay_out("csv", list(map(escape, names)), columns), plan.own_lines)
