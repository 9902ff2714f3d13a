"""Finding credentials by their name and their form. Other packages reach this through a Redactor."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from shaper.redaction.credentials import (
    LABELLED_VALUES,
    is_credential,
    is_credential_name,
    is_credential_parameter,
    label_of,
)

MASK = "***"


# Every repetition is bounded or anchored, so that hostile text costs linear time.
_USER_INFO = re.compile(r'(?<=://)(?:[^\s/?#"<>]{1,512}|[\w.%-]{0,64}:(?!\d+[/?#])[^\s"<>@]{1,512})(?=@)')
_QUERY_VALUE = re.compile(r"([?&;#][\w.%$\[\]-]{1,64}=)([^\s&;#\"'<>]+)")
_WEBHOOK = re.compile(r"(hooks\.slack\.com/services/|/api/webhooks/|api\.telegram\.org/bot)[\w/:-]+")
_KNOWN_TOKEN = re.compile(
    r"(?<![\w-])(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|[sr]k_(?:live|test)_\w{8,}"
    r"|whsec_\w{16,}|sk-(?=[\w-]{0,40}?[A-Za-z0-9]{16})[\w-]{20,}|xox[abeprs]-[\w-]{10,}"
    r"|A[KS]IA[0-9A-Z]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}"
    r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|\Z))"
)
_CONTAINERS = (dict, list)
_SHORTEST_TOKEN = 14
_TOKEN_HINTS = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "k_live_", "k_test_", "whsec_"),
    *("sk-", "xox", "AKIA", "ASIA", "AIza", "ya29.", ".eyJ", "PRIVATE KEY", "hooks", "org/bot"),
)
_SCHEME = re.compile(r"\b((?:[Bb]earer|Basic|Token) )(?![a-z]+\b(?![-._=+/]\w))[\w.~+/=-]{4,}")
_SCHEME_IN_DATA = re.compile(r"\b(Authorization: \w+ |(?:Bearer|Basic) (?=[\w.+/]{16})(?![A-Za-z][a-z]*\b))[\w.~+/=-]+")
_SETTING = re.compile(r"\b(([A-Z][A-Z_]{3,64}): )(\S+)")
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]{2,64})(\\?[\"']?(?: ?= ?|: ?|>))")
_ASSIGNED = re.compile(
    r"b?\"[^\"\n]*\"|b?'[^'\n]*'|\\\"[^\"\n]*\"|\{[^}\n]{0,200}\}|(?:(?:Bearer|Basic|Token|Digest) )?[^\s,;&<\"']+"
)
_HEADER_LINE = re.compile(r"(?i)\b((?:authorization|cookie): )[^\r\n'\"]+")


def mask_urls(text: str, *, strict: bool = False) -> str:
    """`text` with the credentials in its URLs masked, and all else as it was.

    In data, `git@` and `?key=ABC-1` are values; `strict` is for the URLs that a tool calls, where they are not.
    """

    def user_info(match: re.Match[str]) -> str:
        return MASK if strict or ":" in match[0] or len(match[0]) >= 20 else match[0]

    def parameter(match: re.Match[str]) -> str:
        test = is_credential_parameter if strict or len(match[2]) >= 16 else is_credential_name
        return match[1] + MASK if test(match[1][1:-1]) else match[0]

    if "@" in text and "://" in text:
        text = _USER_INFO.sub(user_info, text)
    if "=" in text and ("?" in text or "&" in text or "#" in text):
        text = _QUERY_VALUE.sub(parameter, text)
    return text


def mask_secrets(text: str, secrets: Iterable[str]) -> str:
    """`text` without these values, whether they stand as they are or as a URL spells them."""
    for form in _spellings(tuple(secrets)):
        # A short value is masked only where it stands alone, or "80" would be cut out of "18000".
        text = text.replace(form, MASK) if len(form) > 5 else re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", MASK, text)
    return text


@lru_cache(maxsize=64)
def _spellings(secrets: tuple[str, ...]) -> list[str]:
    """Longest first. Cached, since one call's secrets are looked for in every value that it shows or holds."""
    forms = {
        form
        for secret in secrets
        for text in (secret, unquote(secret))
        for form in (text, quote(text, safe="", errors="replace"), quote_plus(text, errors="replace"))
    }
    return sorted(filter(None, forms), key=len, reverse=True)


