"""A class for each style of paging: how its pages are asked for, and how it shows that there is another.

To add a style, write its class, list it in `STYLES`, name its arguments in `profile.request.PAGING_ARGUMENTS`, and
describe it in the manual's page on paging.
"""

import dataclasses
import hmac
import math
import re
import secrets
import uuid
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from msgspec.structs import replace

from shaper.api.fetch import Steps, fetch_once
from shaper.api.page_rows import PageHistory, PageMemory, RowHashes, opening_of, row_hashes, with_rows_at
from shaper.api.request import Outgoing, RequestTemplate
from shaper.callers import caller_id, callers_key
from shaper.decoding.position import Position, next_link
from shaper.errors import CallStopped, Phrase
from shaper.failures.advice import in_brief
from shaper.failures.http import wait_from
from shaper.failures.judge import statement_beside
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.holding import Store
from shaper.pipeline.page import Page, Reading
from shaper.pipeline.waiting import wait_for
from shaper.profile.plan import Plan
from shaper.profile.request import Paging
from shaper.redaction.credentials import is_credential_name
from shaper.wording.call import Call

_PAST_THE_END = (404, 416)
_CRASHED = 500  # as a database does on a negative offset, every time
_KEY_OF_THIS_PROCESS = secrets.token_hex().encode()
# A page's number or an offset, as a cursor or in a link. A page's size and the last row's id are neither.
_COUNTED = re.compile(r"(?:^|[?&]([^&=]{0,20}(?:page|offset|start|skip)[^&=]{0,20})=)\d{1,7}(?![^&~])", re.IGNORECASE)
_NOT_COUNTED = re.compile(r"per|size|limit|len|max|after|since|id\b", re.IGNORECASE)
_LARGE_PAGE = 100  # rows; the commonest limit
_SMALLEST_CAP = 5  # rows; a first page with fewer is not short because of a source's limit


class PageRequest(NamedTuple):
    start: Any  # a page's number, a row's offset or a cursor
    size: int | None = None  # where it is not the profile's


class Fetched(NamedTuple):
    request: PageRequest
    reading: Reading
    hashes: RowHashes = ()
    ids: RowHashes = ()


class Continuation(NamedTuple):
    """A page's position with what is known of more, and where that is."""

    position: Position
    following: PageRequest | None = None
    ahead: Fetched | None = None  # the following page, where it was fetched and has rows


def in_doubt(position: Position, why: str, *, may_go_on: bool = False) -> Position:
    return replace(position, has_more=None if may_go_on else False, caveat=why)


def lacks_next(page: Page, plan: Plan) -> bool:
    """Whether the key that the profile reads for more is not there, which may mean that it was renamed."""
    return plan.next is not None and not plan.next.exists(page.data)


@dataclasses.dataclass
class PagingStyle(ABC):
    """The pages of one search. No source is trusted to honour a size or a position."""

    paging: Paging
    template: RequestTemplate
    arguments: dict[str, Any]
    environment: dict[str, str]
    memory: PageMemory
    store: Store | None  # the one that the workers share
    plan: Plan
    call: Call

    def __post_init__(self) -> None:
        self.first = PageRequest(None)
        self.asked = PageRequest(self.arguments.get(self.paging.argument) or None)  # the page that the call names

    def prepare(self) -> Steps[None]:
        """Gets what it needs from the store."""
        yield from ()

    def is_first(self, page: PageRequest) -> bool:
        return bool(page.start == self.first.start)

    def size(self, page: PageRequest) -> int:
        """The size that is asked of the source, which may give another."""
        return page.size or self.paging.page_size or self.plan.max_rows

    def enlarged(self, page: PageRequest) -> PageRequest:
        """The same start at the size that `all_pages` asks for."""
        size = self.paging.max_page_size or self.paging.page_size or max(_LARGE_PAGE, self.plan.max_rows)
        return page._replace(size=size) if self.template.takes_a_size and size != self.size(page) else page

    def at_least(self, name: str, least: int) -> int | None:
        """An argument of the call that is a number."""
        number: int | None = self.arguments.get(name)
        if number is not None and number < least:
            raise CallStopped("bad_arguments", "argument_wrong", name=name, takes=Phrase("integer_from", least=least))
        return number

    def arguments_for(self, page: PageRequest) -> dict[str, Any]:
        """How a model asks the tool for a page."""
        return {self.paging.argument: page.start}

    def arguments_within(self, page: PageRequest, shown: int, *, has_every_row: bool) -> dict[str, Any]:
        """How a model asks for the rest of a page."""
        return self.arguments_for(page) | {"skip": shown}

    def outgoing(self, page: PageRequest) -> Outgoing:
        """How the tool asks the source for a page."""
        own = self.arguments_for(PageRequest(page.start, self.size(page))) | {"max_rows": self.size(page)}
        arguments = {name: value for name, value in self.arguments.items() if name not in own}
        arguments |= {name: value for name, value in own.items() if value is not None}
        return self.template.build(arguments, self.environment)

    def probe(self, request: PageRequest, beside: Fetched | None = None) -> Steps[Fetched]:
        """Fetches a page that the call did not ask for, with no second try."""
        reading = yield from fetch_once(self.outgoing(request), self.plan, self.call)
        reading = with_rows_at(beside.reading.page.rows_path if beside else "", reading, self.plan, self.call)
        return Fetched(request, reading, *row_hashes(reading, self.plan, self.call) if reading.verdict.has_data else ())

    def can_shift(self, page: PageRequest) -> bool:
        """Whether a later page's place is counted, so that a row which is added or deleted before it moves its rows."""
        given = _COUNTED.findall(str(page.start))
        return any(not _NOT_COUNTED.search(name or self.paging.param or "") for name in given)

    @abstractmethod
    def is_only_page(self, position: Position) -> bool:
        """Whether a first page that gives no sign of more, or of its end, is too short to have another."""

    @abstractmethod
    def continuation(self, page: Fetched, position: Position, history: PageHistory) -> Steps[Continuation]:
        """Whether there is more after a page, and where."""

    def history_of(self, page: Fetched) -> Steps[PageHistory]:
        """What came before a page that this process has not offered, as far as one more request can tell."""
        yield from ()
        return PageHistory()

    def caution(self, asked: Reading) -> Steps[str]:
        """Why the page that was asked for may not be the one that was meant."""
        yield from ()
        return ""


