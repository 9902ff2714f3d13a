"""The outcome of a write. "Done" needs evidence, and a doubt is never worded as either done or refused."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from shaper.decoding.reply import Reply
from shaper.errors import ToolError
from shaper.failures.exceptions import never_connected
from shaper.failures.failure import Failure, Outcome, Verdict
from shaper.failures.http import BodyError
from shaper.failures.statements import (
    Said,
    is_metadata,
    names_a_result,
    names_a_status,
    role_of,
    said_by,
    says_failure,
    says_success,
    spaced,
)
from shaper.paths.trails import keys_in, leaves
from shaper.profile.plan import Plan
from shaper.values.identifiers import is_id_name
from shaper.values.names import squashed, words_of
from shaper.values.numbers import is_blank, to_flag, to_number
from shaper.values.patterns import pattern
from shaper.values.plain import shallow

CREATED, ACCEPTED = 201, 202

_SAFE_METHODS = (None, "GET", "HEAD", "OPTIONS")
_LAYERS_AFTER_THE_REPLY = ("decoding", "shape", "validation", "tool")
_BY_STATUS: dict[int | None, Outcome] = {CREATED: "success", ACCEPTED: "accepted", 204: "success"}
_MULTI_STATUS = 207
_DRY_RUN = ("dryrun", "validateonly")  # as Kubernetes and AWS, and as Google call it
_BROKEN_OFF = pattern(r"(?i)time[ _]?out|timed[ _]out|internal[ _](?:server[ _])?error|unavailable|시간 ?초과")
_PORTAL_FAULTS = ("01", "02", "04", "05")  # data.go.kr's codes for faults of its own
_MAKES = ("create", "add")
_WRITES = "created|updated|deleted|saved|added|inserted|sent|placed"
_WRITTEN = pattern(rf"\b(?:{_WRITES}|successfully)\b|완료|[했었]습니다")
_WRITTEN_KEY = pattern(rf"(?:{_WRITES}|modified|upserted)\b")  # in a sentence, "modified" often tells of a conflict
_DENIED = pattern(
    r"\b(?:no|not|never|nothing|cannot|unable|fail\w*|error|but|would|already|unchanged|noop|skipped|ignored)\b|n t\b"
    r"|않|못|없[습음]|이미 |실패|오류|거[부절]"
)
# The words of a key that tells whether, or how often, something was done: is_deleted, modifiedCount, delYn, 취소여부.
_OF_AN_ACT = pattern(r"(?:.* )?(?:(?P<participle>\w+ed|sent)(?: count| rows)?|(?P<stem>\w+?) ?(?:yn|여부|건수))")


def is_write(reply: Reply, plan: Plan) -> bool:
    """Whether the call changes data. Old systems search by POST, so an undeclared one needs a write's status."""
    if plan.writes or reply.method is None:
        return plan.writes
    return _may_write(reply, plan) and (reply.method != "POST" or reply.status in _BY_STATUS)


def outcome_by_evidence(reply: Reply, plan: Plan, *, is_as_declared: bool) -> Outcome:
    """The outcome of a write whose reply reports no error.

    `is_as_declared` is whether the reply has the profile's sign of success or its fields, or is a tool's None or True.
    """
    if reply.status in _BY_STATUS:
        return _BY_STATUS[reply.status]
    if reply.status == _MULTI_STATUS:  # each part has a status of its own
        return "unconfirmed"
    return "success" if is_as_declared else "unknown" if plan.columns else "unconfirmed"


def says_written(text: str) -> bool:
    return not _says_no(text) and (says_success(text) or _WRITTEN.search(spaced(text)) is not None)


def _says_no(text: str) -> bool:
    return _DENIED.search(spaced(text)) is not None and not says_success(text)


def is_a_result(key: str, value: Any) -> bool:
    """Whether a field of a write's reply shows that it was done.

    False does not, nor 0 or -1 as the id of a row that was not made. A refusal has a status and a message too, so words
    in their place must say that it went well.
    """
    if (names_a_status(key) or names_a_result(key)) and type(value) is str and to_number(value) is None:
        return Said(key, value, "code").is_success
    return to_flag(value) is not False and to_number(value) != -1


def answers_no(
    objects: Iterable[dict[str, Any]], reply: Reply, plan: Plan, tool: str | None, arguments: dict[str, Any]
) -> bool:
    """Whether a write's reply may mean that nothing was done, as {"id": 3, "deleted": false} does.

    In a record a "no" is the record's own, unless its key is the call's verb. Beside a bare id, which may be only an
    echo, it may always be the answer. One that the call itself set is none.
    """
    verbs = {verb for name in (tool, plan.profile.name) for verb in _verbs_in(name or "")}
    verbs |= {"delete"} if reply.method == "DELETE" else set()
    done = words_of(plan.profile.done or "")
    given = list(leaves(arguments))
    texts = {value for _, value in given if type(value) is str}
    unset = {words_of(key)[-1:] for way, value in given if to_flag(value) is False for key in keys_in(way)[-1:]}
    for each in objects:
        own = {str(key): shallow(value) for key, value in each.items() if _is_its_own(str(key))}
        noes = [key for key, value in own.items() if _is_a_no(key, value) and words_of(key)[-1:] not in unset]
        if any(_names_the_act(key, verbs, done) for key in noes):
            return True
        is_bare = reply.status != CREATED and all(is_blank(item) or to_flag(item) is not None for item in own.values())
        is_written = any(_WRITTEN_KEY.match(spaced(key)) for key, value in own.items() if to_flag(value))
        has_a_no = not is_written and not all(map(says_failure, noes))  # `rejected: []` is good news
        if is_bare and (has_a_no or any(_says_no(said.text) and said.text not in texts for said in said_by(each))):
            return True
    return False


