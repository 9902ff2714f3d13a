"""Bodies in each format, and what Python tools return."""

import dataclasses
import enum
import json
import sqlite3
from collections import namedtuple
from datetime import date
from decimal import Decimal
from types import MappingProxyType
from uuid import UUID

import pandas
import polars
import pydantic
import pytest
import sqlalchemy

from shaper import Profile, shape
from tests.reading import shaped_text, table

ROWS = [{"id": 1, "name": "가"}, {"id": 2, "name": None}]
EXPECTED = [{"id": "1", "name": "가"}, {"id": "2", "name": ""}]
JSON = json.dumps(ROWS, ensure_ascii=False)
SQL = "select 1 as id, '가' as name union all select 2, null"


class Model(pydantic.BaseModel):
    id: int
    name: str | None


SQLITE = sqlite3.connect(":memory:")
ALCHEMY = sqlalchemy.create_engine("sqlite://", creator=lambda: SQLITE).connect()


def sqlite_cursor(row_factory=None):
    cursor = SQLITE.cursor()
    cursor.row_factory = row_factory
    return cursor.execute(SQL)


def alchemy_result():
    return ALCHEMY.execute(sqlalchemy.text(SQL))


INPUTS = {
    "text": lambda: JSON,
    "text with a BOM": lambda: "\ufeff" + JSON,
    "bytes with a BOM": lambda: JSON.encode("utf-8-sig"),
    "UTF-16": lambda: JSON.encode("utf-16"),
    "memoryview": lambda: memoryview(JSON.encode()),
    "JSON in a string": lambda: json.dumps(JSON),
    "NDJSON": lambda: "\r\n\r\n".join(map(json.dumps, ROWS)),
    "tuple of mappings": lambda: tuple(map(MappingProxyType, ROWS)),
    "dataclasses": lambda: [dataclasses.make_dataclass("Row", ["id", "name"])(**row) for row in ROWS],
    "named tuples": lambda: [namedtuple("Row", "id name")(**row) for row in ROWS],
    "models": lambda: [Model(**row) for row in ROWS],
    "root model": lambda: pydantic.RootModel[list[Model]](ROWS),
    "sqlite rows": lambda: sqlite_cursor(sqlite3.Row).fetchall(),
    "sqlite cursor": sqlite_cursor,
    "SQLAlchemy rows": lambda: alchemy_result().all(),
    "SQLAlchemy result": alchemy_result,
    "SQLAlchemy mappings": lambda: alchemy_result().mappings().all(),
    "pandas": lambda: pandas.DataFrame(ROWS),
    "pandas with an index": lambda: pandas.DataFrame(ROWS).set_index("id"),
    "polars": lambda: polars.DataFrame(ROWS),
    "iterator": lambda: iter(ROWS),
}


@pytest.mark.parametrize("keys", [{"rows": "@", "fields": ["id", "name"]}, {}], ids=["whitelist", "automatic"])
@pytest.mark.parametrize("make", INPUTS.values(), ids=INPUTS)
def test_every_input_gives_the_same_table(make, keys):
    result = shape(make(), Profile(**keys))
    assert table(result.text) == EXPECTED
    assert result.savings.before == shape(ROWS).savings.before


def test_python_values():
    color = enum.Enum("Color", {"RED": "red"}, type=str)
    row = {"d": Decimal("1.10"), "t": date(2027, 1, 2), "u": UUID(int=1), "e": color.RED, "s": {2, 1}, "n": 10**5000}
    for format in ("markdown", "records"):
        text = shaped_text([row], fields=list(row), format=format)
        assert all(each in text for each in ("1.10", "2027-01-02", str(UUID(int=1)), " red ", "1, 2", "1" + "0" * 5000))
    frame = pandas.DataFrame({"f": pandas.Series([0.1], dtype="float32"), "t": [pandas.NaT], "i": [2**62 + 1]})
    assert table(shaped_text(frame, fields=["f", "t", "i"])) == [{"f": "0.1", "t": "", "i": str(2**62 + 1)}]


def test_nan_and_lone_surrogates():
    assert shaped_text(rb'[{"a":NaN,"b":"\ud83d"}]', fields=["a", "b"]).endswith(r"| NaN | \ud83d |")


def test_json_inside_a_string_on_the_way_to_the_rows():
    assert table(shaped_text({"d": json.dumps({"items": ROWS})}, rows="d.items", fields=["id", "name"])) == EXPECTED
    assert table(shape({"d": JSON}).text) == EXPECTED


