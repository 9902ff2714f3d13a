"""Tools and their results as MCP has them in JSON. No SDK is needed to rewrite these."""

import re
from collections.abc import Sequence
from typing import Any

from shaper.calls.toolbox import Toolbox, own_result
from shaper.calls.unprofiled import LARGE
from shaper.decoding.strings import json_in
from shaper.failures.exceptions import log_exception
from shaper.failures.failure import failure_for
from shaper.pipeline.result import Result
from shaper.pipeline.shaped import refused
from shaper.pipeline.waiting import complete
from shaper.values.plain import dump_json
from shaper.wording.call import Arguments

Json = dict[str, Any]

_MEDIA = ("image", "audio")
# These are the protocol's own, and a host does not show them to the model.
_PROTOCOL_KEYS = ("_meta", "resultType")
_OWN_RESULT_KEY = re.compile(r'\s*\{\s*"result"\s*:')


def text_reply(result: Result) -> Json:
    return {"content": [{"type": "text", "text": result.text}], "isError": result.status == "error"}


def listed(toolbox: Toolbox, tool: Json) -> Json:
    """Any tool's next result may be shaped, and a strict client refuses plain text from one with an outputSchema."""
    entry = {key: value for key, value in tool.items() if key != "outputSchema"}
    description = toolbox.description(tool["name"], tool.get("description"))
    return entry | {"description": description} if description else entry


def shaped_reply(
    toolbox: Toolbox, tool: str, reply: Json, arguments: Arguments, watched: Sequence[Result] = ()
) -> Json | None:
    """What to send in place of a tool's finished result, or None to send that as it came."""
    has_profile = toolbox.has_profile(tool)
    try:
        if watched and (own := own_result("".join(_texts(reply)), watched)):
            return _replaced(reply, own) | {"isError": own.status == "error" or bool(reply.get("isError"))}
        return (_by_profile if has_profile else _automatically)(toolbox, tool, reply, arguments)
    except Exception as error:
        log_exception(error, tool)
        return unreadable_reply(toolbox, tool, arguments) if has_profile else None


def unreadable_reply(toolbox: Toolbox, tool: str, arguments: Arguments) -> Json:
    runner = toolbox.runner(tool)
    call = runner.begin(arguments)
    return text_reply(complete(runner.finish(refused(failure_for("undecodable"), call), call)))


def payload(reply: Json) -> Any:
    """The response inside a result: its structured content, or else the JSON in its text, or else that text."""
    texts = _texts(reply)
    if (structured := _structured(reply, texts)) is not None:
        return structured
    found = [data for data in map(json_in, texts) if data is not None]
    return _joined(found) if found or not texts else "\n".join(texts)


def _joined(found: list[Any]) -> Any:
    """The Python servers send a list as one block for each item, and so no block for an empty one."""
    return found[0] if len(found) == 1 else found


def _structured(reply: Json, texts: list[str]) -> Any:
    value = reply.get("structuredContent")
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        if texts == [inner]:  # only the text again, in the object that the protocol asks for
            return None
        if key == "result" and not (len(texts) == 1 and _OWN_RESULT_KEY.match(texts[0])):
            return inner
    return value


def _texts(reply: Json) -> list[str]:
    """The text blocks; where there are none, the text of embedded resources."""
    blocks = reply.get("content") or []
    embedded = [block["resource"] for block in blocks if block.get("type") == "resource"]
    holders = [block for block in blocks if block.get("type") == "text"] or embedded
    return [holder["text"] for holder in holders if "text" in holder]


def _by_profile(toolbox: Toolbox, tool: str, reply: Json, arguments: Arguments) -> Json:
    if not reply.get("isError"):
        return _replaced(reply, toolbox.shape(tool, payload(reply), arguments))
    # Beside an error, structured content is often the record that it is about, and the text is the message.
    said = next((text for text in _texts(reply) if json_in(text) is None), None)
    return _replaced(reply, toolbox.shape_error(tool, said or payload(reply), arguments))


def _replaced(reply: Json, result: Result) -> Json:
    """Built from what is known to be safe, so that no other block or key can carry a value past the whitelist."""
    shaped = {key: reply[key] for key in _PROTOCOL_KEYS if key in reply} | text_reply(result)
    shaped["content"] += [block for block in reply.get("content") or [] if block.get("type") in _MEDIA]
    return shaped


def _automatically(toolbox: Toolbox, tool: str, reply: Json, arguments: Arguments) -> Json | None:
    blocks = reply.get("content") or []
    texts = {index: block["text"] for index, block in enumerate(blocks) if block.get("type") == "text"}
    if reply.get("isError") or (blocks and sum(map(len, texts.values())) < LARGE):
        return None
    found = {index: data for index, text in texts.items() if (data := json_in(text)) is not None}
    data = _structured(reply, list(texts.values()))
    if not (found if blocks else data):
        return None
    if data is None:
        data = _joined(list(found.values()))
    size = sum(len(texts[index]) for index in found) or len(dump_json(data))
    if (result := toolbox.shape_if_worthwhile(tool, data, size, arguments)) is None:
        return None
    content = [block for index, block in enumerate(blocks) if index not in found]
    content.insert(min(found, default=0), {"type": "text", "text": result.text})
    return {key: value for key, value in reply.items() if key != "structuredContent"} | {"content": content}
