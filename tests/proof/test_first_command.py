"""What a newcomer sees first, and how every report words a saving."""

import json
import re
from pathlib import Path

import pytest

from shaper import shape
from shaper.measure.showcase import showcase
from shaper.tokens import saving_text

A_SCREEN = 48
HUGE = [{"id": 1, "padding": " ".join(map(str, range(100_000)))}]


def test_the_first_command_shows_three_texts_on_a_screen(cli):
    status, out, _ = cli("bench")
    assert status == 0
    assert sum(-(-max(len(line), 1) // 80) for line in out.splitlines()) <= A_SCREEN
    assert re.findall(r"^(\S+), (with a|no) profile: ", out, re.MULTILINE) == [
        ("orders.json", "with a"),
        ("ci.json", "no"),
        ("stock.xml", "with a"),
    ]
    assert all(said in out for said in ("Showing 20 of 1284.", "| shard-87 | failed |", "synthetic"))


def test_the_screen_has_the_real_texts_and_counts_the_rows_that_it_leaves_off(cli):
    screen, whole = cli("bench")[1], cli("bench", "--details")[1]
    lines = [line for sample, profile in showcase() for line in shape(sample.body, profile).text.split("\n")]
    rows = [line for line in lines if line.startswith("|")]
    assert [line for line in whole.splitlines() if line.startswith("|")] == rows
    left_off = sum(map(int, re.findall(r"reads (\d+) more rows", screen)))
    assert sum(line in rows for line in screen.splitlines()) + left_off == len(rows)


def test_the_samples_are_of_realistic_size(cli):
    responses = json.loads(cli("bench", "--json", "--html", "out.html")[1])["responses"]
    assert all(each["before"] > 4000 and each["shown"] >= 20 for each in responses)
    assert "synthetic" in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        (1000, 44, "95.6%"),
        (1000, 1, "99.9%"),
        (10**6, 30, ">99.9%"),
        (10**6, 10**6 - 1, "<0.1%"),
        (5, 5, "0.0%"),
        (0, 0, "0.0%"),
        (1, 28, "27 more"),
        (0, 1200, "1,200 more"),
    ],
)
def test_a_saving_is_a_share_and_growth_is_a_count(before, after, text):
    assert saving_text(before, after) == text


@pytest.mark.parametrize(
    ("data", "wording"), [(HUGE, r"(>|&gt;)99\.9%"), ([], r"\b\d\d more|loss ~\d\d\b")], ids=["huge", "empty"]
)
def test_every_report_words_it_alike(cli, data, wording):
    Path("r.json").write_text(json.dumps(data))
    Path("p.toml").write_text('rows = "@"\nfields = ["id"]')
    savings = shape(data, "p.toml").savings
    entry = {"v": 1, "time": 0, "tool": "t", "automatic": False, "status": "ok", "cut": False}
    Path("calls.jsonl").write_text(json.dumps(entry | {"before": savings.before, "after": savings.after}))
    reports = [
        str(savings),
        cli("shape", "r.json", "-p", "p.toml")[2],
        cli("bench", "r.json", "-p", "p.toml", "--html", "out.html")[1],
        re.search("<h2>.*</h2>", Path("out.html").read_text(encoding="utf-8"))[0],
        cli("stats", "calls.jsonl")[1],
    ]
    for report in reports:
        assert re.search(wording, report), report
        assert not re.search(r"\d{3}(\.\d)?%|-\d+\.\d%|0\.000|Saved ~?-", report), report
