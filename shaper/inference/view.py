"""What is shown of one table: which rows, which columns, and how much of each cell."""

import sys
from collections.abc import Iterable
from itertools import filterfalse

from msgspec import Struct

from shaper.inference.offers import Offer
from shaper.inference.overview import Spread
from shaper.tokens import rough_count

UNCLIPPED = sys.maxsize


class Limits(Struct, frozen=True):
    """What the profile and the call fix."""

    rows: int  # the usual cap
    is_capped: bool  # the profile sets it, so that it holds even where more rows would fit
    chars: int  # the most of a cell
    skip: int = 0
    folds: bool = True
    describes: bool = True
    samples: bool = True  # rows that stand out may be shown ahead of their turn
    is_lean: bool = False  # only what a row is known by is shown, however much room is left

    def first_cap(self, offer: Offer) -> int:
        """The characters that a cell gets until there proves to be room for more."""
        return min(offer.clipped_chars, self.chars)


class View(Struct, frozen=True):
    leading: range  # the rows that are shown in their turn
    standing_out: list[int]
    columns: dict[Offer, int]  # each with the most characters of a cell
    constants: list[Offer]
    spreads: list[Spread]
    hidden: list[Offer]
    equals: dict[Offer, Offer] = {}  # each field that is not a column, with the column that it equals
    reasons: dict[int, Offer] = {}  # the field in which each row stands out
    brief: "View | None" = None  # further rows, in a few columns


def whole_view(offers: list[Offer], rows: int, limits: Limits, *, trimmings: bool) -> View:
    """Every row and field; or every one but those that only accompany a wrapped value."""
    own = [offer for offer in offers if not offer.field.place.is_derived]
    kept = [offer for offer in own if trimmings or not offer.field.place.is_trimming] or own
    constants = constants_among(kept, limits)
    columns = dict.fromkeys(without(kept, constants), limits.chars)
    return View(range(rows), [], columns, constants, [], without(own, kept))


def without(offers: list[Offer], others: Iterable[Offer]) -> list[Offer]:
    return list(filterfalse(set(others).__contains__, offers))


def cost_of(view: View) -> float:
    rows = len(view.leading) + len(view.standing_out)
    columns = sum(offer.cost(rows, chars) for offer, chars in view.columns.items())
    return rows + columns + sum(offer.cost(1, UNCLIPPED) for offer in view.constants)


def constants_among(offers: list[Offer], limits: Limits) -> list[Offer]:
    """The fields that are stated once. One stays a column if none would be left, so that the rows still show."""
    constants = [offer for offer in offers if offer.is_constant] if limits.folds else []
    return constants[1:] if len(constants) == len(offers) else constants


def cost_of_naming(offers: list[Offer], shown: list[Offer]) -> float:
    """About what it takes to name the rest, where a thing of many fields is named once."""
    names = dict.fromkeys(offer.field.place.keys[:1] for offer in without(offers, shown))
    return rough_count(", ".join(keys[0] for keys in names if keys))
