"""The envelopes of imported operations. Each body is also validated against its schema, by libxml2."""

import re

import pytest
from lxml import etree

from tests.authoring.wsdl.documents import ID, complex_type, element, extension, schema, sequence, shop_schema, wsdl

OPTIONAL, MANY = 'minOccurs="0"', 'minOccurs="0" maxOccurs="unbounded"'


def outline(node):
    """An element's children with no namespaces, for short expectations."""
    text = "".join(etree.tostring(child, encoding="unicode", with_tail=False) for child in node)
    return re.sub(r' xmlns:\w+="[^"]*"|\bn\d:|\n', "", text)


@pytest.fixture
def sent(tool_of, server):
    def call(request, arguments, types=""):
        text = shop_schema(request, types=types)
        result = tool_of(wsdl(text)).call(arguments)
        assert result.status == "ok", result.text
        operation = etree.fromstring(server.seen[-1].body).find("{*}Body/{urn:shop}Op")
        etree.XMLSchema(etree.fromstring(text)).assertValid(operation)
        return outline(operation)

    return call


def restriction(name, base, facets):
    return f'<xs:simpleType name="{name}"><xs:restriction base="{base}">{facets}</xs:restriction></xs:simpleType>'


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("xs:long", {"type": "integer"}),
        ("xs:positiveInteger", {"type": "integer", "minimum": 1}),
        ("xs:decimal", {"type": "number"}),
        ("xs:boolean", {"type": "boolean"}),
        ("xs:date", {"type": "string", "description": "(YYYY-MM-DD)"}),
        ("xs:dateTime", {"type": "string", "description": "YYYY-MM-DDThh:mm:ssZ"}),
        ("t:Code", {"type": "string", "enum": ["01", "02"]}),
        ("t:Zip", {"type": "string", "description": "/[0-9]{5}/"}),
        ("t:When", {"type": "string", "description": "01 | 02 | hh:mm:ss"}),
        ("t:Small", {"type": "integer", "minimum": 1, "maximum": 9}),
    ],
)
def test_a_parameter_has_its_type(tool_of, kind, expected):
    types = restriction("Code", "xs:string", '<xs:enumeration value="01"/><xs:enumeration value="02"/>')
    types += restriction("Zip", "xs:string", '<xs:pattern value="[0-9]{5}"/>')
    types += '<xs:simpleType name="When"><xs:union memberTypes="t:Code xs:time"/></xs:simpleType>'
    types += restriction("Small", "xs:positiveInteger", '<xs:maxExclusive value="10"/>')
    tool = tool_of(wsdl(shop_schema(sequence(element("a", kind)), types=types)))
    assert tool.schema["properties"]["a"] == expected


@pytest.mark.parametrize(("given", "expected"), [(1e-7, "0.0000001"), (1e21, "1" + "0" * 21), ("1.10", "1.10")])
def test_a_decimal_has_no_exponent(sent, given, expected):
    assert sent(sequence(element("a", "xs:decimal")), {"a": given}) == f"<a>{expected}</a>"


def test_elements_go_in_the_schemas_order_and_absent_ones_are_left_out(sent):
    types = complex_type("Line", sequence(element("b"), element("skip", more=OPTIONAL), element("a", "xs:boolean")))
    request = sequence(element("note", more=OPTIONAL), element("line", "t:Line", MANY), ID)
    arguments = {"Id": 7, "line": [{"a": True, "b": "x"}, {"a": False, "b": "y"}]}
    lines = "<line><b>x</b><a>true</a></line><line><b>y</b><a>false</a></line>"
    assert sent(request, arguments, types) == f"{lines}<Id>7</Id>"


def test_the_order_survives_members_too_long_for_a_line(sent):
    types = complex_type("Wide", sequence(*(element(f"member{n}", more=OPTIONAL) for n in range(9))))
    types += complex_type("Outer", sequence(element("wide", "t:Wide"), ID))
    found = sent(sequence(element("o", "t:Outer")), {"o": {"Id": 1, "wide": {}}}, types)
    assert found == "<o><wide/><Id>1</Id></o>"


def test_null_is_nil(sent):
    request = sequence(element("a", "xs:int", 'nillable="true"'), element("b", more=f'nillable="1" {OPTIONAL}'))
    assert sent(request, {"a": None, "clear": ["b"]}) == '<a xsi:nil="true"/><b xsi:nil="true"/>'


