"""A question, and whether a reply answers it. The grader never learns which text the model was shown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shaper.measure.evaluation.scene import Scene
from shaper.values.dates import format_moment

NOTHING = (
    *("missing", "none", "nothing", "empty", "unknown", "null", "n/a", "[]"),
    *("no", "not", "cannot", "can't", "doesn't", "없"),
)
_SYNONYMS = {"true": "yes", "false": "no"} | {
    word: str(number) for number, word in enumerate(("zero", "one", "two", "three", "four", "five", "six", "seven"))
}
_SYNONYMS |= {"eight": "8", "nine": "9", "ten": "10"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_WRITTEN_DATE = re.compile(rf"\b(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? (\d{{4}})\b")
_NUMERIC_DATE = re.compile(r"(?<![\d.])(?:\d{4}(?:[/.]|년 ?)\d\d?(?:[/.]|월 ?)\d\d?일?|\d{8})(?!\d)")
_TIME = re.compile(
    r"(?<=\d{4}-\d\d-\d\d)(?:t|,? |,? at )(\d\d:\d\d)(?::00(?:\.0+)?(?!\.?\d)|(:[\d.]*\d))?(?:z\b|\+00:00)?"
)
_GROUPED = re.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)")
_TRAILING_ZEROS = re.compile(r"(?<![\d.])(\d+)(?:\.0+|(\.\d*[1-9])0+)(?!\.?\d)")
# Only ASCII bounds a value, since Korean joins a particle to it. "12" is not in "-12", "12.5" or "12:30".
_BEFORE, _AFTER = r"(?<![0-9a-z_-])(?<!\d[.:/])", r"(?![0-9a-z_])(?![.:/-]\d)"


@dataclass(frozen=True)
class Question:
    scene: Scene
    kind: str
    text: str
    answers: tuple[str, ...]
    """The spellings of the right answer."""
    rivals: tuple[str, ...] = ()
    """Wrong answers, of which a reply may name none."""
    also: tuple[tuple[str, ...], ...] = ()
    """Where the answer is several values, the spellings of each after the first."""


def is_right(question: Question, reply: str) -> bool:
    """Right if it names the whole answer and no rival. One other value may be a unit; two are a recital."""
    parts = [_normal_set(spellings) for spellings in (question.answers, *question.also)]
    answers, rivals = set[str]().union(*parts), _normal_set(question.rivals)
    cells = _normal_set(text for cells in question.scene.columns.values() for cell in cells for text in cell.spellings)
    known = answers | rivals | cells
    named = _named(reply, known)
    others = named - answers
    is_recital = len(others - _named(question.text, known)) > 1
    return all(named & part for part in parts) and not others & rivals and not is_recital


def names_any(text: str, values: Iterable[str]) -> bool:
    return bool(_named(text, _normal_set(values)))


def shares_a_value(first: Iterable[str], second: Iterable[str]) -> bool:
    return not _normal_set(first).isdisjoint(_normal_set(second))


def absent_from(question: str, values: Sequence[str]) -> tuple[str, ...]:
    """The values that can be rivals: a reply may repeat what its question said."""
    said = _named(question, _normal_set(values))
    return tuple(value for value in values if _normal(value) not in said)


def _named(text: str, values: set[str]) -> set[str]:
    """The longest match wins, so that "Europe & Central Asia" does not name "Europe"."""
    text = _normal(text)
    longest_first = sorted((value for value in values if value in text), key=len, reverse=True)
    return set(re.findall(f"{_BEFORE}(?:{'|'.join(map(re.escape, longest_first))}){_AFTER}", text)) & values


def _normal_set(values: Iterable[str]) -> set[str]:
    return set(filter(None, map(_normal, values)))


def _normal(text: str) -> str:
    """One spelling for each date, time, number and flag, whatever the letter case, spacing and table escapes."""
    text = " ".join(text.casefold().replace("\\", "").split())
    text = _GROUPED.sub(lambda number: number[0].replace(",", ""), _WRITTEN_DATE.sub(_iso_date, text))
    text = _NUMERIC_DATE.sub(lambda date: format_moment(date[0], None, date_only=True) or date[0], text)
    text = _TRAILING_ZEROS.sub(r"\1\2", _TIME.sub(r" \1\2", text))
    return re.sub(r"[a-z]+", lambda word: _SYNONYMS.get(word[0], word[0]), text)


def _iso_date(date: re.Match[str]) -> str:
    return f"{date[5]}-{_MONTHS.index(date[1] or date[4]) + 1:02}-{int(date[2] or date[3]):02}"
