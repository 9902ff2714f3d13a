"""An MCP server's tools as its client sees them: shaped, with `want`, and with a reader among them.

The proxy and the hooks of the two Python servers share this.
"""

import re
from collections import OrderedDict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from typing import Any, Unpack

from shaper.callers import callers_key
from shaper.calls.reader import description, mcp_entry
from shaper.calls.runner import reader_named
from shaper.calls.signature import WANT, has_shapers_want
from shaper.calls.toolbox import HookOptions, Profiles, Toolbox, ToolCall, ToolSpec, hints_at_writing
from shaper.pipeline.waiting import Waiting, wait_for
from shaper.profile.folder import digest_of, portable_name
from shaper.proxy.results import Json, SampleFolder, redacted_reply, shaped_reply, text_reply
from shaper.values.plain import as_object
from shaper.wording.call import READER, Call
from shaper.wording.words import words_for

# Hosts put a prefix of their own before a tool's name, and the whole may have 64 characters.
_LONGEST_SERVER = 24
# What the SDKs and `shaper serve` call a server that was given no name. FastMCP adds digits at random.
_UNNAMED = re.compile(r"(?:mcp-server|FastMCP(?:Proxy)?(?:-[0-9a-f]{4})?|shaper)?")


_SERVER_INFO = "io.modelcontextprotocol/serverInfo"
# Before MCP Apps had `ui`, these keys named a tool's widget.
_OLDER_WIDGET_KEYS = frozenset({"ui/resourceUri", "openai/outputTemplate", "openai/widgetAccessible"})
_TASKS_REMEMBERED = 10_000
_INTERNAL_ERROR = -32603
# The data of these errors is the protocol's own, such as the URLs that an elicitation needs.
_PROTOCOL_ERRORS = range(-32099, -32019)


def reader_name(server: str | None, tools: Collection[str] = ()) -> str:
    """read_result_SERVER. Two servers may not list the same name, so one with none is told by its tools."""
    is_named = not _UNNAMED.fullmatch(server or "")
    name = f"{READER}_{portable_name(server or '', _LONGEST_SERVER)}"
    return name if is_named and name not in tools else f"{READER}_{digest_of(' '.join(sorted(tools)))}"


