"""Exceptions: which are a framework's own business, and what the rest mean."""

import logging
import traceback
from collections.abc import Iterator
from typing import Any

from shaper.errors import CallStopped, Phrase, ToolError
from shaper.failures.failure import Failure, failure_for
from shaper.redaction.redactor import NO_SECRETS, Redactor
from shaper.values.plain import SCALARS, LazyList, shallow
from shaper.wording.words import Words

logger = logging.getLogger("shaper")

# By package and class name, so that no framework is imported to recognise it.
_CONTROL_FLOW = {
    "langgraph": {"GraphBubbleUp"},
    "langchain_core": {"ToolException"},
    "pydantic_ai": {"ModelRetry", "ToolFailed", "ApprovalRequired", "CallDeferred"}
    | {"SkipToolExecution", "SkipToolValidation", "AgentRunError"},
    "agents": {"AgentsException"},
    "mcp": {"MCPError", "ToolError"},
    "fastmcp": {"ToolError"},
    "anthropic": {"ToolError"},
    "concurrent": {"CancelledError"},
}
_FRAMEWORK_RESULTS = {
    "mcp_types": {"InputRequiredResult", "CallToolResult", "ImageContent", "AudioContent", "EmbeddedResource"},
    "mcp": {"Image", "Audio"},
    "fastmcp": {"ToolResult", "Image", "Audio", "File"},
    "langchain_core": {"ToolMessage"},
    "langgraph": {"Command"},
    "pydantic_ai": {"ToolReturn", "BinaryContent", "FileUrl"},
    "agents": {"ToolOutputText", "ToolOutputImage", "ToolOutputFileContent"},
}
_NEVER_CONNECTED = {
    *("ConnectError", "ConnectTimeout", "PoolTimeout", "ConnectionRefusedError", "gaierror"),
    "SSLCertVerificationError",
}
_BROKEN_TLS = {"SSLEOFError", "SSLZeroReturnError", "SSLSyscallError", "SSLWantReadError", "SSLWantWriteError"}
_TIMEOUTS = {"TimeoutError", "TimeoutException", "Timeout", "ReadTimeoutError"}
_BROKEN_CONNECTIONS = {"ConnectionError", "TransportError", "ChunkedEncodingError", "IncompleteRead", "URLError"}
_BY_CLASS = {
    "undecodable": {"JSONDecodeError", "UnicodeDecodeError", "DecodingError", "ContentDecodingError", "ExpatError"},
    "forbidden": {"PermissionError"},
    "not_found": {"FileNotFoundError"},
    "bad_arguments": {"ValueError"},
}
_MISTAKES = (AttributeError, TypeError, LookupError, NameError, AssertionError, ArithmeticError)


class NotCarriedOut(Exception):
    """Stands in for the reply to a request that surely had no effect, as when its sign-in failed."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def _is_among(kind: type, classes: dict[str, set[str]]) -> bool:
    return any(base.__name__ in classes.get(base.__module__.partition(".")[0], ()) for base in kind.__mro__)


def is_control_flow(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_control_flow, error.exceptions))
    return not isinstance(error, Exception) or _is_among(type(error), _CONTROL_FLOW)


def is_framework_result(value: Any) -> bool:
    return _is_among(type(value), _FRAMEWORK_RESULTS)


def is_from_data(error: Exception, body: Any) -> bool:
    """Whether an exception met while shaping came from the body's own code: a generator, a cursor or a property."""
    if is_control_flow(error):
        return True
    if not _may_raise(body):
        return False
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    # A cursor written in C has no frame of its own, but it raises its own classes.
    return not (frame.f_globals.get("__name__", "").startswith("shaper.") and isinstance(error, _MISTAKES))


def _may_raise(value: Any) -> bool:
    """Whether data raises when it is read, or has an iterator, which cannot be read again to find out."""
    try:
        value = shallow(value)
        if type(value) in (dict, list, LazyList):
            return any(map(_may_raise, value.values() if type(value) is dict else value))
    except Exception:
        return True
    return type(value) not in SCALARS


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _names(error: BaseException) -> set[str]:
    return {base.__name__ for base in type(error).__mro__}


def never_connected(error: BaseException) -> bool:
    """Whether the request cannot have reached the source, so that even a write is safe to repeat."""
    if isinstance(error, CallStopped):
        return error.reason == "credentials"  # which are read before anything is sent
    # requests wraps a refused connection in the same class as a broken one; the chain tells them apart.
    return isinstance(error, NotCarriedOut) or any(_names(cause) & _NEVER_CONNECTED for cause in _chain(error))


def failure_from(error: Exception, words: Words) -> Failure:
    """What an exception means, going by its class."""
    if isinstance(error, CallStopped):
        return failure_for(error.reason, words.say(Phrase(error.phrase, **error.values)).strip())
    if isinstance(error, NotCarriedOut):
        return error.failure
    if isinstance(error, ToolError):
        reason = {"fix": "bad_arguments", "later": "unavailable"}.get(error.retry, "tool_error")
        return failure_for(
            reason, error.why, retry=error.retry, wait=error.wait, next_step=error.next_step, matches=error.matches
        )
    names = _names(error)
    name = type(error).__name__
    if names & _TIMEOUTS:
        return failure_for("timeout", name)
    if refusal := _tls_refusal(error):
        return failure_for("tls", message_of(refusal))
    if names & (_BROKEN_CONNECTIONS | _NEVER_CONNECTED):
        # The outermost message repeats the URL inside layers of reprs; the innermost says what happened.
        return failure_for(
            "connection", f"{name}: {message_of(list(_chain(error))[-1]) or message_of(error)}".rstrip(": ")
        )
    if "ValidationError" in names and hasattr(error, "errors"):  # pydantic's message would echo the input
        details = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
        return failure_for("tool_error", name, details=details)
    reason = next((reason for reason, classes in _BY_CLASS.items() if names & classes), "tool_error")
    return failure_for(reason, f"{name}: {message_of(error)}".rstrip(": "))


def _tls_refusal(error: BaseException) -> BaseException | None:
    """The cause, where one side turned the other's certificate or protocol down, as it will the next time."""
    causes = (cause for cause in _chain(error) if _is_among(type(cause), {"ssl": {"SSLError"}}))
    return next((cause for cause in causes if _names(cause).isdisjoint(_BROKEN_TLS)), None)


def message_of(error: BaseException) -> str:
    try:
        # Later lines are SQL, parameters or a remote traceback.
        return str(error).strip().partition("\n")[0]
    except Exception:
        return ""


def log_exception(error: BaseException, source: str, redactor: Redactor = NO_SECRETS) -> None:
    """Logs an exception of the user's code, or of what it calls."""
    logger.error("%s failed:\n%s", source, _traceback(error, redactor))


def log_bug(error: BaseException, source: str, redactor: Redactor = NO_SECRETS) -> None:
    """Logs an exception that is shaper's own fault."""
    logger.error("A bug in shaper, met by %s:\n%s", source, _traceback(error, redactor))


def _traceback(error: BaseException, redactor: Redactor) -> str:
    # As text, not exc_info: a handler would print the exception's own message, credentials and all.
    return redactor.message("".join(traceback.format_exception(error)))
