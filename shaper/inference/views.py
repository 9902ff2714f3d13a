"""What is shown of one table within its share of the budget: which rows, which columns, and how much of each cell."""

from collections.abc import Iterable
from functools import cached_property
from itertools import filterfalse

from msgspec import Struct

from shaper.inference.names import MOST_NAMES
from shaper.inference.overview import MOST_STANDING_OUT, ColumnStats, Overview, notable_rows
from shaper.inference.ranking import CENTRAL, MINOR, PLUMBING, ScoredField, is_link, repeats_among
from shaper.inference.tables import FoundTable
from shaper.inference.want import Matches
from shaper.render.draft import NO_LIMIT
from shaper.tokens import rough_count
from shaper.values.names import words_of
from shaper.values.plain import NUMBERS

# The most of a table's budget that goes to its constants, and to its overview.
CONSTANTS_SHARE, OVERVIEW_SHARE = 0.1, 0.17

_FEW_COLUMNS, _ENOUGH_COLUMNS, _CENTRAL_COLUMNS = 4, 8, 15
_COLUMNS_OF_A_MATCH = 6
_LEAST_ROWS = 3
_ENOUGH_ROWS = 5  # where rows are cut anyway, more than these give way to the central columns
_LEAST_STANDING_OUT = 2  # more of them must not cost a central column
ROWS_BESIDE_MATCHES = 2
_MOST_ROWS_OF_A_SAMPLE = 40
_STATES = (("status",), ("state",), ("상태",))
_TOKENS_A_NAME = 3
_SHORT_CELL = 18  # tokens, which is enough for a time
_PASSAGE_CHARS = 300


class Limits(Struct, frozen=True):
    """What the profile and the call fix."""

    rows: int  # the usual cap
    is_capped: bool  # the profile sets it, so that it holds even where more rows would fit
    chars: int  # the most of a cell
    names: int = MOST_NAMES
    skip: int = 0
    folds: bool = True
    describes: bool = True
    looks_ahead: bool = True  # rows that stand out may be shown before their turn
    only_central: bool = False  # however much room is left


class View(Struct, frozen=True):
    rows: list[int]  # in the order shown
    columns: dict[ScoredField, int]  # each with the most characters of a cell
    constants: list[ScoredField] = []
    stats: list[ColumnStats] = []
    repeats: dict[ScoredField, ScoredField] = {}  # each field that is not a column, with the column that it equals
    reasons: dict[int, ScoredField] = {}  # the rows that stand out, each with the field in which it does
    hidden: list[ScoredField] = []
    skip: int = 0  # the rows that an earlier text has shown

    @property
    def cost(self) -> float:
        columns = sum(field.cost(len(self.rows), chars) for field, chars in self.columns.items())
        return len(self.rows) + columns + sum(field.cost(1, NO_LIMIT) for field in self.constants)


