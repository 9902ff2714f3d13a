"""The server's process, and the relay between its standard streams and this process's."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Protocol

from shaper.proxy.relay import Outputs, Relay, Send
from shaper.proxy.results import SampleFolder
from shaper.proxy.tools import ServerTools

_SECONDS_TO_EXIT = 5
_SECONDS_TO_TERMINATE = 1
_SECONDS_TO_DRAIN = 10
# Leads the server's process group and kills it once its own stdin closes, as it does even if the proxy is killed.
_WARDEN = ("/bin/sh", "-c", "trap '' TERM; read _; kill -KILL 0")


class Upstream(Protocol):
    """The server behind the proxy. Each method is called on a thread of its own, and may block."""

    def write(self, lines: Iterable[bytes]) -> None:
        """Sends each line, and then says that no more will come."""

    def read(self) -> Iterable[bytes]: ...

    def wait(self) -> object:
        """Returns once the server has ended."""

    def stop(self) -> int:
        """Ends whatever still runs. Returns the exit status."""


def run_proxy(server: Upstream, tools: ServerTools, samples: SampleFolder | None = None) -> int:
    """Relays until the server exits, the client leaves or a signal arrives. Returns the server's exit status."""
    # Each event is the number of seconds that the server then has to exit by itself.
    events: SimpleQueue[float] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: events.put(0))
    # Through a queue, so that the end of the input is noticed even if the server has stopped reading.
    outgoing: SimpleQueue[bytes] = SimpleQueue()
    relay = Relay(tools, Outputs(_sender(sys.stdout), outgoing.put, _sender(sys.stderr)), samples)

    def requests() -> None:
        for line in _own(sys.stdin, "rb"):
            relay.from_client(line)

    def end_of_requests() -> None:
        reading.join()
        relay.finish(_SECONDS_TO_DRAIN)
        outgoing.put(b"")

    def replies() -> None:
        for line in server.read():
            relay.from_server(line)

    def start(work: Callable[[], object], grace: float) -> threading.Thread:
        def run() -> None:
            try:
                with suppress(OSError):  # a closed pipe, which is EPIPE on POSIX and EINVAL on Windows
                    work()
            finally:
                events.put(grace)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    reading = start(requests, _SECONDS_TO_EXIT)
    start(end_of_requests, _SECONDS_TO_EXIT)
    start(lambda: server.write(iter(outgoing.get, b"")), _SECONDS_TO_EXIT)
    start(server.wait, 0)
    last_replies = start(replies, _SECONDS_TO_EXIT)
    deadline = events.get() + time.monotonic()
    with suppress(Empty):
        while (left := deadline - time.monotonic()) > 0:
            deadline = min(deadline, events.get(timeout=left) + time.monotonic())
    status = server.stop()
    last_replies.join(_SECONDS_TO_DRAIN)
    relay.finish(_SECONDS_TO_DRAIN)
    return status


def _own(stream: IO[str], mode: str) -> IO[bytes]:
    """Python aborts at exit if a daemon thread is blocked inside one of the standard streams' own buffers."""
    return open(stream.fileno(), mode, buffering=1 << 16, closefd=False)


def _sender(standard: IO[str]) -> Send:
    stream, lock = _own(standard, "wb"), threading.Lock()

    def send(line: bytes) -> None:
        with lock:
            stream.write(line)
            stream.flush()

    return send


class ServerProcess:
    """A launcher such as npx runs the real server as its grandchild, so the whole tree is stopped together."""

    def __init__(self, command: Sequence[str]) -> None:
        if (program := shutil.which(os.path.expanduser(command[0]))) is None:
            raise FileNotFoundError(f"{command[0]}: command not found")
        group = None
        line: str | list[str] = [program, *command[1:]]
        if sys.platform != "win32":
            self._warden = subprocess.Popen(_WARDEN, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
            group = self._warden.pid
        elif program.lower().endswith((".bat", ".cmd")):
            line = batch_command_line(os.environ["COMSPEC"], line)
        self._process = subprocess.Popen(
            line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1 << 16, process_group=group
        )

    def write(self, lines: Iterable[bytes]) -> None:
        assert self._process.stdin
        with self._process.stdin as stream:
            for line in lines:
                stream.write(line)
                stream.flush()

    def read(self) -> Iterable[bytes]:
        assert self._process.stdout
        return self._process.stdout

    def wait(self) -> int:
        return self._process.wait()

    def stop(self) -> int:
        """The status is as a shell would give it."""
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._process.pid)], capture_output=True, check=False)
        else:
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(self._warden.pid, signal.SIGTERM)
                self._process.wait(_SECONDS_TO_TERMINATE)
            self._warden.communicate()
            self._process.kill()  # in case it has left the group
        status = self._process.wait()
        return status if status >= 0 else 128 - status


def batch_command_line(shell: str, command: Sequence[str]) -> str:
    """Windows runs a script such as npx.cmd through cmd.exe, whose rules for arguments Python does not apply."""
    if any("\n" in argument or "\r" in argument for argument in command):
        raise OSError(f"{command[0]}: Windows cannot pass a line break to a batch file")
    # /v:off keeps ! as it is, /e:on allows the expansion that guards %, and /s takes off only the outer quotes.
    return f'"{shell}" /d /s /e:on /v:off /c "{" ".join(map(_batch_argument, command))}"'


def _batch_argument(argument: str) -> str:
    # Within quotes & | < > ^ are text. A quote is doubled, as are the backslashes before any quote.
    text = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", argument)
    # No escape stops %NAME% from expanding there. An empty slice of a variable after each % does.
    return '"' + text.replace("%", "%%cd:~,%") + '"'
