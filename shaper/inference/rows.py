"""Which rows of a table to show, where not all of it fits."""

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.offers import Offer
from shaper.inference.overview import Spread, standing_out
from shaper.inference.view import Limits, View, cost_of_naming, without
from shaper.inference.worth import is_prose, kind_of

LEAST_COLUMNS = 4
LEAST_ROWS = 3
_COLUMNS_FOR_ALL_ROWS = 8  # every row is shown if so many central columns fit with them
_CENTRAL_COLUMNS = 15
_ENOUGH_ROWS = 5  # where rows are cut anyway, more than these give way to the central columns
_MOST_STANDING_OUT = 5
_BRIEF_ROWS, _BRIEF_COLUMNS = 30, 4
_LEAST_BRIEF_ROWS = 8
_SHORT_ID = 9  # tokens; a longer id is left out of a brief row, which has its position


def central_among(offers: list[Offer]) -> list[Offer]:
    """The fields that a row is not worth showing without. `offers` has the best first."""
    return [
        offer
        for index, offer in enumerate(offers)
        if offer.is_pinned or index < LEAST_COLUMNS or (index < _CENTRAL_COLUMNS and offer.worth >= weights.CENTRAL)
    ]


def leading_rows(room: float, central: list[Offer], rows: int, limits: Limits) -> range:
    """All the rows if the first central columns fit with them; else as many as leave room for all those columns."""
    left = max(rows - limits.skip, 0)

    def rows_for(count: int, tokens: float) -> int:
        columns = _first(count, central)
        return int((tokens - sum(offer.cost(0, 0) for offer in columns)) / _row_cost(columns, limits))

    if limits.is_capped:
        count = min(max(rows_for(LEAST_COLUMNS, room), 1), limits.rows)
    elif rows_for(_COLUMNS_FOR_ALL_ROWS, room) >= left or (
        left <= limits.rows and _fit_tersely(left, central, room, limits)
    ):
        count = left
    else:
        room *= 1 - weights.OVERVIEW_SHARE * limits.describes
        enough = min(rows_for(LEAST_COLUMNS, room), _ENOUGH_ROWS)
        count = min(max(rows_for(_CENTRAL_COLUMNS, room) - _MOST_STANDING_OUT, enough, LEAST_ROWS), limits.rows)
    return range(limits.skip, limits.skip + min(count, left))


def notable_rows(spreads: list[Spread], offers: list[Offer], leading: range) -> dict[int, Offer]:
    """The later rows that stand out, each with the field that makes it so. They are fewer than the leading ones."""
    notable: dict[int, Offer] = {}
    most = min(_MOST_STANDING_OUT, len(leading) * 2 // 3)
    for row, offer in standing_out(spreads, offers, leading):
        if row >= leading.stop and len(notable) < most:
            notable.setdefault(row, offer)
    return notable


def in_brief(rows: list[int], central: list[Offer], room: float, limits: Limits) -> View | None:
    """As many of `rows` as fit, with the name or the words of each, and a short id. More columns must cost no row."""
    filled = sorted((offer for offer in central if offer.filled > 0.5), key=lambda offer: offer.field.place.depth > 0)
    telling = list(filter(_varies_at_once, filled))
    if not (names := _naming(filled)):
        return None
    ids = [offer for offer in telling if kind_of(offer.field.place) in known.IDENTITIES and not offer.field.place.depth]
    ids = sorted(ids, key=lambda offer: _row_cost([offer], limits))
    columns = [names[0], *(offer for offer in ids[:1] if _row_cost([offer], limits) <= _SHORT_ID)]
    wanted = rows[:_BRIEF_ROWS]
    for offer in telling:
        fits = (1 + len(wanted)) * _row_cost([*columns, offer], limits) <= room
        if fits and len(columns) < _BRIEF_COLUMNS and offer not in (*columns, *names, *ids):
            columns.append(offer)
    shown = wanted[: max(int(room / _row_cost(columns, limits)) - 1, 0)]
    is_worth_a_table = len(shown) >= _LEAST_BRIEF_ROWS or len(shown) == len(rows) >= LEAST_ROWS
    chars = {offer: limits.first_cap(offer) for offer in columns}
    return View(range(0), shown, chars, [], [], []) if is_worth_a_table else None


def cost_of_the_cap(offers: list[Offer], rows: int, limits: Limits) -> float:
    """The budget with which as many rows as the cap allows have their first central fields."""
    columns = _first(_COLUMNS_FOR_ALL_ROWS, central_among([offer for offer in offers if not offer.is_constant]))
    count = min(rows, limits.rows)
    cells = sum(offer.cost(count, limits.chars if offer.is_pinned else limits.first_cap(offer)) for offer in columns)
    tables_share = 1 - weights.OVERVIEW_SHARE - weights.CONSTANTS_SHARE
    return cost_of_naming(offers, columns) + (3 * count + cells) / tables_share


def _fit_tersely(rows: int, central: list[Offer], room: float, limits: Limits) -> bool:
    """Whether the rows fit with what names them and half of the central columns, taken as they come."""
    needed = [*(offer for offer in central if offer.is_pinned), *_naming(central)[:1]]
    columns: list[Offer] = []
    for offer in central:
        if (rows + 1) * _row_cost([*columns, offer], limits) <= room:
            columns.append(offer)
    return not without(needed, columns) and len(columns) >= max(len(central) / 2, LEAST_COLUMNS)


def _naming(offers: list[Offer]) -> list[Offer]:
    """The fields that tell a reader which row is which: names, or else words."""
    names = [offer for offer in offers if kind_of(offer.field.place) in {*known.NAMES, "text"}]
    return list(filter(_varies_at_once, names)) or [each for each in offers if is_prose(each.field.values[:LEAST_ROWS])]


def _varies_at_once(offer: Offer) -> bool:
    return len(set(map(str, offer.field.values[:LEAST_ROWS]))) > 1


def _first(count: int, central: list[Offer]) -> list[Offer]:
    return [offer for index, offer in enumerate(central) if offer.is_pinned or index < count]


def _row_cost(columns: list[Offer], limits: Limits) -> float:
    return 3 + sum(offer.cell_cost(limits.first_cap(offer)) for offer in columns)
