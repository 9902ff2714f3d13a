"""The lines of one view of a table that was found in the data."""

import copy
from collections import defaultdict
from typing import Any

from msgspec import Struct

from shaper.inference.account import MOST_NAMES, unshown
from shaper.inference.fields import Field
from shaper.inference.offers import Offer, in_order, is_empty
from shaper.inference.overview import Counts, Spread
from shaper.inference.spreads import LONGEST_COUNTED
from shaper.inference.view import View
from shaper.inference.wrappers import MISSING, NOTHING, without_missing
from shaper.paths.trails import path_text
from shaper.profile.fields import Column
from shaper.profile.plan import Plan
from shaper.redaction.redactor import Redactor
from shaper.render.draft import NO_LIMIT, Extent, Table
from shaper.render.notices import POSITION
from shaper.render.table import write_table
from shaper.values.dates import format_moment
from shaper.values.inline import escape, inline
from shaper.values.numbers import number_text
from shaper.values.plain import dump_json

_NAMES_SHARE = 0.1
_WIDEST_LONE_ROW = 8
POSITIONS = Column(POSITION, path_text([POSITION]))


class Writer(Struct, frozen=True):
    plan: Plan
    redactor: Redactor

    def table(self, view: View, *, is_record: bool) -> Table:
        """The view's columns and rows."""
        rows, offers = [*view.leading, *view.standing_out], in_order(view.columns)
        is_record = is_record or (len(offers) > _WIDEST_LONE_ROW and len(offers[0].field.values) == 1)
        columns, values = [], []
        if view.standing_out:
            columns, values = [POSITIONS], [[row + 1 for row in rows]]
        stated = [offer.column for offer in (*view.constants, *view.equals)]
        together = is_record and self.plan.format != "json"
        for name, group in (
            by_parent(offers, view.columns) if together else {each.field.name: [each] for each in offers}
        ).items():
            if len(group) > 1:
                columns.append(column := Column(name, path_text([name])))
                values.append(
                    [{each.field.place.keys[-1]: self._as_shown(each, each.field.values[0]) for each in group}]
                )
                stated += [offer.column for offer in group]
            else:
                columns.append(column := copy.copy(group[0].column))
                values.append(self._cells(group[0], rows, spells_blanks=is_record))
            column.max_chars = view.columns[group[0]] if len(group) == 1 else NO_LIMIT
        return Table(columns, values, is_record, is_automatic=True, stated=stated, standing_out=len(view.standing_out))

    def text(self, table: Table) -> tuple[str, bool]:
        """The table, and whether any cell of it was shortened."""
        text, shortened = write_table(table, Extent(table.length, len(table.columns)), {}, self.plan, self.redactor)
        return text, bool(shortened)

    def title(self, name: str, shown: int, rows: int) -> str:
        return self.plan.words("table_cut" if shown < rows else "table", name=self._name(name), shown=shown, rows=rows)

    def standing_out(self, reasons: dict[int, Offer]) -> list[str]:
        rows = [f"#{row + 1} ({self._name(offer.field.name)})" for row, offer in sorted(reasons.items())]
        return [self.plan.words("standing_out", rows=", ".join(rows))] if rows else []

    def in_brief(self, view: View | None) -> list[str]:
        return (
            [self.plan.words("in_brief"), *self.text(self.table(view, is_record=False))[0].split("\n")] if view else []
        )

    def constants(self, view: View, rows: int) -> list[str]:
        """The lines that state, once, what is the same in all the rows received."""
        words, lines = self.plan.words, []
        nulls = [offer for offer in in_order(view.constants) if offer.field.kinds == {type(None)}]
        if stated := [offer for offer in in_order(view.constants) if offer not in nulls]:
            pairs = [
                f"{self._name(offer.field.name)}: {self._value(offer, offer.field.values[0], NO_LIMIT)}"
                for offer in stated
            ]
            lines.append(words("in_all_rows", count=rows, values=" | ".join(pairs)))
        if nulls:
            lines.append(words("null_in_all", names=words.listing([offer.field.name for offer in nulls], MOST_NAMES)))
        if view.equals:
            pairs = [
                f"{self._name(one.field.name)} = {self._name(other.field.name)}" for one, other in view.equals.items()
            ]
            lines.append(words("equal_in_all", pairs=", ".join(pairs)))
        return lines

    def overview(self, spreads: list[Spread], rows: int) -> list[str]:
        parts = [f"{self._name(spread.offer.field.name)}: {self._spread(spread)}" for spread in spreads]
        return [self.plan.words("overview", count=rows, parts=" | ".join(parts))] if parts else []

    def account(self, view: View, budget: float) -> list[str]:
        """The name of everything in the rows that is not shown, each with its size where that is telling."""
        shown = [offer.field for offer in (*view.columns, *view.constants, *view.equals)]
        covered = unshown([offer.field for offer in in_order(view.hidden)], shown, budget * _NAMES_SHARE)
        is_partly_shown = {f"{field.place.keys[0]}.*" for field in shown if field.place.keys}.__contains__
        return [
            self.plan.words("the_rest", name=name) if is_partly_shown(name) else name + self._size(fields)
            for name, fields in covered.items()
        ]

    def listed(self, phrase: str, names: list[str]) -> list[str]:
        return [self.plan.words(phrase, names=self.plan.words.listing(names, MOST_NAMES))] if names else []

    def _size(self, fields: list[Field]) -> str:
        words, values = self.plan.words, fields[0].values
        if len(values) > 1:
            if len(fields) > 1 or fields[0].kinds.isdisjoint(NOTHING):
                return ""
            filled = len(values) - values.count(MISSING) - values.count(None)
            return (
                f" ({words('rows' if filled > 1 else 'one_row', count=filled)})"
                if 0 < filled <= len(values) / 4
                else ""
            )
        if len(fields) > 1:
            return f" ({words('fields', count=len(fields))})"
        if isinstance(values[0], list | dict) and values[0]:
            return f" ({len(values[0])})"
        return (
            f" ({words('chars', count=len(values[0]))})"
            if type(values[0]) is str and len(values[0]) > LONGEST_COUNTED
            else ""
        )

    def _spread(self, spread: Spread) -> str:
        words, offer = self.plan.words, spread.offer
        if isinstance(spread, Counts):
            parts = [f"{self._value(offer, value, LONGEST_COUNTED)} ×{count}" for value, count in spread.counts]
            parts += [words("other_values", count=spread.others)] if spread.others else []
        else:
            low, high = (
                self._value(offer, offer.field.values[row], LONGEST_COUNTED) for row in (spread.low, spread.high)
            )
            parts = [words("range", low=low, high=high) if low != high else low]
            parts += [] if spread.total is None else [words("sum", total=number_text(spread.total))]
        return ", ".join(parts + ([words("no_value", count=spread.blank)] if spread.blank else []))

    def _name(self, name: str) -> str:
        return self.plan.words.listing([name], 1, 200).replace("|", "\\|")

    def _value(self, offer: Offer, value: Any, limit: int) -> str:
        text = self.redactor.unvetted(inline(_spelt(self._as_shown(offer, value))))
        return escape(self.plan.words.clip(text, limit)).replace("|", "\\|")

    def _as_shown(self, offer: Offer, value: Any) -> Any:
        return format_moment(value, self.plan.zone, date_only=False) or value if offer.is_time else value

    def _cells(self, offer: Offer, rows: list[int], *, spells_blanks: bool) -> list[Any]:
        """A column's values. Where it is blank in several ways, a blank cell is left to mean a missing key alone."""
        field = offer.field
        values = [field.values[row] for row in rows]
        if offer.is_time:
            values = [self._as_shown(offer, value) for value in values]
        blanks = {type(value) for value in values if is_empty(value)}
        if (len(blanks) > 1 or spells_blanks) and self.plan.format != "json":
            values = list(map(_spelt, values))
        return without_missing(values)


def _spelt(value: Any) -> Any:
    """A blank value as JSON spells it. Text that reads like one is quoted."""
    if value is not MISSING and (is_empty(value) or value in ("null", "[]", "{}", '""')):
        return dump_json(value)
    return value


def by_parent(offers: list[Offer], chars: dict[Offer, int]) -> dict[str, list[Offer]]:
    """A record's lines: the short values of one thing together under its name, and every other under its own."""
    names, lines = {offer.field.name for offer in offers}, defaultdict(list)
    own = min((".".join(offer.field.place.keys[:-1]) for offer in offers), key=len, default="")  # the record's own
    for offer in offers:
        keys, value = offer.field.place.keys, offer.field.values[0]
        parent = ".".join(keys[:-1])
        is_short = not isinstance(value, list | dict) and offer.longest <= min(chars[offer], LONGEST_COUNTED)
        is_plain = is_short and value is not MISSING and value != "null" and offer.field.name == ".".join(keys)
        lines[parent if is_plain and parent != own and parent not in names else offer.field.name].append(offer)
    return lines