def nested(levels):
    value = []
    for _ in range(levels):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda: b'[{"id": 1', "Not valid JSON: Expecting ',' delimiter at line 1, column 10."),
        (lambda: b" ", "The body is empty."),
        (lambda: b"<!DOCTYPE html><html><title>Sign in</title>", "An HTML page came instead of data. Sign in"),
        (lambda: b'{"id":1}\n{"id":', "Not valid NDJSON: line 2."),
        (lambda: b"<a><b></a>", "Not valid XML"),
        (lambda: b'<!DOCTYPE a [<!ENTITY x "boom">]><a>&x;</a>', "entities are disabled"),
        (lambda: JSON.encode("cp949"), "The body is not in UTF-8."),
        (lambda: b" " * (64 * 2**20 + 1), "over the limit of 64 MB"),
        (lambda: b"[" * 100_000, "nested more than 200 levels"),
        (lambda: b'[{"id":1,"skipped":' + b"[" * 201 + b"]" * 201 + b"}]", "nested more than 200 levels"),
        (lambda: b"<a>" * 300 + b"</a>" * 300, "nested more than 200 levels"),
        (lambda: [{"id": nested(300)}], "nested more than 200 levels"),
    ],
)
def test_a_body_that_cannot_be_read(body, cause):
    result = shape(body(), Profile(rows="@", fields=["id", "name"]))
    assert (result.status, result.failure.layer) == ("error", "decoding")
    assert cause in result.text


def test_brackets_in_text_are_not_nesting():
    assert shape(json.dumps([{"id": 1, "x": "[" * 300 + "]" * 300}]), Profile(rows="@", fields=["id"])).status == "ok"


def test_a_large_body_is_counted_and_filtered_whole():
    body = json.dumps({"d": [{"id": n, "pad": "x" * 100} for n in range(20_000)], "t": 30_000}).encode()
    result = shape(body, Profile(rows="d", total="t", fields=["id"]))
    assert (result.shown, result.received, result.total) == (20, 20_000, 30_000)
    assert table(shaped_text(body, rows="d", fields=["id"], where="id == 19999")) == [{"id": "19999"}]


XML = "<r><items>{}</items></r>"
ITEM = "<item><id>1</id><name>똠방각하</name><tags><tag><n>x</n></tag></tags></item>"
XML_KEYS = {"rows": "r.items.item", "fields": ["id", "name", "tags.tag[].n"]}


def test_xml_with_many_items_one_and_none():
    assert table(shaped_text(XML.format(ITEM * 2), **XML_KEYS)) == [{"id": "1", "name": "똠방각하", "n": "x"}] * 2
    assert shaped_text(XML.format(ITEM), **XML_KEYS) == "id: 1\nname: 똠방각하\nn: x"
    assert shape(XML.format(""), Profile(**XML_KEYS)).status == "empty"


def test_charsets():
    body = XML.format(ITEM).encode("cp949")  # 똠 is outside strict EUC-KR
    profile = Profile(**XML_KEYS)
    assert "똠방각하" in shape(b'<?xml version="1.0" encoding="EUC-KR"?>' + body, profile).text
    assert "똠방각하" in shape(body, profile, headers={"Content-Type": "text/xml; charset=euc-kr"}).text
    wrong = {"Content-Type": "text/xml; charset=ISO-8859-1"}
    assert "똠방각하" in shape(body, profile.replace(encoding="euc-kr"), headers=wrong).text
    assert "not in ISO-8859-1" in shape(body, profile, headers=wrong).text
    assert "not in euc-kr" in shape(XML.format(ITEM).encode(), profile.replace(encoding="euc-kr")).text
    assert (
        "Café"
        in shape("<r><items><item><id>Café</id></item></items></r>".encode("latin-1"), profile, headers=wrong).text
    )


@pytest.mark.parametrize(
    "body",
    [
        "id,name\n1,가\n2,\n",
        "\ufeffid;name\r\n1;가\r\n;\r\n\r\n2;\r\n".encode(),
        "id\tname\r\n1\t가\r\n2\t\r\n".encode("utf-16"),
        "id, name\n1, 가\n2, \n",
        "id,name\n1,가\n2,\n합계,\n",
        "sep=;\nid;name\n1;가\n2\n",
        'Stock report, January\n\n ID , Name \n"1","가"\n2,\n',
    ],
)
def test_csv_as_spreadsheets_save_it(body):
    assert table(shaped_text(body, input="csv", fields=["id", "name"])) == EXPECTED


def test_csv_that_would_be_misread_is_refused():
    assert "row 1 has 3 cells under 2 headers" in shaped_text("id,name\n1,a,b\n2,c\n", input="csv", fields=["id"])
    assert "Not valid CSV" in shaped_text('id,name\n1,"a\n2,c\n', input="csv", fields=["id"])
    assert table(shaped_text('id\tname\n1\t"big" one\n', input="csv", fields=["name"])) == [{"name": '"big" one'}]


@pytest.mark.parametrize(
    "body",
    [",2024\nSeoul,1\nBusan,3", "id,name,,,\n1,a,x,y,z\n2,b,x,y,z", f"a,b\n1,{'x' * 200_000}\n2,y"],
    ids=range(3),
)
def test_no_csv_row_is_taken_for_the_header(body):
    assert shape(body, Profile(input="csv")).received == 2


def test_an_error_line_is_not_an_empty_csv():
    assert "Invalid API key" in shaped_text("Invalid API key", input="csv", fields=["id"])


def test_an_element_with_only_attributes_is_empty():
    assert shape('<orders xmlns="urn:x"/>', Profile(rows="orders.order", fields=["id"])).status == "empty"
