"""With language = "ko", every word that shaper itself writes for a model is Korean."""

import ast
import json
import re
from pathlib import Path
from string import Formatter
from typing import get_args

import httpx2
import pytest

import shaper
from shaper import MemoryStore, Profile, api_tool, result_reader, shape
from shaper.calls.reader import mcp_entry
from shaper.calls.toolbox import ToolCall
from shaper.pipeline.waiting import complete
from shaper.profile.request import ParamType
from shaper.proxy.tools import ServerTools
from shaper.tokens import get_tokenizer
from shaper.wording.phrases import LINES, PARTS
from tests.pinned import FILES, FOLDER, cases_in, text_of
from tests.tools.held import handle_in

PHRASES = LINES | PARTS
PINNED = {f"{file.stem}/{name}": case for file in FILES for name, case in cases_in(file).items()}
# What is written the same in any language: formats, arguments, profile keys, columns and the words of a query.
NAMES = """json ndjson jmespath xml yaml csv html http sql duckdb duck db key value length pem ascii iso utf mb
    null true false yyyy mm dd filename text base clear shaper
    read result handle path search offset raw page per all pages cursor skip confirm select from with where sort limit
    want try cast contains encoding tls paging first password count
    min max strptime replace split double bigint varchar decimal ko phone mask line"""
ROWS = [{"번호": n, "품명": f"볼트 {n}", "무게": f"{n} {'kg' if n % 2 else '원'}", "태그": ["가"]} for n in range(60)]


def words_in(text):
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(text))
    return set(re.findall(r"[a-z]{2,}", f"{text} {parted}".lower()))


def assert_korean(text, *given):
    """Any English in `text` must be a name, or come from what was `given`."""
    assert words_in(text) - words_in(NAMES) - words_in(given) == set(), text


def korean(**keys):
    return Profile(**{"name": "재고", "language": "ko"} | keys)


@pytest.mark.parametrize("key", PHRASES)
def test_a_phrase_is_natural_korean(key):
    english, text = PHRASES[key]
    literal = " ".join(part for part, *_ in Formatter().parse(text))
    assert_korean(literal)
    assert re.search("[가-힣]", literal) or not words_in(re.sub(r"\{.*?\}", "", english)) or key == "range"
    assert not re.search(r"[이을은과와]\([가를는와과]\)|\(으\)로", text)
    assert not re.search(r"\}[\"'”`]? ?(?:[이가을를은는와과]|으?로)(?![가-힣])", text), "a particle that has two forms"
    assert not re.search(r"[}`\"] (?:에|의|보다)(?![가-힣])", text), "a particle set apart from its word"
    assert not re.search(r"(?:(?<!니)다|[어아해]요|[함음됨임]|시오)\.", text), "a sentence in another register"


def test_every_type_of_parameter_has_a_name():
    assert {f"type_{name}" for name in get_args(ParamType)} <= PHRASES.keys()