def is_a_dry_run(objects: Iterable[dict[str, Any]]) -> bool:
    """Whether a call's arguments or its reply say so. A source answers one as it would a write that it has made."""
    marks = (shallow(value) for each in objects for key, value in each.items() if squashed(str(key)) in _DRY_RUN)
    return any(not is_blank(mark) and to_flag(mark) is not False for mark in marks)


def _verbs_in(name: str) -> tuple[str, ...]:
    """What follows "create" is a thing, as in create_refund."""
    words = words_of(name)
    is_one_act = {"and", "or"}.isdisjoint(words)
    return next((words[: at + 1] for at, word in enumerate(words) if is_one_act and word in _MAKES), words)


def _is_its_own(key: str) -> bool:
    return role_of(key) in (None, "alarm") and not (is_metadata(key) or is_id_name(key))


def _is_a_no(key: str, value: Any) -> bool:
    """A 0 or an empty list may be of anything, unless its key is an act's."""
    is_nothing = value == [] or to_number(value) == 0
    return _act_in(key) is not None if is_nothing else to_flag(value) is False


def _act_in(key: str) -> re.Match[str] | None:
    return _OF_AN_ACT.fullmatch(spaced(key))


def _names_the_act(key: str, verbs: set[str], done: tuple[str, ...]) -> bool:
    if not (act := _act_in(key)):
        return False
    if act["stem"]:
        return any(word.startswith(act["stem"]) for word in (*verbs, *done))
    return act["participle"] in done or any(act["participle"] in _forms_of(verb) for verb in verbs)


def _forms_of(verb: str) -> tuple[str, ...]:
    return f"{verb}d", f"{verb}ed", f"{verb}{verb[-1]}ed", f"{verb[:-1]}ied", f"{verb[:-1]}t"


def verdict_on_failure(failure: Failure, reply: Reply, plan: Plan, *, denies_the_write: bool = False) -> Verdict:
    """What a failure means, given that the call may have changed data before it."""
    writes = is_write(reply, plan)
    if writes and reply.status in _BY_STATUS and reply.error is None:
        # Worded as a failure, it would be repeated. But a body that says "no" leaves its status in doubt.
        return in_doubt(failure) if denies_the_write else unreadable(_BY_STATUS[reply.status], failure)
    if failure.retry == "unknown" or (_may_write(reply, plan) and _is_in_doubt(failure, reply, writes)):
        return in_doubt(failure)
    return Verdict("failure", failure, writes)


def may_have_run(error: BodyError, reply: Reply, plan: Plan) -> bool:
    """Whether an error inside a write's 200 is a time-out or a server's fault, and so is no plain refusal."""
    is_a_fault = (error.status or 0) >= 500 or error.code in _PORTAL_FAULTS
    return _may_write(reply, plan) and (is_a_fault or _BROKEN_OFF.search(f"{error.code} {error.message}") is not None)


def after_the_reply(earlier: Verdict, later: Verdict) -> Verdict:
    """The verdict where a reply was judged and then could not be shown, which changes nothing of a write's outcome."""
    keeps_its_outcome = earlier.is_write and earlier.failure is None
    return unreadable(earlier.outcome, later.failure) if keeps_its_outcome and later.failure else later


def after_retry(earlier: Verdict, later: Verdict) -> Verdict:
    """The verdict on a call that was tried twice. A refusal of the second try does not undo the first."""
    return in_doubt(later.failure) if earlier.outcome == "unknown" and later.failure and later.is_error else later


def unreadable(outcome: Outcome, failure: Failure) -> Verdict:
    return Verdict(outcome, replace(failure, layer="shape") if failure.layer == "tool" else failure, True)


def in_doubt(failure: Failure) -> Verdict:
    return Verdict("unknown", replace(failure, retry="unknown"), True)


def _may_write(reply: Reply, plan: Plan) -> bool:
    return plan.writes or (plan.profile.tool.writes is None and reply.method not in _SAFE_METHODS)


def _is_in_doubt(failure: Failure, reply: Reply, writes: bool) -> bool:
    status = reply.status or 0
    if status >= 400:
        # A 503 or 429 says that the request was turned away; after other server errors nobody knows.
        return failure.reason == "unavailable" and status >= 500 and status != 503
    if reply.error:  # it may have been raised after the write
        return not isinstance(reply.error, ToolError) and not never_connected(reply.error)
    if status >= 300 or failure.layer in _LAYERS_AFTER_THE_REPLY:
        return writes
    return failure.retry == "later" and failure.reason != "rate_limit"
