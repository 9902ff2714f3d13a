"""Held results and read_result."""

import json
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pydantic
import pytest
import redis

from shaper import MemoryStore, Profile, RedisStore, result_reader, shape, shaped
from shaper.tokens import get_tokenizer
from tests.reading import suggested_call, table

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


def handle_in(text):
    return re.search('handle="(.*?)"', text)[1]


@pytest.fixture
def store():
    return MemoryStore()


@pytest.fixture
def read(store):
    handle = handle_in(shape({"r": ROWS, "c": "CURSOR"}, PROFILE, store=store).text)
    return lambda **arguments: result_reader(store)(handle, **arguments)


def test_nothing_is_held_when_nothing_is_cut(store):
    assert "read_result" not in shape({"r": ROWS[:3]}, PROFILE, store=store).text


def test_only_the_last_page_hands_over_the_cursor(read):
    assert "CURSOR" not in read(offset=20)
    assert suggested_call(read(offset=20))[1]["offset"] == 40
    assert read(offset=40).endswith("The source has more. Next cursor: CURSOR")


def test_fields_stay_within_the_whitelist(read, store):
    assert table(read(fields="memo, id"))[1] == {"memo": "memo 1", "id": "1"}
    assert list(table(read(fields="*"))[0]) == ["id", "site", "amt", "who.name", "memo"]
    for arguments in (
        {"fields": "pay"},
        {"where": "pay == 'OUTSIDE'"},
        {"sort": "pay"},
        {"summary": "max(pay)"},
        {"summary": "count by pay"},
    ):
        assert "the arguments were not accepted" in read(**arguments)
    assert "No rows" in read(search="outside")
    assert b"OUTSIDE" not in store.get(handle_in(read()))


def test_filter_search_and_sort_cover_all_rows(read):
    assert [row["id"] for row in table(read(where="amt > 45 && site == 'Seoul'", sort="-amt"))] == ["48", "46"]
    assert [row["id"] for row in table(read(where="who.name == 'user33'"))] == ["33"]
    assert [row["id"] for row in table(read(search="BUSAN memo 49"))] == ["49"]
    first = read(where="site == 'Busan'")
    arguments = suggested_call(first)[1]
    assert "Showing 20 of 25 matching." in first
    assert [row["id"] for row in table(read(offset=arguments["offset"], where=arguments["where"]))] == [
        "41",
        "43",
        "45",
        "47",
        "49",
    ]


def test_aggregates_are_exact_and_say_what_they_cover(read):
    text = read(summary="count, sum(amt) by site", sort="-sum(amt)")
    assert table(text) == [
        {"site": "Busan", "count": "25", "sum(amt)": "627.50"},
        {"site": "Seoul", "count": "25", "sum(amt)": "602.50"},
    ]
    assert "Summary of 50 rows received only, not of all" in text
    assert "\ncount: 0\n" in read(summary="count", where="id > 99")


@pytest.mark.parametrize("automatic", [False, True])
def test_a_clipped_value_is_read_whole_in_pieces(store, automatic):
    long = "".join(f"줄 {n} | \\ 내용\n" for n in range(3000)) + "end"
    rows = [{"id": 1, "title": "short one"}, {"id": 2, "title": long}]
    text = shape(rows, None if automatic else Profile(rows="@", fields=["id", "title"]), store=store).text
    pieces = []
    while call := suggested_call(text, after="Read what was cut: "):
        text = result_reader(store)(**call[1])
        assert len(text.encode()) <= 16000
        pieces.append(re.sub(r"…\[\+\d+ chars\]\nRead what.*", "", text.partition("\n")[2]))
    assert len(pieces) > 2
    assert "".join(pieces) == long


def test_an_automatic_result_loses_nothing_but_credentials(store):
    rows = [row | {"link_url": f"https://x.test/{row['id']}", "password": "hunter2"} for row in ROWS]
    handle = handle_in(shape({"items": rows, "facets": [{"tag": "a", "n": 1}, {"tag": "b", "n": 2}]}, store=store).text)
    read = result_reader(store)
    assert table(read(handle, fields="link_url", offset=49)) == [{"link_url": "https://x.test/49"}]
    assert table(read(handle, fields="who.*", offset=49)) == [{"who.name": "user49"}]
    assert table(read(handle, part="facets")) == [{"tag": "a", "n": "1"}, {"tag": "b", "n": "2"}]
    assert b"hunter2" not in store.get(handle)


def test_an_expired_handle_names_the_call_to_repeat():
    store = MemoryStore(max_age=0)

    @shaped(PROFILE.replace(language="ko"), store=store)
    def find_stock():
        return {"r": ROWS}

    text = result_reader(store)(handle_in(find_stock()))
    assert "find_stock 을(를) 다시 호출하세요" in text
    assert text.endswith("재시도: 하지 마세요.")
    assert "Do not retry this handle" in result_reader(store)("made up")


def test_the_schema_costs_under_250_tokens(store):
    tool = result_reader(store)
    definition = {
        "name": tool.__name__,
        "description": tool.__doc__,
        "input_schema": pydantic.TypeAdapter(tool).json_schema(),
    }
    assert get_tokenizer("o200k_base").count(json.dumps(definition, separators=(",", ":"))) < 250


def test_the_memory_store_is_bounded_across_threads():
    store = MemoryStore(max_bytes=100_000)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda n: store.put(str(n), b"x" * 1000), range(2000)))
        taken = [value for value in pool.map(store.take, [*map(str, range(2000))] * 2) if value]
    assert 50 < len(taken) <= 100
    assert not store.put("huge", b"x" * 100_001)


@pytest.fixture
def redis_server(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    socket = tmp_path_factory.mktemp("redis") / "s"
    with subprocess.Popen(
        ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""], stdout=subprocess.DEVNULL
    ) as process:
        while not socket.exists() and process.poll() is None:
            time.sleep(0.01)
        yield f"unix://{socket}", process
        process.kill()


def test_a_handle_made_in_one_process_is_read_in_another(redis_server):
    url, _ = redis_server
    handle = handle_in(shape({"r": ROWS}, PROFILE, store=RedisStore(url)).text)
    script = f"import shaper; print(shaper.result_reader(shaper.RedisStore({url!r}))({handle!r}, offset=49))"
    assert table(subprocess.check_output([sys.executable, "-c", script], encoding="utf-8"))[0]["id"] == "49"
    client = redis.Redis.from_url(url)
    (key,) = client.keys()
    assert "OUTSIDE" not in str(json.loads(client.get(key)))
    assert 0 < client.ttl(key) <= 1800
    assert (bool(RedisStore(client).take(handle)), client.keys()) == (True, [])


def test_a_store_that_is_down_costs_only_the_handle(redis_server):
    url, process = redis_server
    store = RedisStore(url)
    handle = handle_in(shape({"r": ROWS}, PROFILE, store=store).text)
    process.kill(), process.wait()
    assert shape({"r": ROWS}, PROFILE, store=store).text.endswith(
        "Showing 20 of 50 received. Narrow the search to see others."
    )
    assert "Repeat the call to stock" in result_reader(store)(handle)
