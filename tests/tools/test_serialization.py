"""Arguments on the wire: OpenAPI's styles, cookies, files and XML, each read back by another's parser."""

import base64
import email.policy
import json
import random
import re
import xml.etree.ElementTree as ElementTree
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
import pytest
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest
from werkzeug.datastructures import ImmutableMultiDict

from shaper import Profile, ProfileError, api_tool

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
COLORS = {"string": "blue", "array": ["blue", "black", "brown"], "object": {"R": 100, "G": 200, "B": 150}}
IN_A_PATH = ("simple", "label", "matrix")


def send(request, params, arguments, **keys):
    """The request that was made, or else the text that says why none was."""
    seen = []
    client = httpx2.Client(transport=httpx2.MockTransport(lambda made: seen.append(made) or httpx2.Response(204)))
    request = {"method": "POST", "base_url": "http://x.test", "url": "/", **request}
    profile = Profile(request=request, params=params, **{"tool": {"writes": True, "preview": False}} | keys)
    text = api_tool(profile, client=client)(**arguments)
    return seen[0] if seen else text


def target(param, value):
    place = {"url": "/{color}"} if param.get("style") in IN_A_PATH else {"query": {"color": "{color}"}}
    made = send(place, {"color": param}, {"color": value})
    return made if isinstance(made, str) else made.url.raw_path.decode().lstrip("/?")


# "Style Examples" in OpenAPI 3.1.1.
@pytest.mark.parametrize(
    ("style", "explode", "texts"),
    [
        ("matrix", False, [";color=blue", ";color=blue,black,brown", ";color=R,100,G,200,B,150"]),
        ("matrix", True, [";color=blue", ";color=blue;color=black;color=brown", ";R=100;G=200;B=150"]),
        ("label", False, [".blue", ".blue,black,brown", ".R,100,G,200,B,150"]),
        ("label", True, [".blue", ".blue.black.brown", ".R=100.G=200.B=150"]),
        ("simple", False, ["blue", "blue,black,brown", "R,100,G,200,B,150"]),
        ("simple", True, ["blue", "blue,black,brown", "R=100,G=200,B=150"]),
        ("form", False, ["color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"]),
        ("form", True, ["color=blue", "color=blue&color=black&color=brown", "R=100&G=200&B=150"]),
        ("spaceDelimited", False, [None, "color=blue%20black%20brown", "color=R%20100%20G%20200%20B%20150"]),
        ("pipeDelimited", False, [None, "color=blue%7Cblack%7Cbrown", "color=R%7C100%7CG%7C200%7CB%7C150"]),
        ("deepObject", True, [None, None, "color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150"]),
    ],
)
def test_the_specifications_table(style, explode, texts):
    for (kind, value), text in zip(COLORS.items(), texts, strict=True):
        if text:
            assert target({"type": kind, "style": style, "explode": explode}, value) == text


# All that openapi-core can read. It cannot find the members of an exploded form, nor split at a space.
READABLE = [
    *(("path", style, explode, COLORS) for style in IN_A_PATH for explode in (False, True)),
    *(("header", "simple", explode, COLORS) for explode in (False, True)),
    ("query", "form", False, COLORS),
    ("query", "form", True, ["string", "array"]),
    ("query", "pipeDelimited", False, ["array", "object"]),
    ("query", "deepObject", True, ["object"]),
]
TEXT = {"type": "string"}
SCHEMAS = {"string": {}, "array": {"items": TEXT}, "object": {"properties": {"R": TEXT, "G": TEXT}}}
PLACES = {
    "path": {"url": "/{color}"},
    "query": {"query": {"color": "{color}"}},
    "header": {"headers": {"color": "{color}"}},
}
# It decodes a value before it splits it, so an item cannot hold its own style's delimiters.
LETTERS = {"path": "가é%+@&", "query": "가é%+@&=;/?#. ", "header": "%+@&/?"}


def read_by_openapi_core(made, parameter):
    place, url = parameter["in"], urlsplit(str(made.url))
    # It looks for a part of the path under its name with RFC 6570's operators.
    operator = {"label": ".", "matrix": ";"}.get(parameter["style"], "")
    parts = {f"{operator}color{'*' if operator and parameter['explode'] else ''}": unquote(url.path[1:])}
    operation = {"parameters": [parameter], "responses": {"204": {"description": ""}}}
    document = {"openapi": "3.1.0", "info": {"title": "", "version": ""}, "paths": {"/": {"post": operation}}}
    request = MockRequest("http://x.test", "post", "/", view_args=parts, headers=dict(made.headers))
    request.parameters.query = ImmutableMultiDict(parse_qsl(url.query))
    read = OpenAPI.from_dict(document, Config(spec_validator_cls=None)).unmarshal_request(request)
    read.raise_for_errors()
    return getattr(read.parameters, place)["color"]


