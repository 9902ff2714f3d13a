"""XML reaches the stages as plain data, whatever its prefixes, nulls and lists of one."""

from xml.etree.ElementTree import Element, tostring

import pytest
import xmltodict
from hypothesis import given
from hypothesis import strategies as st

from shaper import MemoryStore, Profile, shape
from shaper.decoding.xml import read_xml
from shaper.paths.path import compile_path
from tests.reading import NOW


def rows_of(body, rows, fields, **keys):
    result = shape(body, Profile(rows=rows, fields=fields, format="tsv", label=False, **keys))
    return [line.split("\t") for line in result.text.splitlines()[1 : result.shown + 1]]


def reply(envelope, own):
    order = f'<{own}Order {own}id="{{}}"><{own}Item>{{}}</{own}Item></{own}Order>'
    declared = " ".join(f'xmlns{":" + each[:-1] if each else ""}="urn:{each}"' for each in {envelope, own})
    orders = order.format(1, "bolt") + order.format(2, "nut")
    return f"<{envelope}Envelope {declared}><{envelope}Body>{orders}</{envelope}Body></{envelope}Envelope>"


@pytest.mark.parametrize(("envelope", "own"), [("soap:", ""), ("SOAP-ENV:", "ns2:"), ("s:", "tns:"), ("", "")])
@pytest.mark.parametrize(
    ("rows", "item"), [("Envelope.Body.Order", "Item"), ('"soap:Envelope"."soap:Body"."ns1:Order"', '"ns1:Item"')]
)
def test_a_path_works_whatever_the_prefixes(envelope, own, rows, item):
    assert rows_of(reply(envelope, own), rows, ['"@id"', item], sort=f"-{item}") == [["2", "nut"], ["1", "bolt"]]


def test_an_errors_path_works_whatever_the_prefixes():
    body = '<r xmlns:e="urn:e"><e:Why>The account is closed.</e:Why><e:Rc>7</e:Rc></r>'
    profile = Profile(rows="r.row", fields=["a"], error={"code": "r.Rc", "success": "0", "message": "r.Why"})
    assert "The account is closed." in shape(body, profile).text
    assert "The account is closed." in shape(body, profile, status=400).text


FEED = """<f xmlns:atom="urn:a" xmlns:media="urn:m">
<i><n>1</n><link>own</link><atom:link>other</atom:link><title>plain</title><media:x>m</media:x><atom:x>a</atom:x></i>
<i><n>2</n><atom:link>other</atom:link></i></f>"""


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("link", ["own", "-"]),
        ('"atom:link"', ["other", "other"]),
        ('"media:title"', ["-", "-"]),
        ("x", ["-", "-"]),
    ],
)
def test_a_name_is_never_given_another_elements_value(path, values):
    assert [row[1] for row in rows_of(FEED, "f.i", ["n", f"{path} || '-'"])] == values


@pytest.mark.parametrize(
    ("element", "value"),
    [
        ('<a xsi:nil="true"/>', None),
        ('<a i:nil="1" xmlns:i="urn:i" i:type="xsd:int"></a>', None),
        ('<a m:type="Edm.Int32" m:null="true"/>', None),
        ('<a nil="true"/>', None),
        ('<a xsi:nil="false"/>', {"@xsi:nil": "false"}),
        ('<a xsi:nil="true" reason="withheld"/>', {"@xsi:nil": "true", "@reason": "withheld"}),
        ('<a xsi:nil="true">5</a>', {"@xsi:nil": "true", "#text": "5"}),
    ],
)
def test_nil_is_null_where_nothing_is_lost(element, value):
    assert read_xml(f"<r>{element}</r>", None) == {"r": {"a": value}}


def test_a_filter_finds_the_nil_rows():
    body = '<r><o><n>1</n><paid xsi:nil="true"/></o><o><n>2</n><paid>true</paid></o><o><n>3</n></o></r>'
    assert rows_of(body, "r.o", ["n"], where="paid == null") == [["1"], ["3"]]


