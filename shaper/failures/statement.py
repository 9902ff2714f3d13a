"""What a source says of a call: its status and its message, in whatever keys and at whatever depth it chose.

These pass the whitelist, so a key counts only where it speaks of the call and not of something in the data.
"""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from shaper.failures.body_error import BodyError, text_of
from shaper.failures.status_words import (
    is_server_error,
    is_success_code,
    says_failure,
    says_no_error,
    says_nothing_found,
    says_success,
    says_unfinished,
)
from shaper.paths.trails import Trail
from shaper.values.names import names, words_of
from shaper.values.numbers import is_blank, to_flag, to_number
from shaper.values.patterns import pattern
from shaper.values.plain import shallow

Role = Literal["error", "message", "remark", "code", "other_code", "flag", "progress"]
Meaning = Literal["silent", "success", "nothing_found", "unclear", "likely_failure", "failure"]

_ERRORS = names("error errors err errmsg errormessage fault exception exceptions failure fail failed 오류")
_MESSAGES = names("message messages msg reason warning warnings 메시지 사유")
# These are as often a thing's own text, as in an item's description.
_REMARKS = names("detail description desc text txt note notice info information hint cause")
_CODES = names("status stat code cd rc errno errcode retcode result outcome ack state 상태 결과 코드 결과코드")
_FLAGS = names("ok success successful succeeded accepted")
# Flags that make a lack of rows mean nothing: the first kind when false, and the second when true.
_PROGRESS = names("done complete completed finished authenticated authorized")
_HINDRANCES = names("required expired denied blocked throttled")
_FLAG_SUFFIXES = names("yn flag")  # as in errYn
_RESULTS = names("result return ret rtn 결과")
_REFUSING_RESULT = pattern(r"[NEF]|(?i:not[ _-]\w+)")
_SAP_FAILURES = ("E", "A")  # the TYPE of a BAPI's return message: an error or an abort
# Words that make a key or a section the call's own, as in resultCode, rsp_msg and responseHeader.
_SECTIONS = names("response return header head hdr meta metadata envelope")
_OF_THE_CALL = _ERRORS | _MESSAGES | _CODES | _SECTIONS | names("ret rtn rt resp rsp res api http common body is")
_OF_ANOTHER_TIME = names("last previous on")  # last_error is history, and on_error a setting
_DATA_BEGINS = pattern(r"""[\[{]\s*[\[{("']""")  # data inside a text is still outside the whitelist
_NOT_TEXT = names("id ids count total url type time date")
_IDENTITIES = names("id uuid name key number no sha")
_REQUEST_IDENTITIES = names("request req trace correlation error log transaction page")
_DEEPEST, _WIDEST, _LONGEST_LIST, _MOST_QUOTED = 4, 60, 5, 6
_MOST_ENVELOPE_TEXTS = 5
_CODE_AND_MESSAGE = 2
_LONGEST_CODE, _LONGEST_TEXT = 100, 2000


class Said(NamedTuple):
    key: str
    text: str
    role: Role

    @property
    def is_code(self) -> bool:
        return self.role in ("code", "other_code", "flag")

    @property
    def is_numbered(self) -> bool:
        return re.search(r"\d", self.text) is not None

    @property
    def is_success(self) -> bool:
        return is_success_code(self.text) if self.is_code else says_success(self.text)

    @property
    def is_failure(self) -> bool:
        """Whether it is an error's own text, or a status that can mean nothing else."""
        if not self.is_code:
            return self.role == "error"
        if self.role == "code" and (to_number(self.text) or 0) < 0:
            return True
        # N is a refusal as a result, but as a status it may be "new".
        if _REFUSING_RESULT.fullmatch(self.text) and not _RESULTS.isdisjoint(words_of(self.key)):
            return True
        return self.text.lower() == "false" or says_failure(self.text) or is_server_error(self.text)


