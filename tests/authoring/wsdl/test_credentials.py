"""A request's credentials come from the environment, and its other passwords and tokens are its data."""

import re

import pytest
from lxml import etree

from shaper import Profile
from shaper.api.tool import ApiTool
from tests.authoring.wsdl.documents import ID, complex_type, element, extension, schema, sequence, shop_schema, wsdl
from tests.authoring.wsdl.test_requests import MANY, OPTIONAL, outline

VALUES = {"USERNAME": "kim", "PASSWORD": "p<&>ss-w0rd", "API_KEY": "k-20270104", "TOKEN": "t-20270104"}
USER = element("UserName") + element("Password")
SENT = "<UserName>kim</UserName><Password>p&lt;&amp;&gt;ss-w0rd</Password>"
PAIR = complex_type("Pair", sequence(USER))


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    for name, value in VALUES.items():
        monkeypatch.setenv(f"SHOP_{name}", value)


def with_header(content, types=""):
    parts = '<part name="body" element="t:Op"/><part name="who" element="t:Who"/>'
    binding = '<soap:header message="t:In" part="who" use="literal"/><soap:body use="literal"/>'
    types += element("Who", "t:W") + complex_type("W", content)
    return wsdl(shop_schema(sequence(ID), types=types), parts=parts, binding=binding)


def service(**requests):
    """A document with an operation of each name."""
    elements = (element(name, f"t:{name}") + complex_type(name, sequence(parts)) for name, parts in requests.items())
    document = wsdl(schema(PAIR + "".join(elements)), reply_parts="")

    def for_each(part):
        return "".join(re.sub(r"\b(?:Op|In)\b", name, part[0]) for name in requests)

    return re.sub(r'<message name="In">.*?</message>|<operation name.*?</operation>', for_each, document, flags=re.S)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (sequence(USER), SENT),
        (sequence(element("UserName", more=OPTIONAL), element("Password", more=OPTIONAL)), SENT),
        (sequence(element("Key")), "<Key>k-20270104</Key>"),
        (sequence(element("Token"), element("Password", more=OPTIONAL)), "<Token>t-20270104</Token>"),
        (f"<xs:choice>{sequence(USER)}{element('Token')}</xs:choice>", SENT),
        (sequence(element("Inner", "t:Pair")), f"<Inner>{SENT}</Inner>"),
    ],
)
def test_a_header_is_filled_from_the_environment(tool_of, server, content, expected):
    tool = tool_of(with_header(content, PAIR))
    tool.call({"Id": 1})
    assert tool.schema["properties"].keys() == {"Id"}
    assert outline(etree.fromstring(server.seen[-1].body)[0]) == f"<Who>{expected}</Who>"


def test_what_stands_beside_a_credential_is_still_an_argument(tool_of, server):
    text = (
        '<xs:simpleContent><xs:extension base="xs:string"><xs:attribute name="Kind"/></xs:extension></xs:simpleContent>'
    )
    content = (
        sequence(element("Branch"), element("Password", "t:Text")) + '<xs:attribute name="apiKey" use="required"/>'
    )
    tool_of(with_header(content, complex_type("Text", text))).call({"Id": 1, "Branch": "Busan", "Kind": "plain"})
    password = '<Password Kind="plain">p&lt;&amp;&gt;ss-w0rd</Password>'
    expected = f'<Who apiKey="k-20270104"><Branch>Busan</Branch>{password}</Who>'
    assert outline(etree.fromstring(server.seen[-1].body)[0]) == expected


def test_a_credential_of_a_subtype(tool_of, server):
    types = complex_type("Base", sequence(), 'abstract="true"') + extension("Basic", "t:Base", sequence(USER))
    tool_of(with_header(sequence(element("Auth", "t:Base")), types)).call({"Id": 1})
    assert outline(etree.fromstring(server.seen[-1].body)[0]) == f'<Who><Auth xsi:type="Basic">{SENT}</Auth></Who>'


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ({"GetOrder": USER + ID, "GetStock": USER, "Ping": ""}, {"get_order": ["Id"], "get_stock": []}),
        ({"GetOrder": element("LicenseKey") + element("UserId")}, {"get_order": ["UserId"]}),
        ({"Login": USER, "CreateUser": USER, "GetOrder": ID}, {"login": [], "create_user": ["UserName", "Password"]}),
        ({"GetOrder": USER, "Register": USER}, {"get_order": [], "register": ["UserName", "Password"]}),
        (
            {"GetOrder": element("Auth", "t:Pair"), "AddUser": element("User", "t:Pair") + element("Auth", "t:Pair")},
            {"get_order": [], "add_user": ["User"]},
        ),
        ({"Unzip": element("Password"), "GetOrder": ID, "GetStock": ID}, {"unzip": ["Password"]}),
        ({"GetPresets": element("ProfileToken") + element("Key")}, {"get_presets": ["ProfileToken", "Key"]}),
        ({"Pay": element("CVV") + element("CardPassword")}, {"pay": ["CVV", "CardPassword"]}),
        ({"Load": element("Login", "t:Pair", MANY)}, {"load": ["Login"]}),
    ],
)
def test_in_a_body_only_the_callers_own_are_taken(imported, requests, expected):
    imported(service(**requests))
    assert {name: list(Profile.load(f"shop/{name}.toml").params) for name in expected} == expected


def test_the_report_names_the_variables_and_what_is_left_out(imported):
    report = imported(service(Track=element("ParentCredential", "t:Pair", OPTIONAL) + element("Credential", "t:Pair")))
    assert "SHOP_PASSWORD: Password, in the request's body" in report
    assert "another credential is sent (1): ParentCredential" in report


def test_no_text_shows_a_credential(imported, server):
    imported(wsdl(shop_schema(sequence(element("ApiKey"), ID))).replace("http://shop.example", server.url))
    server.reply = "<e:Fault><faultcode>e:Client</faultcode><faultstring>No k-20270104 here</faultstring></e:Fault>"
    tool = ApiTool("shop/op.toml")
    preview = tool.call({"Id": 1}).text
    fault = tool.call({"Id": 1, "confirm": re.search(r'confirm="([^"]+)"', preview)[1]}).text
    assert b"k-20270104" in server.seen[-1].body
    assert "here" in fault
    assert "k-20270104" not in preview + fault
