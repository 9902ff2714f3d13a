"""What a source's status or message plainly means. Whatever is not plain is quoted, never guessed at."""

import re

from shaper.values.names import words_of
from shaper.values.patterns import pattern

_SUCCESS_CODE = pattern(r"0+|20[0-4]0*|[a-z]+[-_]?0+|s|y|true", re.IGNORECASE)
_NO_ERROR = pattern(r"|none|null|false|n", re.IGNORECASE)
_SERVER_ERROR = pattern(r"[a-z]*[-_]?5\d\d", re.IGNORECASE)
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
_UNFINISHED = pattern(r"pending|queued|running|processing|started|submitted|in progress|(?:처리|진행|대기) ?중")
# The whole message must say it: "No data source is reachable" only begins alike.
_NOTHING_FOUND = pattern(
    r"(?:no|zero) ?(?:matching )?(?:data|results?|records?|rows|matches|items|entries)(?: was| were)?"
    r"(?: found| available| exists?| returned| matched| error)?(?: (?:for|matching) .*)?"
    r"|.{0,30}(?:데이터|데이타|결과|자료|내역|내용)[가이]? ?(?:없습니다|없음|존재하지 않습니다)"
)
_READ_CHARS = 200


def is_success_code(code: str) -> bool:
    return _SUCCESS_CODE.fullmatch(code) is not None or says_success(code)


def says_no_error(text: str) -> bool:
    """Whether what stands in an error's place means that there is none: sources send 0, "none" and "OK" there."""
    return _NO_ERROR.fullmatch(text) is not None or (text.lower() != "true" and is_success_code(text))


def is_server_error(code: str) -> bool:
    return _SERVER_ERROR.fullmatch(code) is not None


def says_success(text: str) -> bool:
    words = _spaced(text)
    opening = _SUCCESS.match(words)
    return opening is not None and not (_NEGATION.search(words) or _FAILURE.search(words, opening.end()))


def says_failure(text: str) -> bool:
    return _FAILURE.search(_spaced(text)) is not None and not says_success(text)


def says_unfinished(text: str) -> bool:
    return _UNFINISHED.fullmatch(_spaced(text)) is not None


def says_nothing_found(text: str) -> bool:
    words = _spaced(text)
    return _NOTHING_FOUND.fullmatch(words) is not None and not _FAILURE.search(words.removesuffix(" error"))


def _spaced(text: str) -> str:
    """Lower-case words with one space between, so that OVER_QUERY_LIMIT reads as a sentence does."""
    return " ".join(words_of.__wrapped__(text[:_READ_CHARS]))  # uncached, since a message may hold a credential
