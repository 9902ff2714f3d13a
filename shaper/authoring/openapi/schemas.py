"""JSON Schema made simple, one level at a time, so that a schema may hold itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from typing import Any

from shaper.authoring.importing import Unsupported
from shaper.authoring.openapi.document import Node, OpenApiDocument, is_binary, is_reference, listed, text
from shaper.values.plain import as_object

SCALAR_TYPES = ("string", "integer", "number", "boolean")
_COMBINING = frozenset({"$ref", "allOf", "anyOf", "oneOf"})
_TYPE_OF_VALUE = {str: "string", int: "integer", bool: "boolean"}


@dataclass(frozen=True, eq=False)
class Schema:
    """A schema with its `$ref`, `allOf`, `anyOf` and `oneOf` worked in. What is inside it is still as written."""

    keys: Node = field(default_factory=dict)
    alternatives: tuple["Schema", ...] = ()  # where it may be of several types
    exclusive_keys: tuple[tuple[str, ...], ...] = ()  # the groups of an object's keys of which only one may be given

    @property
    def type(self) -> str:
        """Empty where it is unknown, or one of several."""
        if stated := text(self.keys.get("type")):
            return stated.lower()
        if self.properties or self.is_map:
            return "object"
        return "array" if "items" in self.keys else _TYPE_OF_VALUE.get(type(self.enum[0]), "") if self.enum else ""

    @property
    def properties(self) -> Node:
        return as_object(self.keys.get("properties"))

    @property
    def required(self) -> list[str]:
        return [text(name) for name in listed(self.keys.get("required"))]

    @property
    def members(self) -> Node:
        """Its properties, with the keys that it requires and does not describe."""
        return self.properties | {name: {} for name in self.required if name not in self.properties}

    @property
    def enum(self) -> list[Any]:
        choices = [self.keys["const"]] if "const" in self.keys else listed(self.keys.get("enum"))
        return [choice for choice in choices if choice is not None]

    @property
    def is_map(self) -> bool:
        """Whether its keys are data, as in an object of prices by currency."""
        return not self.properties and self.is_open

    @property
    def is_open(self) -> bool:
        """Whether it says that it takes keys besides its properties. Most that say nothing mean that they do not."""
        return self.keys.get("additionalProperties", False) is not False or "patternProperties" in self.keys

    @property
    def is_nullable(self) -> bool:
        is_flagged = self.keys.get("nullable") is True or self.keys.get("x-nullable") is True
        return is_flagged or None in listed(self.keys.get("enum"))

    @property
    def is_null(self) -> bool:
        return self.type == "null" or self.keys.get("enum") == [None] or self.keys.get("const", True) is None

    @property
    def is_file(self) -> bool:
        has_bytes = is_binary(text(self.keys.get("contentMediaType"))) and "contentEncoding" not in self.keys
        return self.type == "file" or self.keys.get("format") == "binary" or has_bytes

    @property
    def description(self) -> str:
        return text(self.keys.get("description"))

    @property
    def examples(self) -> list[Any]:
        return [each for each in (self.keys.get("example"), *listed(self.keys.get("examples"))) if each is not None]

    def preferring(self, *types: str) -> "Schema":
        """The first alternative of one of these types, or else the schema itself."""
        return next((Schema(each.keys | self.keys) for each in self.alternatives if each.type in types), self)


TEXT, FILE = Schema({"type": "string"}), Schema({"type": "file"})


class SchemaResolver:
    """Simplifies the schemas of one document, each of them once."""

    def __init__(self, document: OpenApiDocument) -> None:
        self._document = document
        self._done: dict[int, tuple[Node, Schema]] = {}  # by id; holding the node keeps its id from being reused
        self.with_subtypes = cache(self._with_subtypes)

    def simple(self, value: object) -> Schema:
        """Raises Unsupported for a `$ref` that cannot be followed."""
        node = as_object(value)
        if id(node) not in self._done:
            self._done[id(node)] = node, Schema()  # what a schema that extends itself finds
            try:
                self._done[id(node)] = node, self._simplified(node)
            except Exception:
                del self._done[id(node)]
                raise
        return self._done[id(node)][1]

    def lenient(self, value: object) -> Schema:
        """The same, but one whose `$ref` cannot be followed takes any value."""
        with suppress(Unsupported):
            return self.simple(value)
        return Schema()

    def innermost(self, value: object) -> Schema:
        """The schema, or that of its items."""
        schema = self.simple(value)
        return self.simple(schema.keys.get("items")) if schema.type == "array" else schema

    def _with_subtypes(self, schema: Schema) -> Schema:
        """A schema that has a discriminator, with the properties of the schemas that extend it as optional ones."""
        if not (schema.keys.get("discriminator") and schema.properties):
            return schema
        return replace(schema, keys=schema.keys | {"properties": _joined([schema, *self._subtypes(schema)], "anyOf")})

    def _subtypes(self, schema: Schema) -> Iterator[Schema]:
        root, discriminator = self._document.root, schema.keys["discriminator"]
        named = as_object(as_object(root.get("components")).get("schemas", root.get("definitions")))
        mapping = as_object(as_object(discriminator).get("mapping")).values()
        mapped = [self.lenient({"$ref": each} if is_reference(each) else named.get(text(each))) for each in mapping]
        # A subtype inherits the discriminator, so its siblings are told from its own subtypes by their properties.
        for each in [*mapped, *(self.lenient(each) for each in named.values() if "allOf" in as_object(each))]:
            inherited = each.keys.get("discriminator")
            extends = inherited == discriminator and each.properties.keys() >= schema.properties.keys()
            if extends or (inherited != discriminator and each in mapped):
                yield each

    def _simplified(self, node: Node) -> Schema:
        own = {key: value for key, value in node.items() if key not in _COMBINING}
        parts = [self.simple(part) for part in listed(node.get("allOf"))]
        if isinstance(reference := node.get("$ref"), str):
            parts.append(self.simple(self._document.target(reference)))
        if choices := listed(node.get("anyOf")) or listed(node.get("oneOf")):
            simple = [self.simple(choice) for choice in choices]
            parts.append(
                replace(_one_of(simple), exclusive_keys=_own_keys(simple)) if "oneOf" in node else _one_of(simple)
            )
        if isinstance(types := own.get("type"), list):
            del own["type"]
            parts.append(_one_of([Schema(own | {"type": each}) for each in types]))
        return reduce(_both, [*parts, Schema(own)] if own or not parts else parts)


def _both(first: Schema, second: Schema) -> Schema:
    keys = first.keys | second.keys
    if first.properties and second.properties:
        keys["properties"] = _joined([first, second], "allOf")
    if first.required and second.required:
        keys["required"] = list(dict.fromkeys(first.required + second.required))
    return Schema(keys, first.alternatives or second.alternatives, first.exclusive_keys or second.exclusive_keys)


def _own_keys(choices: Sequence[Schema]) -> tuple[tuple[str, ...], ...]:
    """For each choice, the keys that not all of them have. Nothing, unless two choices differ in these."""
    objects = [choice.members for choice in choices if choice.members]
    groups = dict.fromkeys(tuple(key for key in own if not all(key in each for each in objects)) for own in objects)
    return tuple(groups) if len(groups) > 1 and all(groups) else ()


def _one_of(choices: Sequence[Schema]) -> Schema:
    """A schema that admits what any of the choices does. The empty text that stands for null in a form is left out."""
    flat = dict.fromkeys(each for choice in choices for each in choice.alternatives or (choice,))
    union = _union([each for each in flat if not each.is_null and each.enum != [""]])
    is_nullable = any(each.is_null or each.is_nullable for each in (*choices, *flat))
    return replace(union, keys=union.keys | {"nullable": True}) if is_nullable else union


def _union(choices: Sequence[Schema]) -> Schema:
    types = {each.type for each in choices}
    if len(choices) == 1:
        return choices[0]
    if len(types) != 1:
        return Schema({"type": "number"}) if types == {"integer", "number"} else Schema(alternatives=tuple(choices))
    keys: Node = {"type": types.pop()}
    if all(each.enum for each in choices):
        keys["enum"] = list({repr(value): value for each in choices for value in each.enum}.values())
    if all(each.properties for each in choices):
        keys["properties"] = _joined(choices, "anyOf")
        keys["required"] = [name for name in choices[0].required if all(name in each.required for each in choices)]
        keys |= {"additionalProperties": True} if any(each.is_open for each in choices) else {}
    if keys["type"] == "array":
        keys["items"] = {"anyOf": [each.keys.get("items") for each in choices]}
    return Schema(keys)


def _joined(schemas: Sequence[Schema], keyword: str) -> Node:
    """The properties of all the schemas. One that several define is their combination by `keyword`."""
    found: dict[str, dict[int, Any]] = {}
    for schema in schemas:
        for name, value in schema.properties.items():
            found.setdefault(name, {})[id(value)] = value
    return {
        name: {keyword: [*each.values()]} if len(each) > 1 else next(iter(each.values()))
        for name, each in found.items()
    }
