"""The server's process, and the relay between its standard streams and this process's."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO

from shaper.proxy.relay import Outputs, Relay, Send
from shaper.proxy.results import SampleFolder
from shaper.proxy.tools import ServerTools

_SECONDS_TO_TERMINATE = 1
# Leads the server's process group and kills it once its own stdin closes, as it does even if the proxy is killed.
_WARDEN = ("/bin/sh", "-c", "trap '' TERM; read _; kill -KILL 0")


class ServerProcess:
    """A launcher such as npx runs the real server as its grandchild, so the whole tree is stopped together."""

    def __init__(self, command: Sequence[str]) -> None:
        if (program := shutil.which(command[0])) is None:
            raise FileNotFoundError(f"{command[0]}: command not found")
        group = None
        if sys.platform != "win32":
            self._warden = subprocess.Popen(_WARDEN, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
            group = self._warden.pid
        self.process = subprocess.Popen(
            [program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1 << 16, process_group=group
        )
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout

    def stop(self) -> int:
        """Outputs whatever still runs. Returns the server's exit status as a shell would give it."""
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(self.process.pid)], capture_output=True, check=False)
        else:
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(self._warden.pid, signal.SIGTERM)
                self.process.wait(_SECONDS_TO_TERMINATE)
            self._warden.communicate()
            self.process.kill()  # in case it has left the group
        status = self.process.wait()
        return status if status >= 0 else 128 - status


_SECONDS_TO_EXIT = 5
_SECONDS_TO_DRAIN = 10


def run_proxy(command: Sequence[str], tools: ServerTools, samples: SampleFolder | None = None) -> int:
    """Relays until the server exits, the client leaves or a signal arrives. Returns the server's exit status."""
    child = ServerProcess(command)
    # Each event is the number of seconds that the server then has to exit by itself.
    events: SimpleQueue[float] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: events.put(0))
    outputs = Outputs(_sender(_own(sys.stdout, "wb")), _sender(child.stdin), _sender(_own(sys.stderr, "wb")))
    relay = Relay(tools, outputs, samples)

    def requests() -> None:
        with child.stdin:
            for line in _own(sys.stdin, "rb"):
                relay.from_client(line)
            relay.finish(_SECONDS_TO_DRAIN)

    def replies() -> None:
        for line in child.stdout:
            relay.from_server(line)

    def start(work: Callable[[], object], grace: float) -> threading.Thread:
        def run() -> None:
            try:
                with suppress(BrokenPipeError):
                    work()
            finally:
                events.put(grace)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    start(requests, _SECONDS_TO_EXIT)
    start(child.process.wait, 0)
    last_replies = start(replies, _SECONDS_TO_EXIT)
    grace = events.get()
    with suppress(Empty):
        while grace:
            grace = events.get(timeout=grace)
    status = child.stop()
    last_replies.join(_SECONDS_TO_DRAIN)
    relay.finish(_SECONDS_TO_DRAIN)
    return status


def _own(stream: IO[str], mode: str) -> IO[bytes]:
    """Python aborts at exit if a daemon thread is blocked inside one of the standard streams' own buffers."""
    return open(stream.fileno(), mode, buffering=1 << 16, closefd=False)


def _sender(stream: IO[bytes]) -> Send:
    lock = threading.Lock()

    def send(line: bytes) -> None:
        with lock:
            stream.write(line)
            stream.flush()

    return send
