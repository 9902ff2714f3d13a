"""The first text of a result that is text: all of it where that is cheap, and otherwise what tells most about it.

That is the blocks that match the call's `want`; or else its start and its end, with an outline between them, or in a
log with each kind of error line.
"""

from functools import cached_property
from typing import Any

from shaper.inference.outline import Outline
from shaper.inference.text.blocks import Block, Blocks
from shaper.inference.text.error_lines import STAMPED
from shaper.inference.text.error_listing import ErrorListing
from shaper.inference.text.outline import naming, outline_of
from shaper.inference.text.passages import Found, Passages, find
from shaper.inference.want import want_of
from shaper.paths.trails import Trail, path_text, with_value_at
from shaper.profile.fields import Column
from shaper.profile.plan import Plan, showing_all
from shaper.render.draft import AIM, Draft, Fitted, Table, fit_lines
from shaper.render.echoes import without_echoes
from shaper.render.images import without_images
from shaper.render.notices import reader_call
from shaper.render.table import mark_as_data
from shaper.tokens import estimate, rough_size
from shaper.values.inline import escape_json, escape_prose
from shaper.values.patterns import pattern
from shaper.values.plain import dump_json
from shaper.wording.call import Call
from shaper.wording.words import masking_notice

_COLUMNS = [Column("text", "text")]
_REMARK = pattern(r"[<(…]|\[(?!.{0,200}\]:)|\.\.\.|(?i:.{0,80}(?:truncat|omitted|생략))")
_MOST_CHARS_A_TOKEN = 10
_SAMPLES, _SAMPLE_CHARS = 20, 1000
_LARGEST_ENVELOPE = 1500  # characters, beside its text
_MOST_WORDS = 8
_MOST_WIDENED = 3
_LAST_LINES_OF_A_LOG = 2

# Shares of the room.
_OUTLINE, _START = 0.85, 0.85  # the start's is of what the outline leaves, and the end has the rest
_ERRORS, _START_OF_A_LOG, _BESIDE_MATCHES = 0.8, 0.35, 0.3
_CROWDED = 1.17  # for a log whose errors do not all fit
_ALL_MATCHES = 1.6  # where that spares the call for the rest of them
_MATCHES, _WIDENING, _NEXT_BEST, _ENDS = 0.7, 0.35, 0.5, 0.08


def text_table(text: str, plan: Plan, call: Call) -> Table:
    redactor = call.redactor.watching()
    long_text = _Text(redactor.unvetted(text), plan, call, is_masked=redactor.has_masked)
    return Table(_COLUMNS, [[text]], is_record=True, is_automatic=True, write=long_text.fit)


def table_for_an_envelope(outline: Outline, plan: Plan, call: Call) -> Table | None:
    """For a small object around one text, where that text is too long to be whole."""
    if plan.query or plan.template or plan.rows or plan.format == "json" or not main_text(outline.data):
        return None
    data = without_echoes(outline.data, call, plan.words)
    if (found := main_text(data)) is None or found != main_text(outline.data):  # what is held has other lines
        return None
    trail, text = found
    envelope = escape_json(dump_json(with_value_at(data, trail, plan.words("text_below"))))
    long_text = _Text(text, plan, call, is_masked=outline.is_masked, envelope=envelope, path=path_text(trail))
    if long_text.is_whole:
        return None
    return Table(_COLUMNS, [[text]], is_record=True, is_automatic=True, write=long_text.fit)


def main_text(data: Any) -> tuple[Trail, str] | None:
    """The one long text of a small object, such as {"title": ..., "content": ...}, and the keys that lead to it."""
    trail: Trail = ()
    value, beside = data, 0
    while type(value) is dict and value:
        sizes = {key: rough_size(item) for key, item in value.items()}
        key = max(sizes, key=sizes.__getitem__)
        trail, value, beside = (*trail, key), value[key], beside + sum(sizes.values()) - sizes[key] + 8 * len(sizes)
    is_main = trail and type(value) is str and beside < _LARGEST_ENVELOPE < len(value)
    return (trail, value) if is_main else None


