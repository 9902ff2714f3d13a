"""Finding credentials by their form: well-known tokens, the parts of a URL, and the quick look that rules all out.

Every repetition here is bounded or anchored, so that hostile text costs linear time.

A text with no sign has nothing that this module or assignments.py would find, and JSON with no sign has no key that
names a credential.
"""

import html
import json
import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from urllib.parse import quote, quote_plus, unquote

from pydantic_core import SchemaValidator, core_schema

from shaper.redaction.credentials import (
    DECLARATION_SIGN,
    NAME_SIGN,
    Secrecy,
    is_credential_parameter,
    is_secret,
    secrecy_of,
)
from shaper.values.patterns import pattern
from shaper.values.plain import dump_json

MASK = "***"

Span = tuple[int, int]

# Each issuer's prefix, and what follows it. They keep to the syntax that Python and Rust share: see `searcher`.
_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|gl(?:pat|rt|dt|ptt)-[A-Za-z0-9_-]{16,}"
    r"|[sr]k_(?:live|test)_[A-Za-z0-9]{8,}|(?:live|test)_g?sk_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9]{16,}"
    r"|sk-(?:(?:proj|ant|svcacct|admin|or)-[A-Za-z0-9_-]{30,}|(?:[a-z0-9]+-){0,2}[A-Za-z0-9]{20,})"
    r"|x(?:ox[abceprs]|app)-[0-9][A-Za-z0-9-]{9,}|A[KS]IA[0-9A-Z]{16}|AIza[A-Za-z0-9_-]{30,}|ya29\.[A-Za-z0-9_.-]{20,}"
    r"|GOCSPX-[A-Za-z0-9_-]{20,}|(?:npm|hf|gsk|ntn|lin_api|glsa|dop_v1|shp(?:at|ss|ca))_[A-Za-z0-9]{30,}"
    r"|pypi-AgE[A-Za-z0-9_-]{30,}|hvs\.[A-Za-z0-9_-]{24,}|SG\.[A-Za-z0-9_-]{20,}\.[A-Za-z0-9_-]{20,}"
    r"|ATATT[A-Za-z0-9_=-]{30,}|00D[A-Za-z0-9]{12}![A-Za-z0-9_.]{20,}"
    r"|eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"
)
_KEY_BEGINS = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_WEBHOOKS = r"hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot"
_SCHEMES = "(?:Bearer|Basic) "
# Where a command, a statement or a sentence has a password with no sign of assignment.
_PASSWORD_PLACES = (
    r"curl (?:-[A-Za-z]+ (?:[A-Z]+ )?){0,4}(?:-u|--user) [A-Za-z0-9_.@-]+:"
    r"|(?:mysql|mysqldump|mariadb) (?:[A-Za-z0-9_.=-]+ ){0,8}-p|sshpass -p ?"
    r"|jdbc:oracle:[a-z]+:[A-Za-z0-9_]+/|login [A-Za-z0-9_.@-]+ password "
)
_QUOTED_PASSWORD_PLACES = (
    r"""(?i:identified by|(?:with|encrypted) password) |setPassword\(|define\( ?.{1,2}[A-Z]+_PASSWORD.{1,2}, """
)
_SPOKEN_PASSWORD_PLACES = r"(?i:password|api key|token) is |(?:비밀번호|패스워드|암호)는 "
_PLACES = f"{_PASSWORD_PLACES}|{_QUOTED_PASSWORD_PLACES}|{_SPOKEN_PASSWORD_PLACES}"
_USER_INFO_SIGN = r'://[^ "@/]*(?::[^ "@]*)?@'
_FORM_SIGN = rf"{_TOKENS}|{_KEY_BEGINS}|{_WEBHOOKS}|{_SCHEMES}[A-Za-z0-9_.+/]{{16}}|{_USER_INFO_SIGN}|{_PLACES}"

