"""A schema as a profile's parameter."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any
from xml.sax.saxutils import quoteattr

from shaper.authoring.importing import Unsupported
from shaper.authoring.importing.descriptions import argument_name, as_sentences, describe_parameter, first_sentences
from shaper.authoring.openapi.document import Node, text
from shaper.authoring.openapi.schemas import SCALAR_TYPES, Schema, SchemaResolver
from shaper.profile.request import XML_NAME, literal
from shaper.values.inline import scalar_text
from shaper.values.plain import as_object, distinct
from shaper.wording.words import Words

_DEFAULT_CHARS = 40
# An argument's objects are spelt out as deep as this, and less deep where that would take more than so many properties.
_DEPTH = 4
_MOST_PROPERTIES = 40
_MOST_CHOICES = 60
_CHOICES_NAMED = 5
_GROUPS_CHARS = 400
_MACHINE_LIMIT = 2**31 - 1  # a bound from here on is the size of an integer, not a rule
_PORTABLE_KEY = re.compile(r"[\w.-]{1,64}", re.ASCII)


class ParamWriter:
    """Declares the parameters that are sent in one place of one request."""

    def __init__(self, schemas: SchemaResolver, words: Words, place: str = "query") -> None:
        self._schemas, self._words, self._place = schemas, words, place
        self._namespaces: dict[str, str] = {}  # of an XML body, by prefix

    def declare(self, schema: Schema, description: str, *, is_required: bool) -> Node:
        """The keys of `[params.NAME]`."""
        depth = next(depth for depth in range(_DEPTH, -1, -1) if self._fits(schema, depth))
        return self._param(schema, description, is_required, depth)

    def items_of(self, schema: Schema) -> Schema:
        return self._schemas.lenient(schema.keys.get("items"))

    def xml_name(self, key: str, schema: Schema, *, is_root: bool = False) -> str:
        """The element or attribute of a property. An array that is not wrapped has only those of its items."""
        if schema.type == "array" and not (is_root or _is_wrapped(schema)):
            schema = self.items_of(schema)
        xml = as_object(schema.keys.get("xml"))
        name, prefix = text(xml.get("name")) or key, text(xml.get("prefix"))
        if namespace := text(xml.get("namespace")):
            known = [each for each, bound in self._namespaces.items() if bound == namespace]
            if not is_root and (not prefix or self._namespaces.get(prefix, namespace) != namespace):
                prefix = known[0] if known else f"ns{len(self._namespaces) + 1}"
            self._namespaces[prefix] = namespace
        name = f"{prefix}:{name}" if prefix and prefix in self._namespaces else name
        if not XML_NAME.fullmatch(name):
            raise Unsupported(f"{name} cannot be a name in XML")
        return name

    def xml_declarations(self) -> str:
        """The attributes that declare the namespaces of all the names so far, as a template."""
        pairs = self._namespaces.items()
        return "".join(f" xmlns{prefix and ':'}{prefix}={literal(quoteattr(uri))}" for prefix, uri in pairs)

    def wrap_items(self, param: Node, name: str, schema: Schema, *, is_root: bool = False) -> Node:
        """`param`, with a name for its items if it is an array that XML wraps in the element `name`."""
        if self._place != "xml" or schema.type != "array":
            return param
        is_wrapped = is_root or _is_wrapped(schema)
        named = {"name": self.xml_name(name, self.items_of(schema))} if is_wrapped else {}
        return param | {"items": param.get("items", {}) | named}

    def _param(self, schema: Schema, said: str, is_required: bool, depth: int) -> Node:
        keys = self._typed(schema, depth) | described(schema, said, self._words)
        if schema.keys.get("format") == "password":
            keys["secret"] = True
        return keys if is_required else keys | {"optional": True}

    def _typed(self, schema: Schema, depth: int) -> Node:
        # Outside a body, a schema that admits null only says that the parameter may be left out.
        can_be_null = schema.is_nullable and self._place in ("json", "form", "multipart", "xml")
        return self._not_null(schema, depth) | ({"nullable": True} if can_be_null else {})

    def _not_null(self, schema: Schema, depth: int) -> Node:
        if schema.is_file and self._place in ("multipart", "raw"):
            return {"type": "file"}
        keys = type_keys(schema)
        if schema.type == "array":
            items = self._typed(self.items_of(schema), depth - 1) if depth >= 0 else {"type": "any"}
            return keys | ({"items": items} if items else {})
        return keys | self._properties(schema, depth) if schema.type == "object" and depth > 0 else keys

    def _properties(self, schema: Schema, depth: int) -> Node:
        members = self._members(schema)
        keys = distinct(name if _PORTABLE_KEY.fullmatch(name) else argument_name(name) for name in members)
        properties = {
            key: self._member(key, name, member, name in schema.required, depth - 1)
            for key, (name, member) in zip(keys, members.items(), strict=True)
        }
        others = {"additional_properties": True} if schema.is_open else {}
        return {"properties": properties} | others if properties else {}

    def _member(self, key: str, name: str, schema: Schema, is_required: bool, depth: int) -> Node:
        said = describe_parameter(schema.description, name, is_inner=True)
        param = self._param(schema, said, is_required, depth)
        if self._place == "xml":
            name = self.xml_name(name, schema)
            param = self.wrap_items(param, name, schema) | ({"xml": node} if (node := xml_node(schema)) else {})
        return param if name == key else param | {"name": name}

    def _members(self, schema: Schema) -> dict[str, Schema]:
        stated = self._schemas.with_subtypes(schema).members if schema.properties else {}
        members = {name: self._schemas.lenient(member) for name, member in stated.items()}
        return {name: member for name, member in members.items() if not member.keys.get("readOnly")}

    def _fits(self, schema: Schema, depth: int) -> bool:
        return next(islice(self._parts(schema, depth), _MOST_PROPERTIES, None), None) is None

    def _parts(self, schema: Schema, depth: int) -> Iterator[str]:
        if schema.type == "array" and depth > 0:
            yield from self._parts(self.items_of(schema), depth - 1)
        for name, member in self._members(schema).items() if depth > 0 else ():
            yield name
            yield from self._parts(member, depth - 1)


def type_keys(schema: Schema) -> Node:
    """A parameter's type, with its choices or bounds. What is inside an array or an object is left to the caller."""
    kind = schema.type if schema.type in (*SCALAR_TYPES, "array", "object") else "any"
    if kind == "string" and schema.keys.get("format") == "date":
        return {"type": "date"}
    keys: Node = {} if kind == "string" else {"type": kind}
    if 0 < len(choices := choices_of(schema)) <= _MOST_CHOICES:
        return keys | {"enum": choices}
    return keys | (bounds_of(schema) if kind in ("integer", "number") else {})


