"""A response that is text: whole where it is short, and otherwise its start, its kinds of error line and its end."""

from typing import NamedTuple

from shaper.profile.plan import Plan
from shaper.render.draft import AIM, Draft, Fitted, fit_lines
from shaper.render.error_lines import Kind, Severity, error_kinds, sign_in
from shaper.render.notices import reader_call
from shaper.render.table import mark_as_data
from shaper.tokens import estimate
from shaper.values.inline import escape_prose
from shaper.values.patterns import pattern
from shaper.wording.call import Call
from shaper.wording.words import masking_notice

_MOST_CHARS_A_TOKEN, _USUAL_CHARS_A_TOKEN = 10, 4
_WHOLE = 2000  # tokens
_ROOM_FOR_KINDS = 40
_LINE_WIDTHS = (400, 300, 160, 110, 80)  # the widest at which all kinds fit is used; only the first keeps the time
_CLIP_MARK_CHARS = 20  # clipping less than this would save nothing
_SAMPLE_LINES = 200

_COLOUR = pattern(r"\x1b\[[0-9;]{0,20}[mK]")
_STAMPED = pattern(r".{0,60}?(?:\d\d:\d\d:\d\d|\b(?:INFO|DEBUG|WARN|ERROR)\b)")
_TIME_AND_PROCESS = pattern(r".{0,60}?\d\d:\d\d:\d\d\S*+(?: ++(?:[^\sa-z]++|[-0-9a-f]{16,}+)(?= ))*+")
_SENTENCES = pattern(r"(?:[^\W\d]++[,.']? ){7}|[가-힣]다\.|[。、]")
_CODE_OR_MARKDOWN = pattern(
    r"[-+@|]|#+ [A-Z가-힣]|.*[{};,(]$|\s+(?:return|if|for|self\.|\w+ = )|(?:def|class|import|from) "
)


class _Shares(NamedTuple):
    """How a kind of text spends its room."""

    errors: float  # at most
    start: float  # of what the errors leave; the end has the rest
    least_grave: Severity


_LOG = _Shares(errors=0.8, start=0.35, least_grave=Severity.WARNING)
_DOCUMENT = _Shares(errors=0.3, start=0.85, least_grave=Severity.ERROR)


def fit_text(draft: Draft, plan: Plan, call: Call) -> Fitted:
    """Writes a draft whose one value is text. A budget that the profile sets takes the place of the usual size."""
    table = draft.table
    text = (call.redactor.unvetted if table.is_automatic else call.redactor.wording)(table.values[0][0])
    has_own_budget = not plan.profile.model_fields_set.isdisjoint({"max_bytes", "max_tokens"})
    if len(text) <= plan.max_bytes and (has_own_budget or _is_short(text)):
        whole = "\n".join([*draft.heading, _as_data(text, plan), *_masking_notice(text, plan, call)])
        if plan.fits(whole):
            return Fitted(whole, 1)
    excerpt = _Excerpt(_COLOUR.sub("", text), draft, plan, call)
    room = plan.max_bytes if has_own_budget else excerpt.usual_room()
    return Fitted(fit_lines(excerpt.write, room, plan), 1, is_cut=True)


def _is_short(text: str) -> bool:
    if len(text) <= _WHOLE:
        return True
    return len(text) <= _WHOLE * _MOST_CHARS_A_TOKEN and estimate(escape_prose(text)) <= _WHOLE


def _as_data(text: str, plan: Plan) -> str:
    return mark_as_data(escape_prose(text), plan.own_lines)


def _masking_notice(shown: str, plan: Plan, call: Call) -> tuple[str, ...]:
    return masking_notice(shown, plan.words) if call.redactor.has_masked else ()