class ScoredTable(Struct, frozen=True, eq=False, dict=True):
    """A table, or the values beside the tables as a table of one row, ready to be viewed."""

    found: FoundTable | None  # None for those values
    fields: list[ScoredField]  # the best first
    length: int
    limits: Limits
    claim: float  # on the budget, beside the other tables
    matches: Matches = Matches()

    @cached_property
    def overview(self) -> Overview:
        return Overview()

    @property
    def has_wanted_fields(self) -> bool:
        return any(each.is_wanted for each in self.fields)

    @property
    def may_be_whole(self) -> bool:
        return not self.limits.skip and not (self.limits.is_capped and self.length > self.limits.rows)

    @cached_property
    def constants(self) -> list[ScoredField]:
        """The fields that may be stated once. One stays a column if none would be left, so that the rows still show."""
        constants = [each for each in self.fields if each.is_constant and self.limits.folds]
        return constants[1:] if len(constants) == len(self.fields) else constants

    @cached_property
    def whole(self) -> View:
        columns = _without(self.fields, self.constants)
        rows = list(dict.fromkeys([*self.matches.rows[: self.matches.good], *range(self.length)]))
        return View(rows, dict.fromkeys(columns, self.limits.chars), self.constants)

    @cached_property
    def whole_cost(self) -> float:
        return self.whole.cost

    @cached_property
    def need(self) -> float:
        """The most that it can use: for all of it, or for the rows that match exactly."""
        if not self.matches.is_exact:
            return self.whole_cost
        rows = self.matches.good
        in_full = sum(each.cost(rows, NO_LIMIT) for each in _worth_showing(self.fields))
        return min(self.whole_cost, (self.naming_cost + 3 * rows + in_full) / (1 - OVERVIEW_SHARE - CONSTANTS_SHARE))

    @cached_property
    def naming_cost(self) -> float:
        """About what it takes to only name its fields."""
        keys = {each.field.path.keys[-2:] for each in self.fields[: self.limits.names]}  # like objects are named once
        return rough_count(", ".join([*(key for each in keys for key in each[-1:]), *self.top_level_keys]))

    @property
    def top_level_keys(self) -> list[str]:
        """Of rows that are the response's own members, each of which is owed its name, unless there are hundreds."""
        found = self.found
        are_members = found and found.key and not found.trail and self.length <= self.limits.names
        return [row[found.key] for row in found.rows] if found and are_members else []

    def cost_of_the_cap(self) -> float:
        """The budget with which as many rows as the cap allows have their central fields."""
        rows = min(self.length, self.limits.rows)
        fields = _first(_ENOUGH_COLUMNS, central_among(_without(self.fields, self.constants)))
        cells = sum(each.cost(rows, self.limits.chars if each.is_pinned else self.first_cap(each)) for each in fields)
        return self.naming_cost + (3 * rows + cells) / (1 - OVERVIEW_SHARE - CONSTANTS_SHARE)

    def first_cap(self, field: ScoredField) -> int:
        """The characters that a cell gets until there proves to be room for more."""
        return min(max(field.clipped_chars, _PASSAGE_CHARS * field.is_wanted), self.limits.chars)

    def view_within(self, budget: float) -> View:
        return _Allocation(self, budget).view()


def central_among(fields: list[ScoredField]) -> list[ScoredField]:
    """The fields that a row is not worth showing without. `fields` has the best first."""
    return [
        each
        for at, each in enumerate(fields)
        if each.is_pinned or at < _FEW_COLUMNS or (at < _CENTRAL_COLUMNS and each.worth >= CENTRAL)
    ]


def _worth_showing(fields: list[ScoredField]) -> list[ScoredField]:
    """Of a row that matches: all but the plumbing of a wide one."""
    return [each for at, each in enumerate(fields) if at < _CENTRAL_COLUMNS or each.worth > PLUMBING]


def _without(fields: list[ScoredField], others: Iterable[ScoredField]) -> list[ScoredField]:
    return list(filterfalse(set(others).__contains__, fields))


def _first(count: int, fields: list[ScoredField]) -> list[ScoredField]:
    return [each for at, each in enumerate(fields) if each.is_pinned or at < count]


