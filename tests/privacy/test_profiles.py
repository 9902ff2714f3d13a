"""`deny` and `mask` in a profile: what is said, what a query sees, and what an API tool sends."""

import itertools
import json
import logging
import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from shaper import Profile, ProfileError, api_tool, result_reader, shape
from shaper.authoring.samples import Sample
from shaper.cli import main
from shaper.measure.evaluation.scene import stage_whole
from shaper.measure.report import masked_body
from shaper.profile.plan import plan_for
from shaper.redaction.privacy import Privacy, Redaction
from tests.integrations.data import handle_in
from tests.privacy.people import MASK, TEXTS, WITHHELD, OpenStore, people
from tests.privacy.test_no_leak import leaks
from tests.reading import table

WITHHOLDING = Profile(deny=["ssn", "*번호"], mask=["phone", "email"], label=False)
ROWS = [{"id": n, "ssn": f"S{n:05}", "email": f"user{n % 3}@example.com", "qty": n} for n in range(60)]
MASKED = "Personal data is masked"


@pytest.mark.parametrize(
    "key", ["ssn", "SSN", "@ssn", "hr:Ssn", "users.ssn", "ssn_2", "계좌 번호", "ᄇ\u1165\u11abᄒ\u1169"]
)
def test_a_key_is_denied_however_it_is_spelt_and_is_named(key):
    text = shape({"a": [{"b": {key: {"c": "S-17"}, "d": 1}}]}, WITHHOLDING).text
    assert "S-17" not in text
    assert text.endswith(f"Withheld by policy: {key}.")


def test_a_key_that_only_contains_a_denied_name_stays():
    assert shape({"has_ssn": "yes", "lessn": 1}, WITHHOLDING).text == "has_ssn: yes\nlessn: 1"


def test_a_whitelist_does_not_outrank_deny_and_is_not_said_to_be_missing():
    text = shape(ROWS[:2], WITHHOLDING.replace(fields=["id", "ssn"])).text
    assert text == "| id |\n| --- |\n| 0 |\n| 1 |\nWithheld by policy: ssn."


def test_what_a_whitelist_leaves_out_anyway_is_not_announced():
    assert shape(ROWS, WITHHOLDING.replace(fields=["id"])).text == shape(ROWS, Profile(fields=["id"], label=False)).text


@pytest.mark.parametrize("body", ["call 010-1234-5678", "x\n" * 30_000 + "010-1234-5678"], ids=["short", "long"])
def test_a_mask_in_plain_text_is_announced(body):
    assert MASKED in shape(body, WITHHOLDING).text


def test_an_argument_is_echoed_with_no_number_to_test_a_guess_against():
    text = shape([], WITHHOLDING, args={"q": "kim@example.com", "ssn": "S-17"}).text
    assert 'No results for q="email#hidden", ssn="value#hidden".' in text
    assert MASKED in text


def test_an_error_does_not_repeat_a_denied_value():
    assert "S-1717" not in shape({"error": {"message": "S-1717 is taken", "ssn": "S-1717"}}, WITHHOLDING).text
    assert "S-1717" not in shape("S-1717 is taken", WITHHOLDING, status=409, args={"ssn": "S-1717"}).text


def test_savings_are_counted_from_the_response_as_it_came():
    assert shape(ROWS, WITHHOLDING).savings.before == shape(ROWS).savings.before


def test_the_response_is_not_changed():
    before = json.dumps(ROWS)
    shape(ROWS, WITHHOLDING)
    assert json.dumps(ROWS) == before


def test_an_endless_iterator_is_read_no_further_than_before():
    numbers, profile = itertools.count(), WITHHOLDING.replace(rows="@", fields=["id"])
    text = shape(({"id": n} for n in numbers), profile).text
    assert next(numbers) == 21
    assert text == shape(({"id": n} for n in itertools.count()), profile.replace(deny=[], mask=[])).text


def test_a_text_keeps_the_escapes_that_hide_nothing():
    assert Privacy(["ssn"], ()).quoted("ssn=S-1 url=/a%20b") == "ssn=value#hidden url=/a%20b"