def chars_for(tokens: float, text: str) -> int:
    """How many characters of this text come to so many tokens."""
    starts = range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_CHARS))
    sample = "".join(text[start : start + _SAMPLE_CHARS] for start in starts)
    return int(tokens * min(len(sample) / max(estimate(escape_prose(sample)), 1), _MOST_CHARS_A_TOKEN))


def has_own_budget(plan: Plan) -> bool:
    """Whether the profile sets a budget, which then takes the place of the usual sizes."""
    given = plan.profile.model_fields_set
    return plan.is_for_all or (not given.isdisjoint({"max_bytes", "max_tokens"}) and "whole_up_to" not in given)


class _Text:
    """A masked text. It is read once, though it is written again when it has a handle."""

    def __init__(
        self, text: str, plan: Plan, call: Call, *, is_masked: bool, envelope: str = "", path: str = ""
    ) -> None:
        self._plan = showing_all(plan) if call.wants_all else plan
        self._text: str = without_images(text, plan.words, keeps_lines=True)
        self._want = want_of(call.keywords) if call.keywords and not call.wants_all else None
        self._call, self._is_masked, self._path = call, is_masked, path
        self._envelope = [envelope] if envelope else []

    @property
    def is_whole(self) -> bool:
        text, plan = self._text, self._plan
        if len(text) > plan.max_bytes or not plan.fits("\n".join([*self._envelope, text])):
            return False
        if len(text) <= AIM or (tokens := estimate(escape_prose(text))) <= AIM:  # no excerpt would be shorter
            return True
        return not self._found.best and (has_own_budget(plan) or tokens <= plan.whole_up_to)

    def fit(self, draft: Draft) -> Fitted:
        plan = self._plan
        if self.is_whole and plan.fits(whole := self._framed([self._as_data(self._text)], draft)):
            return Fitted(whole, 1)
        return Fitted(fit_lines(lambda room: self._excerpt(room, draft), self._room, plan), 1, is_cut=True)

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(self._text)

    @cached_property
    def _plain(self) -> str:
        return "\n".join(self._blocks.lines)

    @cached_property
    def _errors(self) -> ErrorListing | None:
        return ErrorListing(self._blocks.lines, self._plan.words) if self._blocks.is_a_log else None

    @cached_property
    def _found(self) -> Found:
        return find(self._want, self._blocks) if self._want else Found([], [], [], [], 0)

    @cached_property
    def _room(self) -> int:
        """The characters that come to the tokens aimed at, or to somewhat more where errors are left out otherwise."""
        room = chars_for(AIM, self._text)
        if self._found.best:
            return room
        if has_own_budget(self._plan):
            return self._plan.max_bytes
        for _ in range(2):
            room = min(room * AIM // estimate("\n".join(self._overview(room)[0])), self._plan.max_bytes)
        return int(room * _CROWDED) if self._errors and self._errors.is_crowded(int(room * _ERRORS)) else room

    def _excerpt(self, room: int, draft: Draft) -> str:
        words, reader = self._plan.words, draft.notices.reader
        if self._found.best:
            lines = self._matches(room)
            offer = reader and words("search_text", call=reader_call(self._call, reader, path=self._path, search="…"))
        else:
            lines, offset = self._overview(room)
            lines += [words("no_block_matches")] if self._want else []
            offer = reader and words("read_text", call=reader_call(self._call, reader, path=self._path, offset=offset))
        return self._framed(lines, draft, offer or "")

    def _framed(self, lines: list[str], draft: Draft, offer: str = "") -> str:
        lines, notes = [*self._envelope, *lines], draft.notices.notes
        masked = masking_notice("".join(lines), self._plan.words, notes) if self._is_masked else ()
        return "\n".join(filter(None, [*draft.heading, *lines, *masked, *notes, offer]))

    def _as_data(self, text: str) -> str:
        return mark_as_data(escape_prose(text), self._plan.own_lines)

    def _overview(self, room: int) -> tuple[list[str], int]:
        """The start, what stands for the middle, and the end; and the offset from which to read on."""
        text, words, count = self._plain, self._plan.words, len(self._blocks.lines)
        if self._errors and self._errors.kinds:
            middle, share = self._errors.listing(int(room * _ERRORS)), _START_OF_A_LOG
        elif self._errors and self._blocks.lines[1:] and STAMPED.match(self._blocks.lines[-1]):
            middle, share = [], _START_OF_A_LOG
        else:
            entries = outline_of(self._blocks, min(int(room * _OUTLINE), chars_for(AIM, text)), words)
            middle, share = [words("outline"), *entries] if entries else [], _START
        left = max(min(room - sum(map(len, middle)), len(text) - 1), 0)
        start = _start_of(text, int(left * share))
        end = _end_of(text, left - len(start))
        # The first and the last line that are not shown in full, counted from 0.
        first, last = start.count("\n"), count - 1 - end.count("\n")
        start, end = start.removesuffix("\n"), end.removeprefix("\n")
        cut = words("text_cut", first=first + 1, last=last + 1, lines=count, chars=len(text) - len(start) - len(end))
        lines = [self._as_data(start), cut, *middle, words("text_end") if middle and end else "", self._as_data(end)]
        return lines, first if count > 1 else len(start)  # a text of one line is read by the character

    def _matches(self, room: int) -> list[str]:
        found, blocks, words = self._found, self._blocks, self._plan.words
        beside = self._beside_matches(room)
        passages = self._passages(room - sum(map(len, beside)) // 2)
        unshown = [block for block in found.best if not passages.has(block)]
        lines = [
            words(
                "matching_blocks",
                shown=len(found.best) - len(unshown),
                count=len(found.best),
                blocks=found.out_of,
                lines=len(blocks.lines),
                words=words.listing(found.words, _MOST_WORDS),
            ),
            *passages.write(found.best),
        ]
        if found.weaker:
            shown = sum(map(passages.has, found.weaker))
            lines[0] += " " + words("weaker_blocks", shown=shown, count=len(found.weaker))
        if not beside and (named := naming(unshown, blocks, room - passages.size, words)):
            lines += [words("other_matches", shown=len(named), count=len(unshown)), *dict(sorted(named)).values()]
        return lines + beside

    def _beside_matches(self, room: int) -> list[str]:
        """A log's errors; or where the matches are loose, a short outline if it can name every part."""
        blocks, words = self._blocks, self._plan.words
        if self._errors:
            return self._errors.listing(int(room * _BESIDE_MATCHES))
        is_needed = self._found.is_loose and blocks.has_titled_parts(blocks.whole)
        entries = outline_of(blocks, int(room * _BESIDE_MATCHES), words) if is_needed else []
        return [words("outline"), *entries] if entries and len(entries) >= len(blocks.parts(blocks.whole)) else []

    def _passages(self, room: int) -> Passages:
        """The best blocks; then as room is left, what is around them, and the next best."""
        assert self._want
        found, blocks = self._found, self._blocks
        passages = Passages(blocks, self._plan, self._want.passage)
        if sum(map(blocks.size, found.best[:room])) < _ALL_MATCHES * room:
            passages.add_each(found.best, _ALL_MATCHES * room)
        else:
            passages.add(found.best[0], room)
            passages.add_each(found.best, _MATCHES * room)
        passages.add_each(found.next_best[:_MOST_WIDENED], room)
        for block in filter(passages.has, found.best[:_MOST_WIDENED]):
            passages.widen(block, min(passages.size + _WIDENING * room, room))
        passages.add_each(found.next_best if found.is_loose else [], _NEXT_BEST * room)
        # A source may say at an end that it has cut the text, or how far to trust it; and a log, how it went.
        last = max(len(blocks.lines) - (_LAST_LINES_OF_A_LOG if self._errors else 1), 0)
        for end in (Block(0, 1), Block(last, len(blocks.lines))):
            if (self._errors and end.start) or _REMARK.match(blocks.lines[end.start]):
                passages.add(end, passages.size + _ENDS * room)
        return passages


def _start_of(text: str, chars: int) -> str:
    """Up to `chars` characters: to the end of a line or else of a word, unless that would give up half of them."""
    return text[: text.rfind("\n", chars // 2, chars) + 1 or text.rfind(" ", chars // 2, chars) + 1 or chars]


def _end_of(text: str, chars: int) -> str:
    start = len(text) - chars
    breaks = (text.find(mark, start, start + chars // 2) for mark in "\n ")
    return text[next((at for at in breaks if at >= 0), start) :]
