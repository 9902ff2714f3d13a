"""Where a reply's rows are, and a whitelist of all that its schema says they hold.

Paths have no prefixes, so they work whichever the server chooses.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from lxml.etree import QName

from shaper.authoring.exposure import names_credential
from shaper.authoring.importing import Unsupported
from shaper.authoring.openapi.document import Node
from shaper.authoring.openapi.responses import find_envelope
from shaper.authoring.openapi.schemas import Schema
from shaper.authoring.whitelist import readable_names
from shaper.authoring.wsdl.schemas import Group, Member, Part, SchemaSet
from shaper.failures.statements import names_a_status
from shaper.paths.trails import path_text

_TEXT = "#text"
_MOST_FIELDS = 40  # more are chosen better from each response, which shows those that have values
_MOST_WRAPPERS = 8
_ROWS_DEPTH = 3

_Keys = tuple[str, ...]


class ReplyReader:
    """Reads the replies of one document, which share their types."""

    def __init__(self, schemas: SchemaSet) -> None:
        self._schemas = schemas
        self._children, self._flattened = cache(self._read_children), cache(self._flatten)
        self._skeleton = cache(self._make_skeleton)

    def keys(self, reply: tuple[Member, ...]) -> Node | None:
        """Whichever of `rows`, `total`, `next` and `fields` are known. None for a reply that holds nothing."""
        trail: _Keys = ("Envelope", "Body")
        record = Member("element", QName("Body"), Group(reply))
        while len(children := self._children(record)) == 1 and len(trail) < _MOST_WRAPPERS:
            [(key, only)] = children.items()
            if only.is_repeated or self._is_text(only) or _TEXT in self._children(only):
                break
            trail, record = (*trail, key), only
        if not children and len(trail) <= len(("Envelope", "Body", "Response")):
            return None
        if found := self._list_in(record, trail):
            keys, row = found
            return keys | self._whitelist(row)
        # Without a whitelist the whole reply is shaped, so that each list in it can be a table.
        whitelist = self._whitelist(record)
        return whitelist and {"rows": path_text(trail)} | whitelist

    def _whitelist(self, row: Member) -> Node:
        try:
            fields = self._fields(row, may_nest=True)
        except Unsupported:
            return {}
        nested = sum(len(each.get("fields", ())) for each in fields.values() if isinstance(each, dict))
        return {"fields": fields} if len(fields) + nested <= _MOST_FIELDS else {}

    def _list_in(self, record: Member, trail: _Keys) -> tuple[Node, Member] | None:
        """The one list that the record is there to carry, with nothing beside it but a status and a position."""
        skeleton = self._skeleton(record, _ROWS_DEPTH)
        data = {key: item for key, item in skeleton.items() if isinstance(item, dict | list) or not names_a_status(key)}
        if not (envelope := find_envelope(data, None, is_paged=False)) or envelope.beside:
            return None
        for key in envelope.trail:
            # An empty list is written as nothing, so among other keys only a total tells it from one that has moved.
            if len(data) > 1 and not envelope.total:
                return None
            record, data = self._children(record)[key], data[key]
        start = path_text(trail)
        paths = {key: f"{start}.{path.text}" for key in ("rows", "total", "next") if (path := getattr(envelope, key))}
        return paths | {"rows": f"{paths['rows']}[]"}, record

    def _make_skeleton(self, member: Member, depth: int) -> Any:
        """Data that stands for one such element."""
        if self._is_text(member):
            schema = self._inside(member)
            return {"integer": 0, "boolean": True}.get(schema.type, "x") if isinstance(schema, Schema) else "x"
        return {
            key: [self._skeleton(each, 0)] if each.is_repeated else self._skeleton(each, depth - 1)
            for key, each in self._children(member).items()
            if depth
        }

    def _fields(self, row: Member, *, may_nest: bool) -> Node:
        """Stops past the most fields. Raises Unsupported where a whitelist could not show all of the row."""
        found = list(islice(self._leaves(row, (), is_optional=False), _MOST_FIELDS + 1))
        fields = []
        for trail, member, is_optional in found:
            is_list, is_table = member.is_repeated and bool(trail), not self._is_text(member)
            # A whitelist would show a credential as it is, where automatic shaping masks it.
            if (is_table and not may_nest) or names_credential((row.name.localname, *trail)):
                raise Unsupported
            keys: Node = {"path": path_text(trail) + "[]" * is_list} | ({"optional": True} if is_optional else {})
            keys |= {"fields": self._fields(member, may_nest=False)} if is_table else {}
            fields.append(keys if len(keys) > 1 else keys["path"])
        names = [".".join(key for key in trail if key != _TEXT) or row.name.localname for trail, _, _ in found]
        return dict(zip(readable_names(names, []), fields, strict=True))

    def _leaves(self, member: Member, trail: _Keys, *, is_optional: bool) -> Iterator[tuple[_Keys, Member, bool]]:
        """Each text and each list in an element, and whether it may be absent."""
        if self._is_text(member) or (trail and member.is_repeated):
            yield trail, member, is_optional
            return
        children = self._children(member)
        if "" in children or not children or len(trail) > _MOST_WRAPPERS:
            raise Unsupported
        for key, each in children.items():
            may_lack = is_optional or each.is_optional or (bool(trail) and member.is_nillable)
            yield from self._leaves(each, (*trail, key), is_optional=may_lack)

    def _inside(self, member: Member) -> Schema | Group:
        """What cannot be read may hold anything."""
        try:
            content = self._schemas.inside(member)
        except Unsupported:
            content = Schema()
        return content if isinstance(content, Group) or content.type else Group((Member("any", member.name),))

    def _is_text(self, member: Member) -> bool:
        return member.kind == "any" or isinstance(self._inside(member), Schema)

    def _read_children(self, member: Member) -> dict[str, Member]:
        """By their keys in the data. The empty key stands for content that the schema does not name."""
        content = self._inside(member)
        children = self._flattened(content) if isinstance(content, Group) else {}
        # Many types end with an optional wildcard, for later versions.
        is_spare = len(children) > 1 and "" in children and children[""].is_optional
        return {key: each for key, each in children.items() if key or not is_spare}

    def _flatten(self, part: Part) -> dict[str, Member]:
        if isinstance(part, Member):
            if isinstance(part.type, Group) and part.kind == "subtype":
                return self._flattened(part.type)
            key = {"attribute": f"@{part.name.localname}", "text": _TEXT, "any": ""}.get(part.kind, part.name.localname)
            return {key: part}
        found: dict[str, Member] = {}
        for key, each in (pair for inner in part.parts for pair in self._flattened(inner).items()):
            is_optional = each.is_optional or part.is_optional or (part.is_choice and len(part.parts) > 1)
            each = replace(each, is_optional=is_optional, is_repeated=each.is_repeated or part.is_repeated)
            is_ambiguous = key in found and not (self._is_text(each) and self._is_text(found[key]))
            found[key] = replace(each, type=Schema()) if is_ambiguous else each
        return found
