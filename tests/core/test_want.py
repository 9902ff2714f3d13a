"""`want` as words, which put what matches first and filter nothing, and as "all"."""

import json
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaper import MemoryStore, Profile, result_reader, shape
from tests.reading import suggested_call, table

LISTED = Profile(fields=["id", "title", "state"], extra_fields=["owner", "fee"])


def tickets(**odd):
    rows = [
        {
            "id": f"TK-{1000 + n}",
            "title": f"Routine check {n % 7}",
            "state": ["open", "closed"][n % 2],
            "owner": f"user{n % 9}",
            "fee": n * 3 + 0.5,
            "secret_note": "kept back",
            **{f"raw_link_{at}": f"https://x.test/{n}/{at}" for at in range(12)},
        }
        for n in range(900)
    ]
    rows[640] |= odd
    return rows


def first_id(rows, want, profile=None):
    return table(shape(rows, profile, want=want).text)[0]["id"]


@pytest.mark.parametrize("profile", [None, LISTED])
@pytest.mark.parametrize(
    ("title", "want"),
    [
        ("Routine", "what is the state of TK-1640?"),
        ("Routine", "tk-1640"),
        ("Routine", "1640"),
        ("IT 4", "it 4"),
        ("SK증권", "SK증권이 인수한 금액"),
        ("IT", "tickets of IT"),
        ("on", '"on"'),
        ("Call the staff", "staff"),
        ("Order was cancelled", "cancellations"),
        ("Two retries failed", "retry failure"),
        ("Pod is in CrashLoopBackOff", "crash loop"),
        ("disk_pressure reported", "diskPressure"),
        ("Paid 1,250,000 in all", "1250000"),
        ("Commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02"),
        ("From kim@example.com", "mail from kim@example.com"),
        ("Due 2027-03-09T10:00:00Z", "2027-03-09"),
        ("Line one\nrefund", "refunds"),
        ("Müller called", "müller"),
        ("부산항에서 배송 지연", "배송지연은"),
        ("김민수가 환불을 요청했습니다", "김민수의 환불된 건"),
        ("고양이 사료", "고양이"),
        (unicodedata.normalize("NFD", "견적서.pdf"), "견적서를"),
        ("Routine", "TK-1640의 상태는?"),
    ],
)
def test_the_row_that_matches_comes_first(title, want, profile):
    assert first_id(tickets(title=title), want, profile) == "TK-1640"


@pytest.mark.parametrize("want", ["TK-164", "164", "cat", "김민"[:1] + "영수"])
def test_a_part_of_another_word_or_number_is_no_match(want):
    assert (
        "No row has a value that matches want." in shape(tickets(title="Concatenated 김민수"), LISTED, want=want).text
    )


def test_the_text_counts_the_rows_that_match():
    text = shape(tickets(), want="closed user4").text
    assert "Matches for want come first: 50 of 900 rows, each with closed, user4. Weaker matches: 450." in text


def test_with_no_match_the_rows_are_those_of_an_ordinary_text():
    assert table(shape(tickets(), want="zeppelin").text) == table(shape(tickets()).text)


def test_with_a_match_the_rest_is_short():
    assert shape(tickets(), want="TK-1640").savings.after < 0.8 * shape(tickets()).savings.after


@pytest.mark.parametrize(
    ("name", "want"),
    [
        ("zqRetryLimit", "retry limits"),
        ("zq_temp", "temperature"),
        ("raw_dealname", "name of the deal"),
        ("raw_재고수량", "재고는"),
    ],
)
def test_a_field_is_found_by_its_name(name, want):
    rows = [row | {name: f"https://x.test/{row['id']}/" + "z9" * 30} for row in tickets()]
    assert name not in shape(rows).fields
    assert name in shape(rows, want=want).fields


def test_a_key_of_a_large_map_comes_with_its_value():
    links = {f"icon_{n}": f"https://x.test/assets/{n * 7919**4:x}.png" for n in range(900)}
    assert links["icon_640"] in shape(links, want="icon_640").text


def test_a_number_keeps_its_sign():
    rows = [{"id": f"r{n}", "change": [500, -500, 7][n % 3]} for n in range(900)]
    assert "300 of 900 rows, each with -500." in shape(rows, want="-500").text


def test_an_exact_match_is_shown_alone_and_in_full():
    rows = tickets()
    assert table(shape(rows, want="TK-1640 담당자").text) == [
        {"#": "641", **{name: str(value) for name, value in rows[640].items() if name != "secret_note"}}
    ]


def test_a_wanted_field_is_shown_however_costly_the_matching_ones_are():
    prose = dict.fromkeys(("abstract", "summary", "description", "comment"), "Many words about valves. " * 40)
    rows = [row | {name: f"{row['id']} {text}" for name, text in prose.items()} for row in tickets(title="Valve leak")]
    assert "raw_link_7" in shape(rows, want="valve leak raw_link_7").fields


def test_a_name_that_every_row_repeats_as_a_value_matches_no_row():
    rows = [row | {"kind": ["fee", str(row["fee"])], "type": "fee"} for row in tickets()]
    assert "No row has any other word of it." in shape(rows, want="fee").text


