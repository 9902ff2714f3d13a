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
from shaper.decoding.body import decode_body
from shaper.decoding.xml import read_xml
from shaper.profile.plan import plan_for
from shaper.values.richtext import to_text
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


@pytest.mark.parametrize("library", ["sqlite3", "SQLAlchemy"])
def test_a_statement_that_gives_no_rows_is_neither_an_empty_search_nor_a_failure(library):
    database = sqlite3.connect(":memory:")
    alchemy = sqlalchemy.create_engine("sqlite://", creator=lambda: database).connect()
    run = database.execute if library == "sqlite3" else alchemy.exec_driver_sql
    statements = ["create table t (a)", "insert into t values (1), (2)", "delete from t where a = 3"]
    results = [shape(run(statement), Profile(label=False)) for statement in statements]
    assert {each.status for each in results} == {"ok"}
    assert [each.text for each in results] == ["rows_affected: null", '{"rows_affected":2}', '{"rows_affected":0}']
    assert shape(run("select a from t where a = 3")).status == "empty"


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
    assert result.status == "error"
    assert result.failure.layer == "decoding"
    assert cause in result.text


def test_brackets_in_text_are_not_nesting():
    assert shape(json.dumps([{"id": 1, "x": "[" * 300 + "]" * 300}]), Profile(rows="@", fields=["id"])).status == "ok"


def test_a_large_body_is_counted_and_filtered_whole():
    body = json.dumps({"d": [{"id": n, "pad": "x" * 100} for n in range(20_000)], "t": 30_000}).encode()
    result = shape(body, Profile(rows="d", total="t", fields=["id"]))
    assert result.shown == 20
    assert result.received == 20_000
    assert result.total == 30_000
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


def csv_text(body, **keys):
    return shaped_text(body, input="csv", **keys)


@pytest.mark.parametrize(
    ("body", "fields", "rows"),
    [
        ("name,\nA,1\nB,2", ["name", "col1"], ["A 1", "B 2"]),
        ("name,\nA,x\nB,y", ["name", "col1"], ["A x", "B y"]),
        ("name,,\nA,1,2\nB,3,4", ["name", "col1", "col2"], ["A 1 2", "B 3 4"]),
        ("id,name\n1,a,,,\n2,b,,,", ["id", "name"], ["1 a", "2 b"]),
        ("city,name\nSeoul,a,,,\nBusan,b,,,", ["city", "name"], ["Seoul a", "Busan b"]),
        ("id,name,\n1,a,\n2,b,", ["id", "name"], ["1 a", "2 b"]),
        ("region,2023,2024\nA,1,2\nB,3,4", ["region", "2023", "2024"], ["A 1 2", "B 3 4"]),
        ("month,1,2,3\nA,7,7,7\nB,3,4,9", ["month", "1", "2", "3"], ["A 7 7 7", "B 3 4 9"]),
        ("amount\n1,250\n2,500", ["amount"], ["1,250", "2,500"]),
        ("name\nKim, J\nLee, K", ["name"], ["Kim, J", "Lee, K"]),
        ("note\nfirst\na;b\nlast", ["note"], ["first", "a;b", "last"]),
        ("1001\n1005\n1009", ["col0"], ["1001", "1005", "1009"]),
        ("7,a\n8,b", ["col0", "col1"], ["7 a", "8 b"]),
        ('id\tsize\n1\t"5\n2\t6\n3\t7"', ["id", "size"], ['1 "5', "2 6", '3 7"']),
        ('id\tnote\tn\n1\t"a\nb"\t5\n2\tc\t6', ["id", "note", "n"], ["1 a\nb 5", "2 c 6"]),
        ("company,sales\nShell,100\nBP,80\nTotal,90", ["company", "sales"], ["Shell 100", "BP 80", "Total 90"]),
        (
            "firm,land,n\nShell,UK,1\nBP,UK,1\nTotal,FR,2",
            ["firm", "land", "n"],
            ["Shell UK 1", "BP UK 1", "Total FR 2"],
        ),
        ("company\nShell\nBP\nTotal", ["company"], ["Shell", "BP", "Total"]),
        ("name,kg\nA,n/a\nB,1\nC,2", ["name", "kg"], ["A n/a", "B 1", "C 2"]),
        ("```csv\nid,name\n1,a\n2,b\n```", ["id", "name"], ["1 a", "2 b"]),
    ],
)
def test_every_csv_row_is_kept_under_its_own_header(body, fields, rows):
    data = decode_body(body, plan_for(Profile(input="csv")), {}).data
    assert [(list(row), " ".join(row.values())) for row in data] == [(fields, row) for row in rows]
    assert shape(body, Profile(input="csv", fields=[f'"{name}"' for name in fields])).received == len(rows)


