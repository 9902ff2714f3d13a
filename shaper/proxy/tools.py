"""The upstream server's tools as the client sees them: shaped, and with read_result among them."""

from contextlib import suppress
from typing import Any, NamedTuple

from shaper.calls.reader import DESCRIPTION, Reader
from shaper.calls.toolbox import Profiles, Toolbox
from shaper.pipeline.holding import Store
from shaper.pipeline.waiting import complete
from shaper.proxy import reader_tool
from shaper.proxy.content import Json, listed, shaped_reply, text_reply, unreadable_reply
from shaper.proxy.samples import SampleFolder
from shaper.redaction.redactor import NO_SECRETS

RENAMED_READER = f"upstream_{reader_tool.NAME}"
# The data of these errors is the protocol's own, such as the URLs that an elicitation needs.
_PROTOCOL_ERRORS = range(-32099, -32019)


class ToolCall(NamedTuple):
    name: str
    arguments: Json


class ProxiedTools:
    def __init__(
        self, profiles: Profiles, store: Store, log: str | None = None, samples: SampleFolder | None = None
    ) -> None:
        self.toolbox = Toolbox(profiles, store=store, log=log)
        self._store, self._reader, self._samples = store, Reader(store, log=log), samples
        self._upstream_is_shaper = self._has_renamed = False

    def listing(self, tools: list[Json], *, is_first_page: bool) -> list[Json]:
        """Shaped text names read_result, so an upstream tool of that name is the one to give way."""
        entries = []
        for tool in tools:
            if tool["name"] != reader_tool.NAME:
                entries.append(listed(self.toolbox, tool))
            elif tool.get("description") == DESCRIPTION:
                self._upstream_is_shaper = True
            else:
                self._has_renamed = True
                entries.append(listed(self.toolbox, tool | {"name": RENAMED_READER}))
        return [*entries, reader_tool.MCP_TOOL] if is_first_page else entries

    def upstream_name(self, name: str) -> str:
        return reader_tool.NAME if self._has_renamed and name == RENAMED_READER else name

    def answer(self, call: ToolCall) -> Json | None:
        """The result of a call that is the proxy's own to answer."""
        if call.name != reader_tool.NAME or (
            self._upstream_is_shaper and not self._holds(call.arguments.get("handle"))
        ):
            return None
        return text_reply(complete(self._reader.read(call.arguments))) | {"resultType": "complete"}

    def result(self, call: ToolCall, reply: Any) -> Json | None:
        if call.name == reader_tool.NAME:
            return None
        if self._samples:
            self._samples.save(call.name, reply, call.arguments)
        return shaped_reply(self.toolbox, call.name, reply, call.arguments)

    def error(self, call: ToolCall, error: Any) -> Json | None:
        """A protocol error of a profiled tool, without the data that some servers attach to it."""
        if not self.toolbox.has_profile(call.name) or not isinstance(error, dict):
            return None
        if error.get("code") in _PROTOCOL_ERRORS:
            return None
        return {"code": error.get("code"), "message": NO_SECRETS.message(str(error.get("message", "")))}

    def unreadable(self, call: ToolCall) -> Json:
        return unreadable_reply(self.toolbox, call.name, call.arguments) | {"resultType": "complete"}

    def _holds(self, handle: object) -> bool:
        with suppress(Exception):  # a store that is down holds nothing
            return self._store.get(str(handle).strip()) is not None
        return False
