"""Spending one table's tokens: on its constants, its rows, its overview and its columns, in that order."""

from itertools import filterfalse, islice

from shaper.inference import weights
from shaper.inference.offers import Offer, is_empty
from shaper.inference.overview import Range, Spread, adds_up
from shaper.inference.repeats import are_equal, repeats_among
from shaper.inference.rows import LEAST_COLUMNS, LEAST_ROWS, central_among, in_brief, leading_rows, notable_rows
from shaper.inference.spreads import Spreads, spread_cost
from shaper.inference.view import UNCLIPPED, Limits, View, constants_among, cost_of, cost_of_naming, without
from shaper.inference.vocabulary import IDENTITIES, STATES, TROUBLE
from shaper.inference.worth import is_link, kind_of
from shaper.values.names import words_of
from shaper.values.plain import FRACTIONS

_ROWS_WORTH_ADDING = 8  # a reader adds up fewer by itself
_FEW_ROWS = 7  # where no more fit in full, the others are listed in brief
_STANDING_OUT_BESIDE_BRIEF = 2
_MOST_ROWS_OF_A_SAMPLE = 40
_MOST_FOR_AN_ID = 0.5


def view_within(budget: float, naming: float, offers: list[Offer], rows: int, limits: Limits, spreads: Spreads) -> View:
    """The view that makes the most of `budget` tokens.

    `offers` has the best first, and `naming` is what it takes to only name them all.
    """
    spending = _Spending(budget, naming, offers, rows, limits, spreads)
    spending.choose_rows()
    spending.choose_columns()
    spending.spend_the_rest()
    return spending.view()


class _Spending:
    def __init__(
        self, budget: float, naming: float, offers: list[Offer], rows: int, limits: Limits, spreads: Spreads
    ) -> None:
        self._budget, self._offers, self._rows, self._limits, self._spreads = budget, offers, rows, limits, spreads
        self._worth_stating = constants_among(offers, limits)
        varying = without(offers, self._worth_stating)
        self._repeats = repeats_among(varying)
        self._varying = without(varying, self._repeats)
        if limits.is_lean:
            self._varying = _essential_among(self._varying)
            self._worth_stating = [each for each in self._worth_stating if _is_essential(each) or _is_free(each)]
        self._central = central_among(self._varying)
        self._spare = budget - naming

        self._constants_room = self._spare * weights.CONSTANTS_SHARE
        self._constants, self._constants_cost = _stated(self._worth_stating, self._constants_room)
        self._room = (
            budget - self._constants_cost - cost_of_naming(offers, [*self._constants, *self._varying[:LEAST_COLUMNS]])
        )
        self._leading = leading_rows(self._room, self._central, rows, limits)
        self._notable: dict[int, Offer] = {}
        self._brief: View | None = None
        self._described: list[Spread] = []
        self._columns: dict[Offer, int] = {}

    @property
    def _count(self) -> int:
        return len(self._leading) + len(self._notable)

    def choose_rows(self) -> None:
        """Where rows are cut: the overview, the rows that stand out, and those that are listed in brief."""
        limits = self._limits
        if len(self._leading) < self._rows and limits.describes:
            self._describe(self._spare * weights.OVERVIEW_SHARE, self._varying)
            if limits.samples:
                self._notable = notable_rows(self._described, self._varying, self._leading)
                if limits.is_capped:
                    self._leading = self._leading[: limits.rows - len(self._notable)]
                elif len(self._leading) <= _FEW_ROWS and len(self._central) > LEAST_COLUMNS:
                    self._list_others_in_brief()
        self._room -= self._count * (3 if self._notable else 1)

    def _list_others_in_brief(self) -> None:
        leading, notable = self._leading[:LEAST_ROWS], dict(islice(self._notable.items(), _STANDING_OUT_BESIDE_BRIEF))
        count = len(leading) + len(notable)
        in_full = sum(offer.cost(count, self._limits.first_cap(offer)) for offer in self._central)
        others = [row for row in range(leading.stop, self._rows)[:_MOST_ROWS_OF_A_SAMPLE] if row not in notable]
        room = max(self._room - in_full, self._room * weights.LEAST_BRIEF_SHARE)
        if brief := in_brief(others, self._central, room, self._limits):
            self._brief, self._leading, self._notable = brief, leading, notable
            self._room -= cost_of(brief) + 2 * len(brief.standing_out)

    def choose_columns(self) -> None:
        """The central fields; then half of what is left for spelling them out, and the other half for more fields."""
        varying = self._varying
        for offer in [each for each in varying if each.is_pinned] or varying[:1]:
            self._columns[offer] = self._limits.first_cap(offer)
            self._room -= offer.cost(self._count, self._columns[offer])
        shows_every_row = len(self._leading) == self._rows > LEAST_ROWS and self._limits.describes
        kept_back = self._spare * weights.OVERVIEW_SHARE / 2 * shows_every_row
        self._room -= kept_back
        self._add(
            [
                *sorted(self._central, key=self._is_a_costly_id),
                *self._notable.values(),
                *(each for each in varying if each.worth >= weights.CENTRAL),
            ]
        )
        self._unclip(self._room / 2)
        self._add([offer for offer in varying if offer.worth > weights.PLUMBING])
        self._room += kept_back
        if shows_every_row:
            self._describe(self._room, list(filter(self._is_worth_describing, varying)))

    def spend_the_rest(self) -> None:
        """On whole cells, then on more rows. Where all rows are shown, on more constants and on minor fields."""
        self._unclip(self._room)
        if not (self._limits.is_capped or self._brief):
            self._add_rows()
        if (len(self._leading) == self._rows or self._limits.is_capped) and not self._limits.is_lean:
            self._constants, cost = _stated(self._worth_stating, self._constants_room + max(self._room, 0))
            self._room -= cost - self._constants_cost
            self._add(list(filter(_is_of_some_use, self._varying)))

    def _add_rows(self) -> None:
        row_cost = 3 + sum(offer.cell_cost(chars) for offer, chars in self._columns.items())
        start, stop = self._leading.start, self._leading.stop + max(int(self._room / row_cost), 0)
        sample = max(_MOST_ROWS_OF_A_SAMPLE, int(self._budget * weights.SAMPLE_SHARE / row_cost))
        # More rows from the top of a long table answer little that the overview does not.
        most = self._rows if 2 * stop >= self._rows + start else max(self._leading.stop, start + sample)
        leading = range(start, min(stop, most))
        self._room -= row_cost * (len(leading) - len(self._leading))
        self._leading = leading

    def view(self) -> View:
        columns, described = self._columns, self._described
        if len(self._leading) == self._rows:
            described = [spread for spread in described if spread.offer not in columns or _has_a_sum(spread)]
        equals = {
            offer: better
            for offer, better in self._repeats.items()
            if better in columns and offer.worth > weights.MINOR and are_equal(offer, better)
        }
        shown = {*columns, *self._constants, *equals}
        hidden = [offer for offer in self._offers if offer not in shown and not offer.field.place.is_derived]
        standing = sorted(row for row in self._notable if row not in self._leading)
        reasons = {row: self._notable[row] for row in standing}
        return View(self._leading, standing, columns, self._constants, described, hidden, equals, reasons, self._brief)

    def _is_a_costly_id(self, offer: Offer) -> bool:
        """Whether a long id would take the room of all that says something of the rows."""
        return offer.identifies and offer.cost(self._count, UNCLIPPED) > _MOST_FOR_AN_ID * self._room

    def _is_worth_describing(self, offer: Offer) -> bool:
        return offer not in self._columns or (self._rows >= _ROWS_WORTH_ADDING and adds_up(offer.field))

    def _describe(self, room: float, offers: list[Offer]) -> None:
        self._described = self._spreads.within(room, offers)
        self._room -= sum(map(spread_cost, self._described))

    def _add(self, wanted: list[Offer]) -> None:
        """Makes a column of each that still fits. A field of the row itself would have had to be named anyway."""
        for offer in wanted:
            if offer not in self._columns:
                chars = self._limits.first_cap(offer)
                cost = offer.cost(self._count, chars) - offer.name_cost * (not offer.field.place.depth)
                if cost <= self._room:
                    self._columns[offer] = chars
                    self._room -= cost

    def _unclip(self, room: float) -> None:
        """Lets the clipped columns grow by `room` tokens in all, the best first."""
        rows, most = self._count, self._limits.chars
        for offer, chars in self._columns.items():
            if room > 0 and rows and offer.longest > chars:
                fits_whole = offer.cost(rows, most) - offer.cost(rows, chars) <= room
                more = int(room / (rows * offer.density * offer.filled))
                self._columns[offer] = most if fits_whole else min(chars + more, most)
                spent = offer.cost(rows, self._columns[offer]) - offer.cost(rows, chars)
                room, self._room = room - spent, self._room - spent


