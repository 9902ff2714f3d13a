"""`shaper eval` on whole responses, with a model that calls read_result."""

import json
import re
from pathlib import Path

import pytest

from tests.proof.conftest import completion

JOBS = [{"job": f"build-{n}", "seconds": 100 + n * 7 % 53, "worker": f"pool-{n * 31 % 997}"} for n in range(400)]
LATE = {"body": "jobs.json", "kind": "deep", "question": "Which worker ran build-333?", "answer": JOBS[333]["worker"]}
SMALL = {"body": "user.json", "kind": "common", "question": "Is the user active?", "answer": True}
QUERY = "select worker from t where job = 'build-333'"


@pytest.fixture
def evaluate(cli, stand_in):
    Path("set").mkdir()
    Path("set/jobs.json").write_text(json.dumps({"jobs": JOBS}))
    Path("set/user.json").write_text('{"name": "kim", "active": true}')
    Path("set/unrelated.json").write_text("{broken")

    def run(*more, questions=(LATE,), want=False):
        more = more if want else (*more, "--no-want")
        Path("set/questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
        return cli("eval", "--questions", "set/questions.jsonl", "--url", stand_in.url, "--model", "m", *more)

    return run


def calling(*calls):
    sent = [{"id": f"c{n}", "function": {"name": name, "arguments": given}} for n, (name, given) in enumerate(calls)]
    message = {"content": None, "tool_calls": sent}
    return 200, {"choices": [{"message": message}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def model(stand_in, *turns):
    """Makes each turn's calls, given the handle. Then it answers with the worker in the last result, if any."""

    def respond(response, _):
        body = stand_in.requests[-1]["body"]
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        if "tools" in body and turn < len(turns):
            return calling(*turns[turn](re.search(r'handle="(.*?)"', response)[1]))
        return completion(" ".join(re.findall(r"pool-\d+", body["messages"][-1]["content"] if turn else "")) or "yes")

    stand_in.respond = respond


def query(sql):
    return lambda handle: [("read_result", json.dumps({"handle": handle, "sql": sql}))]


def test_calls_are_carried_out_and_counted_with_their_tokens(evaluate, stand_in):
    model(stand_in, query("select wroker from t"), query(QUERY))
    report = json.loads(evaluate("--json")[1])
    raw, markdown = report["forms"]
    figures = ("accuracy", "further_calls", "refused_calls", "prompt_tokens", "all_tokens")
    assert [markdown[name] for name in figures] == [1, 2, 1, 100, 110 + 110 + 9]
    assert [raw[name] for name in figures] == [0, 0, 0, 7, 9]
    assert "wroker" in report["trials"][0]["calls"][0]["result"]

    *_, last, over_raw = (each["body"] for each in stand_in.requests)
    assert [message["role"] for message in last["messages"][2:]] == ["assistant", "tool"] * 2
    assert last["messages"][-1]["tool_call_id"] == last["messages"][-2]["tool_calls"][0]["id"]
    assert last["tools"][0]["function"]["parameters"]["required"] == ["handle"]
    assert "tools" not in over_raw
    assert json.loads(stand_in.requests[-1]["response"]) == {"jobs": JOBS}
    assert ["markdown", "2", "1"] in [line.split()[:3] for line in evaluate()[1].splitlines()]


def test_broken_calls_are_refused_and_arguments_may_be_an_object(evaluate, stand_in):
    broken = [("search", "{}"), ("read_result", '{"handle": "1'), ("read_result", "[]")]
    model(stand_in, lambda handle: [*broken, ("read_result", {"handle": handle, "sql": QUERY})])
    trial = json.loads(evaluate("--json")[1])["trials"][0]
    assert [call["refused"] for call in trial["calls"]] == [True, True, True, False]
    assert trial["right"]
    repeated = stand_in.requests[1]["body"]["messages"][2]["tool_calls"]
    assert all(type(json.loads(call["function"]["arguments"])) is dict for call in repeated)


def test_a_model_that_never_stops_calling_is_wrong(evaluate, stand_in):
    model(stand_in, *[query(QUERY)] * 9)
    trial = json.loads(evaluate("--json", "--max-turns", 2)[1])["trials"][0]
    assert len(trial["calls"]) == 2
    assert not trial["right"]
    assert len(stand_in.requests) == 3


def test_with_one_turn_no_tool_is_offered_or_named(evaluate, stand_in):
    evaluate("--max-turns", 1)
    assert len(stand_in.requests) == 2
    assert "read_result" not in json.dumps([each["body"] for each in stand_in.requests])


def test_a_run_with_handles_resumes_and_reports_on_what_it_has(evaluate, stand_in):
    def run(*more):
        return evaluate(*more, questions=(LATE, SMALL))

    stand_in.respond = lambda *_: completion("yes") if len(stand_in.requests) != 4 else (401, {})
    assert run()[0] == 1
    status, out, _ = run("--so-far")
    assert status == 0
    assert len(stand_in.requests) == 4
    assert out.startswith("Not finished. Questions asked so far: markdown 2 of 2, raw 1 of 2.")
    assert run("--so-far", "--option", "temperature=1")[0] == 2
    assert "Not finished" not in run()[1]
    assert len(stand_in.requests) == 5


def test_forms_are_compared_on_the_questions_that_raw_was_short_enough_for(evaluate, stand_in):
    formats = "--format", "tsv", "--format", "csv"
    report = json.loads(evaluate("--json", "--raw-limit", 500, *formats, questions=(LATE, SMALL))[1])
    assert [trial["form"] for trial in report["trials"]] == ["tsv", "tsv", "raw", "csv", "csv"]
    assert [each["accuracy"] for each in report["forms"]] == [1, 0.5, 0.5]
    assert [each["accuracy"] for each in report["on_shared_questions"]] == [1, 1, 1]


def test_nothing_is_compared_with_a_raw_that_was_never_asked(evaluate):
    (markdown,) = json.loads(evaluate("--json", "--raw-limit", 1)[1])["forms"]
    assert markdown["against_raw"] is None


def test_a_rival_in_a_row_that_was_not_shown_is_wrong(evaluate, stand_in):
    stand_in.respond = lambda *_: completion(f"{JOBS[333]['worker']} or {JOBS[334]['worker']}")
    assert [each["accuracy"] for each in json.loads(evaluate("--json")[1])["forms"]] == [0, 0]


def test_the_corpus_questions_are_read_as_they_are(cli, stand_in, corpus):
    file = Path(corpus) / "varied" / "questions.jsonl"
    lines = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    answers = {line["question"]: json.dumps(line["answer"], ensure_ascii=False) for line in lines}
    stand_in.respond = lambda _, question: completion(answers[question])
    options = "--raw-limit", 1, "--url", stand_in.url, "--model", "m", "--json", "--no-want"
    out = cli("eval", file.parent, "--questions", file, *options)[1]
    assert [each["question"] for each in json.loads(out)["trials"] if each["right"]] == list(answers)


def wanting(stand_in, *wants):
    """Calls the tool with each want in turn. Then it answers with the worker in the last result."""

    def respond(*_):
        body = stand_in.requests[-1]["body"]
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        if "tools" in body and turn < len(wants):
            return calling((body["tools"][0]["function"]["name"], json.dumps({"want": wants[turn]})))
        return completion(" ".join(re.findall(r"pool-\d+", body["messages"][-1]["content"])[:1]) or "yes")

    stand_in.respond = respond


def test_the_model_says_what_it_wants_before_it_has_seen_any_data(evaluate, stand_in):
    wanting(stand_in, QUERY)
    report = json.loads(evaluate("--json", want=True)[1])
    first, markdown = stand_in.requests[0]["body"], report["forms"][1]
    assert first["messages"][1]["content"] == LATE["question"]
    assert "pool-" not in json.dumps(first)
    assert [tool["function"]["name"] for tool in first["tools"]] == ["jobs", "read_result"]
    assert list(first["tools"][0]["function"]["parameters"]["properties"]) == ["want"]
    assert report["trials"][0]["want"] == QUERY
    assert markdown["accuracy"] == 1
    assert markdown["further_calls"] == 0
    assert markdown["in_one_call"] == 1
    assert markdown["wants"] == 1
    assert markdown["net_cost"] == markdown["tokens"] < 100


def test_calling_the_tool_again_is_a_further_call_and_costs_its_turn(evaluate, stand_in):
    wanting(stand_in, "select count(*) from t", QUERY)
    cheap, dear = (json.loads(evaluate("--json", "--turn-cost", cost, want=True)[1])["forms"][1] for cost in (0, 2000))
    assert dear["further_calls"] == 1
    assert cheap["net_cost"] > cheap["tokens"]
    assert dear["net_cost"] == cheap["net_cost"] + 2000
    assert len(stand_in.requests) == 4  # three and one over raw, all of which the second run reuses


def test_a_model_that_does_not_call_the_tool_is_handed_the_text(evaluate, stand_in):
    report = json.loads(evaluate("--json", want=True, questions=(SMALL,))[1])
    assert "kim" in stand_in.requests[1]["response"]
    assert report["trials"][0]["want"] is None
    assert report["trials"][0]["right"]


def test_a_table_in_text_is_asked_about_as_it_came(cli, stand_in):
    text = "| job | worker |\n| --- | --- |\n" + "".join(f"| {job['job']} | {job['worker']} |\n" for job in JOBS)
    Path("jobs.md").write_text(text)
    Path("questions.jsonl").write_text(json.dumps(LATE | {"body": "jobs.md"}))
    options = "--url", stand_in.url, "--model", "m", "--no-want"
    assert cli("eval", "jobs.md", "--questions", "questions.jsonl", *options)[0] == 0
    assert stand_in.requests[-1]["response"] == text
    assert "give --questions" in cli("eval", "jobs.md", *options)[2]
