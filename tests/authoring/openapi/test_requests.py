"""What an imported tool takes, and what it sends to a real server."""

import base64
import json
from urllib.parse import unquote

import pytest

from shaper import Profile
from shaper.api.tool import ApiTool
from tests.authoring.openapi.documents import INTEGER, STRING, api, array, as_json, one, parameter, record

COLOURS = ["blue", "black"]


# The expected texts are those of the table of styles in the OpenAPI specification.
@pytest.mark.parametrize(
    ("place", "keys", "expected"),
    [
        ("query", {}, "/things?color=blue&color=black"),
        ("query", {"explode": False}, "/things?color=blue,black"),
        ("query", {"style": "spaceDelimited"}, "/things?color=blue%20black"),
        ("query", {"style": "pipeDelimited"}, "/things?color=blue%7Cblack"),
        ("query", {"style": "deepObject"}, "/things?color%5B%5D=blue&color%5B%5D=black"),
        ("path", {}, "/things/blue,black"),
        ("path", {"style": "label", "explode": True}, "/things/.blue.black"),
        ("path", {"style": "matrix"}, "/things/;color=blue,black"),
        ("path", {"style": "matrix", "explode": True}, "/things/;color=blue;color=black"),
    ],
)
def test_an_array_is_sent_in_its_style(sent, place, keys, expected):
    path = "/things/{color}" if place == "path" else "/things"
    request = sent(one(parameter("color", array(STRING), place, **keys), path=path), color=COLOURS)
    assert request.target == expected


@pytest.mark.parametrize(
    ("keys", "arguments", "expected"),
    [
        ({"style": "deepObject"}, {"color": {"R": 100}}, "color[R]=100"),
        ({}, {"R": 100, "G": 200}, "R=100&G=200"),
        ({"explode": False}, {"color": {"R": 100}}, "color=R,100"),
        ({"style": "pipeDelimited"}, {"color": {"R": 100}}, "color=R|100"),
        ({"schema": {"type": "object"}}, {"color": {"any": "x"}}, "any=x"),
        ({"schema": record(R=INTEGER) | {"additionalProperties": True}}, {"color": {"R": 1, "A": 2}}, "R=1&A=2"),
        ({"schema": None, **as_json(record(R=INTEGER))}, {"color": {"R": 1}}, 'color={"R":1}'),
    ],
)
def test_an_object_is_sent_in_its_style(sent, keys, arguments, expected):
    document = one(parameter("color", record(R=INTEGER, G=INTEGER)) | keys)
    assert unquote(sent(document, **arguments).target) == f"/things?{expected}"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, "R,1,G,2"),
        ({"explode": True}, "R=1,G=2"),
        ({"style": "label", "explode": True}, ".R=1.G=2"),
        ({"style": "matrix"}, ";the-color=R,1,G,2"),
    ],
)
def test_an_object_in_a_path(sent, keys, expected):
    document = one(parameter("the-color", record(R=INTEGER, G=INTEGER), "path", **keys), path="/things/{the-color}")
    assert sent(document, the_color={"R": 1, "G": 2}).target == f"/things/{expected}"


@pytest.mark.parametrize(("keys", "expected"), [({}, "a%2Fb%3Ac"), ({"allowReserved": True}, "a/b:c")])
def test_reserved_characters(sent, keys, expected):
    assert sent(one(parameter("file", **keys)), file="a/b:c").target == f"/things?file={expected}"


def test_a_name_that_is_not_ascii_is_spelt_in_it_and_sent_as_it_is(sent, profile_of):
    document = one(parameter("cond[지역::EQ]"), method="put", requestBody=as_json(record(to=record(도시=STRING))))
    request = sent(document, cond_jiyeog_EQ="서울", to={"dosi": "부산"})
    assert request.query == {"cond[지역::EQ]": "서울"}
    assert json.loads(request.body) == {"to": {"도시": "부산"}}
    assert profile_of(document).params["cond_jiyeog_EQ"].description == "cond[지역::EQ]"


def test_the_methods_of_openapi_3_2(imported, profile_of):
    search = {"operationId": "search", "requestBody": as_json(record(q=STRING))}
    document = api({"/things": {"query": search, "additionalOperations": {"COPY": {"operationId": "op"}}}})
    assert "may change data: 1." in imported(document | {"openapi": "3.2.0"})
    assert Profile.load("shop/search.toml").request.body == {"q": "{q}"}
    copy = profile_of(document)
    assert copy.request.method == "copy"
    assert copy.writes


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


def test_a_cookie_goes_beside_that_of_the_sign_in(sent, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "abc")
    cookies = [parameter("site", place="cookie", required=True), parameter("theme", place="cookie")]
    document = secured(KEY | {"in": "cookie"}, parameters=cookies)
    assert sent(document, site="7").headers["cookie"] == "key=abc; site=7"
    assert sent(document, site="7", theme="x; role=admin").headers["cookie"].count(";") == 2


def test_a_key_that_is_listed_as_a_parameter_goes_beside_the_sign_in(sent, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "t-1")
    monkeypatch.setenv("SHOP_API_KEY", "k-1")
    keys = [parameter("X-Api-Key", place="header", required=True), parameter("token", required=True)]
    request = sent(secured({"type": "http", "scheme": "bearer"}, parameters=keys), token="BTC")
    assert request.headers["x-api-key"] == "k-1"
    assert request.headers["authorization"] == "Bearer t-1"
    assert request.query == {"token": "BTC"}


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
    schemes = {
        "client": client("/oauth/token"),
        "key": KEY | {"in": "query"},
        "digest": {"type": "http", "scheme": "digest"},
    }
    printed = imported(api(paths, components={"securitySchemes": schemes}))
    first, second = Profile.load("shop/get_a.toml"), Profile.load("shop/get_b.toml")
    assert first.auth.url == "https://shop.example.com/oauth/token"
    assert first.auth.scope == ["read"]
    assert second.auth is None
    assert second.request.address == "https://eu.example.com/b"
    assert "GET /c: it signs in by digest" in printed
    assert all(f"  SHOP_{name}: " in printed for name in ("CLIENT_ID", "CLIENT_SECRET", "API_KEY"))


def client(token_url):
    return {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": token_url}}}


@pytest.mark.parametrize("token_url", ["/o/token/?realm=x", "/o/token/", "/token?a=b%20c&d=e"])
def test_the_token_is_asked_for_at_its_url_as_written(serve, profile_of, monkeypatch, token_url):
    server = serve(lambda request: {"access_token": "abc123"} if request.method == "POST" else {"id": 1})
    for name in ("CLIENT_ID", "CLIENT_SECRET"):
        monkeypatch.setenv(f"SHOP_{name}", "made-up")
    ApiTool(profile_of(secured(client(token_url), url=f"{server.url}/v1"))).call({})
    assert server.seen[0].target == token_url


@pytest.mark.parametrize("order", [["read", "admin"], ["admin", "read"]])
def test_of_alternative_scopes_the_least_powerful_is_asked_for(imported, order):
    paths = {
        "/a": {"get": {"security": [{"o": [scope]} for scope in order]}, "delete": {"security": [{"o": ["admin"]}]}}
    }
    imported(api(paths, components={"securitySchemes": {"o": client("/token")}}))
    assert Profile.load("shop/get_a.toml").auth.scope == ["read"]
