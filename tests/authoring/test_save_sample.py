"""`shaper call --save-sample`."""

from pathlib import Path

import pytest

TOKEN, PASSWORD = "made-up-token-1234", "hunter2&hunter2"


@pytest.fixture
def saved(shaper, serve, write, monkeypatch):
    """Calls a server that gives this answer, and returns the outcome."""
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)

    def call(answer, *arguments, keys="", request=""):
        url = serve(lambda _request: answer).url
        auth = 'auth = { type = "bearer", token = "${SHOP_TOKEN}" }'
        write("shop/parts.toml", f'{keys}\n{auth}\n[request]\nurl = "{url}"\n{request}')
        return shaper("call", "shop/parts.toml", "--save-sample", *arguments)

    return call


XML = '<?xml version="1.0" encoding="euc-kr"?><r><p><name>볼트</name><password>{}</password><via>{}</via></p></r>'


@pytest.mark.parametrize(
    ("body", "content_type", "suffix"),
    [
        ([{"name": "볼트", "password": PASSWORD, "via": TOKEN}], "application/json", "json"),
        (f'{{"name":"볼트","password":"{PASSWORD}"}}\n{{"via":"{TOKEN}"}}'.encode(), "application/x-ndjson", "ndjson"),
        (XML.format(PASSWORD.replace("&", "&amp;"), TOKEN).encode("euc-kr"), "text/xml", "xml"),
        (f"name,password,via\n볼트,{PASSWORD},{TOKEN}\n".encode("euc-kr"), "text/csv; charset=euc-kr", "csv"),
        (f"name\tpassword\n볼트\t{PASSWORD}\n".encode(), "text/tab-separated-values", "tsv"),
    ],
    ids=range(5),
)
def test_the_response_is_saved_masked_where_init_and_check_find_it(saved, shaper, body, content_type, suffix):
    sample = Path(f"shop/samples/parts.{suffix}")
    status, out, err = saved(
        (200, body, {"content-type": content_type}), keys='input = "ndjson"' * (suffix == "ndjson")
    )
    assert status == 0
    assert "볼트" in out
    assert f"Saved {sample}" in err
    assert "hunter2" not in sample.read_text()
    assert TOKEN not in sample.read_text()
    assert "볼트" in shaper("init", sample).out
    assert shaper("check", "shop/parts.toml").status == 0


def test_the_sample_has_what_the_whitelist_hides_with_its_numbers_exact(saved):
    saved(b'[{"id": 1, "price": 1.10, "serial": 12345678901234567890123}]', keys='fields = ["id"]')
    assert '"price": 1.10,\n    "serial": 12345678901234567890123' in Path("shop/samples/parts.json").read_text()


def test_a_profiles_charset_is_that_of_its_sample(saved, shaper):
    saved('[{"name": "볼트"}]'.encode("euc-kr"), keys='encoding = "euc-kr"\nfields = ["name"]')
    shaper("check", "shop/parts.toml", "--update")
    assert "볼트" in Path("shop/samples/parts.json.txt").read_text()


def test_a_response_that_the_profile_no_longer_fits_is_saved(saved):
    assert saved({"parts": [{"sku": "a"}]}, keys='rows = "items"\nfields = ["id"]').status == 1
    assert "sku" in Path("shop/samples/parts.json").read_text()


@pytest.mark.parametrize(
    ("answer", "keys", "cause"),
    [
        ((404, {"error": "No such part"}), {}, "the call failed"),
        ((200, b"All is well"), {}, "not JSON, XML or CSV"),
        ((204, b""), {}, "holds no data"),
        ({}, {"keys": "tool.writes = true", "request": 'method = "POST"'}, "no request was sent"),
    ],
)
def test_nothing_else_replaces_a_sample(saved, write, answer, keys, cause):
    sample = write("shop/samples/parts.json", "[]")
    status, _, err = saved(answer, **keys)
    assert status == 1
    assert cause in err
    assert [file.read_text() for file in sample.parent.iterdir()] == ["[]"]
