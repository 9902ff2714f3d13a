"""XML as data, laid out as xmltodict lays it out: `@name` for an attribute, and `#text` beside attributes."""

from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from shaper.decoding.wanted import Tree
from shaper.errors import CallStopped
from shaper.paths.trails import Wildcard
from shaper.values.plain import MAX_DEPTH, LazyList, Rows, XmlElement

# Of more like elements than this, most are rows past the cap, so they are built on demand.
_MANY = 8


def read_xml(text: str, wanted: Tree) -> dict[str, Any]:
    """The document's data. With a tree of `wanted` keys, the other elements are not built."""
    try:
        root = _parse(text.lstrip())
    except (expat.ExpatError, ValueError) as error:
        raise CallStopped("undecodable", "broken", kind="XML", cause=error) from None
    if "Fault" in text:  # SOAP's may have any prefix, so no tree of keys can name it
        wanted = None
    document = Element("")
    document.append(root)
    return dict(_value(document, wanted, MAX_DEPTH) or {})


def _parse(text: str) -> Element:
    """Builds the tree through expat, since ElementTree's own parser expands entities and rewrites prefixes."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entities
    parser.Parse(text, True)
    return builder.close()


def _refuse_entities(*_: object) -> NoReturn:
    raise ValueError("entities are disabled")


def _value(element: Element, wanted: Tree, depth: int) -> Any:
    """An element's text, or an object if it has attributes or children. <items/> is "": there, and empty."""
    text, attributes = element.text or "", element.items()
    if not attributes and not len(element):
        return text.strip()
    if depth < 0:
        raise RecursionError
    if wanted is not None and Wildcard.VALUES in wanted:
        wanted = None
    value = XmlElement([("@" + name, item) for name, item in attributes])
    groups: dict[str, list[Element]] = {}
    for child in element:
        if wanted is None or child.tag in wanted:
            groups.setdefault(child.tag, []).append(child)
    for tag, children in groups.items():
        inner = wanted and wanted[tag]
        value[tag] = _value(children[0], inner, depth - 1) if len(children) == 1 else _list(children, inner, depth - 1)
    wants_text = wanted is None or "#text" in wanted
    if wants_text and (text := (text + "".join([child.tail or "" for child in element])).strip()):
        value["#text"] = text
    return value


def _list(elements: list[Element], wanted: Tree, depth: int) -> Rows:
    def build(part: slice) -> list[Any]:
        return [_value(element, wanted, depth) for element in elements[part]]

    return LazyList(len(elements), build) if wanted and len(elements) > _MANY else build(slice(None))
