import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaper import Profile, shape
from shaper.authoring.check.profiles import check_profile
from shaper.authoring.init import draft_profile
from shaper.authoring.samples import Sample, UnusableSample, response_files
from shaper.authoring.whitelist import conversion_for, readable_names
from shaper.profile.files import BUNDLED
from shaper.profile.plan import Plan
from shaper.values.plain import dump_json

TOKEN = "ghp_" + "a1" * 18


def checked_draft(folder, *samples):
    """The draft's text, once it has loaded and passed the check."""
    file = folder / "draft.toml"
    file.write_text(text := draft_profile(list(map(Sample.read, samples))), encoding="utf-8")
    findings = check_profile(Profile.load(file), file, samples)
    assert [str(finding) for finding in findings if finding.level != "note"] == [], text
    return text


@pytest.fixture
def draft(tmp_path, write):
    def run(*bodies, suffix="json"):
        return checked_draft(tmp_path, *(tmp_path / write(f"s{i}.{suffix}", body) for i, body in enumerate(bodies)))

    return run


def paths(text):
    return {name: field.path for name, field in Profile(**tomllib.loads(text)).fields.items()}


def test_the_draft_of_the_erp_sample(shaper, write):
    sample = BUNDLED / "samples" / "erp-stock.json"
    status, text, _ = shaper("init", sample)
    keys = tomllib.loads(text)
    assert status == 0
    assert keys["rows"] == "data.items"
    assert keys["total"] == "data.totalCount"
    assert keys["fields"]["item_name"] == "ITEM_NM"
    assert keys["fields"]["due_date"] == {"path": "DUE_DT", "as": "date"}
    assert re.search(r'^# detail_url = "DETAIL_URL" +# +\d+  https://erp\.example\.com/', text, re.MULTILINE)
    assert str(shape(sample.read_bytes(), Profile(**keys)).savings).split()[0] in text.splitlines()[1]
    assert shaper("check", write("draft.toml", text), sample).status == 0

    everything = re.sub(r"^# (?=.* +# +\d+  )", "", text, flags=re.MULTILINE)
    assert len(paths(everything)) == 34


def test_every_real_body(corpus, manifest, tmp_path):
    for name, about in manifest.items():
        keys = tomllib.loads(checked_draft(tmp_path, corpus / name))
        assert keys["fields"], name
        assert Sample.read(corpus / name).shape(Plan(Profile(**keys))).result.received == about["n_rows"], name


def test_every_bundled_sample(tmp_path):
    samples = [file for file in response_files([BUNDLED / "samples"]) if ".error" not in file.name]
    assert all("source" in tomllib.loads(checked_draft(tmp_path, file)) for file in samples)


def test_samples_are_merged(draft):
    last = {"items": [{"id": n, "name": f"n{n}"} for n in range(30)]}
    first = {"items": [{"id": 31, "name": "a", "status": "open"}, {"id": 32, "name": "b", "status": "shut"}]}
    keys = tomllib.loads(draft({"items": []}, last, first | {"total": 32, "next_cursor": "abc"}))
    assert keys["rows"] == "items"
    assert keys["total"] == "total"
    assert keys["next"] == "next_cursor"
    assert keys["fields"] == {"id": "id", "name": "name", "status": {"path": "status", "optional": True}}


@pytest.mark.parametrize(
    ("suffix", "body", "kind"),
    [
        ("csv", "sku,품명\nA1,볼트\nA2,너트\n", "csv"),
        ("xml", "<r><item><sku>A1</sku><품명>볼트</품명></item><item><sku>A2</sku><품명>너트</품명></item></r>", "xml"),
        ("ndjson", '{"sku": "A1", "품명": "볼트"}\n{"sku": "A2", "품명": "너트"}\n', None),
        ("json", {"d": '[{"sku": "A1", "품명": "볼트"}, {"sku": "A2", "품명": "너트"}]'}, None),
        ("json", {"columns": ["sku", "품명"], "rows": [["A1", "볼트"], ["A2", "너트"]]}, None),
    ],
)
def test_other_inputs(draft, suffix, body, kind):
    keys = tomllib.loads(draft(body, suffix=suffix))
    assert keys.get("input") == kind
    assert keys["fields"] == {"sku": "sku", "품명": "품명"}
    assert "| A2 | 너트 |" in shape(body, Profile(**keys)).text


def test_a_legacy_charset_is_given_and_kept(shaper, write):
    sample = write("stock.csv", "품번,품명\nA1,볼트\nA2,너트\n".encode("cp949"))
    assert shaper("init", sample).status == 1
    keys = tomllib.loads(shaper("init", sample, "--encoding", "euc-kr").out)
    assert keys["encoding"] == "euc-kr"
    assert list(keys["fields"]) == ["품번", "품명"]


