from __future__ import annotations

import asyncio
import inspect
import itertools
import subprocess
import sys
from typing import TYPE_CHECKING, Annotated

import httpx2
import pytest

from shaper import Profile, ToolError, conversation, shaped
from tests.reading import table

if TYPE_CHECKING:
    from decimal import Context

PROFILE = Profile(rows="@", fields=["id"], max_rows=2, empty="No {query} in {store}.")
ROWS = [{"id": 1}, {"id": 2}]


def function():
    return ROWS


async def coroutine():
    return ROWS


def generator():
    yield from ROWS


async def async_generator():
    for row in ROWS:
        yield row


def call(tool, *args, **kwargs):
    text = tool(*args, **kwargs)
    return asyncio.run(text) if inspect.iscoroutine(text) else text


@pytest.mark.parametrize("tool", [function, coroutine, generator, async_generator, lambda: coroutine()])
def test_each_kind_of_function_returns_plain_text(tool):
    results = []
    for wrapped in (shaped(PROFILE, on_result=results.append)(tool), shaped(tool)):
        text = call(wrapped)
        assert type(text) is str
        assert text.startswith(f"[{tool.__name__} · ")
        assert table(text) == [{"id": "1"}, {"id": "2"}]
        assert inspect.iscoroutinefunction(wrapped) == (tool in (coroutine, async_generator))
    assert [result.shown for result in results] == [2]


def test_endless_generators_are_stopped_and_closed():
    closed = []

    def endless():
        try:
            yield from ({"id": n} for n in itertools.count())
        finally:
            closed.append(True)

    async def endless_async():
        try:
            for n in itertools.count():
                yield {"id": n}
        finally:
            closed.append(True)

    for tool in (endless, endless_async):
        assert "Showing 2 of at least 3." in call(shaped(PROFILE)(tool))
    assert closed == [True, True]


class Client:
    @shaped(PROFILE)
    def search(self, query, store="Seoul"):
        return []

    def raw(self, query, **options):
        return []


def test_arguments_and_defaults_fill_the_wording():
    assert Client().search("bolt").endswith("No bolt in Seoul.")
    assert shaped(PROFILE)(Client().raw)("nut", store="Busan").endswith("No nut in Busan.")


def test_the_signature_is_kept_resolved_and_without_a_return_type():
    def search(query: Annotated[str, "words"], context: Context | None = None) -> list[dict]:
        """Finds things."""

    tool = shaped(PROFILE)(search)
    assert tool.__name__ == "search"
    assert tool.__doc__ == "Finds things."
    assert tool.__wrapped__ == search
    assert tool.__annotations__ == {"query": Annotated[str, "words"], "context": "Context | None"}
    assert inspect.signature(tool).return_annotation is inspect.Signature.empty
    assert search.__annotations__["return"] == "list[dict]"


def test_type_checkers_see_text(tmp_path):
    (tmp_path / "use.py").write_text("""
from collections.abc import AsyncIterator
from typing import assert_type
from shaper import shaped

@shaped("erp-stock", on_result=print)
def a(query: str) -> dict[str, int]: return {}
@shaped
async def b(query: str) -> list[int]: return []
@shaped()
async def c() -> AsyncIterator[int]: yield 1

async def use() -> None:
    assert_type(a("x"), str)
    assert_type(await b("x"), str)
    assert_type(await c(), str)
    a(1)  # type: ignore[arg-type]
""")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", tmp_path / "use.py"], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout


def raising(error, profile=PROFILE, **options):
    @shaped(profile, **options)
    def tool():
        raise error

    return tool


def test_an_exception_is_advice_and_its_traceback_is_logged(caplog):
    results = []
    text = raising(KeyError("qty"), on_result=results.append)()
    assert "Why: KeyError: 'qty'" in text
    assert "Traceback" not in text
    assert "Traceback" in caplog.text
    assert results[0].failure.layer == "tool"
    with pytest.raises(KeyError):
        raising(KeyError("qty"), reraise=True)()


def test_an_exception_halfway_through_a_generator():
    def rows():
        yield {"id": 1}
        raise ConnectionResetError

    assert "the connection failed" in shaped(PROFILE)(rows)()
    with pytest.raises(ConnectionResetError):
        shaped(PROFILE, reraise=True)(rows)()


def test_a_tool_gives_its_own_advice():
    text = raising(ToolError("No item B0001.", next_step="Use a match.", matches=["B001", "B002"]), reraise=True)()
    assert text.endswith(
        "Why: No item B0001.\nNear matches: B001, B002\nNext: Use a match.\nRetry: only with corrected arguments."
    )


@pytest.mark.parametrize(
    ("error", "writes", "answer"),
    [
        (TimeoutError(), False, "yes, later"),
        (TimeoutError(), True, "not before checking"),
        (httpx2.ConnectError("refused"), True, "yes, later"),
        (httpx2.ReadTimeout("", request=httpx2.Request("POST", "http://x.test")), None, "not before checking"),
    ],
)
def test_a_write_that_timed_out_may_have_happened(error, writes, answer):
    assert raising(error, PROFILE.replace(tool={"writes": writes}))().endswith(f"Retry: {answer}.")


@pytest.mark.parametrize("error", [asyncio.CancelledError(), KeyboardInterrupt(), SystemExit()])
def test_cancellation_passes_through(error):
    with pytest.raises(type(error)):
        raising(error)()


def test_the_third_like_failure_in_a_conversation_says_to_change_approach():
    @shaped(PROFILE)
    def tool(outcome):
        if outcome:
            raise outcome
        return ROWS

    def warned(*outcomes):
        return ["Change approach" in tool(outcome) for outcome in outcomes]

    assert (
        warned(TimeoutError, TimeoutError, ValueError, TimeoutError, TimeoutError, None, TimeoutError, TimeoutError)
        == [False] * 8
    )
    with conversation("other"):
        assert warned(TimeoutError) == [False]
    assert warned(TimeoutError, TimeoutError) == [True, True]


def test_a_broken_callback_does_not_lose_the_result():
    assert table(shaped(PROFILE, on_result=lambda result: 1 / 0)(function)()) == [{"id": "1"}, {"id": "2"}]
