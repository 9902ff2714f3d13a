"""The outline of a text: each block by its lines, its size and its title, as far down as there is room."""

from shaper.inference.text.blocks import Block, Blocks
from shaper.values.inline import escape_prose
from shaper.wording.words import Words

_WIDE, _NARROW = 80, 45  # characters of a title
_LARGE = 1 / 6  # of the text; a block so large is opened even if its parts have no titles of their own
_FEW = 12  # single lines; more are a list, which an outline would only repeat
_DEEPEST_INDENT = 6
_LEAST_NAMED = 3


def outline_of(blocks: Blocks, room: int, words: Words) -> list[str]:
    """Lines of about `room` characters in all. None for a text that is only a list of lines."""
    named: list[tuple[int, int, str]] = []
    level, depth = [blocks.whole], 0
    while level and room > 0:
        deeper = []
        for block in sorted(level, key=blocks.size, reverse=True):
            is_large = blocks.size(block) > _LARGE * blocks.size(blocks.whole)
            if room > 0 and (is_large or blocks.has_titled_parts(block)):
                parts = blocks.parts(block)
                entries = _entries(block, parts, blocks, room, words, may_count=is_large)
                named += [(start, depth, entry) for start, entry in entries]
                room -= sum(len(entry) + min(depth, _DEEPEST_INDENT) + 1 for _, entry in entries)
                deeper += [part for part in parts if part.end - part.start > 1] if entries or len(parts) < _FEW else []
        level, depth = deeper, depth + 1
    return [" " * min(depth, _DEEPEST_INDENT) + entry for _, depth, entry in sorted(named)]


def _entries(
    block: Block, parts: list[Block], blocks: Blocks, room: int, words: Words, *, may_count: bool
) -> list[tuple[int, str]]:
    """A line for each part, after the index at which that starts. If they do not fit: none, or some and a count."""
    if block.parent and not blocks.lists_paths(block):
        parts = parts[1:]  # the first has the block's own title
    longer = [part for part in parts if part.end - part.start > 1]
    if not (are_titled := blocks.has_titled_parts(block)):
        longer.sort(key=blocks.size, reverse=True)
    wanted = longer if len(parts) - len(longer) > max(_FEW, len(longer) if are_titled else 0) else parts
    for some, width in ((wanted, _WIDE), (wanted, _NARROW), (longer, _NARROW)):
        if len(entries := naming(some, blocks, room, words, width)) == len(some):
            break
    else:
        if not may_count or len(entries) < _LEAST_NAMED:
            return []
    if entries and (others := len(parts) - len(entries)):
        count = words("other_blocks", count=others, first=block.start + 1, last=block.end)
        entries.append((block.end - 1, count))
    return entries


def naming(some: list[Block], blocks: Blocks, room: int, words: Words, width: int = _WIDE) -> list[tuple[int, str]]:
    """The entries of as many blocks as fit, each after the index at which its block starts."""
    entries = []
    for block in some:
        title = " ".join(blocks.title(block).split())
        lines = f"{block.start + 1}-{block.end}" if block.end - block.start > 1 else block.end
        entry = f"{lines} ({blocks.size(block)}) {escape_prose(shortened(title, width))}"
        if (room := room - len(entry) - 1) < 0:
            break
        entries.append((block.start, entry))
    return entries


def shortened(title: str, width: int) -> str:
    """A path is told by its end, and anything else by its start."""
    if len(title) <= width:
        return title
    return f"{title[:width]}…" if " " in title else f"…{title[-width:]}"
