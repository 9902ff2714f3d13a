"""A whitelist's table with an overview of all its rows, for a profile that asks for one."""

import math

from msgspec.structs import replace

from shaper.decoding.position import Position
from shaper.inference import weights
from shaper.inference.fields import Field, Place
from shaper.inference.offers import offers_for
from shaper.inference.rows import notable_rows
from shaper.inference.spreads import Spreads
from shaper.inference.steering import Steering
from shaper.profile.plan import Plan
from shaper.render.draft import AIM, Table
from shaper.render.view import POSITIONS, Writer
from shaper.values.plain import as_plain
from shaper.wording.call import Call


def with_overview(table: Table, capped: int, position: Position, plan: Plan, call: Call) -> Table:
    """Cuts a table of all the rows down to those under the cap and those that stand out, and describes them all."""
    values = [call.redactor.data(as_plain(cells)) for cells in table.values]
    fields = [
        Field(column.name, Place(keys=(column.name,)), cells, set(map(type, cells)))
        for column, cells in zip(table.columns, values, strict=True)
    ]
    offers = [replace(offer, is_time=False) for offer in offers_for(fields, (), Steering())]
    spreads = Spreads(offers).within(AIM * weights.OVERVIEW_SHARE, offers, least_worth=-math.inf)
    leading = range(position.skip, position.skip + capped)
    shows_positions = position.resume_call is None and not plan.template
    reasons = notable_rows(spreads, offers, leading) if shows_positions else {}
    standing = sorted(reasons)
    rows = [*leading[: plan.max_rows - len(standing)], *standing]
    columns, cells = list(table.columns), [[each[row] for row in rows] for each in table.values]
    if standing:
        columns, cells = [POSITIONS, *columns], [[row + 1 for row in rows], *cells]
    writer = Writer(plan, call.redactor)
    notes = (*table.notes, *writer.standing_out(reasons), *writer.overview(spreads, table.length))
    return replace(table, columns=columns, values=cells, notes=notes, standing_out=len(standing))
