"""Parameters and templates: what a model is told, what is checked, and what reaches the server."""

import json
import sqlite3
import xml.etree.ElementTree as ElementTree
from urllib.parse import unquote, urlsplit

import graphql
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as some
from jsonschema import Draft202012Validator

from shaper import Profile, ProfileError, api_tool
from shaper.api.templates import Filler
from shaper.api.tool import ApiTool
from shaper.cli import main
from shaper.profile.files import BUNDLED
from shaper.profile.request import literal
from tests.reading import table
from tests.server import Server
from tests.tools.systems import recipe

OPTIONAL = {"a": {"optional": True}, "b": {"optional": True}}
LINE = {
    "type": "object",
    "properties": {
        "sku": {},
        "qty": {"type": "integer", "minimum": 1, "maximum": 99},
        "unit-price": {"type": "number", "minimum": 0.1, "optional": True},
        "unit": {"enum": ["ea", "box"], "default": "ea"},
    },
}
ORDER = {
    "lines": {"type": "array", "items": LINE},
    "ship": {"type": "object", "properties": {"from": {}, "note": {}}, "required": ["from"], "optional": True},
    "ids": {"type": "array", "items": {"type": "integer"}, "optional": True},
    "extra": {"type": "object", "optional": True},
}
ORDER_BODY = {"order": {name: f"{{{name}}}" for name in ORDER}}
ONE = [{"sku": "A", "qty": 1}]


@pytest.fixture(scope="module")
def server():
    with Server(lambda request: [{"id": 1}]) as server:
        yield server


@pytest.fixture
def send(server):
    """The request that arrived, or else the text that says why none did."""

    def send_one(request, params, arguments, *, writes=False, **keys):
        server.seen.clear()
        request = {"method": "POST", "base_url": server.url, "url": "/", **request}
        text = api_tool(Profile(request=request, params=params, tool={"writes": writes, "preview": False}, **keys))(
            **arguments
        )
        return server.seen[0] if server.seen else text

    return send_one


def test_a_nested_body_keeps_its_types_and_every_digit(send):
    lines = [{"sku": 7, "qty": "2", "unit-price": "0.1000000000000000000001"}, {"sku": "B", "qty": 1, "unit": None}]
    arguments = {"lines": lines, "ship": {"from": "x", "note": None}, "ids": ["1", 2], "extra": {"k": None}}
    assert send({"body": ORDER_BODY}, ORDER, arguments).body == (
        b'{"order":{"lines":[{"sku":"7","qty":2,"unit-price":0.1000000000000000000001,"unit":"ea"},'
        b'{"sku":"B","qty":1,"unit":"ea"}],"ship":{"from":"x"},"ids":[1,2],"extra":{"k":null}}}'
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"lines": ONE, "ship": {"from": "x"}, "ids": [1], "extra": {"any": [1]}}, None),
        ({"lines": [{"sku": "A", "qty": 99, "unit-price": 0.1}]}, None),
        ({"lines": [{"sku": "A", "qty": 0}]}, "lines[0].qty takes integer >= 1, <= 99"),
        ({"lines": [*ONE, {"sku": "A", "qty": 1.5}]}, "lines[1].qty takes integer"),
        ({"lines": [{"sku": "A", "qty": 1, "unit-price": 0.09}]}, "lines[0].unit-price takes number >= 0.1"),
        ({"lines": [{"sku": "A", "qty": 1, "unit": "kg"}]}, "lines[0].unit takes ea | box"),
        ({"lines": [{"qty": 1}]}, "lines[0].sku is required and takes string"),
        ({"lines": [{"sku": "A", "qtty": 1}]}, "lines[0].qtty is not a parameter; use qty"),
        ({"lines": ONE[0]}, "lines takes array of object {sku, qty, unit-price, unit}"),
        ({"lines": ONE, "ship": {}}, "ship.from is required"),
        ({"lines": ONE, "ids": [1, True]}, "ids[1] takes integer"),
        ({"lines": ONE, "extra": [1]}, "extra takes object"),
        ({"lines": [{"sku": "A"}] * 50}, "lines[4].qty is required and takes integer >= 1, <= 99; and 45 more"),
    ],
)
def test_the_schema_is_what_is_checked_and_a_mistake_names_its_path(send, arguments, said):
    profile = Profile(request={"url": "http://x.test"}, params=ORDER)
    for schema in (ApiTool(profile).schema, pydantic.TypeAdapter(api_tool(profile)).json_schema()):
        assert Draft202012Validator(schema).is_valid(arguments) == (said is None)
    assert "$ref" not in json.dumps(ApiTool(profile).schema)
    outcome = send({"body": ORDER_BODY}, ORDER, arguments)
    assert said in outcome if said else outcome.body


