"""The lines of a log that report trouble, grouped into kinds. A guess that decides only what is shown first."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from itertools import compress, count
from typing import NamedTuple

from shaper.redaction.forms import searcher
from shaper.values.patterns import pattern

_READ_CHARS = 500  # of each line
_MOST_KINDS = 2000  # compared with one another; far more than any text has room for
# So many lines that differ only in a name are one kind; and fewer, where there is no room for them all.
_MANY_NAMES, _MANY_WORDS, _SEVERAL, _TWO = 4, 12, 4, 2
_SHORTEST_TEMPLATE, _LONGEST_TEMPLATE = 5, 40  # words; in a shorter line any one word may be the message


class Severity(IntEnum):
    ERROR = 0  # marked as one, by a level, an exception or a status
    TROUBLE = 1  # says in words that something went wrong
    WARNING = 2


class ErrorKind(NamedTuple):
    severity: Severity
    first: int  # the index of its first line
    times: int


_STATUS = r"""(?:"\ |(?:status|code)\w{0,5}"?[=:]\ ?|\b(?:GET|POST|PUT|PATCH|DELETE)\ \S{1,300}\ (?:-\ |->\ )?)"""
# These are tried on every line, so they keep to the syntax of `searcher`, which is many times quicker than `re`.
_LIKE_A_STATUS = r"""(?:"\ |(?:status|code)[A-Za-z_]*"?[=:]\ ?|(?:GET|POST|PUT|PATCH|DELETE)\ [^\ ]+\ (?:->?\ )?)"""
_MAY_BE_TROUBLE = rf"""(?xi) err|fa(?:il|tal|ult)|exce|pani|crit|severe|emerg|alert|warn|den[iy]|re(?:fus|ject|set)
    |time[d\ ]*out|can['n]|couldn|no[\ t]|un(?:ab|de|ex|re|au|kn|av|ha|ca)|invalid|illegal|missing|kill|abort|oom
    |out\ of|deadlock|broken|corrupt|crash|forbid|lost|too\ many|\*\*\*|{_LIKE_A_STATUS}[45][0-9][0-9]|^[efw][0-9\ :]
    |\ [efw][\ /]|^[a-z_][a-z0-9_]*\.[a-z0-9_.]+:\ |[✗✕✖❌]|오류|에러|실패|예외|거부|초과|경고|수\ 없"""
_MAY_HAVE_A_CODE = rf"""(?x) [A-Z][0-9]{{4}}[\]:]|ORA-
    |(?:{_LIKE_A_STATUS}|(?i:errno|error|sqlstate|http|code|signal)\ )[0-9]
    |(?i:0\ (?:err|fail|warn)|(?:err|fail|exce|warn)[a-z]*"?\ ?[=:]\ ?0)"""
_SIGNS = {
    Severity.ERROR: pattern(
        rf"""(?<![\w/-]) (?: ERR(?:OR)?|FATAL|PANIC|CRIT(?:ICAL)?|SEVERE|EMERG|ALERT|FAIL(?:ED|URE)? ) (?![\w/-])
        | (?<![\w/.-]) (?<!as\ ) (?i:error|fatal|panic) (?: \[\w+\] | \ [A-Z]+\d+ )? : (?!:)
        | (?i: (?:[\[<:|]|level"?[=:]\ ?"?|npm\ ) (?:err(?:or)?|fatal|crit(?:ical)?|emerg|alert|panic) \b (?![.:-]\w) )
        | [a-zA-Z](?:Error|Exception) (?::|\s*$) | ^(?:[EF]\d{{4}}\ |E:\ |E\ +assert\b|not\ ok\b)
        | \d\ [EF][\ /]\w | \*\*\*\ \[ | (?i:segmentation\ fault|panicked\ at|undefined\ reference)
        | ^[a-z_][\w.]*\.[A-Z]\w++:\  | {_STATUS} 5\d\d\b | [✗✕✖❌] | \[(?:오류|에러|실패)\] | (?:오류|에러|실패):""",
        re.VERBOSE,
    ),
    Severity.TROUBLE: pattern(
        rf"""(?<![\w/.-]) (?: errors? | fail(?:s|ed|ure|ures|ing)? | fatal | panic | exception | denied | refused
          | rejected | timed\ out | timeout(?![=:]\ ?\d) | can(?:no|')t | could(?:\ no|n')t | unable\ to | not\ found
          | no\ (?:such|space) | not\ (?:permitted|allowed|exist) | unexpected(?:ly)? | unreachable | unauthorized
          | unavailable | unhandled | uncaught | unresolved | invalid | illegal | killed | abort(?:ed|ing)? | oom\w*
          | out\ of\ memory | deadlock | broken\ pipe | corrupt\w* | crash(?:ed)? | forbidden | segfault | too\ many
          | connection\ (?:reset|lost) | exceeded ) (?![\w/-]|\.\w)
        | (?-i:[a-zA-Z](?:Error|Exception))\b(?![.()]) | {_STATUS} 4\d\d\b | 오류|에러|실패|예외|거부|초과|수\ 없""",
        re.VERBOSE | re.IGNORECASE,
    ),
    Severity.WARNING: pattern(r"(?i:(?<![\w/-])warn(?:ing)?\b(?![/-]|\.\w))|[a-z]Warning:|^W(?:\d{4}|:) |경고"),
}
_NO_TROUBLE = pattern(
    r"""\b(?:0|no|without)\ (?:error|fail|warning)\w*
    | \b(?:err(?:or)?s?|fail\w*|exception|warnings?)"?\ ?[=:]\ ?(?:0\b(?!\.)|<?nil|null|none|false|""|\[\])""",
    re.VERBOSE | re.IGNORECASE,
)
# A stack's frames, source code and passed tests name errors without reporting any.
_ONLY_MENTIONS = pattern(
    r"""\s++(?:at\ \S++(?:\ \(|$)|File\ "|raise\ |throw\ |except\b|\d*+\ *\|)|Traceback\ \(|ok\ \d|\s*+[✓✔]
    |\s*+(?:def|class|fn|func)\ |.*(?:\bPASSED\b|\.\.\.\ ok$)""",
    re.VERBOSE,
)

_MONTH_OR_DAY = r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b"
# A code such as E0308, ORA-00942 or a status tells kinds apart. Any other word with a digit only tells lines apart.
_CODE = (
    rf"\b(?:[A-Z]{{1,2}}\d{{4}}(?=[\]:])|ORA-\d+)|(?:{_STATUS}|(?i:errno|error|sqlstate|http|code|signal)\ )\d{{1,5}}\b"
)
_CODE_OR_ZERO = pattern(rf"{_CODE}|\b0\b(?![.:])", re.VERBOSE)
_HEX_DIGITS, _WITH_A_DIGIT = b"0123456789abcdef", pattern(r"\b[A-Za-z_]*+\d[\w:.-]*+", re.ASCII)
_CODE_OR_NUMBER = pattern(
    rf"({_CODE})|(?<![^\W_])(?:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|[a-f]{{6,}}\b|[A-Za-z]*+\d[A-Za-z\d]*+)"
    rf"|{_MONTH_OR_DAY}",
    re.VERBOSE,
)
_NUMBERS = pattern(r"#(?:[-\s.,:/_]*+#)+")
# Quoted text with several words is the message itself, as in msg="disk is full".
_NAME = pattern(
    r"""(?<!\w)['"`‘“][^\s'"`’”]{1,200}['"`’”](?!:\S)|(?<!\S)[^\s/@"]*+[/@][^\s"]++|(?<==)[^\s"]++"""
    r"""|(?<![\w#-])[\w#-]++(?:\.[a-z]{1,4})(?=[:(]#)"""
)

_CAUSE = pattern(r"[a-z](?:Error|Exception)|\bE[A-Z]{4}|[A-Z]_[A-Z]|\d")
_FAMILY_WORDS = 4

_Kinds = dict[str, ErrorKind]  # by the line with its varying parts taken out


_HASH = r"[0-9a-f^]{7,40}\ "
STAMPED = pattern(rf"(?!{_HASH}[^(]{{0,80}}\()[^@]{{0,60}}?(?:\d\d:\d\d:\d\d|\b(?:INFO|DEBUG|WARN|ERROR)\b)")
FRAME = pattern(r'\s++(?:File "|(?:at|from) \S*[.:(]\S|#?\d++:? +(?:0x|\w+::)|(?:--> )?\S*\.\w{1,5}:\d)')
_EVENT = pattern(
    r"""(?:\S+[:)]\ )? (?i:(?:fatal\ )?error|warning|note)\b [^:]{0,20}:\  | \s*\d+\ \|(?:\ |$) | \s*\|?\s*\^
    | \s*+(?:[✓✔]|ok\ \d) | .*(?:\bPASS(?:ED)?\b|\.\.\.\ ok$) | \{"\w+":.*\}$""",
    re.VERBOSE,
)
_WRITTEN = pattern(
    rf""".*? (?: (?:[^\W\d]++[,.']?\ ){{7}} | [가-힣]다\. | [。、] )  # a sentence
    | [-+@|│├└] | \#+\ [A-Z가-힣] | \s*+[-*]\  | {_HASH} | [^\s:]++:\d++[:-]  # Markdown, a change, a tree or a hit
    | \s*+(?://|/\*|\*$|\#\s*[a-z]|<\w|\.\.\ ) | .*[{{}};,(\\]$
    | \s+(?:return|if|for|self\.|\w+\ =\ ) | (?:def|class|import|from)\ """,
    re.VERBOSE,
)
_EVENTS, _FEW, _MOST, _NEARLY_ALL = 0.2, 0.2, 0.5, 0.75  # shares of a text
_USUAL_OPENINGS, _OPENING_CHARS = 5, 5


def is_a_log(sample: list[str], last: list[str]) -> bool:
    """Whether lines are events, as a server, a compiler or a test run writes them, and not what a person wrote."""

    def share(lines: Iterable[str]) -> float:
        return sum(map(len, lines)) / max(sum(map(len, sample)), 1)

    events = (line for line in sample if STAMPED.match(line) or FRAME.match(line) or _EVENT.match(line))
    if len(sample) > 1 and share(events) > _EVENTS:
        return True
    if sum(line.startswith(("## ", "### ")) for line in sample) > 1:  # a document, however alike its sections are
        return False
    # A program opens its lines in few ways; and a build of many programs ends in an error where it matters.
    openings = Counter(line.split()[0][:_OPENING_CHARS] for line in sample if not _WRITTEN.match(line))
    is_repetitive = sum(times for _, times in openings.most_common(_USUAL_OPENINGS)) > _MOST * len(sample)
    signs = (severity_of(line) for line in last if _EVENT.match(line) or not _WRITTEN.match(line))
    has_failed = any(sign[0] is Severity.ERROR for sign in signs if sign)
    return is_repetitive or share(filter(_WRITTEN.match, sample)) < (_NEARLY_ALL if has_failed else _FEW)


def error_kinds(lines: Sequence[str], room: int) -> list[ErrorKind]:
    """The kinds of error line, the gravest first. Where there are more than `room`, near kinds count as one."""
    kinds = _merged(_by_wording(lines), _without_names, _MANY_NAMES)
    kinds = _merged(kinds, _without_one_word, _MANY_WORDS)
    for templates, least in ((_without_one_word, _SEVERAL), (_without_names, _TWO), (_without_one_word, _TWO)):
        if sum(kind.severity < Severity.WARNING for kind in kinds.values()) > room:
            kinds = _merged(kinds, templates, least)
    return _varied_first(kinds)


def severity_of(line: str) -> tuple[Severity, int] | None:
    """How grave a line is, and where it says so."""
    line = _NO_TROUBLE.sub(lambda said: " " * len(said[0]), line[:_READ_CHARS])
    if _ONLY_MENTIONS.match(line):
        return None
    return next(((severity, at.start()) for severity, sign in _SIGNS.items() if (at := sign.search(line))), None)


def _by_wording(lines: Sequence[str]) -> _Kinds:
    """Lines that are the same but for their numbers, times and ids."""
    kinds: _Kinds = {}
    for first, times in _alike(lines):
        if sign := severity_of(lines[first]):
            wording = _CODE_OR_NUMBER.sub(_code_or_mark, lines[first][:_READ_CHARS])
            wording = " ".join(_NUMBERS.sub("#", wording).split())
            earlier = kinds.get(wording, ErrorKind(sign[0], first, 0))
            kinds[wording] = earlier._replace(times=earlier.times + times)
    return kinds


def _alike(lines: Sequence[str]) -> Iterable[list[int]]:
    """The first index and the count of each set of lines that may be trouble, and differ only in numbers and ids.

    A large log has few such sets, so the costly patterns see few lines.
    """
    found: dict[tuple[object, ...], list[int]] = {}
    may_have_a_code = searcher(_MAY_HAVE_A_CODE)
    for index in compress(count(), map(searcher(_MAY_BE_TROUBLE), lines)):
        line = lines[index][:_READ_CHARS]
        codes = _CODE_OR_ZERO.findall(line) if may_have_a_code(line) else ()
        found.setdefault((line.encode().translate(None, _HEX_DIGITS), *codes), [index, 0])[1] += 1
    without_ids: dict[tuple[object, ...], list[int]] = {}
    for key, (first, times) in found.items():
        wording = _WITH_A_DIGIT.sub("", lines[first][:_READ_CHARS])
        without_ids.setdefault((wording, *key[1:]), [first, 0])[1] += times
    return without_ids.values()


def _code_or_mark(match: re.Match[str]) -> str:
    return re.sub(r"(?<=[/=-])\w*\d\w*(?=.* \d+$)", "#", match[1]) if match[1] else "#"


def _without_names(wording: str) -> list[str]:
    return [_NAME.sub("*", wording)]


def _without_one_word(wording: str) -> list[str]:
    """The wording with each word in turn left open, but for the last and any error's name, which are the cause."""
    words = wording.split()
    places = range(len(words) - 1) if _SHORTEST_TEMPLATE <= len(words) <= _LONGEST_TEMPLATE else ()
    return [" ".join([*words[:place], "*", *words[place + 1 :]]) for place in places if not _CAUSE.search(words[place])]


def _merged(kinds: _Kinds, templates: Callable[[str], Iterable[str]], least: int) -> _Kinds:
    """The kinds, with any `least` or more that share a template as one."""
    compared = kinds if templates is _without_names else sorted(kinds, key=kinds.__getitem__)[:_MOST_KINDS]
    sharing: dict[tuple[str, Severity], list[str]] = defaultdict(list)
    for wording in compared:
        for template in templates(wording):
            sharing[template, kinds[wording].severity].append(wording)
    merged = dict(kinds)
    for (template, severity), wordings in sorted(sharing.items(), key=lambda pair: -len(pair[1])):
        if len(left := [wording for wording in wordings if wording in merged]) >= least:
            members = [merged.pop(wording) for wording in dict.fromkeys([*left, template]) if wording in merged]
            merged[template] = ErrorKind(severity, min(members).first, sum(member.times for member in members))
    return merged


def _varied_first(kinds: _Kinds) -> list[ErrorKind]:
    """By severity, and within it one of each family before a second of any, so that no family fills the room."""
    seen: dict[str, int] = defaultdict(int)
    ranked = []
    for wording in sorted(kinds, key=kinds.__getitem__):
        message = wording[sign[1] :] if (sign := severity_of(wording)) else wording
        family = " ".join(re.findall(r"[^\W\d]+", _NAME.sub("", message))[:_FAMILY_WORDS])
        is_warning = kinds[wording].severity is Severity.WARNING
        ranked.append((is_warning, seen[family] + kinds[wording].severity, kinds[wording]))
        seen[family] += 1
    return [kind for *_, kind in sorted(ranked)]
