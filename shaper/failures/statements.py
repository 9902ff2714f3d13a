"""A source's own status and message: found by the words of their keys, and read only where they are plain.

A sentence may keep "Done" or "No results" from being said, but whatever else it means is left to the model, which is
shown it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from shaper.paths.path import compile_path
from shaper.paths.trails import Trail
from shaper.values.identifiers import is_id_name
from shaper.values.inline import scalar_text
from shaper.values.names import names, squashed, words_of
from shaper.values.numbers import is_blank, to_flag, to_number
from shaper.values.patterns import pattern
from shaper.values.plain import SCALARS, as_object, plain, shallow

_TEXT_KEYS = ("value", "Value", "Text", "#text")

# Plain status values

_SUCCESS_CODE = pattern(r"0+|20[0-4]0*|[a-z]+[-_]?0+|s|y|true", re.IGNORECASE)
_NO_ERROR = pattern(r"|none|null|false|n", re.IGNORECASE)
FAILING_CODE = pattern(r"-\d+|(?:e-?)?[45]\d\d|false", re.IGNORECASE)
_REFUSING_RESULT = pattern(r"[NEF]|(?i:not[ _-]\w+)")  # as a status, N may be "new"
_SUCCESS = pattern(
    r"(?:(?:request|operation|query|call) (?:was )?)?(?:ok|success\w*|succeeded|normal|done|completed?|no errors?)\b"
    r"|정상|성공|(?:조회|검색|처리|요청|등록|저장)[가이에을를]? ?(?:성공|완료|정상)?"
    r"(?: ?(?:되었|됐|하였|했)습니다)?(?<=[공료상다])$"
)
_NEGATION = pattern(r"\b(?:not|but|partial\w*)\b|않|못|아닙|아님|아닌")
_FAILURE = pattern(
    r"\b(?:err|errors?|errored|exception|fail\w*|fault|invalid|denied|rejected|refused|declined|aborted|blocked"
    r"|unauth\w+|forbidden|unavailable|unsuccessful|insufficient|exceeded|over \w+ limit|timeout|timed out)\b"
    r"|오류|에러|실패|거부|거절|반려|불가|부족|초과"
)
_PENDING = pattern(r"pending|queued|running|processing|started|submitted|in progress|(?:처리|진행|대기) ?중")
# The whole value must say it: "No data source is reachable" only begins alike.
_NOTHING_FOUND = pattern(
    r"(?:no|zero) ?(?:matching )?(?:data|results?|records?|rows|matches|items|entries)(?: was| were)?"
    r"(?: found| available| exists?| returned| matched| error)?(?: (?:for|matching) .*)?"
    r"|.{0,30}(?:데이터|데이타|결과|자료|내역|내용)[가이]? ?(?:없습니다|없음|존재하지 않습니다)"
)


def says_success(text: str) -> bool:
    words = spaced(text)
    opening = _SUCCESS.match(words)
    return opening is not None and not (_NEGATION.search(words) or _FAILURE.search(words, opening.end()))


def says_failure(text: str) -> bool:
    return _FAILURE.search(spaced(text)) is not None and not says_success(text)


def says_nothing_found(text: str) -> bool:
    words = spaced(text)
    return _NOTHING_FOUND.fullmatch(words) is not None and not _FAILURE.search(words.removesuffix(" error"))


def says_no_error(text: str) -> bool:
    """Sources send 0, "none" and "OK" in an error's place."""
    is_a_code = _SUCCESS_CODE.fullmatch(text) and text.lower() != "true"
    return bool(is_a_code or _NO_ERROR.fullmatch(text) or says_success(text))


def spaced(text: str) -> str:
    """Lower-case words with one space between, so that OVER_QUERY_LIMIT reads as a sentence does."""
    return " ".join(words_of.__wrapped__(text))  # uncached, since a message may hold a credential


def text_of(value: Any) -> str:
    if type(value) is str:
        return value.strip()
    if type(value) is dict:  # OData's {"lang": ..., "value": ...}, SOAP 1.2's parts, or an element with attributes
        return text_of(next((value[key] for key in value if str(key).rpartition(":")[2] in _TEXT_KEYS), None))
    return scalar_text(value).strip() if value is not None and type(value) in SCALARS else ""