class ServerTools:
    """`name` stands for the server in its reader's name. By default it is the name that the server gives itself."""

    def __init__(self, profiles: Profiles = None, *, name: str | None = None, **options: Unpack[HookOptions]) -> None:
        self.toolbox, self._store = Toolbox(profiles, **options), options.get("store")
        self._reader = self.toolbox.reader
        self._server = name
        self.on_named: Callable[[str], object] = lambda _name: None
        self._settled_name: str | None = None
        self._listed: dict[str, Json] = {}

    @property
    def reader_name(self) -> str:
        return self._settled_name or reader_name(self._server)

    def naming_the_reader(self) -> AbstractContextManager[object]:
        return reader_named(self.reader_name if self._store else READER, self._store)

    def note_server(self, result: Json) -> None:
        """Takes the server's name from a handshake, or from any result of the protocol that has none."""
        meta = result.get("_meta")
        about = result.get("serverInfo") or (meta.get(_SERVER_INFO) if isinstance(meta, dict) else None)
        if self._server is None and isinstance(about, dict) and isinstance(about.get("name"), str):
            self._server = about["name"]
            self.on_named(about["name"])

    def note_tools(self, tools: list[Json]) -> None:
        self._listed.update((tool["name"], tool) for tool in tools)

    def has_seen(self, tool: str) -> bool:
        return tool in self._listed

    def knows(self, tool: str) -> bool:
        return self.has_seen(tool) or tool == self._settled_name

    def listing(self, tools: list[Json], *, is_first_page: bool) -> list[Json]:
        self.note_tools(tools)
        entries = self._with_want(list(map(self._entry, tools)), explains=is_first_page)
        if self._reader is None:
            return entries
        if self._settled_name is None:
            # A server that is shaped already has a reader, which its texts name. One tool then reads for both.
            own = next((tool["name"] for tool in tools if _is_a_reader(tool)), None)
            self._settled_name = own or reader_name(self._server, self._listed.keys())
        entries = [entry for entry in entries if entry["name"] != self.reader_name]
        explains = self.toolbox.wants or any(has_shapers_want(tool.get("inputSchema")) for tool in tools)
        return (
            [*entries, mcp_entry(self.reader_name, self.toolbox.language, want=explains)] if is_first_page else entries
        )

    def call_of(self, name: str, arguments: Json) -> ToolCall:
        return self.toolbox.call_of(self._spec(self._listed.get(name, {"name": name})), arguments)

    def leaves_alone(self, tool: str) -> bool:
        """Whether the tool is skipped, or is one that only a widget can call."""
        return self.toolbox.skips(tool) or not self._is_for_the_model(tool)

    def is_for_the_reader(self, asked: ToolCall) -> bool:
        # A client may have kept the list of tools from another process, whose reader this one has not named yet.
        may_be = asked.name.startswith(READER) and "handle" in asked.arguments and not self.has_seen(asked.name)
        return self._reader is not None and (asked.name == self.reader_name or may_be)

    def answer(self, asked: ToolCall) -> Waiting[Json | None]:
        """The result of a call to the reader, or a refusal; None for any call that the server must answer."""
        if not self.is_for_the_reader(asked):
            refusal = yield from self.toolbox.refusal_of_arguments(asked)
            return text_reply(refusal) if refusal else None
        key = callers_key(str(asked.arguments.get("handle")).strip())
        if self.has_seen(asked.name) and not (yield from self.stored(key)):  # the server's own reader may have it
            return None
        assert self._reader
        return text_reply((yield from self._reader.read(dict(asked.arguments))))

    def result(self, asked: ToolCall, reply: Json) -> Waiting[Json | None]:
        """What to send in place of a tool's result, or None to send that as it came."""
        if not self._is_for_the_model(asked.name):
            return None
        is_shaped = has_shapers_want(self._listed.get(asked.name, {}).get("inputSchema"))
        has_its_answer = is_shaped and asked.arguments.get(WANT) and not asked.watched
        if asked.name == self.reader_name or (has_its_answer and not self.toolbox.has_profile(asked.name)):
            refusal = yield from self.toolbox.refusal_of_result(asked)  # else it is what the model asked for
            return text_reply(refusal) if refusal else redacted_reply(self.toolbox, asked.name, reply)
        shaped = yield from shaped_reply(self.toolbox, asked, reply)
        if shaped is None or not self._has_widget(asked.name) or "structuredContent" not in reply:
            return shaped
        redaction, for_the_widget = self.toolbox.redaction(asked.name), reply["structuredContent"]
        # Some hosts show it to their model too.
        return shaped | {"structuredContent": redaction.data(for_the_widget) if redaction else for_the_widget}

    def _entry(self, tool: Json) -> Json:
        name = tool["name"]
        withholds = self.toolbox.withholds and self._is_for_the_model(name)
        if self.leaves_alone(name) and not withholds:
            return tool
        # Any next result may be shaped, and a strict client refuses plain text from a tool with an outputSchema.
        keeps_schema = self._has_widget(name) and not self.toolbox.plan(name).privacy
        entry = {key: value for key, value in tool.items() if key != "outputSchema" or keeps_schema}
        described = self.toolbox.description(name, tool.get("description"))
        return entry | {"description": described} if described else entry

    def _with_want(self, entries: list[Json], *, explains: bool) -> list[Json]:
        specs = list(map(self._spec, entries))
        offered = self.toolbox.with_want(specs, explains=explains)
        return [
            entry
            if new is old
            else with_value(entry, "description", new.description or None) | {"inputSchema": new.schema}
            for entry, old, new in zip(entries, specs, offered, strict=True)
        ]

    def _spec(self, tool: Json) -> ToolSpec:
        hints, about = as_object(tool.get("annotations")), tool.get("description")
        schema = tool.get("inputSchema") if self._is_for_the_model(tool["name"]) else None
        writes = hints_at_writing(hints.get("readOnlyHint"), hints.get("destructiveHint"))
        return ToolSpec(tool["name"], about if isinstance(about, str) else None, schema, writes)

    def _is_for_the_model(self, tool: str) -> bool:
        return "model" in self._ui(tool).get("visibility", ["model"])

    def _has_widget(self, tool: str) -> bool:
        ui, has_older_key = self._ui(tool), not _OLDER_WIDGET_KEYS.isdisjoint(self._meta(tool))
        return "resourceUri" in ui or "app" in ui.get("visibility", ()) or has_older_key

    def _meta(self, tool: str) -> Json:
        return as_object(self._listed.get(tool, {}).get("_meta"))

    def _ui(self, tool: str) -> Json:
        ui = as_object(self._meta(tool).get("ui"))
        return {key: value for key, value in ui.items() if isinstance(value, str | list)}

    def stored(self, key: str) -> Waiting[bytes | None]:
        with suppress(Exception):  # a store that is down holds nothing
            return (yield from wait_for(self._store.get, key)) if self._store else None
        return None


