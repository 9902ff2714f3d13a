"""A source's own word on how a call went, in whatever keys it chose: a code beside a message."""

import re
from typing import Any

from shaper.failures.body_error import BodyError, text_of
from shaper.paths.evaluate import child
from shaper.values.numbers import is_blank
from shaper.values.plain import shallow

_SUCCESS_CODE = re.compile(r"0*|20[0-4]0*|[a-z]+-?0+|ok|success|s|y|none|null|false|n", re.IGNORECASE)
_SAYS_SUCCESS = re.compile(r"\W*(?:ok\b|success|normal|done\b|no error|정상|성공)", re.IGNORECASE)
_SAYS_NOTHING_FOUND = re.compile(
    r"no[ _]?(?:data|results?|records?|rows|matches)|zero.results|(?:데이터|데이타|결과|자료|내역)[가이]? ?없",
    re.IGNORECASE,
)
_SAYS_FAILURE = re.compile(r"error|fail|denied|invalid|limit|exception|reject|unauth", re.IGNORECASE)
_MESSAGE_KEY = re.compile(r"(?:message|msg\d?|메시지)$", re.IGNORECASE)
_CODE_KEY = re.compile(r"(?:code|_cd|[a-z]Cd|status|error_?type)$", re.IGNORECASE)


def is_success_code(code: str) -> bool:
    return _SUCCESS_CODE.fullmatch(code) is not None


def says_success(message: str) -> bool:
    return _SAYS_SUCCESS.match(message) is not None


def says_nothing_found(message: str) -> bool:
    return _SAYS_NOTHING_FOUND.search(message[:200]) is not None


def reads_as_refusal(text: str) -> bool:
    """Whether a reply that is not data is an error line or a login page, rather than a plain "OK"."""
    return re.search(r"(?i)\b(?:error|fail|denied|log.?in|sign.?in)|로그인|오류|실패", text[:300]) is not None


def stated_outcome(body: Any, *, alone: bool, depth: int = 3) -> BodyError | None:
    """For a response that brought no rows. With `alone`, it must hold nothing but its code and message."""
    body = shallow(body)
    if type(body) is list and len(body) == 1 and child(body[0], "errorCode"):  # any other list is rows
        body = shallow(body[0])
    if type(body) is not dict or len(body) > 20:
        return None
    filled = {key: value for key, value in body.items() if type(key) is str and not is_blank(value)}
    messages = [text for key in filled if _MESSAGE_KEY.search(key) and (text := text_of(filled[key]))]
    codes = [(key, text) for key in filled if _CODE_KEY.search(key) and (text := text_of(filled[key]))]
    if messages and codes:
        is_alone = len(messages) + len(codes) == len(filled)
        return _judged(codes, messages[0]) if is_alone or not alone else None
    inner = filled.values() if depth and (not alone or len(filled) == 1) else ()
    reports = (stated_outcome(value, alone=alone, depth=depth - 1) for value in inner if isinstance(value, dict))
    return next(filter(None, reports), None)


def _judged(codes: list[tuple[str, str]], message: str) -> BodyError | None:
    if says_success(message) or any(is_success_code(code) for _, code in codes):
        return None
    if says_nothing_found(message):
        return BodyError(nothing_found=True)
    # A status such as "running" is neither a success nor a failure.
    failing = [code for key, code in codes if re.search(r"\d", code) or _SAYS_FAILURE.search(key + code)]
    return BodyError(message, failing[0], certain=True) if failing else None
