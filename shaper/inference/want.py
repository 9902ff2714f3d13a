"""The words of a call's `want`, and the fields, rows and passages that match them.

A match decides what is shown first, and nothing else. So it may be loose: it takes word forms, and Korean particles.
"""

import copy
import math
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, islice, repeat
from typing import Any

import msgspec
from msgspec import Struct

from shaper.inference.wrappers import without_missing
from shaper.values.names import names, words_of
from shaper.values.numbers import is_plain_number
from shaper.values.plain import dump_json

_LONGEST_WANT, _MOST_TERMS = 1000, 24
_LEAST_STEM = 3
_LEAST_IN_A_COMPOUND = 4  # letters; "name" is found in `dealname`, but "age" not in `message`
_LEAST_ID_PREFIX = 7  # as a commit is named by the start of its hash
_WHOLE_CELL = 2.0  # a cell that is the word says more than a sentence that has it
_NEARLY_THE_BEST = 0.6
_MOST_HITS_IN_A_TEXT = 200
_LEAD_IN = 0.25  # of a passage stands before its first match

_CHUNK = re.compile(r'"([^"\n]{2,80})"|([가-힣]+)|((?:[^\s,;=()\[\]{}<>|"\'?!:가-힣]|:(?=[\d/]))+)')
_NUMBERED_NAME = re.compile(r"(?<!\S)[^\W\d]+ \d{1,4}(?![\w.-])")  # as "Plant 4" is
_MIXED_NAME = re.compile(r"([A-Za-z]+)([가-힣]{2,})")  # as "SK증권" is
_SUFFIXES = "ations|ation|ments|ment|ures|ure|ings|ing|ions|ion|ied|ies|ers|er|ed|es|ly|al|e|y|s"
_SUFFIX = re.compile(rf"(?:{_SUFFIXES})$")
_KOREAN_ENDING = re.compile(
    r"(?<=[가-힣]{2})(?:들|님)?(?:[하되했됐][가-힣]*|한|된|할|될|인|중인|인가요?|입니까|이야|이란|이라는|라는"
    r"|(?:에서|에게|한테|으로|로|에|부터|까지|보다|별로?|만|이랑|랑|와|과)?[은는이가을를의도]?)$"
)
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=[a-z])(?=[A-Z]))"
_STOP_WORDS = names(
    """a about an and any are as at be by did do does each for from has have how i in is it its many me much my of on
    or that the their there this to was were what when where which who whose why with
    은 는 이 가 을 를 의 에 에서 와 과 도 로 으로 및 그 좀 몇 무엇 어떤 누구 언제 어디 얼마 알려줘 보여줘"""
)
_ESCAPE = re.compile(r"\\[nrt\\]")
_KOREAN_JAMO = b"\xe1\x84"  # how the UTF-8 of an initial consonant starts
_CELLS = msgspec.json.Encoder(enc_hook=lambda _missing: None, decimal_format="number")


class Term(Struct, frozen=True):
    """One word, id or quoted phrase."""

    text: str
    needle: str  # a part of every match, with ASCII in lower case: it is far quicker to look for than the pattern
    pattern: re.Pattern[str]
    fallback: "Term | None" = None  # for where nothing has the word as it was written


class Matches(Struct, frozen=True):
    """The rows that have some of the terms."""

    rows: list[int] = []  # the best first
    good: int = 0  # the first so many are nearly as good as the best
    words: list[str] = []  # the terms that those have
    is_exact: bool = False  # a cell of the best row is nothing but a term, so it did not match by chance
    has_all: bool = True  # each of those has every one of them
    columns: list[int] = []  # where they have them, the best first


