"""Personal data by its form, and a known secret in each of its usual encodings."""

import base64
import html
import json
import subprocess
import sys
from urllib.parse import quote, quote_plus

import pytest

from shaper import shape
from shaper.redaction.personal import without_personal_data


@pytest.mark.parametrize(
    "number",
    [
        "900101-1234567",
        "900101 - 1234567",
        "9001011234567",
        "971013-9019902",
        "210315-3987654",
        "880104-1234567",
        "９００１０１-１２３４５６７",
        "4111111111111111",
        "4111 1111 1111 1111",
        "5555-5555-5555-4444",
        "3782 822463 10005",
        "378282246310005",
    ],
)
def test_a_resident_or_card_number_is_masked(number):
    assert without_personal_data(f"고객 {number}은 2024 {number}.") == "고객 ***은 2024 ***."


@pytest.mark.parametrize(
    "number",
    ["901301-1234567", "4111111111111112", "1767346200000", "8801043014809", "20270102-0001234", "010-1234-5678"],
)
def test_other_numbers_are_left(number):
    assert without_personal_data(f"order {number}") == f"order {number}"


def test_the_checksums_are_loaded_only_for_such_digits():
    script = "import sys, shaper.redaction.personal as p; p.without_personal_data('No. 12')"
    script += "; print('stdnum' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


SECRET = "pä ss/w<0>rd'&비밀?~~~"


@pytest.mark.parametrize(
    "echoed",
    [
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET)[1:-1].replace("u00e4", "u00E4").replace("ube44", "uBE44").replace("ubc00", "uBC00"),
        json.dumps(SECRET)[1:-1].replace("/", "\\/"),
        json.dumps(SECRET, ensure_ascii=False)[1:-1]
        .replace("<", "\\u003c")
        .replace(">", "\\u003e")
        .replace("&", "\\u0026"),
        ascii(SECRET)[1:-1],
        str(SECRET.encode())[2:-1],
        quote(SECRET),
        quote_plus(SECRET).lower(),
        html.escape(SECRET),
        html.escape(SECRET).encode("ascii", "xmlcharrefreplace").decode(),
        SECRET.encode().hex(),
        base64.b64encode(SECRET.encode()).decode(),
        base64.urlsafe_b64encode(SECRET.encode()).decode(),
    ],
)
def test_a_known_secret_is_masked_however_it_is_encoded(echoed, caplog):
    text = shape(RuntimeError(f"refused ({echoed})"), args={"password": SECRET}).text
    assert "refused (***)" in text
    assert "refused (***)" in caplog.text


@pytest.mark.parametrize("user", ["a", "al", "ali"])
def test_a_secret_inside_a_longer_base64_value_is_masked(user):
    echoed = base64.b64encode(f"{user}:{SECRET}:x".encode()).decode()
    text = shape(RuntimeError(f"refused {echoed}"), args={"password": SECRET}).text
    assert not any(echoed[start : start + 8] in text for start in range(len(echoed) - 7))
