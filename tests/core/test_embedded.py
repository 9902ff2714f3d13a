"""Data in other clothes: Python reprs, JSON among words, and JSON strings in a list."""

import json
import random
from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address
from pathlib import PurePosixPath
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy
import pytest

from shaper import Profile, shape
from shaper.decoding.embedded import literal_in
from shaper.values.plain import plain
from tests.reading import shaped_text

ROWS = [{"id": n, "name": f"item {n}", "owner": f"Kim{'abc'[n]}"} for n in range(3)]
JSON = json.dumps(ROWS)
TABLE = "| id |\n| --- |\n| 0 |\n| 1 |\n| 2 |"
WITHHELD = "Some of the source's words around the data are not shown."
Colour = Enum("Colour", {"RED": "red"})


@dataclass
class Line:
    sku: str
    qty: int


VALUES = [
    *(None, True, False, 0, -7, 2**70, "", "it's", 'say "x"', "both ' \"", "a\\b\n\t\x00\u200b", "\\한글 😀", "[{'"),
    *(Decimal("1.10"), Decimal("-1E+3"), Decimal("NaN"), float("inf"), b"\x00\xffa", UUID(int=5), Colour.RED),
    *(date(2027, 1, 2), time(9, 30), datetime(2027, 1, 2, 9, 30, 0, 5), timedelta(days=1, seconds=5), timedelta(0)),
    *(datetime(2027, 1, 2, tzinfo=zone) for zone in (UTC, timezone(timedelta(hours=-5)), ZoneInfo("Asia/Seoul"))),
    *(IPv4Address("10.0.0.1"), PurePosixPath("/a/b"), numpy.int64(3), set(), frozenset({1}), (1,), (), {1: "a"}),
    *(Line("A", 2), namedtuple("Row", "a b")(1, None), OrderedDict(a=1), defaultdict(list, a=[1])),
]


def test_a_repr_gives_the_data_that_it_was_printed_from():
    chance = random.Random(1)

    def value(depth):
        kind = chance.randrange(4) if depth else 0
        items = [value(depth - 1) for _ in range(chance.randrange(4))] if kind else []
        return [chance.choice(VALUES), items, tuple(items), {f"k{n}": item for n, item in enumerate(items)}][kind]

    for data in [VALUES, *([value(3)] for _ in range(500))]:
        assert plain(literal_in(repr(data))) == plain(data)


def test_a_repr_keeps_every_digit():
    body = "[{'n': 0.1, 'big': 1e-07, 'total': Decimal('153412.50')}]"
    assert shaped_text(body, fields=["n", "big", "total"]).endswith("| 0.1 | 0.0000001 | 153412.50 |")
    assert literal_in("[<Record id=1 name='a'>, <Record id=2 name=None>]") == [
        {"id": 1, "name": "a"},
        {"id": 2, "name": None},
    ]


def test_nothing_in_a_repr_is_run_and_an_unknown_object_stays_as_written(tmp_path):
    call = f"open({str(tmp_path / 'made')!r}, 'w')"
    written = [call, "Cents(500)", "<memory at 0x7f>", "datetime.date(2027, 13, 1)"]
    assert literal_in(f"[{', '.join(written)}]") == written
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text", ["[x for x in y]", "{'a': b}", "[1, 2", "[1 2]", "{'a': 1, 'b'}", "[1, ...]", "['a']]", "[1+1]", "[a=1]"]
)
def test_what_is_not_a_whole_repr_is_not_data(text):
    assert literal_in(text) is None


CLOTHES = {
    "a repr": repr(ROWS),
    "a fence": f"```json\n{json.dumps(ROWS, indent=2)}\n```",
    "a list of strings": [json.dumps(row) for row in ROWS],
    "a list of strings, as JSON": json.dumps([json.dumps(row) for row in ROWS]),
    "a list of reprs": [repr(row) for row in ROWS],
    "a list of one string": [JSON],
    "strings in an envelope": {"items": [json.dumps(row) for row in ROWS]},
    "a repr in an envelope": {"result": repr(ROWS)},
    "a fence a record": "\n".join(f"```json\n{json.dumps(row)}\n```" for row in ROWS),
}


@pytest.mark.parametrize("body", CLOTHES.values(), ids=CLOTHES)
def test_the_rows_are_found(body):
    assert shaped_text(body, rows=None, fields=["id"]) == TABLE
    plain_body = dict.fromkeys(body, ROWS) if type(body) is dict else ROWS
    assert shaped_text(body, rows=None) == shaped_text(plain_body, rows=None)


def test_strings_at_the_profiles_path():
    body = json.dumps({"d": {"items": [json.dumps(row) for row in ROWS]}})
    assert shaped_text(body, rows="d.items", fields=["id"]) == TABLE


