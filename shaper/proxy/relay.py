"""JSON-RPC lines in both directions. A line in which nothing needs changing goes on as the same bytes."""

import operator
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from contextvars import copy_context
from decimal import Decimal
from typing import Any, NamedTuple

from shaper.calls.signature import WANT
from shaper.calls.telemetry import CallTrace
from shaper.calls.toolbox import SLOW_TO_SHAPE, ToolCall
from shaper.failures.exceptions import log_bug
from shaper.pipeline.waiting import Wait, Waiting, complete
from shaper.proxy.results import Json, SampleFolder, redacted_part, unreadable_reply
from shaper.proxy.tools import CallResults, ServerTools, with_value
from shaper.values.exact_json import parse_json
from shaper.values.plain import as_object, dump_json

_REMEMBERED = 10_000
_SECONDS_TO_LIST = 3
_OWN_LISTING = "the proxy's own tools/list"
_PROTOCOL_META = "io.modelcontextprotocol/"
_NOTHING: Json = {}
"""In place of a message that is not to be sent."""
_COMPLETE = {"resultType": "complete"}
# What a host may give its model, besides the results of tools.
_FOR_THE_MODEL = ("resources/read", "resources/list", "prompts/get")
_SENT_UNASKED = ("sampling/createMessage", "notifications/message", "notifications/progress")
_WHILE_WORKING = ("inputRequests", "statusMessage")
_FOLLOWED = ("tools/", "tasks/", "initialize", "server/discover", *_FOR_THE_MODEL)

Send = Callable[[bytes], object]


class Outputs(NamedTuple):
    client: Send
    server: Send
    stderr: Send


class _Request(NamedTuple):
    method: str
    params: Json
    trace: CallTrace | None = None