def test_a_csv_keeps_a_column_denied_past_a_cell_with_paragraphs():
    text = shape({"file": 'name,ssn,memo\na,S-1,"one\n\ntwo"\nb,S-2,three'}, WITHHOLDING).text
    assert "S-" not in text
    assert "b,value#hidden,three" in text


@pytest.mark.expects_bug
def test_a_bug_in_redacting_shows_and_logs_nothing(monkeypatch, caplog):
    original = Redaction.data
    monkeypatch.setattr(
        Redaction, "data", lambda self, value: {}[str(value)] if value is ROWS else original(self, value)
    )
    text = shape(ROWS, WITHHOLDING).text
    assert "shaper" in text
    assert "S00001" not in text + caplog.text


@pytest.mark.expects_bug
def test_a_later_bug_shows_the_response_without_what_is_withheld(monkeypatch):
    monkeypatch.setattr("shaper.pipeline.shape.choose", lambda *_: 1 / 0)
    text = shape(json.dumps(ROWS[:3]), WITHHOLDING).text
    assert re.search(rf'"id":1,"email":"{MASK}"', text)
    assert "Withheld by policy: ssn." in text


# Profiles.


def test_a_profile_adds_to_what_its_base_withholds(tmp_path):
    (base := tmp_path / "_base.toml").write_text('deny = "ssn"\nmask = ["rrn"]')
    profile = Profile(extends=str(base), deny=["salary"], mask=[])
    assert profile.deny == ["ssn", "salary"]
    assert profile.mask == ["rrn"]
    assert Profile(extends=str(base), mask=False).mask == []


@pytest.mark.parametrize(
    ("keys", "said"), [({"mask": "emial"}, "'email'"), ({"deny": "user.ssn"}, "no path"), ({"deny": "*"}, "no key")]
)
def test_a_mistake_is_refused(keys, said):
    with pytest.raises(ProfileError, match=said):
        Profile(**keys)


def test_check_points_out_personal_data_and_saves_no_mask_number(tmp_path, capsys):
    (tmp_path / "people.toml").write_text('mask = ["email"]\ndeny = ["ssn"]\n[tool]\ndescription = "List people."')
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples/people.json").write_text(json.dumps([ROWS[1] | {"home": {"memo": "010-1234-5678"}}]))
    main(["check", str(tmp_path / "people.toml"), "--update"])
    printed = capsys.readouterr().out
    assert "email in email, phone in home.memo, the denied ssn" in printed
    assert 'set mask = ["phone","email"]' in printed
    assert "5678" not in printed
    assert "email#…" in (tmp_path / "samples/people.json.txt").read_text()


@pytest.mark.parametrize("form", ["JSON", "CSV", "XML elements"])
def test_the_raw_forms_of_eval_and_bench_have_nothing_that_is_withheld(form):
    rows, secrets = people(Random(1), 12)
    sample, profile = (
        Sample(Path(f"people.{form[:4].strip().lower()}"), TEXTS[form](rows).encode()),
        Profile(**WITHHELD),
    )
    shown = [
        *(each.text for each in stage_whole(sample, profile).forms.values()),
        masked_body(sample, plan_for(profile)),
    ]
    assert not leaks(secrets, shown)
    assert all("P0" in text for text in shown)


# Queries.


def test_equal_values_stay_equal_in_a_query_and_no_value_can_be_matched():
    store = OpenStore()
    read, handle = result_reader(store), handle_in(shape(ROWS, WITHHOLDING, store=store).text)
    assert [row["n"] for row in table(read(handle, sql="select email, count(*) n from t group by 1"))] == ["20"] * 3
    answer = read(handle, sql="select count(*) from t where email like '%example.com'")
    assert "| 0 |" in answer
    assert MASKED in answer
    assert "Failed" in read(handle, sql="select ssn from t")


def test_the_answer_to_a_want_announces_masks_once():
    assert shape(ROWS, WITHHOLDING, want="select count(*) from t").text.count(MASKED) == 1


def held_by_a_worker(store, home):
    script = """
import sys, shaper
class Store:
    def put(self, key, value): print(key); print(value.decode()); return True
shaper.shape([{"email": f"user{n}@example.com"} for n in range(30)], shaper.Profile(mask="email"), store=Store())
"""
    environment = os.environ | {"SHAPER_MASK_KEY": "", "XDG_CACHE_HOME": str(home)}
    handle, held = subprocess.check_output([sys.executable, "-c", script], env=environment).splitlines()
    store.put(handle.decode(), held)
    return handle.decode()


