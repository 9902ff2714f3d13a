"""The blocks of a text that match a `want` or a search, written whole and as they stand, each under its place."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse, groupby
from typing import NamedTuple

from shaper.inference.text.blocks import Block, Blocks
from shaper.inference.text.outline import shortened
from shaper.inference.want import Matches, Term, Want
from shaper.profile.plan import Plan
from shaper.render.draft import PassageFinder
from shaper.render.table import mark_as_data
from shaper.values.inline import escape_prose

_LARGEST_BLOCK = 1200  # characters; a larger one is matched by its parts, or words far apart would count as together
_LONGEST_LINE, _EXCERPT, _MOST_EXCERPTS = 2000, 600, 6
_MARK = 20  # about the characters of a passage's first line, without its headings
_HEADINGS_NAMED, _HEADING_WIDTH = 2, 70
_NEIGHBOURS = 3
_FEW, _MANY_WORDS = 12, 1 / 3
_MOST_COMPARED, _MOST_RANKED_AGAIN = 300, 3000
_DIGITS = dict.fromkeys(map(ord, "0123456789"))


class Found(NamedTuple):
    """The blocks that have some of the words, the best first."""

    best: list[Block]
    next_best: list[Block]
    words: list[str]
    weaker: list[Block]  # all the others that have any word
    out_of: int
    is_loose: bool = False  # the best lack many of the words, which may then be about the blocks and not in them


def candidates(blocks: Blocks) -> list[Block]:
    return list(blocks.within(_LARGEST_BLOCK))


def find(want: Want, blocks: Blocks) -> Found:
    """A block has the words of the headings that it stands under too."""
    some = candidates(blocks)
    columns = [list(map(blocks.text, some)), [" ".join(block.headings) for block in some]]
    matches = want.matches(columns if any(columns[1]) else columns[:1])
    best = _varied_first(_closest_first([some[row] for row in matches.rows[: matches.good]], want, blocks), blocks)
    next_best = [some[row] for row in _next_best(want, matches, columns)]
    is_loose = len(_lacking(want.terms, matches)) >= _MANY_WORDS * len(want.terms)
    weaker = [some[row] for row in matches.rows[matches.good :]]
    return Found(best, next_best, matches.words, weaker, len(some), is_loose)


def _lacking(terms: list[Term], matches: Matches) -> list[Term]:
    words = "\n".join(matches.words).lower()
    return [term for term in terms if (term.fallback or term).text.lower() not in words]


def _next_best(want: Want, matches: Matches, columns: list[list[str]]) -> Iterator[int]:
    """The best rows for the words that the best lack; and then those that have some of theirs, if they are few."""
    rows, lacking = matches.rows[matches.good :][:_MOST_RANKED_AGAIN], copy.copy(want)
    for asked in (lacking, lacking, want, want):
        lacking.terms = _lacking(lacking.terms, matches)
        matches = asked.matches([[column[row] for row in rows] for column in columns])
        if asked is want and matches.good > _FEW:
            return
        yield from (good := [rows[at] for at in matches.rows[: matches.good]])
        rows = list(filterfalse(set(good).__contains__, rows))


def _closest_first(some: list[Block], want: Want, blocks: Blocks) -> list[Block]:
    """Those come first that have the words on one line, and then those that have them on most lines."""
    lines = [(block, line) for block in some[:_MOST_COMPARED] for line in blocks.lines[block.start : block.end]]
    matches = want.matches([[line for _, line in lines]])
    closest = {lines[row][0].start for row in matches.rows[: matches.good]}
    times = Counter(lines[row][0].start for row in matches.rows)
    return (
        [some[0], *sorted(some[1:], key=lambda block: (block.start not in closest, -times[block.start]))]
        if some
        else []
    )


def _varied_first(some: list[Block], blocks: Blocks) -> list[Block]:
    """Blocks that differ only in their numbers, as a log's do, must not crowd out the one that differs in more."""
    seen: Counter[str] = Counter()

    def repeats(block: Block) -> int:
        seen[wording := blocks.text(block).translate(_DIGITS)] += 1
        return seen[wording]

    return sorted(some, key=repeats)