def _is_a_reader(tool: Json) -> bool:
    return str(tool.get("description")).startswith((description("en"), description("ko")))


class CallResults:
    """Each method gives back the very object that it was given where nothing needs changing."""

    def __init__(self, tools: ServerTools, samples: SampleFolder | None = None) -> None:
        self._tools, self._samples, self._store = tools, samples, tools.toolbox.store
        self.tasks: OrderedDict[str, ToolCall] = OrderedDict()

    def of_call(self, holder: Json, call: ToolCall) -> Waiting[Json]:
        """A response, or a task's state, with the call's result or error rewritten."""
        if holder.get("result") is None:
            return with_value(holder, "error", self.error(call, holder.get("error")))
        result = as_object(holder["result"])
        if result.get("resultType") == "input_required":
            return holder
        if (yield from self.note_task(result, call)):
            return with_value(holder, "result", (yield from self.of_state(result)))
        if self._samples and not self._tools.leaves_alone(call.name):
            self._samples.save(call.name, result, call.arguments, self._tools.toolbox.redaction(call.name))
        return with_value(holder, "result", (yield from self._tools.result(call, holder["result"])))

    def note_task(self, result: Json, call: ToolCall) -> Waiting[bool]:
        """Remembers the task that a call started. Returns whether it started one."""
        task = result if result.get("resultType") == "task" else as_object(result.get("task"))
        if "taskId" not in task:
            return False
        self.tasks[str(task["taskId"])] = call
        if len(self.tasks) > _TASKS_REMEMBERED:
            self.tasks.popitem(last=False)
        if self._store:
            with suppress(Exception):  # it is for the other workers, and this one goes on without it
                yield from wait_for(self._store.put, f"task-{task['taskId']}", call.name.encode())
        return True

    def of_state(self, state: Any) -> Waiting[Any]:
        """Since 2026-07-28 a finished task's state holds its result."""
        return (yield from self.of_task(state, state["taskId"])) if "taskId" in as_object(state) else state

    def of_task(self, holder: Json, task_id: object) -> Waiting[Json]:
        if call := self.tasks.get(str(task_id)):
            return (yield from self.of_call(holder, call))
        if name := (yield from self._tools.stored(f"task-{task_id}")):  # another worker started it
            return (yield from self.of_call(holder, ToolCall(name.decode(), {})))
        if holder.get("result") is None or not (self._tools.toolbox.has_profiles or self._tools.toolbox.withholds):
            return holder
        error = {"code": _INTERNAL_ERROR, "message": words_for(self._tools.toolbox.language)("unknown_task")}
        failed = {"error": error} | ({"status": "failed"} if "status" in holder else {})
        return {key: value for key, value in holder.items() if key != "result"} | failed

    def error(self, call: ToolCall, error: Any) -> Json | None:
        """A protocol error of a guarded tool, without the data that some servers attach to it."""
        if not self._tools.toolbox.guards(call.name) or not isinstance(error, dict):
            return None
        if error.get("code") in _PROTOCOL_ERRORS:
            return None
        redactor = Call(call.arguments, redactor=self._tools.toolbox.plan(call.name).redactor).failure_redactor()
        return {"code": error.get("code"), "message": redactor.message(str(error.get("message", "")))}


def with_value(message: Json, key: str, value: Any) -> Json:
    """`message` itself where there is nothing new, which is how a line is known to be unchanged."""
    return message if value is None or value is message.get(key) else message | {key: value}
