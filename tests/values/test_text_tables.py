"""Text that is a table becomes one, with every value as it was written. Any other text stays text."""

import csv
import html
import io
import re
from pathlib import Path

import pandas
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from tabulate import tabulate

from shaper import MemoryStore, Profile, result_reader, shape, shaped
from shaper.decoding.text_tables import table_in
from shaper.profile.plan import plan_for

ROOT = Path(__file__).parents[2]


def data_of(text):
    document = table_in(text, plan_for(None))
    return document and document.data


def printed(style):
    return lambda rows: tabulate(rows, "keys", style, disable_numparse=True)


def separated(separator):
    def write(rows):
        out = io.StringIO()
        writer = csv.DictWriter(out, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
        return out.getvalue()

    return write


def markdown(rows):
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def page(rows):
    head = "".join(f"<th>{name}" for name in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row.values()) for row in rows)
    return f"<!doctype html><style>td {{ color: red }}</style><table><tr>{head}{body}</table>"


def blocks(rows):
    return "\n\n".join("\n".join(f"{f'{key}:':10} {value}" for key, value in row.items()) for row in rows)


FORMS = {
    **{style: printed(style) for style in ("plain", "simple", "presto", "psql", "grid", "rounded_outline", "rst")},
    "csv": separated(","),
    "semicolons": separated(";"),
    "tsv": separated("\t"),
    "markdown": markdown,
    "html": page,
    "blocks": blocks,
    "yaml": lambda rows: yaml.safe_dump(rows, allow_unicode=True, sort_keys=False),
    "yaml documents": lambda rows: yaml.safe_dump_all(rows, allow_unicode=True, sort_keys=False),
}
VALUES = [
    "010",
    "no",
    "1.10",
    "12e3",
    "-0",
    "1,200",
    "null",
    "True",
    "a b",
    "서울 중구",
    "2027-01-02 09:30",
    "a|b",
    "C++",
]
VALUES += ['say "x"', "<b>", "x;y", "a: b", "#1", "it's", "50%"]
CELLS = st.sampled_from(VALUES) | st.text("abcXYZ가나019_./", min_size=1, max_size=12).filter(
    lambda cell: cell.strip(".")
)


@st.composite
def tables(draw, cells=CELLS):
    names = draw(st.lists(st.sampled_from(["name", "city", "note", "unit price", "품명"]), min_size=2, unique=True))
    count = draw(st.integers(3, 8))
    return [{"id": str(7 + 31 * row)} | {name: draw(cells) for name in names} for row in range(count)]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=40)
@given(rows=tables())
def test_generated_rows_come_back_as_written(form, rows):
    assert data_of(FORMS[form](rows)) == rows


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=40)
@given(rows=tables(CELLS | st.sampled_from(["", "", "-", "two  spaces"])))
def test_awkward_rows_come_back_or_stay_text(form, rows):
    if form == "html":
        rows = [{name: " ".join(cell.split()) for name, cell in row.items()} for row in rows]
    found = data_of(FORMS[form](rows))
    assert found in (rows, None)


ORDERS = [
    {"id": f"A{n:03}", "city": ["서울", "San Jose"][n % 2], "qty": str(n), "note": f"box {n * 7919}"}
    for n in range(600)
]


@pytest.mark.parametrize("form", FORMS)
def test_an_aggregate_is_one_select(form):
    store = MemoryStore()
    handle = re.search('handle="(.*?)"', shape(FORMS[form](ORDERS), store=store).text)[1]
    assert "89700" in result_reader(store)(handle, sql="select sum(qty) from t where city = '서울'")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("saved", [lambda text: text.encode("utf-8-sig"), lambda text: re.sub("\r?\n", "\r\n", text)])
def test_a_whitelist_reads_any_form(form, saved):
    text = shape(saved(FORMS[form](ORDERS[:3])), Profile(fields=["id", "city"], format="csv", label=False)).text
    assert text.splitlines()[:4] == ["id,city", "A000,서울", "A001,San Jose", "A002,서울"]
    assert "box" not in text


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"html"}))
@pytest.mark.parametrize(
    "frame",
    [
        "Here is the stock.\n\n{}\n\nAll of it (as of noon).",
        "Here is the stock.\n```\n{}\n```\nAll of it (as of noon).",
    ],
)
def test_the_words_around_a_table_stay(form, frame):
    result = shape(frame.format(FORMS[form](ORDERS[:9]).strip("\r\n")))
    assert result.received == 9
    assert "> Here is the stock." in result.text
    assert "> All of it (as of noon)." in result.text


