"""The link style of paging, in which the source gives each next page's URL."""

import hmac
import uuid
from dataclasses import replace
from urllib.parse import unquote, urljoin, urlsplit

from shaper.api.request import Outgoing
from shaper.decoding.position import next_link
from shaper.errors import CallStopped, Phrase
from shaper.pipeline.page import Reading
from shaper.redaction.credentials import is_credential_name
from shaper.wording.call import Call


class Links:
    """A next-page URL as a cursor that holds no credential and that a model cannot point elsewhere."""

    def __init__(self, first: Outgoing, secret_keys: set[str], secrets: list[str]) -> None:
        self._first, self._secret_keys = first, secret_keys
        # The same in every process that has the profile and its credentials, and unknown to the model.
        self._key = repr((first.address, secrets or uuid.getnode())).encode(errors="replace")

    def cursor(self, reading: Reading, call: Call, current: Outgoing) -> str | None:
        link = reading.page.position.cursor or next_link(reading.reply.headers)
        if not link:
            return None
        target, here = urlsplit(urljoin(current.url, link)), urlsplit(self._first.address)
        # Only the path and query are kept, so the next call goes to the profile's host whatever the link says.
        public = "&".join(pair for pair in target.query.split("&") if pair and not self._is_secret(pair, call))
        text = f"{'' if target.path == here.path else target.path}?{public}"
        return f"{text}~{self._signature(text)}"

    def follow(self, cursor: str, call: Call) -> Outgoing:
        text, _, signature = cursor.rpartition("~")
        if not hmac.compare_digest(signature.encode(errors="replace"), self._signature(text).encode()):
            raise CallStopped("bad_arguments", "argument_wrong", name="cursor", takes=Phrase("last_cursor"))
        path, _, query = text.partition("?")
        here = urlsplit(self._first.address)
        secret = [pair for pair in self._first.query.split("&") if pair and self._is_secret(pair, call)]
        return replace(
            self._first,
            address=here._replace(path=path or here.path).geturl(),
            query="&".join(filter(None, [query, *secret])),
        )

    def _is_secret(self, pair: str, call: Call) -> bool:
        key, _, value = map(unquote, pair.partition("="))
        # A bare `token` or `key` that this tool never sent is the source's own way to say where the page starts.
        is_named = is_credential_name(key) and key.lower() != "token"
        return (
            is_named
            or key in self._secret_keys
            or value in call.redactor.secrets
            or (len(value) > 7 and value in call.redactor.private)
        )

    def _signature(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(errors="replace"), "sha256").hex()[:16]
