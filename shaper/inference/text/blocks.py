"""A text as blocks inside blocks: sections, commits, a diff's files, paths by folder, subtrees and paragraphs.

Each line gets a depth, and a block is parted at its shallowest lines. So whatever the depths are, the parts of a block
are all of its lines, once each and in their order: a wrong guess about a text's form can only group it badly.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from operator import eq
from typing import NamedTuple

from shaper.inference.text.error_lines import STAMPED, is_a_log
from shaper.values.patterns import pattern

# The depths, the shallowest first. A heading adds its level, a path the folders that it shares with the path before
# it, and any other line twice its indentation, and one more unless it opens a paragraph.
_HEADING, _ENTRY, _FILE, _HUNK, _PATH, _LINE, _BLANK = 0, 10, 11, 12, 20, 100, 1000
_MOST_FOLDERS, _MOST_INDENTATION = 40, 160  # which bound the depth of the blocks, and so the time

_READ_CHARS = 300  # of each line
_SAMPLE_LINES, _END_LINES = 200, 10
_LINES_IN_A_TITLE = 12
_SHARE_OF_PATHS = 0.3
_SHORT_HASH = 10

_COLOUR = pattern(r"\x1b\[[0-9;]{0,20}[mK]")
_MARKDOWN_HEADING = pattern(r"(#{1,6}) +\S")
_BANNER = pattern(r"([=_*#~-])\1{2,}+ .*[^\W_].* \1{3,}\s*$")
_UNDERLINE = pattern(r"([=~^*+-])\1{2,}+\s*$")
_COMMIT = pattern(r"""([A-Za-z]+):? +['"]?(?:\d+:)?([0-9a-f]{12,64})\b(?!\.\.)['"]?""")
_HUNK_HEADER = pattern(r"@@+ -\d")
_SIDE = pattern(r"^[ab]/")
_FIELD = pattern(r"[\w-]+: ")
_PATH_OPENING = pattern(
    r"(?:[A-Za-z]:)?[^\s:]*?\.\w{1,8}(?=-\d+-|:(?!\s*$))"  # of a hit, or of a line beside one
    r"|(?:[A-Za-z]:)?(?:\.{0,2}/[^:]++|[^\s:/\\]++[/\\][^\s:]*+)(?=:|\s*$)"
)
_SEPARATOR = pattern(r"(?<=[/\\])")
_ATTRIBUTE = pattern(r" \[\w+=[^\]]*+\]")
_QUOTED = pattern(r'"[^"\n]++"')
_INDENTATION = " \xa0│├└─|`-"  # a tree may be drawn


class Block(NamedTuple):
    start: int  # the index of its first line
    end: int  # and of the line after its last
    parent: "Block | None" = None
    headings: tuple[str, ...] = ()  # of the blocks that it stands under