def text_at(path: str | None, body: Any) -> str | None:
    return text_of(plain(compile_path(path).get(body))) or None if path else None


# A status and a message, by the words of their keys

# A "remark" is as often a thing's own text, and an "other_code" its own code. An "alarm" is a flag such as
# `jobComplete: false`, beside which a lack of rows means nothing.
Role = Literal["error", "message", "remark", "code", "other_code", "flag", "alarm"]
Meaning = Literal["silent", "success", "nothing_found", "unclear", "failure"]

_ERRORS = names("error errors err errmsg errormessage errortext fault faultstring exception exceptions failed 오류")
_MESSAGES = names("message messages msg reason warning warnings 메시지 사유")
_REMARKS = names("detail details description desc text txt note notice info hint cause diagnostics")
_CODES = names(
    "status stat code cd rc errno errcode errorcode faultcode retcode result outcome ack 상태 결과 코드 결과코드"
)
_FLAGS = names("ok success successful succeeded accepted")
_ALARMS = dict.fromkeys(names("done complete completed finished authenticated authorized"), "false")
_ALARMS |= dict.fromkeys(names("required expired denied blocked throttled"), "true")
_RESULTS = names("result return ret rtn 결과")
_SECTIONS = names("response return header head hdr meta metadata envelope")
_OF_THE_CALL = _ERRORS | _MESSAGES | _CODES | _RESULTS | _SECTIONS | names("rt resp rsp res api http common body is")
# Keys that are made of these words alone tell of the request and the page, and are no data.
_METADATA = names(
    "request req trace correlation transaction log id page pages per size limit offset start at max total count num of "
    "number no rows items results records next prev previous cursor token str has more truncated last first current "
    "time timestamp date datetime took timed out incomplete url uri link href self path kind object type api version "
    "resource odata context jsonrpc documentation"
)
_METADATA_SECTIONS = names("meta links paging pagination pageinfo total shards responsemetadata")
_DATA_BEGINS = pattern(r"""[\[{]\s*[\[{("']""")  # data inside a text is still outside the whitelist
_DEEPEST, _WIDEST, _LONGEST_LIST, _MOST_QUOTED = 4, 60, 5, 6
LONGEST_CODE, _LONGEST_TEXT = 100, 2000


class Said(NamedTuple):
    key: str
    text: str
    role: Role

    @property
    def is_code(self) -> bool:
        return self.role in ("code", "other_code", "flag")

    @property
    def is_success(self) -> bool:
        return bool(self.is_code and _SUCCESS_CODE.fullmatch(self.text)) or says_success(self.text)

    @property
    def is_failure(self) -> bool:
        """Whether it is an error's own text or code, or a status that can mean nothing else."""
        if not self.is_code:
            return self.role == "error"
        is_refusing = _REFUSING_RESULT.fullmatch(self.text) and not _RESULTS.isdisjoint(words_of(self.key))
        return bool(is_refusing or _names_an_error(self.key) or FAILING_CODE.fullmatch(self.text)) or (
            says_failure(self.text) and not says_nothing_found(self.text)
        )

    @property
    def is_pending(self) -> bool:
        return self.role == "alarm" or _PENDING.fullmatch(spaced(self.text)) is not None


