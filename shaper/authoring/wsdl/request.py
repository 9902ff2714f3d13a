"""An operation's request: its envelope as a template, and a parameter for each thing that it holds."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from lxml.etree import QName

from shaper.authoring.importing import Unsupported
from shaper.authoring.importing.descriptions import argument_name, as_sentences, describe_parameter
from shaper.authoring.openapi.document import Node
from shaper.authoring.openapi.params import described, exclusive_keys_note, type_keys
from shaper.authoring.openapi.schemas import Schema
from shaper.authoring.wsdl.credentials import Place
from shaper.authoring.wsdl.document import SoapOperation
from shaper.authoring.wsdl.schemas import XML, XSI, Group, Member, Part, SchemaSet
from shaper.profile.request import added_arguments, literal
from shaper.values.plain import distinct
from shaper.wording.words import Words

# Optional objects are spelt out as deep as this, and less deep where that would take more than so many parts.
_DEPTH = 8
_MOST_PARTS = 2000
_MOST_REQUIRED = 5000
_MOST_RECURRENCES = 3
_TOO_LARGE = "the request would be too large for a tool"


class SoapRequest(NamedTuple):
    body: str
    params: Node
    notes: list[str]  # which arguments exclude each other
    gaps: list[str]


def request_of(
    operation: SoapOperation, schemas: SchemaSet, words: Words, credentials: Mapping[Place, str | None]
) -> SoapRequest:
    """Raises Unsupported."""
    for depth in range(_DEPTH, -1, -1):
        with suppress(_TooManyParts):
            writer = _EnvelopeWriter(schemas, words, credentials, _MOST_PARTS if depth else _MOST_REQUIRED)
            return writer.write(operation, depth)
    raise Unsupported(_TOO_LARGE)


class _TooManyParts(Exception):
    pass


class _Place(NamedTuple):
    """Where in the request a part is."""

    depth: int  # how many more optional objects may nest
    root: Place  # what the tool's arguments are in
    path: tuple[str, ...] = ()
    types: tuple[object, ...] = ()  # those of the elements around it


@dataclass
class _Members:
    """An object's parameters, in the schema's order. Each has its name in XML, and gets its key once all are known."""

    params: list[tuple[str, Node]] = field(default_factory=list)
    choices: list[list[list[Node]]] = field(default_factory=list)  # each with the parameters of each alternative
    wildcards: list[Member] = field(default_factory=list)

    @property
    def needs_others(self) -> bool:
        """Whether it must hold elements that the schema does not name. An optional wildcard is for later versions."""
        return not all(each.is_optional for each in self.wildcards)

    def add(self, other: "_Members") -> None:
        self.params += other.params
        self.choices += other.choices
        self.wildcards += other.wildcards


class _EnvelopeWriter:
    """The template spells out the outermost elements, and those that hold a credential. Parameters give the rest."""

    def __init__(
        self, schemas: SchemaSet, words: Words, credentials: Mapping[Place, str | None], most_parts: int
    ) -> None:
        self._schemas, self._words, self._credentials, self._parts_left = schemas, words, credentials, most_parts
        self._spelt_out = {place[:end] for place, each in credentials.items() if each for end in range(len(place))}
        self._prefixes: dict[str, str] = {}
        self._left_out: dict[str, list[str]] = defaultdict(list)  # the paths, by the reason

    def write(self, operation: SoapOperation, depth: int) -> SoapRequest:
        self._prefixes[operation.envelope] = "soap"
        wrapper, content = self._unwrapped(operation.body)
        in_body = self._members(content, _Place(depth, ("Body", wrapper.name.localname) if wrapper else ("Body",)))
        in_header = self._members(Group(operation.headers), _Place(depth, ("Header",)))
        params, notes = self._keyed(_arguments_in(in_body, in_header), [*added_arguments(None, writes=True), "clear"])
        keys = {id(param): key for key, param in params.items()}
        (attributes, body), (_, headers) = _template(in_body, keys), _template(in_header, keys)
        body = _element(self._prefixed(wrapper.name), attributes, body) if wrapper else body
        parts = [*(_element("soap:Header", "", headers) if headers else ()), *_element("soap:Body", "", body)]
        declared = "".join(f" xmlns:{prefix}={literal(quoteattr(uri))}" for uri, prefix in self._prefixes.items())
        gaps = [f"left out, since {why} ({len(paths)}): {', '.join(paths)}" for why, paths in self._left_out.items()]
        return SoapRequest("\n".join(_element("soap:Envelope", declared, parts)), params, notes, gaps)

    def _unwrapped(self, body: tuple[Member, ...]) -> tuple[Member | None, Group]:
        """The body's one element and its parts, where those can be the tool's arguments; or else the body's parts."""
        content = self._schemas.inside(body[0]) if len(body) == 1 else None
        if not isinstance(content, Group):
            return None, Group(body)
        parts = [each for part in content.parts for each in (part.parts if isinstance(part, Group) else [part])]
        kinds = {
            each.kind for each in parts if isinstance(each, Member) and (each.kind != "any" or not each.is_optional)
        }
        return (body[0], content) if kinds.isdisjoint({"text", "subtype", "any"}) else (None, Group(body))

    def _members(self, part: Part, place: _Place) -> _Members:
        """Raises Unsupported where something that is required cannot be said."""
        self._parts_left -= 1
        if self._parts_left < 0:
            raise _TooManyParts
        try:
            members = self._group(part, place) if isinstance(part, Group) else self._member(part, place)
        except Unsupported as reason:
            if not part.is_optional:
                raise
            self._left_out[str(reason)].append(".".join((*place.path, _label(part))))
            return _Members()
        for _, param in members.params if part.is_optional else ():
            param["optional"] = True
            param.pop("default", None)  # which would always be sent
        return members

    def _group(self, group: Group, place: _Place) -> _Members:
        if len(group.parts) == 1 and (group.is_repeated or group.is_optional):
            only = group.parts[0]
            is_repeated, is_optional = group.is_repeated or only.is_repeated, group.is_optional or only.is_optional
            return self._members(replace(only, is_repeated=is_repeated, is_optional=is_optional), place)
        members, is_choice = _Members(), group.is_choice and len(group.parts) != 1
        found = [self._members(replace(each, is_optional=True) if is_choice else each, place) for each in group.parts]
        for each in found:
            members.add(each)
        if is_choice and not (members.params or members.wildcards):
            raise Unsupported("none of its alternatives can be imported")
        alternatives = [[param for _, param in each.params] for each in found if each.params]
        if is_choice and len(alternatives) > 1:
            members.choices.append(alternatives)
        if not (group.is_repeated and members.params):
            return members
        return _Members([("items", _array(self._object(members) | {"explode": True}) | {"name": "items"})])

    def _member(self, member: Member, place: _Place) -> _Members:
        if member.kind == "any":
            return _Members(wildcards=[member])
        name, content = member.name.localname, self._schemas.inside(member)
        said = describe_parameter(member.description, name, is_inner=bool(place.path))
        said = as_sentences(["" if name.isascii() else name, said])
        if (here := (*place.root, *place.path, name)) in self._credentials:
            if not (variable := self._credentials[here]):
                raise Unsupported("another credential is sent")
            param: Node = {"template": f"${{{variable}}}"}
        elif here in self._spelt_out and isinstance(content, Group):
            param = {"members": self._members(content, place._replace(path=(*place.path, name)))}
        elif isinstance(content, Schema):
            param = self._simple(member, content, said)
        else:
            param = self._complex(member, content, said, place)
        param |= {"nullable": True} if member.is_nillable else {}
        if member.is_repeated:
            param.pop("default", None)
            param = _array(param, param.pop("description", ""))
        if member.kind == "subtype":
            return _Members([(name, param | {"explode": True})])
        node = {} if member.kind == "element" else {"xml": member.kind}
        return _Members([(name, param | {"name": self._prefixed(member.name)} | node)])

    def _simple(self, member: Member, schema: Schema, said: str) -> Node:
        if member.fixed is not None:
            value = self._prefixed(member.fixed) if isinstance(member.fixed, QName) else member.fixed
            return {"enum": [value], "default": value} if value else {"default": value}
        schema = Schema(schema.keys | {"default": member.default})
        keys = {"type": "file"} if schema.is_file else type_keys(schema)
        if schema.type == "array":
            keys |= {"items": type_keys(schema.keys["items"]), "join": " "}
        return keys | described(schema, as_sentences([said, schema.description]), self._words)

    def _complex(self, member: Member, content: Group, said: str, place: _Place) -> Node:
        if place.types.count(member.type) >= _MOST_RECURRENCES:
            raise Unsupported(f"a type is spelt out only {_MOST_RECURRENCES} times inside itself")
        if member.is_optional and not place.depth:
            raise Unsupported(_TOO_LARGE)
        path, types = (*place.path, member.name.localname), (*place.types, member.type)
        members = self._members(content, _Place(place.depth - member.is_optional, place.root, path, types))
        only = members.params[0][1] if len(members.params) == 1 else {}
        if "items" in only and "join" not in only and only["items"].keys().isdisjoint({"name", "explode"}):
            return _array(only["items"] | {"name": only["name"]}, said)  # an element that only wraps a list
        keys = self._object(members, said)
        is_complete = all("default" in param for _, param in members.params) and not members.wildcards
        return keys | ({"default": {}} if is_complete else {})

    def _object(self, members: _Members, said: str = "") -> Node:
        properties, notes = self._keyed(members)
        for key, param in properties.items():
            if param.get("name") == key:
                del param["name"]
        description = {"description": said} if (said := as_sentences([said, *notes])) else {}
        others = {"additional_properties": True} if members.needs_others else {}
        return {"type": "object"} | description | ({"properties": properties} | others if properties else {})

    def _keyed(self, members: _Members, taken: list[str] | None = None) -> tuple[Node, list[str]]:
        """The parameters by their keys, and a note for each choice among them."""
        keys = distinct(argument_name(name, taken or ()) for name, _ in members.params)
        params = {key: param for key, (_, param) in zip(keys, members.params, strict=True)}
        key_of = {id(param): key for key, param in params.items()}
        groups = (tuple(tuple(key_of[id(param)] for param in each) for each in choice) for choice in members.choices)
        return params, [exclusive_keys_note(Schema(exclusive_keys=each), self._words) for each in groups]

    def _prefixed(self, name: QName) -> str:
        if not name.namespace:
            return name.localname
        if name.namespace == XML:  # its prefix is never declared
            return f"xml:{name.localname}"
        unused = "xsi" if name.namespace == XSI else f"n{len(self._prefixes)}"
        return f"{self._prefixes.setdefault(name.namespace, unused)}:{name.localname}"