def test_workers_share_their_masks_and_a_join_across_keys_is_refused(tmp_path):
    store = OpenStore()
    first, second, elsewhere = (held_by_a_worker(store, tmp_path / home) for home in "aab")
    join = 'select count(*) from t join "{}" u using (email)'
    assert "| 30 |" in result_reader(store)(first, sql=join.format(second))
    assert "SHAPER_MASK_KEY" in result_reader(store)(first, sql=join.format(elsewhere))
    assert (tmp_path / "a/shaper/mask.key").stat().st_mode & 0o077 == 0


# API tools.


@pytest.fixture
def update(serve):
    server = serve(lambda request: {"id": 1, **json.loads(request.body)})
    params = {name: {"type": "string"} for name in ("ssn", "contact", "account")}
    request = {
        "method": "put",
        "url": server.url + "/people/{ssn}",
        "body": {"to": "{contact}", "계좌번호": "{account}"},
    }
    profile = WITHHOLDING.replace(name="update", params=params, request=request, tool={"writes": True})
    return api_tool(profile, store=(store := OpenStore())), server, store


def test_a_write_is_previewed_masked_and_sent_as_given(update, caplog):
    tool, server, store = update
    caplog.set_level(logging.DEBUG)
    arguments = {"ssn": "S-1717", "contact": "kim@example.com", "account": "A-2929"}
    preview = tool(**arguments)
    assert '/people/value#hidden {"to":"email#hidden","계좌번호":"value#hidden"}' in preview
    assert "will be sent as given" in preview
    done = tool(**arguments, confirm=re.search('confirm="(.+?)"', preview)[1])
    assert server.seen[0].target == "/people/S-1717"
    assert json.loads(server.seen[0].body) == {"to": "kim@example.com", "계좌번호": "A-2929"}
    assert not re.search("S-1717|kim@|A-2929", done + caplog.text + str(store.entries))


def test_a_mask_is_never_sent_back(update):
    tool, server, _ = update
    assert "contact holds a mask" in tool(ssn="S-1", contact="email#123456789012345", account="A")
    assert not server.seen


def paged(server, **keys):
    profile = WITHHOLDING.replace(name="people", rows="items", request={"url": server.url}, **keys)
    return api_tool(profile, store=OpenStore(), want=True)


@pytest.mark.parametrize("style", ["cursor", "link"])
def test_a_cursor_with_personal_data_is_neither_shown_nor_followed(serve, style):
    link = {"Link": '</?after=user2%40example.com>; rel="next"'} if style == "link" else {}
    server = serve(lambda _: (200, {"items": ROWS[:20]} | ({} if link else {"next": "user2@example.com"}), link))
    keys = {"paging": {"style": "link"}} if link else {"next": "next", "paging": {"style": "cursor", "param": "after"}}
    text = paged(server, **keys)(all_pages=True)
    assert "The way to the next page holds personal data" in text
    assert "user2" not in text
    assert len(server.seen) == 1


def test_pages_that_differ_only_in_a_denied_key_are_all_counted(serve):
    rows = [{"ssn": f"S{n}", "email": "kim@example.com"} for n in range(45)]
    server = serve(lambda request: {"items": rows[(start := int(request.query["from"])) : start + 20]})
    tool = paged(server, paging={"style": "offset", "param": "from"})
    text = tool(all_pages=True, want="select count(*), count(distinct email) from t")
    assert "| 45 | 1 |" in text
    assert "Withheld by policy: ssn." in text


def test_a_saved_sample_has_nothing_that_is_withheld(serve, tmp_path):
    server = serve(lambda _: b"<r><p ssn='S-17'><mail>kim&#64;example.com</mail><id>7</id></p></r>")
    (file := tmp_path / "people.toml").write_text(f'deny = "ssn"\nmask = "email"\n[request]\nurl = "{server.url}"')
    main(["call", str(file), "--save-sample"])
    person = json.loads((tmp_path / "samples/people.json").read_text())["r"]["p"]
    assert list(person) == ["mail", "id"]
    assert re.fullmatch(MASK, person["mail"])
