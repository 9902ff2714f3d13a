import json
from pathlib import Path

import pytest
from tabulate import tabulate

from benchmarks.common import load_corpus
from shaper import Profile
from shaper.authoring.samples import Sample
from shaper.measure.common import UnusableInput
from shaper.measure.evaluation.grading import is_right
from shaper.measure.evaluation.questions import generate
from shaper.measure.evaluation.scene import stage, stage_whole

ROWS = [{"id": f"r{number}", "n": number, "note": "x"} for number in range(6)]


def staged(body, count=2, name="body.json", **keys):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return stage(Sample(Path(name), body), Profile(**{"fields": ["id", "n"], "label": False} | keys), rows=count)


def test_raw_and_shaped_hold_the_same_rows_and_the_sources_total(erp):
    data = json.loads(erp.forms["raw"].text)["data"]
    assert len(data["items"]) == 5
    assert data["totalCount"] == 143
    assert len(data["items"][0]) == 34
    shown = [line.split(" | ")[0][2:] for line in erp.forms["markdown"].text.splitlines()[3:-1]]
    assert shown == [item["ITEM_CD"] for item in data["items"]]


@pytest.mark.parametrize(
    ("body", "keys", "raw"),
    [
        (ROWS, {"rows": "@"}, ROWS[:2]),
        ({"items": ROWS}, {"fields": None}, {"items": ROWS[:2]}),
        ({"items": ROWS}, {"rows": "items", "where": "n > 3"}, {"items": ROWS[:2]}),
        ({"g": [{"r": ROWS[:3]}, {"r": ROWS[3:]}]}, {"rows": "g[].r[]"}, {"g": [{"r": ROWS[:2]}]}),
        ({k: {"n": 1} for k in "abc"}, {"rows": "@", "key": "id"}, {"a": {"n": 1}, "b": {"n": 1}}),
        (
            {"names": ["id", "n"], "rows": [["a", 1], ["b", 2], ["c", 3]]},
            {"rows": "rows", "columns": "names"},
            {"names": ["id", "n"], "rows": [["a", 1], ["b", 2]]},
        ),
        (ROWS[0], {"rows": "@"}, ROWS[0]),
    ],
    ids=["list", "automatic", "filtered", "projection", "map", "arrays", "record"],
)
def test_each_layout_is_cut_to_the_rows_shown(body, keys, raw):
    assert json.loads(staged(body, **keys).forms["raw"].text) == raw


def test_xml_and_csv_stay_in_their_own_format():
    xml = "<r>" + "".join(f"<i><id>r{n}</id><n>{n}</n></i>" for n in range(3)) + "</r>"
    assert staged(xml.encode(), 1, "body.xml", rows="r.i").forms["raw"].text == "<r><i><id>r0</id><n>0</n></i></r>"
    table = staged("id,n\n가,1\n나,2\n".encode("cp949"), 1, "body.csv", rows="@", encoding="cp949")
    assert table.forms["raw"].text == "id,n\n가,1\n"
    assert table.emptied.forms["raw"].text == "id,n\n"


def test_rows_that_the_budget_drops_leave_the_raw_text_too():
    scene = staged([{"id": f"r{n}", "n": "word " * 20} for n in range(6)], 6, rows="@", max_bytes=300)
    assert len(json.loads(scene.forms["raw"].text)) == scene.forms["markdown"].text.count("| r") == 2


def test_an_emptied_response_claims_no_total_and_no_more():
    scene = staged({"items": ROWS, "total": 9, "more": True}, rows="items", total="total", next="more")
    assert json.loads(scene.emptied.forms["raw"].text) == {"items": [], "total": 0, "more": False}


def test_credentials_are_not_sent_to_the_model():
    assert "hunter22" not in staged([ROWS[0] | {"password": "hunter22"}], rows="@").forms["raw"].text


@pytest.mark.parametrize("body", [b"{broken", b'{"other": [1]}'])
def test_a_response_without_rows_is_refused_by_name(body):
    with pytest.raises(UnusableInput, match=r"body\.json: no rows"):
        staged(body, rows="items")


def test_every_corpus_body_gives_questions_that_an_echo_fails(corpus):
    for body in load_corpus(corpus):
        scene = stage(Sample.read(body.path), body.profile(), rows=3)
        questions = [each for each in generate([scene], 8, seed=0) if each.kind != "empty"]
        assert questions, body.name
        for question in questions:
            assert all(is_right(question, answer) for answer in question.answers), (body.name, question.text)
            assert not is_right(question, scene.forms["markdown"].text), (body.name, question.text)


@pytest.mark.parametrize("form", ["plain", "html", "tsv"])
@pytest.mark.parametrize("fields", [None, ["ID"]])
def test_a_printed_tables_credentials_do_not_go_to_the_model(form, fields):
    table = tabulate([[number, f"swordfish{number}x"] for number in range(4)], ["ID", "PASSWORD"], form)
    table = {"html": f"<html>{table}" if fields else table, "tsv": table.replace(" ", "")}.get(form, table)
    raw = stage_whole(Sample(Path("users.txt"), table.encode()), Profile(fields=fields)).forms["raw"].text
    assert raw.count("***") == 4
    assert "swordfish" not in raw