def test_a_fields_name_does_not_match_sentences_that_mention_it():
    assert first_id(tickets(title="The fee is due"), "fee") == "TK-1000"


def test_the_extremes_of_a_wanted_field_are_shown():
    assert "TK-1640" in shape(tickets(fee=10**6), want="highest fee").text


@pytest.mark.parametrize("profile", [None, LISTED])
def test_a_long_value_shows_its_matching_passage(profile):
    long = "Nothing of note here. " * 900 + "The valve leaked at dawn. " + "All was quiet. " * 900
    cell = table(shape(tickets(title=long), profile, want="leaking valve").text)[0]["title"]
    before, shown, after = re.fullmatch(r"\[(\d+) chars\]…(.*)…\[\+(\d+) chars\]", cell).groups()
    assert "The valve leaked at dawn." in shown
    assert shown == long[int(before) : -int(after)]


def test_a_long_list_shows_its_matching_item():
    parts = [f"part-{n}" for n in range(5000)]
    cell = table(shape(tickets(title=parts), LISTED, want="part-4321").text)[0]["title"]
    before, shown, after = re.fullmatch(r"\[(\d+) items\]… (.*) …\[\+(\d+) items\]", cell).groups()
    assert "part-4321" in shown
    assert shown.split(", ") == parts[int(before) : -int(after)]


def test_a_records_wanted_field_is_shown():
    record = {"id": 1, **{f"raw_part{n}": {f"key{at}": f"value {n} {at}" for at in range(40)} for n in range(40)}}
    record["raw_part33"]["warrantyEnds"] = "2031-05-06"
    assert "2031-05-06" in shape(record, want="when does the warranty end").text


def test_a_match_in_a_lesser_table_is_shown():
    body = {
        "items": tickets(),
        "users": [{"login": f"u{n}", "city": "Jeju" if n == 150 else "Seoul"} for n in range(200)],
    }
    assert "| u150 | Jeju |" in shape(body, want="Jeju").text


def test_a_table_that_is_named_gets_most_of_the_room():
    book = {side: [{"price": 1000 + n, "size": n * 7 % 90} for n in range(900)] for side in ("bids", "asks")}
    for side in book:
        book[side] = [row | {"note": f"{side} level {row['price']} of the book"} for row in book[side]]
    text = shape(book, want="asks").text
    assert text.count("asks level") > 2 * text.count("bids level")


def test_reading_on_skips_no_row():
    store = MemoryStore()
    text = shape(tickets(), store=store, want="closed user4").text
    seen = {row["id"] for row in table(text)}
    while call := suggested_call(text):
        text = result_reader(store)(**call[1])
        seen |= {row["id"] for row in table(text)}
    assert len(seen) == 900


def test_an_extra_field_is_shown_where_it_is_wanted():
    assert list(shape(tickets(), LISTED, want="fee").fields) == ["id", "title", "state", "fee"]


@pytest.mark.parametrize("want", ["secret note", "kept back", "zeppelin", "all"])
def test_it_reaches_nothing_outside_a_whitelist(want):
    text = shape(tickets(secret_note="zeppelin"), LISTED, want=want).text
    assert not re.search("kept|zeppelin|Matches", text)


def test_it_cannot_find_a_credential():
    text = shape(tickets(password="tr0ub4dor"), want="tr0ub4dor").text
    assert "No row" in text


def test_all_gives_every_row_and_field():
    rows = [row | {"body": f"{row['id']} " + "word " * 60 + "end"} for row in tickets()[:60]]
    result = shape(rows, Profile(max_rows=5, fold=False), want="all")
    assert table(result.text) == [{name: str(value) for name, value in row.items()} for row in rows]
    assert not result.cut


def test_all_gives_a_whitelists_extra_fields_and_whole_cells():
    shown = table(shape(tickets(title="word " * 99 + "end"), LISTED, want="ALL").text)
    assert len(shown) == 900
    assert shown[640] == {
        "id": "TK-1640",
        "title": "word " * 99 + "end",
        "state": "open",
        "owner": "user1",
        "fee": "1920.5",
    }


@pytest.mark.parametrize("profile", [None, LISTED])
def test_all_stops_at_what_hosts_accept_and_says_so(profile):
    result = shape(json.dumps(tickets() * 10), profile, want="all", store=MemoryStore())
    assert 15_000 < result.savings.after < 25_000
    assert suggested_call(result.text)[1]["offset"] == result.shown


def test_all_keeps_to_a_budget_that_was_set():
    assert len(shape(tickets(), Profile(max_bytes=2000), want="all").text) <= 2000


@given(
    st.text(max_size=40) | st.lists(st.sampled_from(['"', "a", "1", "-", ".", "(", "\\", "은", " ", "\n"])).map("".join)
)
def test_any_want_keeps_the_rows_and_cannot_add_a_line(want):
    rows = [{"id": n, "text": f'a-1. ("은" \\ {n}'} for n in range(8)]
    result = shape(rows, Profile(fields=["id", "text"], label=False), want=want)
    assert result.shown == 8
    assert len(result.text.split("\n")) <= 11