@pytest.mark.parametrize("last", ["Total;3,75", "합계;3,8"])
def test_a_last_row_that_adds_up_the_others_is_left_out_and_said_to_be(last):
    text = csv_text(f"name;kg\nA;1,25\nB;2,50\n{last}", fields=["name"])
    assert text == "| name |\n| --- |\n| A |\n| B |\nThe file's own total row is left out."


def test_a_row_of_units_is_a_notice():
    body = "name,weight,cost\n,kg,USD\nA,1,5\nB,2,6"
    assert csv_text(body, fields=["weight"]) == "| weight |\n| --- |\n| 1 |\n| 2 |\nUnits, from the file: weight: kg."


@pytest.mark.parametrize("title", ["Stock,,", "Stock", "Stock in Seoul,,\nAs of:,2027-01-02,\n"])
def test_a_csvs_title_is_quoted_above_its_rows(title):
    text = csv_text(f"{title}\nname,city,qty,note\nA,Seoul,1,x\nB,Busan,2,y")
    assert text.startswith("> Stock")
    assert text.endswith(csv_text("name,city,qty,note\nA,Seoul,1,x\nB,Busan,2,y"))


def test_a_message_is_no_header():
    assert "Error: invalid API key" in csv_text("Error: invalid API key")
    assert shape("id,name\n", Profile(input="csv")).status == "empty"


@pytest.mark.parametrize(
    ("label", "codec", "name"),
    [
        ("Windows-31J", "cp932", "①髙橋"),
        ("x-sjis", "cp932", "東京"),
        ("x-windows-949", "cp949", "똠방각하"),
        ("KSC_5601", "cp949", "서울"),
        ("windows-874", "cp874", "กรุงเทพ"),
        ("TIS-620", "cp874", "ไทย…"),
        ("x-gbk", "gbk", "北京"),
        ("x-cp1251", "cp1251", "Москва"),
        ("ISO-8859-8-I", "iso8859-8", "שלום"),
        ("utf8mb4", "utf-8", "😀"),
        ("binary", "utf-8", "가"),
    ],
)
def test_a_charset_by_any_of_its_names(label, codec, name):
    body, headers = f'[{{"name": "{name}"}}]'.encode(codec), {"Content-Type": f"application/json; charset={label}"}
    assert shape(body, Profile(rows="@", fields=["name"]), headers=headers).text.endswith(f"| {name} |")


@pytest.mark.parametrize(
    "body",
    [
        '<!DOCTYPE a [<!ENTITY x "boom">]><a><id>1&x;</id></a>',
        '<!DOCTYPE a [<!ENTITY x SYSTEM "x.txt">]><a><id>1&x;</id></a>',
        '<!DOCTYPE a SYSTEM "a.dtd"><a><id>1&x;</id></a>',
        '<!DOCTYPE a SYSTEM "a.dtd"><a n="1&x;"><id>1</id></a>',
        '<!DOCTYPE a [%p;]><a n="1&x;"><id>1</id></a>',
        "<a><id>1&nbsp;</id></a>",
    ],
)
def test_no_xml_entity_is_dropped(body):
    assert "Not valid XML" in shaped_text(body, rows="a", fields=["id", '"@n"'])


@pytest.mark.parametrize("opening", ["", '<?xml version="1.0" encoding="EUC-KR"?>', "<!DOCTYPE a>"])
@pytest.mark.parametrize(
    ("attribute", "tag"), [("n", "id"), ("xml:lang", "id"), ("n", "d:id"), ("xmlns", "id"), ("xmlns:d", "d:id")]
)
def test_xml_names_stay_as_written(opening, attribute, tag):
    body = f'{opening}<a {attribute}="ko"><{tag}>볼트<!-- old --> &amp;<?pi x?> 너트</{tag}></a>'
    fields = {"attribute": f'"@{attribute}"', "text": f'"{tag}"'}
    assert shaped_text(body, rows="a", fields=fields) == "attribute: ko\ntext: 볼트 & 너트"


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_an_entity_is_refused_in_utf16_that_passes_for_text(codec):
    body = '<!DOCTYPE a [<!ENTITY x "boom">]><a><id>&x;</id></a>'.encode(codec).decode()
    assert "entities are disabled" in shaped_text(body, rows="a", fields=["id"], input="xml")


def test_xmls_own_entities_are_read_under_a_doctype():
    body = '<!DOCTYPE a SYSTEM "a.dtd"><a n="&lt;&#65;"><id>&amp;<![CDATA[&x;]]></id></a>'
    assert shaped_text(body, rows="a", fields=["id", {"path": '"@n"'}]) == "id: &&x;\nn: <A"