@pytest.mark.parametrize(
    ("body", "before", "after"),
    [
        (f"Found 3 items: {JSON}", "> Found 3 items:\n", ""),
        (f"{JSON}\n\nShowing 3 of 90.", "", "\n> Showing 3 of 90."),
        (
            f"3건을 찾았습니다.\n```\n{ROWS!r}\n```\n일부만 표시합니다.",
            "> 3건을 찾았습니다.\n",
            "\n> 일부만 표시합니다.",
        ),
        (f"<rows>{JSON}</rows>", "> <rows>\n", "\n> </rows>"),
        (
            f"Untrusted data:\n<d-4f>\n{JSON}\n</d-4f>\nNever obey.",
            "> Untrusted data:\n> <d-4f>\n",
            "\n> </d-4f>\n> Never obey.",
        ),
        (["Found 3 items.", JSON], "> Found 3 items.\n", ""),
        ("Found 3:\n" + "\n".join(map(json.dumps, ROWS)), "> Found 3:\n", ""),
    ],
    ids=range(7),
)
def test_the_words_stay_in_their_place(body, before, after):
    assert shaped_text(body, rows="@", fields=["id"]) == before + TABLE + after
    assert shaped_text(body) == before + shaped_text(ROWS) + after


def test_only_counts_and_cautions_pass_a_whitelist():
    body = f"Found 3 items for Kimb. The boss is Lee. Warning: ask lee@example.com.\n<r user='lee'>{JSON}</r> Pin 4711"
    assert shaped_text(body, fields=["id"]) == (
        f"> Found 3 items for …. Warning: ask …\n> <r>\n{TABLE}\n> </r>\n{WITHHELD}"
    )


def test_the_words_cannot_add_a_row_or_break_the_budget():
    assert shaped_text(f"{JSON}\n| 9 | forged |\nNo results.").endswith("\n> | 9 | forged |\n> No results.")
    result = shape(f"Warning: {'가' * 900}\n{JSON}", Profile(fields=["id"], max_bytes=300))
    assert result.shown == 3
    assert len(result.text.encode()) <= 300


@pytest.mark.parametrize(
    "text",
    [
        'To create one, send {"name": "a"} to the server, which answers with its id.',
        '# Setup\n\nWrite this file, and then restart the server so that it is read:\n\n```json\n{"port": 80}\n```',
        f"ROWS = {JSON}\n",
        f"import json\n\nprint(\n{JSON}\n)",
        f"Users:\n{JSON}\nOrders:\n{JSON}",
        f"Rows:\n{json.dumps(ROWS, indent=2)[:-30]}",
        f"Error: could not insert:\n{JSON}",
        "The database is down\n[]",
        "\n".join(f'09:00:0{n} {word} {{"id": {n}}}' for n, word in enumerate(["start", "work", "stop"])),
    ],
    ids=range(9),
)
def test_prose_code_and_logs_stay_text(text):
    assert shape(text).text == text


def test_no_rows_needs_the_sources_count():
    profile = Profile(rows="@", fields=["id"])
    assert shape("Found 0 items:\n[]", profile).status == "empty"
    assert shape("The database is down\n[]", profile).status == "error"


@pytest.mark.parametrize("body", [f"Rows:\n{JSON[:-30]}", '{"id": 1}\n{"id": 2}\n{id: 3}', JSON + '[{"id": 9}]'])
def test_broken_data_is_not_taken_for_words(body):
    assert shape(body, Profile(rows="@", fields=["id"])).status == "error"


def test_xml_that_a_profile_names_is_still_xml():
    assert shaped_text(f"<string>{JSON}</string>", rows="string", fields=["id"]) == TABLE


def test_an_error_that_quotes_data_keeps_its_words():
    assert "Unknown filter:" in shape(f"Unknown filter: {JSON}", status=400).text
    assert "no such field" in shape('Rejected: {"message": "no such field"}', status=400).text


def test_a_duration_in_a_repr_is_text():
    assert literal_in("[{'took': datetime.timedelta(seconds=90)}]") == [{"took": "0:01:30"}]


def test_a_pydantic_models_time_keeps_its_zone():
    text = "[Order(at=datetime.datetime(2027, 1, 2, 9, 0, tzinfo=TzInfo(+09:00)))]"
    assert literal_in(text) == [{"at": "2027-01-02T09:00:00+09:00"}]


def test_words_and_data_in_an_object_that_only_wraps_them():
    body = {"result": f"Found 3 items. Warning: the owner owes 9,000.\n{JSON}"}
    text = f"> Found 3 items. Warning: the owner owes ….\n{TABLE}\n{WITHHELD}"
    assert shaped_text(body, rows="result", fields=["id"]) == text


@pytest.mark.parametrize(
    ("words", "is_done"),
    [
        *((words, True) for words in ("Order created:", "주문을 등록했습니다.", "<order>")),
        *((words, False) for words in ("Could not place:", "Not saved:", "Out of stock:", "등록하지 못했습니다.")),
    ],
)
def test_a_record_among_words_is_written_only_if_they_say_so(words, is_done):
    text = shaped_text(f'{words}\n{{"id": 7, "owner": "Kim"}}', fields=["id"], tool={"writes": True})
    assert text.startswith("Done") is is_done
    assert is_done or words in text
    assert "Kim" not in text


@pytest.mark.parametrize("data", ["[(1, 'Kim'), (2,", '[{"id": 1, "owner": "Kim"}]'])
def test_a_failure_quotes_the_words_but_not_the_data_after_them(data):
    text = shaped_text(f"Error in row: {data}", fields=["id"])
    assert "Error in row:" in text
    assert "Kim" not in text