class Blocks:
    def __init__(self, text: str) -> None:
        self.lines = lines = _COLOUR.sub("", text).removesuffix("\n").split("\n")  # a colour would hide a word
        is_of_changes = any(map(_opens_a_change, lines[:_END_LINES]))
        self.is_a_log = not is_of_changes and is_a_log(_sample_of(lines), _sample_of(lines[-_END_LINES:]))
        self.whole = Block(0, len(lines))

    @cached_property
    def _depths(self) -> list[int]:
        return list(_Depths(self.lines, is_a_log=self.is_a_log))

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))

    def size(self, block: Block) -> int:
        return self._offsets[block.end] - self._offsets[block.start] + block.end - block.start

    def text(self, block: Block) -> str:
        return "\n".join(self.lines[block.start : block.end])

    def parts(self, block: Block) -> list[Block]:
        """None for one line and the blank lines after it."""
        if (depth := self._parting_depth(block)) == _BLANK:
            return []
        inside = enumerate(self._depths[block.start + 1 : block.end], block.start + 1)
        starts, headings = [block.start, *(index for index, each in inside if each == depth), block.end], block.headings
        if self._is_headed(block, depth) and headings[-1:] != (heading := self._heading(block),):
            headings += (heading,)
        return [Block(start, end, block, headings) for start, end in pairwise(starts)]

    def is_titled(self, block: Block) -> bool:
        """Whether it is all of a section, a commit, a diff's file or a log's entry."""
        return self._depths[block.start] < _HUNK and (block.parent is None or block.parent.start < block.start)

    def lists_paths(self, block: Block) -> bool:
        return _PATH <= self._parting_depth(block) < _LINE

    def has_titled_parts(self, block: Block) -> bool:
        """Whether its parts are sections, commits, files or folders, which the text itself names."""
        if self.lists_paths(block):
            return self.title(block) != _path_in(self.lines[block.start])
        return self._parting_depth(block) < _HUNK

    def within(self, most_chars: int) -> Iterator[Block]:
        """All of the text, as the largest blocks of at most that size. A path or a hit stands by itself."""
        pending = [self.whole]
        while pending:
            block = pending.pop()
            is_small = block.end - block.start == 1 or (self.size(block) <= most_chars and not self.lists_paths(block))
            if parts := [] if is_small else self.parts(block):
                pending += reversed(parts)
            else:
                yield block

    def title(self, block: Block) -> str:
        is_of_paths = self.lists_paths(block) or _PATH <= self._depths[block.start] < _LINE
        if is_of_paths and (path := _path_in(self.lines[block.start])):
            shared = self._parting_depth(block) - _PATH if self.lists_paths(block) else None
            return "".join(_SEPARATOR.split(path)[:shared]) or path
        heading = self._heading(block)
        if heading.startswith("- ") and heading.endswith(":") and '"' not in heading:  # a node with no name of its own
            return " ".join([heading, *_QUOTED.findall(" ".join(self._opening(block)))])
        return heading

    def _heading(self, block: Block) -> str:
        lines, depth = self._opening(block), self._depths[block.start]
        first = next((line for line in lines if any(map(str.isalnum, line)) and not line.startswith("```")), "")
        if depth == _FILE:
            files = [line[4:].partition("\t")[0] for line in lines if line.startswith(("--- ", "+++ "))][:2]
            return next((_SIDE.sub("", file) for file in reversed(files) if file != "/dev/null"), first)
        if depth == _ENTRY and (commit := _COMMIT.match(first)):
            words = (line for line in lines[1:] if line.startswith(("Message:", "Subject:")) or not _FIELD.match(line))
            return f"{commit[2][:_SHORT_HASH]} {next(filter(None, words), '')}"
        return first.strip(first[:1] + " ") if _BANNER.match(first) else _ATTRIBUTE.sub("", first)

    def _opening(self, block: Block) -> list[str]:
        end = min(block.end, block.start + _LINES_IN_A_TITLE)
        return [line[:_READ_CHARS].strip() for line in self.lines[block.start : end]]

    def _parting_depth(self, block: Block) -> int:
        return min(self._depths[block.start + 1 : block.end], default=_BLANK)

    def _is_headed(self, block: Block, parting_depth: int) -> bool:
        """Whether its first line says what the others are, and is not only the first of them."""
        depth, line = self._depths[block.start], self.lines[block.start].rstrip()
        if depth >= parting_depth or _PATH <= depth < parting_depth < _LINE or line.startswith("```"):
            return False
        if depth == _LINE + 1 and _FIELD.match(line):  # the last of some fields, such as a commit's date
            return False
        return depth < _LINE or depth // 2 < parting_depth // 2 or line.endswith((":", "|")) or " " not in line


