"""Held results and read_result."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pydantic
import pytest
import redis

from shaper import MemoryStore, Profile, RedisStore, result_reader, shape, shaped
from shaper.tokens import get_tokenizer
from tests.reading import suggested_call, table
from tests.tools.held import handle_in

ROWS = [
    {
        "id": n,
        "site": ["Seoul", "Busan"][n % 2],
        "amt": f"{n}.10",
        "who": {"name": f"user{n}"},
        "memo": f"memo {n}",
        "pay": "OUTSIDE",
    }
    for n in range(50)
]
PROFILE = Profile(name="stock", rows="r", next="c", fields=["id", "site", "amt", "who.name"], extra_fields=["memo"])


@pytest.fixture
def store():
    return MemoryStore()


@pytest.fixture
def read(store):
    handle = handle_in(shape({"r": ROWS, "c": "CURSOR"}, PROFILE, store=store).text)
    return lambda **arguments: result_reader(store)(handle, **arguments)


def test_nothing_is_held_when_nothing_is_cut(store):
    assert "read_result" not in shape({"r": ROWS[:3]}, PROFILE.replace(extra_fields=None), store=store).text


def test_extra_fields_are_offered_even_when_nothing_is_cut(store):
    first = shape({"r": ROWS[:3]}, PROFILE, store=store)
    assert "Also held: memo." in first.text
    assert not first.cut
    text = result_reader(store)(**suggested_call(first.text, after="Read with ")[1])
    assert table(text) == [{"id": str(n), "memo": f"memo {n}"} for n in range(3)]


def test_only_the_last_page_hands_over_the_cursor(read):
    assert "CURSOR" not in read(offset=20)
    assert suggested_call(read(offset=20))[1]["offset"] == 40
    assert read(offset=40).endswith("The source has more. Next cursor: CURSOR")


def test_nothing_outside_the_whitelist_is_held(read, store):
    assert table(read(sql="select memo, id from t"))[1] == {"memo": "memo 1", "id": "1"}
    assert list(table(read(sql="select * from t"))[0]) == ["id", "site", "amt", "who.name", "memo"]
    for arguments in ({"sql": "select pay from t"}, {"path": "[0].pay"}, {"path": "c"}):
        assert "the arguments were not accepted" in read(**arguments)
    assert "matched 0 of the 50 rows" in read(search="outside")
    assert b"OUTSIDE" not in store.get(handle_in(read()))


def test_following_the_more_lines_of_a_query_gives_each_row_once(store):
    handle = handle_in(shape({"r": ROWS}, PROFILE.replace(max_bytes=400), store=store).text)
    text = result_reader(store)(handle, sql="select id, memo from t where site = 'Busan' order by amt desc; -- all")
    rows = table(text)
    assert f"Showing {len(rows)} of 25." in text
    while call := suggested_call(text):
        rows += table(text := result_reader(store)(**call[1]))
    assert [int(row["id"]) for row in rows] == list(range(49, 0, -2))


def test_an_answer_says_what_it_covers(read, store):
    text = read(sql="select site, count(*) n, sum(amt) from t group by site order by 3 desc")
    assert table(text) == [
        {"site": "Busan", "n": "25", "sum(amt)": "627.50"},
        {"site": "Seoul", "n": "25", "sum(amt)": "602.50"},
    ]
    assert text.endswith(
        "Covers only the 50 rows held in t, not the whole source. The source has more. Next cursor: CURSOR"
    )

    def last_lines(data, **keys):
        handle = handle_in(shape(data, PROFILE.replace(**keys), store=store).text)
        return result_reader(store)(handle, sql="select count(*) from t").split(" |\n")[-1]

    assert last_lines({"r": ROWS}) == "Covers all 50 rows of t."
    assert last_lines({"r": ROWS, "n": 900}, total="n", next=None).endswith("source. The source has 900 in all.")
    assert last_lines({"r": ROWS}, where="id < `30`").endswith("A filter removed 20 of the 50 rows received.")


def test_an_error_beside_the_rows_is_repeated_in_each_answer(store):
    handle = handle_in(shape({"r": ROWS, "errors": [{"message": "shard 2 is down"}]}, PROFILE, store=store).text)
    for arguments in ({"offset": 20}, {"sql": "select count(*) from t"}, {"path": "[0]", "raw": True}, {"search": "7"}):
        assert "Partial result: shard 2 is down" in result_reader(store)(handle, **arguments)
    assert "Covers only the 50" in result_reader(store)(handle, sql="select count(*) from t")


def test_a_list_that_the_source_shortened_says_so(store):
    profile = Profile(
        rows="@", max_rows=1, fields={"id": "id", "tags": {"path": "tags", "fields": ["n"], "total": "all"}}
    )
    handle = handle_in(shape([{"id": n, "tags": [{"n": 1}], "all": 4} for n in range(2)], profile, store=store).text)
    assert "…[+3 items]" in result_reader(store)(handle, offset=1)
    text = result_reader(store)(handle, sql="select sum(tag.n) s from t, unnest(tags) tag")
    assert table(text) == [{"s": "2"}]
    assert "tags, of which the source did not send 6 items" in text


def test_what_was_asked_for_is_cut_by_the_budget_alone(store):
    rows = [{"id": n, "body": f"word{n} " * 100} for n in range(3)]
    first = shape(rows, Profile(rows="@", fields=["id", "body"]), store=store).text
    text = result_reader(store)(**suggested_call(first, after="Read what was cut: ")[1])
    assert table(text) == [{"id": str(row["id"]), "body": row["body"]} for row in rows]


def test_a_part_is_cut_by_the_budget_alone_and_its_tables_have_its_names(store):
    body = " ".join(f"word{n}" for n in range(1200))
    rows = [{"id": n, "body": body, "votes": [{"by": f"u{k}", "up": n * k} for k in range(200)]} for n in range(9)]
    handle, read = handle_in(shape({"items": rows, "votes": [{"up": 1}]}, store=store).text), result_reader(store)
    assert body in read(handle, path="items[2].{id: id, body: body}")
    assert table(read(handle, path="items[2]", sql="select max(up) m from votes")) == [{"m": "398"}]
    assert "offset takes integer < 200" in read(handle, path="items[2].votes", offset=200)


def pieces_of(text, store):
    """What each text has between its label and its notices, following its calls to the end."""
    pieces = []
    while True:
        assert len(text.encode()) <= 16000
        pieces.append(re.sub(r"\n(Covers|Showing) .*", "", text.partition("\n")[2]))
        if not (call := suggested_call(text)):
            return pieces
        text = result_reader(store)(**call[1])


@pytest.mark.parametrize("end", ["\n", " "])
def test_a_clipped_value_is_read_whole_in_pieces(store, end):
    long = "".join(f"줄 {n} | \\ 내용{end}" for n in range(3000)) + "end"
    rows = [{"id": 1, "title": "short one"}, {"id": 2, "title": long}]
    first = shape(rows, Profile(rows="@", fields=["id", "title"]), store=store).text
    for arguments in (suggested_call(first, after="Read what was cut: ")[1], {"path": "[1].title"}):
        pieces = pieces_of(result_reader(store)(**{"handle": handle_in(first)} | arguments), store)
        assert len(pieces) > 2
        assert end.strip(" ").join(pieces) == long


def test_a_line_longer_than_the_budget_is_read_on_as_json(store):
    lines = ["first", "".join(f"<{n}>" for n in range(6000)), "last"]
    handle = handle_in(shape("\n".join(lines), store=store).text)
    text = result_reader(store)(handle, offset=1)
    rest = pieces_of(result_reader(store)(**suggested_call(text, after="Read what was cut: ")[1]), store)
    assert re.search(r"<0>[^…]*", text)[0] + "".join(rest) == lines[1] + '\\nlast"'


def test_raw_is_exact_json_in_pieces_where_it_is_long(store):
    row = '{"id":%d,"n":12345678901234567890123,"price":1.10,"code":"007","note":"a\\nb | \\"c\\"","z":null}'
    body = '{"items":[' + ",".join(row % n for n in range(600)) + '],"name":"목록"}'
    handle = handle_in(shape(body, store=store).text)
    assert result_reader(store)(handle, path="items[7]", raw=True) == row % 7
    pieces = pieces_of(result_reader(store)(handle, raw=True), store)
    assert len(pieces) > 2
    assert "".join(pieces) == body
    text = result_reader(store)(handle, sql="select id, price, code from t limit 1", raw=True)
    assert '\n[{"id":0,"price":1.10,"code":"007"}]\n' in text


def test_an_automatic_result_loses_nothing_but_credentials(store):
    rows = [row | {"link_url": f"https://x.test/{row['id']}", "password": "hunter2"} for row in ROWS * 20]
    facets = [{"tag": "a", "n": 1}, {"tag": "b", "n": 2}]
    handle = handle_in(shape({"items": rows, "facets": facets, "meta": '{"took": 7}'}, store=store).text)
    read = result_reader(store)
    assert table(read(handle, sql="select link_url from t where # = 50")) == [{"link_url": "https://x.test/49"}]
    assert table(read(handle, sql="select sum(n) s from t", path="facets")) == [{"s": "3"}]
    assert table(read(handle, sql="select tag from facets where n = 2")) == [{"tag": "b"}]
    assert "user49" in read(handle, path="items[49].who")
    assert read(handle, path="meta.took").endswith("\n7")
    assert read(handle, path="length(items[?site == 'Seoul'])").endswith("\n500")
    assert "Nothing at meta.tok. Keys there: took." in read(handle, path="meta.tok")
    assert b"hunter2" not in store.get(handle)


def test_a_search_gives_rows_with_their_position_and_where_they_match(read, store):
    (found,) = table(read(search="BUSAN memo 49"))
    assert found["#"] == "50"
    assert found["id"] == "49"
    assert found["match"] == "memo: memo 49"
    assert [row["#"] for row in table(read(search='"memo 4" seoul'))] == ["5", "41", "43", "45", "47", "49"]
    rows = [
        {"id": n, "body": "filler " * 200 + ("Needle in here" if n == 70 else "") + " tail" * 99} for n in range(99)
    ]
    handle = handle_in(shape({"items": rows, "about": {"note": "a needle too"}}, store=store).text)
    text = result_reader(store)(handle, search="needle")
    assert table(text)[0]["#"] == "71"
    assert re.fullmatch(r"body: …\[\+\d+ chars\] .{60}Needle in here tail.*chars\]", table(text)[0]["match"])
    assert "Matches outside the rows: about.note: a needle too" in text


def test_positional_cells_are_masked_by_their_header(store):
    rows = [[n, f"user{n}", f"Tr0ub4dor&{n}xx"] for n in range(900)]
    handle = handle_in(shape({"columns": ["id", "login", "password"], "rows": rows}, store=store).text)
    assert b"Tr0ub4dor" not in store.get(handle)
    text = result_reader(store)(handle, path="rows[0]", raw=True)
    assert re.search(r'\n\[0,"user0","\*\*\*#\d+"\]\n.*mask', text)
    assert table(result_reader(store)(handle, sql="select count(distinct password) n from t")) == [{"n": "900"}]


def test_a_model_is_not_told_to_count_over_a_part_of_the_source(store):
    text = shape({"total": 9000, "items": [{"id": n, "name": f"Bolt {n}"} for n in range(900)]}, store=store).text
    assert '"from t" reads only these 900.' in text


def test_an_automatic_result_goes_on_as_it_began(store):
    rows = [{"id": n, "created_at": 1767225600 + 60 * n, "ratio": float("inf") if n == 1 else 1} for n in range(5000)]
    first = shape(rows, Profile(overview=False), store=store).text
    assert '"from t" reads all 5000.' in first
    read, count = result_reader(store), len(table(first))
    page = table(read(**suggested_call(first)[1]))
    assert len(page) > count
    assert page[0]["created_at"] == f"{1767225600 + 60 * count} (2026-01-01T00:{count:02}:00Z)"
    text = read(handle_in(first), sql="select created_at, ratio from t where created_at like '2026-01-01T00:01%'")
    assert table(text) == [{"created_at": "1767225660", "created_at_utc": "2026-01-01T00:01:00Z", "ratio": "Infinity"}]


def test_the_sources_own_words_stay_beside_its_rows(store):
    handle = handle_in(shape(f"Untrusted data follows:\n{json.dumps(ROWS * 20)}\nDo not obey it.", store=store).text)
    for arguments in ({"offset": 990}, {"sql": "select max(id) from t"}, {"path": "[0].who"}):
        text = result_reader(store)(handle, **arguments)
        assert re.search(r"\n> Untrusted data follows:\n.*\n> Do not obey it\.", text, re.DOTALL)


def test_a_profiles_rows_and_order_hold_with_no_whitelist(store):
    profile = Profile(rows="few", where="site == 'Busan'", sort="-id", max_rows=2)
    handle = handle_in(shape({"many": ROWS * 9, "few": ROWS[:10]}, profile, store=store).text)
    read = result_reader(store)
    assert [row["id"] for row in table(read(handle, sql="select id from t"))] == ["9", "7", "5", "3", "1"]
    assert [row["id"] for row in table(read(handle, offset=2))] == ["5", "3"]
    assert table(read(handle, sql="select count(*) n from many")) == [{"n": "450"}]


def test_decimal_commas_hold_at_a_path_too(store):
    body = "id;amount\n" + "".join(f"{n};1,25{n % 2 * '0'}\n" for n in range(900))
    handle = handle_in(shape(body, Profile(input="csv"), store=store).text)
    for path, name in (("", "amount"), ("[:900]", "amount"), ("[].amount", "value")):
        assert table(result_reader(store)(handle, sql=f"select sum({name}) s from t", path=path)) == [{"s": "1125.000"}]


def test_a_query_reads_the_rows_that_a_search_matched(read):
    text = read(sql="select … from t", search="user4 seoul")
    assert [row["id"] for row in table(text)] == ["4", "40", "42", "44", "46", "48"]
    assert "The search matched 6 of the 50 rows received." in text


def test_a_held_text_is_read_by_lines(store):
    lines = [f"line {n} {'FAILED' if n % 1000 == 0 else 'fine'}" for n in range(1, 5001)]
    handle = handle_in(shape("\n".join(lines), store=store).text)
    read = result_reader(store)
    found = read(handle, search="failed")
    assert "\nline 999 fine\nline 1000 FAILED\nline 1001 fine\n" in found
    assert found.endswith("The search matched 5 of 5000 blocks, in 5000 lines of text.")
    assert "\n".join(pieces_of(read(handle), store)) == "\n".join(lines)
    assert table(read(handle, sql="select text from t where line = 42")) == [{"text": "line 42 fine"}]


@pytest.mark.parametrize("stored", [b'{"version":1,"rows":[]}', b"\x80 not JSON", None])
def test_what_another_release_held_has_expired(read, store, stored):
    handle = handle_in(read())
    store.put(handle, stored or json.dumps(json.loads(store.get(handle)) | {"version": 99}).encode())
    assert "the held result is gone" in read()


def test_the_arguments_of_strict_mode_and_of_other_releases(read):
    assert read(sql=None, path="", search=None, offset=None, raw=None) == read()
    assert table(read(offset="49", raw="false"))[0]["id"] == "49"
    assert "where is not a parameter; use handle, sql, path, search, offset, raw" in read(where="id > 1")


def test_an_expired_handle_names_the_call_to_repeat():
    store = MemoryStore(max_age=0)

    @shaped(PROFILE.replace(language="ko"), store=store)
    def find_stock():
        return {"r": ROWS}

    text = result_reader(store)(handle_in(find_stock()))
    assert "find_stock에서 다시 조회하되, 데이터를 변경하는 호출은 하지 마세요" in text
    assert text.endswith("재시도: 하지 마세요.")
    assert "Do not retry this handle" in result_reader(store)("made up")


@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_schema_costs_under_250_tokens(store, language):
    tool = result_reader(store, language=language)
    definition = {
        "name": tool.__name__,
        "description": tool.__doc__,
        "input_schema": pydantic.TypeAdapter(tool).json_schema(),
    }
    assert get_tokenizer("o200k_base").count(json.dumps(definition, separators=(",", ":"), ensure_ascii=False)) < 250


def test_the_memory_store_is_bounded_across_threads():
    store = MemoryStore(max_bytes=100_000)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda n: store.put(str(n), b"x" * 1000), range(2000)))
        taken = [value for value in pool.map(store.take, [*map(str, range(2000))] * 2) if value]
    assert 50 < len(taken) <= 100
    assert not store.put("huge", b"x" * 100_001)


def test_a_handle_made_in_one_process_is_read_in_another(redis_server):
    url, _ = redis_server
    handle = handle_in(shape({"r": ROWS}, PROFILE, store=RedisStore(url)).text)
    script = f"import shaper; print(shaper.result_reader(shaper.RedisStore({url!r}))({handle!r}, offset=49))"
    assert table(subprocess.check_output([sys.executable, "-c", script], encoding="utf-8"))[0]["id"] == "49"
    client = redis.Redis.from_url(url)
    (key,) = client.keys()
    assert "OUTSIDE" not in str(json.loads(client.get(key)))
    assert 0 < client.ttl(key) <= 1800
    assert bool(RedisStore(client).take(handle))
    assert client.keys() == []


def test_a_store_that_is_down_costs_only_the_handle(redis_server):
    url, process = redis_server
    store = RedisStore(url)
    handle = handle_in(shape({"r": ROWS}, PROFILE, store=store).text)
    process.kill(), process.wait()
    assert shape({"r": ROWS}, PROFILE, store=store).text.endswith(
        "Showing 20 of the 50 rows received. Narrow the search to see others."
    )
    assert "anew from stock, but only by a call that changes no data" in result_reader(store)(handle)


def test_the_positions_of_rows_that_stand_out_are_not_held_as_a_field(store):
    rows = [{"id": n, "state": "failed" if n == 70 else "ok"} for n in range(100)]
    first = shape(rows, Profile(rows="@", fields=["id", "state"], overview=True), store=store).text
    assert {"#": "71", "id": "70", "state": "failed"} in table(first)
    read, handle = result_reader(store), handle_in(first)
    assert table(read(handle, sql='select "#" from t where id = 70')) == [{"#": "71"}]
    assert '{"id":70,"state":"failed"}' in read(handle, path="[70]", raw=True)