def test_an_element_that_wraps_a_list_is_a_list(sent):
    types = complex_type("Tags", sequence(element("string", more=MANY)))
    found = sent(sequence(element("tags", "t:Tags")), {"tags": ["a", "b"]}, types)
    assert found == "<tags><string>a</string><string>b</string></tags>"


def test_attributes_and_text(sent, server):
    money = '<xs:extension base="xs:decimal"><xs:attribute name="unit" use="required"/></xs:extension>'
    types = complex_type("Money", f"<xs:simpleContent>{money}</xs:simpleContent>")
    types += '<xs:attributeGroup name="Flags"><xs:attribute name="rush" type="xs:boolean"/></xs:attributeGroup>'
    request = f'{sequence(element("sum", "t:Money"))}<xs:attributeGroup ref="t:Flags"/><xs:attribute name="absent"/>'
    assert sent(request, {"sum": {"value": 5, "unit": "KRW"}, "rush": True}, types) == '<sum unit="KRW">5</sum>'
    assert b'<n1:Op rush="true">' in server.seen[-1].body


def test_a_list_type_is_joined_by_spaces(sent):
    types = '<xs:simpleType name="Ids"><xs:list itemType="xs:int"/></xs:simpleType>'
    assert sent(sequence(element("ids", "t:Ids")), {"ids": [1, 2]}, types) == "<ids>1 2</ids>"


def test_fixed_values_need_no_argument(sent):
    types = complex_type("Version", sequence(element("major", "xs:int", 'fixed="12"')))
    assert sent(sequence(element("v", "t:Version")), {}, types) == "<v><major>12</major></v>"


def test_a_default_is_described_and_not_sent(tool_of, server):
    tool = tool_of(wsdl(shop_schema(sequence(element("size", "xs:int", f'default="20" {OPTIONAL}')))))
    tool.call({})
    assert tool.schema["properties"]["size"]["description"] == "Default: 20"
    assert b"size" not in server.seen[-1].body


BY_NAME = sequence(element("kind", more='fixed="name"'), element("name"))
CHOICE = f"<xs:choice>{ID}{BY_NAME}</xs:choice>"


def test_a_choice_sends_the_alternative_that_is_given(sent):
    assert sent(CHOICE, {"Id": 1}) == "<Id>1</Id>"
    assert sent(CHOICE, {"name": "a", "kind": "name"}) == "<kind>name</kind><name>a</name>"


def test_a_choice_is_described(tool_of):
    assert "just one of: Id | kind, name" in tool_of(wsdl(shop_schema(CHOICE))).description


def test_a_repeated_group_keeps_its_items_together(sent):
    request = sequence(element("key"), element("value"), more='maxOccurs="unbounded"')
    found = sent(request, {"items": [{"key": "a", "value": "1"}, {"value": "2", "key": "b"}]})
    assert found == "<key>a</key><value>1</value><key>b</key><value>2</value>"


PETS = (
    f'<xs:group name="Named">{sequence(element("name"))}</xs:group>'
    + complex_type("Pet", '<xs:group ref="t:Named"/>')
    + extension("Dog", "t:Pet", sequence(element("breed"), element("friend", "t:Puppy", OPTIONAL)))
    + extension("Puppy", "t:Dog", sequence(element("weeks", "xs:int")))
)


def test_inherited_elements_come_first(sent):
    found = sent(sequence(element("p", "t:Puppy")), {"p": {"weeks": 3, "breed": "Jindo", "name": "Baekgu"}}, PETS)
    assert found == "<p><name>Baekgu</name><breed>Jindo</breed><weeks>3</weeks></p>"


def test_a_subtype_names_itself(sent):
    request = sequence(element("p", "t:Pet"))
    assert sent(request, {"p": {"name": "a"}}, PETS) == "<p><name>a</name></p>"
    found = sent(request, {"p": {"Puppy": {"breed": "b", "weeks": 3}, "name": "a"}}, PETS)
    assert found == '<p xsi:type="Puppy"><name>a</name><breed>b</breed><weeks>3</weeks></p>'