class Relay:
    """One thread may call `from_client` while another calls `from_server`. `outputs.server` may not block."""

    def __init__(self, tools: ServerTools, outputs: Outputs, samples: SampleFolder | None = None) -> None:
        self._tools, self._outputs, self._outcomes = tools, outputs, CallResults(tools, samples)
        self._scheduler = _Scheduler()
        self._pending: dict[object, _Request] = {}
        self._cancelled: deque[object] = deque()
        self._batch_answers: dict[object, list[Json]] = {}
        # The requests whose responses wait on the proxy and not on the server. A cancellation takes its own out.
        self._in_hand: set[object] = set()
        self._has_asked_for_tools = False
        self._until_listed = _Gate()

    def from_client(self, line: bytes) -> None:
        try:
            parsed = parse_line(line)
        except (ValueError, ArithmeticError, RecursionError):
            # Sent on, it might be a call that the server can read, and whose result would then go unshaped.
            if line.strip():  # MCP allows no null id, so an id that cannot be read is left out
                self._outputs.client(as_line({"jsonrpc": "2.0", "error": {"code": -32700, "message": "Parse error"}}))
            return

        def send() -> None:
            with self._tools.naming_the_reader():
                self._scheduler.run(self._to_server(line, parsed))

        messages = parsed if isinstance(parsed, list) else [parsed]
        for message in messages:
            self._list_before(message)
        if any(map(_has_method, messages)):
            self._until_listed.run(send)
        else:  # an answer, which the server may need in order to list its tools
            send()

    def from_server(self, line: bytes) -> None:
        with self._tools.naming_the_reader():
            self._scheduler.run(self._to_client(line))

    def finish(self, seconds: float) -> None:
        """Waits for the messages that are still being worked on."""
        self._until_listed.join()
        self._scheduler.join(seconds)

    def _list_before(self, message: Any) -> None:
        """A client may have its list from another process. Only the list tells of widgets, `want` and the reader."""
        if self._has_asked_for_tools or as_object(message).get("method") != "tools/call":
            return
        params = as_object(message.get("params"))
        if not self._tools.knows(str(params.get("name"))):
            self._has_asked_for_tools = True
            self._until_listed.close(_SECONDS_TO_LIST)
            # Since 2026-07-28 each request says which protocol it speaks, and what its client can do.
            meta = {key: each for key, each in as_object(params.get("_meta")).items() if key.startswith(_PROTOCOL_META)}
            self._ask_for_tools({"_meta": meta} if meta else {})

    def _ask_for_tools(self, params: Json) -> None:
        key = f"shaper-{secrets.token_hex(8)}"
        self._pending[key] = _Request(_OWN_LISTING, params)
        self._outputs.server(as_line({"jsonrpc": "2.0", "id": key, "method": "tools/list", "params": params}))

    def _note_own_listing(self, result: Json, params: Json) -> None:
        self._listing(result, params)
        if result.get("nextCursor") is not None and self._until_listed.is_closed:
            self._ask_for_tools(params | {"cursor": result["nextCursor"]})
        else:
            self._until_listed.open()

    def _to_server(self, line: bytes, parsed: Any) -> Waiting[None]:
        is_batch = isinstance(parsed, list)
        messages, answers = parsed if is_batch else [parsed], list[Json]()
        onward = []
        for message in messages:
            answer = yield from self._own_answer(message)
            if answer is None:
                onward.append(self._outgoing(message))
            elif answer is not _NOTHING:
                answers.append(answer)
        awaited = [_id(message) for message in onward if _id(message) is not None and _has_method(message)]
        if answers and awaited:  # a batch gets one reply, so these wait for the server's part of it
            self._batch_answers[awaited[0]] = answers
        elif answers:
            self._outputs.client(as_line(answers if is_batch else answers[0]))
        if _same(messages, onward):
            self._outputs.server(line)
        elif onward:
            self._outputs.server(as_line(onward if is_batch else onward[0]))

    def _to_client(self, line: bytes) -> Waiting[None]:
        try:
            parsed = parse_line(line)
        except ValueError:
            parsed = None
        except (ArithmeticError, RecursionError):
            self._unreadable(line)
            return
        if not isinstance(parsed, dict | list):  # a banner or a stray print, which would stop a strict client
            self._outputs.stderr(line)
            return
        messages = parsed if isinstance(parsed, list) else [parsed]
        replies = {_id(message) for message in messages if not _has_method(message)} - {None}
        self._in_hand |= replies
        if len(line) > SLOW_TO_SHAPE and not any(map(_has_method, messages)):  # replies may come in any order
            yield from _in_background()
        onward = []
        for message in messages:
            changed = yield from self._incoming(message)
            is_cancelled = _id(message) in replies and _id(message) not in self._in_hand
            if changed is not _NOTHING and not is_cancelled:
                onward.append(changed)
        self._in_hand -= replies
        for key in replies:
            onward += self._batch_answers.pop(key, [])
        if _same(messages, onward):
            self._outputs.client(line)
        elif onward:
            self._outputs.client(as_line(onward if isinstance(parsed, list) or len(onward) > 1 else onward[0]))

    def _own_answer(self, message: Any) -> Waiting[Json | None]:
        """The response to a message that is not the server's to answer; None for any other."""
        method, params = as_object(message).get("method"), as_object(as_object(message).get("params"))
        if method == "notifications/cancelled" and (key := _cancelled_id(params)) in self._in_hand:
            self._in_hand.discard(key)
            return _NOTHING
        if method != "tools/call" or (key := _id(message)) is None:
            return None
        self._in_hand.add(key)
        if self._tools.is_for_the_reader(call := self._tool_call(params)):
            yield from _in_background()
        result = yield from self._tools.answer(call)
        if key not in self._in_hand:
            return _NOTHING
        self._in_hand.discard(key)
        return result and _response(key, result)

    def _outgoing(self, message: Any) -> Any:
        """A message as the server is to get it. What its reply will need is noted."""
        if not _has_method(message):
            return message
        method, params, key = message["method"], as_object(message.get("params")), _id(message)
        if method == "notifications/cancelled":
            self._forget_later(cancelled := _cancelled_id(params))
            if (request := self._pending.get(cancelled)) and request.trace:
                request.trace.end("cancelled")
        is_call, name = method == "tools/call", str(params.get("name"))
        onward, meta, trace = params, as_object(params.get("_meta")), None
        if is_call and key is not None and self._tools.toolbox.runner(name).is_traced:
            trace = CallTrace(name, relayed=meta)
            if carrier := trace.carrier():  # which names the proxy's span as the parent of the server's
                onward = params | {"_meta": meta | carrier}
        if key is not None and method.startswith(_FOLLOWED):
            self._pending[key] = _Request(method, params, trace)
        if is_call and WANT in as_object(params.get("arguments")):
            onward = with_value(onward, "arguments", self._tool_call(params).arguments)
        return message if onward is params else message | {"params": onward}

    def _of_call(self, message: Json, params: Json, trace: CallTrace | None) -> Waiting[Json]:
        code = as_object(message.get("error")).get("code")
        try:
            return (yield from self._outcomes.of_call(message, self._tool_call(params)._replace(trace=trace)))
        finally:
            if trace:
                trace.end(None if message.get("result") is not None else str(code) if type(code) is int else "_OTHER")

    def _tool_call(self, params: Json) -> ToolCall:
        return self._tools.call_of(str(params.get("name")), as_object(params.get("arguments")))

    def _forget_later(self, key: object) -> None:
        """A cancelled call may never be answered, or its result may be on its way already."""
        self._cancelled.append(key)
        if len(self._cancelled) > _REMEMBERED:
            self._pending.pop(self._cancelled.popleft(), None)

    def _incoming(self, message: Any) -> Waiting[Any]:
        if not isinstance(message, dict):
            return message
        if _has_method(message):  # the server's own requests have ids of their own
            if message["method"] == "notifications/tools/list_changed":
                self._has_asked_for_tools = False
            if message["method"] in _SENT_UNASKED:
                return self._redacted(message, "params")
            if not message["method"].startswith("notifications/tasks"):
                return message
            state = self._redacted(message.get("params"), *_WHILE_WORKING)
            return with_value(message, "params", (yield from self._outcomes.of_state(state)))
        if (request := self._request_for(_id(message))) is None:
            return message
        method, params, trace = request
        message = with_value(message, "result", result := self._redacted(message.get("result"), *_WHILE_WORKING))
        self._tools.note_server(as_object(result))
        if method == _OWN_LISTING:
            self._note_own_listing(as_object(result), params)
            return _NOTHING
        if method == "tools/list":
            return with_value(message, "result", self._listing(as_object(result), params))
        if method == "tools/call":
            return (yield from self._of_call(message, params, trace))
        if method in _FOR_THE_MODEL:
            return self._redacted(message, "result", "error")
        if method == "tasks/result":
            return (yield from self._outcomes.of_task(message, params.get("taskId")))
        return with_value(message, "result", (yield from self._outcomes.of_state(result)))

    def _redacted(self, holder: Any, *keys: str) -> Any:
        """With the parts under these keys redacted, which belong to no tool's result."""
        if (redaction := self._tools.toolbox.redaction("")) is None:
            return holder
        shown = {key: redacted_part(holder[key], redaction) for key in keys if key in as_object(holder)}
        return holder | shown if redaction.denied or redaction.masked else holder

    def _request_for(self, key: object) -> _Request | None:
        """The request that a reply answers. Some servers echo 5 as "5", and some clients take that for the same."""
        if key is None or key in self._pending:
            return self._pending.pop(key, None)
        for asked, request in self._pending.copy().items():
            if _as_number(asked) == _as_number(key):
                self._forget_later(asked)  # not now, since a stricter client goes on waiting for its own id
                return request
        return None

    def _listing(self, result: Json, params: Json) -> Json | None:
        tools = result.get("tools")
        if not isinstance(tools, list) or not all(isinstance(as_object(tool).get("name"), str) for tool in tools):
            return None
        return result | {"tools": self._tools.listing(tools, is_first_page=params.get("cursor") is None)}

    def _unreadable(self, line: bytes) -> None:
        """JSON too deep to read cannot be matched to its call, so it may be any that a whitelist guards."""
        guarded = {}
        for key, (method, params, _) in self._pending.copy().items():
            task = self._outcomes.tasks.get(str(params.get("taskId")))
            call = self._tool_call(params) if method == "tools/call" else task
            if call and self._tools.toolbox.guards(call.name):
                guarded[key] = call
        for key, call in guarded.items():
            self._forget_later(key)
            self._outputs.client(as_line(_response(key, complete(unreadable_reply(self._tools.toolbox, call)))))
        if not guarded and not self._tools.toolbox.withholds:
            self._outputs.client(line)


