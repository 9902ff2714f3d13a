import json
import os
import subprocess
import sys

import pytest
import tiktoken

from shaper import Profile, shape
from shaper.profile.files import BUNDLED
from shaper.tokens import get_tokenizer, rough_count

ROWS = [{"id": n, "name": "브래킷 <|endoftext|>", "unused": None} for n in range(50)]


def tokens(text, name="o200k_base"):
    return len(tiktoken.get_encoding(name).encode_ordinary(text))


@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base"])
def test_before_is_the_whole_response_as_minified_utf8_json(name):
    result = shape(json.dumps(ROWS, indent=4).encode(), Profile(rows="@", fields=["id"], tokenizer=name))
    savings = result.savings
    assert savings.before == tokens(json.dumps(ROWS, separators=(",", ":"), ensure_ascii=False), name)
    assert savings.after == tokens(result.text, name)
    assert savings.exact is True
    assert str(savings).endswith(f"fewer ({name}, against minified JSON)")


def test_before_is_the_body_as_it_came_where_that_is_not_json():
    body = "<r>\n  <item><id>1</id></item>\n</r>"
    assert shape(body).savings.before == tokens(body)


def test_counting_in_chunks_is_exact_and_survives_long_runs():
    text = json.dumps(ROWS * 60, ensure_ascii=False)
    assert get_tokenizer("o200k_base").count(text) == tokens(text)
    assert get_tokenizer("o200k_base").count(" " * 1_000_000) > 0


def test_without_the_vocabulary_counts_are_marked_and_the_budget_holds(tmp_path, serve):
    sample = BUNDLED / "samples" / "erp-stock.json"
    script = f"""
import json, shaper
result = shaper.shape(open({str(sample)!r}, "rb"), shaper.Profile.load("erp-stock").replace(max_tokens=400))
print(json.dumps([result.text, result.shown, result.savings.exact, result.savings.before, str(result.savings)]))
"""
    refusing_proxy = serve(None).url
    environment = os.environ | {"TIKTOKEN_CACHE_DIR": str(tmp_path), "https_proxy": refusing_proxy, "no_proxy": ""}
    output = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True).stdout
    text, shown, exact, before, report = json.loads(output)
    assert exact is False
    assert shown > 0
    assert tokens(text) <= 400
    assert before == pytest.approx(shape(sample.read_bytes()).savings.before, rel=0.15)
    assert report.startswith("~")


def test_a_rough_count_is_near_the_true_one_at_any_length():
    row = "| PO-2027-0113 | Bracket, left | 브래킷 | 1,250.00 | 2027-01-13T09:30:00Z |\n"
    for rows in (1, 4, 5000):
        assert rough_count(row * rows) == pytest.approx(tokens(row * rows), rel=0.2)
    assert rough_count("A0" * 100_000) == pytest.approx(100_000 * rough_count("A0"))  # the costliest bytes
    assert rough_count("") == 0
