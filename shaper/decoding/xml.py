"""XML as data, laid out as xmltodict lays it out: `@name` for an attribute, and `#text` beside attributes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, fromstring
from xml.parsers import expat

from shaper.errors import CallStopped, Phrase
from shaper.paths.trails import Tree
from shaper.values.exact_json import uncollected
from shaper.values.patterns import pattern
from shaper.values.plain import MAX_DEPTH, LazyList, Rows

# Of more like elements than this, most are rows past the cap, so they are built on demand.
_MANY = 20
_UNKNOWN_ENTITY = pattern(r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|&(?!#|(?:amp|lt|gt|quot|apos);)([^\s&;]++);", re.S)
_XSI_PREFIX = pattern(r"""xmlns:([\w.-]++)\s*+=\s*+["']http://www\.w3\.org/\d+/XMLSchema-instance""")
_ANY_REFERENCE = pattern(r"&(?!#|(?:amp|lt|gt|quot|apos);)")
_NIL = pattern(r"(?:[^:]+:)?nil|[^:]+:null")  # XML Schema's and Rails' mark, and OData's
_ABOUT_THE_SCHEMA = pattern(r"xmlns(?::.*)?|(?:[^:]+:)?(?:type|nil|null)")


def read_xml(text: str, wanted: Tree, names: frozenset[str] = frozenset()) -> dict[str, Any]:
    """The document's data. With a tree of `wanted` keys, the other elements are not built.

    `names` are the keys that a profile's paths use. They find their elements whatever prefixes the server chose.
    """
    # The tree is freed before the collector resumes, which would otherwise search all of it, again and again.
    return uncollected(_read, text, wanted, names)


def _read(text: str, wanted: Tree, names: frozenset[str]) -> dict[str, Any]:
    try:
        root = _parse(text.lstrip())
    except expat.ExpatError as error:
        fault = expat.ErrorString(error.code)
        raise _broken(Phrase("syntax_at", fault=fault, line=error.lineno, column=error.offset + 1)) from None
    except UnicodeError:
        raise _broken(Phrase("lone_surrogate")) from None
    if "Fault" in text:  # SOAP's may have any prefix, so no tree of keys can name it
        wanted = None
    document = Element("")
    document.append(root)
    if names and root.tag.endswith("Envelope"):
        _drop_notation(root, names, text)
    if _may_be_spelt_otherwise(text, names):
        _respell(document, names)
    return _value(document, wanted, MAX_DEPTH)  # type: ignore[no-any-return]


def _parse(text: str) -> Element:
    """ElementTree's own parser is the faster, but it expands entities and rewrites prefixes, if there are any."""
    may_be_utf16 = "\0" in text[:2]  # expat would read it so, and find words that cannot be seen here
    if not (may_be_utf16 or "<!DOCTYPE" in text or "xmlns" in text or "xml:" in text):
        with suppress(ParseError):  # a prefix that nothing declares, or a fault that expat will name
            return fromstring(text)
    return _parse_as_written(text)


def _parse_as_written(text: str) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate(intern=None)  # looking each name up takes a sixth of the time
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.SkippedEntityHandler = _refuse_entities
    may_be_used = "\0" in text or ("<!ENTITY" in text and _ANY_REFERENCE.search(text) is not None)
    parser.EntityDeclHandler = lambda _, is_parameter, *__: _refuse_entities() if is_parameter or may_be_used else None
    doctypes: list[str] = []
    parser.StartDoctypeDeclHandler = lambda name, *_: doctypes.append(name)
    parser.Parse(text, True)
    # Where a DTD might declare it, expat drops an unknown entity from an attribute without a word.
    if doctypes and any(match[1] for match in _UNKNOWN_ENTITY.finditer(text)):
        _refuse_entities()
    return builder.close()


def _refuse_entities(*_: object) -> NoReturn:
    raise _broken(Phrase("entities"))


def _broken(cause: Phrase) -> CallStopped:
    return CallStopped("undecodable", "broken", kind="XML", cause=cause)


def _drop_notation(envelope: Element, names: frozenset[str], text: str) -> None:
    """A SOAP server may declare a namespace on any element, and a type on any text. Only a path makes those data."""
    types = {f"{prefix}:type" for prefix in ("xsi", "i", *_XSI_PREFIX.findall(text))}  # any other is the service's own
    for element in filter(Element.keys, envelope.iter()):
        has_text = not len(element) and element.text is not None
        for name in element.keys():  # noqa: SIM118 (an element's own items are its children)
            if (name.startswith("xmlns") or (has_text and name in types)) and f"@{name}" not in names:
                del element.attrib[name]


