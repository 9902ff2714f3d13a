"""How much of one table to show for so many tokens: which rows, which columns, and how much of each cell."""

import sys

from msgspec import Struct

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.offers import Offer
from shaper.inference.overview import Counts, Range, Spread, adds_up, spread_of, standing_out
from shaper.inference.repeats import are_equal, repeats_among
from shaper.inference.size import tokens_in
from shaper.values.names import words_of

UNCLIPPED = sys.maxsize
_LEAST_COLUMNS = 4
_CENTRAL_COLUMNS = 15
_ENOUGH_ROWS = 5  # where rows are cut anyway, more than these give way to the central columns
_LEAST_ROWS = 3
_ROWS_WORTH_ADDING = 8
_MOST_STANDING_OUT = 5
_FIELDS_DESCRIBED = 24
_COLUMNS_FOR_ALL_ROWS = 8
_LONGEST_COUNTED = 80


class Limits(Struct, frozen=True):
    """What the profile and the call fix."""

    rows: int  # the usual cap
    is_capped: bool  # the profile sets it, so that it holds even where more rows would fit
    chars: int  # the most of a cell
    skip: int = 0
    folds: bool = True
    describes: bool = True
    samples: bool = True  # rows that stand out may be shown ahead of their turn


class View(Struct, frozen=True):
    leading: range  # the rows that are shown in their turn
    standing_out: list[int]
    columns: dict[Offer, int]  # each with the most characters of a cell
    constants: list[Offer]
    spreads: list[Spread]
    hidden: list[Offer]
    equals: dict[Offer, Offer] = {}  # each field that is not a column, with the column that it equals


def whole_view(offers: list[Offer], rows: int, limits: Limits, *, trimmings: bool) -> View:
    """Every row and field; or every one but those that only accompany a wrapped value."""
    own = [offer for offer in offers if not offer.field.place.is_derived]
    kept = [offer for offer in own if trimmings or not offer.field.place.is_trimming] or own
    constants = _constants(kept, limits)
    columns = {offer: limits.chars for offer in kept if offer not in constants}
    return View(range(rows), [], columns, constants, [], [offer for offer in own if offer not in kept])


def cost_of(view: View) -> float:
    rows = len(view.leading) + len(view.standing_out)
    columns = sum(offer.cost(rows, chars) for offer, chars in view.columns.items())
    return rows + columns + sum(offer.cost(1, UNCLIPPED) for offer in view.constants)


def _constants(offers: list[Offer], limits: Limits) -> list[Offer]:
    """The fields that are stated once. One stays a column if none would be left, so that the rows still show."""
    constants = [offer for offer in offers if offer.is_constant] if limits.folds else []
    return constants[1:] if len(constants) == len(offers) else constants


