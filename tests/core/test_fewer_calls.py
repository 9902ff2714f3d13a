"""A text cuts only where that pays, names what it cuts, offers one call, and shows values that can be copied back."""

import json
import re

import pytest

from shaper import MemoryStore, Profile, result_reader, shape
from tests.reading import suggested_call, table


def orders(count):
    return [{"id": 7000 + n, "customer": f"Customer {n * 37 % 101}", "total": n * 13 % 997} for n in range(count)]


def test_a_result_is_whole_up_to_its_size():
    result = shape(orders(250))
    assert 2500 < result.savings.after < 4000
    assert result.shown == 250


@pytest.mark.parametrize(("size", "is_whole"), [(2000, False), (4000, False), (12_000, True)])
def test_whole_up_to_sets_that_size(size, is_whole):
    assert (shape(orders(800), Profile(whole_up_to=size)).shown == 800) == is_whole


def test_a_budget_that_was_set_outranks_it():
    assert len(shape(orders(800), Profile(whole_up_to=12_000, max_bytes=3000)).text) <= 3000


def test_many_rows_that_are_whole_can_still_be_added_up():
    store = MemoryStore()
    handle = re.search('handle="(.+?)"', shape(orders(100), store=store).text)[1]
    answer = result_reader(store)(handle, sql="select sum(total) as total from t")
    assert table(answer) == [{"total": str(sum(row["total"] for row in orders(100)))}]


def test_a_few_columns_of_all_the_rows_beat_all_the_columns_of_a_few():
    prose = dict.fromkeys(("description", "summary", "comment"), "A long remark that goes on and on. " * 9)
    rows = [row | {name: f"{row['id']} {text}" for name, text in prose.items()} for row in orders(60)]
    assert [row["id"] for row in table(shape(rows).text)] == [str(row["id"]) for row in rows]


@pytest.mark.parametrize("name", ["id", "_id", "invoiceId", "ITEM_CD", "주문번호"])
def test_a_rows_own_id_is_never_left_out(name):
    telling = ["title", "name", "status", "amount", "price", "email", "description", "created_at", "city"]
    rows = [{**{key: f"{key} of row {n}" for key in telling}, name: f"{n * 7919**9:064x}"} for n in range(300)]
    assert table(shape(rows, Profile(max_tokens=700)).text)[1][name] == rows[1][name]


def test_offset_reads_on_in_pages_of_that_size():
    store = MemoryStore()
    page = result_reader(store)(**suggested_call(shape(orders(2000), store=store).text)[1])
    assert 250 < len(table(page)) < 400


def advisories():
    def advisory(n):
        metrics = {"baseScore": n % 10, "vector": {"attack": {"surface": {"kind": f"k{n}"}}}}
        links = {f"{kind}_url": f"https://x.test/{n}/{kind}" for kind in ("self", "html", "history", "comments")}
        references = [{"url": f"https://x.test/{n}/{at}", "tags": ["a", "b"]} for at in range(2)]
        return {"id": n, "title": f"Advisory {n}", "cve": {"raw": metrics, "links": links, "refs_raw": references}}

    return [advisory(n) | {"mirror": {"links": advisory(n + 1)["cve"]["links"]}} for n in range(300)]


def test_every_leaf_is_named_and_lists_are_marked():
    [line] = re.findall("^Fields not shown: .*", shape(advisories(), Profile(overview=False)).text, re.MULTILINE)
    assert "cve{raw.vector.attack.surface.kind, links{self_url, html_url," in line
    assert "refs_raw[].tags" in line
    assert "mirror.links{as in cve.links}" in line


def test_only_hundreds_of_names_are_summed_up():
    rows = [
        {"id": n, **{f"raw{part}": {f"p{part}x{key}": n + key for key in range(90)} for part in range(9)}}
        for n in range(40)
    ]
    assert "raw8.* (90 fields)" in shape(rows).text


def test_the_fields_of_a_table_that_is_not_shown_are_named():
    body = {"items": orders(900), "links": [{"rel": f"r{n}", "href": f"https://x.test/{n}"} for n in range(200)]}
    assert "links[]{rel, href} (200)" in shape(body).text


