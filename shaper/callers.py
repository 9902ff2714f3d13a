"""Who is calling. Whatever is remembered between calls is kept under its caller."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from hashlib import sha256
from typing import NamedTuple, TypeVar
from uuid import UUID

T = TypeVar("T")

# How a template names the caller's values.
CALLER, CALLER_ID, CALLER_HEADER = "caller.", "caller.id", "caller.headers."


class Caller(NamedTuple):
    id: str | None  # None where nobody has signed in
    headers: Mapping[str, str]  # by their names in lower case


NOBODY = Caller(None, {})
current_caller: ContextVar[Caller] = ContextVar("caller", default=NOBODY)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[T]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def calling_as(who: Caller) -> AbstractContextManager[object]:
    return setting(current_caller, who)


def caller(id: str | int | UUID, headers: Mapping[str, str] | None = None) -> AbstractContextManager[object]:
    """Makes the calls inside one user's. Their handles, confirmation codes and sign-ins are no use to another.

    A request's template sends the id as `${caller.id}`, and one of `headers` as `${caller.headers.NAME}`.

        with shaper.caller(user.id, headers={"X-Erp-Key": user.erp_key}):
            agent.run(question)
    """
    if not isinstance(id, str | int | UUID) or not str(id).strip():  # or all who lack an id would be one caller
        raise ValueError(f"a caller's id is a text, a number or a UUID, not {id!r}")
    return calling_as(Caller(str(id), {name.lower(): value for name, value in (headers or {}).items()}))


def caller_id() -> str | None:
    return current_caller.get().id


def callers_key(key: str) -> str:
    """The key in a store for the current caller. To any other, what is kept there does not exist."""
    who = caller_id()
    return key if who is None else f"{key}@{sha256(who.encode(errors='surrogatepass')).hexdigest()[:32]}"