def view_within(budget: float, offers: list[Offer], rows: int, limits: Limits, spreads: "Spreads") -> View:
    """The view that makes the most of `budget` tokens. `offers` has the best first."""
    all_constants = _constants(offers, limits)
    varying = [offer for offer in offers if offer not in all_constants]
    repeats = repeats_among(varying)
    varying = [offer for offer in varying if offer not in repeats]
    spare = budget - cost_of_naming(offers, [])
    constants, spent = _stated_constants(all_constants, spare * weights.CONSTANTS_SHARE)
    room = budget - spent - cost_of_naming(offers, [*constants, *varying[:_LEAST_COLUMNS]])
    central = central_among(varying)
    leading = _leading_rows(room, central, rows, limits)

    described: list[Spread] = []
    notable: dict[int, Offer] = {}
    is_cut = len(leading) < rows
    if limits.describes and is_cut:
        described = spreads.within(spare * weights.OVERVIEW_SHARE, varying)
        room -= sum(map(spread_cost, described))
        if limits.samples:
            notable = notable_rows(described, varying, leading)
            leading = leading[: limits.rows - len(notable)] if limits.is_capped else leading
    count = len(leading) + len(notable)
    room -= count * (3 if notable else 1)
    kept_back = spare * weights.OVERVIEW_SHARE / 2 if limits.describes and not is_cut and rows > _LEAST_ROWS else 0

    columns = {
        offer: _first_cap(offer, limits) for offer in [each for each in varying if each.is_pinned] or varying[:1]
    }
    room -= sum(offer.cost(count, chars) for offer, chars in columns.items()) + kept_back
    first = [*central, *notable.values(), *(offer for offer in varying if offer.worth >= weights.CENTRAL)]
    room = _add_columns(columns, first, count, room, limits)
    room = room / 2 + _unclip(columns, count, room / 2, limits)
    room = (
        _add_columns(columns, [offer for offer in varying if offer.worth > weights.PLUMBING], count, room, limits)
        + kept_back
    )
    if kept_back:
        is_long = rows >= _ROWS_WORTH_ADDING
        described = spreads.within(
            room, [each for each in varying if each not in columns or (is_long and adds_up(each.field))]
        )
        room -= sum(map(spread_cost, described))
    room = _unclip(columns, count, room, limits)
    constants, spent = _stated_constants(all_constants, spare * weights.CONSTANTS_SHARE + max(room, 0))
    room = budget - cost_of_naming(offers, [*constants, *columns]) - sum(map(spread_cost, described))
    room -= cost_of(View(leading, list(notable), columns, constants, [], []))
    if not limits.is_capped and room > 0:
        row_cost = 3 + sum(offer.cell_cost(most) for offer, most in columns.items())
        leading = range(leading.start, min(leading.stop + int(room / row_cost), rows))
    if len(leading) == rows:
        described = [spread for spread in described if spread.offer not in columns or _is_a_sum(spread)]
    equals = {
        offer: better
        for offer, better in repeats.items()
        if better in columns and offer.worth > weights.MINOR and are_equal(offer, better)
    }
    shown = {*columns, *constants, *equals}
    hidden = [offer for offer in offers if offer not in shown and not offer.field.place.is_derived]
    standing = sorted(row for row in notable if row not in leading)
    return View(leading, standing, columns, constants, described, hidden, equals)


def cost_of_the_cap(offers: list[Offer], rows: int, limits: Limits) -> float:
    """The budget with which as many rows as the cap allows have their first central fields."""
    central = central_among([offer for offer in offers if not offer.is_constant])
    columns = [offer for index, offer in enumerate(central) if offer.is_pinned or index < _COLUMNS_FOR_ALL_ROWS]
    count = min(rows, limits.rows)
    table = 3 * count + sum(
        offer.cost(count, limits.chars if offer.is_pinned else _first_cap(offer, limits)) for offer in columns
    )
    return cost_of_naming(offers, columns) + table / (1 - weights.OVERVIEW_SHARE - weights.CONSTANTS_SHARE)


def central_among(offers: list[Offer]) -> list[Offer]:
    """The fields that a row is not worth showing without."""
    return [
        offer
        for index, offer in enumerate(offers)
        if offer.is_pinned or index < _LEAST_COLUMNS or (index < _CENTRAL_COLUMNS and offer.worth >= weights.CENTRAL)
    ]


def _leading_rows(room: float, central: list[Offer], rows: int, limits: Limits) -> range:
    """All the rows if the first central columns fit with them; else as many as leave room for all those columns."""
    left = max(rows - limits.skip, 0)

    def rows_for(count: int, tokens: float) -> int:
        columns = [offer for index, offer in enumerate(central) if offer.is_pinned or index < count]
        row_cost = 2 + sum(offer.cell_cost(_first_cap(offer, limits)) for offer in columns)
        return int((tokens - sum(offer.cost(0, 0) for offer in columns)) / row_cost)

    if limits.is_capped:
        return range(limits.skip, limits.skip + min(max(rows_for(_LEAST_COLUMNS, room), 1), limits.rows, left))
    if rows_for(_COLUMNS_FOR_ALL_ROWS, room) >= left:
        return range(limits.skip, rows)
    room *= 1 - weights.OVERVIEW_SHARE * limits.describes
    count = max(
        rows_for(_CENTRAL_COLUMNS, room) - _MOST_STANDING_OUT, min(rows_for(_LEAST_COLUMNS, room), _ENOUGH_ROWS)
    )
    return range(limits.skip, limits.skip + min(max(count, _LEAST_ROWS), limits.rows, left))