# A token may follow an escape, as in JSON inside a string and in an encoded URL.
_KNOWN_TOKEN = pattern(rf"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%\w\w))(?:{_TOKENS})[\w-]*", re.ASCII)
_PRIVATE_KEY = pattern(
    rf"{_KEY_BEGINS}(?=(?:\s|\\+[nr]){{0,40}}(?:[\w+/]{{4}}|\Z))[\s\S]*?(?:-----END [A-Z ]{{0,40}}-----|\Z)"
)
_WEBHOOK = pattern(rf"(?:{_WEBHOOKS})([\w/:-]{{16,}})")
_SCHEME_IN_DATA = pattern(rf"\b{_SCHEMES}(?=[\w.+/]{{16}})(?![A-Za-z][a-z]*\b|[A-Za-z_.]+\b)([\w.~+/=-]+)", re.ASCII)
_SCHEME_IN_MESSAGE = pattern(r"\b(?:[Bb]earer|Basic|Token) (?![a-z]+\b(?![-._=+/]\w))([\w.~+/=-]{4,})")
_PLACED_PASSWORD = pattern(
    rf"""(?:{_PASSWORD_PLACES})["']?([^\s"'`]+?)(?=@[\w./-]+[:/]|[\s"'`]|$)"""
    rf"""|(?:{_QUOTED_PASSWORD_PLACES})["']([^"'\n]+)"""
    # In a sentence, it takes both letters and digits, at the end of a clause, to be plainly no word.
    rf"""|(?:{_SPOKEN_PASSWORD_PLACES})["'`]?(?=[!-~]{{0,40}}\d)(?=[!-~]{{0,40}}[A-Za-z])([A-Za-z\d_!@#$%^&*+=]{{6,}}+)"""
    r"""(?=[.,](?!\S)|["'`\n]|$| ?(?:입니다|이에요|예요))"""
)
_HEADER_LINE = pattern(r"(?i)\b(?:authorization|cookie): ([^\r\n'\"]+)")

_USER_INFO = pattern(r'(?<=://)(?:[^\s/?#"<>]{1,512}|[\w.%-]{0,64}:(?!\d+[/?#])[^\s"<>@]{1,512})(?=@)')
_QUERY = pattern(r"\?[^\s\"'<>]+")
_PARAMETER = pattern(r"[?&;#]([\w.%$\[\]-]{1,64})=([^\s&;#\"'<>]+)")
_SIGNATURE = pattern(r"(?i)[?&;](?:[\w-]{0,20}signature|sig|hmac|token|jwt|tempauth)=")
# What a signed link has for itself alone. An `access_token` or a password beside them opens far more than the link.
_OF_THE_LINK = pattern(r"(?i)(?:x-(?:amz|goog|oss)-)[\w-]+|\w*signature|sig|hmac|token|jwt|tempauth|\w*keyid")
_LEAST_OPAQUE = 16  # a shorter `?key=ABC-1` is an identifier
_LEAST_TOKEN_AS_USER = 20  # a shorter `git@` is a user's name
_LEAST_UNMISTAKABLE = 6


def known_tokens(text: str) -> Iterator[Span]:
    """The tokens, private keys and webhooks whose form gives them away, and the passwords whose place does."""
    if not has_signs(text, _FORM_SIGN):
        return
    yield from (match.span() for form in (_KNOWN_TOKEN, _PRIVATE_KEY) for match in form.finditer(text))
    yield from (match.span(1) for form in (_WEBHOOK, _SCHEME_IN_DATA) for match in form.finditer(text))
    for match in _PLACED_PASSWORD.finditer(text):
        if is_secret(match[place := match.lastindex or 0], Secrecy.PASSWORD):
            yield match.span(place)


def url_credentials(text: str, *, strict: bool = False) -> Iterator[Span]:
    """The credentials in a text's URLs. `strict` is for the URLs that a tool calls, where a doubt is a credential."""
    for match in _USER_INFO.finditer(text) if "@" in text else ():
        user, colon, password = match[0].partition(":")
        if strict or (is_secret(password, Secrecy.PASSWORD) if colon else len(user) >= _LEAST_TOKEN_AS_USER):
            yield match.span()
    for match in _PARAMETER.finditer(text) if "=" in text else ():
        name, value = match.groups()
        is_taken_at_its_word = (strict or len(value) >= _LEAST_OPAQUE) and is_credential_parameter(name)
        if is_secret(value, Secrecy.KEY if is_taken_at_its_word else secrecy_of(name)):
            yield match.span(2)


def link_signatures(text: str) -> Iterator[Span]:
    """The values that make a signed link work. A token of an account is not one, whatever it is called."""
    for query in _QUERY.finditer(text):
        if _SIGNATURE.search(query[0]):
            for match in _PARAMETER.finditer(text, *query.span()):
                is_an_accounts = _KNOWN_TOKEN.match(match[2]) and not match[2].startswith(("eyJ", "AKIA", "ASIA"))
                if _OF_THE_LINK.fullmatch(match[1]) and not is_an_accounts:
                    yield match.span(2)


def request_parts(text: str) -> Iterator[Span]:
    """What a failure or a log may quote of a request: every query value, and headers that authorize."""
    for query in _QUERY.finditer(text):
        yield from (match.span(2) for match in _PARAMETER.finditer(text, *query.span()))
    yield from (match.span(1) for form in (_HEADER_LINE, _SCHEME_IN_MESSAGE) for match in form.finditer(text))


