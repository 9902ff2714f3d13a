"""What an imported tool takes, and what it sends to a real server."""

import base64
import json
from urllib.parse import unquote

import pytest

from shaper import Profile
from shaper.api.tool import ApiTool
from tests.authoring.openapi.documents import BOOLEAN, INTEGER, STRING, api, array, as_json, one, parameter, record, ref

COLOURS = ["blue", "black"]


@pytest.fixture
def server(serve):
    return serve(lambda _request: {"id": 1})


@pytest.fixture
def sent(server, profile_of):
    """The request that the operation `op` makes with these arguments."""

    def call(document, **arguments):
        profile = profile_of(document | {"servers": [{"url": server.url}]})
        result = ApiTool(profile.replace(tool=profile.tool.model_copy(update={"preview": False}))).call(arguments)
        assert result.status == "ok", result.text
        return server.seen[-1]

    return call


# The expected texts are those of the table of styles in the OpenAPI specification.
@pytest.mark.parametrize(
    ("place", "keys", "expected"),
    [
        ("query", {}, "/things?color=blue&color=black"),
        ("query", {"explode": False}, "/things?color=blue,black"),
        ("query", {"style": "spaceDelimited"}, "/things?color=blue black"),
        ("query", {"style": "pipeDelimited"}, "/things?color=blue|black"),
        ("query", {"style": "deepObject"}, "/things?color[]=blue&color[]=black"),
        ("path", {}, "/things/blue,black"),
        ("path", {"style": "label", "explode": True}, "/things/.blue.black"),
        ("path", {"style": "matrix"}, "/things/;color=blue,black"),
        ("path", {"style": "matrix", "explode": True}, "/things/;color=blue;color=black"),
    ],
)
def test_an_array_is_sent_in_its_style(sent, place, keys, expected):
    path = "/things/{color}" if place == "path" else "/things"
    assert (
        unquote(sent(one(parameter("color", array(STRING), place, **keys), path=path), color=COLOURS).target)
        == expected
    )


@pytest.mark.parametrize(
    ("keys", "arguments", "expected"),
    [
        ({"style": "deepObject"}, {"color": {"R": 100}}, "color[R]=100"),
        ({}, {"R": 100, "G": 200}, "R=100&G=200"),
        ({"explode": False}, {"color": ["R", "100"]}, "color=R,100"),
        ({"schema": None, **as_json(record(R=INTEGER))}, {"color": '{"R":1}'}, 'color={"R":1}'),
    ],
)
def test_an_object_is_sent_in_its_style(sent, keys, arguments, expected):
    document = one(parameter("color", record(R=INTEGER, G=INTEGER)) | keys)
    assert unquote(sent(document, **arguments).target) == f"/things?{expected}"


def test_names_that_python_or_shaper_has_taken_keep_their_spelling_on_the_wire(sent):
    names = ["from", "item-id", "$filter", "max_rows", "2fa", "id"]
    header = parameter("X-Tenant", place="header")
    document = one(*map(parameter, names), header, parameter("id", place="path"), path="/things/{id}")
    request = sent(
        document, from_="a", item_id="b", filter="c", max_rows_="d", arg_2fa="e", id="7", id_2="f", X_Tenant="t"
    )
    assert request.query == dict(zip(names, "abcdef", strict=True))
    assert request.target.partition("?")[0] == "/things/7"
    assert request.headers["x-tenant"] == "t"


def test_a_key_between_quotes_cannot_end_them(sent):
    request = sent(one(parameter("name", place="path"), path="/People('{name}')"), name="O'Neil")
    assert unquote(request.target) == "/People('O''Neil')"


def test_a_required_cookie_goes_beside_that_of_the_sign_in(sent, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "abc")
    cookies = [parameter("site", place="cookie", required=True), parameter("theme", place="cookie")]
    assert sent(secured(KEY | {"in": "cookie"}, parameters=cookies), site="7").headers["cookie"] == "key=abc; site=7"


def test_the_schema_is_typed_and_short(profile_of):
    linked = "How many, in [boxes](https://example.com/a). For more, see [the guide](https://example.com/b).\n\nMore."
    document = one(
        parameter("qty", INTEGER | {"minimum": 0, "exclusiveMinimum": True, "maximum": 2**63}, description=linked),
        parameter("state", {"type": ["string", "null"], "enum": ["open", None], "default": "open"}),
        parameter("due", {"anyOf": [STRING | {"format": "date"}, {"type": "null"}]}),
        parameter("repo", required=True, description="<p>The name of the repo</p>"),
        parameter("api-version", STRING | {"enum": ["2"]}, required=True),
        summary="List things",
        description="Lists the things. **Closed** ones are left out.",
    )
    tool = ApiTool(profile := profile_of(document))
    assert tool.description == "Lists the things. Closed ones are left out."
    assert profile.request.query["api-version"] == "2"
    assert tool.schema["required"] == ["repo"]
    assert tool.schema["properties"]["repo"] == STRING
    assert tool.schema["properties"]["qty"] == INTEGER | {"minimum": 1, "description": "How many, in boxes."}
    assert profile.params["state"].enum == ["open"]
    assert profile.params["state"].description == "Default: open"
    assert profile.params["due"].type == "date"


