"""A tool's result as MCP has it in JSON: where its data is, and what is sent in its place.

No SDK is needed for that.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from shaper.calls.passthrough import LONG_TEXT, is_file_content, is_too_large_for_a_host
from shaper.calls.toolbox import Toolbox, ToolCall
from shaper.decoding.embedded import literal_in
from shaper.decoding.reply import is_too_large
from shaper.failures.exceptions import log_bug, log_exception
from shaper.failures.failure import failure_for
from shaper.pipeline.privacy import notes_on
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import Waiting
from shaper.redaction.privacy import Redaction
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.names import name_key
from shaper.values.plain import dump_json
from shaper.wording.call import Arguments

Json = dict[str, Any]

_OWN_RESULT_KEY = re.compile(r'\s*\{\s*"result"\s*:')
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_WORD = re.compile(r"\w+")
_SPELLED_MANY_WAYS = frozenset({"null", "true", "false"})
# A short value such as a count may stand in any text by chance, and so is never taken to be repeated there.
_TOO_SHORT_TO_TELL = 80


def _is_for_the_model(block: Json) -> bool:
    audience = (block.get("annotations") or {}).get("audience")
    return not audience or "assistant" in audience


def _texts_by_place(reply: Json, *, with_resources: bool = False) -> dict[int, str]:
    """The texts that a model reads, each under its block's index."""
    texts = {}
    for index, block in enumerate(reply.get("content") or []):
        kind = block.get("type")
        holder = block if kind == "text" else block["resource"] if with_resources and kind == "resource" else {}
        if "text" in holder and _is_for_the_model(block):
            texts[index] = holder["text"]
    return texts


def _as_sent(reply: Json) -> str:
    """What a model reads of a result: its texts, or else its structured content."""
    texts, structured = _texts_by_place(reply, with_resources=True), reply.get("structuredContent")
    return "\n".join(texts.values()) if texts or structured is None else dump_json(structured)


def _forms_of(reply: Json) -> Iterator[Any]:
    """Each thing in a result that may be its response, the likeliest first. Texts are parsed only when asked for."""
    texts = list(_texts_by_place(reply, with_resources=True).values())
    if (structured := _structured_data(reply, texts)) is not None:
        yield structured
    elif not texts:
        yield []  # Python servers send a block for each item, and so none for an empty list
    found = {text: data for text in texts if (data := literal_in(text)) is not None}
    if items := [found[text] for text in texts if text in found]:
        yield items[0] if len(items) == 1 else items
    if len(items) < len(texts):
        yield "\n".join(text for text in texts if text not in found)


def _structured_data(reply: Json, texts: list[str]) -> Any:
    """The structured content without a server's wrapping; None where there is none, or it is only the text again."""
    value = reply.get("structuredContent")
    if not isinstance(value, dict) or len(value) != 1:
        return value
    [(key, inner)] = value.items()
    if texts == [inner] or (texts and _texts_of_blocks(inner) == texts):
        return None
    return inner if key == "result" and not (len(texts) == 1 and _OWN_RESULT_KEY.match(texts[0])) else value


def _not_in_blocks(structured: Any, texts: list[str], blocks: list[Json]) -> Any:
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


# These are the protocol's own, and a host does not show them to the model.
_PROTOCOL_KEYS = ("_meta", "resultType")
_BLOCK_DETAILS = ("annotations", "_meta")
_NOT_WORDS = ("type", "mimeType", "blob", "original", "progressToken", "nextCursor", "requestState", *_BLOCK_DETAILS)
_ANY_DATA = ("data", "structuredContent", "input")  # under these the keys are the server's own
_MEDIA = ("image", "audio")


def text_reply(result: Result) -> Json:
    return {"content": [_text_block(result.text)], "isError": result.status == "error"}


