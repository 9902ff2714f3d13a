"""Recognising credentials, by name and by form, and removing them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any
from urllib.parse import quote, quote_plus, unquote

MASK = "***"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_CREDENTIAL_ENDING = re.compile(
    r"(?:password|passwd|passphrase|passcode|secret|credentials?|authorization|cookies?|token|jwt|bearer"
    r"|(?:api|access|secret|private|service|auth|app|license|signing|encryption|master|account|subscription"
    r"|crtfc|client|consumer|session|shared|cert|confm)key|sessionid|connectionstring|connstr"
    r"|비밀번호|패스워드|암호|인증키|비밀키|토큰)(?:hash|value|string|data|id)?$"
)
_CREDENTIAL_WORDS = frozenset({"pw", "pwd", "pswd", "auth", "otp", "dsn", "cvv", "cvc"})
_PAGING = re.compile(r"page|paging|pagination|next|prev|continu|cursor|skip|sync|delta|scroll|resum|start")
_STATEMENTS = frozenset({"has", "is", "use", "uses", "require", "requires", "allow", "num", "max", "total"})
_URL_ONLY_NAMES = frozenset({"key", "sig", "signature", "appid", "pass", "hmac"})

# Every repetition is bounded or anchored, so that hostile text costs linear time.
_USER_INFO = re.compile(r'(?<=://)(?:[^\s/?#"<>]{1,512}|[\w.%-]{0,64}:(?!\d+[/?#])[^\s"<>@]{1,512})(?=@)')
_QUERY_VALUE = re.compile(r"([?&;#][\w.%$\[\]-]{1,64}=)([^\s&;#\"'<>]+)")
_WEBHOOK = re.compile(r"(hooks\.slack\.com/services/|/api/webhooks/|api\.telegram\.org/bot)[\w/:-]+")
_KNOWN_TOKEN = re.compile(
    r"(?<![\w-])(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|[sr]k_(?:live|test)_\w{8,}"
    r"|whsec_\w{16,}|sk-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}"
    r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|\Z))"
)
_CONTAINERS = (dict, list)
_NO_SECRETS = frozenset({"true", "false", "null", "none"})
_SHORTEST_TOKEN = 14
_TOKEN_HINTS = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "k_live_", "k_test_", "whsec_"),
    *("sk-", "xox", "AKIA", "ASIA", "AIza", "ya29.", ".eyJ", "PRIVATE KEY", "hooks", "org/bot"),
)
_SCHEME = re.compile(r"\b((?:[Bb]earer|Basic|Token) )(?![a-z]+\b(?![-._=+/]\w))[\w.~+/=-]{4,}")
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]{2,64})(\\?[\"']?(?: ?= ?|: ?|>))")
_ASSIGNED = re.compile(
    r"b?\"[^\"\n]*\"|b?'[^'\n]*'|\\\"[^\"\n]*\"|\{[^}\n]{0,200}\}|(?:(?:Bearer|Basic|Token|Digest) )?[^\s,;&<\"']+"
)
_HEADER_LINE = re.compile(r"(?i)\b((?:authorization|cookie): )[^\r\n'\"]+")


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any case style: "nextPageToken" is next, page, token."""
    return tuple(word.lower() for word in _WORD.findall(name[:200]))


@lru_cache(maxsize=8192)
def is_credential_name(name: str) -> bool:
    """Whether a value under this name is a credential. A paging token is not."""
    words = tuple(word for word in words_of(name) if not word.isdigit())
    if not words or (len(words) > 1 and words[0] in _STATEMENTS):
        return False
    joined = "".join(words)
    if joined.endswith("tokenid") or (joined.endswith(("token", "토큰")) and _PAGING.search(joined)):
        return False
    return words[-1] in _CREDENTIAL_WORDS or _CREDENTIAL_ENDING.search(joined) is not None


def is_credential_parameter(name: str) -> bool:
    """The same for a URL's parameters, where a bare `key` or `sig` is one too."""
    words = words_of(name)
    return is_credential_name(name) or name.lower() in _URL_ONLY_NAMES or words[-1:] == ("signature",)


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
    forms = {
        form
        for secret in secrets
        for decoded in (secret, unquote(secret))
        for spell in (
            str,
            lambda s: quote(s, safe="", errors="replace"),
            lambda s: quote_plus(s, errors="replace"),
        )
        if (form := spell(decoded))
    }
    for form in sorted(forms, key=len, reverse=True):
        # A short value is masked only where it stands alone, or "80" would be cut out of "18000".
        text = text.replace(form, MASK) if len(form) > 5 else re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", MASK, text)
    return text


def mask_data(text: str) -> str:
    """Text from data that nobody has vetted, without anything that has a credential's form."""
    text = mask_urls(text)
    if len(text) < _SHORTEST_TOKEN:
        return _mask_assignments(text, quoted_only=True) if "=" in text else text
    if any(map(text.__contains__, _TOKEN_HINTS)):
        text = _WEBHOOK.sub(rf"\1{MASK}", _KNOWN_TOKEN.sub(MASK, text))
    if "Bearer " in text or "Basic " in text:
        text = _SCHEME.sub(lambda m: m[1] + MASK if len(m[0]) > 20 and not m[0][7:].isalpha() else m[0], text)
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
        if value and could_be_secret(value[0].strip("\\\"'")) and not (prose and _is_a_word(match[1], value[0])):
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
        if "value" in names or "Value" in names:
            names.update(map(_label, objects))
        if any(map(is_credential_name, names)) or mask_data(texts) != texts:
            return True
        level = list(chain.from_iterable(each if type(each) is list else each.values() for each in inside))
    return False


def _label(value: dict[str, Any]) -> str:
    """Environment variables, headers and tags are often {"name": "DB_PASSWORD", "value": ...}."""
    label = value.get("name") or value.get("Name") or value.get("key") or value.get("Key")
    return label if type(label) is str else ""


def _masked(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return mask_data(value) if len(value) > 7 else value
    if kind is list:
        return [_masked(item) for item in value]
    if not isinstance(value, dict):
        return value
    labelled = is_credential_name(_label(value))
    return {
        key: MASK
        if (is_credential_name(key) or (labelled and key in ("value", "Value"))) and could_be_secret(item)
        else _masked(item)
        for key, item in value.items()
    }


def could_be_secret(value: Any) -> bool:
    return bool(value) and value is not True and not (type(value) is str and value.lower() in _NO_SECRETS)
