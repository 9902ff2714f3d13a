"""How a call ends: in a result, in an error, or in a task whose result is asked for later."""

from collections import OrderedDict
from contextlib import suppress
from typing import Any

from shaper.calls.toolbox import ToolCall
from shaper.pipeline.waiting import Waiting, wait_for
from shaper.proxy.payload import Json
from shaper.proxy.samples import SampleFolder
from shaper.proxy.tools import ServerTools
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.plain import as_object
from shaper.wording.words import words_for

_TASKS_REMEMBERED = 10_000
_INTERNAL_ERROR = -32603
# The data of these errors is the protocol's own, such as the URLs that an elicitation needs.
_PROTOCOL_ERRORS = range(-32099, -32019)


class Outcomes:
    """Each method gives back the very object that it was given where nothing needs changing."""

    def __init__(self, tools: ServerTools, samples: SampleFolder | None = None) -> None:
        self._tools, self._samples, self._store = tools, samples, tools.toolbox.options.get("store")
        self.tasks: OrderedDict[str, ToolCall] = OrderedDict()

    def of_call(self, holder: Json, call: ToolCall) -> Waiting[Json]:
        """A response, or a task's state, with the call's result or error rewritten."""
        if holder.get("result") is None:
            return with_value(holder, "error", self._error(call, holder.get("error")))
        result = as_object(holder["result"])
        if result.get("resultType") == "input_required":
            return holder
        if (yield from self.note_task(result, call)):
            return with_value(holder, "result", (yield from self.of_state(result)))
        if self._samples and not self._tools.leaves_alone(call.name):
            self._samples.save(call.name, result, call.arguments)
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
        if call := self.tasks.get(str(task_id)) or (yield from self._started_elsewhere(task_id)):
            return (yield from self.of_call(holder, call))
        if holder.get("result") is None or not self._tools.toolbox.has_profiles:
            return holder
        error = {"code": _INTERNAL_ERROR, "message": words_for(self._tools.toolbox.language)("unknown_task")}
        failed = {"error": error} | ({"status": "failed"} if "status" in holder else {})
        return {key: value for key, value in holder.items() if key != "result"} | failed

    def _started_elsewhere(self, task_id: object) -> Waiting[ToolCall | None]:
        with suppress(Exception):  # a store that is down holds nothing
            if self._store and (name := (yield from wait_for(self._store.get, f"task-{task_id}"))):
                return ToolCall(name.decode(), {})
        return None

    def _error(self, call: ToolCall, error: Any) -> Json | None:
        """A protocol error of a profiled tool, without the data that some servers attach to it."""
        if not self._tools.toolbox.has_profile(call.name) or not isinstance(error, dict):
            return None
        if error.get("code") in _PROTOCOL_ERRORS:
            return None
        return {"code": error.get("code"), "message": NO_SECRETS.message(str(error.get("message", "")))}


def with_value(message: Json, key: str, value: Any) -> Json:
    """`message` itself where there is nothing new, which is how a line is known to be unchanged."""
    return message if value is None or value is message.get(key) else message | {key: value}
