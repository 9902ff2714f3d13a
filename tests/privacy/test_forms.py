"""Which values `mask` takes for personal data, and which it leaves."""

import re
import subprocess
import sys
import uuid
from random import Random

import pytest

from shaper.redaction.privacy import Privacy
from tests.privacy.people import MASK

PRIVACY = Privacy((), ["rrn", "card", "phone", "email"])
MOBILES = [
    "010-1234-5678",
    "01012345678",
    "010 1234 5678",
    "010.1234.5678",
    "010-12345678",
    "010 - 1234 - 5678",
    "010/1234/5678",
    "(010)1234-5678",
    "+82 10-1234-5678",
    "+82-010-1234-5678",
    "+82 (0)10 1234 5678",
    "+821012345678",
    "82-10-1234-5678",
    "０１０－１２３４－５６７８",
    "010\u20131234\u20135678",
]
OTHERS = {
    "phone": [
        "02-123-4567",
        "(02) 1234-5678",
        "02)1234-5678",
        "031-123-4567",
        "070-1234-5678",
        "011-123-4567",
        "0505-123-4567",
        "(415) 555-2671",
        "+44 20 7946 0958",
    ],
    "rrn": ["900101-1234567", "900101 1234567", "9001011234567", "210315-3987654", "850505-5123456"],
    "card": ["4111111111111111", "5555 5555 5555 4444", "3782-822463-10005", "6205 5000 0000 0000 004"],
    "email": ["kim.lee+a@mail.example.co.kr", "o'neil@example.com", "josé@example.es"],
}


def masked(value):
    return PRIVACY.begin().data(value)


@pytest.mark.parametrize("number", MOBILES)
def test_a_mobile_number_has_one_mask_however_it_is_typed(number):
    assert masked(f"연락은 {number}로 주세요.") == f"연락은 {masked('010-1234-5678')}로 주세요."


@pytest.mark.parametrize(("form", "value"), [(form, value) for form, values in OTHERS.items() for value in values])
def test_a_value_is_masked_among_words(form, value):
    assert re.fullmatch(rf"값은{form}#\d{{15}}입니다", masked(f"값은{value}입니다"))


@pytest.mark.parametrize(
    "row",
    [
        {"x": 9001011234567},
        {"x": 4111111111111111.0},
        {"휴대폰": 1012345678},
        {"tel": "0212345678"},
        {"phone": {"number": "020 7946 0958"}},
        {"name": "전화번호", "value": "0311234567"},
        {"주민등록번호": "1701013234567"},
        {"customer_id": "9001011234568"},
        {"card_no": "4222222222222"},
        {"url": "https://example.com/?to=kim%40example.com"},
        {"html": "kim&#64;example.com"},
        {"html": "010-<b>1234</b>-5678"},
        {"kim@example.com": 1},
    ],
)
def test_a_number_a_key_or_an_escaped_value_is_masked(row):
    assert re.search(MASK, str(masked(row)))


@pytest.mark.parametrize(
    "value",
    [
        {"order_id": "4111111111111111"},
        {"amount": 9001011234567},
        {"created_at": 1701013234567},
        {"nextCursor": "4111111111111111"},
        {"mobile": 12345678},
        {"x": "0212345678"},
        "at 1701013234567 it ran",
        "2027-01-02T09:30:00+09:00, 20270102093000, 1,234,567,890,123 and 0.4111111111111111",
        "270104-0000123 8801043014809 1588-1234 900101.1234567 10.1023/A:1005265509813",
        "15289f97-4295-4187-8880-7824fff7bb29 uuid:3ef0c018-3169-4184-9d81-ee1a00000000 a01012345678f",
        "git@example.com:a/b.git https://user:pw@example.com/ logo@2x.png left-pad@1.3.0 Members@odata.count",
    ],
)
def test_other_values_are_left(value):
    assert masked(value) is value


def test_columns_of_ids_times_and_amounts_are_left_whatever_they_are_called():
    random = Random(1)
    rows = [
        {
            "a": random.randrange(4 * 10**15, 5 * 10**15),
            "b": str(random.randrange(10**12, 10**13)),
            "c": 1_701_010_000_000 + random.randrange(10**9),
            "d": [random.randrange(10**18, 9 * 10**18), random.random() * 10**6],
            "e": str(uuid.UUID(int=random.getrandbits(128))),
            "주문번호": f"270104{random.randrange(10**7):07}",
        }
        for _ in range(3000)
    ]
    assert masked(rows) is rows


def test_a_mask_is_not_masked_again():
    once = masked([f"user{number}@example.com" for number in range(2000)])
    assert masked(once) is once
    assert len(set(once)) == len(once)


def test_only_the_forms_asked_for_are_masked():
    assert Privacy((), ["card"]).quoted("900101-1234567 4111111111111111") == "900101-1234567 card#hidden"


def test_the_libraries_are_loaded_only_for_digits_that_need_them():
    script = "import sys, shaper; shaper.shape(['a@example.com', 12], shaper.Profile(mask=['rrn', 'phone', 'email']))"
    script += "; print({'stdnum', 'phonenumbers'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
