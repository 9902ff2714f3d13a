"""JSON-RPC lines in both directions. A line in which nothing needs changing goes on as the same bytes."""

import operator
from collections import OrderedDict, deque
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

from shaper.decoding.json_text import parse_json
from shaper.proxy.content import Json
from shaper.proxy.tools import ProxiedTools, ToolCall
from shaper.values.plain import dump_json

_REMEMBERED = 10_000
_UNKNOWN_TASK = {
    "code": -32603,
    "message": "shaper proxy did not see this task start, so it cannot tell which profile applies. Repeat the call.",
}

Send = Callable[[bytes], object]


class Ends(NamedTuple):
    client: Send
    server: Send
    stderr: Send


class Relay:
    """One thread may call `from_client` while another calls `from_server`."""

    def __init__(self, tools: ProxiedTools, ends: Ends) -> None:
        self._tools, self._ends = tools, ends
        self._pending: dict[object, tuple[str, Json]] = {}
        self._cancelled: deque[object] = deque()
        self._tasks: OrderedDict[str, ToolCall] = OrderedDict()
        self._batch_answers: dict[object, list[Json]] = {}

    def from_client(self, line: bytes) -> None:
        try:
            parsed = _parse(line)
        except (ValueError, ArithmeticError, RecursionError):
            # Sent on, it might be a call that the server can read, and whose result would then go unshaped.
            error = {"code": -32700, "message": "Parse error"}
            if line.strip():
                self._ends.client(_line({"jsonrpc": "2.0", "id": None, "error": error}))
            return
        is_batch = isinstance(parsed, list)
        messages, answers = parsed if is_batch else [parsed], list[Json]()
        onward = [sent for message in messages if (sent := self._request(message, answers)) is not _ANSWERED]
        awaited = [_id(message) for message in onward if _id(message) is not None and "method" in message]
        if answers and awaited:  # a batch gets one reply, so these wait for the server's part of it
            self._batch_answers[awaited[0]] = answers
        elif answers:
            self._ends.client(_line(answers if is_batch else answers[0]))
        if _same(messages, onward):
            self._ends.server(line)
        elif onward:
            self._ends.server(_line(onward if is_batch else onward[0]))

    def from_server(self, line: bytes) -> None:
        try:
            parsed = _parse(line)
        except ValueError:
            parsed = None
        except (ArithmeticError, RecursionError):
            self._unreadable(line)
            return
        if not isinstance(parsed, dict | list):  # a banner or a stray print, which would stop a strict client
            self._ends.stderr(line)
            return
        messages = parsed if isinstance(parsed, list) else [parsed]
        onward = [self._incoming(message) for message in messages]
        for message in messages if self._batch_answers else ():
            if _id(message) is not None and "method" not in message:
                onward += self._batch_answers.pop(_id(message), [])
        if _same(messages, onward):
            self._ends.client(line)
        else:
            self._ends.client(_line(onward if isinstance(parsed, list) or len(onward) > 1 else onward[0]))

    def _request(self, message: Any, answers: list[Json]) -> Any:
        """Notes what the reply will need. Returns the message for the server, unless it adds to `answers`."""
        if not isinstance(message, dict):
            return message
        method, params, key = message.get("method"), _object(message.get("params")), _id(message)
        if method == "notifications/cancelled":
            self._forget_later(_id({"id": params.get("requestId")}))
        if key is None or not isinstance(method, str) or not method.startswith(("tools/", "tasks/")):
            return message
        if method == "tools/call":
            call = _tool_call(params)
            if (result := self._tools.answer(call)) is not None:
                answers.append({"jsonrpc": "2.0", "id": key, "result": result})
                return _ANSWERED
            if (name := self._tools.upstream_name(call.name)) != call.name:
                message = message | {"params": params | {"name": name}}
        self._pending[key] = method, params
        return message

    def _forget_later(self, key: object) -> None:
        """A cancelled call may never be answered, or its result may be on its way already."""
        self._cancelled.append(key)
        if len(self._cancelled) > _REMEMBERED:
            self._pending.pop(self._cancelled.popleft(), None)

    def _incoming(self, message: Any) -> Any:
        if not isinstance(message, dict):
            return message
        if "method" in message:  # the server's own requests have ids of their own
            is_task = str(message["method"]).startswith("notifications/tasks")
            return _with(message, "params", self._task_state(message.get("params")) if is_task else None)
        if (request := self._pending.pop(_id(message), None)) is None:
            return message
        method, params = request
        result = message.get("result")
        if method == "tools/list":
            return _with(message, "result", self._listing(_object(result), params))
        if method == "tools/call":
            return self._outcome(message, _tool_call(params))
        if method == "tasks/result":
            return self._task_outcome(message, params.get("taskId"))
        return _with(message, "result", self._task_state(result))

    def _listing(self, result: Json, params: Json) -> Json | None:
        tools = result.get("tools")
        if not isinstance(tools, list) or not all(isinstance(_object(tool).get("name"), str) for tool in tools):
            return None
        return result | {"tools": self._tools.listing(tools, is_first_page=params.get("cursor") is None)}

    def _outcome(self, holder: Json, call: ToolCall) -> Json:
        """A response, or a task's state, with the call's result or error rewritten."""
        if holder.get("result") is None:
            return _with(holder, "error", self._tools.error(call, holder.get("error")))
        result = _object(holder["result"])
        if result.get("resultType") == "input_required":
            return holder
        task = result if result.get("resultType") == "task" else _object(result.get("task"))
        if "taskId" not in task:
            return _with(holder, "result", self._tools.result(call, holder["result"]))
        self._tasks[str(task["taskId"])] = call
        if len(self._tasks) > _REMEMBERED:
            self._tasks.popitem(last=False)
        return _with(holder, "result", self._task_state(result))

    def _task_state(self, state: Any) -> Json | None:
        """Since 2026-07-28 a finished task's state holds its result."""
        return self._task_outcome(state, state["taskId"]) if "taskId" in _object(state) else None

    def _task_outcome(self, holder: Json, task_id: object) -> Json:
        if call := self._tasks.get(str(task_id)):
            return self._outcome(holder, call)
        if holder.get("result") is None or not self._tools.toolbox.has_profiles:
            return holder
        failed = {"error": _UNKNOWN_TASK} | ({"status": "failed"} if "status" in holder else {})
        return {key: value for key, value in holder.items() if key != "result"} | failed

    def _unreadable(self, line: bytes) -> None:
        """JSON too deep to read cannot be matched to its call, so it may be any that a whitelist guards."""
        guarded = {}
        for key, (method, params) in self._pending.copy().items():
            call = _tool_call(params) if method == "tools/call" else self._tasks.get(str(params.get("taskId")))
            if call and self._tools.toolbox.has_profile(call.name):
                guarded[key] = call
        for key, call in guarded.items():
            self._forget_later(key)
            self._ends.client(_line({"jsonrpc": "2.0", "id": key, "result": self._tools.unreadable(call)}))
        if not guarded:
            self._ends.client(line)


_ANSWERED = object()


def _parse(line: bytes) -> Any:
    # As leniently as any peer would read it, so that no reply slips by unrecognised.
    return parse_json(line.decode("utf-8-sig", errors="replace"))


def _line(message: Any) -> bytes:
    return dump_json(message).encode() + b"\n"


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _id(message: Any) -> object:
    key = _object(message).get("id")
    return key if isinstance(key, int | str | Decimal) else None


def _tool_call(params: Json) -> ToolCall:
    return ToolCall(str(params.get("name")), _object(params.get("arguments")))


def _with(message: Json, key: str, value: Any) -> Json:
    """`message` itself where there is nothing new, which is how a line is known to be unchanged."""
    return message if value is None or value is message.get(key) else message | {key: value}


def _same(before: list[Any], after: list[Any]) -> bool:
    return len(before) == len(after) and all(map(operator.is_, before, after))
