"""The YAML loader: exact values, and JSON's limits."""

from decimal import Decimal

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from shaper.decoding.yaml import parse_yaml
from shaper.errors import CallStopped


@pytest.mark.parametrize("as_written", [False, True])
def test_what_version_1_1_would_change_is_kept(as_written):
    [data] = parse_yaml("[010, no, NO, 12:30, 2027-01-02, 0x1f, 1_000, 1.10, 7, ~, true]", as_written=as_written)
    assert data == ["010", "no", "NO", "12:30", "2027-01-02", "0x1f", "1_000", Decimal("1.10"), 7, None, True]
    assert str(data[7]) == "1.10"


def test_a_value_that_would_be_spelt_another_way_stays_text_where_that_is_asked():
    text = "[12e3, +5, .5, -0, True]"
    assert parse_yaml(text) == [[12000, 5, Decimal("0.5"), 0, True]]
    assert parse_yaml(text, as_written=True) == [["12e3", "+5", ".5", "-0", "True"]]


def test_keys_are_text_and_tags_are_kept():
    [data] = parse_yaml("200: !!str 1\ntrue: !!int '2'\nname: !Ref Bucket\nall: !Join [a, b]")
    assert data == {"200": "1", "true": 2, "name": "!Ref Bucket", "all": {"!Join": ["a", "b"]}}


def test_a_merge_gives_way_to_own_keys_and_earlier_bases():
    [data] = parse_yaml("- &a {x: 1, y: 1}\n- &b {x: 2, z: 2}\n- {y: 3, <<: [*a, *b], '<<': 4}")
    assert data[2] == {"x": 1, "y": 3, "z": 2, "<<": 4}


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (f"a: &a {'x' * 50_000}\nb: [{'*a,' * 16_000}]", "too_many_aliases"),
        ("- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "too_many_aliases"),
        ("- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(300)), "too_deep"),
        ("- " * 100_000, "too_deep"),
        ("&a [*a]", "broken"),
        ("a: 1\na: 2", "broken"),
        ("? [a]\n: 1", "broken"),
        ("<<: 1", "broken"),
        ("a: \x00", "broken"),
        ("a: \ud800", "broken"),
    ],
    ids=range(10),
)
def test_what_cannot_be_built_is_refused(text, phrase):
    with pytest.raises(CallStopped) as refusal:
        parse_yaml(text, as_written=True)
    assert refusal.value.phrase == phrase


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=10,
)


@given(documents=st.lists(DATA, min_size=1, max_size=3), flow=st.booleans())
def test_dumped_data_comes_back(documents, flow):
    assert parse_yaml(yaml.safe_dump_all(documents, default_flow_style=flow), as_written=True) == documents
