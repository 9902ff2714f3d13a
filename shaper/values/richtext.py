"""HTML, Atlassian's document format and Notion's rich text, as plain text.

What only looks like a tag, as in "The <a> tag" or List<String>, stays.
"""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from shaper.values.dates import format_moment
from shaper.values.patterns import pattern
from shaper.values.plain import as_object

_STRUCK = "~~"

_BLOCK_TAGS = frozenset(
    {"p", "div", "br", "hr", "li", "tr", "pre", "blockquote", "section", "article", "title", "dt", "dd"}
    | {f"h{level}" for level in range(1, 7)}
)
_UNREAD_TAGS = frozenset({"script", "style"})
_OTHER_TAGS = frozenset(
    """a abbr b big body button caption center cite code col colgroup del details dl em figcaption figure
    font footer form head header html i iframe img input ins kbd label link main mark meta nav o:p ol q s
    samp small span strike strong sub summary sup table tbody td tfoot th thead time tt u ul wbr""".split()  # noqa: SIM905
)
_TAGS = _BLOCK_TAGS | _UNREAD_TAGS | _OTHER_TAGS
_NEED_NO_END = frozenset({"br", "hr", "wbr", "p", "li", "dt", "dd", "tr", "td", "th"})
_STRIKING_TAGS = frozenset({"del", "s", "strike"})
# Without a mark, 10<sup>3</sup> would read 103.
_SCRIPT_MARKS = {"sup": "^", "sub": "_"}

# No part reads past the next "<", so that any text costs linear time.
_TAG = pattern(r"""<(?P<end>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<rest>(?:[\s/](?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)?)>""")
_ATTRIBUTE = pattern(r"""(?<=\s)([\w:-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|\S++)""")
_COMMENT = pattern(r"<!--.*?(?:(-->)|\Z)|<!\[CDATA\[(.*?)(?:(\]\]>)|\Z)|(<(?:!doctype|\?xml)[^<>]*+>)", re.I | re.S)
_ENTITY = pattern(r"&#?\w{1,32};")


class _Tag(NamedTuple):
    name: str
    is_end: bool
    attributes: dict[str, str]


def html_text(source: str) -> str:
    """The words, with a line for each block, ~~ around what is struck out, and each link's target after it."""
    parts: list[str] = []
    opened: dict[str, list[tuple[_Tag, int]]] = {}  # by name, each with the place in `parts` where it began
    for piece in _pieces(_COMMENT.sub(_without_comment, source)):
        if isinstance(piece, str):
            parts.append(_decoded(piece))
        elif not piece.is_end:
            opened.setdefault(piece.name, []).append((piece, len(parts)))
            parts.append(_opening(piece))
        elif opened.get(piece.name):
            tag, start = opened[piece.name].pop()
            if tag.name in _UNREAD_TAGS:
                del parts[start:]
            parts.append(_closing(tag, parts[-1] if len(parts) > start else ""))
        else:
            parts.append(_gap(piece))
    return "".join(parts)


def link_target(words: str, target: object) -> str:
    """What follows a link's words: its target, unless they say it already or it leads nowhere else."""
    if not isinstance(target, str) or not target or target.startswith(("#", "javascript:", "data:")):
        return ""
    is_said = words.strip().rstrip("/") in (target.rstrip("/"), target.removeprefix("mailto:").removeprefix("tel:"))
    return "" if is_said else f" ({target})"


def _without_comment(match: re.Match[str]) -> str:
    """Nothing for a comment or a declaration, the text of a CDATA section, and what is never closed as it is."""
    return html.escape(match[2]) if match[3] else "" if match[1] or match[4] else match[0]