class _Gate:
    """While it is closed, work waits, and keeps its order."""

    def __init__(self) -> None:
        self.is_closed = False
        self._waiting: list[Callable[[], None]] = []
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def run(self, work: Callable[[], None]) -> None:
        with self._lock:
            if self.is_closed:
                self._waiting.append(work)
            else:
                work()

    def close(self, seconds: float) -> None:
        """It opens by itself after `seconds`."""
        with self._lock:
            if not self.is_closed:
                self.is_closed, self._timer = True, threading.Timer(seconds, self.open)
                self._timer.daemon = True
                self._timer.start()

    def open(self) -> None:
        with self._lock:
            self.is_closed, waiting, self._waiting = False, self._waiting, []
            for work in waiting:
                work()
            if self._timer:
                self._timer.cancel()

    def join(self) -> None:
        if self._timer:
            self._timer.join()


class _Scheduler:
    """Runs work at once, and moves it to a thread only when it has to wait. So small messages keep their order."""

    def __init__(self) -> None:
        self._threads: set[threading.Thread] = set()
        self._lock = threading.Lock()

    def run(self, work: Waiting[None]) -> None:
        wait = next(work, None)
        try:
            while wait and not wait.may_block:
                wait = work.send(wait.outcome())
        except StopIteration:
            return
        if wait:
            self._start(lambda: complete(work, wait))

    def join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self._lock:
            threads = self._threads.copy()
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _start(self, rest: Callable[[], None]) -> None:
        def finish() -> None:
            try:
                rest()
            except OSError:
                return  # the client has left
            except Exception as error:
                log_bug(error, "the proxy")
            finally:
                self._threads.discard(thread)

        # A daemon, since the proxy must be able to exit while a store hangs.
        thread = threading.Thread(target=copy_context().run, args=(finish,), daemon=True)
        with self._lock:
            self._threads.add(thread)
            thread.start()


def _in_background() -> Waiting[None]:
    """Moves the rest of the work to the background."""
    yield Wait(lambda: None, ())


def parse_line(line: bytes) -> Any:
    # As leniently as any peer would read it, so that no reply slips by unrecognised.
    return parse_json(line.decode("utf-8-sig", errors="replace"))


def as_line(message: Any) -> bytes:
    return dump_json(message).encode() + b"\n"


def _id(message: Any) -> object:
    key = as_object(message).get("id")
    return key if isinstance(key, int | str | Decimal) else None


def _cancelled_id(params: Json) -> object:
    return _id({"id": params.get("requestId")})


def _as_number(key: object) -> object:
    try:
        return Decimal(str(key)).normalize()
    except ArithmeticError:
        return key


def _has_method(message: Any) -> bool:
    return isinstance(as_object(message).get("method"), str)


def _response(key: object, result: Json) -> Json:
    return {"jsonrpc": "2.0", "id": key, "result": result | _COMPLETE}


def _same(before: list[Any], after: list[Any]) -> bool:
    return len(before) == len(after) and all(map(operator.is_, before, after))