def _arguments_in(*parts: _Members) -> _Members:
    """What a model gives: all but the credentials, with the other parts of whatever holds those."""
    found = _Members()
    for members in parts:
        for name, param in members.params:
            if "members" in param:
                found.add(_arguments_in(param["members"]))
            elif "template" not in param:
                found.params.append((name, param))
        given = {id(param) for _, param in members.params if param.keys().isdisjoint({"members", "template"})}
        found.choices += [choice for choice in members.choices if given.issuperset(map(id, chain(*choice)))]
    return found


def _template(members: _Members, keys: Mapping[int, str]) -> tuple[str, list[str]]:
    """An element's attributes and its content. The names move here from the parameters, whose `keys` are by id."""
    attributes, lines = "", list[str]()
    for own_name, param in members.params:
        name, node = param.pop("name", own_name), param.pop("xml", None)
        if "members" in param:
            own, inner = _template(param["members"], keys)
        else:
            own, inner = "", [param.get("template") or f"{{{keys[id(param)]}}}"]
        if node == "attribute":
            attributes += f' {name}="{inner[0]}"'
        elif node or ("members" in param and "explode" in param):  # text, or what a subtype adds to its element
            attributes, lines = attributes + own, lines + inner
        else:
            lines.append(f"<{name}{own}>{''.join(inner)}</{name}>")
    return attributes, lines


def _array(items: Node, description: str = "") -> Node:
    return {"type": "array", "items": items} | ({"description": description} if description else {})


def _label(part: Part) -> str:
    return part.name.localname if isinstance(part, Member) else f"({' | '.join(map(_label, part.parts[:3]))})"


def _element(name: str, attributes: str, lines: list[str]) -> list[str]:
    return [f"<{name}{attributes}>", *lines, f"</{name}>"] if lines else [f"<{name}{attributes}/>"]
