"""A shared base, in the folder that it serves."""

import pytest

from shaper import ProfileError
from shaper.calls.toolbox import Toolbox
from shaper.profile.folder import load_folder

DESCRIBED = 'tool.description = "Lists open purchase orders with vendor and amount."\nfields = ["id"]\n'
BASES = {
    "no url": '[request]\nbase_url = "${ERP_URL}"\n[auth]\ntype = "bearer"\ntoken = "${ERP_TOKEN}"',
    "a url": '[request]\nurl = "${ERP_URL}"\nheaders = { X-Key = "${ERP_KEY}" }',
    "no request": '[auth]\ntype = "bearer"\ntoken = "${ERP_TOKEN}"',
}


@pytest.mark.parametrize("name", ["_base", "erp"])
@pytest.mark.parametrize("base", BASES.values(), ids=BASES)
def test_a_base_is_no_tool(shaper, write, name, base):
    folder = write(f"profiles/{name}.toml", base).parent
    write("profiles/orders.toml", f'extends = "{name}"\n{DESCRIBED}request.url = "${{ERP_URL}}/orders"')
    write("profiles/samples/orders.json", [{"id": 1}])
    assert [profile.name for profile in load_folder(folder)] == ["orders"]
    assert Toolbox(folder).has_profile("orders")
    assert not Toolbox(folder).has_profile(name)
    assert shaper("check").out.endswith("1 passed, 0 failed\n")
    assert "(a base)" in shaper("profiles").out


def test_a_tool_that_is_extended_is_still_a_tool(shaper, write):
    folder = write("erp/orders.toml", f'{DESCRIBED}request.url = "http://x.test"').parent
    write("erp/late.toml", 'extends = "orders"')
    write("erp/hooked.toml", "max_rows = 5"), write("erp/more.toml", 'extends = "hooked"')
    assert [profile.name for profile in load_folder(folder)] == ["hooked", "late", "more", "orders"]


def test_a_mistake_in_a_base_is_reported(shaper, write):
    folder = write("erp/_base.toml", "[request]\ntimeot = 3").parent
    write("erp/orders.toml", 'extends = "_base"\nrequest.url = "http://x.test"')
    with pytest.raises(ProfileError, match="did you mean 'timeout'"):
        load_folder(folder)


def test_check_finds_a_default_that_does_not_fit_and_a_parameter_that_is_not_sent(shaper, write):
    write("a.toml", 'request.url = "http://x.test"\nparams.n = { type = "integer", maximum = 5, default = 9 }')
    out = shaper("check", "a.toml").out
    assert "params.n.default: does not fit: n takes integer <= 5" in out
    assert "note: params.n: is never sent" in out


@pytest.mark.parametrize("text", ['fields = ["id"', 'fields = ["id"]\nmax_row = 1'])
def test_a_broken_profile_is_not_taken_for_a_base_by_its_name(shaper, write, text):
    with pytest.raises(ProfileError, match="_private"):
        load_folder(write("erp/_private.toml", text).parent)


@pytest.mark.parametrize(
    ("text", "said"),
    [("```toml\nrows = 'a'", "Markdown fence"), ("rows =\xa0'a'", "no-break space"), ("rows = “a”", "quotation mark")],
)
def test_a_pasted_character_is_named(shaper, write, text, said):
    assert said in shaper("check", write("a.toml", text)).err
