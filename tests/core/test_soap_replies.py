"""What SOAP servers write around a value, and in place of an empty list."""

import pytest

from shaper import Profile, shape

ORDERS = "Envelope.Body.Found.Orders.Order[]"


def shaped(content, fields=("Id",), rows=ORDERS):
    found = f'<Found xmlns="urn:a">{content}</Found>'
    body = f'<e:Envelope xmlns:e="urn:e" xmlns:i="urn:i"><e:Body>{found}</e:Body></e:Envelope>'
    return shape(body, Profile(rows=rows, fields=fields, label=False, format="csv"))


@pytest.mark.parametrize("attributes", ["", 'xmlns=""', 'xmlns:b="urn:b" i:type="b:int"'])
@pytest.mark.parametrize("path", ["Id", 'Id."#text"'])
def test_a_value_is_its_text_whatever_is_declared_on_it(attributes, path):
    assert shaped(f"<Orders><Order><Id {attributes}>7</Id></Order></Orders>", {"id": path}).text == "id\n7"


def test_a_type_that_a_path_names_is_kept():
    result = shaped('<Orders><Order><Id i:type="int">7</Id></Order></Orders>', {"kind": 'Id."@i:type"'})
    assert result.text == "kind\nint"


def test_an_attribute_that_only_some_rows_have_hides_no_text():
    orders = '<Orders><Order><Sum unit="KRW">7</Sum></Order><Order><Sum>8</Sum></Order></Orders>'
    assert shaped(orders, {"sum": 'Sum."#text"'}).text == "sum\n7\n8"


@pytest.mark.parametrize("content", ["", "<Orders/>", '<Orders i:nil="true"/>', "<Status>OK</Status>"])
def test_each_way_to_write_no_rows(content):
    assert shaped(content).text.startswith("No results")


def test_a_record_with_only_a_namespace_is_none():
    assert shaped("", rows="Envelope.Body.Found").text.startswith("No results")


@pytest.mark.parametrize(
    "content",
    [
        "<Status>ERROR</Status><Message>No access</Message>",
        "<Status>OK</Status><Sales><Sale><Id>7</Id></Sale></Sales>",
        "<Status>OK</Status><Id>7</Id>",
    ],
)
def test_a_refusal_or_moved_rows_are_not_taken_for_none(content):
    assert shaped(content).status == "error"


@pytest.mark.parametrize(
    ("namespace", "is_shown"), [("urn:a", True), ("http://www.w3.org/2001/XMLSchema-instance", False)]
)
def test_only_the_schemas_type_is_notation(namespace, is_shown):
    order = f'<Order><Id>7</Id><Phone xmlns:p="{namespace}" p:type="mobile">010</Phone></Order>'
    assert ("mobile" in shaped(f"<Orders>{order}</Orders>", None).text) is is_shown
