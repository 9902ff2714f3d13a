"""Work that may have to wait, as for a store, written once for sync and async callers.

Such work is a generator that yields each `Wait`. `complete` runs it on this thread, and `complete_async` runs it
without holding up the event loop. Only the waits leave the caller's thread, so the user's own code never does.
"""

import inspect
from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Wait(NamedTuple):
    """A call that may block or give an awaitable. It is answered with its value, or with its exception."""

    function: Callable[..., Any]
    args: tuple[Any, ...]

    @property
    def may_block(self) -> bool:
        return not hasattr(self.function, "never_blocks")

    def outcome(self) -> Any:
        value = self._called()
        if not inspect.isawaitable(value):
            return value
        if inspect.iscoroutine(value):
            value.close()
        return TypeError("the store is async, so only an async tool can use it")

    async def outcome_async(self) -> Any:
        import anyio  # here, so that `import shaper` does not load it

        if inspect.iscoroutinefunction(self.function) or not self.may_block:
            value = self._called()
        else:
            # A limiter of its own, so that a store that hangs cannot use up the threads of the host's sync tools.
            value = await anyio.to_thread.run_sync(
                self._called, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
            )
        try:
            return await value if inspect.isawaitable(value) else value
        except Exception as error:
            return error

    def _called(self) -> Any:
        try:
            return self.function(*self.args)
        except Exception as error:
            return error


Waiting = Generator[Wait, Any, T]


def never_blocks(function: T) -> T:
    """Marks a function that is quicker than handing it to a thread would be."""
    vars(function)["never_blocks"] = True
    return function


def wait_for(function: Callable[..., Any], *args: Any) -> Waiting[Any]:
    """`yield from wait_for(store.get, key)` returns or raises as `store.get(key)` does."""
    outcome = yield Wait(function, args)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def complete(work: Waiting[T], wait: Wait | None = None) -> T:
    """`wait` is where the work stands, if it has begun."""
    try:
        wait = wait or next(work)
        while True:
            wait = work.send(wait.outcome())
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]


async def complete_async(work: Waiting[T]) -> T:
    try:
        wait = next(work)
        while True:
            wait = work.send(await wait.outcome_async())
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
