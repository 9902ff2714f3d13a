"""Records that are printed as blocks of `Key: value` lines. Every value stays the text that it was."""

import re
from collections import defaultdict
from itertools import groupby
from typing import Any

from shaper.decoding.columns import MOST_STRAY_LINES

Record = dict[str, Any]

_DEEPEST = 8
_PAIR = re.compile(
    r"(?P<key>[^\W\d][\w./()%#-]{0,80}+(?: [\w./()%#&-]{1,40}+){0,4}+)[ \t]*+(?::|(?<= )\|)(?:[ \t]++|$)(?P<value>.*)"
)
# A blank line, a rule, or a rule with the record's number in it.
_BETWEEN_RECORDS = re.compile(r"[ \t]*+|[-=*_]{3,}+|[-=*#]++[ \[]++\D{0,12}+\d++[\w .]{0,12}+\]?+[-=*#+]++")


def records_in(lines: list[str]) -> tuple[int, int, list[Record]] | None:
    """The records that the lines are, but for some words at each end: their first line, their end, and the records."""
    blocks = _blocks(lines)
    if len(blocks) < 2:
        return None
    middle = _record(lines[slice(*blocks[len(blocks) // 2])]) or _record(lines[slice(*blocks[len(blocks) // 2 - 1])])
    if not middle:
        return None
    own = [(start, end) for start, end in blocks if any(_key(line) in middle for line in lines[start:end])]
    if len(own) < 2:
        return None
    blocks = blocks[blocks.index(own[0]) : blocks.index(own[-1]) + 1]
    start, end = _without_remarks(lines, blocks[0][0], blocks[-1][1])
    blocks[0], blocks[-1] = (start, blocks[0][1]), (blocks[-1][0], end)
    records, shared = [], set(middle)
    for block in blocks:
        record = _record(lines[slice(*block)])
        if not record or len(shared := shared & record.keys()) < 2:
            return None
        records.append(record)
    is_a_dialogue = len(shared) < 3 and any(str(value).endswith(tuple(".?!")) for value in middle.values())
    return None if is_a_dialogue else (start, end, _with_named_items_listed(records))


def _with_named_items_listed(records: list[Record]) -> list[Record]:
    """Sections whose titles differ from record to record are items of a list, so that their fields line up."""
    by_key: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        for key in (key for key, value in record.items() if type(value) is dict):
            by_key[key].append(record)
    for key, holders in by_key.items():
        sections = [record[key] for record in holders]
        are_items = all(type(item) is dict and "key" not in item for each in sections for item in each.values())
        if are_items and not set(sections[0]).intersection(*sections):
            for record in holders:
                record[key] = [{"key": title, **item} for title, item in record[key].items()]
    return records


def _key(line: str) -> str | None:
    return pair["key"] if (pair := _PAIR.match(line.lstrip())) else None


def _blocks(lines: list[str]) -> list[tuple[int, int]]:
    """Where each starts and ends. Indented lines after a gap belong to the block before it."""
    blocks: list[tuple[int, int]] = []
    position = 0
    for is_gap, run in groupby(lines, lambda line: _BETWEEN_RECORDS.fullmatch(line) is not None):
        start, position = position, position + sum(1 for _ in run)
        if not is_gap:
            goes_on = blocks and _indent(lines[start]) > _indent(lines[blocks[-1][0]]) and not _is_flush(lines, start)
            blocks.append((blocks.pop()[0] if goes_on else start, position))
    return blocks


def _is_flush(lines: list[str], start: int) -> bool:
    """Whether a block opens with keys that are padded on the left, so that their colons are in line."""
    first, *second = lines[start : start + 2]
    return bool(second) and 0 < first.find(": ") == second[0].find(": ") and _indent(first) != _indent(second[0])


def _without_remarks(lines: list[str], start: int, end: int) -> tuple[int, int]:
    own = [index for index in range(start, end) if _indent(lines[index]) or _PAIR.match(lines[index])]
    return min(own[0], start + MOST_STRAY_LINES), max(own[-1] + 1, end - MOST_STRAY_LINES)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _record(lines: list[str], depth: int = _DEEPEST) -> Record | None:
    """The pairs, with what is indented under each. None if some line is no pair, or a key comes twice."""
    if not lines or not lines[0].strip() or not depth:
        return None
    if len({line.find(":") for line in lines}) == 1:
        lines = [line.lstrip(" ") for line in lines]
    margin = _indent(lines[0])
    starts = [index for index, line in enumerate(lines) if _indent(line) <= margin and line.strip()]
    record: Record = {}
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        if _indent(lines[start]) < margin or not (pair := _PAIR.match(lines[start], margin)):
            return None
        fields = _fields(pair, lines[start + 1 : end], depth)
        if not record.keys().isdisjoint(fields):
            return None
        record |= fields
    return record


def _fields(pair: re.Match[str], below: list[str], depth: int) -> Record:
    """A pair's value, with the lines under it: further pairs if they all are such, and otherwise more of its text."""
    key, value = pair["key"], pair["value"].rstrip()
    if not below:
        return {key: value}
    is_under_the_value = bool(value) and _indent(below[0]) >= pair.start("value")
    if not is_under_the_value and (inner := _record(below, depth - 1)):
        return {key: value} | {f"{key} {name}": item for name, item in inner.items()} if value else {key: inner}
    margin = min((_indent(line) for line in below if line.strip()), default=0)
    return {key: "\n".join([value, *(line[margin:].rstrip() for line in below)]).strip("\n")}