@pytest.mark.parametrize(("place", "style", "explode", "kinds"), READABLE)
def test_openapi_core_reads_back_the_very_argument(place, style, explode, kinds):
    draw = random.Random(f"{place} {style} {explode}")
    for kind in [*kinds] * 8:
        one, two = ("".join(draw.choices("abXY09-_~" + LETTERS[place], k=draw.randint(1, 6))) for _ in range(2))
        value = {"string": one, "array": [one, two], "object": {"R": one, "G": two}}[kind]
        schema, encoding = {"type": kind, **SCHEMAS[kind]}, {"style": style, "explode": explode}
        made = send(PLACES[place], {"color": schema | encoding}, {"color": value})
        parameter = {"name": "color", "in": place, "required": True, "schema": schema, **encoding}
        assert read_by_openapi_core(made, parameter) == value, made.url


@pytest.mark.parametrize(
    ("param", "value", "text"),
    [
        ({"type": "array", "explode": False}, ["a,b", "c=d;"], "color=a%2Cb,c%3Dd%3B"),
        ({"type": "array", "join": ","}, ["a", "b"], "color=a,b"),
        ({"type": "array", "style": "deepObject"}, ["a", "b"], "color%5B%5D=a&color%5B%5D=b"),
        ({"type": "array", "style": "pipeDelimited"}, ["a|b"], "color takes items without '|'"),
        ({"type": "array", "style": "label", "explode": True}, ["1.5"], "color takes items without '.'"),
        ({"type": "array", "style": "label"}, [], "color takes a name that is not empty"),
        ({"style": "label"}, ".", "color takes a name that is not empty"),
        ({"style": "matrix", "name": "hue-id"}, "a;b", ";hue-id=a%3Bb"),
        ({"allow_reserved": True}, "a/b:c,%2F %&x=#+", "color=a/b:c,%2F%20%25%26x=%23%2B"),
        ({"style": "simple", "allow_reserved": True}, "a/b?c", "a/b%3Fc"),
        ({"style": "simple", "allow_reserved": True}, "a/%2E%2E/b", "color takes a name"),
        ({"type": "object", "content_type": "application/json"}, {"a": None}, "color=%7B%22a%22%3Anull%7D"),
    ],
)
def test_delimiters_stay_apart_from_values(param, value, text):
    made = target(param, value)
    assert text in made if " takes " in text else made == text


def test_a_free_key_replaces_none_of_the_profiles():
    params = {"filter": {"type": "object", "style": "form"}}
    text = send({"query": {"tenant": "7", "filter": "{filter}"}}, params, {"filter": {"tenant": "8"}})
    assert "filter cannot have the key 'tenant'" in text


@pytest.mark.parametrize(
    ("keys", "body"),
    [
        ({}, "address[city]=Seoul"),
        ({"style": "form"}, "city=Seoul"),
        ({"style": "form", "explode": False}, "address=city,Seoul"),
        ({"content_type": "application/json"}, 'address={"city":"Seoul"}'),
    ],
)
def test_an_object_in_a_form_goes_as_its_encoding_says(keys, body):
    request = {"body": {"address": "{address}"}, "body_format": "form"}
    assert (
        unquote(send(request, {"address": {"type": "object", **keys}}, {"address": {"city": "Seoul"}}).content) == body
    )


@pytest.mark.parametrize("request_keys", [{"cookies": {"a": "{a}", "b": "{b}"}}, {"headers": {"Cookie": "a={a}"}}])
def test_a_cookie_argument_is_one_cookie(request_keys):
    made = send(request_keys, {"a": {}, "b": {"optional": True}}, {"a": "x; role=admin"})
    cookies = SimpleCookie(made.headers["cookie"])
    assert {name: unquote(cookie.value) for name, cookie in cookies.items()} == {"a": "x; role=admin"}


def parts_of(made):
    head = f"Content-Type: {made.headers['content-type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + made.content, policy=email.policy.HTTP)
    return [
        (part.get_param("name", header="content-disposition"), part.get_filename(), part["content-type"], content)
        for part in message.iter_parts()
        for content in [part.get_payload(decode=True)]
    ]


UPLOAD = {
    "files": {"type": "array", "items": {"type": "file"}},
    "meta": {"type": "object", "optional": True},
    "note": {"optional": True},
}
MULTIPART = {"body_format": "multipart", "body": {name: f"{{{name}}}" for name in UPLOAD} | {"public": False}}
FILES = [
    {"filename": "재고.csv", "text": "a,b\r\n가,2"},
    {"filename": "a.png", "base64": base64.b64encode(PNG).decode()},
]


