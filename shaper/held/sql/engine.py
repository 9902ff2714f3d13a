"""DuckDB in child processes, which are killed when a query takes too long or too much memory.

DuckDB's own settings bound neither: `repeat('x', 2000000000)` takes 4 GB under any `memory_limit`.
"""

import atexit
import importlib.util
import os
import pickle
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shaper.errors import CallStopped
from shaper.values.exact_json import parse_json

MOST_SECONDS = 5
MOST_MEGABYTES = 1024
_MOST_IDLE_MEGABYTES = 400  # a process keeps what a large query took, so past this it makes way for a new one
_MOST_AT_ONCE, _MOST_IDLE = 4, 2
_SECONDS_BETWEEN_CHECKS = 0.02


class QueryRefused(Exception):
    """The engine found a mistake in a query. Its text is the engine's message."""


class Engine:
    """One child process, used by one thread at a time."""

    def __init__(self) -> None:
        library = importlib.util.find_spec("duckdb")
        if not (library and library.origin):
            raise CallStopped("tool_error", "sql_no_engine")
        # A program of its own: multiprocessing would either copy the host's memory or import its __main__.
        program, library_folder = Path(__file__).with_name("worker.py"), Path(library.origin).parent.parent
        self._process = subprocess.Popen(
            [_python(), "-P", "-S", program, library_folder],
            cwd=library_folder,  # the host's own may have been deleted
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # a Ctrl-C that the host survives must not end it
        )
        import psutil  # while the child starts, and so that `import shaper` does not load it

        self._usage, self._gone = psutil.Process(self._process.pid), psutil.Error
        self.seconds_left = 0.0
        self._is_busy = False
        self._why_killed: CallStopped | None = None

    def ask(self, function: str, *arguments: object) -> Any:
        """Calls a function of worker.py, within the limits."""
        assert self._process.stdin and self._process.stdout
        answered, reply = threading.Event(), b""
        self._is_busy, deadline = True, time.monotonic() + self.seconds_left
        threading.Thread(target=self._watch, args=(answered, deadline), daemon=True).start()
        try:
            with suppress(OSError):  # it has died
                pickle.dump((function, arguments), self._process.stdin)
                self._process.stdin.flush()
                reply = self._process.stdout.readline()
        finally:
            answered.set()
            self.seconds_left = deadline - time.monotonic()
        if not reply.endswith(b"\n"):
            raise self._why_killed or CallStopped("tool_error", "sql_engine_ended")
        self._is_busy = False
        answer = parse_json(reply)
        if "too_large" in answer:
            raise _too_large()
        if "refused" in answer:
            raise QueryRefused(answer["refused"])
        return answer

    def is_reusable(self) -> bool:
        is_ready = not (self._is_busy or self._why_killed) and self._process.poll() is None
        return is_ready and self._megabytes() < _MOST_IDLE_MEGABYTES

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self.disown()

    def disown(self) -> None:
        """Lets go of the pipes, and writes nothing that another thread had left in their buffers."""
        for pipe in (self._process.stdin, self._process.stdout):
            pipe.raw.close()  # type: ignore[union-attr]
        self._process.poll()  # in a fork, this finds that the process is not its child

    def _watch(self, answered: threading.Event, deadline: float) -> None:
        while not answered.wait(_SECONDS_BETWEEN_CHECKS):
            if self._megabytes() > MOST_MEGABYTES:
                self._why_killed = _too_large()
            elif time.monotonic() > deadline:
                self._why_killed = CallStopped("bad_arguments", "sql_too_slow", seconds=MOST_SECONDS)
            if self._why_killed:
                self._process.kill()
                return

    def _megabytes(self) -> int:
        # On Windows a virtual environment's python is a launcher, whose own child does the work.
        with suppress(self._gone):
            processes = [self._usage, *(self._usage.children() if sys.platform == "win32" else ())]
            return sum(process.memory_info().rss for process in processes) >> 20
        return 0


def _python() -> str:
    """In a host that embeds Python, as uWSGI does, `sys.executable` is the host's own program."""
    if Path(sys.executable or "").name.lower().startswith(("python", "pypy")):
        return sys.executable
    version = sysconfig.get_config_var("LDVERSION")
    return str(Path(sys.base_exec_prefix, f"bin/python{version}" if version else "python.exe"))


def _too_large() -> CallStopped:
    return CallStopped("bad_arguments", "sql_too_large")


class _Pool:
    """The engines of this process. There are several, so that a slow query does not hold up another."""

    def __init__(self) -> None:
        self._all: set[Engine] = set()
        self._idle: list[Engine] = []
        self._places = threading.Semaphore(_MOST_AT_ONCE)

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        with self._places:
            engine = self._take()
            engine.seconds_left = MOST_SECONDS  # for all the tries of one query
            try:
                yield engine
            finally:
                if len(self._idle) < _MOST_IDLE and engine.is_reusable():
                    self._idle.append(engine)
                else:
                    self._close(engine)

    def close(self) -> None:
        self._idle.clear()
        for engine in list(self._all):
            self._close(engine)

    def forget(self) -> None:
        """Leaves the engines to the parent of a fork. Sharing one would mix their answers, and keep it alive."""
        for engine in self._all:
            engine.disown()
        self._all, self._idle, self._places = set(), [], threading.Semaphore(_MOST_AT_ONCE)

    def _take(self) -> Engine:
        with suppress(IndexError):
            while not (engine := self._idle.pop()).is_reusable():
                self._close(engine)
            return engine
        self._all.add(engine := Engine())
        return engine

    def _close(self, engine: Engine) -> None:
        self._all.discard(engine)
        engine.close()


POOL = _Pool()
atexit.register(POOL.close)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=POOL.forget)