def test_an_order_with_lines(sent, profile_of):
    schemas = {
        "Line": record(sku=STRING, qty=INTEGER | {"minimum": 1}) | {"required": ["sku"]},
        "Stored": record(id=INTEGER | {"readOnly": True}, note=STRING) | {"required": ["id"]},
        "Order": {"allOf": [ref("Stored"), record(lines=array(ref("Line")), paid=BOOLEAN | {"default": True})]},
    }
    key = parameter("Idempotency-Key", place="header")
    document = one(key, method="post", requestBody=as_json(ref("Order")), top={"components": {"schemas": schemas}})
    request = sent(document, lines=[{"sku": "A", "qty": 2}])
    assert json.loads(request.body) == {"lines": [{"sku": "A", "qty": 2}]}  # a default is not sent
    assert request.headers["idempotency-key"]
    tool = ApiTool(profile_of(document))
    assert set(tool.schema["properties"]) == {"note", "lines", "paid", "confirm"}
    assert "lines[0].qty" in tool.call({"lines": [{"sku": "A", "qty": 0}]}).text
    assert "Not sent yet" in tool.call({"note": "x"}).text


@pytest.mark.parametrize(
    ("content", "arguments", "body"),
    [
        ({"application/json": array(INTEGER)}, {"body": [1, 2]}, "[1,2]"),
        ({"application/json": {"type": "object"}}, {"body": {"a": None}}, '{"a":null}'),
        ({"application/json-patch+json": {}, "application/merge-patch+json": record(a=INTEGER)}, {"a": 1}, '{"a":1}'),
        (
            {"application/x-www-form-urlencoded": record(to=record(city=STRING))},
            {"to": {"city": "Oslo"}},
            "to[city]=Oslo",
        ),
    ],
)
def test_bodies(sent, content, arguments, body):
    offered = {name: {"schema": schema} for name, schema in content.items()}
    request = sent(one(method="put", requestBody={"content": offered}), **arguments)
    assert unquote(request.body.decode()) == body
    assert request.headers["content-type"].partition(";")[0] == [*content][-1]


def test_the_forms_of_a_body_are_told_apart(profile_of):
    card, bank = (record(amount=INTEGER, **{key: STRING}) | {"required": ["amount", key]} for key in ("card", "iban"))
    tool = ApiTool(profile_of(one(method="post", summary="Pay", requestBody=as_json({"oneOf": [card, bank]}))))
    assert tool.description.startswith("Pay. Give the keys of just one of: card | iban")
    assert tool.schema["required"] == ["amount"]


def test_schemas_that_hold_themselves(sent):
    schemas = {
        "Node": record(name=STRING, children=array(ref("Node")), loop=ref("A"), nest=ref("Nest")),
        "A": {"allOf": [ref("B")]},
        "B": {"oneOf": [ref("A"), ref("B")]},
        "Nest": array(ref("Nest")),
    }
    body = as_json(ref("Node"))
    document = one(method="post", requestBody=body, responses={"200": body}, top={"components": {"schemas": schemas}})
    tree = {"name": "leaf"}
    for _ in range(8):
        tree = {"children": [tree]}
    assert json.loads(sent(document, **tree).body) == tree


def test_swagger(server, imported):
    tags = {"name": "tags", "type": "array", "items": STRING}
    paths = {
        "/pets": {
            "parameters": [tags | {"in": "query"}],
            "get": {"operationId": "findPets", "produces": ["application/xml", "application/json"]},
            "post": {"operationId": "addPet", "parameters": [tags | {"in": "formData", "collectionFormat": "multi"}]},
            "put": {"parameters": [{"in": "body", "name": "pet", "schema": {"$ref": "#/definitions/Pet"}}]},
        }
    }
    place = {"host": server.url.removeprefix("http://"), "basePath": "/v2", "schemes": ["http"]}
    imported({"swagger": "2.0", "paths": paths, "definitions": {"Pet": record(age=INTEGER)}} | place, "--writes")
    ApiTool("shop/find_pets.toml").call({"tags": COLOURS})
    assert unquote(server.seen[0].target) == "/v2/pets?tags=blue,black"
    assert server.seen[0].headers["accept"] == "application/json"
    assert "/v2/pets tags=blue&tags=black" in ApiTool("shop/add_pet.toml").call({"tags_2": COLOURS}).text
    assert Profile.load("shop/put_pets.toml").params["age"].type == "integer"


