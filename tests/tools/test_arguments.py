"""What is sent is what was asked: nulls, open objects and files, and schemas that every host loads."""

import asyncio
import copy
import json
import re

import pytest
from agents import function_tool
from agents.strict_schema import ensure_strict_json_schema
from agents.tool_context import ToolContext
from google.genai import _mcp_utils, types
from jsonschema import Draft202012Validator
from mcp.types import Tool

from shaper import MemoryStore, Profile, api_tool
from shaper.api.tool import ApiTool
from tests.reading import suggested_call

MAYBE_NULL = {"optional": True, "nullable": True}
TASK = {
    "title": {"optional": True},
    "due": {"type": "date", **MAYBE_NULL},
    "owner": {"type": "object", "optional": True, "properties": {"team": {"optional": True}, "name": MAYBE_NULL}},
    "steps": {"type": "array", "optional": True, "items": {"type": "object", "properties": {"note": MAYBE_NULL}}},
}


def writer(server, params, *, preview=False, language="en", fields=None, approve=None, **request):
    body = {name: f"{{{name}}}" for name in params}
    request = {"method": "PUT", "url": server.url, "body": body, **request}
    tool = {"writes": True, "preview": preview}
    profile = Profile(name="edit", params=params, request=request, tool=tool, language=language, fields=fields)
    return api_tool(profile, approve=approve)


def sent(server):
    return json.loads(server.seen[-1].body)


@pytest.fixture
def server(serve):
    return serve(lambda request: (201, {"id": 1}))


@pytest.mark.parametrize("reply", [(200, {"id": 1}), (204, b""), (200, {"other": 1}), (201, b"<html>")], ids=str)
@pytest.mark.parametrize("fields", [None, ["id"]], ids=str)
def test_a_null_that_is_left_out_is_named_in_the_preview_and_the_result(serve, reply, fields):
    server, asked = serve(lambda request: reply), []
    edit = writer(server, TASK, preview=True, fields=fields, approve=lambda text: asked.append(text) is None)
    said = "Left out, being null or empty: due. To send a null, name it in clear."
    preview = edit(title="x", due=None)
    assert said in preview
    assert said in edit(title="x", due=None, confirm=re.search(r'confirm="(\d+)"', preview)[1])
    assert said in asked[0]
    assert sent(server) == {"title": "x"}


def test_a_write_names_a_null_that_cannot_be_sent_either(server):
    text = writer(server, {"title": {"optional": True}, "rank": {"type": "integer", "default": 3}})(title=None, rank="")
    assert "Left out, being null or empty: title, rank." in text
    assert "clear" not in text


@pytest.mark.parametrize(
    ("arguments", "body"),
    [
        ({"clear": ["due"]}, {"due": None}),
        ({"clear": "due", "due": None, "title": ""}, {"title": "", "due": None}),
        ({"clear": ["owner.name"]}, {"owner": {"name": None}}),
        ({"clear": ["owner.name"], "owner": {"team": "a"}}, {"owner": {"team": "a", "name": None}}),
        ({"clear": ["steps[].note"], "steps": [{"note": "a"}, {}]}, {"steps": [{"note": "a"}, {"note": None}]}),
    ],
)
def test_clear_sends_null(server, arguments, body):
    assert "Left out" not in writer(server, TASK)(**arguments)
    assert sent(server) == body


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"clear": ["steps[].note"]}, "steps is required"),
        ({"clear": ["title"]}, "clear[0] takes due | owner.name | steps[].note"),
        ({"clear": ["due"], "due": "2027-01-01"}, "due has a value and is also to be cleared"),
    ],
)
def test_a_wrong_clear_sends_nothing(server, arguments, said):
    assert said in writer(server, TASK)(**arguments)
    assert not server.seen


def test_a_cleared_argument_beside_other_text_is_null(server):
    writer(server, {"due": TASK["due"]}, body={"due": "{due}T00:00:00Z"})(clear=["due"])
    assert sent(server) == {"due": None}


def test_a_parameter_named_clear_stays_the_apis(server):
    edit = writer(server, {"clear": {"type": "boolean"}, "due": TASK["due"]})
    assert "name it in clear_2" in edit(clear=True, due=None)
    edit(clear=True, clear_2=["due"])
    assert sent(server) == {"clear": True, "due": None}


def test_a_required_nullable_takes_null_and_may_not_be_left_out(server):
    edit = writer(server, {"state": {"enum": ["archived"], "nullable": True}})
    assert "state is required" in edit()
    edit(state=None)
    assert sent(server) == {"state": None}


