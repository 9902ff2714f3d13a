"""Each question about the real responses has one read_result call whose answer is that and nothing else."""

import json
import tomllib
from decimal import Decimal, InvalidOperation
from pathlib import Path

import pytest

from shaper import shape
from tests.reading import table
from tests.tools.held import Shelf, handle_in

CALLS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def questions(corpus):
    lines = (corpus / "varied" / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    return {str(number): json.loads(line, parse_float=Decimal) for number, line in enumerate(lines, 1)}


def comparable(value):
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    try:
        return Decimal(text)
    except InvalidOperation:
        return text


def test_every_question_has_a_call(questions):
    assert CALLS.keys() == questions.keys()


@pytest.mark.parametrize("number", CALLS)
def test_one_call_answers(corpus, questions, number):
    shelf, question = Shelf(), questions[number]
    body = (corpus / "varied" / question["body"]).read_bytes()
    first = shape(body, store=shelf.store)
    # A response that is shown whole needs no call. It is cut here, to show that one would answer all the same.
    handle = handle_in(first.text) if first.cut else shelf.hold(body)
    arguments = CALLS[number] if isinstance(CALLS[number], dict) else {"sql": CALLS[number]}
    text = shelf.read(handle, **arguments)
    found = [cell for row in table(text) for cell in row.values()] if "sql" in arguments else text.split("\n")[1:2]
    wanted = question["answer"] if isinstance(question["answer"], list) else [question["answer"]]
    assert list(map(comparable, found)) == list(map(comparable, wanted)), text