class Want:
    def __init__(self, text: str) -> None:
        text = unicodedata.normalize("NFC", text[:_LONGEST_WANT])
        chunks = _chunks(text)
        terms = [*(term for chunk in chunks for term in _terms(chunk)), *map(_literal, _NUMBERED_NAME.findall(text))]
        terms += [_literal(latin + _stem(korean)) for latin, korean in _MIXED_NAME.findall(text)]
        self.terms = list({term.text.lower(): term for term in terms}.values())[:_MOST_TERMS]
        self._field_words: frozenset[str] = frozenset()
        self._stems = {_stem(word) for chunk in chunks for word in words_of(chunk) if word not in _STOP_WORDS}

    def knowing(self, field_names: Iterable[str]) -> "Want":
        """The want for a response with these names. A word of one asks for that field, and not for a sentence."""
        known = copy.copy(self)
        known._field_words = frozenset(_stem(word) for name in field_names for word in words_of(name))
        return known

    def words_in_name(self, name: str) -> set[str]:
        """The stems of the words that a field's or a table's name has."""
        return {stem for word in words_of(name) for stem in self._stems if _is_in_word(stem, word)}

    def matches(self, columns: Sequence[list[Any]]) -> Matches:
        """Ranks rows by the terms in their cells, of which the rare ones count most.

        A term that is a word of a field's name counts only where it is a whole cell.
        """
        cells = [_SearchedColumn(values) for values in columns]
        count = len(columns[0]) if columns else 0
        found: list[_Hits] = []
        for term in self.terms:
            is_a_name = _stem(term.text.lower()) in self._field_words
            forms = (_Hits(form, cells, whole_cells_only=is_a_name) for form in (term, term.fallback) if form)
            hits = next((each for each in forms if each.rows), None)
            if hits and not (is_a_name and len(hits.rows) == count > 1):
                found.append(hits)
        # A word that every row has tells none apart, and counts only where there is no other.
        found = [hits for hits in found if len(hits.rows) < count] or found
        return _ranked(found, count) if found else Matches()

    def passage(self, text: str, length: int) -> int:
        """Where the `length` characters of a text start that have the most, and the rarest, of the terms."""
        hits: list[tuple[int, int, float]] = []
        for index, term in enumerate(self.terms):
            found = islice((term.fallback or term).pattern.finditer(text), _MOST_HITS_IN_A_TEXT)
            starts = [match.start() for match in found]
            hits += [(start, index, 1 / len(starts)) for start in starts]
        hits.sort()
        lead_in = int(length * _LEAD_IN)

        def score(first: int) -> float:
            within = hits[first : bisect_right(hits, (hits[first][0] + length - lead_in,))]
            return sum({index: weight for _, index, weight in within}.values())

        start = hits[max(range(len(hits)), key=score)][0] if hits else 0
        return 0 if start < length / 2 else min(start - lead_in, max(len(text) - length, 0))


want_of = lru_cache(maxsize=64)(Want)


def _chunks(text: str) -> list[str]:
    """A common word counts only where it must be a value: in capitals, as `IT` is, in quotes, or alone."""
    found = [(_trimmed(match[match.lastindex or 0]), match[1]) for match in _CHUNK.finditer(text)]
    return [
        chunk
        for chunk, quoted in found
        if chunk and (chunk.lower() not in _STOP_WORDS or quoted or len(found) == 1 or (chunk[1:] and chunk.isupper()))
    ]


def _trimmed(chunk: str) -> str:
    chunk = chunk.strip(" .*#`%$_/")
    return chunk if is_plain_number(chunk) else chunk.strip("-")


def _terms(chunk: str) -> Iterator[Term]:
    if re.fullmatch("[가-힣]+", chunk):
        stem = _KOREAN_ENDING.sub("", chunk, count=1)
        yield _korean(chunk, _korean(stem) if stem != chunk else None)
    elif is_plain_number(chunk):
        yield _number(chunk)
    elif not chunk.isascii() or re.search(r"[\d@/]", chunk):
        yield _literal(chunk)
    else:
        words = [word for word in words_of(chunk) if word not in _STOP_WORDS]
        yield from [_literal(chunk)] if len(words_of(chunk)) > 1 else []
        if chunk.lower() in _STOP_WORDS:
            yield Term(chunk, chunk.lower(), re.compile(rf"\b{chunk}\b"))
        elif " " not in chunk:
            yield from map(_english, words)


def _korean(word: str, fallback: Term | None = None) -> Term:
    """Compounds are written with and without spaces."""
    return Term(word, word[0], re.compile(" ?".join(word)), fallback)


def _number(text: str) -> Term:
    """It matches with or without commas between its thousands, and with more zeros after its point."""
    whole, _, fraction = text.removeprefix("-").partition(".")
    sign = "-" * text.startswith("-")
    digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",?", whole)
    zeros = rf"\.{fraction.rstrip('0')}0*" if fraction.strip("0") else r"(?:\.0+)?"
    return Term(text, whole[-3:], re.compile(rf"(?<![A-Za-z0-9])(?<!\d[.,]){sign}0*{digits}{zeros}(?!\.?\d)"))


def _literal(text: str) -> Term:
    is_a_hash = len(text) >= _LEAST_ID_PREFIX and re.fullmatch(r"(?=.*[a-f])[0-9a-f]+", text)
    end = r"(?!\d)" if text[-1].isdigit() and not is_a_hash else ""
    needle = max(re.split(r"[^ !#-\[\]-~]", text.lower()), key=len) if text.lower() != text.upper() else text
    return Term(text, needle, re.compile(f"{_WORD_START if text.isascii() else ''}(?i:{re.escape(text)}){end}"))


