import pytest

from tests.pinned import FILES, cases_in, text_of

CASES = {f"{file.stem}/{name}": case for file in FILES for name, case in cases_in(file).items()}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_text_is_as_pinned(case):
    assert text_of(case) == case["text"]
