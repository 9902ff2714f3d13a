"""`shaper import`: what it reads, what it prints, and what it leaves alone."""

import asyncio
import copy
import json
import random
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from mcp import Client

from shaper import MemoryStore, Profile
from shaper.api.tool import ApiTool
from shaper.integrations.server import build_server
from shaper.profile.folder import load_folder
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from tests.authoring.openapi.documents import INTEGER, ROWS, api, as_json, gives, one, parameter, record

SHOP = api(
    {
        "/orders": {
            "get": {"operationId": "listOrders", "tags": ["Orders"], "responses": gives(ROWS, example=[{"id": "a"}])},
            "post": {"operationId": "createOrder", "tags": ["Orders"], "requestBody": as_json(record(qty=INTEGER))},
        },
        "/items/{id}": {"get": {"operationId": "read_item_items__id__get", "tags": ["Items"]}},
    }
)


def tools():
    return [profile.name for profile in load_folder(Path("shop"))]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["list_orders", "read_item"]),
        (["--writes", "--tag", "orders"], ["create_order", "list_orders"]),
        (["--tag", "Items", "--tag", "Orders", "--only", "list*"], ["list_orders"]),
        (["--writes", "--only", "/items/*", "--only", "POST *"], ["create_order", "read_item"]),
    ],
)
def test_choosing_operations(imported, options, expected):
    imported(SHOP, *options)
    assert tools() == expected


def test_a_choice_of_nothing_is_explained(imported):
    assert "did you mean 'Orders'" in imported(SHOP, "--tag", "order", status=2)
    assert "'x*' matches no" in imported(SHOP, "--only", "x*", status=2)
    assert "--writes imports them" in imported(SHOP, "--only", "create*", status=1)
    assert not Path("shop").exists()


def test_the_report(imported):
    printed = imported(SHOP)
    tokens = int(re.search(r"costs (\d+)", printed)[1])
    assert printed.splitlines() == [
        "Profiles in shop: 2 (writes: 0; with a whitelist: 1)",
        "Skipped, since they may change data: 1. --writes imports them, and --read NAME one that only reads.",
        "Requests go to:",
        "  https://shop.example.com/v1",
        "Variables to set: none",
        f"The tool list costs {tokens} tokens (o200k_base).",
        "Next: shaper serve shop",
    ]


def test_the_cost_is_that_of_the_list_that_is_served(imported):
    printed = imported(one(parameter("page", INTEGER), summary="Lists things", responses=gives(ROWS)))

    async def served():
        async with Client(build_server(["shop"], MemoryStore())) as client:
            return (await client.list_tools()).tools

    keys = {"name", "description", "input_schema"}
    listing = json.dumps(
        [each.model_dump(by_alias=True, include=keys) for each in asyncio.run(served())], separators=(",", ":")
    )
    assert int(re.search(r"costs (\d+)", printed)[1]) == pytest.approx(
        get_tokenizer(DEFAULT_TOKENIZER).count(listing), abs=15
    )


def test_what_cannot_be_imported_is_listed_with_the_reason(imported):
    paths = {
        "/b": {"$ref": "absent.json"},
        "/c": {"get": {"parameters": [parameter("q", {"$ref": "#/x"})], "responses": gives({"$ref": "#/y"})}},
        "/d": {"get": {"parameters": [{"$ref": "#/paths/~1d/get/parameters/0"}]}},
        "/e": {"get": {"parameters": [{"$ref": "#/nowhere"}]}},
        "/f": {"trace": {}},
        "/g": {"get": {"parameters": [parameter("q", place="Query", required=True)]}},
        "/../g": {"get": {}},
    }
    assert imported(api(paths), "--writes").splitlines()[1:11] == [
        "Skipped:",
        "  /b: its $ref to absent.json cannot be read: there is no such file",
        "  GET /d: its $ref #/paths/~1d/get/parameters/0 leads round in a circle",
        "  GET /e: its $ref #/nowhere leads nowhere",
        "  TRACE /f: its reply would be the request, with its credentials",
        "  GET /g: parameter q: it needs a name, and an `in` that is one of path, query, header, cookie",
        "  GET /../g: its path has a . or .. part",
        "Imported in part:",
        "  get_c: q is left out: its $ref #/x leads nowhere",
        "  get_c: the response's schema is not read: its $ref #/y leads nowhere",
    ]
    assert tools() == ["get_c"]