def mask_data(text: str) -> str:
    """Text from data that nobody has vetted, without anything that has a credential's form."""
    text = mask_urls(text)
    if len(text) < _SHORTEST_TOKEN:
        return _mask_assignments(text, quoted_only=True) if "=" in text else text
    if any(map(text.__contains__, _TOKEN_HINTS)):
        text = _WEBHOOK.sub(rf"\1{MASK}", _KNOWN_TOKEN.sub(MASK, text))
    if "Bearer " in text or "Basic " in text:
        text = _SCHEME_IN_DATA.sub(rf"\1{MASK}", text)
    if "PASS" in text or "SECRET" in text or "_KEY" in text or "_TOKEN" in text:
        text = _SETTING.sub(lambda match: match[1] + MASK if is_credential(match[2], match[3]) else match[0], text)
    return _mask_assignments(text, quoted_only=True) if "=" in text or '":' in text or "':" in text else text


def mask_message(text: str, secrets: Iterable[str] = ()) -> str:
    """Failure text or a log line without credentials. Here every query value goes, whatever its name."""
    text = mask_data(mask_urls(mask_secrets(text, secrets), strict=True))
    text = re.sub(r"\?[^\s\"'<>]+", lambda query: _QUERY_VALUE.sub(rf"\1{MASK}", query[0]), text)
    text = _SCHEME.sub(rf"\1{MASK}", _HEADER_LINE.sub(rf"\1{MASK}", text))
    return _mask_assignments(text, quoted_only=False)


def _mask_assignments(text: str, *, quoted_only: bool) -> str:
    """Masks the value in `password=x`, `"token": "x"` and, unless `quoted_only`, `secret: x`."""
    parts, position = [], 0
    for match in _ASSIGNMENT.finditer(text):
        prose = match[2] in (":", ": ", " = ")
        if match.start() < position or (prose and quoted_only) or not is_credential_name(match[1]):
            continue
        value = _ASSIGNED.match(text, match.end())
        if (
            value
            and is_credential(match[1], value[0].strip("\\\"'"))
            and not (prose and _is_a_word(match[1], value[0]))
        ):
            mark = value[0][-1] if value[0][-1] in "\"'" else ""
            parts += [text[position : match.end()], mark, MASK, mark]
            position = value.end()
    return "".join(parts) + text[position:]


def _is_a_word(name: str, value: str) -> bool:
    """As in "Invalid token: expired". Nobody's token is a short word, but a password may be."""
    return value.rstrip(".").isalpha() and len(value) < 12 and "pass" not in name.lower()


def mask_structure(value: Any) -> Any:
    """Plain data without credentials, whether its keys name them or their form gives them away."""
    return _masked(value) if _may_hold_credentials(value) else value


def _may_hold_credentials(value: Any) -> bool:
    """Looks at a whole level at a time, which is ten times faster than visiting each value."""
    level = [value]
    while level:
        texts = "\n".join([each for each in level if type(each) is str])
        inside: list[Any] = [each for each in level if isinstance(each, _CONTAINERS)]
        objects = [each for each in inside if type(each) is not list]
        names = set(chain.from_iterable(objects))
        if not LABELLED_VALUES.isdisjoint(names):
            names.update(map(label_of, objects))
        if any(map(is_credential_name, names)) or mask_data(texts) != texts:
            return True
        level = list(chain.from_iterable(each if type(each) is list else each.values() for each in inside))
    return False


def _masked(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return mask_data(value) if len(value) > 7 else value
    if kind is list:
        return [_masked(item) for item in value]
    if not isinstance(value, dict):
        return value
    label = "" if LABELLED_VALUES.isdisjoint(value) else label_of(value)
    return {
        key: MASK if is_credential(label if key in LABELLED_VALUES else key, item) else _masked(item)
        for key, item in value.items()
    }
