"""The forms that a table takes in a response, each found with no profile."""

import json
import tomllib

import pytest

from shaper import MemoryStore, Profile, result_reader, shape
from shaper.authoring.init import draft_profile
from shaper.authoring.samples import Sample
from tests.reading import suggested_call, table

N = range(400)
ATTRIBUTE = ' a="1"'
CUTTING = Profile(whole_up_to=0)
SECOND = {"city": "city 1", "temp": "11"}


def spans(text):
    return [{"type": "text", "plain_text": word, "annotations": {"bold": False}} for word in text.partition(" ")]


FORMS = {
    "parallel arrays": {"lat": 1, "daily": {"city": [f"city {n}" for n in N], "temp": [10 + n for n in N]}},
    "rows under a header": {"columns": ["city", "temp"], "data": [[f"city {n}", 10 + n] for n in N]},
    "a header in the first row": {"values": [["city", "temp"], *([f"city {n}", 10 + n] for n in N)]},
    "typed cells under a header": {
        "schema": {"fields": [{"name": "city", "type": "STRING"}, {"name": "temp", "type": "INT"}]},
        "rows": [{"f": [{"v": f"city {n}"}, {"v": str(10 + n)}]} for n in N],
    },
    "typed values": {"Items": [{"city": {"S": f"city {n}"}, "temp": {"N": str(10 + n)}} for n in N]},
    "key and value pairs": [
        {"fields": [{"key": "city", "value": f"city {n}"}, {"key": "temp", "value": 10 + n}]} for n in N
    ],
    "JSON in a string": {"result": json.dumps([{"city": f"city {n}", "temp": 10 + n} for n in N])},
    "annotated values": [
        {"city": {"value": f"city {n}", "source": "API", "at": n}, "temp": {"value": 10 + n, "source": "UI", "at": n}}
        for n in N
    ],
    "tagged values and rich text": [
        {"city": {"type": "title", "title": spans(f"city {n}")}, "temp": {"type": "number", "number": 10 + n}}
        for n in N
    ],
    "the list inside one parent": {
        "result": [{"unit": "C", "points": [{"city": f"city {n}", "temp": 10 + n} for n in N]}]
    },
    "text or an element": "<r>"
    + "".join(f"<row><city{ATTRIBUTE * (n % 2)}>city {n}</city><temp>{10 + n}</temp></row>" for n in N)
    + "</r>",
}


@pytest.mark.parametrize("body", FORMS.values(), ids=FORMS)
def test_the_table_is_found_and_its_names_can_be_queried(body):
    store = MemoryStore()
    result = shape(body if isinstance(body, str) else json.dumps(body), CUTTING, store=store)
    assert result.received == 400
    assert table(result.text)[1].items() >= SECOND.items()
    assert "temp: 10 to 409" in result.text
    handle = result.text.split('handle="')[1].split('"')[0]
    answer = result_reader(store)(handle, sql="select temp from t where city = 'city 333'")
    assert table(answer) == [{"temp": "343"}]


def test_a_map_has_its_key_as_a_column():
    text = shape({"stock": {f"A-{n}": {"qty": n, "site": "Busan"} for n in N}}).text
    assert table(text)[7].items() >= {"key": "A-7", "qty": "7"}.items()


def test_series_are_labelled_by_their_parent():
    series = [
        {"metric": {"pod": pod}, "values": [[1_800_000_000 + 60 * n, str(n + offset)] for n in range(200)]}
        for pod, offset in (("web", 0), ("db", 5000))
    ]
    rows = table(shape({"status": "success", "data": {"result": series}}, CUTTING).text)
    assert rows[0].items() >= {"metric.pod": "web", "col0": "1800000000", "col1": "0"}.items()
    assert rows[-1].items() >= {"metric.pod": "db", "col1": "5199"}.items()


def test_a_matrix_has_its_indexes():
    rows = [{"cells": [{"km": 10 * row + cell, "road": "open " * 9} for cell in range(6)]} for row in range(4)]
    assert {"rows#": "3", "cells#": "2", "km": "21"} in table(shape({"rows": rows}).text)


def test_lists_that_all_matter_share_the_budget():
    text = shape({side: [[f"{1000 + n}.5", n] for n in N] for side in ("bids", "asks")}).text
    assert all(f"Table {side} (" in text for side in ("bids", "asks"))
    assert text.count("Over all 400 rows received") == 2


def test_a_parent_with_few_fields_is_carried_by_its_children():
    groups = [{"GroupId": f"g{n}", "OwnerId": n % 2, "Members": [{"id": n, "bio": "word " * 30}]} for n in range(12)]
    assert table(shape({"Groups": groups}).text)[3].items() >= {"GroupId": "g3", "OwnerId": "1", "id": "3"}.items()


def test_a_tree_is_one_table_with_the_way_to_each_node():
    leaves = [{"name": f"f{n}.py", "type": "file", "size": n} for n in range(40)]
    tree = [{"name": "src", "type": "dir", "children": [{"name": "app", "type": "dir", "children": leaves}]}]
    assert {"parent_path": "src/app", "name": "f3.py", "type": "file", "size": "3"} in table(
        shape(tree, Profile(format="markdown")).text
    )


def test_a_lone_object_among_lists_is_a_list_of_one():
    rows = [{"id": n, "line": {"sku": "A"} if n % 2 else [{"sku": "B"}, {"sku": "C"}]} for n in range(20)]
    assert [row["line.sku"] for row in table(shape(rows).text)[:2]] == ["B, C", "A"]


def test_a_record_of_nothing_but_tables_is_not_empty():
    body = {name: [{f"{name}_id": n, "text": "word " * 40} for n in range(20)] for name in "abcdef"}
    assert shape(body).status == "ok"
    assert all(f"{name} (" in shape(body).text for name in body)


def test_following_the_hint_of_a_sample_skips_no_row():
    store, rows = MemoryStore(), [{"id": n, "state": "bad" if n == 300 else "fine"} for n in N]
    text = shape(rows, store=store).text
    seen = {row["id"] for row in table(text)}
    while call := suggested_call(text):
        text = result_reader(store)(**call[1])
        seen |= {row["id"] for row in table(text)}
    assert seen == set(map(str, N))


@pytest.mark.parametrize("name", [name for name, body in FORMS.items() if not isinstance(body, str)])
def test_a_draft_reads_the_same_table(name, tmp_path):
    (tmp_path / "sample.json").write_text(json.dumps(FORMS[name]))
    profile = Profile(**tomllib.loads(draft_profile([Sample.read(tmp_path / "sample.json")])))
    row = table(shape(json.dumps(FORMS[name]), profile).text)[1]
    assert row["city"] == "city 1"
    assert row["temp"] == "11"
