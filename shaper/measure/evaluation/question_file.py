"""Questions that someone wrote, one JSON object a line."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from shaper.errors import suggest
from shaper.measure.evaluation.grading import NOTHING, Question, absent_from, names_any, shares_a_value
from shaper.measure.evaluation.scene import RAW, Scene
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


def read_questions(path: Path, scenes: Sequence[Scene]) -> list[Question]:
    questions = []
    for number, line in numbered_lines(path):
        try:
            questions.append(_question(_Line.model_validate(json.loads(line.decode(), parse_float=Decimal)), scenes))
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


def _question(line: _Line, scenes: Sequence[Scene]) -> Question:
    by_name = {scene.name: scene for scene in scenes}
    scene = scenes[0] if line.response is None and len(scenes) == 1 else by_name.get(line.response or "")
    if scene is None:
        raise ValueError(f"response: name the file that this asks about{suggest(line.response or '', by_name)}")
    answers = NOTHING if line.answer is None else tuple(map(scalar_text, line.answer))
    for answer in answers:
        if _YEAR_LAST.fullmatch(answer) and answer not in scene.texts[RAW]:
            raise ValueError(f"answer: {answer!r} could be day first or month first; write it as YYYY-MM-DD")
    rivals = list(map(scalar_text, line.wrong))
    if names_any("yes no", answers):
        rivals += ["yes", "no"]
    # A value from the table is right in either text's spelling, and its column holds the wrong answers.
    for cells in scene.columns.values():
        if same := [cell for cell in cells if shares_a_value(cell.spellings, answers)]:
            answers += same[0].spellings
            rivals += absent_from(line.question, [spelling for cell in cells for spelling in cell.spellings])
    return Question(scene, line.kind, line.question, answers, tuple(rivals))