def test_tables_under_headings_are_named_and_long_prose_is_held():
    prose = "\n\n".join(f"Paragraph {n} says little, at some length, about the stock." for n in range(90))
    data = data_of(f"# Report\n\n{prose}\n\n## Stock\n\n{markdown(ORDERS)}\n\n## Returns\n\n{markdown(ORDERS[:2])}")
    assert data["Stock"] == ORDERS
    assert data["Returns"] == ORDERS[:2]
    assert prose in data["text"]


def test_a_total_row_is_words_and_no_row():
    rows = [{"item": name, "qty": qty} for name, qty in [("bolt", "5"), ("nut", "7"), ("pin", "1"), ("합계", "13")]]
    result = shape(markdown(rows))
    assert result.received == 3
    assert "> 합계 | 13" in result.text


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (
            "USER   PID    RSS TTY   TIME COMMAND\nroot     1   2136 ?     0:08 init --now\n"
            "kim    202    108 pts/0 0:00 sh\nkim   3031 12345678 ?   1:00 python -m app",
            {"USER": "kim", "PID": "3031", "RSS": "12345678", "TTY": "?", "TIME": "1:00", "COMMAND": "python -m app"},
        ),
        (
            "NAME    RESTARTS     LAST NODE\nweb-1   0            <none>\nweb-2   0            <none>\n"
            "db-10   3 (2m ago)   <none>",
            {"NAME": "db-10", "RESTARTS": "3 (2m ago)", "LAST NODE": "<none>"},
        ),
        (
            "total 12\n-rw-r--r-- 1 kim staff   12 Jan  4 09:30 a.txt\ndrwxr-xr-x 2 kim staff 4096 Dec 30  2025 docs\n"
            "-rw-r--r-- 1 kim staff  512 Jan  4 09:31 my notes.md",
            {
                f"col{n}": cell
                for n, cell in enumerate(["-rw-r--r--", "1", "kim", "staff", "512", "Jan", "4", "09:31", "my notes.md"])
            },
        ),
        (
            " id | note \n----+------\n    | a\n  2 | C++\n  3 | one +\n    | two\n(3 rows)",
            {"id": "3", "note": "one\ntwo"},
        ),
        (
            tabulate([[1, "a"], [2, "b"], [3, "one\ntwo"]], ["id", "note"], "grid"),
            {"id": "3", "note": "one\ntwo"},
        ),
        (
            "".join(f"-[ RECORD {n} ]-\nid   | {n}\nnote | a | b\n" for n in range(3)),
            {"id": "2", "note": "a | b"},
        ),
        (
            "".join(f"*** {n}. row ***\n  id: {n}\nnote: x\n" for n in range(3)),
            {"id": "2", "note": "x"},
        ),
        (
            "Name:   a\nState:  Up\n  Since:  noon\nTags:   x: 1\n        y: 2\nLimits:\n  cpu:  1\nText: one\n two\n\n"
            * 3,
            {
                "Name": "a",
                "State": "Up",
                "State Since": "noon",
                "Tags": "x: 1\ny: 2",
                "Limits": {"cpu": "1"},
                "Text": "one\ntwo",
            },
        ),
        (
            "<table><tr><th>id<th>price"
            + "<tr><td><a href='/p/1'>A1</a><td><s>9</s> 10<sup>3</sup><br>won" * 3
            + "</table>",
            {"id": "A1", "price": "~~9~~ 10^3\nwon", "id link": "/p/1"},
        ),
    ],
    ids=range(9),
)
def test_what_programs_print(text, last):
    rows = data_of(text)
    assert len(rows) == 3
    assert rows[-1] == last


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n1,a\n2,b\n3,c,d\n4,e",
        "id,name,qty\n1,a,1\n2,b,2\n3,c,3\n4,d",
        "| id | name |\n| - | - |\n| 1 | a |\n| 2 | b | lost |\n| 3 | c |\n| 4 | d |",
        "┌────┬──────┐\n│ id │ note │\n├────┼──────┤\n│ 1  │ a    │\n"
        "│ 2  │ long │\n│    │ more │\n│ 3  │ c    │\n└────┴──────┘",
        "    a    b\n0   1    2\n1   3    4\n.. ..   ..\n9   5    6",
        "".join(f"- id: {n}\n  title: Fix #{n}\n" for n in range(4)),
        "".join(f"- id: {n}\n  id: again\n  x: 1\n" for n in range(4)),
        "".join(f'- row "r{n}" [ref=e{n}]:\n  - cell "a" [ref=c{n}]\n  - button "Edit"\n' for n in range(9)),
        "".join(f"2027-01-02 09:30:0{n}  {n * 99:3}  {n:2} INFO  served an order\n" for n in range(9)),
        "".join(f"Q: Is {n} a number?\nA: It is.\n\n" for n in range(9)),
        "Hello, world\nGoodbye, moon\nThanks, all\nSee you, then",
        "#define ONE     1\n#define TWO     2\n#define THREE   3\n#define FOUR    4",
        "".join(f"class C{n}:\n    a: int\n    b: str\n\n" for n in range(4)),
        f'import os\n\nTABLE = """\n{printed("simple")(ORDERS[:30])}\n"""',
    ],
    ids=range(14),
)
def test_what_is_irregular_or_no_table_stays_text(text):
    assert data_of(text) is None