class CursorStyle(PagingStyle):
    """The source names each next page by a token, and its word is all that there is to go by."""

    def is_only_page(self, position: Position) -> bool:
        return position.received < self.size(self.asked)

    def continuation(self, page: Fetched, position: Position, history: PageHistory) -> Steps[Continuation]:
        yield from ()
        cursor, plan = self.cursor_after(page), self.plan
        following = page.request._replace(start=cursor) if cursor and cursor != page.request.start else None
        if position.has_more and (following or position.received):
            return Continuation(position, following)
        may_be_renamed = not position.is_later_page and position.total is None and lacks_next(page.reading.page, plan)
        if may_be_renamed and plan.next and position.received >= self.size(self.first):
            return Continuation(in_doubt(position, plan.words("no_cursor", path=plan.next.text)))
        return Continuation(replace(position, has_more=False))

    def cursor_after(self, page: Fetched) -> str | None:
        return page.reading.page.position.cursor


class LinkStyle(CursorStyle):
    """The source gives each next page's URL. As a cursor it holds no credential, and cannot be pointed elsewhere."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._first_sent = super().outgoing(self.first)
        # The same in every process that has the profile and its credentials, and unknown to the model.
        self._key = ascii(list(self.call.redactor.secrets) or uuid.getnode()).encode()

    def prepare(self) -> Steps[None]:
        """Callers know their own credentials, and machines differ, so a caller's key is a random one in the store."""
        if (store := self.store) is None or caller_id() is None:
            return
        name, self._key = callers_key(f"cursors-{self.call.tool}"), _KEY_OF_THIS_PROCESS
        with suppress(Exception):  # while the store is down, a cursor works where it was made
            self._key = (yield from wait_for(store.get, name)) or self._key
            yield from wait_for(store.put, name, self._key)  # again each time, so that it outlasts its cursors' use

    def cursor_after(self, page: Fetched) -> str | None:
        link = page.reading.page.position.cursor or next_link(page.reading.reply.headers)
        if not link:
            return None
        target, here = urlsplit(urljoin(self.outgoing(page.request).url, link)), urlsplit(self._first_sent.address)
        # Only the path and query are kept, so the next call goes to the profile's host whatever the link says.
        public = "&".join(pair for pair in target.query.split("&") if pair and not self._is_secret(pair))
        text = f"{'' if target.path == here.path else target.path}?{public}"
        return f"{text}~{self._signature(text)}"

    def outgoing(self, page: PageRequest) -> Outgoing:
        first = self._first_sent
        if not page.start:
            return super().outgoing(page)
        text, _, signature = page.start.rpartition("~")
        if not hmac.compare_digest(signature.encode(errors="replace"), self._signature(text).encode()):
            raise CallStopped("bad_arguments", "argument_wrong", name="cursor", takes=Phrase("last_cursor"))
        path, _, query = text.partition("?")
        here = urlsplit(first.address)
        secret = [pair for pair in first.query.split("&") if pair and self._is_secret(pair)]
        address = here._replace(path=path or here.path).geturl()
        return dataclasses.replace(first, address=address, query="&".join(filter(None, [query, *secret])))

    def _signature(self, text: str) -> str:
        signed = ascii((caller_id(), self._first_sent.address, text)).encode()
        return hmac.digest(self._key, signed, "sha256").hex()[:16]

    def _is_secret(self, pair: str) -> bool:
        key, _, value = map(unquote, pair.partition("="))
        # A bare `token` or `key` that this tool never sent is the source's own way to say where the page starts.
        is_named = is_credential_name(key) and key.lower() != "token"
        is_a_secret = value in self.call.redactor.secrets or (len(value) > 7 and value in self.call.redactor.private)
        return is_named or is_a_secret or key in self.template.secret_query_keys


