"""Turns an agent's raw tool responses into compact, exact text for its model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shaper.callers import caller
from shaper.calls.shape import shape
from shaper.errors import ProfileError, ToolError
from shaper.failures.failure import Failure
from shaper.pipeline.holding import Store
from shaper.pipeline.result import Result
from shaper.profile.model import Profile
from shaper.tokens import Savings

# These load on demand, so that shaping alone loads no code for tools, stores or HTTP.
_MODULES = {
    "api_tool": "api.tool",
    "async_api_tool": "api.tool",
    "shaped": "calls.decorator",
    "result_reader": "calls.reader",
    "conversation": "calls.runner",
    "MemoryStore": "held.stores",
    "RedisStore": "held.stores",
}

if TYPE_CHECKING:
    from shaper.api.tool import api_tool, async_api_tool
    from shaper.calls.decorator import shaped
    from shaper.calls.reader import result_reader
    from shaper.calls.runner import conversation
    from shaper.held.stores import MemoryStore, RedisStore
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'shaper' has no attribute {name!r}")
        return getattr(import_module(f"shaper.{_MODULES[name]}"), name)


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
    "caller",
    "conversation",
    "result_reader",
    "shape",
    "shaped",
]