def test_a_null_in_a_form_is_an_empty_value(server):
    writer(server, TASK, body_format="form")(clear=["due", "owner.name"])
    assert server.seen[0].body == b"due=&owner%5Bname%5D="


@pytest.mark.parametrize(
    ("params", "request_keys", "arguments", "said"),
    [
        ({"tags": {"type": "array"}}, {"body_format": "form"}, {"tags": []}, "being null or empty: tags."),
        ({"tags": {"type": "array"}}, {"body_format": "multipart"}, {"tags": []}, "being null or empty: tags."),
        ({"tags": {"type": "array", "items": {}}}, {"body": "<r><t>{tags}</t></r>"}, {"tags": []}, "empty: tags."),
        ({"tags": {"type": "array", "join": ","}}, {}, {"tags": []}, "being null or empty: tags."),
        ({"a": {"type": "object"}}, {"body_format": "form"}, {"a": {"b": 1, "c": []}}, "being null or empty: a.c."),
        ({"a": {"optional": True}}, {"body": {"q": "x:{a}"}}, {"a": ""}, "being null or empty: a."),
        ({"a": {}}, {"body": {}, "headers": {"X-A": "{a}"}}, {"a": ""}, "being null or empty: a."),
        ({"a": {}}, {"body": {}}, {"a": "1"}, "the request has no place for it: a."),
        ({"on": {"type": "date"}}, {}, {"on": "2027-01-02T09:30"}, 'Read as: on="2027-01-02".'),
        ({"to": {"type": "array"}}, {}, {"to": "Kim, Lee"}, 'Read as: to=["Kim","Lee"].'),
    ],
)
def test_whatever_else_is_dropped_or_changed_is_named(server, params, request_keys, arguments, said):
    assert said in writer(server, params, **request_keys)(**arguments)


def test_a_read_says_nothing_of_a_null_that_can_only_mean_not_given(server):
    search = api_tool(Profile(params={"q": {"optional": True}}, request={"url": server.url, "query": {"q": "{q}"}}))
    assert "Left out" not in search(q=None)


def test_the_next_page_is_asked_with_the_same_nulls(serve):
    server = serve(lambda request: {"items": [{"id": json.loads(request.body)["offset"]}], "total": 2})
    body = {"parent": "{parent}", "owner": "{owner}", "offset": "{offset}"}
    profile = Profile(
        name="search",
        rows="items",
        total="total",
        fields=["id"],
        tool={"writes": False},
        params={"parent": {"nullable": True}, "owner": MAYBE_NULL},
        request={"method": "POST", "url": server.url, "body": body},
        paging={"style": "offset"},
    )
    search = api_tool(profile)
    search(**suggested_call(search(parent=None, clear=["owner"]))[1])
    assert {"parent": None, "owner": None, "offset": 1} in [json.loads(request.body) for request in server.seen]


def test_an_object_takes_further_keys_where_it_says_so(server):
    params = {"a": {"type": "object", "properties": {"id": {}}, "additional_properties": {"type": "integer"}}}
    edit = writer(server, params)
    assert "a.x takes integer" in edit(a={"id": "1", "x": "y"})
    edit(a='{"id": "1", "x": 2}')
    assert sent(server) == {"a": {"id": "1", "x": 2}}


def test_an_exploded_object_adds_keys_to_the_body_and_replaces_none(server):
    params = {"name": {"optional": True}, "extra": {"type": "object", "explode": True}}
    edit = writer(server, params, body={"kind": "pet", "name": "{name}", "extra": "{extra}"})
    assert "extra cannot have the key 'kind'" in edit(extra={"kind": "admin"})
    edit(name="Rex", extra={"age": 3, "extra": None})
    assert sent(server) == {"kind": "pet", "name": "Rex", "age": 3, "extra": None}


def test_a_name_that_a_host_would_refuse_is_offered_in_ascii(serve):
    server = serve(lambda request: {"items": [{"id": request.query["page"]}], "total": 2})
    query = {"cond[지역::EQ]": "{지역}", "other": "{jiyeog}"}
    profile = Profile(
        name="search",
        rows="items",
        total="total",
        fields=["id"],
        params={"지역": {}, "jiyeog": {"optional": True}},
        request={"url": server.url, "query": query},
        paging={"style": "page", "param": "page"},
    )
    tool = ApiTool(profile)
    assert tool.schema["properties"]["jiyeog_2"]["description"] == "지역"
    for arguments in ({"jiyeog_2": "서울"}, {"지역": "서울"}):
        assert suggested_call(tool.call(arguments).text)[1] == {"jiyeog_2": "서울", "page": 2}
        assert server.seen[-1].query["cond[지역::EQ]"] == "서울"


