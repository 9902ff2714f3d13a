"""What a first text spends its tokens on, where there is no whitelist."""

import subprocess
import sys

from shaper import Profile, shape
from shaper.inference.nesting import with_inner_tables
from shaper.inference.tables import table_at
from tests.reading import table


def runs(count=600):
    rows = [
        {
            "name": f"shard-{n}",
            "state": "passed",
            "seconds": 12 + n % 50,
            "worker": "pool-a",
            "log_url": f"https://x.test/{n}",
        }
        for n in range(count)
    ]
    rows[count * 5 // 9] |= {"state": "failed", "seconds": 902, "error": "Out of memory"}
    return rows


def wide(count):
    words = [
        "amount",
        "status",
        "owner",
        "city",
        "country",
        "price",
        "quantity",
        "category",
        "email",
        "version",
        "score",
    ]
    return [
        {
            "id": n,
            "title": f"Order number {n}",
            **{word: f"{word} {n} of many, many more" for word in words},
            "zq_icon_url": f"https://x.test/raw/{n}/" + "z9" * 60,
        }
        for n in range(count)
    ]


def test_values_beside_the_rows_are_shown_and_the_odd_row_with_its_position():
    text = shape({"status": "failed", "exit_code": 1, "runs": runs()}).text
    assert "\nstatus: failed\nexit_code: 1\n" in text
    assert "state: passed ×599, failed ×1" in text
    assert "seconds: 12 to 902" in text
    assert "In all 600 rows: worker: pool-a\n" in text
    (odd,) = [row for row in table(text) if row["state"] == "failed"]
    assert odd["#"] == "334"
    assert odd["name"] == "shard-333"
    assert odd["error"] == "Out of memory"


def test_what_fits_is_whole():
    passage = "A sentence that goes on. " * 40
    rows = [{"id": n, "body": f"{passage}{n}" if n < 4 else "short"} for n in range(45)]
    result = shape(rows)
    assert table(result.text) == [{"id": str(row["id"]), "body": row["body"]} for row in rows]
    assert result.cut is False


def test_a_first_text_is_near_its_aim():
    assert all(1200 < shape(wide(count)).savings.after < 1800 for count in (30, 3000))


def test_null_empty_and_missing_are_told_apart():
    rows = [{"id": 0, "note": None}, {"id": 1, "note": ""}, {"id": 2}, {"id": 3, "note": "null"}]
    rows += [{"id": n, "note": "x"} for n in range(4, 30)]
    assert [row["note"] for row in table(shape(rows).text)[:4]] == ["null", '""', "", '"null"']


def test_a_field_is_called_constant_only_if_it_is_so_in_every_row_received():
    rows = [{"id": n, "site": "Busan", "unit": "EA" if n != 700 else "BOX"} for n in range(900)]
    text = shape(rows).text
    assert "In all 900 rows: site: Busan\n" in text
    assert "unit: EA ×899, BOX ×1" in text


def test_a_field_that_repeats_another_is_said_to():
    rows = [{"id": 10**9 + n, "id_text": str(10**9 + n), "name": f"n{n}"} for n in range(500)]
    assert "Equal in every row: id_text = id." in shape(rows).text


def test_a_column_that_the_call_names_is_kept_and_rows_give_way():
    assert "zq_icon_url" not in shape(wide(300)).fields
    for args in (
        {"sql": "SELECT id, o.zq_icon_url FROM o"},
        {"sql": "select * from o"},
        {"fields": "id,zq_icon_url"},
        {"sort": {"zq_icon_url": -1}},
    ):
        assert "zq_icon_url" in shape(wide(300), args=args).fields


def test_of_several_names_and_codes_the_rows_own_are_shown():
    rows = [
        {
            f"{part}_{kind}": f"{part} {kind} {n % kinds}"
            for part, kinds in (("WH", 3), ("GRP", 4), ("VEND", 5), ("BIN", 6), ("PART", 99))
            for kind in ("CD", "NM")
        }
        for n in range(20)
    ]
    assert {"PART_CD", "PART_NM"} <= set(shape(rows, Profile(max_tokens=600)).fields)


def test_a_search_hit_keeps_its_link():
    hits = [row | {"url": f"https://x.test/a/very/long/path/to/the/page/{row['id']}"} for row in wide(12)]
    assert "url" in shape(hits, args={"query": "orders"}).fields


def test_a_star_asks_for_every_field():
    result = shape(wide(300), Profile(fields="*"))
    assert set(result.fields) == set(wide(1)[0])
    assert result.shown == 20


def test_a_cap_that_the_profile_sets_is_met_exactly():
    assert [shape(runs(), Profile(max_rows=rows)).shown for rows in (1, 5, 150)] == [1, 5, 150]


def test_the_overview_is_on_with_no_whitelist_and_off_with_one():
    listed = Profile(fields=["name", "state"])
    for profile, has_overview in (
        (None, True),
        (Profile(overview=False), False),
        (listed, False),
        (listed.replace(overview=True), True),
    ):
        text = shape(runs(), profile).text
        assert ("failed ×1" in text) == has_overview
        assert ("| 334 | shard-333 | failed" in text) == has_overview
    assert "902" not in shape(runs(), listed.replace(overview=True)).text


def test_a_response_that_a_table_would_not_shrink_stays_as_it_came():
    bare = Profile(label=False)
    assert shape('{"ok": true, "id": 7}', bare).text in ('{"ok":true,"id":7}', "ok: true\nid: 7", "id: 7\nok: true")
    assert shape('[{"a": 1, "b": {"c": null}}]', bare).text == '[{"a":1,"b":{"c":null}}]'
    assert shape("id,name\n007,x\n008,y\n", bare.replace(input="csv")).text == "id,name\n007,x\n008,y"


def test_the_choice_loads_no_tokenizer():
    code = (
        "import sys, shaper; shaper.shape([{'id': n} for n in range(5000)]).text; sys.exit('tiktoken' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_result_is_whole_though_its_few_long_cells_are_the_ones_sampled():
    rows = [{"id": n, "memo": f"remark {n} " + "and so on " * (50 if n % 11 == 0 else 1)} for n in range(100)]
    result = shape(rows)
    assert result.shown == 100
    assert not result.cut


def test_the_rows_inside_a_lone_parent_do_not_carry_its_name():
    members = [{"ref": 4000 + n, "role": f"lane {n}"} for n in range(12)]
    route = {"name": "A 555", "kind": "road", "length": 20, "tags": {"net": ["a", "b"]}, "members": members}
    [_, inner] = with_inner_tables(table_at(("elements",), [route]))
    assert inner.rows == members