def test_a_mask_is_never_written_back_and_a_nested_secret_never_shown(send):
    assert "lines[0].sku takes" in send({"body": ORDER_BODY}, ORDER, {"lines": [{"sku": "***", "qty": 1}]})
    assert "extra takes" in send({"body": ORDER_BODY}, ORDER, {"lines": ONE, "extra": {"a": ["***"]}})
    card = {"type": "object", "properties": {"number": {"secret": True}, "holder": {}}}
    request = {"method": "POST", "url": "http://x.test", "body": "{card}", "body_format": "json"}
    pay = api_tool(Profile(request=request, params={"card": card}, tool={"writes": True}))
    assert '{"number":"***","holder":"Kim"}' in pay({"number": '4242 "4242"', "holder": "Kim"})


@pytest.mark.parametrize(
    ("param", "value", "query"),
    [
        ({"type": "array"}, ["a", "b"], "v=a&v=b"),
        ({"type": "array", "join": ","}, ["a", "b"], "v=a,b"),
        ({"type": "array", "join": "|", "items": {"type": "boolean"}}, "true|0", "v=true|false"),
        ({"type": "array", "join": ","}, [], ""),
        ({"type": "array"}, '["a,b"]', "v=a,b"),
        ({"type": "object"}, {"a": {"b": 1}, "c": ["x"]}, "v[a][b]=1&v[c][0]=x"),
        ({"type": "array", "items": {"type": "object"}}, [{"a": 1}, {"a": 2}], "v[0][a]=1&v[1][a]=2"),
        ({"type": "object", "properties": {"in": {"type": "array", "join": ";"}}}, {"in": [1, 2]}, "v[in]=1;2"),
    ],
)
def test_arrays_and_objects_in_a_query_and_a_form(send, param, value, query):
    seen = send({"query": {"v": "{v}"}, "body": {"v": "{v}"}, "body_format": "form"}, {"v": param}, {"v": value})
    assert unquote(urlsplit(seen.target).query) == unquote(seen.body) == query


def test_an_item_that_holds_the_separator_is_refused(send):
    text = send({"query": {"v": "{v}"}}, {"v": {"type": "array", "join": ","}}, {"v": ["a", "Kim, Lee"]})
    assert "v[1] takes string without ','" in text


@pytest.mark.parametrize(
    ("template", "sent"),
    [
        ("{b}T00:00:00Z", None),
        ("{b} 00:00:00", None),
        ("Qty gt {b}", None),
        ("Day between {b} and 5", None),
        ('is:open author:{a} label:"{b}"', "is:open author:kim"),
        ("{a} {b}", "kim"),
        ("Name eq '{a}' and City eq '{b}'", "Name eq 'kim'"),
        ("City eq '{b}' and (X eq 1 or Y eq 'p and q')", "(X eq 1 or Y eq 'p and q')"),
        ("contains(City,'{b}') or Name eq '{a}'", "Name eq 'kim'"),
        ('project = A AND status = "{b}" ORDER BY created', "project = A ORDER BY created"),
        ('{ items(name: "{a}", after: "{b}") { id } }', '{ items(name: "kim") { id } }'),
        ("{ items(after: {b}) { id } }", "{ items { id } }"),
        ('{"x": "()", "s": "{b}", "t": "{b}", "n": "{a}"}', '{"x": "()", "n": "kim"}'),
        ('up{env="{b}",job="{a}"}', 'up{job="kim"}'),
        ("SELECT Id FROM A WHERE x = 1 AND y = '{b}' LIMIT {max_rows}", "SELECT Id FROM A WHERE x = 1 LIMIT 20"),
        ("Deployed by {a}. {b}", "Deployed by kim. "),
    ],
)
@pytest.mark.parametrize("absent", [{}, {"b": ""}])
def test_an_absent_argument_takes_out_its_part(send, template, sent, absent):
    seen = send({"query": {"q": template}, "body": {"q": template}}, OPTIONAL, {"a": "kim", **absent})
    assert seen.query.get("q") == json.loads(seen.body).get("q") == sent


@pytest.mark.parametrize(
    ("template", "writes"),
    [("{a}..{b}", False), ("X eq 1 and (A eq {a} or B eq {b})", False), ("A eq '{a}' and B eq '{b}'", True)],
)
def test_a_given_argument_is_never_lost_with_an_absent_one(send, template, writes):
    assert "b is required when a is given" in send({"query": {"q": template}}, OPTIONAL, {"a": "1"}, writes=writes)


