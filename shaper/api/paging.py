"""Paging: where a call starts, and the exact call that goes on from where its text ends."""

import hmac
import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from shaper.api.request import Outgoing
from shaper.errors import CallStopped
from shaper.inference.paging_headers import next_link
from shaper.inference.position import Position, reached_by_cursor, reached_by_number, with_calls
from shaper.pipeline.page import Reading
from shaper.profile.paging import Paging
from shaper.profile.params import Param
from shaper.profile.plan import Plan
from shaper.redaction.credentials import is_credential_name
from shaper.values.plain import plain
from shaper.wording.call import Call, arguments_text


class Pager:
    """One call's place among the pages, from its arguments."""

    def __init__(self, paging: Paging, arguments: dict[str, Any], size: int) -> None:
        self._paging, self._size = paging, size
        self._first = (1 if paging.style == "page" else 0) if paging.first is None else paging.first
        self.start = arguments[paging.argument]
        if paging.style in ("page", "offset"):
            self.start = self._first if self.start is None else self.start
        elif self.start == "":
            self.start = None
        self._skip = arguments["skip"] or 0
        self._told_size: int | None = arguments.get("per_page")
        for name, least in (("page", self._first), ("offset", self._first), ("skip", 0), ("per_page", 1)):
            if name in paging.arguments and arguments[name] is not None and arguments[name] < least:
                raise CallStopped("bad_arguments", "argument_wrong", name=name, takes=f"integer >= {least}")

    def place(self, position: Position) -> Position:
        """The position that the response states, with what the arguments add to it."""
        is_first = self.start in (None, self._first)
        if self._paging.style in ("cursor", "link"):
            return reached_by_cursor(position, is_first=is_first)
        if self._paging.style == "offset":
            return reached_by_number(position, self.start - self._first, is_first=is_first)
        size = self._page_size(position)
        return reached_by_number(position, (self.start - self._first) * size, is_first=is_first, full_size=size)

    def following(self, position: Position) -> dict[str, Any]:
        """The paging arguments of the next page."""
        if self._paging.style == "offset":
            return {"offset": self.start + position.received}
        if self._paging.style == "page":
            return {"page": self.start + 1, "per_page": self._unusual_size(position)}
        return {"cursor": position.cursor}

    def with_ways_on(self, position: Position, call: Call, parameters: Mapping[str, Param], plan: Plan) -> Position:
        """The position with the calls that go on from it: within the page, and to the next."""
        given, echoed = plain(call.arguments()), call.echo()
        own = {
            name: given[name] if echoed[name] == given[name] else plan.words("same_value")
            for name, param in parameters.items()
            if name not in self._paging.arguments and given[name] != param.default
        }

        def call_text(paging: Mapping[str, Any]) -> str:
            named = {name: value for name, value in (own | dict(paging)).items() if value is not None}
            return f"{call.tool}({arguments_text(named)})"

        def resume(reached: int) -> str:
            if self._paging.style == "offset" and not plan.query:
                return call_text({"offset": self.start + reached})
            return call_text(
                {self._paging.argument: self.start, "per_page": self._unusual_size(position), "skip": reached}
            )

        following = self.following(position)
        # A call that names this same page would go round for ever.
        goes_on = position.source_has_more and following[self._paging.argument] not in (None, self.start)
        return with_calls(position, self._skip, call_text(following) if goes_on else None, resume)

    def _page_size(self, position: Position) -> int:
        """The size that the server really uses, which the first page shows and later calls are told."""
        return position.received if self.start == self._first else max(self._told_size or self._size, position.received)

    def _unusual_size(self, position: Position) -> int | None:
        size = self._page_size(position) if self._paging.style == "page" else self._size
        return None if size == self._size else size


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
            raise CallStopped(
                "bad_arguments", "argument_wrong", name="cursor", takes="the value from the last result, unchanged"
            )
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
