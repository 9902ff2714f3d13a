"""A schema as a profile's parameter."""

import math
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

from shaper.authoring.openapi.document import Node, Unusable, text
from shaper.authoring.openapi.prose import as_sentences, brief, describe_parameter
from shaper.authoring.openapi.schemas import SCALAR_TYPES, Schema, Schemas
from shaper.values.inline import scalar_text
from shaper.wording.words import Words

_DEFAULT_CHARS = 40
# An argument's objects are spelt out as deep as this, and less deep where that would take more than so many properties.
_DEPTH = 4
_MOST_PROPERTIES = 40
_MOST_CHOICES = 60
_CHOICES_NAMED = 5
_GROUPS_CHARS = 400
_MACHINE_LIMIT = 2**31 - 1  # a bound from here on is the size of an integer, not a rule


class Params:
    def __init__(self, schemas: Schemas, words: Words) -> None:
        self._schemas, self._words = schemas, words

    def declare(self, schema: Schema, description: str, *, is_required: bool) -> Node:
        """The keys of `[params.NAME]`."""
        depth = next(depth for depth in range(_DEPTH, -1, -1) if self._fits(schema, depth))
        return self._param(schema, description, is_required, depth)

    def items_of(self, schema: Schema) -> Schema:
        return self._inner(schema.keys.get("items"))

    def exclusive_keys_note(self, schema: Schema) -> str:
        """Which keys go together, since an object's parameter has those of all its forms."""
        groups = " | ".join(map(", ".join, schema.exclusive_keys))
        return self._words("one_group", groups=groups) if 0 < len(groups) <= _GROUPS_CHARS else ""

    def _param(self, schema: Schema, said: str, is_required: bool, depth: int) -> Node:
        keys = self._typed(schema, depth)
        if notes := as_sentences([said, *self._notes(schema, said)]):
            keys["description"] = notes
        if schema.keys.get("format") == "password":
            keys["secret"] = True
        return keys if is_required else keys | {"optional": True}

    def _typed(self, schema: Schema, depth: int) -> Node:
        kind = schema.type if schema.type in (*SCALAR_TYPES, "array", "object") else "any"
        if kind == "string" and schema.keys.get("format") == "date":
            return {"type": "date"}
        keys: Node = {} if kind == "string" else {"type": kind}
        if 0 < len(choices := choices_of(schema)) <= _MOST_CHOICES:
            keys["enum"] = choices
        elif kind in ("integer", "number"):
            keys |= bounds_of(schema)
        elif kind == "array" and (
            items := self._typed(self.items_of(schema), depth - 1) if depth >= 0 else {"type": "any"}
        ):
            keys["items"] = items
        elif kind == "object" and depth > 0 and (members := self._members(schema)):
            keys["properties"] = {
                name: self._param(
                    each, describe_parameter(each.description, name, is_inner=True), name in schema.required, depth - 1
                )
                for name, each in members.items()
            }
        return keys

    def _notes(self, schema: Schema, said: str) -> Iterator[str]:
        """What the schema says and the parameter's keys do not."""
        if len(choices := choices_of(schema)) > _MOST_CHOICES:
            yield self._words("such_as", values=", ".join(map(str, choices[:_CHOICES_NAMED])))
        yield self.exclusive_keys_note(schema)
        if schema.keys.get("format") == "date-time" and not any(mark in said for mark in ("8601", "3339", "YYYY")):
            yield "YYYY-MM-DDThh:mm:ssZ"
        # Stated and never sent: in an update, a default that was sent would overwrite what is there.
        default = schema.keys.get("default")
        if default and (default is True or text(default)) and "default" not in said.lower():
            yield self._words("by_default", value=brief(scalar_text(default), _DEFAULT_CHARS))

    def _members(self, schema: Schema) -> dict[str, Schema]:
        members = {name: self._inner(member) for name, member in schema.members.items() if schema.properties}
        return {name: member for name, member in members.items() if not member.keys.get("readOnly")}

    def _inner(self, value: object) -> Schema:
        """A part whose `$ref` cannot be followed takes any value."""
        with suppress(Unusable):
            return self._schemas.simple(value)
        return Schema()

    def _fits(self, schema: Schema, depth: int) -> bool:
        return next(islice(self._parts(schema, depth), _MOST_PROPERTIES, None), None) is None

    def _parts(self, schema: Schema, depth: int) -> Iterator[str]:
        if schema.type == "array" and depth > 0:
            yield from self._parts(self.items_of(schema), depth - 1)
        for name, member in self._members(schema).items() if depth > 0 else ():
            yield name
            yield from self._parts(member, depth - 1)


def choices_of(schema: Schema) -> list[Any]:
    """The values of a schema's enum, as its type has them."""
    if schema.type == "string":
        return list(
            dict.fromkeys(scalar_text(each) for each in schema.enum if each != "" and not isinstance(each, dict | list))
        )
    is_numeric = schema.type in ("integer", "number") and all(type(each) in (int, Decimal) for each in schema.enum)
    return list(dict.fromkeys(schema.enum)) if is_numeric else []


def bounds_of(schema: Schema) -> Node:
    """A number's minimum and maximum. For an integer, an exclusive bound becomes the nearest one inside it."""
    bounds = {}
    for key, inward, rounded in (("minimum", 1, math.floor), ("maximum", -1, math.ceil)):
        # OpenAPI 3.0 flags the bound as exclusive, and 3.1 gives the exclusive bound itself.
        exclusive = schema.keys.get(f"exclusive{key.title()}")
        bound: Any = exclusive if type(exclusive) in (int, Decimal) else schema.keys.get(key)
        if type(bound) in (int, Decimal) and -_MACHINE_LIMIT < bound < _MACHINE_LIMIT:
            is_open = schema.type == "integer" and (exclusive is True or exclusive is bound)
            bounds[key] = rounded(bound) + inward if is_open else int(bound) if bound == int(bound) else bound
    return bounds if bounds.get("minimum", -math.inf) <= bounds.get("maximum", math.inf) else {}