@pytest.mark.parametrize("form", ["plain", "presto", "markdown"])
def test_a_table_that_a_blank_line_parts_stays_text(form):
    lines = FORMS[form](ORDERS[:30]).split("\n")
    assert data_of("\n".join([*lines[:-4], "", *lines[-4:]])) is None


@pytest.mark.parametrize("form", ["csv", "markdown", "html"])
def test_units_and_subtotals_are_words_and_no_rows(form):
    cells = [("[name]", "kg"), ("bolt", "5"), ("nut", "7"), ("소계", "12"), ("pin", "1"), ("cap", "2")]
    result = shape(FORMS[form]([{"item": item, "weight": weight} for item, weight in cells]))
    assert result.received == 4
    assert "> [name] | kg\n> 소계 | 12" in result.text


def test_a_page_with_merged_cells_has_no_table():
    assert data_of(page(ORDERS[:9]).replace("<td>A004", "<td rowspan=2>A004")) is None


def test_no_source_file_is_a_table():
    assert [file.name for file in (ROOT / "shaper").rglob("*.py") if data_of(file.read_text(encoding="utf-8"))] == []


PARAGRAPHS = [
    paragraph
    for file in [*sorted((ROOT / "docs").glob("*.md")), ROOT / "LICENSE"]
    for paragraph in re.sub(r"(?s)```.*?```", "", file.read_text(encoding="utf-8")).split("\n\n")
    if "|" not in paragraph
]
SOURCE = [line for file in sorted((ROOT / "shaper").rglob("*.py")) for line in file.read_text("utf-8").splitlines()]


@given(first=st.integers(0, 10**6), count=st.integers(1, 40))
def test_no_stretch_of_prose_or_source_is_a_table(first, count):
    assert data_of("\n\n".join(PARAGRAPHS[first % len(PARAGRAPHS) :][:count])) is None
    assert data_of("\n".join(SOURCE[first % len(SOURCE) :][:count])) is None


DAMAGE = st.sampled_from(
    [*'\n\r\t |,:;"#-+<>&*\0가\ud800\u2028\x0c', "", "\n\n", "---", "```", "</table>", "<table>", "<!["]
)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=40)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), DAMAGE), min_size=1, max_size=4))
def test_a_damaged_table_raises_nothing(form, edits):
    text = FORMS[form](ORDERS[:5])
    for place, length, damage in edits:
        start = int(place * len(text))
        text = text[:start] + damage + text[start + length :]
    assert type(data_of(text)) in (list, dict, type(None))


@pytest.mark.parametrize("form", FORMS)
def test_credentials_are_masked_in_any_form(form):
    rows = [{"id": str(n), "user": "kim", "password": f"hunter2secret{n}"} for n in range(4)]
    assert "hunter2secret" not in shape(FORMS[form](rows)).text


def test_a_table_is_no_way_round_the_masking_of_text():
    rows = [{"Setting": name, "Now": "hunter2secret9"[: len(name) * 2]} for name in ("a", "b", "password")]
    assert "hunter2secret9" not in shape(markdown(rows)).text


def test_a_table_in_a_commands_output_is_opened():
    result = shape({"stdout": printed("plain")(ORDERS[:12]), "stderr": "", "exit_code": 0})
    assert result.received == 12
    assert "exit_code" in result.text


def test_a_decorated_tool_gives_a_table_but_a_short_file_as_it_is():
    text = FORMS["yaml"](ORDERS[:5])

    @shaped
    def list_orders(path: str):
        return text

    @shaped
    def read_file(path: str):
        return text

    assert text.strip() not in list_orders("/orders")
    assert text.strip() in read_file("orders.yaml")


