"""A profile's [tls], as an SSL context."""

import errno
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import httpx2

from shaper.api.filling import Filler, read_variables
from shaper.errors import CallStopped
from shaper.failures.exceptions import NotCarriedOut
from shaper.failures.judge import failure_in_words
from shaper.profile.auth import Tls
from shaper.profile.placeholders import variables_in
from shaper.wording.words import Words


class Certificates:
    def __init__(self, tls: Tls, words: Words) -> None:
        self._templates, self._words = tls.model_dump(exclude_none=True), words
        self._variables = variables_in(self._templates)

    def context(self) -> ssl.SSLContext:
        """The same one for the same files, until one is renewed. Raises NotCarriedOut if they cannot be used."""
        try:
            filled = Filler({}, read_variables(self._variables)).structure(self._templates) or {}
            password = filled.pop("password", "")
            files = {key: os.path.expanduser(path) for key, path in filled.items()}
            return _context(tuple(_written_at(key, path) for key, path in files.items()), password, **files)
        except CallStopped as stop:
            raise NotCarriedOut(failure_in_words(stop, self._words)) from None


def _written_at(key: str, path: str) -> int:
    with _blaming(f"tls.{key}"):
        return os.stat(path).st_mtime_ns


@cache
def _context(_written: object, password: str, ca: str = "", cert: str = "", key: str = "") -> ssl.SSLContext:
    with _blaming("tls.ca"):
        context = ssl.create_default_context(cafile=ca) if ca else httpx2.create_ssl_context()
    if cert:
        with _blaming("tls.cert, tls.key"):
            # Given None for a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(cert, key or None, password)
    return context


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLError as error:
        raise CallStopped("credentials", "tls_not_pem", key=key, cause=error.reason or "PEM") from None
    except OSError as error:
        code = errno.errorcode.get(error.errno or 0, "")
        raise CallStopped("credentials", "tls_unreadable", key=key, cause=error.strerror, code=code) from None
