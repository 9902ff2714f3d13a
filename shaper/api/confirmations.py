"""Confirmations for writes: single use, short-lived, and for one caller's set of arguments."""

import hashlib
import secrets
import time
from typing import Literal

from shaper.callers import callers_key
from shaper.calls.runner import callers_conversation
from shaper.pipeline.holding import Store
from shaper.pipeline.waiting import Waiting, wait_for

MINUTES = 10

_DIGITS = 18

Standing = Literal["valid", "sent", "unknown"]


def issue(store: Store, request: object) -> Waiting[str]:
    code = f"{secrets.randbelow(10**_DIGITS):0{_DIGITS}}"
    yield from wait_for(store.put, _issued(code), f"{fingerprint(request)} {time.time() + MINUTES * 60}".encode())
    return code


def check(store: Store, code: str, request: object) -> Waiting[Standing]:
    """A code that is not valid is used up. It may be that of this very request, which was sent with it."""
    if not (code.isascii() and code.isdecimal() and len(code) == _DIGITS):
        return "unknown"
    issued = yield from wait_for(store.get, _issued(code))
    issued_for, _, expiry = (issued or b"").decode().partition(" ")
    if issued_for == fingerprint(request) and time.time() < float(expiry):
        return "valid"
    yield from withdraw(store, code)
    return (yield from _once_gone(store, code, request))


def redeem(store: Store, code: str, request: object) -> Waiting[Standing]:
    """Uses up a valid code. Of several calls that have it at once, it stays valid for one.

    The note comes first, since a call that found neither it nor the code would be told to ask for a new preview.
    """
    if not (yield from wait_for(store.get, _issued(code))):  # an approval may have taken long
        return (yield from _once_gone(store, code, request))
    yield from wait_for(store.put, _sent(code), fingerprint(request).encode())
    return "valid" if (yield from wait_for(store.take, _issued(code))) else "sent"


def withdraw(store: Store, code: str) -> Waiting[None]:
    yield from wait_for(store.take, _issued(code))


def note_as_refused(store: Store, code: str) -> Waiting[None]:
    """Forgets that a write was sent, since it surely had no effect and may be previewed again."""
    yield from wait_for(store.take, _sent(code))


def _once_gone(store: Store, code: str, request: object) -> Waiting[Standing]:
    sent = yield from wait_for(store.get, _sent(code))
    return "sent" if sent == fingerprint(request).encode() else "unknown"


def _issued(code: str) -> str:
    return callers_key(f"confirm-{code}")


def _sent(code: str) -> str:
    return callers_key(f"sent-{code}")


def fingerprint(request: object) -> str:
    """The same for the same request in a caller's conversation. It tells nothing of its credentials."""
    return hashlib.sha256(ascii((request, callers_conversation())).encode()).hexdigest()
