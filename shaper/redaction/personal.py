"""Finding personal data by its form. python-stdnum is imported only once digits of such a form are seen."""

from collections.abc import Callable, Iterable, Iterator

from shaper.redaction.forms import MASK, Span
from shaper.values.patterns import pattern

_GAP = r"[ .\u00a0\u2010-\u2015-]"
_RESIDENT_NUMBER = pattern(rf"(?<!\d)\d{{6}}(?: - |{_GAP})?\d{{7}}(?!\d)")
# A lookahead, so that a group of digits before the number does not hide it.
_CARD_NUMBER = pattern(
    rf"(?<!\d)(?=[2-69])(?=(\d{{13,19}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})(?!\d))"
)
_KOREAN_BARCODE = "880"


def _resident_numbers(text: str) -> Iterator[Span]:
    return (match.span() for match in _RESIDENT_NUMBER.finditer(text) if _is_resident_number(match[0]))


def _is_resident_number(written: str) -> bool:
    """Numbers issued since October 2020 have no check digit, so a date of birth is all that can be required."""
    from stdnum import ean
    from stdnum.kr import rrn

    digits = _digits(written)
    try:
        rrn.get_birth_date(digits)
    except ValueError:
        return False
    is_barcode = written.isdecimal() and digits.startswith(_KOREAN_BARCODE) and ean.is_valid(digits)
    return not is_barcode or bool(rrn.is_valid(digits))


def _card_numbers(text: str) -> Iterator[Span]:
    for match in _CARD_NUMBER.finditer(text):
        from stdnum import luhn

        if luhn.is_valid(_digits(match[1])):
            yield match.span(1)


def _digits(written: str) -> str:
    return "".join(str(int(each)) for each in written if each.isdecimal())


FORMS: dict[str, Callable[[str], Iterable[Span]]] = {"rrn": _resident_numbers, "card": _card_numbers}


def without_personal_data(text: str, forms: Iterable[str] = ("rrn", "card")) -> str:
    """`text` with a mask for each value that has one of these `FORMS`. Values that overlap share one."""
    parts, position = [], 0
    for start, end in sorted(span for form in forms for span in FORMS[form](text)):
        if start >= position:
            parts += [text[position:start], MASK]
        position = max(position, end)
    return "".join(parts) + text[position:]
