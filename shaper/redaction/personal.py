"""Finding personal data by its form. python-stdnum and phonenumbers are imported only once digits need them.

Punctuation gives a number away. Bare digits may as well be an id, an amount or a time, so the name before them counts.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from shaper.redaction.forms import MASK, occurrences
from shaper.values.identifiers import is_id_name
from shaper.values.names import words_of
from shaper.values.patterns import pattern

FormName = Literal["rrn", "card", "phone", "email"]
UNNUMBERED = "#hidden"
HIDDEN = f"value{UNNUMBERED}"  # in place of a denied value
PERSONAL_MASK = pattern(r"(?:rrn|card|phone|email|value)#(?:1[0-9]{14}|hidden)")


class PersonalValue(NamedTuple):
    start: int
    end: int
    form: str
    value: str  # the same however it is written


class Label(NamedTuple):
    """What a key, or the words before a number, say that it is."""

    forms: frozenset[str] = frozenset()
    is_other: bool = False  # an id, a time or an amount
    is_id: bool = False


# These match a name's lower-case words, joined by underscores.
_NAMES = {
    "rrn": "rrn|ssn|jumin|resident|national_?id|ihidnum|주민|외국인",
    "card": "card|pan|ccn|카드",
    "phone": "phone|tel|mobile|cell|fax|hp|mbtl|msisdn|전화|휴대|핸드폰|연락처|팩스",
}
_NAMING = {form: pattern(rf"(?<![a-z])(?:{names})(?:no|num|number|phone)?(?![a-z])") for form, names in _NAMES.items()}
_OTHER = pattern(
    r"(?:(?:^|[_ ])(?:(?<!national_)(?<!resident_)[a-z]?u?ids?|(?<=_)at|ts|time|timestamp|date|epoch|created|updated|ms"
    r"|amount|price|total|balance|size|bytes|count|seq|serial|order|invoice|tracking|barcode|ean|isbn|imei|cursor|token"
    r"|offset|next|after)|주문|송장|거래|승인|바코드|금액|가격|합계|일시|시각)(?:_?(?:no|num|number|번호))?[은는이가]?$"
)
_LABEL_CHARS = 24
_WORDS_AT_END = pattern(r"[^\d\n,;]*+\Z")


@lru_cache(maxsize=4096)
def label_of(key: str, before: str = "") -> Label:
    name = " ".join(filter(None, ("_".join(words_of(key)), *("_".join(words_of(each)) for each in before.split()))))
    if _OTHER.search(name):
        return Label(is_other=True, is_id=True)
    return Label(frozenset(form for form, naming in _NAMING.items() if naming.search(name)), is_id=is_id_name(name))


def _label_at(match: re.Match[str], key: str) -> Label:
    start = match.start()
    words = _WORDS_AT_END.search(match.string[max(start - _LABEL_CHARS, 0) : start]) if start else None
    return label_of(key, words[0] if words else "")


def _is_inside_something(match: re.Match[str], group: int = 0) -> bool:
    """Whether digits are part of a hash, a UUID or a fraction."""
    start, end = match.span(group)
    before, after = match.string[max(start - 2, 0) : start], match.string[end : end + 3]
    return bool((before and _JOINED_BEFORE.search(before)) or (after and _JOINED_AFTER.match(after)))


def _is_in_a_uuid(text: str, found: PersonalValue) -> bool:
    uuids = _UUID.finditer(text, max(found.start - _UUID_CHARS, 0), found.end + _UUID_CHARS)
    return any(each.start() <= found.start < each.end() for each in uuids)


_UUID, _UUID_CHARS = pattern(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"), 36
_JOINED_BEFORE = pattern(r"(?:(?<!\\)[A-Za-z]|\d[-.])\Z")
_JOINED_AFTER = pattern(r"[A-Za-z]|-\d|\.(?!0(?!\d))\d")
_NOT_DIGITS = pattern(r"\D")

_RESIDENT = r"[0-9]{2}[01][0-9][0-3][0-9](?: ?- ?|[ .])?[0-9]{7}"
_RESIDENT_NUMBER = pattern(rf"(?<![0-9]){_RESIDENT}(?![0-9])")
_KOREAN_BARCODE = "880"
_OLDEST = 1920


def may_be_an_epoch(digits: str) -> bool:
    """In milliseconds, from 2008 to 2033."""
    return len(digits) == 13 and "12" <= digits < "2"


def _resident_numbers(text: str, key: str) -> Iterator[PersonalValue]:
    for match in _RESIDENT_NUMBER.finditer(text):
        digits = match[0][:6] + match[0][-7:]
        if _is_resident_number(digits, match, key):
            yield PersonalValue(*match.span(), "rrn", digits)


def _is_resident_number(digits: str, match: re.Match[str], key: str) -> bool:
    """Numbers issued since October 2020 have no check digit, so it is asked for only where there is a doubt."""
    from stdnum import ean
    from stdnum.kr import rrn

    try:
        born = rrn.get_birth_date(digits)
    except ValueError:
        return False
    if "rrn" in (label := _label_at(match, key)).forms:
        return True
    if "-" in match[0]:  # an order's number may be a date and a count, which would put its birth before 1900
        return born.year >= 1900 or (digits[6] == "9" and rrn.is_valid(digits))
    if "." in match[0] or _is_inside_something(match) or not _OLDEST <= born.year <= date.today().year:
        return False
    if may_be_an_epoch(match[0]):
        return match[0] == match.string and not label.is_other and rrn.is_valid(digits)
    is_in_doubt = label.is_id or (digits.startswith(_KOREAN_BARCODE) and ean.is_valid(digits))
    return not is_in_doubt or rrn.is_valid(digits)


_CARD = r"[2-69][0-9]{3}(?:[0-9]{9,15}|(?:(?: ?- ?|[ .])[0-9]{4}){3}(?:[ -][0-9]{3})??|[ .-][0-9]{6}[ .-][0-9]{4,5})"
# A lookahead, so that a group of digits before the number does not hide it.
_CARD_NUMBER = pattern(rf"(?<![0-9])(?=({_CARD})(?![0-9]))")
_LAST_GROUP = pattern(r"[ -][0-9]{3}(?![0-9])")
# The lengths that the networks issue: Visa, Mastercard, JCB, Discover, UnionPay and Korea's own; Amex; Diners.
_ISSUED = pattern(r"(?:[456]\d|2[2-7]|35|94)\d{14}|3[47]\d{13}|3[0689]\d{12}|62\d{17}")


def _card_numbers(text: str, key: str) -> Iterator[PersonalValue]:
    for match in _CARD_NUMBER.finditer(text):
        from stdnum import luhn

        (start, end), label = match.span(1), _label_at(match, key)
        digits = _NOT_DIGITS.sub("", match[1])
        is_other = digits == match[1] and (label.is_other or _is_inside_something(match, 1))
        longer = _LAST_GROUP.match(text, end) if digits != match[1] else None
        for number, stop in [(digits, end), *([(digits + longer[0][1:], longer.end())] if longer else [])]:
            if ("card" in label.forms or (not is_other and _ISSUED.fullmatch(number))) and luhn.is_valid(number):
                yield PersonalValue(start, stop, "card", number)


_GAP = r"(?: ?[-.)] ?| )"
_MOBILE = rf"01[016-9]{_GAP}?[0-9]{{3,4}}{_GAP}?[0-9]{{4}}|010[/_][0-9]{{4}}[/_][0-9]{{4}}"
_NATIONAL = rf"0[2-8][0-9]{{0,2}}{_GAP}[0-9]{{3,4}}{_GAP}?[0-9]{{4}}|0[2-8][0-9]{{7,10}}"
_NORTH_AMERICAN = r"[2-9][0-9]{2}(?:\) ?|[-.])[0-9]{3}[-.][0-9]{4}"
_INTERNATIONAL = r"\+ ?\(?[1-9](?:[-. ()]{0,3}[0-9]){7,14}"
_WITHOUT_PLUS = r"82[- ]?0?10[- ]?[0-9]{4}[- ]?[0-9]{4}"
_PHONE = f"{_MOBILE}|{_NATIONAL}|{_NORTH_AMERICAN}|{_WITHOUT_PLUS}"
_PHONE_NUMBER = pattern(rf"{_INTERNATIONAL}|(?<![0-9])(?:\((?=[0-9]{{2,4}}\)))?(?:{_PHONE})(?![0-9])")
_FEWEST_BARE = 10  # digits; a smaller number under `mobile` may be a count
_USUAL_MOBILE = pattern(r"010-?([0-9]{4})-?([0-9]{4})")
_KOREAN_MOBILE = pattern(r"(?:820?|0)?(10\d{8}|1[16-9]\d{7,8})")
_ANY_PHONE = pattern(r"(?!\d{4}[-.]\d\d[-.]\d\d)\(?\d(?:[-. ()/]{0,3}\d){6,14}")
_GROUP_AT_END = pattern(r"[-. ()]+\d*\Z")


def _phone_numbers(text: str, key: str) -> Iterator[PersonalValue]:
    if whole := _USUAL_MOBILE.fullmatch(text):
        yield PersonalValue(0, len(text), "phone", f"8210{whole[1]}{whole[2]}")
        return
    if "phone" in label_of(key).forms and _ANY_PHONE.fullmatch(text):
        # Under such a key any country's will do, and so will a number that has lost its leading zero.
        digits = _NOT_DIGITS.sub("", text)
        number = _korean_mobile(digits) or _valid_phone(text, "KR") or _valid_phone(text, "US")
        if number or digits != text or digits[0] == "0" or len(digits) >= _FEWEST_BARE:
            yield PersonalValue(0, len(text), "phone", number or digits)
        return
    position = 0
    while match := _PHONE_NUMBER.search(text, position):
        written, number = _international(match[0]) if match[0][0] == "+" else (match[0], _national(match, key))
        if not number and "phone" in _label_at(match, key).forms:  # mistyped, or of another country
            written, number = match[0], _NOT_DIGITS.sub("", match[0])
        if number:
            yield PersonalValue(match.start(), match.start() + len(written), "phone", number)
        position = match.start() + (len(written) if number else 1)


def _international(written: str) -> tuple[str, str | None]:
    """The number at the start of these digits, since another may follow it after a space."""
    while not (number := _valid_phone(written, None)) and (group := _GROUP_AT_END.search(written)):
        written = written[: group.start()]
    return written, number


def _national(match: re.Match[str], key: str) -> str | None:
    written, digits = match[0], _NOT_DIGITS.sub("", match[0])
    is_mobile = digits.startswith(("01", "82")) and len(digits) > 9 + (digits[0] == "8")
    is_sure = is_mobile and (len(written) - len(digits) > 1 or (len(digits) == 11 and digits[:3] == "010"))
    if is_sure and (written != digits or not _is_inside_something(match)):
        return _korean_mobile(digits)
    is_in_doubt = written == digits or written.count(".") == 1 or _is_inside_something(match)
    if is_in_doubt and "phone" not in _label_at(match, key).forms:
        return None
    return _korean_mobile(digits) if is_mobile else _valid_phone(written, "KR" if digits[0] == "0" else "US")


def _korean_mobile(digits: str) -> str | None:
    """Known by its form, since most numbers are these and phonenumbers takes thirty times as long."""
    match = _KOREAN_MOBILE.fullmatch(digits)
    return match and f"82{match[1]}"


@lru_cache(maxsize=4096)
def _valid_phone(written: str, region: str | None) -> str | None:
    import phonenumbers

    try:
        number = phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None
    return f"{number.country_code}{number.national_number}" if phonenumbers.is_valid_number(number) else None


_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
_DOMAIN = rf"@(?:[{_LETTER}가-힣-]+\.)+(?:[A-Za-z]{{2}}|한국)"
# Korean words join an address with no space, so a name is in one script.
_EMAIL = pattern(
    rf"(?:(?<![{_LETTER}_%+.'-])(?<!\\(?=[nrt]))['.]*+|(?<=\\[nrt]))(?P<address>"
    rf"(?:[{_LETTER}_%+.'-]++|(?<![가-힣])[가-힣]++)"
    rf"@(?P<domain>(?:[{_LETTER}-]++\.(?=[A-Za-z0-9]))+[A-Za-z]{{2,24}}+(?![0-9])|(?:[가-힣]++\.)(?:[a-z.]*[a-z]|한국)))"
)
# An annotation of OData or Redfish, an image's scale, and a unit of systemd.
_NO_DOMAIN = pattern(r"(?:odata|Redfish|Message)\.|[\d.]+x\.|.*\.(?:png|jpe?g|gif|svg|webp|js|css|service|socket)$")
_URL_BEFORE = pattern(r"://[^\s/\"'<>]*\Z")
_LONGEST_USER_INFO = 200


def _emails(text: str, _key: str) -> Iterator[PersonalValue]:
    for match in _EMAIL.finditer(text) if "@" in text else ():
        start, end = match.span("address")
        is_in_a_url = start and _URL_BEFORE.search(text, max(start - _LONGEST_USER_INFO, 0), start)
        if not (is_in_a_url or text.startswith("git@", start)) and not _NO_DOMAIN.match(match["domain"]):
            yield PersonalValue(start, end, "email", match["address"].lower())


class Form(NamedTuple):
    find: Callable[[str, str], Iterable[PersonalValue]]
    sign: str  # matches any text or JSON in which `find` would find something: see `forms.searcher`


def _alone(digits: str) -> str:
    return rf"(?:^|[^0-9])(?:{digits})(?:[^0-9]|$)"


FORMS = {
    "rrn": Form(_resident_numbers, _alone(_RESIDENT)),
    "card": Form(_card_numbers, _alone(_CARD)),
    "phone": Form(_phone_numbers, rf"{_alone(_PHONE)}|{_INTERNATIONAL}"),
    "email": Form(_emails, _DOMAIN),
}
PHONE_NAME_SIGN = rf'(?i:{_NAMES["phone"]})[^"]{{0,40}}"\s*(?:[^0-9\s]\s*){{1,40}}[0-9]'  # however it is indented

# What a keyboard or a word processor puts for ASCII. Each stands for one character, so places stay the same.
_AS_ASCII = {0xFEE0 + ord(each): each for each in "0123456789@+-.()"} | dict.fromkeys(map(ord, "\u00a0\u3000"), " ")
_AS_ASCII |= dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
VARIANT_SIGN = "[０-９＠]|[0-9] ?[\u00a0\u3000\u2010-\u2015\u2212－．）] ?[0-9]"
_VARIANT = pattern(VARIANT_SIGN)


def personal_data_in(text: str, forms: Iterable[str], key: str = "") -> list[PersonalValue]:
    """The values of these `FORMS` in a text that stands under `key`, in their order. Those that overlap are one."""
    if not text.isascii() and _VARIANT.search(text):
        text = text.translate(_AS_ASCII)
    found = [each for form in forms for each in FORMS[form].find(text, key)]
    if len(text) >= _UUID_CHARS:
        found = [each for each in found if each.form == "email" or not _is_in_a_uuid(text, each)]
    return _merged(found) if len(found) > 1 else found


def _merged(findings: Iterable[PersonalValue]) -> list[PersonalValue]:
    found: list[PersonalValue] = []
    for each in sorted(findings):
        if not found or each.start >= found[-1].end:
            found.append(each)
        elif each.end > found[-1].end:
            found[-1] = each._replace(start=found[-1].start)
    return found


def with_masks(text: str, found: Iterable[PersonalValue], mask: Callable[[PersonalValue], str]) -> str:
    parts, position = [], 0
    for each in found:
        parts += [text[position : each.start], mask(each)]
        position = each.end
    return "".join(parts) + text[position:] if parts else text


def without_repeats(value: Any, denied: tuple[str, ...]) -> Any:
    """A text or plain data without these denied values, which an error may repeat in its message."""
    if type(value) is dict:
        return {key: without_repeats(item, denied) for key, item in value.items()}
    if type(value) is list:
        return [without_repeats(item, denied) for item in value]
    if type(value) is not str:
        return HIDDEN if str(value) in denied else value
    return with_masks(
        value, _merged(PersonalValue(*span, "", "") for span in occurrences(value, denied)), lambda _: HIDDEN
    )


def without_personal_data(text: str) -> str:
    """For words that pass beside a whitelist, which nobody has chosen to show."""
    return with_masks(text, personal_data_in(text, ("rrn", "card")), lambda _: MASK)
