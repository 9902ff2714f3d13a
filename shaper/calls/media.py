"""Images, files and the like in what a tool returns. They are for the framework to send, and are not rows."""

from typing import Any, NamedTuple

from shaper.failures.exceptions import is_framework_result
from shaper.values.names import names

# Each type of block that MCP, LangChain, OpenAI or Anthropic defines, and the keys of which it needs one.
_CONTENTS = names("base64 data file file_data file_id file_url image_url source source_type url")
_PAYLOADS = dict.fromkeys(("image", "image_url", "audio", "video", "file", "document"), _CONTENTS) | {
    "text": names("text"),
    "search_result": names("content"),
    "tool_reference": names("tool_name"),
}
_DETAILS = names("type id annotations cache_control citations context detail extras filename index mime_type mimeType")
_CITED = names("title source")  # Anthropic's blocks that can be cited have these


class Parts(NamedTuple):
    data: list[Any]
    """The items that are for reading. A text block is given as its text."""
    media: list[Any]
    takes_blocks: bool
    """Whether the framework wants a text beside these media as a block, and not as a string."""

    @property
    def response(self) -> Any:
        return self.data[0] if len(self.data) == 1 else self.data

    def around(self, text: str) -> Any:
        """What the tool returns once its data has become `text`."""
        return [{"type": "text", "text": text} if self.takes_blocks else text, *self.media] if self.media else text


def is_block(value: Any) -> bool:
    """Whether a dict is a content block. A row may have such a `type` too, but it has keys of its own."""
    kind = value.get("type") if type(value) is dict else None
    if type(kind) is not str or kind not in _PAYLOADS:
        return False
    payload, is_cited = _PAYLOADS[kind], kind == "search_result" or isinstance(value.get("source"), dict)
    if payload.isdisjoint(value) or not value.keys() <= payload | _DETAILS | (_CITED if is_cited else set()):
        return False
    return str(value.get("id", "lc_")).startswith("lc_")  # only LangChain gives its blocks ids


def parts_of(value: Any) -> Parts | None:
    """A result that is, or lists, a framework's content, taken apart. None for one that is all data."""
    if type(value) in (str, bytes) or (type(value) is dict and "type" not in value):
        return None
    items = value if type(value) in (list, tuple) else (value,)
    # Content stands at an end or after one caption, so a long list of rows need not be searched.
    if not items or not any(map(_is_content, (*items[:2], items[-1]))):
        return None
    data: list[Any] = []
    media: list[Any] = []
    for item in items:
        if (text := _text_of(item)) is not None:
            data.append(text)
        else:
            (media if _is_content(item) else data).append(item)
    if any(type(item) is dict for item in media) and any(type(item) is dict for item in data):
        return None  # rows, of which some look like blocks
    return Parts(data, media, any(type(item) is dict or _is_from_agents(item) for item in media))


def _is_content(value: Any) -> bool:
    return is_block(value) if type(value) is dict else type(value) is not str and is_framework_result(value)


def _text_of(item: Any) -> Any:
    if is_block(item):
        return item.get("text")
    return getattr(item, "text", None) if type(item).__name__ in ("TextContent", "ToolOutputText") else None


def _is_from_agents(item: object) -> bool:
    return type(item).__module__.startswith("agents.")