def _is_a_sum(spread: Spread) -> bool:
    return isinstance(spread, Range) and spread.total is not None


def _first_cap(offer: Offer, limits: Limits) -> int:
    return min(offer.clipped_chars, limits.chars)


def notable_rows(spreads: list[Spread], offers: list[Offer], leading: range) -> dict[int, Offer]:
    notable: dict[int, Offer] = {}
    most = min(_MOST_STANDING_OUT, len(leading) * 2 // 3)
    for row, offer in standing_out(spreads, offers, leading):
        if row >= leading.stop and len(notable) < most:
            notable.setdefault(row, offer)
    return notable


def _add_columns(columns: dict[Offer, int], wanted: list[Offer], rows: int, room: float, limits: Limits) -> float:
    """Adds to `columns` each that still fits, and returns the room that is left."""
    for offer in wanted:
        chars = _first_cap(offer, limits)
        if (
            offer not in columns
            and (cost := offer.cost(rows, chars) - offer.name_cost * (not offer.field.place.depth)) <= room
        ):
            columns[offer] = chars
            room -= cost
    return room


def _unclip(columns: dict[Offer, int], rows: int, room: float, limits: Limits) -> float:
    """Lets the clipped `columns` grow, the best first, and returns the room that is left."""
    for offer, chars in columns.items():
        if room > 0 and max(offer.lengths, default=0) > chars:
            more = int(room / (rows * offer.density * offer.filled))
            fits_whole = offer.cost(rows, limits.chars) - offer.cost(rows, chars) <= room
            columns[offer] = limits.chars if fits_whole else min(chars + more, limits.chars)
            room -= offer.cost(rows, columns[offer]) - offer.cost(rows, chars)
    return room


def _stated_constants(constants: list[Offer], room: float) -> tuple[list[Offer], float]:
    """Those that fit, and their cost. A field of the row that is always blank costs no more to state than to name."""
    stated, spent = [], 0.0
    for offer in constants:
        cost = offer.cost(1, UNCLIPPED) - 1 if offer.filled else offer.name_cost
        is_free = not offer.filled and len(offer.field.place.keys) == 1
        if is_free or offer.is_pinned or (spent + cost <= room and offer.worth > weights.MINOR):
            stated.append(offer)
            spent += cost
            room += cost * is_free
    return stated, spent


def cost_of_naming(offers: list[Offer], shown: list[Offer]) -> float:
    """About what it takes to name the rest, where a thing of many fields is named once."""
    names = {offer.field.place.keys[:1] for offer in offers if offer not in shown}
    return tokens_in(", ".join(keys[0] for keys in names if keys))


class Spreads:
    """The spreads of one table's fields. Each takes a pass over all the rows, so it is worked out once, if wanted."""

    def __init__(self, offers: list[Offer]) -> None:
        # Amounts in several currencies or units have no sum.
        self._may_add = all(offer.is_constant or known.UNITS.isdisjoint(words_of(offer.field.name)) for offer in offers)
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


def spread_cost(spread: Spread) -> float:
    offer = spread.offer
    if isinstance(spread, Counts):
        values = sum(tokens_in(str(value)[:_LONGEST_COUNTED]) + 4 for value, _ in spread.counts)
        return offer.name_cost + values + 4 * bool(spread.others) + 4 * bool(spread.blank)
    cell = (offer.cell_cost(offer.clipped_chars) - 1) / max(offer.filled, 0.001) + 1
    return offer.name_cost + cell * (2 if spread.total is None else 3) + 4 * bool(spread.blank) + 2
