"""An OpenAI-compatible chat endpoint."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from shaper.failures.http import wait_from
from shaper.redaction.redactor import Redactor
from shaper.values.inline import escape
from shaper.values.plain import dump_json

Json = dict[str, Any]

_DEFAULTS = {"temperature": 0, "max_tokens": 256}
# Servers share no code for an overflow, only a few ways of saying it.
_OVERFLOW = re.compile(
    r"context[ _-](?:length|size|window)|(?:prompt|input) is too long|too many (?:input )?tokens"
    r"|maximum (?:model length|number of tokens)",
    re.IGNORECASE,
)
# Graded, such a reply would count against the form of the response, which the model never got to answer from.
_CUT_OFF = {
    "length": "reached its token limit before any answer, as a reasoning model does: raise max_tokens with --option",
    "content_filter": "withheld its answer: finish_reason is content_filter",
}
_ATTEMPTS = 4
_LONGEST_WAIT = 300  # seconds; a run that is asked to wait longer ends, and can be resumed


class EndpointError(Exception):
    """The endpoint gave no reply. The message holds no credentials."""


@dataclass(frozen=True)
class FunctionCall:
    id: str
    name: str
    arguments: str
    """JSON, if the model wrote it well."""


@dataclass(frozen=True)
class Turn:
    """What the model said to one request. The counts are the endpoint's, where it gives them."""

    text: str
    calls: tuple[FunctionCall, ...] = ()
    prompt_tokens: int | None = None
    tokens: int | None = None
    """Of the prompt and the reply."""


@dataclass
class Endpoint:
    url: str
    """The base, such as http://localhost:8000/v1."""
    model: str
    key: str = field(default="", repr=False)
    options: Mapping[str, Any] = field(default_factory=dict)
    """More keys for each request. None takes a default out."""
    timeout: float = 1800  # a model on a CPU takes minutes to read a long response
    first_wait: float = 1

    def request(self, messages: Sequence[Json], tools: Sequence[Json] = ()) -> Json:
        options = {name: value for name, value in {**_DEFAULTS, **self.options}.items() if value is not None}
        return {"model": self.model, "messages": messages, **({"tools": tools} if tools else {}), **options}

    def ask(self, client: httpx2.Client, request: Json) -> Turn | None:
        """None where the prompt does not fit in the model's context."""
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=self._wait,
            reraise=True,
        )
        try:
            return retrying(self._post, client, request)
        except httpx2.HTTPStatusError as error:
            raise self._error(f"answered {error.response.status_code}: {error.response.text}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise self._error(f"could not be reached: {type(error).__name__}: {error}") from None

    def _wait(self, state: RetryCallState) -> float:
        """As long as the endpoint asks, or else longer with each try."""
        error = state.outcome.exception() if state.outcome else None
        return max(_wait_asked(error), wait_exponential(self.first_wait)(state))

    def _post(self, client: httpx2.Client, request: Json) -> Turn | None:
        base = httpx2.URL(self.url)
        response = client.post(
            base.copy_with(path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"),
            json=request,
            headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
            timeout=self.timeout,
        )
        if response.is_error and response.status_code != 429 and _OVERFLOW.search(response.text):
            return None
        response.raise_for_status()
        try:
            body = response.json()
            choice = body["choices"][0]
            text = (choice["message"].get("content") or "").strip()
            calls = tuple(map(_tool_call, choice["message"].get("tool_calls") or ()))
            if not (text or calls) and choice.get("finish_reason") in _CUT_OFF:
                raise self._error(_CUT_OFF[choice["finish_reason"]])
            usage = body.get("usage") or {}
            prompt = usage.get("prompt_tokens")
            return Turn(text, calls, prompt, prompt and prompt + (usage.get("completion_tokens") or 0))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._error(f"sent no chat completion: {response.text}") from None

    def _error(self, what: str) -> EndpointError:
        return EndpointError(escape(Redactor((self.key,)).message(f"the endpoint {what}")[:400]))


def _tool_call(sent: Json) -> FunctionCall:
    """Some servers send the arguments as an object, not as its text."""
    name, arguments = sent["function"]["name"], sent["function"].get("arguments")
    return FunctionCall(sent.get("id") or name, name, arguments if isinstance(arguments, str) else dump_json(arguments))


def _wait_asked(error: BaseException | None) -> float:
    return (wait_from(error.response.headers, None) if isinstance(error, httpx2.HTTPStatusError) else None) or 0


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        is_passing = error.response.status_code == 429 or error.response.is_server_error
        return is_passing and _wait_asked(error) <= _LONGEST_WAIT
    return isinstance(error, httpx2.NetworkError | httpx2.RemoteProtocolError)