def test_two_subtypes_at_once_are_refused(tool_of, server):
    tool = tool_of(wsdl(shop_schema(sequence(element("p", "t:Pet")), types=PETS)))
    result = tool.call({"p": {"name": "a", "Dog": {"breed": "b"}, "Puppy": {"breed": "b", "weeks": 3}}})
    assert result.status == "error"
    assert server.seen == []


def test_a_restriction_keeps_only_what_it_allows(tool_of):
    types = complex_type(
        "Wide", sequence(ID, element("b", more=OPTIONAL)) + '<xs:attribute name="x"/><xs:attribute name="y"/>'
    )
    narrow = f'<xs:restriction base="t:Wide">{sequence(ID)}<xs:attribute name="y" use="prohibited"/></xs:restriction>'
    tool = tool_of(wsdl(shop_schema(f"<xs:complexContent>{narrow}</xs:complexContent>", types=types)))
    assert tool.schema["properties"].keys() == {"Id", "x"}


def test_a_substitute_stands_for_an_abstract_element(sent):
    types = element("Pay", more='abstract="true"') + '<xs:element name="Card" substitutionGroup="t:Pay"/>'
    assert sent(sequence('<xs:element ref="t:Pay"/>'), {"Card": "1"}, types) == "<Card>1</Card>"


def test_each_name_has_its_own_namespace(tool_of, server):
    attributes = '<xs:attribute name="q" form="qualified"/><xs:attribute name="u"/><xs:attribute ref="xml:lang"/>'
    other = schema(complex_type("Place", sequence(element("city")) + attributes), "urn:other")
    own = shop_schema(sequence(element("to", "o:Place"), element("tag", more='form="qualified"')), more="")
    tool_of(wsdl(own + other)).call({"to": {"city": "Seoul", "q": "1", "u": "2", "lang": "ko"}, "tag": "t"})
    operation = etree.fromstring(server.seen[-1].body)[0][0]
    assert [each.tag for each in operation.iter()] == ["{urn:shop}Op", "to", "{urn:other}city", "{urn:shop}tag"]
    assert operation[0].keys() == ["{urn:other}q", "u", "{http://www.w3.org/XML/1998/namespace}lang"]


def test_names_that_no_argument_may_have(sent):
    request = sequence(element("from"), element("confirm"), element("고객-명"), element("a.b"), element("a-b"))
    found = sent(request, {"from_": "1", "confirm_": "2", "gogaeg_myeong": "3", "a_b": "4", "a_b_2": "5"})
    assert found == "<from>1</from><confirm>2</confirm><고객-명>3</고객-명><a.b>4</a.b><a-b>5</a-b>"


def test_an_arguments_text_stays_text(tool_of, server):
    text = "</a><b x='1'/>&amp;<![CDATA[\"\r\n\t${HOME}{b}"
    inner = complex_type("T", sequence(element("a")) + '<xs:attribute name="b"/>')
    request = sequence(element("a"), element("t", "t:T")) + '<xs:attribute name="b"/>'
    tool_of(wsdl(shop_schema(request, types=inner))).call({"a": text, "b": text, "t": {"a": text, "b": text}})
    found = etree.fromstring(server.seen[-1].body).xpath("//*[local-name() = 'a']/text() | //@b")
    assert found == [text] * 4


def test_the_documents_text_is_no_placeholder(tool_of, server, monkeypatch):
    monkeypatch.setenv("SECRET", "leaked")
    request = sequence(element("a", more='fixed="${SECRET}"'))
    document = wsdl(shop_schema(request), action="urn:${SECRET}", address="http://shop.example/soap?k=${SECRET}")
    tool_of(document).call({})
    assert server.seen[-1].headers["soapaction"] == '"urn:${SECRET}"'
    assert "leaked" not in repr(server.seen[-1])


@pytest.mark.parametrize(
    ("version", "namespace", "content_type", "action"),
    [
        ("1.1", "http://schemas.xmlsoap.org/soap/envelope/", "text/xml; charset=utf-8", '"urn:shop/Op"'),
        (
            "1.2",
            "http://www.w3.org/2003/05/soap-envelope",
            'application/soap+xml; charset=utf-8; action="urn:shop/Op"',
            None,
        ),
    ],
)
def test_each_version_has_its_envelope_and_action(tool_of, server, version, namespace, content_type, action):
    tool_of(wsdl(version=version, address="http://shop.example/a/b.asmx?client=100")).call({"Id": 1})
    [seen] = server.seen
    assert seen.target == "/a/b.asmx?client=100"
    assert etree.fromstring(seen.body).tag == f"{{{namespace}}}Envelope"
    assert seen.headers["content-type"] == content_type
    assert seen.headers.get("soapaction") == action


