"""What a sync httpx client lacks: a deadline for a whole exchange, and knowing a connection that a fork inherited.

Its time-outs are for each read, so a server that drips its headers would never meet one. The `trace` extension hands
over each new connection, in the shared pool or in a caller's own client, and that is where both are added.
"""

import os
import time
from contextvars import ContextVar
from typing import Any

deadline: ContextVar[float | None] = ContextVar("deadline", default=None)

_OPENINGS = (".connect_tcp.complete", ".connect_unix_socket.complete", ".start_tls.complete")


def guard_new_connection(event: str, details: dict[str, Any]) -> None:
    if not event.endswith(_OPENINGS):
        return
    stream, opener = details["return_value"], os.getpid()
    read, get_extra_info = stream.read, stream.get_extra_info

    def read_by_the_deadline(max_bytes: int, timeout: float | None = None) -> Any:
        if (end := deadline.get()) is not None and (timeout := end - time.monotonic()) <= 0:
            raise TimeoutError
        return read(max_bytes, timeout)

    def stale_after_a_fork(name: str) -> Any:
        # A pool takes an idle connection that is readable for one that the server closed, and opens another.
        return True if name == "is_readable" and os.getpid() != opener else get_extra_info(name)

    stream.read, stream.get_extra_info = read_by_the_deadline, stale_after_a_fork