def _may_be_spelt_otherwise(text: str, names: frozenset[str]) -> bool:
    """Whether the text lacks a prefix that the names have, or has one on a name that has none."""
    prefixes, with_a_prefix = _signs(names)
    return any(f"<{each}:" not in text for each in prefixes) or with_a_prefix.search(text) is not None


@lru_cache(maxsize=1024)
def _signs(names: frozenset[str]) -> tuple[set[str], re.Pattern[str]]:
    bare = "|".join(re.escape(name.removeprefix("@")) for name in names if ":" not in name)
    return {_split(name)[0] for name in names} - {""}, re.compile(rf":(?:{bare or '(?!)'})[\s/>=]")


def _respell(document: Element, names: frozenset[str]) -> None:
    """Gives an element or attribute the name by which a path asks for it, where only their prefixes differ."""
    elements = list(document.iter())
    attributes = {f"@{name}" for name in set(chain.from_iterable(map(Element.keys, elements)))}
    if not (spellings := _spellings(set(map(attrgetter("tag"), elements)) | attributes, names)):
        return
    keys_under: dict[str, set[str]] = defaultdict(set)
    parents = [(each.tag, each) for each in elements if len(each) or each.keys()]
    for tag, parent in parents:
        keys_under[tag].update([child.tag for child in parent], [f"@{name}" for name in parent.attrib])
    renamed = {tag: _without_rivals(keys, spellings) for tag, keys in keys_under.items()}
    for tag, parent in parents:
        if new := renamed[tag]:
            for child in parent:
                child.tag = new.get(child.tag, child.tag)
            if parent.keys():
                parent.attrib = {new.get(f"@{name}", f"@{name}")[1:]: item for name, item in parent.items()}


def _spellings(keys: set[str], names: frozenset[str]) -> dict[str, str]:
    """The name that means each key. A prefix that the document does use is taken at its word."""
    prefixes = {_split(key)[0] for key in keys} - {""}
    by_local = {local: name for name in sorted(names) for prefix, local in [_split(name)] if prefix not in prefixes}
    unnamed = (key for key in keys - names if not key.startswith("@xmlns"))
    return {key: name for key in unnamed if (name := by_local.get(_split(key)[1]))}


def _without_rivals(keys: set[str], spellings: dict[str, str]) -> dict[str, str]:
    """Of one kind of element's keys, those that alone have their name: `atom:link` is not the `link` beside it."""
    claims = Counter(spellings.get(key, key) for key in keys)
    return {key: spellings[key] for key in keys & spellings.keys() if claims[spellings[key]] == 1}


def _split(key: str) -> tuple[str, str]:
    """A key's prefix, and the key without it."""
    prefix, _, local = key.removeprefix("@").rpartition(":")
    return prefix, f"@{local}" if key.startswith("@") else local


def _value(element: Element, wanted: Tree, depth: int) -> Any:
    """An element's text, or an object if it has attributes or children. <items/> is "": there, and empty."""
    text, attributes, has_children = element.text or "", element.items(), len(element)
    if not (attributes or has_children):
        return text.strip()
    if not (has_children or text.strip()) and _is_nil(attributes):
        return None
    if depth < 0:
        raise RecursionError
    value: dict[str, Any] = {}
    for name, item in attributes:
        value["@" + name] = item
    if has_children:
        _add_children(value, element, wanted, depth - 1)
        if wanted is None or "#text" in wanted:
            text += "".join([child.tail or "" for child in element])
    if text := text.strip():
        value["#text"] = text
    return value


def _is_nil(attributes: Iterable[tuple[str, str]]) -> bool:
    """Whether they say that the element is null, and say nothing else that would be lost."""
    is_marked = any(value in ("true", "1") and _NIL.fullmatch(name) for name, value in attributes)
    return is_marked and all(_ABOUT_THE_SCHEMA.fullmatch(name) for name, _ in attributes)


def _add_children(value: dict[str, Any], element: Element, wanted: Tree, depth: int) -> None:
    repeats: dict[str, list[Element]] = {}
    for child in element:
        tag = child.tag
        if wanted is not None and tag not in wanted:
            continue
        if tag not in value:
            value[tag] = _value(child, wanted and wanted[tag], depth)
        elif tag in repeats:
            repeats[tag].append(child)
        else:
            repeats[tag] = [child]
    for tag in repeats:
        value[tag] = _list(value[tag], repeats[tag], wanted and wanted[tag], depth)


def _list(first: Any, others: list[Element], wanted: Tree, depth: int) -> Rows:
    def build(part: slice) -> list[Any]:
        indexes = range(len(others) + 1)[part]
        return [_value(others[index - 1], wanted, depth) if index else first for index in indexes]

    return LazyList(len(others) + 1, build) if wanted and len(others) >= _MANY else build(slice(None))