SPLIT = {
    "api.json": api({"/a": {"$ref": "my%20paths/a.yaml"}}, components={"schemas": {"Count": INTEGER}}),
    "my paths/a.yaml": {"get": {"operationId": "op", "parameters": [{"$ref": "../shared.json#/q"}, {"$ref": "#/x-n"}]}}
    | {"x-n": parameter("n", {"$ref": "../api.json#/components/schemas/Count"})},
    "shared.json": {"q": parameter("q", {"$ref": "#/flag"}), "flag": {"type": "boolean"}},
}


@pytest.mark.parametrize("is_fetched", [False, True])
def test_a_reference_within_the_documents_folder_is_followed(shaper, write, serve, is_fetched):
    server = serve(lambda request: SPLIT[unquote(request.target).removeprefix("/spec/")])
    for name, content in () if is_fetched else SPLIT.items():
        write(f"spec/{name}", yaml.safe_dump(content) if name.endswith(".yaml") else content)
    shaper("import", f"{server.url}/spec/api.json" if is_fetched else "spec/api.json", "--out", "shop")
    params = Profile.load("shop/op.toml").params
    assert {name: each.type for name, each in params.items()} == {"q": "boolean", "n": "integer"}


OUTSIDE = ["../q.json", "%2e%2e/q.json", "a/../../q.json", "..%2Fq.json", "..\\q.json", "../spec2/q.json", ".q.json"]


@pytest.mark.parametrize("reference", [*OUTSIDE, "{folder}/q.json", "file://{folder}/q.json", "{url}/q", "link.json"])
def test_no_other_reference_is_followed(imported, serve, write, tmp_path, reference):
    server = serve(lambda _request: parameter("q"))
    for name in ("q.json", "spec2/q.json", "spec/.q.json"):
        write(name, parameter("q"))
    Path("spec/link.json").symlink_to(tmp_path / "q.json")
    document = one({"$ref": reference.format(folder=tmp_path, url=server.url)})
    assert "outside the document's folder" in imported(document, name="spec/api.json", status=1)
    assert server.seen == []


@pytest.mark.parametrize("reference", ["../q.json", "/q.json", "file://{folder}/q.json", "moved.json"])
def test_a_fetched_document_reaches_nothing_outside_its_folder(shaper, serve, write, tmp_path, reference):
    write("q.json", parameter("q"))
    document = one({"$ref": reference.format(folder=tmp_path)})
    server = serve(
        lambda request: document if request.target == "/spec/api.json" else (302, b"", {"location": "/q.json"})
    )
    assert shaper("import", f"{server.url}/spec/api.json", "--out", "shop").status == 1
    assert all(request.target.startswith("/spec/") for request in server.seen)


def test_another_api_cannot_take_over_a_folder(imported):
    imported(SHOP)
    assert "holds the import of 'Shop'" in imported(
        one(url="https://other.example", top={"info": {"title": "B"}}), status=2
    )
    assert "an API with other operations" in imported(one(url="https://other.example"), status=2)
    assert "other.example" not in Path("shop/_base.toml").read_text()


def test_a_public_operation_still_loads_when_the_bases_sign_in_is_changed(imported):
    imported(one(security=[], top={"components": {"securitySchemes": {"s": {"type": "http", "scheme": "basic"}}}}))
    assert "auth = false" in Path("shop/op.toml").read_text()
    Path("shop/_base.toml").write_text('request.base_url = "https://shop.example.com"')
    assert tools() == ["op"]