@pytest.mark.parametrize(
    "path", ["t[0].v", "t[-1].v", "t[*].v", "t[].v", "t[?v].v", "t[:1].v", "t | [0].v", "t | [*].v"]
)
def test_a_bare_item_is_a_list_of_one(path):
    assert compile_path(path).get({"t": {"v": "x"}}) == compile_path(path).get({"t": [{"v": "x"}]})
    assert compile_path(path).get({"t": {"v": "x"}}) in ("x", ["x"])


@pytest.mark.parametrize("path", ["[0]", "[*]", "[]", "[?v]", "[:1]", "@[0]"])
def test_a_row_is_not_a_list_of_itself(path):
    assert compile_path(path).get({"v": "x"}) is None


@pytest.mark.parametrize(
    "pair",
    [
        '<add key="{}" value="{}"/>',
        '<add name="{}" value="{}" type="string"/>',
        '<property name="{}">{}</property>',
        "<a:Pair><a:Key>{}</a:Key><a:Value>{}</a:Value></a:Pair>",
        "<p><SettingName>{}</SettingName><SettingValue>{}</SettingValue><Id>1</Id></p>",
        "<p><name>{}</name><stringValue>{}</stringValue></p>",
    ],
)
@pytest.mark.parametrize("profile", [None, Profile(rows="@", fields=["c"])])
def test_a_pairs_value_is_masked_by_its_label(pair, profile):
    text = shape(f"<c>{pair.format('Password', 'hunter2secret')}{pair.format('Host', 'db7')}</c>", profile).text
    assert "hunter2secret" not in text
    assert "db7" in text


TAGS = st.sampled_from(["a", "b", "c", "item", "id", "name", "value", "error", "code", "message", "status", "total"])
WORDS = st.sampled_from(["", "0", "007", "1.10", "true", "ok", "Expired.", "가 나", "<&>", "{}"])


def element(tag, attributes, content):
    made = Element(tag, attributes)
    if isinstance(content, str):
        made.text = content
    else:
        made.extend(content)
    return made


ATTRIBUTES = st.dictionaries(TAGS, WORDS, max_size=2)
ELEMENTS = st.recursive(
    st.builds(element, TAGS, ATTRIBUTES, WORDS),
    lambda inner: st.builds(element, TAGS, ATTRIBUTES, st.lists(inner, max_size=4)),
    max_leaves=25,
)
DOCUMENTS = st.builds(element, st.just("r"), ATTRIBUTES, st.lists(ELEMENTS, max_size=5)).map(
    lambda root: tostring(root, encoding="unicode")
)
PATHS = ["a", "id", "a.b", "a[0]", "item[].id", "b[?c].name", '"@code"', 'a."#text"', "*.id", "length(to_array(a))"]
WHITELISTS = st.builds(
    Profile,
    rows=st.sampled_from([None, "r", "r.item", "r.a[].item[]", "r.item[?id]", "r.*"]),
    fields=st.lists(st.sampled_from(PATHS), min_size=1, max_size=3, unique=True),
)


@given(body=DOCUMENTS)
def test_the_layout_is_xmltodicts(body):
    as_text = xmltodict.parse(body, postprocessor=lambda _, key, value: (key, "" if value is None else value))
    assert read_xml(body, None) == as_text


@given(body=DOCUMENTS, profile=st.none() | WHITELISTS, status=st.sampled_from([None, None, 500]))
def test_any_document_is_shaped_within_the_budget(body, profile, status):
    assert 0 < len(shape(body, profile, status=status, store=MemoryStore()).text.encode()) <= 16000


@given(body=DOCUMENTS, profile=WHITELISTS)
def test_pruning_changes_no_text(body, profile):
    whole = body.replace(">", "><!--Fault-->", 1) if "</r>" in body else body  # a possible fault is built whole
    assert shape(body, profile, now=NOW).text == shape(whole, profile, now=NOW).text


def test_entities_may_be_declared_if_none_is_used():
    body = "<!DOCTYPE html [<!ENTITY nbsp '&#160;'>]><r><id>1 &amp; {}</id></r>"
    assert "id: 1 & 2" in shape(body.format(2), Profile(rows="r", fields=["id"])).text
    assert "entities are disabled" in shape(body.format("&nbsp;"), Profile(rows="r", fields=["id"])).text
