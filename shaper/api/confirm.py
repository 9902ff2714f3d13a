"""Confirmations for writes: single use, short-lived, and for one set of arguments."""

import hashlib
import secrets
import time

from shaper.calls.runner import current_conversation
from shaper.pipeline.holding import Store

MINUTES = 10


def issue(store: Store, request: object) -> str:
    code = f"{secrets.randbelow(10**18):018}"
    store.put(f"confirm-{code}", f"{_fingerprint(request)} {time.time() + MINUTES * 60}".encode())
    return code


def redeem(store: Store, code: str, request: object) -> bool:
    issued = store.take(f"confirm-{code}") if code.isascii() and code.isdecimal() and len(code) == 18 else None
    fingerprint, _, expiry = (issued or b"").decode().partition(" ")
    return fingerprint == _fingerprint(request) and time.time() < float(expiry)


def _fingerprint(request: object) -> str:
    return hashlib.sha256(ascii((request, current_conversation.get())).encode()).hexdigest()
