"""Which names, and which values under them, are credentials."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import Any

from shaper.values.names import names, squashed, words_of
from shaper.values.patterns import pattern


class Secrecy(IntEnum):
    """How plainly a name says that its value is a credential. The less plainly, the more the value must look it."""

    NONE = 0
    DOUBTFUL = 1  # `token`, `auth`, `client_key`: a word, a phrase, a path or a short code is data
    TOKEN = 2  # `slack_token`: a number, a coin's symbol or a tokenizer's mark is data
    KEY = 3  # `api_key`, `client_secret`: any text
    PASSWORD = 4  # a PIN too
    DECLARED = 5  # its object says that it holds secrets, so no name below it makes a value data


# These match a name's lower-case words, joined by underscores.
_OWNERS = "user|db|admin|login|root|member|mbr|account|smtp|mail|email|ftp|sftp|ssh|ldap|auth|key|store"
_GRANTS = "access|refresh|auth|oauth|api|bearer|session|secret|private|security|bot"
_KEYS = "api|access|secret|private|service|auth|app|signing|encryption|master|consumer|crtfc|confm"
_DOUBTFUL_KEYS = "license|account|subscription|client|session|shared|cert"
_FORM = "hash|digest|value|string|data|confirm|confirmation|enc|encrypted|plain|base|text|str|pem"
_FORM += "|old|new|prod|production|live|staging|dev"  # or which of several it is
_PAGING = (
    "page|paging|pagination|next|prev|previous|continue|continuation|cursor|skip|sync|delta|scroll|resume|resumption"
    "|start|after|before|offset|search|marker|다음|이전|페이지"
    "|idempotency|client_?request|creation|change|lock|concurrency|version"  # these name a request or a revision
)
_ENDINGS = {
    Secrecy.PASSWORD: rf"pass_?(?:words?|wd|phrase|code)|pwd|pswd|(?:^|_)(?:pw|otp|cvv|cvc)|(?:{_OWNERS})_?(?:pw|pass)"
    "|비밀_?번호|패스워드|암호",
    Secrecy.KEY: rf"secrets?|(?:{_KEYS})_?keys?|(?:{_GRANTS})_?tokens?|jwt|(?:^|_)dsn"
    "|conn(?:ection)?_?str(?:ing)?|j_?session_?id|phpsessid|인증_?키|비밀_?키",
    Secrecy.TOKEN: r".token|.토큰|(?:github|gitlab|azure|devops)_pat",  # a bare `pat` is mostly a pattern
    Secrecy.DOUBTFUL: rf"token|토큰|bearer|비번|creds|credentials?|authorization|cookies?"
    r"|(?:^|_)(?:auth|pass)|secret_?id"
    rf"|(?:{_DOUBTFUL_KEYS})_?keys?",
}
_NAMES = {secrecy: pattern(rf"(?:{ending})(?:_?(?:{_FORM}))?$") for secrecy, ending in _ENDINGS.items()}
_PAGING_TOKEN = pattern(
    rf"(?:(?:^|_)(?:{_PAGING})+|^(?:next|prev|previous)_(?!(?:{_GRANTS})_)[a-z]+)_?(?:token|토큰)(?:_(?:{_FORM}))?$"
)
# `has_password` and `price_per_token` say something about a credential, and are none.
_STATEMENT = pattern(
    r"^(?:has|is|uses?|requires?|allow|num|min|max|total)_|(?:^|_)per_|(?:^|_)public_(?:[a-z]+_)?keys?$"
)
_OPTION = pattern(r"--(?!no-|ask-)[\w-]{2,64}")
_VARIABLE_PASS = pattern(r"[A-Z\d_]+_PASS")
_URL_ONLY_NAMES = names("key sig appid hmac sessionid pass")

# Matches wherever a credential's name ends, in any case style, in a text or in its JSON. See `SIGNS` in forms.py.
_BETWEEN_WORDS = r"""(?:[^a-z"]|\\[nrt"]|"[^a-z:,])*"?"""  # anything but the end of a string in JSON
_ANY_ENDING = "|".join(_ENDINGS.values()).replace("(?:^|_)", "")
NAME_SIGN = f"(?:{_ANY_ENDING})(?:_?(?:{_FORM}))?_?".replace("_?", _BETWEEN_WORDS)

# How an object says so: Kubernetes by its kind or type; Parameter Store, Terraform and CI systems by a type or a flag.
_PAYLOADS = frozenset({"data", "stringData", "string_data", "value", "Value"})
_KUBERNETES_TYPE = r"Opaque|[a-z.-]+\.[a-z]+/[A-Za-z0-9.-]+"
_SECRET_TYPES = ("secret", "sensitive", "SecureString")
_SECRET_FLAGS = ("secret", "isSecret", "is_secret", "sensitive", "masked")
DECLARATION_SIGN = (
    rf'kind: .{{0,2}}Secret|"[Tt]ype": ?"(?:{_KUBERNETES_TYPE}|{"|".join(_SECRET_TYPES)})"'
    rf'|"(?:{"|".join(_SECRET_FLAGS)})": ?true'
)

_VALUE_KEY = pattern(r"(.*?)(?:value|text)")
_CONTENTS = names("value data key text hash s")
_DESCRIPTIONS = names(
    "id ids uid uuid arn name type kind user username login email owner url uri href host domain path at on date time"
    " expires expiry scope scopes status state method mode provider region version description title label symbol"
    " address prefix ref"
)

_SESSION_COOKIE = pattern(r"sess|sid\b|auth", re.IGNORECASE)
_LEAST_SESSION_ID = 16
_LEAST_PIN, _LEAST_NUMERIC_KEY = 100, 100_000
_NO_VALUE = pattern(
    r"(?i:true|false|null|none|nil|undefined|yes|no|y|n|n/a|\[?redacted\]?)|[A-Z]|\d\d?|\d\d?(?:\.\d\d?)+%?|\W{0,3}|[\s*•-]*|\*\*\*#\d+"
    r"|(?i:(?:en|dis)abled|on|off|(?:not[_ ]|un)set|required|optional)"  # the state of a feature
    r"|(?:ssh-(?:rsa|ed25519|dss)|ecdsa-sha2-\w+) AAAA.*|-----BEGIN [A-Z ]{0,9}PUBLIC KEY(?s:.*)"
    # What a template or a shell puts a credential in place of.
    r"|(?:\w+ )?(?:\$?\{\{.*\}\}|\$\{\w+\}|\$\(.*\)|\{[A-Za-z_.!()]*\}|<[A-Za-z_ -]+>"
    r"|\$[A-Z_][A-Z\d_]*|\$[a-z_]+|%s|%\w+%)"
)
_NO_TOKEN = pattern(
    r"[-+]?[\d,]{1,11}(?:\.\d+)?(?: ?m?s)?|[a-z]{0,3}[A-Z]{2,6}|0x[\da-fA-F]{40}|<.*>|\[[A-Z]+\]"
    r"|[A-Z][a-z]{2,10}|[a-z]{2,12}(?:\.[a-z]{2,12})+(?:\.\d{1,3})?"  # a name, or a design token's path
)
_ORDINARY = pattern(
    r".{0,3}|\W{0,2}[A-Za-z][a-z]{0,10}\W{0,2}|[A-Z_]{1,11}|(?:[A-Z]{1,4}[a-z]{3,}){1,8}"  # words
    r"|[A-Z]{1,5}-?\d{1,6}|(?i:oauth[12]|x509)|https?://.*|\.?/[\w./-]*"  # a short code, a link or a path
)
_HEADER_VALUE = pattern(r"(?i:bearer|basic|token|digest|apikey) \S+$|[\w.-]+=\S")
# As in PWD=/home/kim and `private_key: ~/.ssh/id_rsa`. Base64 may begin with a slash too, but has capitals.
_FILE = pattern(r"(?:[~.]?/(?:[a-z._-]{2,}|Users)|[A-Z]:)(?:[/\\][\w .-]*)+|/(?:root|app|tmp|work(?:space)?)?")


@lru_cache(maxsize=8192)
def secrecy_of(name: str) -> Secrecy:
    """How plainly the name is a credential's. An identifier's and a paging token's are not."""
    words = "_".join(word for word in words_of(name) if not word.isdigit())
    if _STATEMENT.search(words) or _PAGING_TOKEN.search(words):
        return Secrecy.NONE
    if name.lower() == "clienttoken":  # AWS's names a request, where Vault's client_token is a credential
        return Secrecy.NONE
    if _VARIABLE_PASS.fullmatch(name):
        return Secrecy.KEY
    return next((secrecy for secrecy, ending in _NAMES.items() if ending.search(words)), Secrecy.NONE)


def is_credential_name(name: str) -> bool:
    """Whether the name alone suggests a credential, as `boarding_pass` does not. `is_credential` sees the value too."""
    return secrecy_of(name) > (Secrecy.DOUBTFUL if words_of(name)[-1:] == ("pass",) else Secrecy.NONE)


def is_credential_parameter(name: str) -> bool:
    """The same for a URL's parameters, where a bare `key` or `sig` is one too."""
    return is_credential_name(name) or name.lower() in _URL_ONLY_NAMES or words_of(name)[-1:] == ("signature",)


def secrets_in_cookies(header: str) -> Iterator[str]:
    """The values in a Cookie header that may be a session's. A short one, such as a language, is a setting."""
    for name, _, value in (pair.strip().partition("=") for pair in header.split(";")):
        if len(value) >= _LEAST_SESSION_ID or is_credential_name(name) or _SESSION_COOKIE.search(name):
            yield value.strip('"')
            if "\\" in value:  # its server reads the escapes, and may repeat it without them
                from http.cookies import SimpleCookie

                yield SimpleCookie().value_decode(value)[0]


def _secrecy_of_pair(key: str, holder: Mapping[str, Any]) -> Secrecy:
    """That of a value's label: variables, headers and tags are often {"name": "DB_PASSWORD", "value": ...}."""
    if (own_labels := _labels_for(key)) is None:
        return Secrecy.NONE
    keys = [(squashed(other), label) for other, label in holder.items() if type(other) is type(label) is str]
    is_a_pair = len(holder) == 2
    labels = [label for name, label in keys if name in own_labels or (is_a_pair and name.endswith(("key", "name")))]
    is_prose = not squashed(key).endswith("value")  # a text under "Reset password" is no password
    return max((secrecy_of(label) for label in labels if not (is_prose and " " in label)), default=Secrecy.NONE)


@lru_cache(maxsize=8192)
def _labels_for(key: str) -> tuple[str, ...] | None:
    """The keys that label this one in an object of any size. None unless it may be a pair's value."""
    if not (match := _VALUE_KEY.fullmatch(squashed(key))):
        return None
    if match[0] == "value" or key == "#text":
        return "key", "name", "optionname", "parameterkey", "parametername"
    return (f"{match[1]}key", f"{match[1]}name") if match[0].endswith("value") else ()


def _is_declared_secret(key: str, holder: Mapping[str, Any]) -> bool:
    stated = holder.get("type", holder.get("Type"))
    stated = stated if type(stated) is str else ""
    if key.lower() == "value":
        return stated in _SECRET_TYPES or any(holder.get(flag) is True for flag in _SECRET_FLAGS)
    if type(kind := holder.get("kind")) is str:
        return kind == "Secret"
    is_listed = isinstance(metadata := holder.get("metadata"), dict) and "name" in metadata  # and so has no kind
    return is_listed and re.fullmatch(_KUBERNETES_TYPE, stated) is not None


def secrecy_at(key: str, holder: Mapping[str, Any], outer: Secrecy) -> Secrecy:
    """The secrecy of an object's member, where the object itself stands under a name of `outer` secrecy.

    Under `api_keys`, an id or a date is data. An object that has an id or a name describes a credential, and its
    other members are only in doubt; any other object is a map of credentials.
    """
    if outer is Secrecy.DECLARED or (key in _PAYLOADS and _is_declared_secret(key, holder)):
        return Secrecy.DECLARED
    own = secrecy_of(key) or _secrecy_of_pair(key, holder)
    if not outer or not _DESCRIPTIONS.isdisjoint(last := words_of(key)[-1:]):
        return own
    if last == ("pin",):
        return Secrecy.PASSWORD
    if not _CONTENTS.isdisjoint(last):
        return max(own, outer, Secrecy.TOKEN)
    return max(own, Secrecy.DOUBTFUL if "id" in holder or "name" in holder else outer)


def is_named_by_a_sibling(key: str) -> bool:
    """Whether the values beside it may decide its secrecy. For any other key, the names beside it suffice."""
    return key in _PAYLOADS or _labels_for(key) is not None


def secret_arguments(items: list[Any]) -> Iterator[int]:
    """The places of the credentials in a list that is a command's arguments: ["--password", "x"]."""
    for at, (option, item) in enumerate(pairwise(items), 1):
        is_an_option = type(option) is str and _OPTION.fullmatch(option)
        if is_an_option and type(item) is str and item[:1] != "-" and is_secret(item, secrecy_of(option)):
            yield at


def is_credential(name: str, value: Any) -> bool:
    """Whether the value under this name is a credential or, if it is a list or an object, has one in it."""
    return bool(secrecy_of(name)) and any(_credentials(value, secrecy_of(name), Secrecy.NONE))


def is_secret(value: Any, secrecy: Secrecy) -> bool:
    """Whether a text or a number is a credential, under a name of this secrecy."""
    if type(value) is int:
        return secrecy >= Secrecy.KEY and value >= (_LEAST_PIN if secrecy > Secrecy.KEY else _LEAST_NUMERIC_KEY)
    if not secrecy or type(value) is not str or _NO_VALUE.fullmatch(value):
        return False
    if secrecy >= Secrecy.KEY:
        return not _FILE.fullmatch(value)
    if _NO_TOKEN.fullmatch(value):
        return False
    if secrecy is Secrecy.TOKEN or _HEADER_VALUE.match(value):
        return True
    return value.isascii() and " " not in value and not _ORDINARY.fullmatch(value)


def credentials_in(arguments: Mapping[str, Any]) -> Iterator[str]:
    """The credentials among a call's arguments, at any depth. Here a name in doubt is taken at its word."""
    return _credentials(arguments, Secrecy.NONE, Secrecy.TOKEN)


def _credentials(value: Any, secrecy: Secrecy, least: Secrecy) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _credentials(item, secrecy_at(str(key), value, secrecy), least)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _credentials(item, secrecy, least)
    elif secrecy and is_secret(value, max(secrecy, least)):
        yield str(value)