@pytest.mark.parametrize(
    ("template", "writes"),
    [
        ("SELECT Id FROM A WHERE y = '{b}' AND x = 1", False),
        ("active=true^city={b}", False),
        ('{ search(query: "repo:x {b}") { id } }', False),
        ("State eq 'draft' and B eq '{b}'", True),
    ],
)
def test_nor_is_a_condition_of_the_profiles(send, template, writes):
    assert "b is required" in send({"query": {"q": template}}, OPTIONAL, {}, writes=writes)


def test_what_an_absent_argument_empties_goes_too(send):
    body = {"must": [{"term": {"s": "{b}"}}, {"term": {"n": "{a}"}}], "tags": ["{b}"], "all": {}, "none": []}
    seen = send({"body": body, "headers": {"X-B": "Bearer {b}"}}, OPTIONAL, {"a": ""})
    assert json.loads(seen.body) == {"must": [{"term": {"n": ""}}], "all": {}, "none": []}
    assert "x-b" not in seen.headers
    assert send({"body": {"b": "{b}"}}, OPTIONAL, {}).body == b"{}"
    assert send({"query": {"q": "x{b}"}}, {"b": {"default": ""}}, {}).query == {"q": "x"}


def test_xml_loses_absent_elements_and_attributes_and_repeats_an_arrays(send):
    body = """<?xml version="1.0"?><r b='{b}' a="{a}"><p:b k="1">{b}Z</p:b><e/><f>N='{a}'</f><l n="1">{lines}</l></r>"""
    arguments = {"a": "O'<", "lines": [{"sku": "&", "qty": 1}, {"sku": "B", "qty": 2}]}
    assert send({"body": body}, OPTIONAL | {"lines": ORDER["lines"]}, arguments).body.decode() == (
        """<?xml version="1.0"?><r a="O&apos;&lt;"><e/><f>N='O&apos;&apos;&lt;'</f>"""
        '<l n="1"><sku>&amp;</sku><qty>1</qty><unit>ea</unit></l>'
        '<l n="1"><sku>B</sku><qty>2</qty><unit>ea</unit></l></r>'
    )
    assert "XML names" in send({"body": "<r>{extra}</r>"}, {"extra": ORDER["extra"]}, {"extra": {"a><b": 1}})


@pytest.mark.parametrize(
    ("template", "keys", "writes", "sent"),
    [
        ("Name eq '{a}'", {}, False, "Name eq 'O''B \"x\"'"),
        ("Name eq '{a}'", {}, True, "Name eq 'O''B \"x\"'"),
        ("Day eq datetime'2027' and N like '%{a}%'", {}, False, "Day eq datetime'2027' and N like '%O''B \"x\"%'"),
        ('text ~ "{a}"', {}, False, 'text ~ "O\'B \\"x\\""'),
        ("""{"f": "N eq '{a}'"}""", {}, True, """{"f": "N eq 'O''B \\"x\\"'"}"""),
        ("Name = '{a}'", {"quote_escape": "backslash"}, False, "Name = 'O\\'B \"x\"'"),
        ("Name = '{a}'", {"quote_escape": "none"}, False, "Name = 'O'B \"x\"'"),
        ("It's {a}'s", {}, False, "It's O'B \"x\"'s"),
        ("Re: '{a}' (\"{a}\")", {}, True, 'Re: \'O\'B "x"\' ("O\'B "x"")'),
    ],
)
def test_an_argument_between_quotes(send, template, keys, writes, sent):
    assert json.loads(send({"body": [template], **keys}, OPTIONAL, {"a": 'O\'B "x"'}, writes=writes).body) == [sent]


def test_a_backslash_is_refused_only_where_the_language_is_not_known(send):
    assert "no backslash" in send({"query": {"q": "N = '{a}'"}}, OPTIONAL, {"a": "x\\"})
    seen = send({"url": "/Items('{a}')", "query": {"$filter": "N eq '{a}'"}}, {"a": {}}, {"a": "x'\\"})
    assert unquote(seen.target) == "/Items('x''\\')?$filter=N eq 'x''\\'"


def test_odata_searches_between_double_quotes(send):
    assert send({"query": {"$search": '"{a}"'}}, OPTIONAL, {"a": 'x"y'}).query == {"$search": '"x\\"y"'}


def test_each_item_of_a_quoted_list_is_escaped(send):
    seen = send({"query": {"q": "N in ('{v}')"}}, {"v": {"type": "array", "join": "','"}}, {"v": ["O'B", "C"]})
    assert seen.query == {"q": "N in ('O''B','C')"}


@given(some.text("'\"\\ a{}$\n;-"))
def test_real_parsers_read_back_the_very_argument(text):
    filler = Filler({"a": text}, {}, quote_escape="double")
    assert sqlite3.connect(":memory:").execute(filler.text("select 'it''s', '{a}'")).fetchall() == [("it's", text)]
    filler = Filler({"a": text}, {})
    assert graphql.parse_value(filler.text('{k: "{a}"}')).fields[0].value.value == text


