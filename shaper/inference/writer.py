"""The lines of one view of a table: its title, its constants, its rows, its overview and the names of the rest."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import filterfalse
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference.names import MOST_NAMES, NameTree
from shaper.inference.overview import LONGEST_COUNTED, ColumnStats, ValueCounts
from shaper.inference.ranking import ScoredField, in_order, is_empty
from shaper.inference.views import View
from shaper.inference.want import Matches, Want
from shaper.inference.wrappers import MISSING, without_missing
from shaper.paths.trails import path_text
from shaper.profile.fields import Column
from shaper.profile.plan import Plan
from shaper.redaction.redactor import Redactor
from shaper.render.cells import in_a_sentence
from shaper.render.draft import NO_LIMIT, Extent, Table
from shaper.render.table import write_table
from shaper.values.dates import epoch_text
from shaper.values.inline import inline, scalar_text
from shaper.values.numbers import is_plain_number
from shaper.values.plain import NUMBERS, dump_json

_NOT_TEXT = NUMBERS | {bool}
_SPARSE = 0.25
_MOST_WORDS = 8


class Writer(Struct, frozen=True):
    """Writes the views of a first text, and of each later page."""

    plan: Plan
    redactor: Redactor
    want: Want | None = None
    most_names: int = MOST_NAMES

    def table(self, view: View, *, is_record: bool = False) -> Table:
        fields = in_order(view.columns)
        is_grouped = is_record and self.plan.format != "json"
        groups = _by_parent(fields, view.columns) if is_grouped else {each.field.name: [each] for each in fields}
        columns, values, stated = [], [], [each.field.column() for each in (*view.constants, *view.repeats)]
        for name, group in groups.items():
            if len(group) > 1:
                columns.append(column := Column(name, path_text([name])))
                column.max_chars = NO_LIMIT
                values.append([{each.field.path.keys[-1]: self._shown(each, each.field.values[0]) for each in group}])
                stated += [each.field.column() for each in group]
            else:
                columns.append(group[0].field.column(view.columns[group[0]]))
                values.append(self._cells(group[0], view.rows, spells_blanks=is_record))
        return self.placed(Table(columns, values, is_record, is_automatic=True, stated=stated), view)

    def placed(self, table: Table, view: View) -> Table:
        """The table, with the positions of its rows unless they simply follow one another."""
        table = replace(table, find_passage=self.want.passage) if self.want else table
        if view.rows == list(range(view.skip, view.skip + len(view.rows))):
            return table
        return table.at_positions(view.rows, {row: self._name(each) for row, each in view.reasons.items()})

    def text(self, table: Table) -> tuple[str, bool]:
        """The table, and whether any cell of it was shortened."""
        text, shortened = write_table(table, Extent(table.length, len(table.columns)), {}, self.plan, self.redactor)
        return text, bool(shortened)

    def title(self, name: str, rows: int, shown: int) -> str:
        words = self.plan.words
        return words(
            "table_cut" if shown < rows else "table", name=words.listing([name], 1, 200), shown=shown, rows=rows
        )

    def matches(self, matches: Matches, rows: int) -> list[str]:
        if not matches.rows:
            return []
        words, partly = self.plan.words, len(matches.rows) - matches.good
        found = words.listing(matches.words, _MOST_WORDS)
        line = words("matching_all" if matches.has_all else "matching_some", count=matches.good, rows=rows, words=found)
        return [f"{line} {words('matching_in_part', count=partly)}" if partly else line]

    def constants(self, view: View, rows: int) -> list[str]:
        """The lines that state, once, what is the same in all the rows received."""
        words, constants = self.plan.words, in_order(view.constants)
        nulls = [each for each in constants if each.field.kinds == {type(None)}]
        pairs = [
            f"{self._name(each)}: {self._value(each, each.field.values[0], NO_LIMIT)}"
            for each in constants
            if each.field.kinds != {type(None)}
        ]
        equal = [f"{self._name(one)} = {self._name(other)}" for one, other in view.repeats.items()]
        return [
            *([words("in_all_rows", count=rows, values=" | ".join(pairs))] if pairs else []),
            *self.naming("null_in_all", self.names_of(nulls), most=NO_LIMIT),
            *([words("equal_in_all", pairs=", ".join(equal))] if equal else []),
        ]

    def overview(self, described: list[ColumnStats], rows: int) -> list[str]:
        parts = [f"{self._name(stats.of)}: {self._stats(stats)}" for stats in described]
        return [self.plan.words("overview", count=rows, parts=" | ".join(parts))] if parts else []

    def opened(self, fields: Iterable[ScoredField]) -> list[str]:
        """The line that names the keys which the fields' names leave out."""
        return self.listing("inside", list(dict.fromkeys(key for each in fields for key in each.field.path.opened)))

    def names_of(self, fields: Iterable[ScoredField]) -> NameTree:
        names = NameTree()
        for each in sorted(fields, key=lambda each: each.order):
            names.add_field(each.field, self._size(each))
        return names

    def naming(self, phrase: str, names: NameTree, most: int = 0) -> list[str]:
        words = self.plan.words
        return [words(phrase, names=names.text(words, most or self.most_names))] if names.children else []

    def listing(self, phrase: str, names: list[str]) -> list[str]:
        return [self.plan.words(phrase, names=self.plan.words.listing(names, self.most_names))] if names else []

    def _size(self, each: ScoredField) -> str:
        """Where it is telling: the few rows that have a field, or the length of a lone value."""
        words, values = self.plan.words, each.field.values
        if len(values) > 1:
            is_sparse = 0 < each.filled <= _SPARSE and len(each.field.path.keys) == 1
            filled = len(values) - sum(map(is_empty, values)) if is_sparse else 0
            return words("rows" if filled > 1 else "one_row", count=filled) if filled else ""
        if type(values[0]) is str:
            return words("chars", count=len(values[0])) if len(values[0]) > 3 * LONGEST_COUNTED else ""
        return str(len(values[0])) if type(values[0]) in (list, dict) and len(values[0]) > 1 else ""

    def _stats(self, stats: ColumnStats) -> str:
        words, of = self.plan.words, stats.of
        if isinstance(stats, ValueCounts):
            parts = [f"{self._value(of, value, LONGEST_COUNTED)} ×{count}" for value, count in stats.counts]
            parts += [words("other_values", count=stats.others)] if stats.others else []
        else:
            low, high = (self._value(of, of.field.values[row], LONGEST_COUNTED) for row in (stats.low, stats.high))
            parts = [words("range", low=low, high=high) if low != high else low]
        return ", ".join(parts + ([words("no_value", count=stats.blank)] if stats.blank else []))

    def _name(self, each: ScoredField) -> str:
        return self.plan.words.listing([each.field.name], 1, 200).replace("|", "\\|")

    def _value(self, each: ScoredField, value: Any, limit: int) -> str:
        shown = _spelt(self._shown(each, value))
        text = self.plan.words.clip(self.redactor.unvetted(inline(shown)), limit)
        return in_a_sentence(text, is_text=shown is value and type(value) is str)

    def _shown(self, each: ScoredField, value: Any) -> Any:
        """An epoch keeps its number, and has its time beside it."""
        time = epoch_text(value, self.plan.zone) if each.is_epoch and self.plan.format != "json" else None
        return f"{scalar_text(value)} ({time})" if time else value

    def _cells(self, each: ScoredField, rows: list[int], *, spells_blanks: bool) -> list[Any]:
        """A column's values. Where it is blank in several ways, a blank cell is left to mean a missing key alone."""
        values = [*map(each.field.values.__getitem__, rows)]
        if each.is_epoch:
            values = [self._shown(each, value) for value in values]
        if str in each.field.kinds and not each.field.kinds.isdisjoint(_NOT_TEXT) and self.plan.format != "json":
            values = [dump_json(value) if _reads_as_no_text(value) else value for value in values]
        blanks = set(map(type, filter(is_empty, filterfalse(None, values))))
        if (len(blanks) > 1 or spells_blanks) and self.plan.format != "json":
            values = list(map(_spelt, values))
        return without_missing(values)


