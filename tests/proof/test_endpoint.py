"""The chat endpoint's waits, and replies that hold no answer."""

import time

import httpx2
import pytest

from shaper.measure.evaluation.endpoint import Endpoint, EndpointError

ANSWER = {"choices": [{"message": {"content": "5"}, "finish_reason": "length"}]}


def ask(server):
    endpoint = Endpoint(server.url, "m", first_wait=0)
    with httpx2.Client() as client:
        return endpoint.ask(client, endpoint.request([]))


@pytest.mark.parametrize("message", [{"content": None}, {"content": " "}, {"reasoning_content": "Let me see"}])
def test_a_reply_that_was_cut_off_before_any_answer_is_not_graded(serve, message):
    with pytest.raises(EndpointError, match="raise max_tokens"):
        ask(serve(lambda request: {"choices": [{"message": message, "finish_reason": "length"}]}))


def test_retry_after_is_waited_for(serve):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return ANSWER if times[1:] else (429, b"", {"Retry-After": "0.4"})

    assert ask(serve(answer)).text == "5"
    assert times[1] - times[0] >= 0.4


def test_a_long_wait_ends_the_run(serve):
    server = serve(lambda request: (429, b"", {"Retry-After": "3600"}))
    with pytest.raises(EndpointError, match="429"):
        ask(server)
    assert len(server.seen) == 1
