"""Finding the credentials that a text gives a name to: in an assignment, or in a Markdown table.

Source code and sentences have the same look. `api_key=api_key` and "password: must be longer" hold no credential.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from shaper.redaction.credentials import Secrecy, is_secret, secrecy_of
from shaper.redaction.forms import Span
from shaper.values.names import names, words_of
from shaper.values.patterns import pattern

_QUOTE = r"""\\{0,3}["']"""
_PAIRS_VALUE = rf"(?:{_QUOTE})?,?(?:\s|\\n){{1,40}}(?:{_QUOTE})?[Vv]alue|{_QUOTE},{_QUOTE}[Vv]alue"
_EQUALS = r"(?:: \w{1,20} )?[ \t]{0,40}(?:=>|:=|=(?!=))(?:[ \t]{1,40}(?![\w-]+=[^=\s]))?"
_COLON = r"[ \t]?:(?![:/])(?:\*\*(?= ))?[ \t]{0,40}"
_TYPE_ATTRIBUTE = r'(?: Type="[^"<>]{0,200}"(?=>))?'  # which WS-Security gives a password
_ASSIGNMENT = pattern(
    r"(?<![\w-])(?P<option>(?=--))?(?P<name>(?:(?i:api|access|secret|private|license) )?[\w-]{2,64}+)"
    rf"(?:{_PAIRS_VALUE})?(?:{_QUOTE}\]?|\*\*|`)?{_TYPE_ATTRIBUTE}"
    rf"(?P<sign>{_EQUALS}|{_COLON}|>|(?(option) (?=[^\s-])|(?!)))"  # a space assigns only after a command's option
)
_QUOTED = pattern(r"""[bru]?(?:"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|`([^`\n]*+)`|\\+"([^"\\\n]*))""")
_SCHEME = pattern(
    r"(?i:bearer|basic|token|apikey) |(?P<has_parameters>Digest|OAuth|AWS4-HMAC-SHA256) "
    r"|[A-Za-z-]{2,20} (?=[A-Za-z_.+/-]{0,40}\d)(?=[\w.+/=-]{16})"  # an API's own scheme, such as KakaoAK
)
# A comma, semicolon or ampersand belongs to the value unless the value ends there or another assignment follows.
_BARE = pattern(
    r"\$?\{\{[^\n}]{0,200}\}\}|\$?\{[^\n}]{0,200}\}|\$\([^\n)]{0,200}\)|<[^\n>]{0,200}>"
    r"""|(?:[^\s,;&<"'`\\]|\\(?![nrt"'\\])|[,;&](?![\s"']|$|[\w .-]{1,40}[=:]))++"""
)
# YAML's value on the line below its key: one word, which is no key, item or comment. A block may have more such lines.
_LINE_ENDS = r"(?=[ \t]*+(?:\r?\n|\Z)|[ \t]++#)"
_FIRST_WORD = rf"(?P<value>[^\s#{{\[-]\S*+)(?<!:){_LINE_ENDS}"
_FURTHER_WORD = rf"\r?\n(?P=indent)\S++(?<!:){_LINE_ENDS}"
_VALUE_BELOW = pattern(
    rf"(?P<block>[|>][-+]?)?[ \t]{{0,40}}\r?\n(?P<indent> {{1,80}}+)(?P<lines>{_FIRST_WORD}(?:{_FURTHER_WORD})*+)"
)
_COOKIES = pattern(r"[\w.-]+=[^\s;\"']*(?:; ?[\w.-]+=[^\s;\"']*)*")
_REST_OF_LINE = pattern(r"[^\r\n'\\]+")
_ELEMENT_TEXT = pattern(r"(?:<!\[CDATA\[)?([^<\n]+?)(?:\]\]>)?</")

_IDENTIFIER = r"[A-Za-z_$][\w$]{0,60}"
_MEMBER = r"(?:[?!]?\.|::|->)"
_ARGUMENTS = r"[(\[](?:[^\n]{0,200}(?:[)\]]|,$)|$)"  # they close on this line, or plainly go on in the next
_CALL = pattern(rf"(?:{_IDENTIFIER}{_MEMBER}){{0,8}}(?:{_IDENTIFIER}!?)?{_ARGUMENTS}", re.MULTILINE)
_ATTRIBUTE = pattern(rf"[A-Za-z_$]{{1,30}}\d?(?:{_MEMBER}[A-Za-z_]{{1,40}}\d?)+!?")
_TYPE = pattern(r"_?(?:[A-Z]{1,5}[a-z]{2,}\d{0,3})+[A-Z]?(?: [|=] |[,);])")
_YAML_TAG = pattern(r"![A-Za-z]+ \S")
_VARIABLE = pattern(r"[&*]?[A-Za-z_]{1,40}")
_SEVERAL_WORDS = pattern(r"_|[a-z][A-Z][a-z]")
_DECLARED = pattern(r"(?:\.|\b(?:const|let|var|val|final|String|string) )$")
_MEMBER_NAME = pattern(r"(?:[a-z]{1,10}_)?(?:token|password)")
_VARIABLE_WORDS = names("key token secret password passwd pass pwd pw auth credentials value")

_WORD = pattern(r"[^\W\d_][^\W\dA-Z_]{1,14}|[AI]")
_A_MEASURE = pattern(r"\d\d?(?:[-~]\d\d?)?(?: [a-z]{4}|자)")  # a rule for passwords: 8-20 characters
_LETTERS = pattern(r"[A-Za-z_]{2,15}")
_NEXT_WORD = pattern(r",? (?![\w-]+ ?[=:])[`\"'(]*[^\W\d_]")
# What stands where a value would, in a declaration or a validator's message.
_NO_VALUES = names(
    "str string bytes int bool boolean any text varchar secretstr await new this self lambda"
    " required optional missing invalid incorrect expired empty unset hidden changed"
)
_CHARS_BEFORE, _CHARS_ONWARD = 80, 240


class _Assignment(NamedTuple):
    """A credential's name, and the value with no quotes that follows it."""

    name: str
    sign: str
    secrecy: Secrecy
    value: str
    before: str  # what stands before the name on its line
    onward: str  # the text from the value's start


def named_credentials(text: str, *, strict: bool = False) -> Iterator[Span]:
    """The values that stand after a credential's name. `strict` is for failures, where a doubt is a credential."""
    position = 0
    for match in _ASSIGNMENT.finditer(text):
        if not (secrecy := secrecy_of(match["name"])) or match.start() < position:
            continue
        (start, end), is_credential = _value(match, max(secrecy, Secrecy.TOKEN) if strict else secrecy, strict)
        if is_credential:
            yield start, end
        # Another assignment may stand inside a value, but reading a long one again for each would take forever.
        if is_credential or end - start > _CHARS_ONWARD:
            position = end


def _value(match: re.Match[str], secrecy: Secrecy, strict: bool) -> tuple[Span, bool]:
    """Where the assigned value stands, and whether it is a credential."""
    text, name, start = match.string, match["name"], match.end()
    before = text[max(match.start() - _CHARS_BEFORE, 0) : match.start()].rpartition("\n")[2]
    if below := _value_below(match, before):
        if below["block"]:
            return (below.span("lines"), True) if is_secret(below["value"], secrecy) else ((start, start), False)
        start = below.start("value")
    if delimited := _delimited(match, start, before):
        group = delimited.lastindex or 0
        return delimited.span(group), is_secret(delimited[group], secrecy) and not _names_a_member(
            name, delimited[group]
        )
    if match["sign"] == ">":
        return (start, start), False
    if scheme := _SCHEME.match(text, start) if "auth" in name.lower() else None:
        found = (_REST_OF_LINE if scheme["has_parameters"] else _BARE).match(text, scheme.end())
        return (found.span(), is_secret(found[0], Secrecy.KEY)) if found else ((start, start), False)
    if not (bare := _BARE.match(text, start)):
        return (start, start), False
    value = _without_closing_marks(bare[0], before)
    assigned = _Assignment(name, match["sign"], secrecy, value, before, text[start : bare.end() + _CHARS_ONWARD])
    if is_secret(value, secrecy) and not _is_prose(assigned) and (strict or not _is_code(assigned)):
        return (start, start + len(value)), True
    return bare.span(), False


def _value_below(match: re.Match[str], before: str) -> re.Match[str] | None:
    """The value that YAML has on the next line, further in than its key."""
    is_a_key = ":" in match["sign"] and not before.strip("- \t")
    below = _VALUE_BELOW.match(match.string, match.end()) if is_a_key else None
    return below if below and len(below["indent"]) > len(before) else None


def _delimited(match: re.Match[str], start: int, before: str) -> re.Match[str] | None:
    """The value, if it plainly ends somewhere: in quotes, in an element, or as a header's cookies."""
    text = match.string
    if match["sign"] == ">":
        return _ELEMENT_TEXT.match(text, start) if before.endswith(("<", ":")) else None
    return _QUOTED.match(text, start) or (_COOKIES.match(text, start) if "cookie" in match["name"].lower() else None)


def _names_a_member(name: str, value: str) -> bool:
    """In `auth_key = "access_token"` the key is a dictionary's: it says where a credential is found."""
    return words_of(name)[-1:] == ("key",) and _MEMBER_NAME.fullmatch(value) is not None


def _without_closing_marks(value: str, before: str) -> str:
    """Takes off a sentence's full stop, and the brackets that were opened before the value."""
    for opening, closing in ("()", "[]", "{}"):
        if before.count(opening) > before.count(closing) and opening not in value.partition(closing)[0]:
            value = value.partition(closing)[0]
    return value.rstrip(".:")


def _is_a_setting(name: str) -> bool:
    return name.isupper() and "_" in name


def is_a_value(text: str) -> bool:
    """Whether a text that stands by itself beside a credential's name is no remark, type or variable's name."""
    is_a_remark = " " in text or text.lower() in _NO_VALUES or (_WORD.fullmatch(text) and not text.islower())
    is_code = _CALL.fullmatch(text) or (_VARIABLE.fullmatch(text) and "_" in text)
    return not (is_a_remark or is_code)


def _is_prose(assigned: _Assignment) -> bool:
    """As in "Invalid token: expired" and "Reset password: users get no mail"."""
    name, sign, secrecy, value, _, onward = assigned
    if value.lower().rstrip(")") in _NO_VALUES or (":" in sign and _A_MEASURE.match(onward)):
        return True
    is_a_word = _WORD.fullmatch(value) or (secrecy < Secrecy.PASSWORD and _LETTERS.fullmatch(value))
    if "=" in sign or not is_a_word:
        return False
    return not value.isascii() or (bool(_NEXT_WORD.match(onward, len(value))) and not _is_a_setting(name))


def _is_code(assigned: _Assignment) -> bool:
    """Whether the value is an expression, a type or a variable, rather than the credential itself."""
    name, sign, secrecy, value, before, onward = assigned
    is_spaced = " =" in sign
    is_in_code = (
        onward.startswith((",", ")", "}", " }"), len(value))
        or (is_spaced and before.endswith(("  ", "\t")))
        or bool(_DECLARED.search(before))
    )
    if sign == "=" and _is_a_setting(name) and not (is_in_code or "(" in before):  # a line of a .env file
        return bool(_ATTRIBUTE.match(onward) and _CALL.match(onward))
    is_of_a_colon = ":" in sign and (value[0] == "{" or _TYPE.match(onward) or _YAML_TAG.match(onward))
    if is_of_a_colon or _CALL.match(onward):
        return True
    ends_as_a_variable = not _VARIABLE_WORDS.isdisjoint(words_of(value)[-1:])
    if _ATTRIBUTE.fullmatch(value):
        return is_in_code or is_spaced or ends_as_a_variable or secrecy < Secrecy.PASSWORD
    if not _VARIABLE.fullmatch(value):
        return False
    is_named_as_a_variable = ends_as_a_variable or bool(_SEVERAL_WORDS.search(value))
    if secrecy is Secrecy.PASSWORD:  # a password may be any word
        return is_in_code and is_named_as_a_variable
    is_an_argument = is_in_code or is_spaced or (sign == "=" and before.endswith("  "))
    return value == name or (is_an_argument and (is_named_as_a_variable or value.islower()))


_TABLE = pattern(r"(?m)(?:^[^\n|]*+\|[^\n]*+\n?)++")
_ROW = pattern(r"[^\n]++")
_CELL = pattern(r"(?m)(?:^[ \t]*+\||\||^)(?![ \t]*+\r?$)((?:[^|\\\r\n]|\\.)*+)")  # a row's outer pipes are optional
_RULE = pattern(r":?-+:?")
_VERSION_OR_DATE = pattern(r"[v^~]?\d{1,4}(?:[-./]\d{1,4}){1,3}(?:[-+T]\S*)?")
_MARKUP = " \t`"
_MOST_WORDS_OF_A_NAME = 3


class _MarkdownCell(NamedTuple):
    text: str
    span: Span
    follows_a_pipe: bool

    @property
    def secrecy(self) -> Secrecy:
        """That of the values which this cell names. A sentence that ends in "password" names none."""
        is_a_name = len(self.text.split()) <= _MOST_WORDS_OF_A_NAME
        return secrecy_of(self.text.strip("*")) if is_a_name else Secrecy.NONE


def tabled_credentials(text: str) -> Iterator[Span]:
    for table in _TABLE.finditer(text) if "|" in text else ():
        rows = [_cells(text, row.span()) for row in _ROW.finditer(text, *table.span())]
        by_column: list[Secrecy] = []
        for row, following in pairwise([*rows, []]):
            if following and all(_RULE.fullmatch(cell.text) for cell in following):
                by_column = [cell.secrecy for cell in row]
                continue
            yield from (cell.span for cell, header in zip(row, by_column, strict=False) if _is_under(cell, header))
            # With no pipe before it, a pair is more likely a shell's: `echo $token | base64`.
            is_a_pair = len(row) == 2 and row[0].follows_a_pipe
            if is_a_pair and row[0].secrecy and _looks_like_a_credential(row[1].text):
                yield row[1].span


def _is_under(cell: _MarkdownCell, header: Secrecy) -> bool:
    """A column of passwords may hold any word. One headed "Secret" or "Token" often holds only their names."""
    if header is Secrecy.PASSWORD:
        return is_a_value(cell.text) and is_secret(cell.text, header)
    return bool(header) and _looks_like_a_credential(cell.text)


def _looks_like_a_credential(text: str) -> bool:
    """Beside a label, a cell is as often a type, a result, a link or a version as it is the value."""
    return is_a_value(text) and is_secret(text, Secrecy.DOUBTFUL) and not _VERSION_OR_DATE.fullmatch(text)


def _cells(text: str, row: Span) -> list[_MarkdownCell]:
    cells = []
    for match in _CELL.finditer(text, *row):
        start, inner = match.end() - len(match[1].lstrip(_MARKUP)), match[1].strip(_MARKUP)
        cells.append(_MarkdownCell(inner, (start, start + len(inner)), match.start(1) > match.start()))
    return cells