def test_no_failure_is_filled_with_words_of_one_language():
    """A value that is words must be a Phrase. This covers the failures that no test below can bring about."""
    for file in Path(shaper.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("CallStopped", "Unfit", "NotAPath"):
                for value in (each.value for each in node.keywords):
                    parts = value.values if isinstance(value, ast.JoinedStr) else [value]
                    assert_korean(" ".join(str(part.value) for part in parts if isinstance(part, ast.Constant)))


@pytest.mark.parametrize("case", PINNED.values(), ids=PINNED)
def test_each_pinned_failure_and_notice(case):
    given = {key: value for key, value in case.items() if key != "text"}
    body = (FOLDER / "bodies" / case["file"]).read_text(encoding="utf-8") if "file" in case else case["body"]
    keys = case.get("profile", {}) | {"language": "ko"}
    if "max_bytes" in keys:
        keys["max_bytes"] += 50  # Korean notices take more bytes
    without_clipped_words = re.sub(r"\w+…", "", text_of(case | {"profile": keys}))
    assert_korean(without_clipped_words, given, re.sub(r"\\[nt]", " ", body), "response")


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        (b'[{"a": 1', {}),
        (b'[{"a": 1e9999999999999999999999}]', {}),
        (b'{"a": 1}\n{"a": \n', {"input": "ndjson"}),
        (b"<r><a></r>", {"input": "xml"}),
        (b'<!DOCTYPE r [<!ENTITY e "1">]><r>&e;</r>', {"input": "xml"}),
        ("<r>\ud800</r>", {"input": "xml"}),
        (b'a,b\n1,"2', {"input": "csv"}),
        (b"a,b\n1,2\n1,2\n1,2,3", {"input": "csv"}),
        ("서버 점검 중입니다.", {"input": "csv", "fields": ["a"]}),
        (b'["\xff\xfe\xfd"]', {"encoding": "cp949"}),
        (b"[" * 500 + b"]" * 500, {}),
        (b"", {"rows": "a"}),
        ([{"a": 1}, {"a": "가"}], {"rows": "@", "fields": ["a"], "where": "a > 0"}),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_body_that_cannot_be_shaped(body, keys):
    result = shape(body, korean(**keys))
    assert result.status == "error"
    assert_korean(result.text, keys, ascii(body))


@pytest.fixture(scope="module")
def held():
    store = MemoryStore()
    return result_reader(store, language="ko"), handle_in(shape(ROWS, korean(max_rows=2), store=store).text)


@pytest.mark.parametrize(
    "arguments",
    [
        *({"handle": handle} for handle in ("", "재고", "재고.ko:123", f"재고.ko:{'1' * 27}")),
        *({"offset": offset} for offset in (-1, "둘")),
        {"raw": "아마"},
        {"정렬": "번호"},
        *({"path": path} for path in ("[[", "'가'", "[::0]", "없음", "length(@, @)", "lenght(@)", "a." * 300 + "a")),
        {"path": "|".join(["[@, @]"] * 30)},
        {"path": "[?번호 > '가']"},
        {"sql": "delete from t"},
        {"sql": "select * from 없음"},
        {"sql": "select sum(무게) from t"},
        {"sql": "select 태그[0] from t"},
        {"sql": "select current_setting('TimeZone')"},
        {"sql": "select 1" + " " * 100_000 + "+ 1"},
        {"sql": "with 가 as (select * from 나), 나 as (select 1) select * from 가"},
    ],
    ids=lambda arguments: ascii(arguments)[:40],
)
def test_a_mistake_in_reading(held, arguments):
    read, handle = held
    text = read(**{"handle": handle} | arguments)
    assert "\n실패: " in text
    assert_korean(text, arguments, "length kg 원 unit")


@pytest.mark.parametrize(
    "arguments",
    [
        {"offset": 2},
        {"search": "볼트 7"},
        {"search": "너트"},
        {"path": "[3]"},
        {"sql": "select 품명 from t where 번호 < 0"},
    ],
)
def test_an_answer(held, arguments):
    read, handle = held
    text = read(handle, **arguments)
    assert "실패" not in text
    assert_korean(text, arguments, "kg")


def test_a_long_text_and_its_pages():
    store, log = MemoryStore(), "\n".join(f"{n}번 작업 {'실패' if n % 500 == 7 else '완료'}" for n in range(5000))
    text, read = shape(log, korean(), store=store).text, result_reader(store)
    for each in (
        text,
        read(handle_in(text), offset=100),
        read(handle_in(text), search="실패"),
        read(handle_in(text), offset=9999),
    ):
        assert_korean(each)


PARAMS = {
    "q": {"type": "string"},
    "n": {"type": "integer", "minimum": 1, "maximum": 5, "optional": True},
    **{
        name: {"type": kind, "optional": True}
        for name, kind in zip("xdbo", ("number", "date", "boolean", "object"), strict=True)
    },
    "a": {"type": "array", "join": ",", "optional": True},
    "p": {"type": "object", "properties": {"k": {"type": "integer"}}, "optional": True},
    "h": {"optional": True},
}
REQUEST = {
    "url": "https://erp.example.com/{q}",
    "query": {name: f"{{{name}}}" for name in "nxdba"},
    "headers": {"X-Note": "{h}"},
}


def tool_for(respond=lambda request: httpx2.Response(200, json=ROWS[:3]), **keys):
    client = httpx2.Client(transport=httpx2.MockTransport(respond))
    return api_tool(korean(rows="@", **keys), client=client, store=MemoryStore())


@pytest.mark.parametrize(
    "arguments",
    [
        {"q": None},
        {"q": ".."},
        {"q": "😀"},
        {"없음": 1},
        {"n": 9},
        *({name: "가"} for name in "nxdbop"),
        {"p": {}},
        {"a": ["가,나"]},
        {"h": "가\n나"},
        {"cursor": "가"},
        {"skip": -1},
    ],
    ids=ascii,
)
def test_a_mistake_in_an_argument(arguments):
    request = REQUEST | {"method": "post", "body": {"o": "{o}", "p": "{p}"}, "encoding": "cp949"}
    tool = tool_for(params=PARAMS, request=request, paging={"style": "link"}, tool={"writes": False})
    text = tool(**{"q": "가"} | arguments)
    assert "실패: 잘못된 인자" in text
    assert_korean(text, "cp949 jaego")


@pytest.mark.parametrize("status", [202, 301, 400, 401, 403, 404, 409, 418, 429, 500, 503])
@pytest.mark.parametrize("method", ["get", "post"])
def test_a_status_with_no_body(method, status):
    request = {"url": "https://erp.example.com/", "method": method, "deadline": 0.05}
    tool = tool_for(
        lambda _: httpx2.Response(status), request=request, tool={"writes": method == "post", "preview": False}
    )
    for _ in range(3):
        assert_korean(tool(), "jaego")


def test_a_preview_and_its_confirmation():
    tool = tool_for(request={"url": "https://erp.example.com/", "method": "post"}, tool={"writes": True})
    code = re.search('confirm="(.*?)"', preview := tool())[1]
    for text in (preview, tool(confirm="가"), tool(confirm=code), tool(confirm=code), tool.__doc__):
        assert_korean(text.replace(code, ""), "post https erp example com jaego kg")


@pytest.mark.parametrize(
    "keys",
    [
        {"tls": {"ca": "없는-파일"}},
        {"tls": {"ca": __file__}},
        {"auth": {"type": "bearer", "token": "${UNSET_IN_TESTS}"}},
    ],
)
def test_a_request_that_cannot_be_made(serve, keys):
    server = serve(lambda request: [])
    text = api_tool(korean(request={"url": server.url}, **keys))()
    assert "실패: " in text
    assert_korean(re.sub(r"\([A-Z_]+\)", "", text), keys, "jaego")  # but for the system's own code


def test_the_readers_description_is_korean_and_short():
    entry = mcp_entry("read_result", "ko")
    assert_korean(entry["description"])
    assert result_reader(MemoryStore(), language="ko").__doc__ == entry["description"]
    assert get_tokenizer("o200k_base").count(json.dumps(entry, ensure_ascii=False, separators=(",", ":"))) < 250


@pytest.mark.parametrize(("profiles", "options"), [({"재고": korean()}, {}), (None, {"language": "ko"})])
def test_a_servers_tools_with_no_profile_and_its_reader(profiles, options):
    tools = ServerTools(profiles, store=MemoryStore(), max_rows=2, **options)
    reply = {"content": [{"type": "text", "text": json.dumps(ROWS, ensure_ascii=False)}]}
    [entry] = tools.listing([], is_first_page=True)
    shaped = complete(tools.result(ToolCall("품목", {}), reply))["content"][0]["text"]
    refusal = complete(tools.toolbox.reader.read({})).text
    assert "받은 60건 중" in shaped
    for text in (entry["description"], shaped, refusal):
        assert_korean(text, "kg", entry["name"])