def adf(*marks):
    words = {"type": "text", "text": "old", "marks": list(marks)}
    return {"type": "doc", "content": [{"type": "paragraph", "content": [words]}]}


def adf_row(*texts):
    cells = [{"type": "tableCell", "content": [{"type": "text", "text": text}]} for text in texts]
    return {"type": "tableRow", "content": cells}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('<span style="text-decoration: line-through">old</span> new', "~~old~~ new"),
        (adf({"type": "strike"}), "~~old~~"),
        ([{"plain_text": "old", "annotations": {"strikethrough": True}}], "~~old~~"),
        ('See <a href="https://x.test/?a=1&amp;b=2">this</a>.', "See this (https://x.test/?a=1&b=2)."),
        ("<a href='https://x.test'>https://x.test</a> <a href=#top>up</a>", "https://x.test up"),
        (adf({"type": "link", "attrs": {"href": "https://x.test"}}), "old (https://x.test)"),
        ([{"plain_text": "old", "href": "https://x.test"}], "old (https://x.test)"),
        ({"type": "table", "content": [adf_row("a", ""), adf_row("", "d")]}, "a |\n| d"),
        ({"type": "taskItem", "attrs": {"state": "DONE"}, "content": [{"type": "text", "text": "a"}]}, "[x] a"),
        ('one<br>two<p>three <img alt="chart" src="c.png"><!-- note -->', "one\ntwo\nthree chart"),
        *((plain, plain) for plain in ("The <a> tag", "Why <script> is slow", "Use <br> here", "A </div> too many")),
        *((plain, plain) for plain in ("/x?a=1&copy=2", "a <!-- b", "Kim <kim@x.test>", "<name>Kim</name>")),
    ],
)
def test_rich_text_keeps_its_meaning(value, text):
    assert to_text(value) == text


@pytest.mark.parametrize("piece", [" ", "<!--a>", "<a ", "<a b='", "<b>", "</b>", "[", '["', "{'a': 1} ", "1", "&a"])
def test_hostile_text_is_read_to_its_end(piece):
    """Each would take minutes if any pattern read the rest of the text again at each piece."""
    text = piece * (400_000 // len(piece))
    assert to_text(f"x{text}end").endswith("end")
    assert shape(f"[{text}end").text


def test_a_repeated_header_and_a_footer_are_not_rows():
    body = "code,name,qty\nA1,bolt,2\ncode,name,qty\nA2,nut,3\n합계,,5\n\n※ 출처: 자재팀,,\nPrinted on 2 January\n"
    listed = shape(body, Profile(input="csv", fields=["code", "qty"], summary="sum(qty)"))
    assert listed.received == 2
    assert "sum(qty) = 5" in listed.text
    assert "left out: 2." in listed.text
    assert "> ※ 출처: 자재팀\n> Printed on 2 January" in shape(body, Profile(input="csv")).text
    # A last row with only its name filled in is data.
    assert shape("name,city,qty\nHex bolt,Ulsan,2\nWing nut,,\n", Profile(input="csv")).received == 2


@pytest.mark.parametrize("declared", ["csv", None])
@pytest.mark.parametrize(
    ("first", "last", "rows"),
    [
        ("1 2 3", "4", 4),
        ("A1 A2 A3", "A4\nA5", 5),
        ("Al Bo Cy", "Mary Ann", 4),
        ("Al Bo Cy", "Mary Ann,,", 4),
        ("Al Bo Cy", "Jo\nSource: payroll", 4),
        ("Al Bo Cy", "(3 rows)", 3),
        ("Al Bo Cy", "End of report", 3),
        ("Al Bo Cy", "Done.", 3),
        ("Al Bo Cy", "3 rows", 3),
        ("Al Bo Cy", "총 3건", 3),
        ("Al Bo Cy", "이하 여백", 3),
        ("Al Bo Cy", "Page 1", 3),
        ("1 2 3", "3 rows", 3),
        ("1 2 3", "EOF", 3),
    ],
)
def test_a_last_line_of_one_cell_is_a_row_unless_it_is_unlike_its_column(first, last, rows, declared):
    body = "key,city,qty\n" + "".join(f"{key},Ulsan,7\n" for key in first.split()) + last
    assert shape(body, Profile(input=declared, fields=["key"])).received == rows
    assert last.split("\n")[-1].strip(",") in shape(body, Profile(input=declared)).text


def test_an_xml_element_with_only_attributes_is_a_level_of_nesting():
    def nested(levels):
        return "<a>" * levels + '<b n="1"/>' + "</a>" * levels

    assert read_xml(nested(199), None)
    with pytest.raises(RecursionError):
        read_xml(nested(200), None)
