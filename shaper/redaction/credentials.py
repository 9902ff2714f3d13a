"""Which names, and which values under them, are credentials."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from shaper.values.names import words_of

_CREDENTIAL_ENDING = re.compile(
    r"(?:passwords?|passwd|passphrase|passcode|pwd|(?:user|db|admin|login|root|member|mbr)(?:pw|pass)"
    r"|keybase"
    r"|secrets?|creds|credentials?|authorization|cookies?|token|jwt|bearer"
    r"|(?:api|access|secret|private|service|auth|app|license|signing|encryption|master|account|subscription"
    r"|crtfc|client|consumer|session|shared|cert|confm)keys?|sessionid|connectionstring|connstr"
    r"|비밀번호|패스워드|암호|인증키|비밀키|토큰)(?:hash|digest|value|string|data|id|confirm|confirmation|enc|encrypted|plain)?$"
)
_CREDENTIAL_WORDS = frozenset({"pw", "pwd", "pswd", "auth", "otp", "dsn", "cvv", "cvc"})
_PAGING = re.compile(
    r"page|paging|pagination|next|prev|continu|cursor|skip|sync|delta|scroll|resum|start|after|before|offset|search|marker"
)
_STATEMENTS = frozenset({"has", "is", "use", "uses", "require", "requires", "allow", "num", "max", "total"})
_URL_ONLY_NAMES = frozenset({"key", "sig", "signature", "appid", "pass", "hmac"})
_LABELS = ("name", "Name", "key", "Key", "ParameterKey", "ParameterName", "OptionName")
LABELLED_VALUES = frozenset({"value", "Value", "ParameterValue"})
_NO_SECRETS = frozenset({"true", "false", "null", "none"})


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


@lru_cache(maxsize=8192)
def is_credential_parameter(name: str) -> bool:
    """The same for a URL's parameters, where a bare `key` or `sig` is one too."""
    words = words_of(name)
    return is_credential_name(name) or name.lower() in _URL_ONLY_NAMES or words[-1:] == ("signature",)


def label_of(pair: dict[str, Any]) -> str:
    """Environment variables, headers and tags are often {"name": "DB_PASSWORD", "value": ...}."""
    return next((label for key in _LABELS if type(label := pair.get(key)) is str), "")


def is_credential(name: str, value: Any) -> bool:
    """By name, unless the value cannot be one: a flag, or under "token" a count or a coin's symbol."""
    if not value or value is True or not is_credential_name(name):
        return False
    if type(value) is str and value.lower() in _NO_SECRETS:
        return False
    is_plain = type(value) is int or (type(value) is str and re.fullmatch(r"[A-Z]{2,6}|\d{1,5}", value) is not None)
    return not (is_plain and name.lower().endswith("token"))


def credentials_in(value: Any, name: str = "") -> Iterator[str]:
    """The credentials among a call's arguments, at any depth."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from credentials_in(item, name if is_credential_name(name) else str(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from credentials_in(item, name)
    elif isinstance(value, str | int) and is_credential(name, value):
        yield str(value)
