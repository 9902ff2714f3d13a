"""Which held column each name in a query means, and the type that the query needs it in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from shaper.errors import CallStopped
from shaper.held.sql.column_types import TEXT, TIMES, Typed, as_json, typed, unit_of
from shaper.held.sql.syntax import Mention, Name, Syntax, Use
from shaper.held.tables import HeldTable, column_of
from shaper.profile.fields import Column
from shaper.values.quantities import DECIMALS

_UNIT_ENDINGS = ("_currency", "_unit")
_LONGEST_CHAIN_OF_ALIASES = 8


@dataclass(eq=False)
class Loaded:
    """A column that a query needs."""

    name: str  # in the engine, where names that differ only in letter case would clash
    column: Column
    values: list[Any]
    values_to_compute: list[Any]
    uses: set[Use] = field(default_factory=set)
    is_opened: bool = False  # whether the query looks inside its lists or objects
    typed: Typed = field(init=False)

    @property
    def computes(self) -> bool:
        return any(use.computes for use in self.uses)


class Target(NamedTuple):
    """What a mention means."""

    loaded: Loaded
    qualifier: Name = ()
    is_alias: bool = False  # the mention is a name that the query gave the column


@dataclass
class Source:
    """A table that a query reads, and the columns that it needs of it."""

    table: HeldTable
    loaded: dict[str, Loaded] = field(default_factory=dict)
    _found: dict[tuple[str, bool, bool], Loaded | None] = field(default_factory=dict)

    def find(self, name: str, *, loosely: bool, wants_list: bool = False) -> Loaded | None:
        if (key := (name, loosely, wants_list)) not in self._found:
            column = self.table.column(name, loosely=loosely) or self._units(name.lower())
            self._found[key] = self.load(self._as_lists(name, column) if wants_list else column) if column else None
        return self._found[key]

    def _as_lists(self, name: str, column: Column) -> Column:
        """Lists that never have more than one item are shown as that item, and are made lists again here."""
        whole = None if list in map(type, column.read(self.table.rows)) else self.table.nested(name)
        lists = whole.read(self.table.rows) if whole else []
        return column_of(f"{column.name}[]", lists) if list in map(type, lists) else column

    def load(self, column: Column) -> Loaded:
        if column.name not in self.loaded:
            name, taken = column.name.replace("\0", "") or "_", {each.name.lower() for each in self.loaded.values()}
            while name.lower() in taken:
                name += "_"
            values, computed = column.read(self.table.rows), self.table.rows_to_compute
            self.loaded[column.name] = Loaded(
                name, column, values, values if computed is self.table.rows else column.read(computed)
            )
        return self.loaded[column.name]

    def _units(self, name: str) -> Column | None:
        """The currency or unit of each value of another column."""
        stem = next((name[: -len(ending)] for ending in _UNIT_ENDINGS if name.endswith(ending)), None)
        if name in self.loaded:
            return self.loaded[name].column
        amounts = stem and self.table.column(stem)
        units = list(map(unit_of, amounts.read(self.table.rows))) if amounts else []
        return column_of(name, units) if any(units) else None


class Binding:
    """Finds and types the columns of a query. `sources` has a table for each name in it but those of its own."""

    def __init__(self, syntax: Syntax, sources: dict[Name, Source]) -> None:
        self._syntax, self.sources = syntax, sources
        self._table_aliases = {table.alias for table in syntax.tables} | syntax.relations
        names_a_row = any(self._is_a_row(mention) for mention in syntax.mentions)
        for source in sources.values() if syntax.reads_all or names_a_row else ():
            for column in source.table.columns:
                source.load(column)
        self.targets = [(mention, self._use(mention)) for mention in syntax.mentions]
        self._choose_types()
        for source in sources.values():
            _check_units(source)

    @cached_property
    def columns(self) -> list[Loaded]:
        return [loaded for source in self.sources.values() for loaded in source.loaded.values()]

    def origin(self, mention: Mention) -> Loaded | None:
        return next((target.loaded for target in self._targets(mention)), None)

    def _is_a_row(self, mention: Mention) -> bool:
        name = mention.name[0].lower()
        is_table = len(mention.name) == 1 and name in self._table_aliases and name not in self._syntax.aliases
        return is_table and not any(source.table.column(name, loosely=False) for source in self.sources.values())

    def _use(self, mention: Mention) -> Target | None:
        """Notes the use on each column that the mention may mean, and returns the likeliest."""
        targets = list(self._targets(mention))
        for target in targets:
            target.loaded.uses.add(mention.use)
            target.loaded.is_opened |= mention.wants_list or mention.use not in (Use.SHOWN, Use.GROUPED)
        if len(mention.name) > 1 and mention.name[0].lower() in self._syntax.aliases:  # a field of an item
            for target in self._targets(mention._replace(name=mention.name[:1])):
                target.loaded.is_opened = True
        return targets[0] if targets else None

    def _targets(self, mention: Mention, depth: int = _LONGEST_CHAIN_OF_ALIASES) -> Iterator[Target]:
        name, aliases, first = mention.name, self._syntax.aliases, mention.name[0].lower()
        is_qualified = len(name) > 1 and first in self._table_aliases
        if len(name) > 1 and first in aliases and not is_qualified and aliases[first] is not None:
            return
        qualifier, own = (name[:1], ".".join(name[1:])) if is_qualified else ((), ".".join(name))
        is_alias = own.lower() in aliases
        for source in self._candidates(mention, first if is_qualified else None):
            if loaded := source.find(own, loosely=not is_alias, wants_list=mention.wants_list):
                yield Target(loaded, qualifier, is_alias and own.lower() != loaded.name.lower())
        if depth and (origin := aliases.get(own.lower())):
            yield from (target._replace(is_alias=True) for target in self._targets(origin, depth - 1))

    def _candidates(self, mention: Mention, qualifier: str | None) -> list[Source]:
        """The tables that a column may be of, those of its own FROM first."""
        tables = [table for table in (*mention.scope, *self._syntax.tables) if table.name in self.sources]
        if qualifier and qualifier not in self._syntax.relations:
            tables = [table for table in tables if table.alias == qualifier][:1] or tables
        return [self.sources[name] for name in dict.fromkeys(table.name for table in tables)]

    def _computed_fields(self) -> set[str] | None:
        """The names of the fields inside lists and objects that may be computed with. None for all."""
        if self._syntax.computes_all:
            return None
        names = {name for name, use in self._syntax.inner_fields if use.computes}
        names |= {mention.name[-1].lower() for mention in self._syntax.mentions if mention.use.computes}
        for _ in range(_LONGEST_CHAIN_OF_ALIASES):
            names |= {origin.name[-1].lower() for origin in map(self._syntax.aliases.get, names) if origin}
        return names

    def _choose_types(self) -> None:
        fields = self._computed_fields()
        for loaded in self.columns:
            loaded.typed = _typed_for_its_uses(loaded, fields)
        pairs = dict.fromkeys((self.origin(left), self.origin(right)) for left, right in self._syntax.matches)
        for one, other in pairs:
            if one and other:
                _make_comparable(one, other)
                _make_comparable(other, one)


def _make_comparable(text: Loaded, other: Loaded) -> None:
    """Gives text that is joined to numbers or times their type, or else them its. The engine would take "007" for 7."""
    if text.typed.structure != TEXT or not (other.typed.is_number or other.typed.structure in TIMES):
        return
    converted = typed(text.values_to_compute, computes=True)
    if converted.meanings and converted.is_number == other.typed.is_number:
        text.typed = converted
    else:
        other.typed = _kept_as_text(other, converted.odd_text or next(filter(None, text.typed.values), ""))


def _typed_for_its_uses(loaded: Loaded, fields: set[str] | None) -> Typed:
    """`fields` is None where the query may compute with any column, without naming it."""
    computes = loaded.computes or fields is None
    if not (loaded.is_opened or computes) and not {list, dict}.isdisjoint(map(type, loaded.values)):
        return as_json(loaded.values)
    found = typed(loaded.values_to_compute if computes else loaded.values, computes=computes, computed_fields=fields)
    if len(found.units) > 1 and not loaded.computes:
        return _kept_as_text(loaded, next(filter(unit_of, loaded.values)))
    if not loaded.uses.isdisjoint((Use.GROUPED, Use.SPELT, Use.TEXT)) and (merged := _merged_text(loaded, found)):
        return _kept_as_text(loaded, merged)
    return found


def _merged_text(loaded: Loaded, found: Typed) -> str | None:
    """A text that could no longer be told from another, as version 1.10 from 1.1, or "N/A" from null."""
    if not (found.is_number and found.meanings) or found.units:
        return None
    if found.placeholders and len(set(loaded.values) - found.meanings.keys()) > 1:
        return found.placeholders[0]
    texts = {number: text for text, number in found.meanings.items()}
    return next((text for text, number in found.meanings.items() if texts[number] != text), None)


def _kept_as_text(loaded: Loaded, because_of: str) -> Typed:
    return Typed(TEXT, typed(loaded.values, computes=False).values, odd_text=because_of)


def _check_units(source: Source) -> None:
    """Refuses to add dollars to won, or to compare them, in a query that does not look at which is which."""
    for loaded in source.loaded.values():
        if len(loaded.typed.units) < 2:
            continue
        units = [(unit_of(value) or "").lower() for value in loaded.values]
        others = (other for other in source.loaded.values() if other.uses and other is not loaded)
        tells_apart = any([str(value or "").lower() for value in other.values] == units for other in others)
        if not tells_apart or not loaded.uses.isdisjoint((Use.TEXT, Use.SPELT)):
            listed = ", ".join(sorted(filter(None, loaded.typed.units))[:5])
            column = unit_column(loaded.name, loaded.typed)
            raise CallStopped("bad_arguments", "sql_mixed_units", name=loaded.name, units=listed, column=column)


def unit_column(name: str, amounts: Typed) -> str:
    """The name of the column that has the currency or the unit of each amount."""
    return name + ("_unit" if amounts.units.isdisjoint(DECIMALS) else "_currency")