class _NumberedStyle(PagingStyle):
    """Any page can be asked for, so a look at its neighbours settles what the source leaves unsaid."""

    usual_first: int

    def __post_init__(self) -> None:
        self.first = PageRequest(self.usual_first if self.paging.first is None else self.paging.first)
        start = self.at_least(self.paging.argument, self.first.start)
        self.asked = self.first if start is None else PageRequest(start)

    def is_only_page(self, position: Position) -> bool:
        is_short = position.received < min(self.size(self.asked), _SMALLEST_CAP)
        return not position.received or (position.total is not None and is_short)

    def can_shift(self, page: PageRequest) -> bool:
        return True

    @abstractmethod
    def after(self, page: Fetched) -> PageRequest | None:
        """Where the next page would be."""

    def continuation(self, page: Fetched, position: Position, history: PageHistory) -> Steps[Continuation]:
        """Goes by a flag, or by a total that promises more. Otherwise only the next page can show the end."""
        if (following := self.after(page)) is None:
            return Continuation(replace(position, has_more=False))
        is_promised = position.start is not None and position.is_short_of_total
        # An empty page where more is promised is checked, like a full one where it is not.
        if position.has_more is None and is_promised == bool(page.hashes):
            position = replace(position, has_more=is_promised)
        is_short = len(page.hashes) < (len(history.previous) or self.size(page.request))
        is_size_open = is_short and self.may_be_capped(page, position)
        if position.has_more is not None and not is_size_open:
            return Continuation(position, following)
        if wait := wait_from(page.reading.reply.headers, None):
            why = self.plan.words("rate_limit_wait", seconds=math.ceil(wait))
            position = position if position.has_more else self._unknown(position, why, may_go_on=True)
            return Continuation(position, following)
        ahead = yield from self.past_a_cap(page, position, following) if is_size_open else self.probe(following, page)
        if not position.has_more:
            position = self._settled(position, page, ahead, history.followed_by(page.hashes), is_short=is_short)
        return Continuation(position, ahead.request, ahead if ahead.hashes else None)

    def may_be_capped(self, page: Fetched, position: Position) -> bool:
        """Whether a short page may show a limit of the source's that moves the next page."""
        return False

    def past_a_cap(self, page: Fetched, position: Position, following: PageRequest) -> Steps[Fetched]:
        return self.probe(following, page)

    def _settled(
        self, position: Position, page: Fetched, ahead: Fetched, history: PageHistory, *, is_short: bool
    ) -> Position:
        """The position of a page, given the one after it."""
        verdict, words = ahead.reading.verdict, self.plan.words
        is_total_reached = position.start is not None and position.total == position.start + position.received
        if (failure := verdict.failure) and not verdict.has_data:
            is_refused = failure.http_status in _PAST_THE_END or (is_short and failure.layer in ("arguments", "shape"))
            if failure.retry != "later" and (is_total_reached or is_refused):
                return replace(position, has_more=False)
            return self._unknown(position, in_brief(failure, words), may_go_on=failure.retry == "later")
        if history.includes(ahead.hashes):
            # A short page after others is the last, though the source answers for any later one with it.
            is_last = position.is_later_page and (is_short or is_total_reached)
            return replace(position, has_more=False) if is_last else in_doubt(position, words("pages_repeat"))
        is_unexplained = not ahead.hashes and verdict.outcome == "unconfirmed" and not is_total_reached
        # What a source says on its pages with rows too tells nothing about one without.
        if is_unexplained and self._statement(ahead.reading) != self._statement(page.reading):
            return self._unknown(position, verdict.said, may_go_on=False)
        has_new_rows = len(ahead.hashes) > history.overlap(ahead.hashes)
        return replace(position, has_more=has_new_rows or bool(ahead.reading.page.position.has_more))

    def _statement(self, reading: Reading) -> object:
        return statement_beside(decode_whole(reading.reply, self.plan), reading.page, reading.reply, self.plan)

    def _unknown(self, position: Position, why: str, *, may_go_on: bool) -> Position:
        return in_doubt(position, self.plan.words("next_unknown", why=why), may_go_on=may_go_on)


