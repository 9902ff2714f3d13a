"""Real responses. These skip where the corpus is absent."""

import json

import pytest

from benchmarks.automatic import missed_fields
from benchmarks.common import load_corpus, mean
from benchmarks.values import exact_share
from shaper import MemoryStore, Profile, result_reader, shape
from shaper.tokens import estimate
from shaper.values.plain import dump_json, plain
from tests.reading import NOW, suggested_call, table


@pytest.fixture(scope="module")
def bodies(corpus):
    return load_corpus(corpus)


def test_every_value_comes_out_exact_in_a_twentieth_of_the_tokens(bodies):
    results = [shape(body.raw, body.profile()) for body in bodies]
    assert {body.name: exact_share(body, result.text) for body, result in zip(bodies, results, strict=True)} == {
        body.name: 1 for body in bodies
    }
    assert [result.received for result in results] == [body.spec["n_rows"] for body in bodies]
    assert (
        mean(each.savings.after / each.savings.before for each in results if each.savings.baseline == "minified JSON")
        <= 0.05
    )


def test_with_no_profile_the_rows_are_found_and_nothing_is_taken_for_an_error(bodies):
    for body in bodies:
        result = shape(body.raw, Profile(input=body.kind))
        assert result.status == "ok", body.name
        assert result.failure is None, body.name
        assert result.received == body.spec["n_rows"], body.name


def test_with_no_profile_95_percent_of_the_wanted_fields_are_shown(bodies):
    missed = [(body.name, field) for body in bodies for field in missed_fields(body)]
    assert len(missed) <= 0.05 * sum(len(body.spec["fields"]) for body in bodies), missed


def test_deferred_and_full_decoding_agree(bodies, monkeypatch):
    monkeypatch.setattr("shaper.decoding.pruning._DEFER_FROM", 0)
    monkeypatch.setattr("shaper.decoding.pruning._ALWAYS_DEFER_FROM", 0)
    for body in (each for each in bodies if each.kind == "json"):
        for profile in (None, body.profile()):
            assert shape(body.raw, profile, now=NOW).text == shape(body.data(), profile, now=NOW).text, body.name


def test_estimates_are_within_fifteen_percent(bodies):
    for body in bodies:
        result = shape(body.raw, body.profile())
        before = dump_json(plain(body.data())) if body.kind == "json" else body.raw.decode()
        assert estimate(before) == pytest.approx(result.savings.before, rel=0.15), body.name
        assert estimate(result.text) == pytest.approx(result.savings.after, rel=0.15), body.name


def test_errors_and_empty_results(corpus):
    for name, spec in json.loads((corpus / "errors-manifest.json").read_text()).items():
        raw = (corpus / "errors" / name).read_bytes()
        for profile in (None, Profile(rows=spec["rows"] or "items", fields=["id"])):
            for status in (spec["http_status"], None):
                result = shape(raw, profile, status=status)
                assert result.status == spec["kind"], name
                if spec["kind"] == "error":
                    assert len(result.failure.message) > 10
                    assert result.failure.message[:60] in raw.decode()


@pytest.mark.parametrize("automatic", [False, True])
def test_following_the_more_lines_gives_each_row_once(bodies, automatic):
    store = MemoryStore()
    read_result = result_reader(store)
    for body in (each for each in bodies if each.spec["n_rows"] > 1):
        keys = {"max_rows": 7, "max_chars": 10**6, "fold": False, "overview": False, "max_bytes": 4000}
        profile = Profile(input=body.kind, **keys) if automatic else body.profile(**keys)
        first = shape(body.raw, profile, store=store)
        rows, text = table(first.text), first.text
        while call := suggested_call(text):
            rows += table(text := read_result(**call[1]))
        name, path = next((name, path) for name, path in first.fields.items() if name in rows[0])
        whole = shape(body.raw, profile.replace(format="markdown", max_rows=1000, max_bytes=10**7))
        assert len(rows) == body.spec["n_rows"], body.name
        assert [row[name] for row in rows] == [
            row[next(key for key, each in whole.fields.items() if each == path)] for row in table(whole.text)
        ], body.name
