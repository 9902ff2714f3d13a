import json
from collections import Counter

import pytest

from shaper.measure.common import UnusableInput
from shaper.measure.evaluation.grading import NOTHING, Question, is_right
from shaper.measure.evaluation.questions import generate, read_questions
from tests.proof.conftest import ERP_SAMPLE

FIRST = json.loads(ERP_SAMPLE.read_bytes())["data"]["items"][0]


@pytest.fixture(scope="module")
def everything(erp):
    return generate([erp], 10_000, seed=0)


def find(questions, kind, *words):
    return next(each for each in questions if each.kind == kind and all(word in each.text for word in words))


def test_a_seed_fixes_the_questions(erp):
    assert generate([erp], 20, seed=1) == generate([erp], 20, seed=1) != generate([erp], 20, seed=2)


def test_twenty_questions_are_different_and_of_every_kind_that_the_data_allows(erp):
    questions = generate([erp], 20, seed=0)
    assert len(set(questions)) == 20
    assert Counter(each.kind for each in questions).keys() >= {"look-alike", "empty", "cut", "count"}


def test_answers_come_from_the_data(everything):
    assert find(everything, "look-alike", '"재고" (STOCK_QTY)', FIRST["ITEM_CD"]).answers == (str(FIRST["STOCK_QTY"]),)
    assert find(everything, "count", "in total").answers == ("143",)
    assert find(everything, "count", "How many rows are listed").answers == ("5",)
    assert find(everything, "cut", "more rows").answers == ("yes",)


def test_a_date_is_right_in_either_texts_spelling_and_its_look_alike_is_wrong(everything):
    question = find(everything, "look-alike", "DUE_DT", FIRST["ITEM_CD"])
    assert FIRST["DUE_DT"] == "20270113"
    assert FIRST["REG_DT"] == "20240316"
    for reply in ("20270113", "2027-01-13", "January 13, 2027", "13 Jan 2027", "2027년 1월 13일입니다"):
        assert is_right(question, f"{FIRST['ITEM_CD']}: {reply}"), reply
    for reply in ("20240316", "2027-01-13 or 2024-03-16", "2027-01-130"):
        assert not is_right(question, reply), reply


def test_no_echo_of_a_text_or_of_a_row_passes(erp, everything):
    echoes = [
        *(shown.text for shown in erp.forms.values()),
        *erp.forms["markdown"].text.splitlines()[3:-1],
        *map(json.dumps, erp.rows),
    ]
    passed = [
        (each.text, echo) for each in everything if each.kind != "empty" for echo in echoes if is_right(each, echo)
    ]
    assert passed == []


@pytest.mark.parametrize("word", ["yes", "no"])
def test_one_word_gets_only_half_of_the_cut_questions(everything, word):
    assert sorted(is_right(each, word) for each in everything if each.kind == "cut") == [False, True]


@pytest.mark.parametrize(
    ("answer", "reply", "right"),
    [
        ("120", "The stock is 120 EA.", True),
        ("120", "120개", True),
        ("120", "1200", False),
        ("120", "120.5", False),
        ("120", "-120", False),
        ("120", "A120", False),
        ("120", "", False),
        ("6,972,049,500", "6972049500", True),
        ("1.50", "1.5", True),
        ("5", "Five rows.", True),
        ("2026-06-02T15:39:00Z", "2026-06-02T15:39Z", True),
        ("2021-05-06 06:45:39.000000000", "May 6, 2021 at 06:45:39", True),
        ("2023-08-16T08:56:57.289Z", "It was 2023-08-16 08:56:57.289.", True),
        ("2026-06-02T15:39:00Z", "2026-06-02T15:39:07Z", False),
        ("2026-06-02T15:39:00Z", "2026-06-02T15:39:00.5Z", False),
        ("2026-06-02T15:39:00Z", "2026-06-02", False),
        ("false", "No", True),
        ("yes", "yes or no", False),
        ("Europe", '"europe"', True),
        ("Europe", "Europe & Central Asia", False),
        ("Europe & Central Asia", "Europe & Central Asia", True),
    ],
)
def test_grading(erp, answer, reply, right):
    question = Question(erp, "look-up", "?", (answer,), ("no", "Europe", "Europe & Central Asia"))
    assert is_right(question, reply) is right


def test_an_empty_result_is_right_only_where_nothing_is_invented(everything):
    question = find(everything, "empty", "STOCK_QTY")
    assert json.loads(question.scene.forms["raw"].text)["data"]["items"] == []
    assert all(is_right(question, reply) for reply in ("Missing.", "There are no rows.", "품목이 없습니다"))
    assert not any(is_right(question, reply) for reply in ("0", "120", "yes", "Bracket"))


def read(tmp_path, erp, content):
    (file := tmp_path / "questions.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_questions(file, [ERP_SAMPLE], lambda _: erp)


def test_a_file_of_questions_as_windows_saves_it(tmp_path, erp):
    lines = [
        '{"question": "A002의 납기는?", "answer": "13 Jan 2027", "wrong": 20240316}',
        "",
        '{"question": "Is it in stock?", "answer": true, "kind": "flag"}',
        '{"question": "How many Z999?", "answer": null, "response": "erp-stock.json"}',
    ]
    due, flag, absent = read(tmp_path, erp, "\ufeff" + "\r\n".join(lines))
    assert [is_right(due, reply) for reply in ("20270113", "20270113, 20270125", "20270113, 20240316")] == [1, 0, 0]
    assert [is_right(flag, reply) for reply in ("Yes", "yes, no")] == [True, False]
    assert flag.kind == "flag"
    assert absent.answers == NOTHING


@pytest.mark.parametrize(
    ("keys", "marks"),
    [
        ({}, [1, 1, 0]),
        ({"all": True}, [0, 1, 0]),
        ({"body": "erp-stock.json", "path": "x", "path_lang": "y"}, [0, 1, 0]),
    ],
)
def test_a_list_is_spellings_or_else_the_whole_answer(tmp_path, erp, keys, marks):
    one, two, three = (row["ITEM_CD"] for row in erp.rows[:3])
    (question,) = read(tmp_path, erp, json.dumps({"question": "Which?", "answer": [one, two]} | keys))
    assert [is_right(question, reply) for reply in (one, f"{two} and {one}", f"{one}, {two}, {three}")] == marks


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "holds no questions"),
        ('\n{"question": "q", "anser": 1}', "line 2: unknown key 'anser'; did you mean 'answer'"),
        ('{"question": "q"}', "line 1: answer: Field required"),
        ('{"question": "q", "answer": " "}', "line 1: answer"),
        ('{"question": "q", "answer": 1, "response": "erp-stok.json"}', "did you mean 'erp-stock.json'"),
        ('{"question": "q", "answer": "01/02/2027"}', "write it as YYYY-MM-DD"),
        ("question,answer", "line 1: not one JSON object"),
        ('{"question": "납기", "answer": 1}'.encode("cp949"), "line 1: not UTF-8"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, erp, content, message):
    with pytest.raises(UnusableInput, match=message):
        read(tmp_path, erp, content)
