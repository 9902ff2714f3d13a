"""The words that a source put around its data, quoted in their place above and below the table."""

import re
from typing import Any

from msgspec.structs import replace

from shaper.decoding.embedded import SurroundingText
from shaper.paths.trails import keys_in, leaves
from shaper.profile.plan import Plan
from shaper.redaction.personal import without_personal_data
from shaper.render.draft import Draft
from shaper.values.inline import escape_prose, scalar_text
from shaper.values.patterns import pattern
from shaper.wording.call import Call
from shaper.wording.words import masking_notice

_SHARE_OF_BUDGET = 0.3
_SHORTEST_NUMBER, _SHORTEST_TEXT = 4, 3  # in bytes; shorter values are in any sentence by chance

_SENTENCE_END = pattern(r"(?<=[.!?;]) +")
_TAG = pattern(r"</?[\w:-]+>")
_ATTRIBUTES = pattern(r"(<[\w:-]++) [^<>]*+>")
# Past a whitelist go only sentences about the result: how many rows, how complete, how far to be trusted.
_COUNT = pattern(
    r"\d(?:건|개|행)|^(?=.*\d).*\b(?:found|match|result|total|count|show|return|retriev|fetch|page|row|record|item|doc)",
    re.IGNORECASE,
)
_CAUTION = pattern(
    r"\b(?:(?:un)?trust|unverified|malicious|instruction|warning|caution|do not|never|truncat|partial|incomplete"
    r"|more (?:results|rows|available)|omitted|stale|timed out|error|fail)|신뢰|지시|경고|주의|일부|생략|오류|실패",
    re.IGNORECASE,
)
# An address, a link, a setting, a code or a long number: a value, where the sentence should hold words and counts.
_VALUE = pattern(r"(?<!\S)(?=\S*?(?:[@=]|://|[A-Za-z][_-]?\d|\d[-.:]\d+[-.:]\d|\d{9}))\S+")
# A count is said in few words, so any other word in it may be a name. The word after a number is what is counted.
_WORD_OF_A_COUNT = pattern(
    r"(?i:(?:found|match|result|total|count|show|return|retriev|fetch|page|row|record|item|doc|success|quer|search"
    r"|execut|limit|offset|remain)[a-z]*|the|a|an|of|in|on|to|for|from|with|and|out|is|are|was|were|has|have|there"
    r"|here|all|only|first|last|next|top|more|per|note|your|this|ms|seconds)"
    r"|(?:총|전체|중|조회|검색|결과|표시|반환|찾았|있습|페이지|다음|처음|상위|최대|데이터)\w*"
)
_WORD = pattern(r"(?<![\w…])(?<!\d )[^\W\d]+")
# A caution may be in any words, so only what is written as a name is taken out of it.
_NAME = pattern(
    r"""(?<=[a-z,] )(?:[A-Z][a-z]+\b ?)+(?<! )|(?<!\w)(?:"[^"]{1,200}"|'[^']{1,200}')"""
    r"|(?<!\w)\w{2,10}(?= ?(?:님|씨|고객))"
)
_AMOUNT = pattern(r"(?<![\w.,])\d[\d,.]{2,}\d")


def with_source_words(draft: Draft, around: SurroundingText, data: Any, plan: Plan, call: Call) -> Draft:
    """The draft with the words before the data under its label, and those after it as its last note."""
    above, below = quoted_words(around, data, plan, call)
    notices = replace(draft.notices, notes=(*draft.notices.notes, *below))
    return replace(draft, heading=(*draft.heading, *above), notices=notices)


def quoted_words(around: SurroundingText, data: Any, plan: Plan, call: Call) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The lines for above and below a table of the data."""
    redactor = call.redactor.watching()
    before, after = ([line for line in redactor.unvetted(side).splitlines() if line.strip()] for side in around)
    withheld: tuple[str, ...] = ()
    if plan.columns:
        hidden = _values_outside_whitelist(data, "\n".join(around), plan)
        said, (before, after) = before + after, (_past_whitelist(side, hidden) for side in (before, after))
        before, after = (list(map(without_personal_data, side)) for side in (before, after))
        withheld = (plan.words("words_withheld"),) if before + after != said else ()
    limit = _line_limit(before + after, plan)
    above, below = ([f"> {escape_prose(plan.words.clip(line, limit))}" for line in side] for side in (before, after))
    masked = masking_notice("".join(above + below), plan.words) if redactor.has_masked else ()
    return tuple(above), (*below, *withheld, *masked)


def _line_limit(lines: list[str], plan: Plan) -> int:
    """The characters that one line may take, so that the words leave most of a small budget to the rows."""
    sizes = [len(line.encode(errors="replace")) for line in lines]
    room = int(plan.about_bytes * _SHARE_OF_BUDGET)
    return room if sum(sizes) <= room else room * sum(map(len, lines)) // sum(sizes) // len(lines)


def _past_whitelist(lines: list[str], hidden: list[str]) -> list[str]:
    """The tags, counts and cautions among the lines, with "…" for any value in them."""
    passed = []
    for line in lines:
        sentences = _SENTENCE_END.split(_ATTRIBUTES.sub(r"\1>", line))
        kept = [_without_values(each, hidden) if _is_about_the_result(each) else _tags(each) for each in sentences]
        passed.append(" ".join(filter(None, kept)))
    return list(filter(None, passed))


def _tags(sentence: str) -> str:
    return "".join(_TAG.findall(sentence))


def _is_about_the_result(sentence: str) -> bool:
    words = _TAG.sub("", sentence)
    has_data = "{" in words or "[" in words
    names_the_tags = len(_TAG.findall(sentence)) > 1 and "> and </" in sentence
    return not has_data and bool(names_the_tags or _COUNT.search(words) or _CAUTION.search(words))


def _without_values(sentence: str, hidden: list[str]) -> str:
    parts = re.split(f"({_TAG.pattern})", sentence)
    if not _COUNT.search(sentence):
        parts[::2] = [_AMOUNT.sub("…", part) for part in parts[::2]]
    for value in hidden:
        whole_word = rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])"
        parts[::2] = [re.sub(whole_word, "…", part) for part in parts[::2]]
    parts[::2] = [_VALUE.sub("…", part) for part in parts[::2]]
    is_a_bare_count = _COUNT.search(sentence) and not _CAUTION.search(sentence)
    parts[::2] = [_only_a_count(part) if is_a_bare_count else _NAME.sub("…", part) for part in parts[::2]]
    return "".join(parts)


def _only_a_count(text: str) -> str:
    masked = _WORD.sub(lambda word: word[0] if _WORD_OF_A_COUNT.fullmatch(word[0]) else "…", text)
    return re.sub("…(?: …)+", "…", masked)


def _values_outside_whitelist(data: Any, words: str, plan: Plan) -> list[str]:
    """Those of the data's other values that the words repeat, longest first."""
    chosen = {trail[-1] for column in plan.columns for trail in column.reads if trail}
    chosen |= {trail[-1] for trail in (plan.total.reads if plan.total else ()) if trail}
    others = (value for trail, value in leaves(data) if chosen.isdisjoint(keys_in(trail)[-1:]))
    texts = {scalar_text(value) for value in others if type(value) is not bool}
    return sorted((text for text in texts if _is_telling(text) and text in words), key=lambda text: (-len(text), text))


def _is_telling(value: str) -> bool:
    return len(value.encode(errors="replace")) >= (_SHORTEST_NUMBER if value.isdigit() else _SHORTEST_TEXT)