@given(some.text("{}$a_ "), some.text("{}$a_ "))
def test_literal_text_stays_text_beside_a_placeholder(before, after):
    assert Filler({"a": "<>"}, {}).text(f"{literal(before)}{{a}}{literal(after)}") == f"{before}<>{after}"


def test_the_graphql_recipe(serve, monkeypatch):
    schema = graphql.build_schema(
        "enum Status {OPEN SHIPPED} type Customer {name: String} type Order {id: Int, customer: Customer}"
        " type Query {orders(status: Status): [Order]}"
    )
    root = {"orders": lambda _info, status="ANY": [{"id": 1, "customer": {"name": status}}]}

    def answer(request):
        body = json.loads(request.body)
        return graphql.graphql_sync(schema, body["query"], root, variable_values=body.get("variables")).formatted

    monkeypatch.setenv("ERP_URL", serve(answer).url)
    keys = recipe("legacy-apis.md", "GraphQL")
    keys["params"]["name"] = {"default": "not a field"}
    tool = api_tool(Profile(**keys))
    assert [list(table(text)[0].values()) for text in (tool("OPEN"), tool())] == [["1", "OPEN"], ["1", "ANY"]]


def test_the_soap_recipe(serve, monkeypatch):
    reply = (
        b'<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"><soap:Body><FindOrdersResponse>'
        b"<Order><Id>1</Id><Status>open</Status></Order></FindOrdersResponse></soap:Body></soap:Envelope>"
    )
    monkeypatch.setenv("ERP_URL", (server := serve(lambda request: reply)).url)
    tool = api_tool(Profile(**recipe("soap.md", "With no WSDL")))
    assert table(tool("A&B")) == table(tool("A&B", "2027-01-02")) == [{"Id": "1", "Status": "open"}]
    operations = [ElementTree.fromstring(each.body).find(".//{urn:erp}FindOrders") for each in server.seen]
    assert [[part.text for part in each] for each in operations] == [["A&B"], ["A&B", "2027-01-02T00:00:00"]]
    headers = server.seen[0].headers
    assert headers["soapaction"] == '"urn:erp/FindOrders"'
    assert headers["content-type"] == "text/xml; charset=utf-8"


@pytest.mark.parametrize("key", ["aB3+x/9Q==", "aB3%2Bx%2F9Q%3D%3D"])
def test_the_data_go_kr_recipe(serve, monkeypatch, key):
    server = serve(lambda request: (BUNDLED / "samples" / "datagokr-holidays.one.xml").read_bytes())
    monkeypatch.setenv("DATA_GO_KR_KEY", key)
    keys = recipe("legacy-apis.md", "A data.go.kr service")
    keys["request"]["base_url"] = server.url
    assert list(table(api_tool(Profile(**keys))(2027))[0]) == ["locdate", "dateName"]
    assert server.seen[0].query == {"serviceKey": "aB3+x/9Q==", "solYear": "2027", "pageNo": "1", "numOfRows": "20"}


def test_the_command_takes_json_and_refuses_a_repeat(server, tmp_path, capsys):
    (file := tmp_path / "find.toml").write_text(
        'tool.writes = false\nparams = { tags.type = "array", by.type = "object", any.type = "any", text = {} }\n'
        f'request = {{ method = "POST", url = "{server.url}", body = ["{{tags}}", "{{by}}", "{{any}}", "{{text}}"] }}'
    )
    rest = ['by={"n":1.10}', "any=[true]", "text=[1]"]
    assert main(["call", str(file), 'tags=["a,b","가"]', *rest]) == 0
    assert server.seen[-1].body.decode() == '[["a,b","가"],{"n":1.10},[true],"[1]"]'
    assert main(["call", str(file), "tags=[a,b]", *rest]) == 1
    assert main(["call", str(file), "tags=a", "tags=b", *rest]) == 2
    printed = capsys.readouterr()
    assert "tags takes array of string" in printed.out
    assert "tags is given twice" in printed.err


@pytest.mark.parametrize(
    ("param", "said"),
    [
        ({"minimum": 1}, "params.a: minimum goes with type integer or number"),
        ({"required": True}, "required unless optional = true"),
        ({"type": "object", "properties": {"qty": {}}, "required": ["qt"]}, "did you mean 'qty'"),
        ({"type": "array", "items": {"typ": "integer"}}, "params.a.items: unknown key 'typ'"),
    ],
)
def test_mistakes_in_the_keys(param, said):
    with pytest.raises(ProfileError, match=said):
        Profile(params={"a": param})