def described(schema: Schema, said: str, words: Words) -> Node:
    """A parameter's description, if there is anything to say."""
    description = as_sentences([said, *_notes(schema, said, words)])
    return {"description": description} if description else {}


def _notes(schema: Schema, said: str, words: Words) -> Iterator[str]:
    """What the schema says and the parameter's keys do not."""
    if len(choices := choices_of(schema)) > _MOST_CHOICES:
        yield words("such_as", values=", ".join(map(str, choices[:_CHOICES_NAMED])))
    yield exclusive_keys_note(schema, words)
    if schema.keys.get("format") == "date-time" and not any(mark in said for mark in ("8601", "3339", "YYYY")):
        yield "YYYY-MM-DDThh:mm:ssZ"
    # Stated and never sent: in an update, a default that was sent would overwrite what is there.
    default = schema.keys.get("default")
    if default and (default is True or text(default)) and "default" not in said.lower():
        yield words("by_default", value=first_sentences(scalar_text(default), _DEFAULT_CHARS))


def exclusive_keys_note(schema: Schema, words: Words) -> str:
    """Which keys go together, since an object's parameter has those of all its forms."""
    groups = " | ".join(map(", ".join, schema.exclusive_keys))
    return words("one_group", groups=groups) if 0 < len(groups) <= _GROUPS_CHARS else ""


def xml_node(schema: Schema) -> str | None:
    """Whether a property is an attribute or the text of its object's element. None for a child element."""
    xml = as_object(schema.keys.get("xml"))
    if xml.get("attribute") is True or xml.get("nodeType") == "attribute":
        return "attribute"
    return "text" if xml.get("nodeType") in ("text", "cdata") else None


def _is_wrapped(schema: Schema) -> bool:
    xml = as_object(schema.keys.get("xml"))
    return xml.get("wrapped") is True or xml.get("nodeType") == "element"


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
