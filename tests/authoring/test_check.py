from pathlib import Path

import pytest

ORDERS = {
    "asOf": "2027-01-01T08:00:00Z",
    "data": {
        "totalCount": 9,
        "next_cursor": "abc",
        "items": [
            {
                "id": "O-1",
                "owner": None,
                "tags": [],
                "closed": None,
                "reviewer": None,
                "amount": 300,
                "ordered": "2027-01-01",
                "due": "2027-01-05",
                "lines": [{"sku": "A", "price": 100}, {"sku": "B", "price": 200}],
                "note": {"type": "doc", "content": [{"type": "text", "text": "Ring twice"}]},
                "api_key": "hunter2-hunter2",
                "password": None,
                "has_password": True,
                "remark": "use ghp_" + "a1" * 18,
                "env": [{"name": "DB_PASSWORD", "value": "swordfish"}],
            },
            {"id": "O-2", "owner": {"login": "user1", "site": "a"}, "tags": [{"name": "rush"}], "amount": 0},
        ],
    },
}
ROWS = 'rows = "data.items"\n'
BASE = ROWS + 'fields = ["id"]\n'
EXPECTED = Path("profiles/samples/orders.json.txt")


@pytest.fixture
def check(shaper, write):
    def run(profile, *arguments, sample=ORDERS):
        write("profiles/orders.toml", profile)
        write("profiles/samples/orders.json", sample)
        return shaper("check", *arguments)

    return run


def field(spec):
    return f'{ROWS}[fields]\nid = "id"\nx = {spec}'


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (
            'rows = "data.itmes"\nfields = ["id"]',
            "rows: 'data.itmes' matches nothing in the samples; did you mean 'data.items'?",
        ),
        (BASE + 'total = "totalCount"', "did you mean 'data.totalCount'?"),
        (BASE + 'next = "data.nextCursor"', "did you mean 'data.next_cursor'?"),
        (BASE + 'next = "data.totalCount && data.items[-1].uuid"', "next: 'data.items[-1].uuid' matches nothing"),
        (BASE + 'timestamp = "as_of"', "did you mean 'asOf'?"),
        (BASE + 'where = "amout > 0"', "where: 'amout' matches nothing in the samples; did you mean 'amount'?"),
        (BASE + 'sort = "-amout"', "sort: 'amout' matches nothing"),
        (BASE + 'extra_fields = ["dew"]', "extra_fields.dew: 'dew' matches nothing"),
        (field('"owner.logn"'), "did you mean 'owner.login'?"),
        (field('"tags[].nme"'), "did you mean 'tags[].name'?"),
        (field('"tags.name"'), "did you mean 'tags[].name'?"),
        (field('"login"'), "did you mean 'owner.login'?"),
        (field('"owner.zzz"'), "owner has login, site"),
        (field('"length(lnes)"'), "did you mean 'lines'?"),
        (field('"nothing || nowhere"'), "'nothing' matches nothing"),
        (field('{ path = "lines", fields = ["sku", "prise"] }'), "fields.x.fields.prise: 'prise' matches nothing"),
        (field('{ path = "lines", fields = ["sku"], total = "count" }'), "fields.x.total: 'count' matches nothing"),
        (field('{ path = "amount", as = "money" }'), "fields.x.unit: 'currency' matches nothing"),
        (field('"owner"'), "'owner' is an object, which admits whatever the source puts in it; name its leaves: login"),
        (field('"lines"'), "name its leaves: sku, price"),
        (field('"reviewer || owner"'), "is an object"),
        (field('{ path = "owner", as = "text" }'), "is an object"),
        (field('"api_key"'), "fields.x: 'api_key' would show a credential"),
        (field('"password"'), "would show a credential"),
        (field('"remark"'), "would show a credential"),
        (field('"env[].value"'), "would show a credential"),
        (field('{ path = "env", fields = ["name", "value"] }'), "fields.x.fields.value: 'value' would show"),
        (BASE + 'extra_fields = ["api_key"]', "would show a credential"),
        (BASE + 'next = "access_token"', "next: 'access_token' would show a credential"),
        (BASE + 'empty = "No {query}."', "nothing fills {query}; if it is an argument, declare [params.query]"),
        (BASE + 'empty = "No {qeury}."\n[params.query]', "did you mean {query}?"),
        (BASE + 'more = "{shown} of {total}"', "nothing fills {total}; set total"),
        (BASE + 'label = "[{source} {shown}]"', "label: nothing fills {shown}"),
        (BASE + '[[require]]\npresent = "due"\nmessage = "No due date."', "No due date."),
        (BASE + '[[require]]\ndate = "dew"\nnot_before = "ordered"', "require 1: 'dew' matches nothing"),
        (BASE + 'done = "Saved."\n[[require]]\npresent = "due"', "shapes as a failure"),
    ],
)
def test_a_mistake_fails_and_is_explained(check, profile, message):
    status, out, _ = check(profile, "--update")
    assert status == 1
    assert message in out
    assert not any(secret in out for secret in ("hunter2", "ghp_", "swordfish"))
    assert not EXPECTED.exists()