class Statement(NamedTuple):
    """A source's status and message. They pass a whitelist, so only keys that speak of the call are in it."""

    said: tuple[Said, ...] = ()
    is_of_a_record: bool = False  # a failing status may then be the record's, as with a job that failed

    @property
    def codes(self) -> list[Said]:
        return [each for each in self.said if each.is_code]

    @property
    def texts(self) -> list[Said]:
        return [each for each in self.said if not each.is_code]

    @property
    def quoted(self) -> str:
        return "; ".join(f"{each.key}: {each.text}" if each.key else each.text for each in self.said[:_MOST_QUOTED])

    @property
    def meaning(self) -> Meaning:
        has_a_failing_code = any(code.is_failure for code in self.codes)
        if any(says_nothing_found(each.text) for each in self.said):
            return "unclear" if has_a_failing_code else "nothing_found"
        if has_a_failing_code:
            return "failure"
        if any(each.is_success for each in self.said):
            return "unclear" if self.sounds_bad or any(each.is_pending for each in self.said) else "success"
        return "failure" if any(each.is_failure for each in self.said) else "unclear" if self.said else "silent"

    @property
    def sounds_bad(self) -> bool:
        return any(text.is_failure or says_failure(text.text) for text in self.texts)

    @property
    def is_routine(self) -> bool:
        """Whether it says only that the call went well or found nothing, and so is not worth quoting."""
        return all(text.is_success or says_nothing_found(text.text) for text in self.texts)


def statement_in(body: Any, way: Trail = ()) -> Statement:
    """What is said at the top, in sections such as `meta`, and on the `way` to the rows."""
    parts = [part for part in _statements(body, way, _DEEPEST, is_error=False) if part.said]
    said = dict.fromkeys(each for part in parts for each in part.said)
    return Statement(tuple(said), bool(parts) and all(part.is_of_a_record for part in parts))


def _statements(value: Any, way: Trail, depth: int, *, is_error: bool) -> Iterator[Statement]:
    value = shallow(value)
    if type(value) is list and depth and len(value) <= _LONGEST_LIST:
        for item in value:
            yield from _statements(item, way[1:] if way and type(way[0]) is not str else way, depth, is_error=is_error)
    if type(value) is not dict or len(value) > _WIDEST:
        return
    yield _own_statement(value, is_error=is_error)
    for key, item in value.items() if depth else ():
        if way[:1] == (key,):
            is_the_rows = len(way) == 1 and type(shallow(item)) is not dict
            yield from () if is_the_rows else _statements(item, way[1:], depth - 1, is_error=False)
        elif type(key) is str and (is_section(key, item) or (len(value) == 1 and not way)):
            yield from _statements(item, (), depth - 1, is_error=role_of(key) == "error")


def _own_statement(holder: dict[Any, Any], *, is_error: bool) -> Statement:
    said = said_by(holder)
    if is_error or holder.get("TYPE") in ("E", "A"):  # the latter is how SAP marks an error or an abort
        return Statement(tuple(each._replace(role="error") if each.role == "message" else each for each in said))
    others = {key: item for key, item in holder.items() if type(key) is str and not role_of(key) and not is_blank(item)}
    is_record = is_identified(others)
    messages = [each for each in said if each.role in ("error", "message")]
    fails = any(each.is_failure for each in said if each.role != "other_code")
    is_numbered = any(each.role == "code" and re.search(r"\d", each.text) for each in said)

    def speaks_of_the_call(each: Said) -> bool:
        match each.role:
            case "message":
                return not is_record or fails or is_numbered
            case "remark":
                return not is_record and (fails or str not in map(type, others.values()))
            case "code":
                return not is_record or each.key.lower() != "code" or bool(messages)
            case "other_code" if each.key.lower() == "state":
                return each.is_failure or each.is_pending
            case "other_code":  # as procCd does beside procMsg
                return not is_record and any(words_of(text.key)[0] == words_of(each.key)[0] for text in messages)
        return True

    return Statement(tuple(filter(speaks_of_the_call, said)), is_record)


def said_by(holder: dict[Any, Any]) -> list[Said]:
    """The statuses and messages among one object's own values."""
    found = (
        (key, role, shallow(value)) for key, value in holder.items() if type(key) is str and (role := role_of(key))
    )
    return [Said(key, text, role) for key, role, value in found if (text := _text_as(role, key, value))]


