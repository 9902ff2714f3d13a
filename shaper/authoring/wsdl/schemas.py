"""XML Schema, one level at a time, so that a type may hold itself and a schema that is missing costs only its users.

zeep's model of a schema is not used. It has no enumerations, fixed values or documentation; it loses what is inherited
from a group or within a cycle of types; and it resolves every type at once, which a long chain of them overflows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Any, Literal
from urllib.parse import urljoin

from lxml.etree import QName
from lxml.etree import _Element as Element

from shaper.authoring.importing import Unsupported
from shaper.authoring.openapi.schemas import TEXT, Schema
from shaper.values.numbers import to_number

XS = "http://www.w3.org/2001/XMLSchema"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
XML = "http://www.w3.org/XML/1998/namespace"

_INTEGERS: dict[str, dict[str, int]] = {
    **{name: {} for name in ("integer", "long", "int", "short", "byte")},
    **{f"unsigned{size}": {"minimum": 0} for size in ("Long", "Int", "Short", "Byte")},
    "nonNegativeInteger": {"minimum": 0},
    "positiveInteger": {"minimum": 1},
    "nonPositiveInteger": {"maximum": 0},
    "negativeInteger": {"maximum": -1},
}
_BUILT_IN: dict[str, dict[str, Any]] = {
    **{name: {"type": "integer", **bounds} for name, bounds in _INTEGERS.items()},
    **{name: {"type": "number"} for name in ("decimal", "float", "double")},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "dateTime": {"type": "string", "description": "YYYY-MM-DDThh:mm:ssZ"},
    "time": {"type": "string", "description": "hh:mm:ss"},
    "duration": {"type": "string", "description": "PnDTnHnMnS"},
    "hexBinary": {"type": "string", "description": "hex"},
    "base64Binary": {"type": "file"},
    "anyType": {},
}
_BOUNDS = {
    "minInclusive": "minimum",
    "maxInclusive": "maximum",
    "minExclusive": "exclusiveMinimum",
    "maxExclusive": "exclusiveMaximum",
}
_HINT_CHARS = 80
_PARTICLES = ("element", "any", "group", "sequence", "choice", "all")


@dataclass(frozen=True, eq=False)
class Member:
    """One thing inside an element. A subtype stands for what it adds to its base, and `any` for a wildcard."""

    kind: Literal["element", "attribute", "text", "subtype", "any", "unread"]
    name: QName
    type: "Element | QName | Schema | Group" = TEXT
    description: str = ""  # for one that is unread, why
    is_optional: bool = False
    is_repeated: bool = False
    is_nillable: bool = False
    fixed: str | QName | None = None
    default: str | None = None


@dataclass(frozen=True, eq=False)
class Group:
    """Parts in their order, or a choice of them."""

    parts: tuple["Member | Group", ...]
    is_choice: bool = False
    is_optional: bool = False
    is_repeated: bool = False


Part = Member | Group

_TEXT = Member("text", QName("value"))


def documentation(node: Element) -> str:
    """Of a declaration in a schema or in the WSDL."""
    found = node.find("{*}documentation")
    found = node.find("{*}annotation/{*}documentation") if found is None else found
    return "" if found is None else "".join(found.itertext()).strip()


def _kind(node: Element) -> str:
    return QName(node).localname


def _children(node: Element, *kinds: str) -> list[Element]:
    return list(node.iterchildren(*(f"{{{XS}}}{kind}" for kind in kinds)))


def _is_set(node: Element, attribute: str) -> bool:
    return node.get(attribute) in ("true", "1")


def _name(namespace: str | None, local: str | None) -> QName:
    try:
        return QName(namespace or None, (local or "").strip())
    except ValueError:
        raise Unsupported(f"{local!r} cannot be a name in XML") from None


class SchemaSet:
    """The schemas of one WSDL. `parse` gives the root of the file at a URI, or raises Unsupported."""

    def __init__(self, parse: Callable[[str], Element]) -> None:
        self._parse = parse
        self._namespaces: dict[Element, str] = {}  # of each schema; one that is included may take its includer's
        self._declared: dict[tuple[str, QName], Element] = {}
        self._heirs: dict[tuple[str, QName], list[QName]] = defaultdict(list)  # extensions, and substitutes
        self._followed: set[tuple[str, str]] = set()
        self._unread: dict[str, str] = {}  # why, by namespace
        self._content, self._particle = cache(self._read_content), cache(self._read_particle)
        self._attributes = cache(self._read_attributes)

    def add(self, schemas: list[Element], uri: str) -> None:
        """Also adds those that they import or include."""
        waiting = [(schema, uri, "") for schema in schemas]
        for schema, uri, inherited in waiting:
            namespace = self._namespaces[schema] = schema.get("targetNamespace", inherited)
            for node in schema.iterfind(f"{{{XS}}}*[@name]"):
                self._declare(node, namespace)
            for node in schema.iterfind(f"{{{XS}}}*[@schemaLocation]"):
                wanted = node.get("namespace", "") if _kind(node) == "import" else namespace
                location = urljoin(uri, node.get("schemaLocation", "").strip())
                try:
                    if _kind(node) not in ("import", "include"):
                        raise Unsupported(f"xs:{_kind(node)} is not supported")
                    if (location, wanted) not in self._followed:
                        self._followed.add((location, wanted))
                        waiting.append((self._parse(location), location, wanted))
                except Unsupported as reason:
                    self._unread[wanted] = f"{node.get('schemaLocation')} is not read: {reason}"

    def element(self, name: QName) -> Member:
        """A top-level element. Raises Unsupported."""
        return self._member(self._find("element", name))

    def inside(self, member: Member) -> Schema | Group:
        """A member's simple type, or else its parts, which end with a choice of any subtypes. Raises Unsupported."""
        if member.kind == "unread":
            raise Unsupported(member.description)
        if isinstance(member.type, Schema | Group):
            return member.type
        content = self._content(member.type)
        if isinstance(content, Schema) or not isinstance(member.type, QName):
            return content
        subtypes = tuple(self._subtype(name, content) for name in self._descendants("type", member.type))
        is_abstract = _is_set(self._find("type", member.type), "abstract")
        if is_abstract and not subtypes:
            raise Unsupported(f"its type, {member.type.localname}, is abstract")
        choice = Group(subtypes, is_choice=True, is_optional=not is_abstract)
        return Group((*content.parts, choice)) if subtypes else content

    def _declare(self, node: Element, namespace: str) -> None:
        kind = "type" if _kind(node).endswith("Type") else _kind(node)
        key = kind, _name(namespace, node.get("name"))
        if self._declared.setdefault(key, node) is not node:
            return
        for extension in node.iterfind("{*}*/{*}extension[@base]") if kind == "type" else ():
            self._heirs[kind, self._reference(extension, "base")].append(key[1])
        if node.get("substitutionGroup"):
            self._heirs[kind, self._reference(node, "substitutionGroup")].append(key[1])

    def _schema_of(self, node: Element) -> Element:
        return next(each for each in node.iterancestors() if each in self._namespaces)

    def _reference(self, node: Element, attribute: str) -> QName:
        return self._resolved(node, node.get(attribute, ""))

    def _resolved(self, node: Element, prefixed: str) -> QName:
        prefix, _, local = prefixed.strip().rpartition(":")
        schema = self._schema_of(node)
        inherited = None if schema.get("targetNamespace") else self._namespaces[schema]
        return _name(XML if prefix == "xml" else node.nsmap.get(prefix or None, inherited), local)

    def _find(self, kind: str, name: QName) -> Element:
        if (kind, name) not in self._declared:
            why = self._unread.get(name.namespace or "")
            raise Unsupported(why or f"no schema declares the {kind} {name.localname}")
        return self._declared[kind, name]

    def _descendants(self, kind: str, name: QName) -> list[QName]:
        """Those that are not abstract."""
        found = [name]
        for each in found:
            found += [heir for heir in self._heirs.get((kind, each), ()) if heir != name]
        return [each for each in found[1:] if not _is_set(self._find(kind, each), "abstract")]

    def _subtype(self, name: QName, base: Group) -> Member:
        content = self._content(name)
        assert isinstance(content, Group)
        mark = Member("attribute", QName(XSI, "type"), fixed=name)
        return Member("subtype", name, Group((mark, *content.parts[len(base.parts) :])))

    def _member(self, node: Element) -> Member:
        """The element or attribute that a node declares."""
        kind: Literal["element", "attribute"] = "element" if _kind(node) == "element" else "attribute"
        schema = self._schema_of(node)
        is_qualified = node.getparent() is schema or node.get("form", schema.get(f"{kind}FormDefault")) == "qualified"
        return Member(
            kind,
            _name(self._namespaces[schema] if is_qualified else None, node.get("name")),
            self._type_of(node, "type"),
            documentation(node),
            is_nillable=_is_set(node, "nillable"),
            fixed=node.get("fixed"),
            default=node.get("default"),
        )

    def _type_of(self, node: Element, attribute: str) -> Element | QName:
        """The type that an attribute names, or else the one that is written inside."""
        if node.get(attribute):
            return self._reference(node, attribute)
        if inner := _children(node, "simpleType", "complexType"):
            return inner[0]
        if node.get("substitutionGroup"):
            return self._type_of(self._find("element", self._reference(node, "substitutionGroup")), "type")
        return QName(XS, "anyType" if _kind(node) == "element" else "string")

    def _read_content(self, type_: Element | QName) -> Schema | Group:
        if isinstance(type_, QName):
            if type_.namespace == XS:
                return Schema(_BUILT_IN.get(type_.localname, TEXT.keys))
            return self._content(self._find("type", type_))
        return self._simple(type_) if _kind(type_) == "simpleType" else self._complex(type_)

    def _complex(self, node: Element) -> Group:
        """The parts of its base come first."""
        outer = next(iter(_children(node, "simpleContent", "complexContent")), node)
        own = next(iter(_children(outer, "extension", "restriction")), node)
        base = Schema() if own is node else self._content(self._reference(own, "base"))
        inherited = base.parts if isinstance(base, Group) else (replace(_TEXT, type=base),) if base.type else ()
        attributes = self._attributes(own)
        if _kind(own) == "restriction":  # it states its elements again, and only the attributes that differ
            inherited = tuple(
                replace(each, type=self._restricted(each.type, own)) if isinstance(each.type, Schema) else each
                for each in inherited
                if isinstance(each, Member) and each.name not in attributes
            )
        has_text = any(isinstance(each, Member) and each.kind == "text" for each in inherited)
        is_mixed = _is_set(node, "mixed") or _is_set(outer, "mixed")
        text = [replace(_TEXT, is_optional=True)] if is_mixed and not has_text else []
        parts = map(self._particle, _children(own, *_PARTICLES))
        return Group((*inherited, *text, *parts, *filter(None, attributes.values())))

    def _simple(self, node: Element) -> Schema:
        for each in _children(node, "restriction", "list"):
            inner = self._content(self._type_of(each, "base" if _kind(each) == "restriction" else "itemType"))
            if isinstance(inner, Schema):
                return (
                    Schema({"type": "array", "items": inner})
                    if _kind(each) == "list"
                    else self._restricted(inner, each)
                )
        union = next(iter(_children(node, "union")), node)
        named = [self._resolved(union, name) for name in union.get("memberTypes", "").split()]
        forms = [
            each for each in map(self._content, [*named, *_children(union, "simpleType")]) if isinstance(each, Schema)
        ]
        if all(each.enum for each in forms):
            return Schema(TEXT.keys | {"enum": [choice for each in forms for choice in each.enum]})
        hints = (" | ".join(each.enum) or each.description or each.keys.get("format", each.type) for each in forms)
        return Schema(TEXT.keys | {"description": " | ".join(dict.fromkeys(hints))[:_HINT_CHARS]})

    def _restricted(self, base: Schema, restriction: Element) -> Schema:
        keys = dict(base.keys)
        for facet in _children(restriction, *_BOUNDS):
            if isinstance(bound := to_number(facet.get("value")), int | Decimal):
                keys[_BOUNDS[_kind(facet)]] = bound
        patterns = "|".join(facet.get("value", "") for facet in _children(restriction, "pattern"))
        if 0 < len(patterns) <= _HINT_CHARS and base.type == "string":
            keys["description"] = f"/{patterns}/"
        # As text whatever the type, so that each is sent as the schema spells it.
        choices = [facet.get("value", "") for facet in _children(restriction, "enumeration")]
        return Schema({"type": "string", "enum": choices} if choices else keys)

    def _read_particle(self, node: Element) -> Part:
        kind = _kind(node)
        try:
            part = self._term(node, kind)
        except Unsupported as reason:
            name = self._reference(node, "ref") if node.get("ref") else QName(kind)
            part = Member("unread", name, description=str(reason))
        most = node.get("maxOccurs", "1").strip()
        if most == "0":
            return Group(())
        return replace(part, is_optional=node.get("minOccurs", "1").strip() == "0", is_repeated=most != "1")

    def _term(self, node: Element, kind: str) -> Part:
        if kind == "any":
            return Member("any", QName("any"))
        if not node.get("ref"):
            parts = tuple(map(self._particle, _children(node, *_PARTICLES)))
            return self._member(node) if kind == "element" else Group(parts, is_choice=kind == "choice")
        name = self._reference(node, "ref")
        if kind == "group":
            return self._particle(self._find(kind, name))
        own = [] if _is_set(self._find(kind, name), "abstract") else [name]
        elements = tuple(map(self.element, [*own, *self._descendants(kind, name)]))
        return elements[0] if len(elements) == 1 else Group(elements, is_choice=True)

    def _read_attributes(self, holder: Element) -> dict[QName, Member | None]:
        """None for one that is prohibited."""
        return dict(pair for node in _children(holder, "attribute", "attributeGroup") for pair in self._attribute(node))

    def _attribute(self, node: Element) -> Iterator[tuple[QName, Member | None]]:
        name = self._reference(node, "ref") if node.get("ref") else None
        try:
            if name and _kind(node) == "attributeGroup":
                yield from self._attributes(self._find("attributeGroup", name)).items()
                return
            if name and name.namespace == XML:  # its schema is at w3.org
                member = Member("attribute", name)
            else:
                member = self._member(self._find("attribute", name) if name else node)
        except Unsupported as reason:
            member = Member("unread", name or QName("attribute"), description=str(reason))
        member = replace(member, is_optional=node.get("use") != "required", fixed=node.get("fixed", member.fixed))
        yield member.name, None if node.get("use") == "prohibited" else member