class Statement(NamedTuple):
    said: tuple[Said, ...] = ()
    is_of_a_record: bool = False  # a failing status may then be the record's, as with a job that failed

    @property
    def quoted(self) -> str:
        return "; ".join(f"{each.key}: {each.text}" if each.key else each.text for each in self.said[:_MOST_QUOTED])

    @property
    def meaning(self) -> Meaning:
        codes, texts = self._codes, self._texts
        if not self.said:
            return "silent"
        if any(says_nothing_found(each.text) for each in self.said) and not self._blames_the_server:
            return "nothing_found"
        if any(code.is_failure for code in codes):
            return "failure"
        sounds_bad = any(text.is_failure or says_failure(text.text) for text in texts)
        if any(each.is_success for each in self.said):
            is_at_work = any(each.role == "progress" or says_unfinished(each.text) for each in self.said)
            return "unclear" if sounds_bad or is_at_work else "success"
        if any(text.is_failure for text in texts) or (texts and any(map(_names_an_error, codes))):
            return "failure"
        is_numbered = any(code.is_numbered for code in codes)
        return "likely_failure" if sounds_bad or (texts and is_numbered) else "unclear"

    @property
    def has_a_complaint(self) -> bool:
        """Whether words of failure stand beside a code that is a plain number."""
        is_numbered = any(to_number(code.text) is not None for code in self._codes)
        return is_numbered and any(says_failure(text.text) for text in self._texts)

    @property
    def is_routine(self) -> bool:
        """Whether it says only that the call went well or found nothing, and so is not worth quoting."""
        return all(text.is_success or says_nothing_found(text.text) for text in self._texts)

    @property
    def has_message(self) -> bool:
        return bool(self._texts)

    @property
    def has_code_and_message(self) -> bool:
        return bool(self._codes and self._texts)

    def as_error(self) -> BodyError:
        codes = [code.text for code in self._codes if not code.is_success and code.role != "flag"]
        message, *details = [text.text for text in self._texts if text.role != "progress"] or [self.quoted]
        message = self.quoted if message == "true" else message  # a flag says nothing without its key
        return BodyError(message, next(iter(codes), None), tuple(details[:_MOST_QUOTED]))

    @property
    def _codes(self) -> list[Said]:
        return [each for each in self.said if each.is_code]

    @property
    def _texts(self) -> list[Said]:
        return [each for each in self.said if not each.is_code]

    @property
    def _blames_the_server(self) -> bool:
        return any(is_server_error(code.text) for code in self._codes)


def statement_in(body: Any, way: Trail = ()) -> Statement:
    """What the envelope says. `way` leads to the rows; every object on it is part of the envelope."""
    body = shallow(body)
    parts = list(_statements(body, way, _DEEPEST, is_envelope=type(body) is dict))
    said = dict.fromkeys(each for part in parts for each in part.said)
    return Statement(tuple(said), bool(parts) and all(part.is_of_a_record for part in parts))


def statement_of_text(text: str, role: Role = "message") -> Statement:
    return Statement((Said("", text, role),) if text else ())


def is_only_a_statement(body: Any) -> bool:
    """Whether a response holds nothing but a status and a message, and so is no record."""
    body = shallow(body)
    if type(body) is list:
        return len(body) == 1 and _has_an_error_key(body[0]) and is_only_a_statement(body[0])
    if type(body) is not dict:
        return False
    others = [value for key, value in body.items() if not is_blank(value) and not _said(key, value)]
    return not others or (len(body) == 1 and type(shallow(others[0])) is dict and is_only_a_statement(others[0]))


def is_identified(keys: list[str]) -> bool:
    """Whether an object with these keys is some thing in the source, which has an id or a name."""
    named = (words for words in map(words_of, keys) if words)
    return any(words[-1] in _IDENTITIES and words[0] not in _REQUEST_IDENTITIES for words in named)


def _statements(value: Any, way: Trail, depth: int, *, is_envelope: bool) -> Iterator[Statement]:
    value = shallow(value)
    if type(value) is list:
        rest = way[1:] if way and type(way[0]) is not str else way
        for item in value if depth and len(value) <= _LONGEST_LIST else ():
            yield from _statements(item, rest, depth - 1, is_envelope=is_envelope)
    elif type(value) is dict and len(value) <= _WIDEST:
        filled = {key: item for key, item in value.items() if type(key) is str and not is_blank(item)}
        if (own := _own_statement(filled, is_envelope=is_envelope)).said:
            yield own
        for key, item in filled.items() if depth else ():
            is_on_the_way = way[:1] == (key,)
            is_section = is_on_the_way or (is_envelope and (_is_section(key) or (len(value) == 1 and not way)))
            if type(shallow(item)) is dict or (is_section and not (is_on_the_way and len(way) == 1)):
                inner = _statements(item, way[1:] if is_on_the_way else (), depth - 1, is_envelope=is_section)
                yield from map(_as_errors, inner) if is_envelope and _holds_errors(key) and not is_on_the_way else inner


