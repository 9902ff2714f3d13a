"""Confirmations for writes: single use, short-lived, and for one set of arguments."""

import hashlib
import secrets
import time

from shaper.calls.runner import current_conversation
from shaper.pipeline.holding import Store
from shaper.pipeline.waiting import Waiting, wait_for

MINUTES = 10


def issue(store: Store, request: object) -> Waiting[str]:
    code = f"{secrets.randbelow(10**18):018}"
    yield from wait_for(store.put, f"confirm-{code}", f"{_fingerprint(request)} {time.time() + MINUTES * 60}".encode())
    return code


def redeem(store: Store, code: str, request: object) -> Waiting[bool]:
    is_code = code.isascii() and code.isdecimal() and len(code) == 18
    issued = (yield from wait_for(store.take, f"confirm-{code}")) if is_code else None
    fingerprint, _, expiry = (issued or b"").decode().partition(" ")
    return fingerprint == _fingerprint(request) and time.time() < float(expiry)


def _fingerprint(request: object) -> str:
    return hashlib.sha256(ascii((request, current_conversation.get())).encode()).hexdigest()
