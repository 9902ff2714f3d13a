"""HTML, Atlassian's document format and Notion's rich text, as plain text."""

from typing import Any

from shaper.values.dates import format_moment
from shaper.values.html_text import SCRIPT_MARKS, STRUCK, html_text, link_target
from shaper.values.plain import as_object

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
    words = SCRIPT_MARKS.get(str(by_type.get("subsup", {}).get("type")), "") + words
    return _marked(words, by_type.get("link", {}).get("href"), is_struck="strike" in by_type)


def _marked(words: str, target: object, *, is_struck: bool) -> str:
    return (f"{STRUCK}{words}{STRUCK}" if is_struck else words) + link_target(words, target)


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
