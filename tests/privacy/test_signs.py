"""The quick look that lets a body be pruned must never pass over a denied name."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaper import Profile, shape
from shaper.redaction.privacy import Privacy

PATTERNS = ["ssn", "ssn*", "*ssn", "s?n", "*번호", "계좌*", "번호"]
PIECES = ["s", "S", "n", "ssn", "ssn", "번호", "계좌", "a", "가", "2", *"_-. :/[@*\n\t\b\x01\u00a0", "&nbsp", "<b>"]
PLACES = [
    lambda name: {name: "V-1717"},
    lambda name: {"name": name, "value": "V-1717"},
    lambda name: [["id", name], [1, "V-1717"]],
    lambda name: {"note": f"{name}: V-1717"},
    lambda name: {"inner": json.dumps({name: "V-1717"}, ensure_ascii=False)},
    lambda name: {"page": f"<table><tr><th>id</th><th>{name}</th></tr><tr><td>1</td><td>V-1717</td></tr></table>"},
]


@pytest.mark.parametrize("denied", PATTERNS)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join))
def test_what_has_no_sign_has_nothing_to_withhold(denied, name):
    privacy, searching = Privacy([denied], []), Privacy([denied], [])
    searching._has_signs, searching.denied.sign = lambda _: True, ""
    for data in (place(name) for place in PLACES):
        shown = searching.begin().data(data)
        assert privacy.begin().data(data) == shown
        assert privacy.may_withhold(json.dumps(data, ensure_ascii=False)) or shown == data


@pytest.mark.parametrize("denied", ["ssn", "ssn*", "*ssn"])
def test_the_letters_of_a_denied_name_inside_other_words_are_no_sign(denied):
    assert not Privacy([denied], []).may_withhold('{"address_name": "Main", "class_no": 2}')


def test_an_indent_does_not_hide_a_number_under_a_phones_name():
    body = json.dumps({"people": [{"phone": {"kind": "home", "number": "8 123 4567"}}]}, indent=8)
    assert "phone#" in shape(body, Profile(rows="people", fields=["phone.number"], mask=["phone"])).text
