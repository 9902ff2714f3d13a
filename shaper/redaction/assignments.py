"""Finding the credentials that a text gives a name to: `password=x`, `"token": "x"`, `<secret>x</secret>`.

Source code and sentences have the same look. `api_key=api_key` and "password: must be longer" hold no credential.
"""

import re
from collections.abc import Iterator

from shaper.redaction.credentials import Secrecy, is_secret, secrecy_of
from shaper.redaction.forms import Span
from shaper.values.names import names, words_of

_QUOTE = r"""\\{0,3}["']"""
_ASSIGNMENT = re.compile(
    r"(?<![\w-])(?P<name>(?:(?i:api|access|secret|private|license) )?[\w-]{2,64}+)"
    rf"(?:(?:{_QUOTE})?,?(?:\s|\\n){{1,40}}(?:{_QUOTE})?[Vv]alue|(?:{_QUOTE}),(?:{_QUOTE})[Vv]alue)?"  # a labelled pair
    rf"(?:{_QUOTE}\]?|\*\*|`)?"
    r"(?P<sign>(?:: \w{1,20})?[ \t]{0,40}(?:=>|:=|=(?!=))(?:[ \t]{1,40}(?![\w-]+=[^=\s]))?"
    r"|[ \t]?:(?![:/])(?:\*\*(?= ))?[ \t]{0,40}|>| (?=[^\s-]))"
)
_QUOTED = re.compile(
    r"""[bru]?(?:"((?:[^"\\\n]|\\.){0,8192}+)"|'([^'\n]{0,8192})'|`([^`\n]{0,8192})`|\\+"([^"\\\n]*))"""
)
# A comma, semicolon or ampersand belongs to the value unless the value ends there or another assignment follows.
_BARE = re.compile(
    r"(?:(?:Bearer|Basic|Token|Digest|token) )?"
    r"(\$?\{\{[^\n}]{0,200}\}\}|\$?\{[^\n}]{0,200}\}|\$\([^\n)]{0,200}\)|<[^\n>]{0,200}>"
    r"""|(?:[^\s,;&<"'`\\]|\\(?![nrt"'\\])|[,;&](?![\s"']|$|[\w .-]{1,40}[=:]))+)"""
)
_MORE_COOKIES = re.compile(r"(?:; ?[\w.-]+=[^\s;\"']*)*")
_ATTRIBUTE = re.compile(r"[A-Za-z_$]{1,30}\d?(?:(?:[?!]?\.|::|->)[A-Za-z_]{1,40}\d?)+!?")
_YAML_TAG = re.compile(r"![A-Za-z]+ \S")
_EXPRESSION = re.compile(r"[(\[]|(?:[A-Za-z_$][\w$]*(?:\??\.|::|->))*[A-Za-z_$][A-Za-z_]*\d{0,3}!?(?:\(|\[)")
_VARIABLE = re.compile(r"[&*]?[A-Za-z_]{1,40}")
_SEVERAL_WORDS = re.compile(r"_|[a-z][A-Z][a-z]")
_NEXT_WORD = re.compile(r",? (?![\w-]+ ?[=:])[^\W\d_]")
_DECLARED = re.compile(r"(?:\.|\b(?:const|let|var|val|final|String|string) )$")
_WORD = re.compile(r"[^\W\d_][^\W\dA-Z_]{1,14}|[AI]")
_LOOK_BEHIND = 80
# What stands where a value would, in a declaration or a validator's message.
_NO_VALUES = names(
    "str string bytes int bool boolean any text varchar secretstr await new this self lambda"
    " required optional missing invalid incorrect expired empty unset hidden changed"
)
_VARIABLE_WORDS = names("key token secret password passwd pass pwd pw auth credentials value")


