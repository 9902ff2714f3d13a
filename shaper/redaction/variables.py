"""Which of a request's ${VARIABLES} are credentials: by their name, their use or their form.

Any other is a setting, such as a client number or a warehouse, which data may rightly repeat.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from shaper.callers import CALLER_HEADER, CALLER_ID
from shaper.redaction import forms
from shaper.redaction.assignments import named_credentials
from shaper.redaction.credentials import Secrecy, is_credential_parameter, secrecy_of, secrets_in_cookies
from shaper.values.names import names, words_of
from shaper.values.patterns import pattern

SentUnder = Mapping[str, tuple[str, ...]]

_VARIABLE = pattern(r"\$\{([\w.-]+)\}")
_NAMED_IN_TEXT = pattern(r"""([\w-]{1,64})(?:["']? ?[=:] ?["']?|(?: [^<>]{0,200})?>(?:<!\[CDATA\[)?)\$\{([\w.-]+)\}""")
_AS_USER_INFO = pattern(r"://(?:[^/@\s]*:)?\$\{(\w+)\}@")
_CREDENTIAL_WORDS = names("key keys pat pin pass secret password token credentials signature")
_SETTING_WORDS = names(
    "url uri base host domain port endpoint region zone env version lang locale id ids uuid sha name user username"
    " email org owner repo project tenant company site path file"
)
_LETTERS_OR_DIGITS = pattern(r"[A-Za-z]+|\d+")
_OPAQUE = pattern(r"[\w+/=%.~!@#$^&*-]{8,}", re.ASCII)
_LEAST_TURNS = 4  # between letters and digits: `k8s-prod` has three runs of them, and a random key far more
_LEAST_IN_DOUBT = 6  # `key=${PROJECT}` and a cookie may carry a short setting
_LEAST_RANDOM = 20


def names_sent_under(*templates: Any) -> SentUnder:
    """The names that each variable is sent under. A template is a text, or any nest of tables and lists of them."""
    found: dict[str, tuple[str, ...]] = {}
    for variable, name in _uses(list(templates), ""):
        found[variable] = (*found.get(variable, ()), name)
    return found


def _uses(template: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(template, Mapping):
        for key, item in template.items():
            yield from _uses(item, str(key))
    elif isinstance(template, list | tuple):
        for item in template:
            yield from _uses(item, name)
    elif isinstance(template, str):
        yield from ((variable, name) for variable in _VARIABLE.findall(template))
        yield from ((variable, inner) for inner, variable in _NAMED_IN_TEXT.findall(template))
        yield from ((variable, "password") for variable in _AS_USER_INFO.findall(template))


def secrets_among(environment: Mapping[str, str], sent_under: SentUnder) -> list[str]:
    """The values to mask in data. Of a URL or a connection string that is only its credentials, so its host shows."""
    return [secret for name, value in environment.items() for secret in _secrets(name, value, sent_under.get(name, ()))]


def private_among(environment: Mapping[str, str]) -> tuple[str, ...]:
    """The values to mask in failures and logs. Callers may read their own ids, which often explain a refusal."""
    return tuple(value for name, value in environment.items() if name != CALLER_ID)


@lru_cache(maxsize=4096)  # each caller has values of their own
def _secrets(name: str, value: str, sent_under: tuple[str, ...]) -> tuple[str, ...]:
    last_word = words_of(name)[-1:]
    is_setting = not _SETTING_WORDS.isdisjoint(last_word)
    if any(secrecy_of(each) > Secrecy.DOUBTFUL for each in (name, *sent_under)):
        return _with_its_parts(name, value)
    is_suggested = any(map(is_credential_parameter, (name, *sent_under))) or (
        not is_setting and (name.startswith(CALLER_HEADER) or not _CREDENTIAL_WORDS.isdisjoint(words_of(name)))
    )
    if (is_suggested and len(value) >= _LEAST_IN_DOUBT) or last_word == ("pin",):
        return _with_its_parts(name, value)
    if not is_setting and _looks_random(value):
        return (value,)
    spans = (*forms.known_tokens(value), *forms.url_credentials(value, strict=True), *named_credentials(value))
    parts = [value[start:end] for start, end in spans]
    return (*parts, *(part.partition(":")[2] for part in parts if ":" in part))


def _with_its_parts(name: str, value: str) -> tuple[str, ...]:
    """A header comes whole, as `Bearer …` or as several cookies, and a source may repeat only a part."""
    if not name.startswith(CALLER_HEADER):
        return (value,)
    parts = (value.rpartition(" ")[2], *secrets_in_cookies(value))
    return (value, *(part for part in parts if part != value and len(part) >= _LEAST_IN_DOUBT))


def _looks_random(value: str) -> bool:
    """Whether letters and digits, or capitals and small letters, take turns as they do in no word or code."""
    if not _OPAQUE.fullmatch(value) or (value.isupper() and len(value) < _LEAST_RANDOM):
        return False
    turns = max(len(_LETTERS_OR_DIGITS.findall(part)) for part in re.split(r"[-_./]", value))
    return turns >= _LEAST_TURNS or (len(value) >= _LEAST_RANDOM and len(words_of(value)) * 3 > len(value))