def shaped_reply(toolbox: Toolbox, asked: ToolCall, reply: Json) -> Waiting[Json | None]:
    """What to send in place of a tool's finished result, or None to send that as it came."""
    has_profile, is_guarded = toolbox.has_profile(asked.name), toolbox.guards(asked.name)
    if not _is_well_formed(reply):
        return (yield from unreadable_reply(toolbox, asked)) if is_guarded else None
    try:
        if asked.watched and (own := asked.own_result(_as_sent(reply))):
            flagged = _replaced(reply, own) | {"isError": own.status == "error" or bool(reply.get("isError"))}
            return redacted_reply(toolbox, asked.name, reply, flagged)
        if refusal := (yield from toolbox.refusal_of_result(asked)):
            return text_reply(refusal)
        shaped = yield from (_by_profile if has_profile else _automatically)(toolbox, asked, reply)
        if shaped is None:
            toolbox.note_passed(asked, _as_sent(reply), is_error=bool(reply.get("isError")))
        return redacted_reply(toolbox, asked.name, reply, shaped)
    except Exception as error:
        log_bug(error, asked.name, toolbox.plan(asked.name).redactor)
    if toolbox.plan(asked.name).columns:
        return text_reply((yield from toolbox.fail(asked, failure_for("internal"))))
    return text_reply((yield from toolbox.shape(asked, [reply]))) if is_guarded else None


def redacted_reply(toolbox: Toolbox, tool: str, reply: Json, shaped: Json | None = None) -> Json | None:
    """`shaped`, or else the reply, without what is withheld from the parts that go on as they came."""
    if (redaction := toolbox.redaction(tool)) is None:
        return shaped
    onward, as_they_came = shaped or reply, set(map(id, reply.get("content") or []))
    blocks = [
        redacted_part(block, redaction) if id(block) in as_they_came else block for block in onward.get("content") or []
    ]
    others = {key: redaction.data(value) for key, value in onward.items() if key not in (*_PROTOCOL_KEYS, "content")}
    notes = notes_on(redaction, toolbox.plan(tool).words)
    return onward | others | {"content": [*blocks, _text_block("\n".join(notes))]} if notes else shaped


def redacted_part(part: Any, redaction: Redaction) -> Any:
    """Content as MCP has it. Its keys are the protocol's, so only its texts are redacted."""
    if type(part) is list:
        return [redacted_part(item, redaction) for item in part]
    if type(part) is not dict:
        return redaction.data(part) if type(part) is str else part
    if part.get("method") == "elicitation/create":  # for the user, who must see what they agree to
        return part
    shown, kept = dict(part), (*_NOT_WORDS, "data") if part.get("type") in _MEDIA else _NOT_WORDS
    for key, item in part.items():
        if key not in kept:
            shown[key] = redaction.data(item) if key in _ANY_DATA else redacted_part(item, redaction)
    with suppress(KeyError, TypeError, ValueError):  # a file may be text all the same
        if (text := redaction.data(sent := b64decode(part["blob"]).decode())) is not sent:
            shown["blob"] = b64encode(text.encode()).decode()
    return shown


def _is_well_formed(reply: object) -> bool:
    def is_block(block: object) -> bool:
        if not isinstance(block, dict):
            return False
        holder = block.get("resource") if block.get("type") == "resource" else block
        about = block.get("annotations") or {}
        has_audience = isinstance(about, dict) and isinstance(about.get("audience") or [], list)
        return has_audience and isinstance(holder, dict) and isinstance(holder.get("text", ""), str)

    return (
        isinstance(reply, dict)
        and isinstance(blocks := reply.get("content") or [], list)
        and all(map(is_block, blocks))
    )


def unreadable_reply(toolbox: Toolbox, asked: ToolCall) -> Waiting[Json]:
    return text_reply((yield from toolbox.fail(asked, failure_for("undecodable"))))


def _by_profile(toolbox: Toolbox, asked: ToolCall, reply: Json) -> Waiting[Json]:
    forms, sent = _forms_of(reply), _as_sent(reply)
    if reply.get("isError"):
        # Beside an error, structured content is often the record that it is about, and the text is the message.
        said = next((text for text in _texts_by_place(reply).values() if literal_in(text) is None), None)
        return _replaced(reply, (yield from toolbox.shape_error(asked, said or next(forms))))
    if reply.get("content") and not sent:  # only links or media, which are not an empty list
        return _protocol_part(reply) | {"content": reply["content"], "isError": False}
    plan = toolbox.plan(asked.name)
    if not (plan.rows or plan.columns):  # any form would fit, and a count beside the rows is not the response
        forms = iter(sorted(forms, key=lambda form: -len(dump_json(form))))
    return _replaced(reply, (yield from toolbox.shape(asked, forms, sent)))


def _replaced(reply: Json, result: Result) -> Json:
    """Built from what is known to be safe, so that no other block or key can carry a value past the whitelist."""
    blocks, places = reply.get("content") or [], _texts_by_place(reply)
    shaped = _text_block(result.text, blocks[min(places)] if places else None)
    return _protocol_part(reply) | text_reply(result) | {"content": [shaped, *filter(_is_not_data, blocks)]}


