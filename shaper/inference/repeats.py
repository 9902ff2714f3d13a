"""Fields that only say again what a better one says."""

from operator import eq

from shaper.inference.offers import Offer

_ROWS_COMPARED = 3
_LEAST_TELLING = 6  # characters a cell; flags and small counts agree by chance
_OPENING = 30  # characters; passages that open alike are one passage in two forms, such as Markdown and plain text


def repeats_among(offers: list[Offer]) -> dict[Offer, Offer]:
    """Each field that opens as a better one does, in the first rows, with that one. `offers` has the best first."""
    by_start: dict[str, Offer] = {}
    repeats = {}
    for offer in offers:
        cells = [str(value)[:_OPENING] for value in offer.field.values[:_ROWS_COMPARED]]
        start = " ".join(cells)
        is_telling = len(start) > _LEAST_TELLING * len(cells) or (len(set(cells)) == _ROWS_COMPARED)
        if len(cells) > 1 and offer.filled > 0.5 and is_telling:
            better = by_start.setdefault(start, offer)
            is_passage = start.count(" ") > 3 * len(cells) and offer.longest > offer.clipped_chars
            if better is not offer and not offer.is_pinned and (is_passage or are_equal(offer, better)):
                repeats[offer] = better
    return repeats


def are_equal(one: Offer, other: Offer) -> bool:
    """Whether two fields would be shown the same in every row."""
    mine, others = one.field.values, other.field.values
    if one.field.kinds == other.field.kinds == {str}:
        return one.is_time == other.is_time and mine == others
    return one.is_time == other.is_time and all(map(eq, map(str, mine), map(str, others)))