def _text_as(role: Role, key: str, value: Any) -> str:
    """What a value says in the role of its key, which may be nothing."""
    if role == "flag":
        return "" if (flag := to_flag(value)) is None else str(flag).lower()
    is_a_list = type(value) is list and role in ("error", "message")
    text = " ".join(item for item in value[:_LONGEST_LIST] if type(item) is str) if is_a_list else text_of(value)
    text = _DATA_BEGINS.split(text[:_LONGEST_TEXT], maxsplit=1)[0].strip()
    if role == "alarm":
        return text if text == _ALARMS[words_of(key)[-1]] else ""
    if _names_an_error(key) and text != "Y" and says_no_error(text):
        return ""
    if role in ("code", "other_code"):
        return text if len(text) <= LONGEST_CODE and "\n" not in text else ""  # a tool's whole `result`
    return text if to_number(text) is None else ""  # a count, or a margin of error


@lru_cache(maxsize=4096)
def role_of(key: str) -> Role | None:
    words = [word for word in words_of(key.rpartition(":")[2]) if not word.isdigit() and word not in ("yn", "flag")]
    if not words or words[0] in ("last", "previous", "on"):  # last_error is history, and on_error a setting
        return None
    *qualifiers, last = words
    is_the_calls, is_an_errors = _OF_THE_CALL.issuperset(qualifiers), not _ERRORS.isdisjoint(words)
    if last in _CODES or last == "state" or (last == "type" and is_an_errors) or key == "__type":
        return "code" if is_the_calls and last != "state" else "other_code"
    if last in _ERRORS or last in _MESSAGES or (words[0] == "msg" and last not in _METADATA):
        return "error" if is_an_errors else "message" if is_the_calls or "msg" in words else "remark"
    if last in _REMARKS and is_the_calls:
        return "error" if is_an_errors else "message" if qualifiers else "remark"
    return "alarm" if last in _ALARMS else "flag" if last in _FLAGS and is_the_calls else None


def names_a_status(key: str) -> bool:
    """Whether it is the call's own code, flag or message, and not one of a record's."""
    return role_of(key) in ("code", "flag", "message", "error")


def names_a_result(key: str) -> bool:
    return not _RESULTS.isdisjoint(words_of(key)[-1:])


def _names_an_error(key: str) -> bool:
    return any(word.startswith(("err", "fault")) or word in _ERRORS for word in words_of(key))


def is_section(key: str, value: Any) -> bool:
    """Whether an object or a list is part of the envelope: by its name, or since it is only a code and a message."""
    words = words_of(key.rpartition(":")[2])
    if words and (_OF_THE_CALL.issuperset(words) or words[-1] in _SECTIONS or role_of(key) == "error"):
        return True
    return {role_of(each) if type(each) is str else None for each in as_object(value)} == {"code", "message"}


def is_identified(keys: Iterable[str]) -> bool:
    """Whether an object with these keys is some thing in the source, which has an id or a name."""
    return any((is_id_name(key) or words_of(key)[-1:] == ("name",)) and not is_metadata(key) for key in keys)


def is_metadata(key: str) -> bool:
    words = words_of(key.rpartition(":")[2])
    is_an_id = words in (("id",), ("no",), ("number",), ("resource", "id"), ("object", "id"))
    return "xmlns" in key or (bool(words) and not is_an_id and all(w in _METADATA or w in _ERRORS for w in words))


def data_keys(body: Any) -> list[str]:
    """The keys of an object that hold more than a status, a message, blanks, or facts of the request or the page."""
    return list(_data_keys(body, _DEEPEST))


def _data_keys(body: Any, depth: int) -> Iterator[str]:
    holder, has_a_status = as_object(shallow(body)), None
    for key, item in holder.items():
        name, value = str(key), shallow(item)
        if (role := role_of(name)) == "remark" and has_a_status is None:
            has_a_status = any(each.role not in ("remark", "other_code") for each in said_by(holder))
        if is_blank(value) or role == "error" or (role == "remark" and has_a_status):
            continue
        if type(value) in SCALARS:
            is_data = role == "remark" or not (role or is_metadata(name))
        elif type(value) is dict:
            is_data = squashed(name) not in _METADATA_SECTIONS and (not depth or holds_data(value, depth - 1))
        else:
            is_data = squashed(name) != "warnings"
        if is_data:
            yield key


def holds_data(body: Any, depth: int = _DEEPEST) -> bool:
    return any(True for _ in _data_keys(body, depth))