def test_an_upload_takes_its_content():
    assert parts_of(send(MULTIPART, UPLOAD, {"files": FILES, "meta": {"n": 1}, "note": "메모"})) == [
        ("files", "재고.csv", "text/csv", "a,b\r\n가,2".encode()),
        ("files", "a.png", "image/png", PNG),
        ("meta", None, "application/json", b'{"n":1}'),
        ("note", None, None, "메모".encode()),
        ("public", None, None, b"false"),
    ]


def test_an_upload_is_previewed_by_its_size_and_can_be_confirmed(serve):
    server = serve(lambda request: (201, {"id": 1}))
    request = MULTIPART | {"method": "POST", "url": server.url}
    upload = api_tool(Profile(request=request, params=UPLOAD, tool={"writes": True}))
    preview = upload(files=FILES)
    assert '{"files":["<재고.csv, text/csv, 10 B>","<a.png, image/png, 264 B>"],"public":false}' in preview
    assert upload(files=FILES, confirm=re.search(r'confirm="(\d+)"', preview)[1]).startswith("Done")
    assert PNG in server.seen[0].body


@pytest.mark.parametrize(
    "file",
    [
        __file__,
        {"path": __file__},
        {"filename": __file__},
        {"base64": "not base64!"},
        {"text": "a", "base64": "YQ=="},
        {"text": "a", "content_type": "text/plain\r\nX-Other: 1"},
    ],
    ids=range(6),
)
def test_a_file_is_never_a_path(file):
    assert "files[0] takes file: filename, and text or base64" in send(MULTIPART, UPLOAD, {"files": [file]})


def test_a_raw_body_and_a_file_in_json():
    params, arguments = {"file": {"type": "file"}}, {"file": FILES[1]}
    made = send({"body": "{file}", "body_format": "raw"}, params, arguments)
    assert made.content == PNG
    assert made.headers["content-type"] == "image/png"
    assert json.loads(send({"body": {"a": "{file}"}}, params, arguments).content) == {"a": FILES[1]["base64"]}


def test_a_token_can_go_in_a_multipart_body(serve, monkeypatch):
    server = serve(lambda request: {"access_token": "t0ken-of-this-session"})
    auth = {"type": "login", "url": f"{server.url}/login", "send": {"body": {"token": "{token}"}}}
    request = MULTIPART | {"method": "POST", "url": server.url}
    api_tool(Profile(request=request, params=UPLOAD, auth=auth, tool={"writes": False}))(files=[])
    made = httpx2.Request("POST", "/", headers=server.seen[-1].headers, content=server.seen[-1].body)
    assert [(part[0], part[3]) for part in parts_of(made)] == [
        ("token", b"t0ken-of-this-session"),
        ("public", b"false"),
    ]


def test_xml_has_namespaces_attributes_lists_and_nils_in_the_schemas_order():
    price = {"type": "object", "name": "b:Price", "properties": {"cur": {"xml": "attribute"}, "v": {"xml": "text"}}}
    line = {"sku": {"name": "b:Sku"}, "price": price, "note": {"name": "b:Note", "nullable": True}}
    params = {
        "lines": {"type": "array", "items": {"type": "object", "properties": line}},
        "tags": {"type": "array", "items": {"name": "b:string"}},
        "due": {"optional": True, "nullable": True},
        "absent": {"optional": True},
    }
    body = '<a:O xmlns:a="urn:a" xmlns:b="urn:b"><a:L>{lines}</a:L><a:T>{tags}</a:T><D>{due}</D><X>{absent}</X></a:O>'
    lines = [{"note": None, "price": {"v": "1.10", "cur": 'K"\n'}, "sku": "<A\r\n"}] * 2
    order = ElementTree.fromstring(
        send({"body": body}, params, {"lines": lines, "tags": ["x"], "clear": ["due"]}).content
    )
    nil = {"{http://www.w3.org/2001/XMLSchema-instance}nil": "true"}
    assert [child.tag for child in order] == ["{urn:a}L", "{urn:a}L", "{urn:a}T", "D"]
    assert [(child.tag, child.attrib, child.text) for child in order[0]] == [
        ("{urn:b}Sku", {}, "<A\r\n"),
        ("{urn:b}Price", {"cur": 'K"\n'}, "1.10"),
        ("{urn:b}Note", nil, None),
    ]
    assert order[2].findtext("{urn:b}string") == "x"
    assert order[3].attrib == nil


def test_any_method():
    assert send({"method": "query"}, {}, {}).method == "QUERY"
    with pytest.raises(ProfileError, match="say true or false"):
        send({"method": "COPY"}, {}, {}, tool={})