EVERY_KIND = {
    "지역": ({}, "서울"),
    "x" * 70: ({"optional": True}, "a"),
    "one": ({"enum": ["only"]}, "only"),
    "level": ({"type": "integer", "enum": [1, 2], "default": 1}, 2),
    "state": ({"nullable": True}, None),
    "free": ({"type": "object", "optional": True}, {"a": [1]}),
    "anything": ({"type": "any"}, [{"a": 1}, 2]),
    "counts": ({"type": "object", "additional_properties": {"type": "integer"}}, {"a": 1}),
    "open": ({"type": "object", "properties": {"id": {}}, "additional_properties": True}, {"id": "1", "b": 2}),
    "upload": ({"type": "file"}, {"text": "a"}),
    "owner": (TASK["owner"], {"team": "a"}),
    "steps": (TASK["steps"], [{"note": "a"}]),
}


def test_every_kind_of_parameter_loads_in_every_host():
    params = {name: param for name, (param, _) in EVERY_KIND.items()}
    tool = ApiTool(Profile(name="t", params=params, request={"url": "http://x.test"}), want=True)
    function, names = tool.function(is_async=False), list(tool.schema["properties"])
    assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in names)
    declared = types.FunctionDeclaration.from_callable_with_api_option(callable=function, use_json_schema=True)
    assert list(declared.parameters_json_schema["properties"]) == names
    listed = _mcp_utils.mcp_to_gemini_tool(Tool(name="t", input_schema=tool.schema))
    assert list(listed.function_declarations[0].parameters.properties) == names
    assert ensure_strict_json_schema(copy.deepcopy(tool.schema))["required"] == names
    assert function_tool(function).params_json_schema["required"] == names


@pytest.mark.parametrize(("param", "value"), EVERY_KIND.values(), ids=range(len(EVERY_KIND)))
def test_the_schema_takes_what_the_tool_takes(server, param, value):
    tool = ApiTool(Profile(params={"a": param}, request={"url": server.url}))
    Draft202012Validator(tool.schema).validate({"a": value})
    assert tool.call({"a": value}).status == "ok"


def test_a_strict_model_can_clear_and_fill_an_open_object(server):
    tool = function_tool(writer(server, TASK | {"meta": {"type": "object"}}))
    arguments = dict.fromkeys(TASK) | {"meta": '{"a": 1}', "clear": ["due"]}
    Draft202012Validator(tool.params_json_schema).validate(arguments)
    context = ToolContext(None, tool_name="edit", tool_call_id="1", tool_arguments=json.dumps(arguments))
    asyncio.run(tool.on_invoke_tool(context, json.dumps(arguments)))
    assert sent(server) == {"due": None, "meta": {"a": 1}}


def test_want_is_taken_out_and_never_sent(serve):
    server = serve(lambda request: [{"id": 1}])
    tool = ApiTool(Profile(name="t", request={"url": server.url}, fields=["id"]), store=MemoryStore(), want=True)
    assert "want" in tool.schema["properties"]
    assert "id" in tool.description
    assert tool.function(is_async=False)(want="id").count("Failed") == 0
    assert server.seen[0].target == "/"


def test_a_tools_own_want_wins_and_a_write_has_none(server):
    own = Profile(params={"want": {}}, request={"url": server.url, "query": {"w": "{want}"}})
    api_tool(own, want=True)(want="x")
    assert server.seen[0].query == {"w": "x"}
    write = Profile(request={"method": "POST", "url": server.url}, tool={"writes": True})
    assert "want" not in ApiTool(write, want=True).schema["properties"]


def test_a_preview_does_not_show_one_value_as_two(server):
    edit = writer(
        server, {"note": {}}, preview=True, url=server.url + "/{note}", query={"n": "{note}"}, body_format="form"
    )
    assert "/가%2Fb&c=d?n=가/b%26c=d note=가/b%26c=d" in edit(note="가/b&c=d")


@pytest.mark.parametrize("paging", [None, {"style": "offset", "param": "at"}], ids=str)
def test_a_note_on_an_argument_keeps_to_deny(serve, paging):
    request = {"url": serve(lambda request: []).url, "query": {"birth": "{birth}"}}
    text = api_tool(Profile(request=request, params={"birth": {"type": "date"}}, paging=paging, deny="birth"))(
        "19900101"
    )
    assert "Read as: birth=" in text
    assert "1990" not in text
