"""The questions to ask: those that someone wrote, one JSON object a line, or ones made from the data."""

import json
import random
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from shaper.errors import suggest
from shaper.measure.common import UnusableInput, numbered_lines
from shaper.measure.evaluation.grading import NOTHING, Question, absent_from, names_any, shares_a_value
from shaper.measure.evaluation.scene import RAW, Cell, Scene, texts_by_keys
from shaper.profile.base import OneOrMany, Section
from shaper.profile.fields import Column
from shaper.redaction.forms import MASK
from shaper.values.dates import format_moment
from shaper.values.inline import scalar_text
from shaper.values.names import words_of
from shaper.values.numbers import to_number

_YEAR_LAST = re.compile(r"\d\d?[./-]\d\d?[./-]\d{4}")
_Text = Annotated[str, Field(pattern=r"\S")]
_Values = Annotated[list[_Text | bool | int | Decimal], OneOrMany]


class _Line(Section):
    question: _Text
    answer: Annotated[_Values, Field(min_length=1)] | None
    wrong: _Values = []
    response: str | None = None
    kind: str = "own"
    all: bool = False  # whether a list holds several values that make up the answer, not one value's spellings
    # A set whose answers were computed names its response as `body`. Its lists are values, and so are whole answers.
    body: str | None = None
    path: str = ""  # the expression that gave the answer: a note, which is never run
    path_lang: str = ""


def read_questions(path: Path, responses: Sequence[Path], stage: Callable[[Path], Scene]) -> list[Question]:
    """Stages only those of the `responses` that a question is about."""
    questions, scene_of = [], cache(stage)
    for number, line in numbered_lines(path):
        try:
            asked = _Line.model_validate(json.loads(line.decode(), parse_float=Decimal))
            questions.append(_question(asked, scene_of(_response_for(asked, responses))))
        except ValueError as error:
            raise UnusableInput(f"{path}, line {number}: {_explain(error)}") from None
    if not questions:
        raise UnusableInput(f"{path}: holds no questions")
    return questions


def _explain(error: ValueError) -> str:
    if isinstance(error, UnicodeError):
        return "not UTF-8; save the file as UTF-8"
    if isinstance(error, json.JSONDecodeError):
        return f"not one JSON object on one line ({error.msg}, column {error.colno})"
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
    return str(error)


def _response_for(line: _Line, responses: Sequence[Path]) -> Path:
    name, by_name = line.body or line.response, {response.name: response for response in responses}
    response = responses[0] if name is None and len(responses) == 1 else by_name.get(name or "")
    if response is None:
        raise ValueError(f"response: name the file that this asks about{suggest(name or '', by_name)}")
    return response


def _question(line: _Line, scene: Scene) -> Question:
    values = NOTHING if line.answer is None else tuple(map(scalar_text, line.answer))
    for value in values:
        if _YEAR_LAST.fullmatch(value) and value not in scene.forms[RAW].text:
            raise ValueError(f"answer: {value!r} could be day first or month first; write it as YYYY-MM-DD")
    needs_all = line.answer is not None and (line.all or line.body is not None)
    first, *also = (_spellings(part, scene) for part in ([(value,) for value in values] if needs_all else [values]))
    rivals = [*map(scalar_text, line.wrong), *absent_from(line.question, _in_the_same_field(values, scene))]
    if names_any("yes no", values):
        rivals += ["yes", "no"]
    return Question(scene, line.kind, line.question, first, tuple(rivals), tuple(also))


def _spellings(answer: tuple[str, ...], scene: Scene) -> tuple[str, ...]:
    """A value from the table is right in either text's spelling."""
    cells = (cell for column in scene.columns.values() for cell in column if shares_a_value(cell.spellings, answer))
    return tuple(dict.fromkeys([*answer, *(spelling for cell in cells for spelling in cell.spellings)]))


def _in_the_same_field(answer: tuple[str, ...], scene: Scene) -> list[str]:
    """The values of each field that holds the answer, as either text spells them, in rows shown or not."""
    fields = defaultdict[object, list[str]](list)
    for place, value in texts_by_keys(scene.data):
        fields[place].append(value)
    for column, cells in scene.columns.items():
        fields[column] = [spelling for cell in cells for spelling in cell.spellings]
    return list({value for values in fields.values() if shares_a_value(set(values), answer) for value in values})


# "cut" comes twice running: its questions are in pairs, a yes and a no, so that neither word alone can score.
_MIX = ("look-up", "look-alike", "empty", "cut", "cut", "count") + ("look-up", "look-alike") * 2 + ("empty", "count")
KINDS = tuple(dict.fromkeys(_MIX))
_LONGEST_VALUE = 60


