"""The overview's choice of fields to describe."""

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.offers import Offer
from shaper.inference.overview import Counts, Spread, spread_of
from shaper.tokens import rough_count
from shaper.values.names import words_of

_FIELDS_DESCRIBED = 24
LONGEST_COUNTED = 80  # characters of a value in the overview


class Spreads:
    """The spreads of one table's fields. Each takes a pass over all the rows, so it is worked out once, if wanted."""

    def __init__(self, offers: list[Offer]) -> None:
        # Amounts in several currencies or units have no sum.
        self._may_add = all(offer.is_constant or not names_a_unit(offer.field.name) for offer in offers)
        self._known: dict[Offer, Spread | None] = {}

    def within(self, room: float, offers: list[Offer], least_worth: float = weights.MINOR) -> list[Spread]:
        spreads = []
        for offer in [each for each in offers if each.worth > least_worth][:_FIELDS_DESCRIBED]:
            if offer not in self._known:
                self._known[offer] = spread_of(offer, may_add=self._may_add)
            if (spread := self._known[offer]) and (cost := spread_cost(spread)) <= room:
                spreads.append(spread)
                room -= cost
        return spreads


def names_a_unit(name: str) -> bool:
    """True for `currency` and `unit_of_measure`, and false for `unit_price`."""
    words = words_of(name)
    return not known.UNITS.isdisjoint(words) and words[-1] not in ("price", "cost")


def spread_cost(spread: Spread) -> float:
    offer = spread.offer
    if isinstance(spread, Counts):
        values = sum(rough_count(str(value)[:LONGEST_COUNTED]) + 4 for value, _ in spread.counts)
        return offer.name_cost + values + 4 * bool(spread.others) + 4 * bool(spread.blank)
    cell = (offer.cell_cost(offer.clipped_chars) - 1) / max(offer.filled, 0.001) + 1
    return offer.name_cost + cell * (2 if spread.total is None else 3) + 4 * bool(spread.blank) + 2