@pytest.mark.parametrize(
    "profile",
    [
        "",
        BASE + 'next = "data.prev_cursor"',
        BASE + 'next = "data.more || data.totalCount > length(data.items)"',
        BASE + 'empty = "No {query} among {total}."\n[params.query]\nexample = "x"',
        BASE + '[[require]]\nsum = "lines[].price"\nequals = "amount"',
        'sort = "x"\nwhere = "x > 0"\n' + field('"amount"'),
        field('"closed"'),
        field('"reviewer.login"'),
        field('"has_password"'),
        field('"env[].name"'),
        field('"nickname || id"'),
        field("\"tags[?name == 'other'].name | [0]\""),
        field('"{who: owner.login, sum: amount}"'),
        field('{ path = "absent", optional = true }'),
        field('{ path = "note", as = "text" }'),
        field('{ path = "lines", as = "count" }'),
        field('{ path = "lines", fields = ["sku", "price"] }'),
        field('{ path = "amount", as = "money", unit = "USD" }'),
    ],
)
def test_a_sound_profile_passes(check, profile):
    status, out, _ = check(profile)
    assert status == 0, out
    assert out.splitlines()[-1] == "1 passed, 0 failed", out


def test_what_the_samples_cannot_show_is_noted(check):
    out = check(field('"reviewer.login"')).out
    assert "note: fields.x: 'reviewer.login' is untested, since 'reviewer' is empty in every sample" in out


def test_a_path_needs_only_one_sample(check, write):
    write("profiles/samples/orders.rush.json", {"data": {"items": [{"id": "O-3", "courier": "bike"}]}})
    write("profiles/samples/orders.empty.json", {"data": {"items": []}})
    assert check(field('"courier"')).status == 0


def test_a_profile_needs_a_sample_with_rows(shaper, write, check):
    write("profiles/orders.toml", BASE)
    status, out, _ = shaper("check")
    assert status == 1
    assert "no sample; save a response as" in out
    status, out, _ = check(BASE, sample={"data": {"items": []}})
    assert status == 1
    assert "no sample has a row" in out


@pytest.mark.parametrize("body", ['{"data": ', "", "<html><title>Sign in</title></html>", '{"error": "no access"}'])
def test_a_sample_that_fails_must_be_named_as_an_error(check, write, body):
    other = write("profiles/samples/orders.other.json", body)
    assert "orders.other.json: shapes as a failure" in check(BASE).out
    other.rename(other.with_name("orders.error.json"))
    assert check(BASE).status == 0


def test_an_error_case_must_fail(check, write):
    write("profiles/samples/orders.error.json", ORDERS)
    assert "is named as an error, but shapes as a success" in check(BASE).out


def test_expected_text_is_saved_compared_and_rewritten(check):
    assert "no expected text yet" in check(BASE).out
    assert check(BASE, "--update").status == 0
    assert EXPECTED.read_text(encoding="utf-8").startswith("[orders · 2027-01-02T09:30Z]\n| id |\n")
    assert check(BASE).out == "1 passed, 0 failed\n"

    changed = field('"amount"')
    status, out, _ = check(changed)
    assert status == 1
    assert "-| O-1 |" in out
    assert "+| O-1 | 300 |" in out
    assert check(changed, "--update").status == 0
    assert check(changed).status == 0


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
        lambda text: f"{text}\n\n".encode(),
    ],
)
def test_an_editor_s_way_of_saving_makes_no_difference(check, save):
    check(BASE, "--update")
    EXPECTED.write_bytes(save(EXPECTED.read_text(encoding="utf-8")))
    assert check(BASE).out == "1 passed, 0 failed\n"


def test_expected_text_in_another_charset_is_named(check):
    check(BASE, "--update")
    EXPECTED.write_bytes(EXPECTED.read_text(encoding="utf-8").encode("utf-16"))
    assert "not UTF-8" in check(BASE).out


def test_another_profile_s_sample_is_not_held_to_that_profile_s_text(check, shaper, write):
    check(BASE, "--update")
    saved = EXPECTED.read_bytes()
    assert shaper("check", write("mine.toml", field('"amount"')), EXPECTED.with_suffix(""), "--update").status == 0
    assert EXPECTED.read_bytes() == saved
    assert "| O-1 | 300 |" in EXPECTED.with_suffix(".mine.txt").read_text(encoding="utf-8")


def test_a_profile_that_does_not_load_does_not_hide_the_others(check, write):
    write("profiles/broken.toml", "max_row = 3")
    status, out, _ = check(field('"amout"'))
    assert status == 2
    assert "did you mean 'max_rows'?" in out
    assert "did you mean 'amount'?" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "no profiles in profiles"),
        (("github-isues",), "did you mean 'github-issues'?"),
        (("github-issues", "absent.json"), "absent.json"),
        (("github-issues", "."), "no responses"),
        ((".", "a.json"), "samples go with one profile"),
    ],
)
def test_wrong_usage(shaper, arguments, message):
    status, _, err = shaper("check", *arguments)
    assert status == 2
    assert message in err