def test_no_secret_reaches_the_draft(draft):
    rows = [
        {
            "id": n,
            "password": "correct-horse",
            "hint": "it is correct-horse",
            "description": f"{'x' * 30} {TOKEN}",
            "self_url": "https://user1:opensesame@example.com/a?api_key=k3y-k3y",
            "auth": {"user": "user1", "pin": 987654},
            "env": [{"name": "DB_PASSWORD", "value": "swordfish"}],
            "grants": {TOKEN: "read", "correct-horse": "write"},
            "blob": "9f86d081884c7d659a2feaa0c55ad015",
        }
        for n in range(3)
    ]
    text = draft({"access_token": "tok-tok-tok", "items": rows})
    secrets = ["correct-horse", "ghp_", "opensesame", "k3y", "987654", "swordfish", "tok-tok", "884c7d659a"]
    assert [secret for secret in secrets if secret in text] == []
    assert "Fields that hold credentials, not listed" in text
    assert "ghp_" not in draft({TOKEN: {"items": [{"id": n, "name": "a"} for n in range(20)]}})


def test_sample_text_stays_inside_its_comment(draft):
    hostile = "a\"'\\\nmax_rows = 1\r\n[request]\u2028\x00\x7f"
    text = draft([{"id": n, "name": hostile, hostile: n, f"{hostile}_url": hostile} for n in range(2)])
    assert tomllib.loads(text).keys() <= {"source", "rows", "fold", "fields"}
    assert text.splitlines() == text.rstrip("\n").split("\n")


KEYS = st.sampled_from(["id", "name", "items", "token", "value", "a b", "품번", "", "0", "true", "created", "#text"])
SCALARS = st.none() | st.booleans() | st.integers(0, 2 * 10**9) | st.text(max_size=6) | st.just(TOKEN)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12)


@settings(max_examples=120)
@given(data=st.lists(st.dictionaries(KEYS, VALUES), max_size=3) | st.dictionaries(KEYS, VALUES) | st.lists(VALUES))
def test_any_draft_loads_and_passes_the_check(tmp_path_factory, data):
    sample = tmp_path_factory.getbasetemp() / "any.json"
    sample.write_text(dump_json(data), encoding="utf-8")
    if shape(sample.read_bytes()).status == "error":
        with pytest.raises(UnusableSample):
            checked_draft(sample.parent, sample)
    else:
        assert TOKEN not in checked_draft(sample.parent, sample)


@pytest.mark.parametrize(
    ("key", "values", "conversion"),
    [
        ("created", [1712345678, None], "datetime"),
        ("updatedAt", [1712345678000], "datetime"),
        ("modifiedTime", ["20260105174136"], "datetime"),
        ("DUE_DT", ["20270105", ""], "date"),
        ("등록일", [20270105], "date"),
        ("anything", ["/Date(1401116146000)/"], "datetime"),
        ("body", ["<p>Hello</p>"], "text"),
        ("title", [[{"plain_text": "a"}]], "text"),
        ("body", ["<p>Hello</p>", "a <b> c"], None),
        ("id", [1712345678], None),
        ("order_no", ["20270105"], None),
        ("date_id", [20270105], None),
        ("candidate", [20270105], None),
        ("ts", ["1712345678.000200"], None),
        ("cpu_time", [1500000000], None),
        ("base_time", ["2026010517"], None),
        ("DUE_DT", ["20270105", "20271345"], None),
        ("created", ["2027-01-05T10:00:00+09:00"], None),
    ],
)
def test_a_conversion_only_where_it_is_sure(key, values, conversion):
    assert conversion_for((key,), values) == conversion


def test_names():
    chosen = ["ITEM_CD", "user.login", "labels.name", "podIP", "품명", "_id"]
    others = ["id", "user.name"]
    assert readable_names(chosen, others) == [
        *("item_code", "user", "labels", "pod_ip", "품명", "id"),
        *("id_2", "user_name"),
    ]


@pytest.mark.parametrize("second", ['{"items": [', {"error": "no access"}, {"users": [{"id": 1}]}])
def test_a_sample_that_cannot_be_used_is_named(shaper, write, second):
    status, out, err = shaper("init", write("a.json", {"items": [{"id": 1}, {"id": 2}]}), write("b.json", second))
    assert status == 1
    assert out == ""
    assert "b.json" in err


def test_wrong_usage(shaper):
    assert shaper("init").status == 2
    assert shaper("init", "absent.json").status == 2