def _essential_among(offers: list[Offer]) -> list[Offer]:
    """Rows that have nothing but figures beside their link are known by that link."""
    essential = list(filter(_is_essential, offers))
    if not any(offer.identifies or str in offer.field.kinds for offer in essential):
        link = next(filter(_is_of_links, offers), None)
        essential = [offer for offer in offers if offer in essential or offer is link]
    return essential or offers


def _is_essential(offer: Offer) -> bool:
    """False for a minor field, for a link that is no id, and for the details of a thing that its label names."""
    field = offer.field
    is_a_figure = adds_up(field) or not field.kinds.isdisjoint(FRACTIONS)
    is_a_state = not (STATES | TROUBLE).isdisjoint(words_of(field.name)[-1:])
    is_a_detail = field.place.is_beside_a_label and not (is_a_figure or is_a_state)
    is_the_rows_id = not field.place.depth and kind_of(field.place) in IDENTITIES
    is_a_mere_link = _is_of_links(offer) and not is_the_rows_id
    return offer.is_pinned or (offer.worth >= weights.CENTRAL and not (is_a_mere_link or is_a_detail))


def _is_of_links(offer: Offer) -> bool:
    sample = list(islice(filterfalse(is_empty, offer.field.values), LEAST_ROWS))
    return bool(sample) and all(map(is_link, sample))


def _is_of_some_use(offer: Offer) -> bool:
    """False for what only accompanies a value, and for the links of the things inside a row."""
    place = offer.field.place
    return not (place.is_trimming or (place.depth and any(map(is_link, offer.field.values[:LEAST_ROWS]))))


def _has_a_sum(spread: Spread) -> bool:
    return isinstance(spread, Range) and spread.total is not None


def _is_free(constant: Offer) -> bool:
    """A field of the row that is always blank costs no more to state than to name."""
    return not constant.filled and len(constant.field.place.keys) == 1


def _stated(constants: list[Offer], room: float) -> tuple[list[Offer], float]:
    """Those that fit, and their cost."""
    stated, spent = [], 0.0
    for offer in constants:
        cost = offer.cost(1, UNCLIPPED) - 1 if offer.filled else offer.name_cost
        is_free = _is_free(offer)
        is_telling = offer.worth > weights.MINOR and not (offer.field.place.is_beside_a_label and not offer.filled)
        if is_free or offer.is_pinned or (is_telling and spent + cost <= room):
            stated.append(offer)
            spent += cost
            room += cost * is_free
    return stated, spent