def _reads_as_no_text(value: Any) -> bool:
    """Whether it is a text that, beside real numbers or flags, would be taken for one."""
    return type(value) is str and (value in ("true", "false") or is_plain_number(value))


def _spelt(value: Any) -> Any:
    """A blank value as JSON spells it. Text that reads like one is quoted."""
    if value is not MISSING and (is_empty(value) or value in ("null", "[]", "{}", '""')):
        return dump_json(value)
    return value


def _by_parent(fields: list[ScoredField], chars: dict[ScoredField, int]) -> dict[str, list[ScoredField]]:
    """A record's lines: the short values of one thing together under its name, and every other under its own."""
    names, lines = {each.field.name for each in fields}, defaultdict(list)
    own = min((".".join(each.field.path.keys[:-1]) for each in fields), key=len, default="")  # the record's own
    for each in fields:
        keys, value = each.field.path.keys, each.field.values[0]
        parent = ".".join(keys[:-1])
        is_short = not isinstance(value, list | dict) and each.longest <= min(chars[each], LONGEST_COUNTED)
        needs_no_quotes = type(value) is not str or in_a_sentence(value, is_text=True) == value != "null"
        is_plain = is_short and value is not MISSING and needs_no_quotes and each.field.name == ".".join(keys)
        lines[parent if is_plain and parent != own and parent not in names else each.field.name].append(each)
    return lines
