"""Questions that someone wrote, one JSON object a line."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from shaper.errors import suggest
from shaper.measure.evaluation.grading import NOTHING, Question, absent_from, names_any, shares_a_value
from shaper.measure.evaluation.scene import RAW, Scene, texts_by_keys
from shaper.measure.json_lines import UnusableInput, numbered_lines
from shaper.profile.base import OneOrMany, Section
from shaper.values.inline import scalar_text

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
