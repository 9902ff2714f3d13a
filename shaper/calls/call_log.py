"""The opt-in log of calls. It holds names and counts, never arguments or data."""

import atexit
import os
import queue
import threading
import time
from functools import cache, partial
from typing import Any

import orjson

from shaper.callers import caller_id
from shaper.calls.telemetry import CallTrace
from shaper.failures.exceptions import log_exception
from shaper.pipeline.result import Result
from shaper.tokens import estimates_savings

FORMAT_VERSION = 1
# Each result that waits to be counted keeps its response in memory. Past this many, calls go uncounted.
_WAITING_RESULTS = 200


class CallLog:
    def __init__(self, path: str) -> None:
        self.estimates = False
        """Whether tokens are estimated, to save the vocabulary's memory. Set it before the first tool is made."""
        # Opened now, so that a wrong path is the developer's error and not a lost log.
        self._file = open(path, "ab", buffering=0)  # noqa: SIM115
        self.server: str | None = None  # the MCP server that this process stands before, once it has named itself
        self._start()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start)
        atexit.register(self.flush)
        # A forked worker of multiprocessing leaves without running atexit, but runs that module's finalizers.
        from multiprocessing import util

        finalize = partial(util.Finalize, None, self.flush, exitpriority=0)
        util.register_after_fork(self, lambda _: finalize())
        finalize()

    def add(
        self,
        tool: str,
        profile: str | None,
        has_fields: bool,
        result: Result,
        trace: CallTrace | None,
        *,
        passed: bool = False,
        read_of: str | None = None,
    ) -> None:
        """`read_of` is for a call of the reader: the tool whose result it read, and never the handle."""
        entry = {
            "v": FORMAT_VERSION,
            "time": round(time.time(), 3),
            "tool": tool,
            "profile": profile,
            "automatic": not has_fields,
            "status": result.status,
            "cut": result.cut,
            "shown": result.shown,
            "received": result.received,
            "layer": result.failure.layer if result.failure else None,
        }
        known: dict[str, Any] = {"passed": passed, "read_of": read_of, "server": self.server, "caller": caller_id()}
        if trace:
            known |= {"seconds": round(trace.seconds, 6), "http_status": trace.http_status, "outcome": trace.outcome}
        entry |= {key: value for key, value in known.items() if value}
        self._queue.put((entry, result if self._room.acquire(blocking=False) else None))

    def flush(self) -> None:
        """Waits until every call so far is in the file."""
        self._queue.join()

    def _start(self) -> None:
        self._queue: queue.Queue[tuple[dict[str, Any], Result | None]] = queue.Queue()
        self._room = threading.Semaphore(_WAITING_RESULTS)
        threading.Thread(target=self._drain, name="shaper-log", daemon=True).start()

    def _drain(self) -> None:
        while True:
            try:
                self._write(*self._queue.get())
            except Exception as error:
                log_exception(error, "the call log")
            finally:
                self._queue.task_done()

    def _write(self, entry: dict[str, Any], result: Result | None) -> None:
        try:
            if result is not None:
                self._room.release()
                estimates_savings.set(self.estimates)
                entry |= {key: getattr(result.savings, key) for key in ("before", "after", "exact", "tokenizer")}
        finally:
            # One write to a file opened for appending: lines from several processes do not interleave.
            self._file.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))


_log_at = cache(CallLog)


def log_at(path: str | os.PathLike[str]) -> CallLog:
    """The one log of a file, however its path is written."""
    return _log_at(os.path.abspath(os.path.expanduser(path)))
