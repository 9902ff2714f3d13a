"""HTML, Atlassian's document format and Notion's rich text, as plain text."""

import re
from html.parser import HTMLParser
from typing import Any

from shaper.values.dates import format_moment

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
# Without a mark, <del>100</del>80 would read 10080, and 10<sup>3</sup> 103.
_MARKS = {"del": "~~", "s": "~~", "strike": "~~", "sup": "^", "sub": "_"}
_INLINE_NODES = frozenset({"text", "mention", "emoji", "status", "date", "inlineCard"})


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unread = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unread = tag in _UNREAD_TAGS
        if tag in _TAGS and not (len(tag) == 1 and attrs and all(value is None for _, value in attrs)):
            self._separate(tag)
            self.parts.append(_MARKS.get(tag, ""))
        else:  # List<String>, <ops@example.com> and a<b and c>d are text
            self.parts.append(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        self._unread = False
        self.parts.append("~~" if _MARKS.get(tag) == "~~" else "")
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self.parts.append(data)

    def _separate(self, tag: str) -> None:
        self.parts.append("\n" if tag in _BLOCK_TAGS else " " if tag in ("td", "th") else "")


def to_text(value: Any) -> str | None:
    """The words in plain data that holds rich text, or None if it holds none."""
    if isinstance(value, str):
        reader = _Reader()
        # A "<" that no ">" closes is text, which the parser would drop or rescan for every later "<".
        reader.feed(re.sub(r"<(?![A-Za-z/!][^<>]*>)", "&lt;", value))
        reader.close()
        return _tidy("".join(reader.parts))
    if isinstance(value, list):
        if all(isinstance(part, dict) and "plain_text" in part for part in value):
            return "".join(str(part["plain_text"]) for part in value)
        texts = [text for part in value if (text := to_text(part)) is not None]
        return "\n".join(texts) if len(texts) == len(value) else None
    if not isinstance(value, dict):
        return None
    if "content" in value and "type" in value:
        return _tidy(_document(value))
    # A Notion block or property keeps its text under the key that its "type" names.
    for key in ("plain_text", "rich_text", value.get("type")):
        if isinstance(key, str) and key in value:
            return value[key] if isinstance(value[key], str) else to_text(value[key])
    return None


def _document(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_document, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    attrs = node["attrs"] if isinstance(node.get("attrs"), dict) else {}
    own = node.get("text") or attrs.get("text") or attrs.get("url") or attrs.get("shortName")
    own = own or format_moment(attrs.get("timestamp"), None, date_only=True) or ""
    text = f"{own}{_document(node.get('content'))}"
    return text if str(node.get("type")) in _INLINE_NODES else text + "\n"


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