def _is_not_data(block: Json) -> bool:
    is_file = block.get("type") == "resource" and "text" not in block["resource"]
    return block.get("type") in _MEDIA or is_file or not _is_for_the_model(block)


def _protocol_part(reply: Json) -> Json:
    return {key: reply[key] for key in _PROTOCOL_KEYS if key in reply}


def _text_block(text: str, replaced: Json | None = None) -> Json:
    details = {key: value for key, value in (replaced or {}).items() if key in _BLOCK_DETAILS}
    return {"type": "text", "text": text} | details


def _automatically(toolbox: Toolbox, asked: ToolCall, reply: Json) -> Waiting[Json | None]:
    """Shapes the text, and the structured content where that says more. Nothing else is lost or moved."""
    if toolbox.skips(asked.name):
        return None
    blocks, is_error = reply.get("content") or [], bool(reply.get("isError"))
    texts = list(_texts_by_place(reply, with_resources=True).values())
    structured = _structured_data(reply, texts)
    if is_too_large("\n".join(texts)) or is_too_large(dump_json(structured)):
        return _replaced(reply, (yield from toolbox.refuse_as_too_large(asked)))
    places, body = _body(reply)
    more = None if structured is None else _not_in_blocks(structured, texts, blocks)
    more_text = "" if more is None else dump_json(more)
    # A want is about the result's data, which is the larger of the two. It must not get two answers.
    of_text, of_more = (
        (asked, asked._replace(want="")) if len(body) >= len(more_text) else (asked._replace(want=""), asked)
    )
    in_text = yield from toolbox.shape_if_worthwhile(of_text, body, is_error=is_error)
    beside = yield from toolbox.shape_if_worthwhile(of_more, more_text, is_error=is_error)
    if in_text:
        first, others = min(places), set(places)
        blocks = [
            _text_block(in_text.text, block) if index == first else block
            for index, block in enumerate(blocks)
            if index == first or index not in others
        ]
    if not in_text and not beside:
        return None
    if more is not None and more == structured and not beside:  # it repeats nothing, so it has a use of its own
        return reply | {"content": blocks}
    # Some hosts give their model the structured content in place of the text, so it may not stay.
    added = [_text_block(beside.text if beside else toolbox.passed(asked.name, more_text))] if more_text else []
    return {key: value for key, value in reply.items() if key != "structuredContent"} | {"content": blocks + added}


def _body(reply: Json) -> tuple[list[int], str]:
    """The blocks that hold the bulk of a result, and their text."""
    texts = _texts_by_place(reply)
    everything = _texts_by_place(reply, with_resources=True)
    if len(everything) > len(texts) and is_too_large_for_a_host("\n".join(everything.values())):
        texts = everything  # an embedded resource is a file, and until then is left as it is
    if len(texts) < 2:
        return list(texts), "".join(texts.values())
    items = [index for index, text in texts.items() if literal_in(text) is not None]
    places = items if len(items) > 1 else [max(texts, key=lambda index: len(texts[index]))]
    if sum(map(len, texts.values())) - sum(len(texts[index]) for index in places) > LONG_TEXT:
        return list(texts), "\n".join(texts.values())
    body = ",".join(texts[index] for index in places)
    return places, f"[{body}]" if len(places) > 1 else body


_PER_TOOL = 5


class SampleFolder:
    """Keeps the first few responses of each tool that are data, as TOOL.1.json and so on, without credentials."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    def save(self, tool: str, reply: Json, arguments: Arguments, redaction: Redaction | None) -> None:
        files = (self._folder / f"{name_key(tool)[:60]}.{number}.json" for number in range(1, _PER_TOOL + 1))
        try:
            file = next((each for each in files if not each.exists()), None)
            if file is None or reply.get("isError") or is_file_content(tool, arguments, _as_sent(reply)):
                return
            forms = (form for form in _forms_of(reply) if isinstance(form, dict | list))
            if data := max(forms, key=lambda form: len(dump_json(form)), default=None):
                text = dump_json(NO_SECRETS.data(redaction.data(data) if redaction else data))
                file.touch(mode=0o600)
                file.write_text(text + "\n", encoding="utf-8")
        except Exception as error:  # the call itself has succeeded
            log_exception(error, "saving a sample")
