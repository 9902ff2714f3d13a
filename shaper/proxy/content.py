"""Rewriting a tool's result, as MCP has it in JSON. No SDK is needed for that."""

from shaper.calls.toolbox import LONG_TEXT, Toolbox, ToolCall, is_too_large_for_a_host
from shaper.decoding.embedded import literal_in
from shaper.failures.exceptions import log_exception
from shaper.failures.failure import failure_for
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import Waiting
from shaper.proxy import payload
from shaper.proxy.payload import Json
from shaper.values.plain import dump_json

# These are the protocol's own, and a host does not show them to the model.
_PROTOCOL_KEYS = ("_meta", "resultType")
_BLOCK_DETAILS = ("annotations", "_meta")
_MEDIA = ("image", "audio")


def text_reply(result: Result) -> Json:
    return {"content": [_text_block(result.text)], "isError": result.status == "error"}


def shaped_reply(toolbox: Toolbox, asked: ToolCall, reply: Json) -> Waiting[Json | None]:
    """What to send in place of a tool's finished result, or None to send that as it came."""
    has_profile = toolbox.has_profile(asked.name)
    try:
        if asked.watched and (own := asked.own_result(payload.as_sent(reply))):
            return _replaced(reply, own) | {"isError": own.status == "error" or bool(reply.get("isError"))}
        shaped = yield from (_by_profile if has_profile else _automatically)(toolbox, asked, reply)
        if shaped is None:
            toolbox.note_passed(asked.name, payload.as_sent(reply), is_error=bool(reply.get("isError")))
        return shaped
    except Exception as error:
        log_exception(error, asked.name)
        return (yield from unreadable_reply(toolbox, asked)) if has_profile else None


def unreadable_reply(toolbox: Toolbox, asked: ToolCall) -> Waiting[Json]:
    return text_reply((yield from toolbox.fail(asked, failure_for("undecodable"))))


def _by_profile(toolbox: Toolbox, asked: ToolCall, reply: Json) -> Waiting[Json]:
    forms, sent = payload.forms_of(reply), payload.as_sent(reply)
    if reply.get("isError"):
        # Beside an error, structured content is often the record that it is about, and the text is the message.
        said = next((text for text in payload.texts_by_place(reply).values() if literal_in(text) is None), None)
        return _replaced(reply, (yield from toolbox.shape_error(asked, said or next(forms))))
    if reply.get("content") and not sent:  # only links or media, which are not an empty list
        return _protocol_part(reply) | {"content": reply["content"], "isError": False}
    if not toolbox.names_its_data(asked.name):  # any form would fit, and a count beside the rows is not the response
        forms = iter(sorted(forms, key=lambda form: -len(dump_json(form))))
    return _replaced(reply, (yield from toolbox.shape(asked, forms, sent)))


def _replaced(reply: Json, result: Result) -> Json:
    """Built from what is known to be safe, so that no other block or key can carry a value past the whitelist."""
    blocks, places = reply.get("content") or [], payload.texts_by_place(reply)
    shaped = _text_block(result.text, blocks[min(places)] if places else None)
    return _protocol_part(reply) | text_reply(result) | {"content": [shaped, *filter(_is_not_data, blocks)]}


def _is_not_data(block: Json) -> bool:
    is_file = block.get("type") == "resource" and "text" not in block["resource"]
    return block.get("type") in _MEDIA or is_file or not payload.is_for_the_model(block)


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
    places, body = _body(reply)
    in_text = yield from toolbox.shape_if_worthwhile(asked, body, is_error=is_error)
    if in_text:
        first, others = min(places), set(places)
        blocks = [
            _text_block(in_text.text, block) if index == first else block
            for index, block in enumerate(blocks)
            if index == first or index not in others
        ]
    texts = list(payload.texts_by_place(reply, with_resources=True).values())
    structured = payload.structured_data(reply, texts)
    more = None if structured is None else payload.beyond_the_blocks(structured, texts, blocks)
    more_text = "" if more is None else dump_json(more)
    beside = yield from toolbox.shape_if_worthwhile(asked, more_text, is_error=is_error)
    if not in_text and not beside:
        return None
    if more is not None and more == structured and not beside:  # it repeats nothing, so it has a use of its own
        return reply | {"content": blocks}
    # Some hosts give their model the structured content in place of the text, so it may not stay.
    added = [_text_block(beside.text if beside else more_text)] if more_text else []
    return {key: value for key, value in reply.items() if key != "structuredContent"} | {"content": blocks + added}


def _body(reply: Json) -> tuple[list[int], str]:
    """The blocks that hold the bulk of a result, and their text."""
    texts = payload.texts_by_place(reply)
    everything = payload.texts_by_place(reply, with_resources=True)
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