def occurrences(text: str, secrets: tuple[str, ...]) -> Iterator[Span]:
    """Where these values stand, as they are or as a URL or a body spells them."""
    for spelling in filter(text.__contains__, spellings(secrets)):
        # A short value counts only where it stands alone, or "80" would be cut out of "18000".
        form = re.escape(spelling)
        form = form if len(spelling) >= _LEAST_UNMISTAKABLE else rf"(?<![^\W_]){form}(?![^\W_])"
        yield from (match.span() for match in re.finditer(form, text))


@lru_cache(maxsize=1024)  # each caller has secrets of their own
def spellings(secrets: tuple[str, ...]) -> frozenset[str]:
    """Cached, since one call's secrets are looked for in every value that it shows or holds."""
    return frozenset(
        form
        for secret in filter(None, secrets)
        for text in (secret, unquote(secret))
        for form in (text, *_escaped(text), *_encoded(text.encode(errors="replace")))
    )


def _escaped(text: str) -> Iterator[str]:
    """As it stands in a URL, in XML or HTML, and in JSON or a repr, where each writer escapes other characters."""
    in_url = quote(text, safe="", errors="replace"), quote(text, errors="replace"), quote_plus(text, errors="replace")
    in_json = dump_json(text)[1:-1], json.dumps(text)[1:-1]
    in_safe_json = tuple(re.sub("[<>&]", lambda sign: f"\\u{ord(sign[0]):04x}", each) for each in in_json)
    for form in (*in_url, *in_json, *in_safe_json):
        for cased in (str.lower, str.upper):
            spelt = _with_hex_digits(form, cased)
            yield from (spelt, spelt.replace("/", "\\/"))
        yield form
    yield from (repr(text)[1:-1], ascii(text)[1:-1], repr(text.encode(errors="replace"))[2:-1])
    for apostrophe in ("'", "&apos;", "&#39;", "&#x27;"):
        in_markup = html.escape(text).replace("&#x27;", apostrophe)
        yield from (in_markup, in_markup.encode("ascii", "xmlcharrefreplace").decode())


def _with_hex_digits(text: str, cased: Callable[[str], str]) -> str:
    return re.sub(r"(?<=%)\w\w|(?<=\\u)\w{4}", lambda digits: cased(digits[0]), text)


def _encoded(secret: bytes) -> Iterator[str]:
    """In hexadecimal and in base64. Inside a longer value, as in "user:password", it may start at any of 3 places."""
    if len(secret) < _LEAST_UNMISTAKABLE:
        return
    yield from (secret.hex(), secret.hex().upper())
    for encode in (b64encode, urlsafe_b64encode):
        yield encode(secret).decode()
        for before in range(3):
            # Only the characters whose six bits all come from the secret.
            yield encode(bytes(before) + secret).decode()[(before * 8 + 5) // 6 : (before + len(secret)) * 8 // 6]


_NAME_ENDS = r"""(?:["'=:>|]|value|type=)"""
SIGNS = (
    rf"(?i:(?:{NAME_SIGN}){_NAME_ENDS}|--[^ ]*(?:{NAME_SIGN}) "
    rf"|[?&;#](?:key|sig|appid|hmac|sessionid|[^ =]*signature)=)|{_FORM_SIGN}|{DECLARATION_SIGN}"
)


@cache
def searcher(pattern: str) -> Callable[[str | bytes], bool]:
    """Tells whether a text, which must have no lone surrogate, has a match of `pattern`.

    pydantic's engine is Rust's regex crate. It reads a byte in about a nanosecond however many alternatives the
    pattern has, where Python's `re` tries each of them at each character.
    """
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")).isinstance_python


_PART_SIZES = (4000, 100)  # a part that has a sign is parted again
# No finder reads on into a line that opens so: it is no indented value, no pair's second half and no table's row.
_NEW_MATTER = pattern(r"""\n(?![\s"'\\]|[Vv]alue|[^\n|]*+\|)""")


def parts_with_signs(text: str, sizes: tuple[int, ...] = _PART_SIZES) -> Iterator[tuple[int, str]]:
    """The parts of a text that may have a credential, each after its start. In a large log they are few."""
    if not sizes or "PRIVATE KEY" in text:  # a key runs over any lines
        yield 0, text
        return
    start = 0
    while start < len(text):
        end = cut.end() if (cut := _NEW_MATTER.search(text, start + sizes[0])) else len(text)
        if has_signs(part := text[start:end]):
            yield from ((start + offset, inner) for offset, inner in parts_with_signs(part, sizes[1:]))
        start = end


def has_signs(text: str | bytes, signs: str = SIGNS) -> bool:
    return searcher(signs)(text if isinstance(text, bytes) or text.isascii() else text.encode(errors="replace"))