def _own_statement(filled: dict[str, Any], *, is_envelope: bool) -> Statement:
    """What one object says. Outside the envelope, that takes a code beside a message and nothing else."""
    if is_envelope and filled.get("TYPE") in _SAP_FAILURES and (message := _said("MESSAGE", filled.get("MESSAGE"))):
        return Statement((message._replace(role="error"),))
    found = {key: each for key, value in filled.items() if (each := _said(key, value))}
    said = [each for each in found.values() if not (_is_an_errors(each) and says_no_error(each.text))]
    others = [key for key, value in filled.items() if key not in found and type(value) is str]
    is_record = is_identified([key for key in filled if key not in found]) or len(others) > _MOST_ENVELOPE_TEXTS
    has_text = any(each.role in ("error", "message") for each in said)
    if not is_envelope and (is_record or not has_text or len(said) < _CODE_AND_MESSAGE):
        return Statement()
    fails = any(each.is_failure or _names_an_error(each) for each in said)
    is_coded = any(each.role == "code" and each.is_numbered for each in said)
    if not (is_envelope or fails or is_coded) and others:  # as a user with an address, a status and a message
        return Statement()
    # A record's text is its own, unless a failure or a numbered code stands beside it.
    may_explain = fails or is_coded or not is_record

    def speaks_of_the_call(each: Said) -> bool:
        if each.role == "code":
            return not is_record or each.key.lower() != "code" or has_text
        if each.role == "other_code":
            is_paired = has_text and not is_record and (not others or each.is_failure or _shares_a_prefix(each, said))
            return is_paired or (each.key.lower() == "state" and (each.is_failure or says_unfinished(each.text)))
        return (
            (not is_record and (fails or not others))
            if each.role == "remark"
            else may_explain or each.role != "message"
        )

    return Statement(tuple(filter(speaks_of_the_call, said)), is_record)


def _said(key: Any, value: Any) -> Said | None:
    role = _role(key) if type(key) is str else None
    value = shallow(value)
    if type(value) is list and role in ("error", "message"):
        text = " ".join(item for item in value[:_LONGEST_LIST] if type(item) is str)
    else:
        text = text_of(value)
    if role == "progress":
        is_alarming = value is not _HINDRANCES.isdisjoint(words_of(key)) and type(value) is bool
        return Said(key, text, role) if is_alarming else None
    if role == "error" and text == "Y":
        return Said(key, "true", role)
    if role == "flag":
        flag = to_flag(value)
        return None if flag is None else Said(key, str(flag).lower(), role)
    text = _DATA_BEGINS.split(text[:_LONGEST_TEXT], maxsplit=1)[0].strip()
    if role in ("code", "other_code") and ("\n" in text or len(text) > _LONGEST_CODE):  # a tool's whole `result`
        return None
    is_a_count = role in ("error", "message", "remark") and to_number(value) is not None
    return Said(key, text, role) if role and text and not is_a_count else None


def _role(key: str) -> Role | None:
    words = [word for word in words_of(key.rpartition(":")[2]) if not word.isdigit() and word not in _FLAG_SUFFIXES]
    if not words or words[0] in _OF_ANOTHER_TIME:
        return None
    *qualifiers, last = words
    is_the_calls = _OF_THE_CALL.issuperset(qualifiers)
    is_an_errors = not _ERRORS.isdisjoint(words)
    if last in _PROGRESS or last in _HINDRANCES:
        return "progress"
    if last in _FLAGS:
        return "flag" if is_the_calls else None
    if last in _CODES or (last == "type" and is_an_errors):
        return "code" if is_the_calls and words != ["state"] else "other_code"
    if last in _NOT_TEXT:
        return None
    if last in _ERRORS or last in _MESSAGES or words[0] in ("msg", "message"):
        return "error" if is_an_errors else "message" if is_the_calls or "msg" in words else "remark"
    if last in _REMARKS and is_the_calls:
        return "error" if is_an_errors else "message" if qualifiers else "remark"
    return None


def _is_section(key: str) -> bool:
    words = words_of(key.rpartition(":")[2])
    return bool(words) and (_OF_THE_CALL.issuperset(words) or words[-1] in _SECTIONS or _holds_errors(key))


def _holds_errors(key: str) -> bool:
    return words_of(key)[-1:] in (("error",), ("errors",), ("exceptions",))


def _as_errors(statement: Statement) -> Statement:
    """What an object under a key such as userErrors says, whose message is an error's whatever its words."""
    return Statement(tuple(each._replace(role="error") if each.role == "message" else each for each in statement.said))


def _is_an_errors(said: Said) -> bool:
    return not _ERRORS.isdisjoint(words_of(said.key)) and not (said.is_code and is_success_code(said.text))


def _names_an_error(said: Said) -> bool:
    return said.is_code and _is_an_errors(said)


def _shares_a_prefix(code: Said, said: list[Said]) -> bool:
    return any(not each.is_code and words_of(each.key)[:1] == words_of(code.key)[:1] for each in said)


def _has_an_error_key(row: Any) -> bool:
    """A list of one is a row, as of a log, unless its code is an error's."""
    row = shallow(row)
    return type(row) is dict and any((said := _said(*pair)) and _names_an_error(said) for pair in row.items())
