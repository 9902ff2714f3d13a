"""Which column each name in a query means."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shaper.held.sql.columns import TypedColumn
from shaper.held.sql.loading import LoadedTable
from shaper.held.sql.syntax import Name, Node


class Binding(NamedTuple):
    """A name as the engine knows it, and the held values behind it, if it has any."""

    name: Name
    column: TypedColumn | None


@dataclass
class Relation:
    """What a FROM reads: a held table, or what a query or a table function gives."""

    alias: str = ""
    held: LoadedTable | None = None
    outputs: list[tuple[str, TypedColumn | None]] = field(default_factory=list)
    starred: list["Relation"] = field(default_factory=list)  # those whose columns it passes on with `*`
    star_at: int = 0  # how many outputs come before those

    def find(self, name: Name, *, by_letters: bool = False) -> Binding | None:
        if self.held:
            column = self.held.find(".".join(name), by_letters=by_letters)
            return Binding((column.name,), column) if column else None
        for length in range(len(name), 0, -1):
            wanted = ".".join(name[:length]).lower()
            for own, column in self.outputs:
                if own.lower() == wanted:
                    return Binding((own, *name[length:]), _field(column, name[length:]))
        return next(filter(None, (each.find(name, by_letters=by_letters) for each in self.starred)), None)

    def load_all(self) -> list[tuple[str, TypedColumn | None]]:
        """Every column, in order. Until this is asked for, `*` loads only those that the query goes on to name."""
        if self.held:
            return [(column.name, column) for column in self.held.load_all()]
        starred = [output for relation in self.starred for output in relation.load_all()]
        return [*self.outputs[: self.star_at], *starred, *self.outputs[self.star_at :]]

    def extras(self) -> set[str]:
        return self.held.extras() if self.held else {name for each in self.starred for name in each.extras()}

    def named(self, alias: str, columns: list[str]) -> "Relation":
        """As `alias(columns)` names it."""
        if not columns:
            return Relation(alias.lower(), starred=[self])
        outputs = self.load_all()
        renamed = [(name, column) for name, (_, column) in zip(columns, outputs, strict=False)]
        return Relation(alias.lower(), outputs=renamed + outputs[len(renamed) :])


def _field(column: TypedColumn | None, keys: Name) -> TypedColumn | None:
    for key in keys:
        column = column.field_named(key) if column else None
    return column


@dataclass
class Scope:
    """The names that one part of a query can see."""

    outer: "Scope | None" = None
    relations: list[Relation] = field(default_factory=list)
    aliases: Relation = field(default_factory=Relation)  # of its select list
    converted: dict[str, Node] = field(default_factory=dict)  # those of them whose expressions were changed
    ctes: dict[str, Relation] = field(default_factory=dict)

    def outwards(self) -> Iterator["Scope"]:
        yield self
        yield from self.outer.outwards() if self.outer else ()

    def cte(self, name: Name) -> Relation | None:
        return next(
            (scope.ctes[key] for scope in self.outwards() if (key := ".".join(name).lower()) in scope.ctes), None
        )

    def relation(self, alias: str) -> Relation | None:
        return next(
            (each for scope in self.outwards() for each in scope.relations if each.alias == alias.lower()), None
        )

    def find(self, name: Name) -> Binding | None:
        """A name that is spelt another way, as `customer_name` for `customer.name`, counts only where none is right."""
        return self._find(name, by_letters=False) or self._find(name, by_letters=True)

    def _find(self, name: Name, *, by_letters: bool) -> Binding | None:
        if len(name) > 1 and (relation := self.relation(name[0])):
            if found := relation.find(name[1:], by_letters=by_letters):
                return Binding((name[0], *found.name), found.column)
            if found := relation.find(name, by_letters=by_letters):  # a field of the item that unnest gives
                return found
        for scope in self.outwards():
            # Each relation is asked, so that the engine sees a name that two of them have, and refuses it.
            matches = [relation.find(name, by_letters=by_letters) for relation in scope.relations]
            if found := next(filter(None, matches), None) or scope.aliases.find(name):
                return found
        return None
