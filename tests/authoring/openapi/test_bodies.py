"""The bodies that imported tools send to a real server."""

import base64
import json
from email import message_from_bytes, policy
from urllib.parse import unquote
from xml.etree.ElementTree import canonicalize

import pytest

from shaper.api.tool import ApiTool
from tests.authoring.openapi.documents import BOOLEAN, INTEGER, STRING, array, as_json, one, parameter, record, ref

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
BINARY = STRING | {"format": "binary"}
NULL = {"type": "null"}


def put(schema, media_type="application/json", schemas=None, **keys):
    body = {"content": {media_type: {"schema": schema} | keys}}
    return one(method="put", requestBody=body, top={"components": {"schemas": schemas or {}}})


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


@pytest.mark.parametrize(
    "schema",
    [
        STRING | {"nullable": True},
        STRING | {"x-nullable": True},
        {"type": ["string", "null"]},
        {"anyOf": [STRING, NULL]},
        {"anyOf": [STRING, INTEGER, NULL]},
        {"allOf": [ref("Name")], "nullable": True},
        {"oneOf": [{"enum": ["a", "b"]}, {"enum": [""]}, {"enum": [None]}]},
        {"enum": ["a", None]},
    ],
)
def test_a_nullable_field_can_be_cleared(sent, schema):
    document = put(record(note=schema, to=record(city=schema)), schemas={"Name": STRING})
    assert json.loads(sent(document, clear=["note"]).body) == {"note": None}
    assert json.loads(sent(document, clear=["to.city"]).body) == {"to": {"city": None}}


def test_a_schema_is_nullable_only_where_it_is_said_to_be(profile_of):
    document = put(record(a={"anyOf": [ref("Name"), NULL]}, b=ref("Name"), clear=BOOLEAN), schemas={"Name": STRING})
    document["paths"]["/things"]["put"]["parameters"] = [parameter("q", {"anyOf": [STRING, NULL]})]
    params = profile_of(document).params
    assert {name: each.nullable for name, each in params.items()} == {
        "q": False,
        "a": True,
        "b": False,
        "clear_": False,
    }


@pytest.mark.parametrize(
    "state", [{"anyOf": [{"const": "archived"}, NULL]}, STRING | {"enum": ["archived"], "nullable": True}]
)
@pytest.mark.parametrize("value", ["archived", None])
def test_a_required_constant_or_null_is_a_parameter(sent, state, value):
    document = put(record(state=state, kind={"const": "order"}) | {"required": ["state", "kind"]})
    assert json.loads(sent(document, state=value).body) == {"state": value, "kind": "order"}


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ({"style": "deepObject", "explode": True}, "to[city]=Oslo"),
        ({"style": "form"}, "city=Oslo"),
        ({"explode": True}, "city=Oslo"),
        ({"explode": False}, "to=city,Oslo"),
        ({"contentType": "application/json"}, 'to={"city":"Oslo"}'),
        ({"contentType": "application/json", "explode": True}, "city=Oslo"),
    ],
)
def test_an_object_in_a_form_is_sent_as_its_encoding_says(sent, encoding, expected):
    document = put(record(to=record(city=STRING)), FORM, encoding={"to": encoding})
    assert unquote(sent(document, to={"city": "Oslo"}).body.decode()) == expected


@pytest.mark.parametrize("others", [True, {}, STRING])
def test_keys_besides_the_properties(sent, others):
    labels = record(team=STRING) | {"additionalProperties": others}
    document = put(record(name=STRING, labels=labels) | {"additionalProperties": others})
    request = sent(document, name="a", labels={"team": "b", "tier": "c"}, other_fields={"site": "d"})
    assert json.loads(request.body) == {"name": "a", "labels": {"team": "b", "tier": "c"}, "site": "d"}


def pets(**discriminator):
    pet = record(kind=STRING) | {"required": ["kind"], "discriminator": {"propertyName": "kind"} | discriminator}
    cat, dog = ({"allOf": [ref("Pet"), record(**{key: INTEGER}) | {"required": [key]}]} for key in ("lives", "pack"))
    return {"Pet": pet, "Cat": cat, "Dog": dog, "Fish": record(kind=STRING, fins=INTEGER)}


@pytest.mark.parametrize(
    ("schemas", "pet"),
    [
        (pets(), {"kind": "Cat", "lives": 9}),
        (pets(), {"kind": "Dog", "pack": 3}),
        (pets(mapping={"fish": "Fish"}), {"kind": "fish", "fins": 2}),
        (pets(mapping={"fish": "#/components/schemas/Fish"}), {"kind": "fish", "fins": 2}),
    ],
)
def test_the_subtypes_of_a_discriminator(sent, schemas, pet):
    assert json.loads(sent(put(ref("Pet"), schemas=schemas), **pet).body) == pet
    assert json.loads(sent(put(record(pets=array(ref("Pet"))), schemas=schemas), pets=[pet]).body) == {"pets": [pet]}


def test_a_subtype_does_not_take_the_fields_of_its_siblings(profile_of):
    schemas = pets(mapping={"cat": "Cat", "dog": "Dog"})
    assert list(profile_of(put(ref("Cat"), schemas=schemas)).params) == ["kind", "lives"]


def parts_of(request):
    heading = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    return [
        (part.get_param("name", header="content-disposition"), part.get_filename(), part.get_payload(decode=True))
        for part in message_from_bytes(heading + request.body, policy=policy.HTTP).iter_parts()
    ]


PNG = {"filename": "a.png", "base64": base64.b64encode(b"\x89PNG\x00").decode()}