def _decoded(text: str) -> str:
    """Only an entity with its semicolon counts, or ?a=1&copy=2 would gain a ©."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _pieces(source: str) -> Iterator[_Tag | str]:
    """The text and the tags, in order. A tag is known by its partner, by an attribute or by its place."""
    matches = [match for match in _TAG.finditer(source) if ":" in match["name"] or match["name"].lower() in _TAGS]
    tags = [_tag(match) for match in matches]
    paired = {tag.name for tag in tags if tag.is_end} & {tag.name for tag in tags if not tag.is_end}
    position = 0
    for match, tag in zip(matches, tags, strict=True):
        is_a_word = source[match.start() - 1 : match.start()] == " " and source[match.end() : match.end() + 1] in (
            "",
            " ",
        )
        has_bare_words = not tag.attributes and match["rest"].strip("/ \n")  # as in a<b and c>d
        stands_alone = match["rest"].endswith("/") or (tag.name in _NEED_NO_END and (paired or not is_a_word))
        if tag.attributes or ((tag.name in paired or stands_alone) and not (has_bare_words and len(tag.name) == 1)):
            yield from (source[position : match.start()], tag)
            position = match.end()
    yield source[position:]


def _tag(match: re.Match[str]) -> _Tag:
    attributes = {name.lower(): _decoded(value.strip("\"'")) for name, value in _ATTRIBUTE.findall(match["rest"])}
    return _Tag(match["name"].lower(), bool(match["end"]), attributes)


def _is_struck(tag: _Tag) -> bool:
    return tag.name in _STRIKING_TAGS or "line-through" in tag.attributes.get("style", "")


def _gap(tag: _Tag) -> str:
    return "\n" if tag.name in _BLOCK_TAGS else " " if tag.name in ("td", "th") else ""


def _opening(tag: _Tag) -> str:
    return _gap(tag) + (_STRUCK if _is_struck(tag) else _SCRIPT_MARKS.get(tag.name, tag.attributes.get("alt", "")))


def _closing(tag: _Tag, last_words: str) -> str:
    target = link_target(last_words, tag.attributes.get("href")) if tag.name == "a" else ""
    return (_STRUCK if _is_struck(tag) else "") + target + _gap(tag)


_INLINE_NODES = frozenset({"text", "mention", "emoji", "status", "date", "inlineCard"})
_TASK_STATES = {"TODO": "[ ] ", "DONE": "[x] "}


def to_text(value: Any) -> str | None:
    """The words in plain data that holds rich text, or None if it holds none.

    What is struck out stands between ~~ and ~~, and a link's target follows its words in brackets.
    """
    if isinstance(value, str):
        return _tidy(html_text(value))
    if isinstance(value, list):
        if is_notion_text(value):
            return "".join(map(_notion_span, value))
        if all(map(is_notion_text, value)):  # the cells of a table's row
            return " | ".join("".join(map(_notion_span, cell)) for cell in value)
        texts = [text for part in value if (text := to_text(part)) is not None]
        return "\n".join(texts) if len(texts) == len(value) else None
    if not isinstance(value, dict):
        return None
    if "content" in value and "type" in value:
        return _tidy(_document(value))
    if "plain_text" in value:
        return _notion_span(value)
    # A Notion block or property keeps its text under the key that its "type" names.
    for key in ("rich_text", "cells", "expression", value.get("type")):
        if isinstance(key, str) and key in value:
            return value[key] if isinstance(value[key], str) else to_text(value[key])
    return None


def is_notion_text(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(part, dict) and "plain_text" in part for part in value)


def _notion_span(span: dict[str, Any]) -> str:
    is_struck = bool(as_object(span.get("annotations")).get("strikethrough"))
    return _marked(str(span["plain_text"]), span.get("href"), is_struck=is_struck)


def _document(node: Any) -> str:
    """A node of Atlassian's document format, with all that is inside it."""
    if isinstance(node, list):
        return "".join(map(_document, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    attrs, kind = as_object(node.get("attrs")), str(node.get("type"))
    own = node.get("text") or next(filter(None, map(attrs.get, ("text", "url", "shortName", "title", "alt"))), None)
    own = str(own or format_moment(attrs.get("timestamp"), None, date_only=True) or "")
    inside = _document(node.get("content"))
    if kind in _INLINE_NODES:
        return _with_marks(own + inside, node.get("marks"))
    if kind in ("tableCell", "tableHeader"):
        return " ".join(inside.split()) + " | "
    box = _TASK_STATES.get(str(attrs.get("state")), "")
    return f"{own}\n{box}{inside.removesuffix(' | ')}\n"


def _with_marks(words: str, marks: Any) -> str:
    listed = marks if isinstance(marks, list) else ()
    by_type = {str(mark.get("type")): as_object(mark.get("attrs")) for mark in listed if isinstance(mark, dict)}
    words = _SCRIPT_MARKS.get(str(by_type.get("subsup", {}).get("type")), "") + words
    return _marked(words, by_type.get("link", {}).get("href"), is_struck="strike" in by_type)


def _marked(words: str, target: object, *, is_struck: bool) -> str:
    return (f"{_STRUCK}{words}{_STRUCK}" if is_struck else words) + link_target(words, target)


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