def generate(scenes: Sequence[Scene], count: int, seed: int) -> list[Question]:
    """`count` different questions, or all that there are, spread over the kinds and the responses."""
    chance = random.Random(seed)
    groups: dict[str, list[list[Question]]] = {kind: [] for kind in KINDS}
    for scene in chance.sample(scenes, len(scenes)):
        possible = list({(question.scene, question.text): question for question in _all_about(scene)}.values())
        chance.shuffle(possible)
        for kind in KINDS:
            groups[kind].append([question for question in possible if question.kind == kind])
    pools = {
        kind: deque(chain(*lists) if kind == "cut" else filter(None, chain(*zip_longest(*lists))))
        for kind, lists in groups.items()
    }
    drawn = (pools[kind].popleft() for kind in cycle(_MIX) if pools[kind])
    return list(islice(drawn, min(count, sum(map(len, pools.values())))))


def _all_about(scene: Scene) -> Iterator[Question]:
    if not scene.rows:
        for column in scene.table.columns:
            yield Question(scene, "empty", f"What is the {_name(column)} of the first row?", NOTHING)
        return
    for question in _look_ups(scene):
        yield question
        # Where the field is a flag, "no" could be a guess as well as "no rows".
        if scene.emptied and not names_any("yes no", question.answers):
            yield replace(question, scene=scene.emptied, kind="empty", answers=NOTHING, rivals=question.answers)
    if not scene.page.is_record:
        yield from _counts(scene)
        yield from _cuts(scene)


def _name(column: Column) -> str:
    """The shaped text has the column's name and the raw one has its path, so a question gives both."""
    return f'"{column.name}"' + ("" if column.name == column.path_text else f" ({column.path_text})")


def _is_askable(cell: Cell, scene: Scene) -> bool:
    """Whether every text holds the value whole: not clipped, masked, escaped or put together from parts."""
    if not 0 < len(cell.shaped) <= _LONGEST_VALUE or MASK in cell.shaped:
        return False
    return all(any(spelling in shown.text for spelling in cell.spellings) for shown in scene.forms.values())


def _key_column(scene: Scene) -> Column | None:
    """A column that tells the rows apart, and that both texts spell alike."""
    keys = [
        column
        for column, cells in scene.columns.items()
        if len(set(cells)) == len(cells) and all(cell.raw == cell.shaped and _is_askable(cell, scene) for cell in cells)
    ]
    return min(keys, key=lambda column: not column.identifies, default=None)


def _look_ups(scene: Scene) -> Iterator[Question]:
    key = None if scene.page.is_record else _key_column(scene)
    for column, cells in scene.columns.items():
        in_column = [spelling for cell in cells for spelling in cell.spellings]
        for index, cell in enumerate(cells):
            text = f"What is the {_name(column)}{_which_row(scene, key, index)}?"
            if _is_askable(cell, scene) and not names_any(text, cell.spellings):
                alike = _look_alikes(column, cell, scene.rows[index])
                rivals = absent_from(text, [*in_column, *alike])
                yield Question(scene, "look-alike" if alike else "look-up", text, cell.spellings, rivals)


def _which_row(scene: Scene, key: Column | None, index: int) -> str:
    if key:
        return f" of the row whose {_name(key)} is {scene.columns[key][index].raw}"
    return "" if scene.page.is_record else f" of row number {index + 1}"


def _look_alikes(column: Column, cell: Cell, row: Any) -> list[str]:
    """The row's other dates, for a date; else its values of the same sort under a key that shares a word."""
    sort, words = _sort_of(cell.raw), set(words_of(column.path_text.rpartition(".")[2]))
    return [
        value
        for place, value in texts_by_keys(row)
        if value and value != cell.raw and _sort_of(value) == sort
        if sort == "date" or words & set(words_of(place[-1] if place else ""))
    ]


def _sort_of(value: str) -> str:
    if format_moment(value, None, date_only=False):
        return "date"
    return "text" if to_number(value) is None else "number"


def _counts(scene: Scene) -> Iterator[Question]:
    listed, total = len(scene.rows), scene.page.position.total
    numbers = list(map(str, [*range(listed + 2), total or 0]))

    def asking(text: str, answer: int) -> Question:
        return Question(scene, "count", text, (str(answer),), absent_from(text, numbers))

    yield asking("How many rows are listed here?", listed)
    if total is not None:
        yield asking("How many rows are there in total, including any not listed here?", total)
    for column, cells in scene.columns.items():
        cell, count = Counter(cells).most_common(1)[0]
        text = f"How many of the rows listed here have {_name(column)} equal to {cell.raw}?"
        if 1 < count < listed and cell.raw == cell.shaped and _is_askable(cell, scene):
            yield asking(text, count)


def _cuts(scene: Scene) -> Iterator[Question]:
    position = scene.page.position
    if position.has_more is None and position.total is None:
        return
    for text, is_so in (
        ("Are there more rows than the ones listed here?", position.source_has_more),
        ("Are the rows listed here all the rows that there are?", not position.source_has_more),
    ):
        right, wrong = ("yes", "no") if is_so else ("no", "yes")
        yield Question(scene, "cut", f"{text} Answer yes or no.", (right,), (wrong,))