@pytest.mark.parametrize("file", [BINARY, STRING | {"contentMediaType": "application/octet-stream"}, {}])
def test_a_multipart_body(sent, file):
    schema = record(photo=file, more=array(BINARY), note=STRING, meta=record(n=INTEGER))
    document = put(schema, MULTIPART, encoding={"photo": {"contentType": "image/png"}})
    request = sent(document, photo=PNG, more=[{"filename": "b.txt", "text": "한"}], note="x", meta={"n": 1})
    assert parts_of(request) == [
        ("photo", "a.png", b"\x89PNG\x00"),
        ("more", "b.txt", "한".encode()),
        ("note", None, b"x"),
        ("meta", None, b'{"n":1}'),
    ]
    assert b"image/png" in request.body


@pytest.mark.parametrize(
    ("fields", "body_format", "params"),
    [
        ({"note": STRING}, "json", ["note"]),
        ({"photo": BINARY}, "multipart", ["photo"]),
        ({"photo": BINARY, "to": record(city=STRING)}, "json", ["to"]),
    ],
)
def test_multipart_is_chosen_over_json_only_for_files(profile_of, fields, body_format, params):
    content = {each: {"schema": record(**fields)} for each in ("application/json", MULTIPART)}
    profile = profile_of(one(method="post", requestBody={"content": content}))
    assert profile.request.format == body_format
    assert list(profile.params) == params


def test_an_upload_in_swagger(server, imported):
    fields = [{"in": "formData", "name": "photo", "type": "file"}, {"in": "formData", "name": "n", "type": "integer"}]
    place = {"host": server.url.removeprefix("http://"), "schemes": ["http"]}
    imported({"swagger": "2.0", "paths": {"/a": {"post": {"parameters": fields}}}} | place, "--read", "post_a")
    ApiTool("shop/post_a.toml").call({"photo": PNG, "n": 1})
    assert parts_of(server.seen[0]) == [("photo", "a.png", b"\x89PNG\x00"), ("n", None, b"1")]


@pytest.mark.parametrize(
    ("media_type", "schema", "body", "content", "sent_type"),
    [
        ("application/octet-stream", BINARY, PNG, b"\x89PNG\x00", "application/octet-stream"),
        ("image/*", {}, PNG | {"content_type": "image/png"}, b"\x89PNG\x00", "image/png"),
        ("text/csv", BINARY, "a,{b}\n한", "a,{b}\n한".encode(), "text/csv; charset=utf-8"),
        ("application/xml", STRING, "<a>1</a>", b"<a>1</a>", "application/xml"),
    ],
)
def test_a_body_that_is_sent_as_it_is(sent, media_type, schema, body, content, sent_type):
    request = sent(put(schema, media_type), body=body)
    assert request.body == content
    assert request.headers["content-type"] == sent_type


def xml(schema, **keys):
    return schema | {"xml": keys}


# The expected texts are those of the XML Object's examples in the OpenAPI specification.
@pytest.mark.parametrize(
    ("animals", "expected"),
    [
        (array(STRING), "<animals>a</animals><animals>b&amp;</animals>"),
        (array(xml(STRING, name="animal")), "<animal>a</animal><animal>b&amp;</animal>"),
        (xml(array(xml(STRING, name="animal")), name="aliens"), "<animal>a</animal><animal>b&amp;</animal>"),
        (xml(array(STRING), wrapped=True), "<animals><animals>a</animals><animals>b&amp;</animals></animals>"),
        (
            xml(array(xml(STRING, name="animal")), name="aliens", wrapped=True),
            "<aliens><animal>a</animal><animal>b&amp;</animal></aliens>",
        ),
    ],
)
def test_an_array_in_xml(sent, animals, expected):
    schemas = {"Zoo": record(animals=animals), "Town": record(zoo=ref("Zoo"))}
    assert (
        sent(put(ref("Zoo"), "application/xml", schemas), animals=["a", "b&"]).body.decode() == f"<Zoo>{expected}</Zoo>"
    )
    request = sent(put(ref("Town"), "application/xml", schemas), zoo={"animals": ["a", "b&"]})
    assert request.body.decode() == f"<Town><zoo>{expected}</zoo></Town>"


def test_attributes_and_namespaces_in_xml(sent):
    name = xml(STRING, namespace="https://example.com/s?a=b&c", prefix="sample")
    home = record(floor=xml(INTEGER, attribute=True), city=xml(STRING, namespace="urn:geo"))
    person = record(id=xml(INTEGER, attribute=True), name=name, note=STRING, home=home, kind={"const": "<a>"})
    document = put(xml(person, name="Person", namespace="urn:people") | {"required": ["kind"]}, "application/xml")
    request = sent(document, id=1, name="Kim", home={"floor": 2, "city": "서울"})
    expected = """<Person xmlns="urn:people" id="1"><name xmlns="https://example.com/s?a=b&amp;c">Kim</name>\
<home floor="2"><city xmlns="urn:geo">서울</city></home><kind>&lt;a></kind></Person>"""
    assert canonicalize(request.body, rewrite_prefixes=True) == canonicalize(expected, rewrite_prefixes=True)
    assert request.headers["content-type"] == "application/xml"


def test_a_list_as_the_root_of_xml(sent):
    document = put(xml(array(xml(record(id=INTEGER), name="pet")), name="pets"), "text/xml")
    assert (
        sent(document, body=[{"id": 1}, {"id": 2}]).body == b"<pets><pet><id>1</id></pet><pet><id>2</id></pet></pets>"
    )


@pytest.mark.parametrize("keys", [{"name": "a><b"}, {"prefix": 'a="" b', "namespace": "urn:a"}])
def test_a_name_that_xml_cannot_have_is_refused(imported, keys):
    document = put(xml(record(a=xml(STRING, **keys)), name="root"), "application/xml")
    assert "cannot be a name in XML" in imported(document, "--writes", status=1)
