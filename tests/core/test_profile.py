import pickle

import pytest

from shaper import Profile, ProfileError, shape


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"max_row": 5}, "unknown key 'max_row'; did you mean 'max_rows'?"),
        ({"format": "markdwn"}, "format: unknown format 'markdwn'; did you mean 'markdown'?"),
        ({"fields": {"a": {"as": "dat"}}}, "fields.a.as: 'dat' is not valid; did you mean 'date'?"),
        ({"fields": {"a": {"pth": "x"}}}, "fields.a: unknown key 'pth'; did you mean 'path'?"),
        ({"fields": ["Order ID"]}, "put a key with spaces or signs in double quotes"),
        ({"fields": {"a": "'품번'"}}, "fields.a.path: '품번' is a literal"),
        ({"fields": []}, "fields: "),
        ({"rows": "lenght(a)"}, "did you mean 'length'?"),
        ({"where": "a" + " && a" * 2000}, "where: a path may have at most"),
        ({"timezone": "Asia/Seol"}, "did you mean 'Asia/Seoul'?"),
        ({"encoding": "euc-kt"}, "did you mean 'euc-kr'?"),
        ({"max_rows": 0}, "max_rows: "),
        ({"max_bytes": 30}, "max_bytes: the label and notices alone take"),
        ({"max_tokens": 5}, "max_tokens: the label and notices alone take"),
        ({"empty": "oops {"}, "empty: a stray '{'"),
        ({"format": "sentence"}, "template: "),
        ({"format": "sentence", "fields": ["name"], "template": "{nam}"}, "did you mean 'name'?"),
        ({"fields": ["a"], "summary": "min(salary)"}, "summary: 'salary' is not among the fields"),
        ({"require": [{"sum": "a"}]}, "require.0: a rule is one of"),
        ({"request": {"url": "https://x.test", "method": "POST"}}, "tool.writes: say true or false"),
        ({"request": {"url": "https://{host}/a"}, "params": {"host": {}}}, "cannot be part of the url's host"),
        ({"request": {"url": "${BASE}{tail}"}, "params": {"tail": {}}}, "cannot be part of the url's host"),
        (
            {"request": {"url": "https://x.test/{iem}"}, "params": {"item": {}}},
            "nothing fills {iem}; did you mean 'item'?",
        ),
        ({"request": {"url": "https://x.test"}, "paging": {"style": "cursor", "param": "c"}}, "needs next"),
    ],
)
def test_a_mistake_names_the_key_and_the_nearest_spelling(keys, message):
    with pytest.raises(ProfileError) as raised:
        Profile(**keys)
    assert message in str(raised.value)


def test_a_mistake_in_a_file_names_the_file(tmp_path):
    for content in (b"rowz = 'a'", b"rows = ", "source = '재고'".encode("cp949"), b"extends = 'bad'"):
        (tmp_path / "bad.toml").write_bytes(content)
        with pytest.raises(ProfileError, match=r"bad\.toml: "):
            Profile.load(tmp_path / "bad.toml")


def test_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "stock.toml").write_bytes('\ufeffformat = "TSV"\r\n[fields]\r\n"품번" = "CD"\r\n'.encode())
    assert Profile.load(tmp_path / "stock.toml") == Profile(name="stock", format="tsv", fields={"품번": "CD"})


def test_names_resolve_in_order_and_can_extend_what_they_shadow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundled = Profile.load("erp-stock")
    for folder in ("profiles", "mine"):
        (tmp_path / folder).mkdir()
    (tmp_path / "profiles/erp-stock.toml").write_text('extends = "erp-stock"\nmax_rows = 3\n[fields]\nx = "X"')
    assert Profile.load("erp-stock").max_rows == 3
    assert list(Profile.load("erp-stock").fields) == [*bundled.fields, "x"]
    (tmp_path / "mine/erp-stock.toml").write_text('extends = "erp-stock"\nmax_rows = 4\n[fields]\nx = false')
    monkeypatch.setenv("SHAPER_PROFILES", str(tmp_path / "mine"))
    assert Profile.load("erp-stock").max_rows == 4
    assert Profile.load("erp-stock").fields == bundled.fields
    with pytest.raises(ProfileError, match="did you mean 'erp-stock'"):
        shape([], "erp-stok")


def test_a_used_profile_can_be_copied_and_pickled():
    profile = Profile(rows="@", fields={"a": {"as": "date"}})
    rows = [{"a": 1}, {"a": 2}]
    assert shape(rows, profile).shown == 2
    assert shape(rows, profile.replace(max_rows=1)).shown == 1
    assert pickle.loads(pickle.dumps(profile)) == profile