class _Allocation:
    """Spends one table's tokens: on its constants, its rows, its overview and its columns, in that order."""

    def __init__(self, table: ScoredTable, budget: float) -> None:
        self._table, self._limits = table, table.limits
        varying = _without(table.fields, table.constants)
        self._repeats = repeats_among(varying)
        self._varying = _without(varying, self._repeats)
        if table.limits.only_central:
            self._varying = _essential_among(self._varying)
        self._central = central_among(self._varying)
        self._budget = self._room = max(budget - table.naming_cost, budget / 2)
        self._constants: list[ScoredField] = []
        self._stats: list[ColumnStats] = []
        self._matching: list[int] = []
        self._leading = range(0)
        self._reasons: dict[int, ScoredField] = {}
        self._columns: dict[ScoredField, int] = {}

    def view(self) -> View:
        self._state_constants(self._budget * CONSTANTS_SHARE)
        self._choose_rows()
        self._choose_columns()
        self._spend_the_rest()
        rows, columns = self._rows(), self._columns
        stats = [each for each in self._stats if len(rows) < self._table.length or self._is_to_describe(each.of)]
        repeats = {each: same for each, same in self._repeats.items() if same in columns and each.worth > MINOR}
        named = [*columns, *self._constants, *repeats, *(each.of for each in stats)]
        hidden = _without(self._table.fields, named)
        reasons = {row: field for row, field in sorted(self._reasons.items()) if row not in self._leading}
        return View(rows, columns, self._constants, stats, repeats, reasons, hidden, self._limits.skip)

    def _rows(self) -> list[int]:
        return list(dict.fromkeys([*self._matching, *self._leading, *sorted(self._reasons)]))

    def _state_constants(self, room: float) -> None:
        for each in _without(self._table.constants, self._constants):
            cost = each.cost(1, NO_LIMIT) - _TOKENS_A_NAME
            is_telling = each.worth > MINOR and (each.filled or not each.field.path.depth)
            if each.is_pinned or each.is_wanted or (is_telling and cost <= room):
                self._constants.append(each)
                room, self._room = room - cost, self._room - cost

    def _choose_rows(self) -> None:
        """Every row, if a few columns fit with them. Otherwise the matches, the first rows and those that stand out."""
        table, limits = self._table, self._limits
        left = max(table.length - limits.skip, 0)
        if limits.is_capped:
            count = min(max(self._rows_that_fit(_FEW_COLUMNS), 1), limits.rows, left)
        elif not table.matches.rows and self._all_rows_fit(left):
            count = left
        else:
            count = None
        if count != table.length > 1 and limits.describes:
            wanted = [each for each in self._varying if each.is_wanted]
            self._describe(self._budget * OVERVIEW_SHARE, wanted if table.matches.is_exact else self._varying)
        if table.matches.rows:
            self._choose_matches(limits.rows if limits.is_capped else table.length)
            return
        if count is None:
            enough = min(self._rows_that_fit(_ENOUGH_COLUMNS) - _LEAST_ROWS, _ENOUGH_ROWS)
            in_full = self._rows_that_fit(_CENTRAL_COLUMNS) - MOST_STANDING_OUT
            count = min(max(in_full, enough, _LEAST_ROWS), limits.rows, left)
        self._leading = range(limits.skip, limits.skip + count)
        if count < table.length and limits.describes and limits.looks_ahead:
            most = max(self._rows_that_fit(_CENTRAL_COLUMNS) - count, _LEAST_STANDING_OUT)
            self._reasons = notable_rows(self._stats, self._varying, self._leading, most)
            self._leading = self._leading[: limits.rows - len(self._reasons)] if limits.is_capped else self._leading

    def _choose_matches(self, cap: int) -> None:
        """A word may have matched by chance, so the first rows come too. An exact match needs their room more.

        It is shown as fully as it can be, since the words for the field that is wanted may not be its name.
        """
        matches, skip = self._table.matches, self._limits.skip
        beside = 0 if matches.is_exact else ROWS_BESIDE_MATCHES
        wanted = sum(each.is_wanted or each.is_pinned for each in self._central)
        fitting = self._rows_that_fit(min(wanted + 2, _COLUMNS_OF_A_MATCH)) - beside
        self._matching = matches.rows[: min(max(matches.good, beside), max(fitting, _LEAST_ROWS), cap)]
        self._leading = range(skip, min(skip + min(beside, cap - len(self._matching)), self._table.length))

    def _all_rows_fit(self, rows: int) -> bool:
        """Whether they do with a few columns: those that were asked for, and short ones that tell the rows apart."""
        central = self._central
        few = [each for each in central if each.is_pinned or each.cell_cost(NO_LIMIT) <= _SHORT_CELL]
        if len(few) < _FEW_COLUMNS - 1 or not any(str in each.field.kinds and not each.identifies for each in few):
            few = [each for each in central if each in few or each in central[:_FEW_COLUMNS]]
        is_steered = any(each.is_wanted for each in few)
        return self._rows_that_fit(_FEW_COLUMNS if is_steered else _ENOUGH_COLUMNS, few) >= rows

    def _rows_that_fit(self, columns: int, among: list[ScoredField] | None = None) -> int:
        fields = _first(columns, among or self._central)
        row_cost = 3 + sum(each.cell_cost(self._table.first_cap(each)) for each in fields)
        return int((self._room - sum(each.name_cost for each in fields)) / row_cost)

    def _choose_columns(self) -> None:
        """The central fields; then half of what is left for spelling them out, and the other half for more fields."""
        varying, count = self._varying, len(self._rows())
        self._room -= count * (3 if self._reasons or self._matching else 1)
        for each in _first(1, varying):
            self._columns[each] = self._table.first_cap(each)
            self._room -= each.cost(count, self._columns[each])
        self._add([*self._central, *self._reasons.values(), *(each for each in varying if each.is_wanted)])
        if count == self._table.length > _LEAST_ROWS and self._limits.describes and not self._stats:
            self._describe(min(self._room, self._budget * OVERVIEW_SHARE), list(filter(self._is_to_describe, varying)))
        self._add([each for each in varying if each.worth >= CENTRAL])
        self._unclip(self._room / 2)
        self._add(_worth_showing(varying) if self._matching else [each for each in varying if each.worth > PLUMBING])

    def _spend_the_rest(self) -> None:
        """On whole cells, then on more rows. Where there can be no more rows, on more constants and minor fields."""
        self._unclip(self._room)
        if not (self._limits.is_capped or self._matching):
            self._add_rows()
        has_its_rows = self._limits.is_capped or self._matching or len(self._leading) == self._table.length
        if has_its_rows and not self._limits.only_central:
            self._state_constants(self._room)
            self._add([each for each in self._varying if not (self._matching or each.field.path.is_metadata)])

    def _add_rows(self) -> None:
        row_cost = 3 + sum(each.cell_cost(chars) for each, chars in self._columns.items())
        start, length = self._leading.start, self._table.length
        stop = min(self._leading.stop + max(int(self._room / row_cost), 0), length)
        if 2 * stop < length + start:  # more rows from the top of a long table answer little that the overview does not
            stop = min(stop, max(self._leading.stop, start + _MOST_ROWS_OF_A_SAMPLE))
        self._room -= row_cost * (stop - self._leading.stop)
        self._leading = range(start, stop)

    def _is_to_describe(self, field: ScoredField) -> bool:
        """Where every row is shown: a field that is no column, or a wanted one of too many rows to count."""
        return field not in self._columns or (field.is_wanted and self._table.length > self._limits.rows)

    def _describe(self, room: float, fields: list[ScoredField]) -> None:
        self._stats = self._table.overview.within(room, fields)
        self._room -= sum(each.cost for each in self._stats)

    def _add(self, fields: list[ScoredField]) -> None:
        """Makes a column of each that still fits. It would have had to be named anyway."""
        count = len(self._rows())
        for each in fields:
            if each not in self._columns and self._room > 0:
                chars = self._table.first_cap(each)
                if (cost := each.cost(count, chars) - _TOKENS_A_NAME) <= self._room:
                    self._columns[each] = chars
                    self._room -= cost

    def _unclip(self, room: float) -> None:
        """Lets the clipped columns grow by `room` tokens in all, the best first."""
        rows, most = len(self._rows()), self._limits.chars
        for each, chars in self._columns.items():
            if room > 0 and rows and each.longest > chars:
                fits_whole = each.cost(rows, most) - each.cost(rows, chars) <= room
                more = int(room / (rows * each.density * each.filled))
                self._columns[each] = most if fits_whole else min(chars + more, most)
                spent = each.cost(rows, self._columns[each]) - each.cost(rows, chars)
                room, self._room = room - spent, self._room - spent


def _essential_among(fields: list[ScoredField]) -> list[ScoredField]:
    """Without the minor fields, the links, and the details of the things inside a row but their states and figures."""

    def is_essential(each: ScoredField) -> bool:
        field = each.field
        is_a_figure = not each.identifies and not field.kinds.isdisjoint(NUMBERS)
        is_a_detail = field.path.depth and not is_a_figure and words_of(field.name)[-1:] not in _STATES
        is_central = each.worth >= CENTRAL and not is_a_detail and not all(map(is_link, field.values[:_LEAST_ROWS]))
        return each.is_pinned or each.is_wanted or is_central

    essential = list(filter(is_essential, fields))
    tells_rows_apart = any(each.identifies or str in each.field.kinds for each in essential)
    return essential if tells_rows_apart else central_among(fields)
