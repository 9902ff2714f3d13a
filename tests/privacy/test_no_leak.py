"""No denied or masked value is in any text, store entry, log line or span, whatever form it came in."""

import json
import logging
import os
import re
from random import Random

import pytest

from shaper import Profile, shape, shaped
from shaper.calls.call_log import log_at
from shaper.proxy.results import SampleFolder
from tests.integrations.test_relay import Wire, text
from tests.privacy.people import DATA, MASK, TEXTS, WITHHELD, OpenStore, people

FORMS = (
    TEXTS
    | DATA
    | {f"{name} in a value": lambda rows, write=write: {"n": 1, "note": write(rows)} for name, write in TEXTS.items()}
)
PROFILES = [
    Profile(**WITHHELD),
    Profile(**WITHHELD, max_rows=2, language="ko"),
    Profile(**WITHHELD, fields=["id", "salary", "reg", "memo"], extra_fields=["paid_with", "입금계좌"]),
]
WANTS = ["", "all", "salary memo reg", "select * from t"]


def leaks(secrets, *outputs):
    seen = re.sub(
        rf"{MASK}|\d{{19,}}|0x\w+|\.\d+,", "", "\n".join(map(str, outputs))
    )  # masks, handles, ids and times have any digits by chance
    return [seen[max(at - 40, 0) : at + 40] for secret in secrets if (at := seen.find(secret)) >= 0]


class Refused(Exception):
    status_code = 400


@pytest.mark.parametrize("form", FORMS)
def test_nothing_leaks_from_a_tool(form, caplog, tmp_path, telemetry):
    random, store, log = Random(form), OpenStore(), tmp_path / "calls.jsonl"
    caplog.set_level(logging.DEBUG)
    for count in (1, 2, 40):
        rows, secrets = people(random, count)
        results = []
        for profile in PROFILES:
            tool = shaped(profile, store=store, want=True, log=log, on_result=results.append)(
                lambda rows=rows: FORMS[form](rows)
            )
            tool(want=random.choice(WANTS if count == 40 else WANTS[:3]))
        log_at(os.path.abspath(log)).flush()
        outputs = [(result.text, result.failure, result.fields) for result in results]
        assert not leaks(secrets, outputs, store.entries, caplog.text, log.read_text(), telemetry.everything())
        assert results[0].status == "error" or "Personal data is masked" in results[0].text


@pytest.mark.parametrize("form", FORMS)
def test_nothing_leaks_from_an_error(form, caplog):
    random, store = Random(form), OpenStore()
    for count in (1, 2, 40):
        rows, secrets = people(random, count)
        results = [shape(FORMS[form](rows), profile, status=400, store=store, args=rows[0]) for profile in PROFILES]
        if form in TEXTS:
            results += [shape(Refused(FORMS[form](rows)), profile) for profile in PROFILES]
        assert not leaks(secrets, [(each.text, each.failure) for each in results], store.entries, caplog.text)


@pytest.mark.parametrize("form", TEXTS)
def test_nothing_leaks_through_the_proxy(form, caplog, tmp_path, telemetry):
    random, store = Random(form), OpenStore()
    wire = Wire(SampleFolder(tmp_path), store=store, skip=["skipped"], **WITHHELD)
    for count in (1, 40):
        rows, secrets = people(random, count)
        body = TEXTS[form](rows)
        replies = [
            text(body),
            text(body) | {"isError": True},
            text("Done.") | {"structuredContent": {"items": rows}},
            text(body) | {"structuredContent": {"result": body}},
            {"content": [{"type": "resource", "resource": {"uri": "file:///people", "text": body}}]},
        ]
        for tool in ("people", "read_file", "skipped", "stock"):
            for reply in replies if count == 1 else random.sample(replies, 2):
                wire.call(tool, reply, path="people.txt" if tool == "read_file" else "")
        wire.result("resources/read", {"contents": [{"uri": "file:///people", "text": body}]})
        sent = [json.loads(line) for line in wire.to_client]
        samples = [file.read_text() for file in tmp_path.iterdir()]
        assert not leaks(secrets, sent, store.entries, caplog.text, samples, telemetry.everything())


def test_the_check_for_leaks_finds_them_with_neither_key():
    rows, secrets = people(Random(1), 3)
    store = OpenStore()
    shown = shaped(store=store)(lambda: rows)()
    assert len(leaks(secrets, shown)) == 6 * len(rows)