def test_declared_yaml_may_be_one_record_with_comments():
    text = shape("id: 010  # ours\nok: no\nv: 1.10", Profile(input="yaml", fields=["id", "ok", "v"], label=False)).text
    assert text == "id: 010\nok: no\nv: 1.10"


def test_a_content_type_declares_yaml():
    assert "Not valid YAML" in shape("a: [", Profile(fields=["a"]), headers={"Content-Type": "application/yaml"}).text


def test_declared_html_gives_the_table_with_the_fields():
    other = "<table><tr><th>a<th>b" + "<tr><td>OUTSIDE<td>1" * 9 + "</table>"
    text = shape(page(ORDERS[:2]) + other, Profile(input="html", fields=["ID", "qty"])).text
    assert "| A001 | 1 |" in text
    assert "OUTSIDE" not in text
    assert "Other tables in the text, left out: 1." in text


def test_a_page_without_the_fields_is_a_failure():
    body = f"<html><title>Sign in</title>{page(ORDERS[:5])}"
    assert "An HTML page came instead of data. Sign in" in shape(body, Profile(input="html", fields=["sku"])).text


def test_an_empty_table_is_no_results_under_a_whitelist():
    assert shape(" id | qty \n----+-----\n(0 rows)", Profile(fields=["id"])).status == "empty"


@pytest.mark.parametrize(
    "text",
    [
        "  first name   qty\n0        A B   1.0\n1        C D  20.0\n2        E F   4.0",
        "      id status code\n0  74151         010\n1      0        1.10\n2    415         010",
        "     ok     id first name\n0    91     75   New York\n1    63  10476   New York\n2  4820     38          x",
        "      id        first name\n0     13  2027-02-02 11:00\n1  28105  2027-01-02 10:00",
        "      first name city id\n2027-02-02 11:00  010 bb\n2027-02-02 11:00   no bb\n2027-02-02 11:00 1.10 bb",
        "        qty first name\n0  New York          7\n1         x          8\n2       Kim          9",
    ],
)
def test_a_name_of_two_words_over_values_on_the_right_is_never_split_or_joined(text):
    rows = data_of(text)
    assert rows is None or {"first name", "status code"} & rows[0].keys()


@pytest.mark.parametrize(
    "columns",
    [
        {"city": ["x", "Kim", "x"], "고객 이름": ["7 kg", "7 kg", "12 kg"]},
        {"net wt": ["130 kg", "7 kg", "12 kg"], "city": ["6836", "4", "86106"]},
        {"Order Date": ["bb", "no", "1.10", "a"], "status code": ["부산", "서울", "김 철수", "서울"]},
        {"n": ["김 철수", "서울", "부산", "김 철수"], "x": ["no", "a", "no", "1.10"]},
        {"NAME": ["no", "1.10", "no", "010", "010"], "AGE": ["bb", "1.10", "bb", "010", "010"]},
        {"unit price": ["a", "", "a", "bb"], "qty": ["", "a", "", ""], "Order Date": ["2027-02-02 11:00"] * 4},
        {"Order Date": ["Tokyo East", "Seoul West", "Paris Nord"], "qty": ["1", "20", "300"]},
    ],
)
@pytest.mark.parametrize("index", [False, True])
def test_a_printed_frame_is_read_as_it_is_or_stays_text(columns, index):
    frame = pandas.DataFrame(columns)
    rows = data_of(frame.to_string(index=index))
    assert rows is None or [{name: row.get(name) for name in columns} for row in rows] == frame.to_dict("records")


def test_a_short_value_under_a_name_of_two_words_is_one_cell():
    rows = [["New York", "25.64", "2027-04-02 19:00"], ["Kim", "43.28", "2027-08-02 14:00"]] * 2
    assert data_of(tabulate(rows, ["zip code", "city", "AGE"], "plain", disable_numparse=True))[1]["zip code"] == "Kim"


def test_the_widest_row_is_a_row_though_it_is_the_last():
    assert data_of(" ok    x\n471   29\n 81   52\n 69  633\n418 4967")[3:] == [{"ok": "418", "x": "4967"}]


def test_the_widest_header_is_no_title():
    rows = data_of("unit price ok\n        no  a\n      1.10 bb\n       010  a\n      1.10  a")
    assert rows is None or "unit price" in rows[0]


def test_tables_are_named_after_the_labels_above_them():
    table = "\n".join(["NAME     SIZE", *(f"file{n}    {n}" for n in range(10))])
    assert list(data_of(f"src/a:\n{table}\n\nsrc/b:\n{table}")) == ["src/a", "src/b"]
