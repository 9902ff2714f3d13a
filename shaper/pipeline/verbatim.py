"""Keeping a text from costing more than the response that it shows entire."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.decoding.position import Position
from shaper.inference.wrappers import take, without_missing
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.render.draft import Table
from shaper.render.table import lay_out, mark_as_data
from shaper.render.view import Writer
from shaper.tokens import estimate, rough_count, rough_size
from shaper.values.inline import escape, escape_json, inline
from shaper.values.plain import dump_json

_CLEARLY_CHEAPER = 0.85  # a size is only a guess, so a table must be this much smaller to stand for the response
_SHORT_CURSOR = 40
_SURELY_CHEAPER = 0.5
_MOST_CHARS_A_TOKEN = 8
_COUNT_TOKENS = 14  # the line under the rows, where the source has more


class Verbatim(Struct, frozen=True):
    """A response as CSV or minified JSON."""

    text: str
    tokens: float
    position: Position
    notes: tuple[str, ...]

    def is_as_cheap_as(self, table_tokens: float) -> bool:
        count = _COUNT_TOKENS + rough_count(self.position.cursor or "") if self._has_the_link else 0
        table_tokens, own = table_tokens + count, self.tokens
        # The quick measure takes runs of JSON's punctuation for more than they are.
        return table_tokens > _SURELY_CHEAPER * own and table_tokens > _CLEARLY_CHEAPER * min(own, estimate(self.text))

    def in_place_of(self, table: Table) -> Table:
        return replace(
            table,
            verbatim=self.text,
            tells_its_position=self._has_the_link,
            before=(),
            notes=self.notes,
            leaves_out=False,
        )

    @property
    def _has_the_link(self) -> bool:
        """Whether it has a long cursor or link to the next page, which the last line would only spell again."""
        cursor = self.position.cursor or ""
        return len(cursor) > _SHORT_CURSOR and cursor in self.text and not self.position.caveat


def as_it_came(page: Page, writer: Writer, budget: float) -> Verbatim | None:
    """None where it does not fit, or where the profile asks for more than the response."""
    plan, redactor = writer.plan, writer.redactor
    is_asked_for = plan.rows or plan.query or plan.template or "format" in plan.profile.model_fields_set
    # Only a table gives a positional cell the name by which it is known as a credential.
    masks_cells = page.is_masked and page.headed_rows
    if is_asked_for or masks_cells or page.position.resume_call or not page.rows:
        return None
    if rough_size(page.data) > _MOST_CHARS_A_TOKEN * budget:
        return None
    data = list(page.rows) if page.separator else page.data
    data = redactor.data(data) if page.is_masked else data
    text = _as_csv(data, plan) if page.separator else escape_json(dump_json(data))
    notes = (plan.words("masked"),) if page.is_masked else ()
    tokens = rough_count(text)
    return Verbatim(text, tokens, page.position, notes) if tokens <= budget and plan.fits(text) else None


def _as_csv(rows: list[Any], plan: Plan) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = [[escape(inline(cell)) for cell in without_missing(take(rows, name))] for name in names]
    return mark_as_data(lay_out("csv", list(map(escape, names)), columns), plan.own_lines)
