"""Where the data is in a tool's result, which MCP lets a server send in several places at once."""

import re
from collections.abc import Iterator
from typing import Any

from shaper.decoding.embedded import literal_in
from shaper.values.plain import dump_json

Json = dict[str, Any]

_OWN_RESULT_KEY = re.compile(r'\s*\{\s*"result"\s*:')
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_WORD = re.compile(r"\w+")
_SPELLED_MANY_WAYS = frozenset({"null", "true", "false"})
# A short value such as a count may stand in any text by chance, and so is never taken to be repeated there.
_TOO_SHORT_TO_TELL = 80


def is_for_the_model(block: Json) -> bool:
    audience = (block.get("annotations") or {}).get("audience")
    return not audience or "assistant" in audience


def texts_by_place(reply: Json, *, with_resources: bool = False) -> dict[int, str]:
    """The texts that a model reads, each under its block's index."""
    texts = {}
    for index, block in enumerate(reply.get("content") or []):
        kind = block.get("type")
        holder = block if kind == "text" else block["resource"] if with_resources and kind == "resource" else {}
        if "text" in holder and is_for_the_model(block):
            texts[index] = holder["text"]
    return texts


def as_sent(reply: Json) -> str:
    """What a model reads of a result: its texts, or else its structured content."""
    texts, structured = texts_by_place(reply, with_resources=True), reply.get("structuredContent")
    return "\n".join(texts.values()) if texts or structured is None else dump_json(structured)


def forms_of(reply: Json) -> Iterator[Any]:
    """Each thing in a result that may be its response, the likeliest first. Texts are parsed only when asked for."""
    texts = list(texts_by_place(reply, with_resources=True).values())
    if (structured := structured_data(reply, texts)) is not None:
        yield structured
    elif not texts:
        yield []  # Python servers send a block for each item, and so none for an empty list
    found = {text: data for text in texts if (data := literal_in(text)) is not None}
    if items := [found[text] for text in texts if text in found]:
        yield items[0] if len(items) == 1 else items
    if len(items) < len(texts):
        yield "\n".join(text for text in texts if text not in found)


def structured_data(reply: Json, texts: list[str]) -> Any:
    """The structured content without a server's wrapping; None where there is none, or it is only the text again."""
    value = reply.get("structuredContent")
    if not isinstance(value, dict) or len(value) != 1:
        return value
    [(key, inner)] = value.items()
    if texts == [inner] or (texts and _texts_of_blocks(inner) == texts):
        return None
    return inner if key == "result" and not (len(texts) == 1 and _OWN_RESULT_KEY.match(texts[0])) else value


def beyond_the_blocks(structured: Any, texts: list[str], blocks: list[Json]) -> Any:
    """The part of the structured content that neither the texts nor an image or the like repeats, or None."""
    parsed = [literal_in(text) for text in texts]
    if structured == parsed or structured in parsed:
        return None
    said = _words("\n".join([*texts, *(dump_json(block) for block in blocks if block.get("type") != "text")]))

    def is_repeated(value: Any) -> bool:
        return len(text := dump_json(value)) > _TOO_SHORT_TO_TELL and _words(text) <= said

    if not isinstance(structured, dict):
        return None if is_repeated(structured) else structured
    return {key: value for key, value in structured.items() if not is_repeated(value)} or None


def _texts_of_blocks(value: Any) -> list[Any] | None:
    is_blocks = isinstance(value, list) and all(isinstance(item, dict) and item.get("type") == "text" for item in value)
    return [item.get("text") for item in value] if is_blocks else None


def _words(text: str) -> set[str]:
    unescaped = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    return set(_WORD.findall(unescaped)) - _SPELLED_MANY_WAYS
