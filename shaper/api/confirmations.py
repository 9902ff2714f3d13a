"""Confirmations for writes: single use, short-lived, and for one set of arguments."""

import hashlib
import secrets
import time
from typing import Literal

from shaper.calls.runner import callers_conversation
from shaper.pipeline.holding import Store
from shaper.pipeline.waiting import Waiting, wait_for

MINUTES = 10

_DIGITS = 18


def issue(store: Store, request: object) -> Waiting[str]:
    code = f"{secrets.randbelow(10**_DIGITS):0{_DIGITS}}"
    yield from wait_for(store.put, f"confirm-{code}", f"{fingerprint(request)} {time.time() + MINUTES * 60}".encode())
    return code


def redeem(store: Store, code: str, request: object) -> Waiting[Literal["valid", "sent", "unknown"]]:
    """Uses up a code. One that is not valid may be that of this very request, which was sent with it."""
    if not (code.isascii() and code.isdecimal() and len(code) == _DIGITS):
        return "unknown"
    issued = yield from wait_for(store.take, f"confirm-{code}")
    issued_for, _, expiry = (issued or b"").decode().partition(" ")
    if issued_for == fingerprint(request) and time.time() < float(expiry):
        return "valid"
    sent = yield from wait_for(store.get, f"sent-{code}")
    return "sent" if sent == fingerprint(request).encode() else "unknown"


def note_as_sent(store: Store, code: str, request: object) -> Waiting[None]:
    yield from wait_for(store.put, f"sent-{code}", fingerprint(request).encode())


def note_as_refused(store: Store, code: str) -> Waiting[None]:
    """Forgets that a write was sent, since it surely had no effect and may be previewed again."""
    yield from wait_for(store.take, f"sent-{code}")


def fingerprint(request: object) -> str:
    """The same for the same request in a caller's conversation. It tells nothing of its credentials."""
    return hashlib.sha256(ascii((request, callers_conversation())).encode()).hexdigest()
