"""What a WSDL may refer to, what is not imported, and importing it again."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from shaper import Profile
from tests.authoring.wsdl.documents import ID, SOAP, complex_type, element, schema, sequence, shop_schema, wsdl

PLACE = schema(complex_type("Place", sequence(element("city"))), "urn:other")


def importing(location, more=""):
    types = f'<xs:import namespace="urn:other" schemaLocation="{location}"/>'
    return wsdl(shop_schema(sequence(ID, element("to", "o:Place", more)), types=types))


def params():
    return Profile.load("shop/op.toml").params


def test_schemas_in_the_folder_may_include_each_other(imported, write):
    write("api/types/a.xsd", schema('<xs:include schemaLocation="../b.xsd"/>', "urn:other"))
    shared = complex_type("Place", sequence(element("city", "Name"))) + complex_type("Name", sequence(element("ko")))
    write("api/b.xsd", schema(f'<xs:include schemaLocation="types/a.xsd"/>{shared}', None))
    imported(importing("types/a.xsd"))
    assert params()["to"].properties["city"].properties["ko"].name == "n2:ko"


@pytest.mark.parametrize("location", ["../place.xsd", "{folder}/place.xsd", "file://{folder}/place.xsd", "link.xsd"])
def test_a_schema_outside_the_folder_is_not_read(imported, write, tmp_path, location):
    write("place.xsd", PLACE)
    (tmp_path / "api").mkdir()
    (tmp_path / "api/link.xsd").symlink_to(tmp_path / "place.xsd")
    assert "outside the document's folder" in imported(importing(location.format(folder=tmp_path)), status=1)


def test_a_file_fetches_nothing(imported, serve):
    other = serve(lambda _request: PLACE.encode())
    report = imported(importing(f"{other.url}/place.xsd", 'minOccurs="0"'))
    assert "left out, since" in report
    assert params().keys() == {"Id"}
    assert other.seen == []


@pytest.mark.parametrize("location", ["?xsd=1", "/schemas/place.xsd", "{url}/a/service?xsd=1"])
def test_a_fetched_document_reads_its_own_origin(shaper, serve, location):
    own = serve(lambda seen: (importing(location.format(url=own.url)) if "wsdl" in seen.target else PLACE).encode())
    shaper("import", f"{own.url}/a/service?wsdl", "--out", "shop")
    assert params()["to"].properties.keys() == {"city"}


@pytest.mark.parametrize("location", ["{other}/place.xsd", "/moved", "file://{folder}/place.xsd"])
def test_a_fetched_document_reads_nothing_else(shaper, serve, write, tmp_path, location):
    write("place.xsd", PLACE)
    other = serve(lambda _request: PLACE.encode())
    document = importing(location.format(other=other.url, folder=tmp_path)).encode()
    own = serve(lambda seen: document if "wsdl" in seen.target else (302, b"", {"Location": f"{other.url}/place.xsd"}))
    assert "is not read" in shaper("import", f"{own.url}/service?wsdl", "--out", "shop").out
    assert other.seen == []


def test_a_wsdl_is_imported_from_the_folder_only(imported, write):
    whole = wsdl()
    service = re.search("<service.*</service>", whole, re.DOTALL)[0]
    write("api/parts.wsdl", whole.replace(service, ""))
    outer = (
        whole[: whole.index("<types>")] + '<import namespace="urn:shop" location="{}"/>' + f"{service}</definitions>"
    )
    assert "outside the document's folder" in imported(outer.format("../parts.wsdl"), status=2)
    assert "Profiles in shop: 1" in imported(outer.format("parts.wsdl"))


@pytest.mark.parametrize("entity", ['"text"', 'SYSTEM "secret.txt"', 'SYSTEM "{url}/secret"'])
def test_entities_are_refused(imported, write, serve, entity):
    other = serve(lambda _request: b"text")
    write("api/secret.txt", "text")
    doctype = f"<!DOCTYPE x [<!ENTITY e {entity.format(url=other.url)}>]>"
    document = wsdl().replace("?>", f"?>{doctype}").replace("Does", "&e;")
    assert "entities" in imported(document, status=2)
    write("api/place.xsd", doctype + PLACE)
    assert "entities" in imported(importing("place.xsd"), status=1)
    assert other.seen == []


def test_an_external_dtd_is_not_fetched(imported, serve):
    other = serve(lambda _request: b"")
    imported(wsdl().replace("?>", f'?><!DOCTYPE definitions SYSTEM "{other.url}/a.dtd">'))
    assert other.seen == []


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        (wsdl(style="rpc", binding='<soap:body use="encoded" namespace="urn:shop"/>'), "it is rpc/encoded"),
        (wsdl().replace("soap/http", "soap/smtp"), "its binding is not SOAP over HTTP"),
        (wsdl(parts='<part name="body" element="t:Gone"/>'), "no schema declares the element Gone"),
        (wsdl().replace('<input message="t:In"/>', '<input message="t:Gone"/>'), "its port type or its messages"),
        (wsdl(shop_schema(sequence(element("a b")))), "'a b' cannot be a name in XML"),
    ],
)
def test_what_is_not_imported_is_listed_with_the_reason(imported, document, reason):
    assert f"Shop.Op: {reason}" in imported(document, status=1)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('<description xmlns="http://www.w3.org/ns/wsdl"/>', "not WSDL 1.1"),
        (wsdl()[:-20], "Invalid XML"),
        (wsdl().replace('type="t:Shop"', 'type="t:Gone"'), "not a valid WSDL"),
        (re.sub("<binding.*</service>", "", wsdl(), flags=re.DOTALL), "binds no operation"),
    ],
)
def test_a_document_that_cannot_be_read(imported, document, message):
    assert message in imported(document, status=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "euc-kr"])
def test_a_korean_document_in_any_encoding(imported, encoding):
    document = wsdl().replace("Does the shop's one thing.", "주문을 찾습니다.").replace("\n", "\r\n")
    imported(document.replace("UTF-8", encoding.removesuffix("-sig")).encode(encoding))
    profile = Profile.load("shop/op.toml")
    assert profile.tool.description == "주문을 찾습니다."
    assert profile.language == "ko"


def test_of_several_bindings_the_first_without_a_policy_is_taken(imported):
    document = wsdl()
    binding = re.search("<binding.*</binding>", document, re.DOTALL)[0]
    newer = binding.replace('"ShopSoap"', f'"Newer" xmlns:soap="{SOAP["1.2"]}"')
    policy = '<PolicyReference xmlns="http://www.w3.org/ns/ws-policy" URI="#a"/><soap:binding '
    guarded = document.replace("<soap:binding ", policy)
    assert "has a policy" in imported(guarded)
    assert "Profiles in shop: 1" in imported(guarded.replace("<service", f"{newer}<service"))
    assert "Content-Type" in Profile.load("shop/op.toml").request.headers


def test_a_variable_stands_for_an_address_that_is_not_given(imported):
    assert "SHOP_URL: the service's address" in imported(wsdl(address="REPLACE_WITH_ACTUAL_URL"))
    assert Profile.load("shop/op.toml").request.address == "${SHOP_URL}"


def test_an_operation_writes_until_it_is_named_as_a_read(imported):
    assert "--read NAME" in imported(wsdl())
    assert Profile.load("shop/op.toml").writes
    imported(wsdl(), "--read", "O*")
    assert "--read NAME" not in imported(wsdl())
    assert not Profile.load("shop/op.toml").writes


def test_check_names_what_has_changed(imported):
    imported(wsdl(shop_schema(sequence(ID), sequence(ID, element("Old")))))
    newer = wsdl(shop_schema(sequence(ID, element("Since", "xs:date")), sequence(ID, element("New"))))
    report = imported(newer, "--check", status=1)
    assert "body Since is added (required date)" in report
    assert "reply New is added" in report
    assert "reply Old is removed" in report
    imported(newer)
    assert Profile.load("shop/op.toml").fields.keys() == {"id", "new"}
    imported(newer, "--check")


def test_a_new_order_is_a_change(imported):
    def holding(*parts):
        return wsdl(shop_schema(sequence(element("a", "t:T")), types=complex_type("T", sequence(*parts))))

    imported(holding(ID, element("b")))
    assert "the order of its elements has changed" in imported(holding(element("b"), ID))
    assert list(params()["a"].properties) == ["b", "Id"]


def test_only_brings_back_a_deleted_profile(imported):
    imported(wsdl())
    Path("shop/op.toml").unlink()
    imported(wsdl(), status=1)
    imported(wsdl(), "--only", "Op")
    assert Path("shop/op.toml").exists()


def test_init_points_to_import(shaper, write):
    assert "shaper import" in shaper("init", write("shop.wsdl", wsdl())).err


def test_only_the_import_needs_zeep(imported):
    imported(wsdl())
    program = "import sys; sys.modules.update(zeep=None, lxml=None); from shaper.cli import main; sys.exit(main())"

    def run(*arguments):
        return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)

    assert "soap extra: pip install zeep" in run("import", "api/shop.wsdl", "--out", "shop").stderr
    assert "<n1:Id>1</n1:Id>" in run("call", "shop/op.toml", "Id=1").stdout