def _sample_of(lines: list[str]) -> list[str]:
    """The starts of some lines from all over a text. The step is odd, since many texts repeat every second line."""
    return [
        line[:_READ_CHARS].rstrip() for line in lines[:: len(lines) // _SAMPLE_LINES | 1] if line[:_READ_CHARS].strip()
    ]


def _opens_a_change(line: str) -> bool:
    """Whether it is the first line of a commit, or of a hunk of a diff."""
    return bool(_COMMIT.match(line) or _HUNK_HEADER.match(line))


def _path_in(line: str) -> str:
    match = _PATH_OPENING.match(line, 0, _READ_CHARS)
    return match[0].rstrip() if match and not line.startswith(("//", "/*")) and "://" not in line[:12] else ""


class _Depths:
    """Reads the depth of each line, in one pass."""

    def __init__(self, lines: list[str], *, is_a_log: bool) -> None:
        self._lines, self._is_a_log = lines, is_a_log
        sample = _sample_of(lines)
        self._has_paths = sum(map(bool, map(_path_in, sample))) > _SHARE_OF_PATHS * len(sample)
        self._folders: list[str] = []  # of the last path
        self._styles: list[str] = []  # of the underlines and banners: as in reStructuredText, the first is the highest
        self._commit_word = self._fence = ""
        self._is_in_header = self._is_in_hunk = False

    def __iter__(self) -> Iterator[int]:
        opening = None  # the indentation of the paragraph's first line
        for index, line in enumerate(self._lines):
            self._is_in_hunk &= line[:1] in "+- \\" and not self._opens_a_file(index)
            if self._is_in_hunk:
                line = line[1:]
            elif line[:1].strip() and (depth := self._marked(line, index)) is not None:
                opening = None
                yield depth
                continue
            if not line or line.isspace():
                opening = None
                yield _BLANK
            elif opening is None:
                opening = self._indentation(line)
                yield _LINE + 2 * opening
            else:  # prose may indent only a paragraph's first line
                yield _LINE + 2 * (self._indentation(line) or (0 if line[0] in "-})]" else opening)) + 1

    def _indentation(self, line: str) -> int:
        line = line[:_MOST_INDENTATION].expandtabs()
        is_drawn = "── " in line or "|-- " in line or "`-- " in line
        is_fenced = bool(self._fence) and not line.startswith(self._fence)
        return min(len(line) - len(line.lstrip(_INDENTATION if is_drawn else " ")), _MOST_INDENTATION) + is_fenced

    def _marked(self, line: str, index: int) -> int | None:
        """The depth of a line that opens a block by its form."""
        if self._is_a_log and STAMPED.match(line):
            return _ENTRY
        if line.startswith(("```", "~~~")) and not self._is_an_underline(index):
            self._fence = "" if line.rstrip().startswith(self._fence or "\n") else self._fence or line[:3]
        if (depth := self._of_a_change(line, index)) is not None:
            return depth
        if not self._fence and (level := self._heading_level(line, index)):
            return _HEADING + min(level, _ENTRY - 1)
        if self._has_paths and (path := _path_in(line)):
            before, self._folders = self._folders, _SEPARATOR.split(path)
            shared = sum(takewhile(bool, map(eq, before, self._folders)))
            return _PATH + min(shared, _MOST_FOLDERS)
        return None

    def _of_a_change(self, line: str, index: int) -> int | None:
        if line[0] == "@" and _HUNK_HEADER.match(line):
            self._is_in_header, self._is_in_hunk = False, True
            return _HUNK
        if line.startswith("diff -") or (not self._is_in_header and self._opens_a_file(index)):
            self._is_in_header = True
            return _FILE
        if (commit := _COMMIT.match(line)) and self._commit_word in ("", commit[1]):  # and so not its parent or tree
            self._commit_word = commit[1]
            return _ENTRY
        return None

    def _opens_a_file(self, index: int) -> bool:
        return self._lines[index].startswith("--- ") and self._line(index + 1).startswith("+++ ")

    def _heading_level(self, line: str, index: int) -> int:
        if line[0] == "#" and (heading := _MARKDOWN_HEADING.match(line)):
            # One sign also opens a comment, which has its code or more of itself right beside it.
            stands_apart = not index or not (self._line(index - 1).strip() or self._line(index + 1).strip())
            return len(heading[1]) if len(heading[1]) > 1 or stands_apart else 0
        if _BANNER.match(line, 0, _READ_CHARS):
            style = line[0]
        elif self._is_an_underline(index + 1):
            style = self._line(index + 1)[:2]
        else:
            return 0
        self._styles += [] if style in self._styles else [style]
        return self._styles.index(style) + 1

    def _is_an_underline(self, index: int) -> bool:
        line = self._line(index)
        if not _UNDERLINE.match(line):
            return False
        title, above = self._line(index - 1).rstrip(), self._line(index - 2)
        return title[:1].isalnum() and len(title) <= len(line) + 2 and (not above.strip() or above == line)

    def _line(self, index: int) -> str:
        return self._lines[index] if 0 <= index < len(self._lines) else ""
