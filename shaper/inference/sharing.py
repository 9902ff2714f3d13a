"""Sharing one budget among a response's tables and the values beside them."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference import weights
from shaper.inference.fields import Field
from shaper.inference.nesting import only_wraps, without_moved
from shaper.inference.offers import Offer, offers_for
from shaper.inference.outline import is_aside
from shaper.inference.rows import cost_of_the_cap
from shaper.inference.spending import view_within
from shaper.inference.spreads import Spreads
from shaper.inference.steering import Steering
from shaper.inference.tables import FoundTable
from shaper.inference.view import Limits, View, cost_of, cost_of_naming, whole_view
from shaper.render.draft import AIM
from shaper.tokens import rough_size

_MOST_TABLES = 40
_LEAST_FOR_A_TABLE, _LEAST_FOR_AN_ASIDE = 90, 450  # tokens; with fewer, it is only named
_MOST_FOR_A_SAMPLE = 300  # tokens, for a minor table that cannot be whole
_LEAST_FAIR_SCALE = 0.7
_LIKE_BULK = 0.25


class Part(Struct, frozen=True, eq=False, dict=True):
    """A table, or the values beside the tables as a table of one row, ready to be viewed."""

    table: FoundTable | None
    fields: list[Field]
    offers: list[Offer]
    rows: int
    limits: Limits
    claim: float
    spreads: Spreads

    def whole(self, *, trimmings: bool) -> View:
        return whole_view(self.offers, self.rows, self.limits, trimmings=trimmings)

    @cached_property
    def need(self) -> float:
        """The tokens with which it is whole."""
        return cost_of(self.whole(trimmings=False))

    @cached_property
    def naming(self) -> float:
        """The tokens with which its fields are only named."""
        return cost_of_naming(self.offers, [])

    @property
    def may_be_whole(self) -> bool:
        return not self.limits.skip and not (self.limits.is_capped and self.rows > self.limits.rows)


def part_for(table: FoundTable | None, fields: list[Field], limits: Limits, claim: float, steering: Steering) -> Part:
    offers = offers_for(fields, table.labels if table else (), steering)
    return Part(table, fields, offers, len(table.rows) if table else 1, limits, claim, Spreads(offers))


def claims_of(tables: Sequence[FoundTable]) -> list[float]:
    """The claim of each table that may be shown. The first is the main one."""
    bulks = [
        rough_size(without_moved(replace(table, rows=table.rows[:3])))
        * max(len(table.rows) / 3, 1)
        * (not is_aside(table.trail) and not (table.moved and only_wraps(table)))
        for table in tables[:_MOST_TABLES]
    ]
    others = [weights.PEER_CLAIM if bulk > _LIKE_BULK * max(bulks) else weights.MINOR_CLAIM for bulk in bulks[1:]]
    return [weights.MAIN_CLAIM, *others][: len(tables)]


def share_out(budget: float, parts: list[Part], most: float) -> dict[Part, float]:
    """Each part's tokens, by its claim. One that needs fewer leaves the rest to the others.

    Where a profile asks for so many rows, they get what they need beyond `budget`, up to `most` in all.
    """
    shares: dict[Part, float] = {}
    for part in sorted(parts, key=lambda each: each.need):  # a small part is worth far more whole than in pieces
        is_small = part.may_be_whole and part.need + sum(shares.values()) <= budget * weights.SMALL_PARTS_SHARE
        if is_small and not (part.table and is_aside(part.table.trail)):
            shares[part] = part.need
    others = [part for part in parts if part not in shares]
    room, claims = budget - sum(shares.values()), sum(part.claim for part in others)
    for part in sorted(others, key=lambda each: each.need / each.claim):
        share = min(part.need, room * part.claim / claims)
        if not _is_only_named(part, share):
            is_a_sample = part.claim == weights.MINOR_CLAIM and share < part.need
            shares[part] = min(share, _MOST_FOR_A_SAMPLE) if is_a_sample else share
            room -= shares[part]
        claims -= part.claim
    if parts and (main := parts[0]).limits.is_capped:
        wanted = cost_of_the_cap(main.offers, main.rows, main.limits)
        shares[main] = max(shares[main], min(wanted, shares[main] + room + most - budget))
    return shares


def _is_only_named(part: Part, share: float) -> bool:
    """Whether it is a lesser table that would be cut to too little."""
    if part.table is None or part.claim == weights.MAIN_CLAIM:
        return False
    if is_aside(part.table.trail):
        return not part.may_be_whole or share < min(part.need, _LEAST_FOR_AN_ASIDE)
    return share < min(part.need, _LEAST_FOR_A_TABLE)


def view_of(part: Part, share: float, scale: float) -> View:
    """The view for a share that is corrected by `scale`. A small part that was to be whole stays so."""
    is_small = share <= AIM * weights.SMALL_PARTS_SHARE and scale > _LEAST_FAIR_SCALE
    fits = part.need <= (max(share, share * scale) if is_small else share * scale)
    if part.may_be_whole and fits and not part.limits.is_lean:
        return part.whole(trimmings=False)
    return view_within(share * scale, part.naming, part.offers, part.rows, part.limits, part.spreads)
