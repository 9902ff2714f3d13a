import json
import socket
from itertools import groupby
from pathlib import Path

import httpx2
import pytest

from shaper.measure.evaluation.endpoint import Endpoint, EndpointError, Turn
from shaper.measure.evaluation.questions import generate
from shaper.measure.evaluation.scores import Paired, compare, wilson_interval
from shaper.measure.evaluation.trials import Conversation, Trial
from tests.proof.conftest import ERP_SAMPLE, completion

KEY = "open-sesame-0123"


@pytest.fixture
def evaluate(cli, stand_in):
    def run(*more):
        return cli("eval", ERP_SAMPLE, "-p", "erp-stock", "--rows", 5, "--url", stand_in.url, "--model", "m", *more)

    return run


def forms(out):
    return {each["form"]: each for each in json.loads(out)["forms"]}


def test_a_model_that_reads_only_tables(evaluate, stand_in, erp):
    known = {(each.scene.forms["markdown"].text, each.text): each.answers[0] for each in generate([erp], 20, seed=0)}
    stand_in.respond = lambda *asked: completion(known.get(asked, "42"))
    status, out, err = evaluate("--json", "--max-turns", 1)
    raw, markdown = forms(out).values()
    assert status == 0
    assert raw["accuracy"] == 0
    assert markdown["accuracy"] == 1
    assert markdown["prompt_tokens"] == 7
    assert markdown["against_raw"] == {"gained": 20, "lost": 0, "p_value": 2 / 2**20}
    assert raw["tokens"] > 5 * markdown["tokens"]
    assert "Asked 40 of 40." in err

    _, table, _ = evaluate("--max-turns", 1)
    assert table.splitlines()[2].split()[:6] == ["markdown", "20/20", "100%", "84%-100%", "+20", "-0"]
    assert "…" not in table


def test_requests_with_the_same_response_go_together(evaluate, stand_in):
    evaluate("--format", "tsv", "--format", "records")
    runs = [response for response, _ in groupby(each["response"] for each in stand_in.requests)]
    assert len(stand_in.requests) == 60
    assert len(runs) <= 6
    assert {each["path"] for each in stand_in.requests} == {"/v1/chat/completions"}


@pytest.mark.parametrize(
    "error",
    [
        {"error": {"code": "context_length_exceeded"}},
        {"error": {"message": "the request exceeds the available context size"}},
        {"message": "prompt is too long: 9000 tokens > 8192 maximum"},
    ],
)
def test_an_overflow_is_neither_right_nor_wrong(evaluate, stand_in, error):
    stand_in.respond = lambda response, _: (400, error) if len(response) > 1000 else completion("missing")
    raw, markdown = forms(evaluate("--json", "--cases", 4)[1]).values()
    assert raw["overall"] == {"right": 1, "answered": 1, "overflowed": 3}
    assert markdown["overall"]["answered"] == 4
    assert markdown["against_raw"] == {"gained": 0, "lost": 0, "p_value": 1}


def test_a_run_resumes_where_it_stopped(evaluate, stand_in):
    stand_in.respond = lambda *_: completion("no") if len(stand_in.requests) != 8 else (401, {})
    status, _, err = evaluate()
    assert status == 1
    assert "the same command resumes" in err
    with Path("shaper-replies.jsonl").open("a") as journal:
        journal.write('\n{"request": "to')
    resumed = evaluate("--json")
    assert resumed[0] == 0
    assert len(stand_in.requests) == 41
    assert evaluate("--json") == resumed
    assert len(stand_in.requests) == 41


def test_ctrl_c_says_how_to_resume(evaluate, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Endpoint, "ask", interrupt)
    status, _, err = evaluate()
    assert status == 130
    assert "the same command resumes" in err


def test_other_options_are_another_run(evaluate, stand_in):
    evaluate("--cases", 1)
    evaluate("--cases", 1, "--option", "temperature=null", "--option", "reasoning_effort=low")
    first, _, second, _ = (each["body"] for each in stand_in.requests)
    assert first["temperature"] == 0
    assert second["reasoning_effort"] == "low"
    assert "temperature" not in second


def test_the_key_is_sent_and_never_printed(evaluate, stand_in, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    stand_in.respond = lambda *_: (401, {"error": f"I do not know {KEY} at all"})
    status, out, err = evaluate("--key-env", "MY_KEY")
    assert stand_in.requests[0]["headers"]["authorization"] == f"Bearer {KEY}"
    assert status == 1
    assert "401" in err
    assert KEY not in out + err


def test_another_services_key_is_not_sent_unasked(evaluate, stand_in, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("SHAPER_EVAL_API_KEY", raising=False)
    evaluate("--cases", 1)
    assert "authorization" not in stand_in.requests[0]["headers"]


def test_questions_from_a_file(evaluate):
    Path("q.jsonl").write_text('{"question": "Any stock?", "answer": "yes"}\n{"question": "A002?", "answer": 120}')
    assert forms(evaluate("--questions", "q.jsonl", "--json")[1])["raw"]["accuracy"] == 0.5


def test_a_profile_alone_is_asked_about_its_samples(cli, stand_in):
    _, out, _ = cli("eval", "-p", "erp-stock", "--url", stand_in.url, "--model", "m", "--json")
    assert {"erp-stock.json", "erp-stock.empty.json"} <= {each["response"] for each in json.loads(out)["trials"]}


@pytest.mark.parametrize("more", [("--cases", 0), ("--format", "markdwon"), ("--questions", "absent.jsonl")])
def test_wrong_usage_asks_nothing(evaluate, stand_in, more):
    assert evaluate(*more)[0] == 2
    assert stand_in.requests == []


def test_there_is_no_default_endpoint(cli):
    assert cli("eval", "-p", "erp-stock", "--model", "m")[0] == 2


def ask(url):
    endpoint = Endpoint(url, "m", first_wait=0)
    with httpx2.Client() as client:
        return endpoint.ask(client, endpoint.request([{"role": role, "content": ""} for role in ("system", "user")]))


def test_a_busy_endpoint_is_asked_again(stand_in):
    stand_in.respond = lambda *_: [(429, "too many tokens"), (503, {}), completion(" 5\n")][len(stand_in.requests) - 1]
    assert ask(stand_in.url) == Turn("5", (), 7, 9)


def test_what_is_no_chat_endpoint_is_named(stand_in):
    stand_in.respond = lambda *_: (200, {"hello": 1})
    with pytest.raises(EndpointError, match="sent no chat completion"):
        ask(stand_in.url)
    with socket.socket() as not_listening, pytest.raises(EndpointError, match="could not be reached"):
        not_listening.bind(("127.0.0.1", 0))
        ask(f"http://127.0.0.1:{not_listening.getsockname()[1]}")


@pytest.mark.parametrize(
    ("right", "total", "interval"), [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (0, 0, (0, 1))]
)
def test_wilson_interval(right, total, interval):
    assert wilson_interval(right, total) == pytest.approx(interval, abs=1e-4)


def test_only_pairs_that_differ_count():
    marks = [(True, False)] * 8 + [(False, True)] * 2 + [(True, True), (False, False), (True, None)]
    trials = [
        Trial(question, form, Conversation(""), right)
        for question, pair in enumerate(marks)
        for form, right in zip(("tsv", "raw"), pair, strict=True)
    ]
    assert compare(trials, "tsv", "raw") == Paired(8, 2, 2 * (1 + 10 + 45) / 1024)