def test_a_first_or_last_id_does_not_stand_out():
    assert "stand out" not in shape([{"number": n, "id": 9000 - n, "name": f"n{n}"} for n in range(2000)]).text


def test_a_field_with_a_tally_is_not_called_not_shown():
    text = shape(advisories()).text
    tallied = re.findall(r"(?:: | \| )([\w.]+): ", re.search("^Over all.*", text, re.MULTILINE)[0])
    assert tallied
    assert all(name.rpartition(".")[2] not in re.search("not shown: .*", text)[0] for name in set(tallied) - {"id"})


def test_a_text_offers_one_call():
    rows = [row | {"description": f"{row['id']} " + "word " * 200} for row in orders(300)]
    assert shape(rows, store=MemoryStore()).text.count("read_result(") == 1


def test_no_query_is_suggested_for_a_column_that_nobody_chose():
    rows = [row | {"description": f"{row['id']} " + "word " * 900} for row in orders(8)]
    assert 'sql="select … from t"' in shape(rows, store=MemoryStore()).text


def test_the_count_is_of_all_the_rows_shown():
    rows = [row | {"state": "failed" if row["id"] == 7500 else "paid"} for row in orders(900)]
    text = shape(rows).text
    assert f"Showing {len(table(text))} of the 900 rows received." in text


NOTE = "The quarterly figures were checked against the ledger. " * 20 + "End."


@pytest.mark.parametrize("profile", [None, Profile(fields=["id", "body"])])
def test_a_long_argument_is_not_repeated(profile):
    text = shape({"id": 7, "body": NOTE}, profile, args={"content": NOTE}).text
    assert "[same as the argument content]" in text
    assert "ledger" not in text


def test_a_list_that_was_sent_is_not_repeated():
    entities = [{"name": f"Plant {n}", "observations": [f"Opened in {1990 + n}", "Makes bolts"]} for n in range(30)]
    assert shape(json.dumps(entities), args={"entities": entities}).text.endswith('"[same as the argument entities]"')


def test_true_is_not_the_same_as_1():
    assert '"on":1' in shape({"set": {"on": 1, "note": NOTE}}, args={"set": {"on": True, "note": NOTE}}).text


@pytest.mark.parametrize("language", ["en", "ko"])
def test_under_a_tight_budget_the_offered_calls_still_reach_every_row(language):
    store, rows = MemoryStore(), [row | {f"raw_{at}": at * row["id"] for at in range(60)} for row in orders(12)]
    text = shape(rows, Profile(max_bytes=400, language=language), store=store, want="total").text
    seen = {row["id"] for row in table(text)}
    for _ in rows:
        if call := suggested_call(text, after="(?:call|호출하세요:) "):
            text = result_reader(store)(**call[1])
            seen |= {row["id"] for row in table(text)}
    assert len(seen) == len(rows)


def test_what_differs_from_the_argument_is_shown():
    changed = NOTE.replace("End.", "Fin.")
    assert changed in shape({"id": 7, "body": changed}, args={"content": NOTE}).text


@pytest.mark.parametrize("profile", [None, Profile(fields=["id", "note"])])
@pytest.mark.parametrize(
    "value", ["99.7% | reviewed", "A001  ", " lead", "C:\\new\\table", "a | b ", "끝\u3000", '"x "']
)
def test_a_value_stands_as_it_is_or_is_quoted_as_json(value, profile):
    text = shape([{"id": n, "note": value if n == 2 else f"note {n}"} for n in range(15)], profile).text
    assert table(text)[2]["note"] == value
    assert json.dumps(value, ensure_ascii=False) in text or f"\t{value}\n" in text


def test_so_does_a_value_in_a_records_own_table():
    profile = Profile(rows="@", fields={"id": "id", "lines": {"path": "lines", "fields": ["sku", "note"]}})
    text = shape({"id": 1, "lines": [{"sku": "A1 ", "note": "a | b"}]}, profile).text
    assert text.endswith('"A1 "\ta | b')


def test_a_format_that_was_chosen_stays():
    assert "| a \\| b |" in shape([{"note": "a | b"}], Profile(fields=["note"], format="markdown")).text