class Passages:
    """The lines that are chosen for showing. Of a line too long to show, `find_passage` says which parts."""

    def __init__(self, blocks: Blocks, plan: Plan, find_passage: PassageFinder) -> None:
        self._blocks, self._plan, self._find_passage = blocks, plan, find_passage
        self._lines: dict[int, str] = {}
        self._headings: dict[int, str] = {}  # by the line at which a block starts
        self.size = 0

    def has(self, block: Block) -> bool:
        return block.start in self._lines and block.end - 1 in self._lines

    def add(self, block: Block, room: float) -> bool:
        """Chooses a block, if all that is chosen then fits the room."""
        if block.end - block.start > room or (block.end - block.start > 1 and self._blocks.size(block) > 4 * room):
            return False
        left = int(room) - self.size - 2 * _MARK
        lines = {at: self._line(at, left) for at in range(block.start, block.end) if at not in self._lines}
        headings = " > ".join(shortened(each, _HEADING_WIDTH) for each in self._headings_of(block))
        size = sum(map(len, lines.values())) + len(lines) + (_MARK + len(headings) if lines else 0)
        if self.size + size > room:
            return False
        self._lines |= lines
        self._headings[block.start] = headings
        self.size += size
        return True

    def add_each(self, some: Iterable[Block], room: float) -> int:
        """Chooses blocks up to the first that does not fit, and gives their count."""
        count = 0
        for block in some:
            if not self.add(block, room):
                break
            count += 1
        return count

    def add_start(self, first: list[Block], room: int) -> int:
        """For a room that no block fits: the first lines of one, if any is given, so that a reader can go on."""
        for block in first:
            self.add_each((block._replace(start=at, end=at + 1) for at in range(block.start, block.end)), room)
        return len(first)

    def widen(self, block: Block, room: float) -> None:
        """Chooses the section around a block, or as large a part of it as fits; or else the lines next to it."""
        around, blocks = block, self._blocks
        while around.parent and not blocks.is_titled(around):
            is_a_unit = not blocks.is_a_log or blocks.is_titled(around.parent)  # a log's paragraph is many events
            if not (is_a_unit and self.add(around.parent, room)):
                break
            around = around.parent
        if (parent := block.parent) and around is block and block.end - block.start <= _NEIGHBOURS:
            start, end = max(block.start - _NEIGHBOURS, parent.start), min(block.end + _NEIGHBOURS, parent.end)
            self.add(block._replace(start=start, end=end), room)

    def write(self, best: list[Block]) -> Iterator[str]:
        """Each run of lines under its numbers and its headings, those with one of the `best` blocks first."""
        starts = {block.start for block in best}
        chosen = sorted(self._lines)
        runs = [[at for _, at in run] for _, run in groupby(enumerate(chosen), lambda pair: pair[1] - pair[0])]
        yield from self._written(run for run in runs if not starts.isdisjoint(run))
        if others := list(filter(starts.isdisjoint, runs)):
            yield self._plan.words("other_lines")
            yield from self._written(others)

    def _written(self, runs: Iterable[list[int]]) -> Iterator[str]:
        words, last_headings = self._plan.words, ""
        for run in runs:
            start, lines = run[0], [self._lines[at] for at in run]
            while len(lines) > 1 and not lines[-1].strip():
                lines.pop()
            headings = self._headings.get(start, "")
            under = words("under", headings=escape_prose(headings)) if headings and headings != last_headings else ""
            last_headings = headings
            yield words("lines_at" if lines[1:] else "line_at", first=start + 1, last=start + len(lines), under=under)
            yield mark_as_data(escape_prose("\n".join(lines)), self._plan.own_lines)

    def _headings_of(self, block: Block) -> tuple[str, ...]:
        """The nearest ones, but for one that is its own first line."""
        is_first = block.parent is not None and block.parent.start == block.start
        return (block.parent.headings if block.parent and is_first else block.headings)[-_HEADINGS_NAMED:]

    def _line(self, index: int, room: int) -> str:
        line = self._blocks.lines[index]
        if len(line) <= min(_LONGEST_LINE, max(room, _EXCERPT)):
            return line
        count = max(min(room // _EXCERPT // 2, _MOST_EXCERPTS), 1)
        return "".join(_excerpts(line, sorted(_best_starts(line, count, self._find_passage)), self._plan.words))


def _best_starts(line: str, count: int, find_passage: PassageFinder) -> Iterator[int]:
    """Each passage is blanked once it is found, so that the next best can be."""
    for turn in range(count):
        start = find_passage(line, _EXCERPT)
        if start or not turn:
            yield start
        line = line[:start] + " " * _EXCERPT + line[start + _EXCERPT :]


def _excerpts(line: str, starts: list[int], words: Callable[..., str]) -> Iterator[str]:
    position = 0
    for start in starts:
        if start > position:
            yield words("more_chars", count=start - position) + "…" if position else words("earlier_chars", count=start)
        yield line[max(start, position) : start + _EXCERPT]
        position = start + _EXCERPT
    if position < len(line):
        yield words("more_chars", count=len(line) - position)
