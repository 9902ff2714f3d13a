"""For the Anthropic SDK: its tool runner, and a loop of your own. Needs the `anthropic` extra."""

from typing import NoReturn

from anthropic.lib.tools import ToolError
from anthropic.types import ToolResultBlockParam

from shaper.pipeline.result import Result

__all__ = ["flag_error", "tool_result"]


def flag_error(result: Result) -> NoReturn:
    """For `on_error=`: the tool runner sends the text with `is_error` set."""
    raise ToolError(result.text)


def tool_result(tool_use_id: str, result: Result) -> ToolResultBlockParam:
    """The block that answers a `tool_use` block, from what `shape` returned."""
    is_error = result.status == "error"
    return {"type": "tool_result", "tool_use_id": tool_use_id, "content": result.text, "is_error": is_error}