def test_text_from_the_document_stays_text(sent, monkeypatch, tmp_path):
    monkeypatch.setenv("PRIVATE", "hunter2hunter2")
    hostile = 'a"\n[request]\nurl = "${PRIVATE}" {q} \\ \u202e\x00\ud800'
    document = one(
        parameter("fixed", STRING | {"enum": ["${PRIVATE}{q}{max_rows}"]}, required=True),
        parameter("${PRIVATE}", STRING | {"default": hostile, "enum": ["${PRIVATE}", "x"]}, description=hostile),
        parameter("q"),
        path="/price/${PRIVATE}/$count?v=${PRIVATE}&w=1",
        summary=hostile,
        responses={"200": as_json(example=[{"id": 1, "name": hostile[:-1], "${PRIVATE}": "x"}])},
        top={"info": {"title": hostile}},
    )
    request = sent(document, PRIVATE="5", PRIVATE_2="${PRIVATE}", q="bolt")
    assert request.target.startswith("/price/$5/$count?")
    assert request.query == {"w": "1", "fixed": "${PRIVATE}{q}{max_rows}", "${PRIVATE}": "${PRIVATE}", "q": "bolt"}


def test_no_name_in_the_document_is_a_path_or_a_variable(imported, tmp_path):
    ids = ["../../evil", "/etc/passwd", "_base", "CON", "read_result", "주문 목록", "x" * 300, "a.b", "A_B"]
    scheme = {"type": "apiKey", "in": "header", "name": "AWS_SECRET_ACCESS_KEY"}
    document = api(
        {f"/{number}": {"get": {"operationId": each}} for number, each in enumerate(ids)}
        | {"@evil.example": {"get": {}}},
        url="https://${HOME}/{missing}",
        components={"securitySchemes": {"GITHUB_TOKEN": scheme}},
    )
    printed = imported(document)
    names = ["_base", "a_b", "a_b_2", "base", "etc_passwd", "evil", "get_5", "get_con", "get_evil_example"]
    assert sorted(file.stem for file in tmp_path.rglob("*.toml")) == [*names, "get_read_result", "x" * 40]
    assert Profile.load("shop/get_evil_example.toml").request.address == "${SHOP_URL}/@evil.example"
    assert "Variables to set:\n  SHOP_URL: " in printed
    assert "\n  SHOP_API_KEY: the AWS_SECRET_ACCESS_KEY header\nThe tool list" in printed


def secured(*schemes, **keys):
    named = {f"s{number}": scheme for number, scheme in enumerate(schemes)}
    return one(top={"components": {"securitySchemes": named}, "security": [{name: []} for name in named]}, **keys)


KEY = {"type": "apiKey", "name": "key"}
BASIC, BEARER = ({"type": "http", "scheme": scheme} for scheme in ("basic", "Bearer"))


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            secured(KEY | {"in": "query"}, BASIC),
            {"authorization": f"Basic {base64.b64encode(b'username:password').decode()}"},
        ),
        (secured(BASIC, BEARER), {"authorization": "Bearer token"}),
        (secured({"type": "openIdConnect"}), {"authorization": "Bearer token"}),
        (
            secured(KEY | {"in": "header"}, parameters=[parameter("Key", place="header", required=True)]),
            {"key": "api_key"},
        ),
        (secured(KEY | {"in": "cookie"}), {"cookie": "key=api_key"}),
        (secured(KEY | {"in": "query"}), {"key": "api_key"}),
        (secured(BEARER, KEY | {"in": "header"}, security=[{"s1": []}]), {"key": "api_key"}),
        (secured(*[{"type": "oauth2"}] * 2, security=[{"s0": [], "s1": []}]), {"authorization": "Bearer token"}),
        (secured(BEARER, security=[]), {}),
        (one(parameter("serviceKey", required=True)), {"serviceKey": "api_key"}),
    ],
)
def test_signing_in(sent, monkeypatch, document, expected):
    for name in ("USERNAME", "PASSWORD", "TOKEN", "API_KEY"):
        monkeypatch.setenv(f"SHOP_{name}", name.lower())
    request = sent(document)
    assert {
        name: value for name, value in request.headers.items() if name in ("authorization", "key", "cookie")
    } | request.query == expected


def test_an_operation_that_differs_from_the_base_says_so(imported):
    client = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/oauth/token"}}}
    paths = {
        "/a": {"get": {"security": [{"client": ["read"]}]}, "post": {"security": [{"client": ["write"]}]}},
        "/b": {
            "get": {
                "security": [{"key": []}],
                "servers": [{"url": "https://{region}.example.com", "variables": {"region": {"default": "eu"}}}],
            }
        },
        "/c": {"get": {"security": [{"digest": []}]}},
    }
    schemes = {"client": client, "key": KEY | {"in": "query"}, "digest": {"type": "http", "scheme": "digest"}}
    printed = imported(api(paths, components={"securitySchemes": schemes}))
    first, second = Profile.load("shop/get_a.toml"), Profile.load("shop/get_b.toml")
    assert first.auth.url == "https://shop.example.com/oauth/token"
    assert first.auth.scope == ["read"]
    assert second.auth is None
    assert second.request.address == "https://eu.example.com/b"
    assert "GET /c: it signs in by digest" in printed
    assert all(f"  SHOP_{name}: " in printed for name in ("CLIENT_ID", "CLIENT_SECRET", "API_KEY"))
