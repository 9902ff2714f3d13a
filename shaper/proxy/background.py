"""Work on one message that must not hold up the messages behind it."""

import threading
import time
from collections.abc import Callable
from contextvars import copy_context

from shaper.failures.exceptions import log_exception
from shaper.pipeline.waiting import Wait, Waiting, complete


class Background:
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
            except Exception as error:
                log_exception(error, "the proxy")
            finally:
                self._threads.discard(thread)

        # A daemon, since the proxy must be able to exit while a store hangs.
        thread = threading.Thread(target=copy_context().run, args=(finish,), daemon=True)
        with self._lock:
            self._threads.add(thread)
            thread.start()


def step_aside() -> Waiting[None]:
    """Moves the rest of the work to the background."""
    yield Wait(lambda: None, ())