def named_credentials(text: str, *, strict: bool = False) -> Iterator[Span]:
    """The values that stand after a credential's name. `strict` is for failures, where a doubt is a credential."""
    position = 0
    for match in _ASSIGNMENT.finditer(text):
        if (secrecy := secrecy_of(match["name"])) and match.start() >= position and _assigns(match):
            span = _value(match, max(secrecy, Secrecy.TOKEN) if strict else secrecy)
            if span and (strict or not _is_code(match, span, secrecy)):
                position = span[1]
                yield span


def _assigns(match: re.Match[str]) -> bool:
    """A space assigns only after a command's option, and `>` only after a tag's name."""
    if match["sign"] == ">":
        return match.string[max(match.start() - 1, 0) : match.start()] in ("<", ":")
    return match["sign"] != " " or match["name"].startswith("--")


def _value(match: re.Match[str], secrecy: Secrecy) -> Span | None:
    """Where the assigned value stands, if it is a credential's."""
    text = match.string
    if quoted := _QUOTED.match(text, match.end()):
        group = quoted.lastindex or 0
        return quoted.span(group) if is_secret(quoted[group], secrecy) else None
    if not (bare := _BARE.match(text, match.end())):
        return None
    value = _without_closing_marks(bare[1])
    start, end = bare.start(1), bare.start(1) + len(value)
    has_scheme = start > bare.start()
    if not is_secret(value, max(secrecy, Secrecy.TOKEN) if has_scheme else secrecy) or _is_prose(match, value, end):
        return None
    cookies = _MORE_COOKIES.match(text, end) if match["name"].lower() == "cookie" else None
    return start, cookies.end() if cookies else end


def _without_closing_marks(value: str) -> str:
    """Takes off a sentence's full stop, and the brackets that were opened before the value."""
    trimmed = value.rstrip(".:)]}")
    return value.rstrip(".:") if any(bracket in trimmed for bracket in "([{") else trimmed


def _is_prose(match: re.Match[str], value: str, end: int) -> bool:
    """As in "Invalid token: expired" and "Reset password: users get no mail"."""
    if value.lower() in _NO_VALUES or not any(map(str.isalnum, value)):
        return True
    if "=" in match["sign"] or match["sign"] == ">" or not _WORD.fullmatch(value):
        return False
    is_in_a_sentence = _NEXT_WORD.match(match.string, end) is not None
    return not value.isascii() or (is_in_a_sentence and not _is_a_setting(match))


def _is_a_setting(match: re.Match[str]) -> bool:
    return match["name"].isupper() and "_" in match["name"]


def _is_code(match: re.Match[str], span: Span, secrecy: Secrecy) -> bool:
    """Whether a value with no quotes is an expression or a variable, rather than the credential itself."""
    text, name, value = match.string, match["name"], match.string[slice(*span)]
    if span[0] > match.end() or match["sign"] == ">":
        return False
    is_an_object = value[0] == "{" and ":" in match["sign"] + value
    if is_an_object or _EXPRESSION.match(value) or _YAML_TAG.match(text, span[0]):
        return True
    before, after = text[max(match.start() - _LOOK_BEHIND, 0) : match.start()], text[span[1] : span[1] + 2]
    is_indented_statement = match["sign"].startswith(" =") and before.endswith(("  ", "\t"))
    is_in_code = after.startswith((",", ")", "}", " }")) or is_indented_statement or bool(_DECLARED.search(before))
    ends_as_a_variable = not _VARIABLE_WORDS.isdisjoint(words_of(value)[-1:])
    if _ATTRIBUTE.fullmatch(value):
        return is_in_code or ends_as_a_variable or secrecy < Secrecy.PASSWORD or match["sign"].startswith(" =")
    if not _VARIABLE.fullmatch(value):
        return False
    is_named_as_a_variable = ends_as_a_variable or bool(_SEVERAL_WORDS.search(value))
    if secrecy is Secrecy.PASSWORD:  # a password may be any word
        return is_in_code and is_named_as_a_variable
    return value == name or (
        (is_in_code or match["sign"].startswith(" =")) and (is_named_as_a_variable or value.islower())
    )