def _is_a_log(lines: list[str]) -> bool:
    """Whether lines are events, as a server or a build writes them, and not sentences or source code."""
    sample = [line[:300] for line in lines[:: len(lines) // _SAMPLE_LINES + 1] if line.strip()]

    def share(lines: list[str]) -> float:
        return sum(map(len, lines)) / max(sum(map(len, sample)), 1)

    if len(sample) > 1 and share([line for line in sample if _STAMPED.match(line) or _is_an_error(line)]) > 0.2:
        return True
    return share([line for line in sample if _SENTENCES.search(line) or _CODE_OR_MARKDOWN.match(line)]) < 0.5


def _is_an_error(line: str) -> bool:
    sign = sign_in(line)
    return sign is not None and sign[0] is not Severity.TROUBLE


class _Excerpt:
    """A long text, ready to be written in any number of characters."""

    def __init__(self, text: str, draft: Draft, plan: Plan, call: Call) -> None:
        self._text, self._draft, self._plan, self._call = text.removesuffix("\n"), draft, plan, call
        self._lines = self._text.split("\n")
        self._shares = _LOG if _is_a_log(self._lines) else _DOCUMENT
        kinds = error_kinds(self._lines, _ROOM_FOR_KINDS)
        self._kinds = [kind for kind in kinds if kind.severity <= self._shares.least_grave]

    def usual_room(self) -> int:
        """The characters that come to the tokens aimed at, or to somewhat more where errors are left out otherwise."""
        room = AIM * _USUAL_CHARS_A_TOKEN
        for _ in range(2):
            room = room * AIM // estimate(self.write(room))
        listed = self._listed(room)
        is_crowded = any(kind.severity is not Severity.WARNING and kind not in listed for kind in self._kinds)
        return room * (AIM + _WHOLE) // (2 * AIM) if is_crowded else room

    def write(self, room: int) -> str:
        text, words, reader = self._text, self._plan.words, self._draft.notices.reader
        listed = self._listed(room)
        left = min(room - sum(map(len, listed.values())), len(text) - 1)
        start = _start_of(text, int(left * self._shares.start))
        end = _end_of(text, left - len(start))
        # The first and the last line that are not shown in full, counted from 0.
        first, last = start.count("\n"), len(self._lines) - 1 - end.count("\n")
        start, end = start.removesuffix("\n"), end.removeprefix("\n")
        cut = len(text) - len(start) - len(end)
        lines = [*self._draft.heading, _as_data(start, self._plan)]
        lines.append(words("text_cut", first=first + 1, last=last + 1, lines=len(self._lines), chars=cut))
        if unseen := [kind for kind in self._kinds if kind.times > 1 or first <= kind.first <= last]:
            shown = [listed[kind] for kind in sorted(unseen, key=lambda kind: kind.first) if kind in listed]
            lines += [words("error_kinds", shown=len(shown), kinds=len(unseen)), *shown, words("text_end")]
        lines.append(_as_data(end, self._plan))
        lines += _masking_notice("".join(lines), self._plan, self._call)
        if reader:
            offset = first if len(self._lines) > 1 else len(start)  # a text of one line is read by the character
            lines.append(words("read_text", call=reader_call(self._call, reader, offset=offset)))
        return "\n".join(filter(None, lines))

    def _listed(self, room: int) -> dict[Kind, str]:
        """The line for each kind that fits. Warnings get only the room that errors leave, and half of it."""
        room = int(room * self._shares.errors)
        errors = [kind for kind in self._kinds[: room // 20] if kind.severity is not Severity.WARNING]
        for width in _LINE_WIDTHS:
            if len(listed := self._entries(errors, width, room)) == len(errors):
                warnings = [kind for kind in self._kinds[len(errors) :] if kind.severity is Severity.WARNING]
                spare = room - sum(map(len, listed.values()))
                return listed | self._entries(warnings, width, spare // 2)
        return listed

    def _entries(self, kinds: list[Kind], width: int, room: int) -> dict[Kind, str]:
        entries = {}
        for kind in kinds:
            line = _from_its_message(self._lines[kind.first], width)
            line = escape_prose(line if len(line) < width + _CLIP_MARK_CHARS else self._plan.words.clip(line, width))
            entry = self._plan.words("error_line", line=kind.first + 1, times=kind.times, text=line)
            if (room := room - len(entry)) < 0:
                break
            entries[kind] = entry
        return entries


def _from_its_message(line: str, width: int) -> str:
    """The line, without as much of its time and origin as keeps its message from the `width`."""
    line = line.strip()
    sign = sign_in(line)
    stamp = _TIME_AND_PROCESS.match(line) if width < _LINE_WIDTHS[0] else None
    excess = max(len(line) - width, stamp.end() if stamp else 0)
    if not sign or not excess:
        return line
    start = min(line.find(" ", excess) + 1 or len(line), line.rfind(" ", 0, sign[1]) + 1 or sign[1])
    return f"…{line[start:]}" if start else line


def _start_of(text: str, chars: int) -> str:
    """Up to `chars` characters: to the end of a line or else of a word, unless that would give up half of them."""
    return text[: text.rfind("\n", chars // 2, chars) + 1 or text.rfind(" ", chars // 2, chars) + 1 or chars]


def _end_of(text: str, chars: int) -> str:
    start = len(text) - chars
    breaks = (text.find(mark, start, start + chars // 2) for mark in "\n ")
    return text[next((at for at in breaks if at >= 0), start) :]
