"""The rows and the whitelist that a reply's schema gives."""

import pytest

from shaper import Profile
from tests.authoring.wsdl.documents import ID, complex_type, element, extension, sequence, shop_schema, wsdl

OPTIONAL, MANY = 'minOccurs="0"', 'minOccurs="0" maxOccurs="unbounded"'
ORDERS = element("Order", "t:Order", MANY)
TYPES = complex_type("Order", sequence(ID, element("Note", more=OPTIONAL))) + complex_type("Orders", sequence(ORDERS))
WRAPPED = sequence(element("Result", "t:Orders", 'minOccurs="0" nillable="true"'))
ONE = "| id |\n| --- |\n| 1 |"


@pytest.fixture
def read(tool_of, server):
    """What a model reads where the operation's reply has this schema and this content."""

    def call(reply, content, types=TYPES, options=("--read", "op")):
        server.reply = content if "OpResponse" in content or "Fault" in content else response(content)
        return tool_of(wsdl(shop_schema(reply=reply, types=types)), *options).call({}).text

    return call


def response(content):
    return f'<OpResponse xmlns="urn:shop">{content}</OpResponse>'


@pytest.mark.parametrize(
    "content",
    [
        "<Result><Order><Id>1</Id></Order></Result>",
        '<a:OpResponse xmlns:a="urn:shop"><a:Result><a:Order><a:Id>1</a:Id></a:Order></a:Result></a:OpResponse>',
        '<Result><Order><Id xmlns="urn:shop" xmlns:x="urn:x" i:type="x:int">1</Id><Secret>s</Secret></Order></Result>',
    ],
)
def test_one_row_whatever_its_prefixes(read, content):
    assert read(WRAPPED, content) == ONE


@pytest.mark.parametrize("content", ["", "<Result/>", '<Result i:nil="true"/>'])
def test_no_rows(read, content):
    assert read(WRAPPED, content).startswith("No results")


@pytest.mark.parametrize("options", [(), ("--read", "op")])
@pytest.mark.parametrize("reply", ["", WRAPPED])
def test_a_fault_under_a_200(read, reply, options):
    fault = "<e:Fault><faultcode>e:Client</faultcode><faultstring>No such branch</faultstring></e:Fault>"
    text = read(reply, fault, options=options)
    assert text.startswith("Failed")
    assert "No such branch" in text


def test_a_list_beside_a_status(read):
    reply = sequence(element("Status"), element("Message", more=OPTIONAL), ORDERS)
    assert ONE in read(reply, "<Status>OK</Status><Order><Id>1</Id></Order>")
    assert read(reply, "<Status>OK</Status>").startswith("No results")
    refusal = read(reply, "<Status>ERROR</Status><Message>The branch is closed</Message>")
    assert refusal.startswith("Failed")
    assert "The branch is closed" in refusal


def test_a_list_beside_its_total(read):
    reply = sequence(element("TotalCount", "xs:int"), ORDERS)
    assert "1 of 30" in read(reply, "<TotalCount>30</TotalCount><Order><Id>1</Id></Order>")
    assert read(reply, "<TotalCount>0</TotalCount>").startswith("No results")


def test_a_record_keeps_what_is_beside_its_list(read):
    reply = sequence(element("Customer"), ORDERS)
    text = read(reply, "<Customer>Kim</Customer><Order><Id>1</Id><Note>a</Note></Order>")
    assert text == "customer: Kim\norder:\n| id | note |\n| --- | --- |\n| 1 | a |"


def test_a_list_of_texts(read):
    assert (
        read(sequence(element("Name", more=MANY)), "<Name>a</Name><Name>b</Name>") == "| name |\n| --- |\n| a |\n| b |"
    )


def test_attributes_and_text(read):
    money = '<xs:extension base="xs:decimal"><xs:attribute name="unit"/></xs:extension>'
    types = complex_type("Money", f"<xs:simpleContent>{money}</xs:simpleContent>")
    text = read(sequence(element("Sum", "t:Money", MANY)), '<Sum unit="KRW">5</Sum><Sum>6</Sum>', types)
    assert text.splitlines() == ["| sum | unit |", "| --- | --- |", "| 5 | KRW |", "| 6 |  |"]


def test_what_a_subtype_adds_is_shown(read):
    types = TYPES + extension("Rush", "t:Order", sequence(element("By")))
    text = read(sequence(ORDERS), '<Order i:type="Rush"><Id>1</Id><By>noon</By></Order>', types)
    assert text.splitlines()[-1] == "| 1 | Rush | noon |"


@pytest.mark.parametrize(
    "reply",
    [
        sequence("<xs:any/>"),
        sequence(ID, element("Extra", "xs:anyType")),
        sequence(ID, element("Extra", "t:Undeclared")),
        sequence(*(element(f"F{n}", more=OPTIONAL) for n in range(50)), element("Extra")),
    ],
)
def test_no_whitelist_where_it_could_not_show_everything(read, reply):
    assert "there" in read(reply, "<Extra><Deep>there</Deep></Extra>")
    assert Profile.load("shop/op.toml").fields is None


@pytest.mark.parametrize(
    ("reply", "content"),
    [
        (sequence(ID, element("Password")), "<Id>1</Id><Password>hunter2secret</Password>"),
        (sequence(element("Password", more=MANY)), "<Password>hunter2secret</Password>"),
    ],
)
def test_a_credential_in_the_schema_is_masked(read, reply, content):
    text = read(reply, content)
    assert "***" in text
    assert "hunter2secret" not in text


@pytest.mark.parametrize(("result", "is_done"), [("OK", True), ("17", True), ("ERROR: locked", False), ("HELD", False)])
def test_a_write_that_answers_in_words_is_done_only_if_they_say_so(read, result, is_done):
    text = read(sequence(element("OpResult")), f"<OpResult>{result}</OpResult>", options=())
    assert text.startswith("Done") == is_done
    assert result in text


def test_lists_in_lists_are_all_shown(read):
    types = TYPES + complex_type("Day", sequence(element("Date"), ORDERS))
    content = "<Branch>a</Branch><Day><Date>b</Date><Order><Id>71</Id></Order><Order><Id>72</Id></Order></Day>"
    assert "72" in read(sequence(element("Branch"), element("Day", "t:Day", MANY)), content, types)


def test_a_write_that_answers_false_is_not_done(read):
    text = read(sequence(element("OpResult", "xs:boolean")), "<OpResult>false</OpResult>", options=())
    assert "Done" not in text
    assert "op_result: false" in text