class OffsetStyle(_NumberedStyle):
    """A page is named by the number of its first row."""

    usual_first = 0

    def after(self, page: Fetched) -> PageRequest | None:
        received = page.reading.page.position.received
        return page.request._replace(start=page.request.start + received) if received else None

    def arguments_within(self, page: PageRequest, shown: int, *, has_every_row: bool) -> dict[str, Any]:
        # A row's offset can be counted from those shown only where none is missing between them.
        return {"offset": page.start + shown} if has_every_row else {"offset": page.start, "skip": shown}

    def history_of(self, page: Fetched) -> Steps[PageHistory]:
        first = yield from self.probe(self.first)
        return PageHistory(page.request.start - self.first.start, (), (opening_of(first.hashes),))


class PageNumberStyle(_NumberedStyle):
    """Pages are numbered, so which rows a page has depends on the size that the source really uses."""

    usual_first = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.asked = PageRequest(self.asked.start, self.at_least("per_page", 1))

    def enlarged(self, page: PageRequest) -> PageRequest:
        is_free = self.is_first(page) and page.size is None  # any other page's number counts in its present size
        return super().enlarged(page) if is_free else page

    def arguments_for(self, page: PageRequest) -> dict[str, Any]:
        return {"page": page.start, "per_page": page.size}

    def after(self, page: Fetched) -> PageRequest:
        return PageRequest(page.request.start + 1, page.request.size if self.template.takes_a_size else None)

    def history_of(self, page: Fetched) -> Steps[PageHistory]:
        request, received = page.request, len(page.hashes)
        before = (yield from self.probe(request._replace(start=request.start - 1))).hashes
        if request.size and before and len(before) != request.size:
            raise CallStopped("bad_arguments", "other_page_size")
        pages = request.start - self.first.start
        count, total = pages * len(before), page.reading.page.position.total
        is_known = pages == 1 or len(before) in (self.size(request), received) or count + received == total
        return PageHistory(count if before and is_known else None, before, (opening_of(before),))

    def may_be_capped(self, page: Fetched, position: Position) -> bool:
        is_open = self.template.takes_a_size and not position.is_later_page and position.has_more is not False
        return is_open and len(page.hashes) >= (1 if position.has_more else _SMALLEST_CAP)

    def past_a_cap(self, page: Fetched, position: Position, following: PageRequest) -> Steps[Fetched]:
        """The page after a short first one, at whichever size leaves no row out.

        A source that caps its pages may still count its offsets by the size asked for, and then needs pages of the
        size that it gave. One that only withholds some rows repeats a few at that size, and keeps the size asked for.
        """
        resized = yield from self.probe(following._replace(size=len(page.hashes)), page)
        if resized.hashes and set(page.hashes).isdisjoint(resized.hashes):
            return resized
        is_empty = resized.reading.verdict.has_data or resized.reading.reply.status in _PAST_THE_END
        if is_empty and not (resized.hashes or position.has_more):
            return resized
        as_asked = yield from self.probe(following, page)
        return as_asked if {*page.hashes, *as_asked.hashes}.issuperset(resized.hashes) else resized

    def caution(self, asked: Reading) -> Steps[str]:
        """Cautions where page 1 was taken for the first, and other rows come before it. A total would show the loss.

        A source that counts from 1 answers for page 0 with an error, no rows, page 1, all rows or its last page. Only
        the last, if it is full, looks like a real page 0, which is why the tool cautions and does not start there.
        """
        is_assumed = self.paging.first is None and self.is_first(self.asked) and not self.memory.starts_at_one
        if not is_assumed or asked.page.position.total is not None or wait_from(asked.reply.headers, None):
            return ""
        one, _ = row_hashes(asked, self.plan, self.call)
        zero = yield from self.probe(self.asked._replace(start=0))
        if zero.hashes and len(zero.hashes) >= len(one) and set(zero.hashes).isdisjoint(one):
            return self.plan.words("page_zero")
        failure = zero.reading.verdict.failure
        may_pass = failure and failure.retry == "later" and failure.http_status != _CRASHED
        self.memory.starts_at_one = bool(one) and not may_pass
        return ""


STYLES: dict[str, type[PagingStyle]] = {
    "cursor": CursorStyle,
    "link": LinkStyle,
    "page": PageNumberStyle,
    "offset": OffsetStyle,
}
