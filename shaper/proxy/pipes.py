"""Running the relay between this process's standard streams and the server's."""

import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO

from shaper.proxy.child import Child
from shaper.proxy.relay import Ends, Relay, Send
from shaper.proxy.samples import SampleFolder
from shaper.proxy.tools import ServerTools

_SECONDS_TO_EXIT = 5
_SECONDS_TO_DRAIN = 10


def run_proxy(command: Sequence[str], tools: ServerTools, samples: SampleFolder | None = None) -> int:
    """Relays until the server exits, the client leaves or a signal arrives. Returns the server's exit status."""
    child = Child(command)
    # Each event is the number of seconds that the server then has to exit by itself.
    events: SimpleQueue[float] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: events.put(0))
    ends = Ends(_sender(_own(sys.stdout, "wb")), _sender(child.stdin), _sender(_own(sys.stderr, "wb")))
    relay = Relay(tools, ends, samples)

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