def _english(word: str) -> Term:
    stem = _stem(word)
    forms = rf"{stem[-1]}?(?:{_SUFFIXES})?" if len(stem) >= _LEAST_STEM else ""
    return Term(word, stem, re.compile(rf"{_WORD_START}(?i:{stem}{forms})(?![a-z])(?!(?<=[A-Z])[A-Z]{{2}})"))


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    """What the forms of a word share: "cancel" of cancelled and cancellation, "주문" of 주문은."""
    if not word.isascii():
        return _KOREAN_ENDING.sub("", word, count=1)
    suffix = _SUFFIX.search(word, _LEAST_STEM)
    stem = word[: suffix.start()] if suffix else word
    return stem[:-1] if len(stem) > _LEAST_STEM and stem[-1] == stem[-2] else stem


@lru_cache(maxsize=65536)
def _is_in_word(stem: str, word: str) -> bool:
    """Whether a word of a name has the stem: as its own, in a compound, or cut short as `temp` is."""
    own = _stem(word)
    least = _LEAST_IN_A_COMPOUND if word.isascii() else 2
    if own == stem:
        return True
    is_in_compound = len(stem) >= least and (word.startswith(stem) or own.endswith(stem))
    is_cut_short = len(word) >= least and (stem.startswith(word) or (not word.isascii() and word in stem))
    return is_in_compound or is_cut_short


class _SearchedColumn:
    """A column as JSON, a line for each cell."""

    def __init__(self, values: list[Any]) -> None:
        try:
            self._json = _CELLS.encode_lines(values)
        except (UnicodeEncodeError, ValueError):  # a lone surrogate, or an integer of thousands of digits
            self._json = b"\n".join(dump_json(each).encode(errors="replace") for each in without_missing(values))
        if _KOREAN_JAMO in self._json:  # some systems write the Korean of a file's name decomposed
            self._json = unicodedata.normalize("NFC", self._json.decode()).encode()
        self._lower = self._json.lower()
        self._lines: list[bytes] = []

    def having(self, term: Term, *, whole_cells_only: bool) -> dict[int, float]:
        """Each row whose cell has the term, with the strength of that match."""
        needle = term.needle.encode(errors="replace")
        if needle not in self._lower:
            return {}
        self._lines = self._lines or self._json.split(b"\n")
        strengths = {}
        for line in set(self._lines) - {b"null"}:
            if needle in line.lower():
                text = _ESCAPE.sub(" ", line.decode()) if b"\\" in line else line.decode()
                if match := term.pattern.search(text):
                    is_whole = len(match[0]) == len(text.strip('"'))
                    strengths[line] = _WHOLE_CELL if is_whole else 0.0 if whole_cells_only else 1.0
        by_row = list(map(strengths.get, self._lines, repeat(0.0))) if strengths else []
        return dict(compress(enumerate(by_row), by_row))


class _Hits:
    """Where the cells have one term."""

    def __init__(self, term: Term, columns: list[_SearchedColumn], *, whole_cells_only: bool) -> None:
        self.text = term.text
        self.by_column = [cells.having(term, whole_cells_only=whole_cells_only) for cells in columns]
        self.rows: dict[int, float] = {}
        for having in self.by_column:
            in_both = {row: max(self.rows[row], having[row]) for row in self.rows.keys() & having.keys()}
            self.rows |= having | in_both


def _ranked(found: list[_Hits], count: int) -> Matches:
    scores: dict[int, float] = defaultdict(float)
    terms: dict[int, int] = defaultdict(int)  # a bit for each term that the row has
    for bit, hits in enumerate(found):
        rarity = math.log(1 + count / len(hits.rows))
        for row, strength in hits.rows.items():
            scores[row] += rarity * strength
            terms[row] |= 1 << bit
    rows = sorted(sorted(scores), key=scores.__getitem__, reverse=True)
    best, least = terms[rows[0]], _NEARLY_THE_BEST * scores[rows[0]]
    # A row that has only some of the best row's terms is a weaker match, however rare those are.
    good = dict.fromkeys(row for row in rows if terms[row] == best or (terms[row] & ~best and scores[row] >= least))
    shared = [hits for hits in found if not good.keys().isdisjoint(hits.rows)]
    # A column is the better the more of the terms it has in the best row, and then in any good one.
    weights = [
        sum((rows[0] in having) * len(found) + (not good.keys().isdisjoint(having)) for having in by_term)
        for by_term in zip(*(hits.by_column for hits in shared), strict=True)
    ]
    columns = sorted(compress(range(len(weights)), weights), key=lambda at: -weights[at])
    is_exact = any(hits.rows.get(rows[0]) == _WHOLE_CELL and len(hits.rows) < count / 2 for hits in shared)
    has_all = all(terms[row] == best for row in good)
    texts = [hits.text for hits in shared]
    words = [
        text for text in texts if not (has_all and any(text != other and text in other.lower() for other in texts))
    ]
    return Matches(list(good | dict.fromkeys(rows)), len(good), words, is_exact, has_all, columns)