def test_rpc_wraps_its_unqualified_parts(tool_of, server):
    parts = '<part name="b" type="xs:int"/><part name="a" type="t:T"/>'
    binding = '<soap:body use="literal" namespace="urn:calls"/>'
    document = wsdl(schema(complex_type("T", sequence(ID))), parts=parts, reply_parts="", binding=binding, style="rpc")
    tool_of(document).call({"a": {"Id": 1}, "b": 2})
    operation = etree.fromstring(server.seen[-1].body)[0][0]
    assert [each.tag for each in operation.iter()] == ["{urn:calls}Op", "b", "a", "{urn:shop}Id"]


@pytest.mark.parametrize("body_parts", ["", 'parts="body"'])
def test_a_part_goes_in_the_header_that_the_binding_declares(tool_of, server, body_parts):
    parts = '<part name="body" element="t:Op"/><part name="who" element="t:Branch"/>'
    binding = f'<soap:header message="t:In" part="who" use="literal"/><soap:body use="literal" {body_parts}/>'
    document = wsdl(shop_schema(sequence(ID), types=element("Branch")), parts=parts, binding=binding)
    tool_of(document).call({"Id": 1, "Branch": "Busan"})
    header, body = etree.fromstring(server.seen[-1].body)
    assert outline(header) == "<Branch>Busan</Branch>"
    assert outline(body) == "<Op><Id>1</Id></Op>"


@pytest.mark.parametrize(
    ("parts", "arguments", "expected"),
    [('<part name="body" element="t:Id"/>', {"Id": 1}, "<Id>1</Id>"), ("", {}, "")],
)
def test_a_body_with_no_wrapper(tool_of, server, parts, arguments, expected):
    tool_of(wsdl(shop_schema(types=ID), parts=parts)).call(arguments)
    assert outline(etree.fromstring(server.seen[-1].body)[0]) == expected


def test_a_type_that_holds_itself_is_cut_and_reported(sent, imported):
    types = complex_type("Node", sequence(ID, element("child", "t:Node", MANY)))
    found = sent(sequence(element("n", "t:Node")), {"n": {"Id": 1, "child": [{"Id": 2}]}}, types)
    assert found == "<n><Id>1</Id><child><Id>2</Id></child></n>"
    assert "inside itself (1): n.child.child.child" in imported(
        wsdl(shop_schema(sequence(element("n", "t:Node")), types=types))
    )


def ring(size, more):
    """Types of which each holds the next ten."""
    return "".join(
        complex_type(f"T{n}", sequence(ID, *(element(f"e{k}", f"t:T{(n + k) % size}", more) for k in range(1, 11))))
        for n in range(size)
    )


def test_a_vast_schema_gives_a_bounded_tool(imported, tmp_path):
    content = sequence(element("a", "t:T0"))
    report = imported(wsdl(shop_schema(content, content, ring(2000, OPTIONAL))))
    assert "left out, since the request would be too large" in report
    assert (tmp_path / "shop/op.toml").stat().st_size < 300_000


def test_an_endless_request_is_skipped(imported):
    assert "Shop.Op: " in imported(wsdl(shop_schema(sequence(element("a", "t:T0")), types=ring(2000, ""))), status=1)


def test_groups_that_double_at_each_level_are_not_spelt_out(imported):
    twice = [sequence(f'<xs:group ref="t:G{n + 1}"/>' * 2) for n in range(40)]
    groups = "".join(f'<xs:group name="G{n}">{each}</xs:group>' for n, each in enumerate(twice))
    groups += f'<xs:group name="G40">{sequence(ID)}</xs:group>'
    content = '<xs:group ref="t:G0"/>'
    assert "too large" in imported(wsdl(shop_schema(content, types=groups)), status=1)
    assert "Profiles in shop: 1" in imported(wsdl(shop_schema(reply=content, types=groups)))
