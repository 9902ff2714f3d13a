"""Turns an agent's raw tool responses into compact, exact text for its model."""

from typing import TYPE_CHECKING, Any

from shaper.calls.decorator import shaped
from shaper.calls.reader import result_reader
from shaper.calls.runner import conversation
from shaper.errors import ProfileError, ToolError
from shaper.failures.failure import Failure
from shaper.held.stores import MemoryStore, RedisStore
from shaper.pipeline.holding import Store
from shaper.pipeline.result import Result
from shaper.pipeline.shape import shape
from shaper.profile.model import Profile
from shaper.tokens import Savings

if TYPE_CHECKING:
    from shaper.api.tool import api_tool, async_api_tool
else:

    def __getattr__(name: str) -> Any:
        # On demand, so that shaping alone loads no HTTP code.
        if name not in ("api_tool", "async_api_tool"):
            raise AttributeError(f"module 'shaper' has no attribute {name!r}")
        from shaper.api import tool

        return getattr(tool, name)


__all__ = [
    "Failure",
    "MemoryStore",
    "Profile",
    "ProfileError",
    "RedisStore",
    "Result",
    "Savings",
    "Store",
    "ToolError",
    "api_tool",
    "async_api_tool",
    "conversation",
    "result_reader",
    "shape",
    "shaped",
]
