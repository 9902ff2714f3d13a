"""A log's kinds of error line, each once and with the innermost frames of its stack, in the room that there is."""

from itertools import takewhile

from shaper.inference.text.error_lines import FRAME, STAMPED, ErrorKind, Severity, error_kinds, severity_of
from shaper.values.inline import escape_prose
from shaper.values.patterns import pattern
from shaper.wording.words import Words

_ROOM_FOR_KINDS = 40
_LINE_WIDTHS = (400, 300, 160, 110, 80)  # the widest at which all kinds fit is used; only the first keeps the time
_CLIP_MARK_CHARS = 20  # clipping less than this would save nothing
_MOST_FRAMES, _FRAME_WIDTH = 3, 160
_LINES_TO_A_FRAME = 3  # at most, from an error's line or from the frame before

_TIME_AND_PROCESS = pattern(r".{0,60}?\d\d:\d\d:\d\d\S*+(?: ++(?:[^\sa-z]++|[-0-9a-f]{16,}+)(?= ))*+")


class ErrorListing:
    def __init__(self, lines: list[str], words: Words) -> None:
        self._lines, self._words = lines, words
        self.kinds = error_kinds(lines, _ROOM_FOR_KINDS)
        self._errors = [kind for kind in self.kinds if kind.severity is not Severity.WARNING]

    def is_crowded(self, room: int) -> bool:
        return len(self._entries(self._errors, _LINE_WIDTHS[-1], room)) < len(self._errors)

    def listing(self, room: int) -> list[str]:
        """Errors come first, then their frames. Warnings get half of the room that those leave."""
        for width in _LINE_WIDTHS:
            if len(entries := self._entries(self._errors, width, room)) == len(self._errors):
                room -= sum(map(len, entries.values()))
                entries = self._with_frames(entries, room)
                spare = room - sum(len(entry.partition("\n")[2]) for entry in entries.values())
                entries |= self._entries(self.kinds[len(self._errors) :], width, spare // 2)
                break
        if not self.kinds:
            return []
        heading = self._words("error_kinds", shown=len(entries), kinds=len(self.kinds))
        return [heading, *(entries[kind] for kind in sorted(entries, key=lambda kind: kind.first))]

    def _entries(self, kinds: list[ErrorKind], width: int, room: int) -> dict[ErrorKind, str]:
        entries = {}
        for kind in kinds:
            line = self._clipped(_from_its_message(self._lines[kind.first], width), width)
            entry = self._words("error_line", line=kind.first + 1, times=kind.times, text=line)
            if (room := room - len(entry)) < 0:
                break
            entries[kind] = entry
        return entries

    def _with_frames(self, entries: dict[ErrorKind, str], room: int) -> dict[ErrorKind, str]:
        """As many frames for each as there is room for."""
        stacks = {kind: _innermost_frames(self._lines, kind.first) for kind in entries}
        for count in range(_MOST_FRAMES, 0, -1):
            frames = {kind: "".join(map(self._frame, stack[:count])) for kind, stack in stacks.items()}
            if sum(map(len, frames.values())) <= room:
                return {kind: entry + frames[kind] for kind, entry in entries.items()}
        return entries

    def _frame(self, index: int) -> str:
        line = self._lines[index].strip()
        text = line if len(line) <= _FRAME_WIDTH else f"…{line[-_FRAME_WIDTH:]}"  # the file and its line come last
        return "\n  " + self._words("frame", line=index + 1, text=escape_prose(text))

    def _clipped(self, line: str, width: int) -> str:
        return escape_prose(line if len(line) < width + _CLIP_MARK_CHARS else self._words.clip(line, width))


def _innermost_frames(lines: list[str], index: int) -> list[int]:
    """Those of the error on this line, the innermost first. Python writes them above it, and others below it."""
    reach = _MOST_FRAMES * _LINES_TO_A_FRAME
    above = takewhile(lambda at: lines[at][:1].isspace(), range(index - 1, max(index - 1 - reach, -1), -1))
    if frames := [at for at in above if lines[at].lstrip().startswith('File "')]:
        return frames
    for at in range(index + 1, min(index + 1 + reach, len(lines))):
        line, since = lines[at], at - (frames[-1] if frames else index + 1)
        if FRAME.match(line) and not line.lstrip().startswith('File "'):
            frames.append(at)
        elif since >= _LINES_TO_A_FRAME or STAMPED.match(line) or severity_of(line):
            break
    return frames


def _from_its_message(line: str, width: int) -> str:
    """The line, without as much of its time and origin as keeps its message from the `width`."""
    line = line.strip()
    sign = severity_of(line)
    stamp = _TIME_AND_PROCESS.match(line) if width < _LINE_WIDTHS[0] else None
    excess = max(len(line) - width, stamp.end() if stamp else 0)
    if not sign or not excess:
        return line
    start = min(line.find(" ", excess) + 1 or len(line), line.rfind(" ", 0, sign[1]) + 1 or sign[1])
    return f"…{line[start:]}" if start else line