def test_from_a_url(shaper, serve):
    server = serve(lambda request: SHOP | {"servers": [{"url": "../v2"}]} if "docs" in request.target else (404, b""))
    with_password = server.url.replace("//", "//me:hunter2@")
    outcome = shaper("import", f"{with_password}/api/docs/openapi.json?token=hunter2", "--out", "shop")
    assert Profile.load("shop/list_orders.toml").request.address == f"{server.url}/api/v2/orders"
    assert "hunter2" not in outcome.out + Path("shop/_base.toml").read_text()
    assert "answered 404" in shaper("import", f"{server.url}/x", "--out", "shop").err


YAML = """\
openapi: 3.1.0
info: {title: 창고, version: 1.0}
x-text: &text {type: string}
paths:
  /stock:
    get:
      operationId: op
      summary: 재고 조회
      parameters:
        - {name: on, in: query, schema: {<<: *text, enum: [NO, 010, 12:30, 2027-01-02, =, 1.10], default: NO}}
      responses:
        200:
          content: {application/json: {example: [{day: 2027-01-02, price: 1.10}]}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_keeps_its_text_and_a_korean_document_gives_korean_tools(imported, encoding):
    imported(YAML.encode(encoding), name="api.yaml")
    profile = Profile.load("shop/op.toml")
    assert profile.params["on"].enum == ["NO", "010", "12:30", "2027-01-02", "=", "1.10"]
    assert profile.language == "ko"
    assert profile.params["on"].description == "기본값: NO"
    assert re.sub(r"\s", "", Path("shop/samples/op.json").read_text()) == '[{"day":"2027-01-02","price":1.10}]'


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


LONG_ALIASES = f"openapi: 3.0.0\nx-a: &a {'x' * 50_000}\n" + f"paths: {{/a: {{get: {{x-b: [{'*a,' * 10_000}]}}}}}}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"openapi": "3.0.0",\n}', "not valid JSON: .* line 2"),
        ("openapi: 3.0.0\npaths:\n\t/a: {}", "Not valid YAML: found character that cannot start any token at line 3"),
        ("<!doctype html>", "a web page"),
        ("", "not an OpenAPI or Swagger document"),
        ({"swagger": "1.2", "info": {}}, "version '1.2' is not supported"),
        (YAML.encode("cp949"), "save it as UTF-8"),
        (LAUGHS, "aliases"),
        (LONG_ALIASES, "aliases"),
        ("- " * 100_000, "nested more than 200 levels"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_imported_is_refused_with_the_cause(imported, content, cause):
    assert re.search(cause, imported(content, status=2))


@pytest.mark.parametrize("content", [SHOP, yaml.safe_dump(SHOP)], ids=["json", "yaml"])
def test_init_points_here(shaper, write, content):
    outcome = shaper("init", write("api.txt", content))
    assert outcome.status == 2
    assert outcome.out == ""
    assert "shaper import api.txt --out DIR" in outcome.err
    assert shaper("init", write("apis.json", [{"openapi": "3.0.0", "name": "Shop"}])).status == 0


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def test_a_damaged_document_gives_profiles_that_load_or_a_reason(shaper, write):
    whole = one(
        parameter("page", INTEGER | {"minimum": 0, "default": 1}),
        parameter("limit", INTEGER | {"enum": [5, 50]}),
        parameter("ids", ROWS, "header", explode=True),
        responses=gives(record(total=INTEGER, items=ROWS), example={"total": 3, "items": [{"id": "a"}]}),
        top={
            "components": {"securitySchemes": {"k": {"type": "apiKey", "in": "query", "name": "k"}}},
            "security": [{"k": []}],
        },
    )
    whole["paths"]["/things"]["put"] = {"requestBody": as_json({"oneOf": [record(a=ROWS), record(b=INTEGER)]})}
    pick, junk = random.Random(1), [None, 0, -1.5, True, "", "x", "{", [], [[]], [{}], {}, {"$ref": "#"}, {"a": None}]
    statuses = set()
    for number in range(150):
        document = json.loads(json.dumps(whole))
        for holder, key in pick.sample(list(places(document)), 3):
            holder[key] = copy.deepcopy(pick.choice(junk))
        statuses.add(shaper("import", write("api.json", document), "--out", number, "--writes").status)
        assert all(ApiTool(profile).schema for profile in load_folder(Path(str(number))))
    assert statuses == {0, 1, 2}
