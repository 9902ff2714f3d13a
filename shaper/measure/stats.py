"""Logs of calls, summed up by tool."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import msgspec

from shaper.calls.call_log import FORMAT_VERSION
from shaper.measure.json_lines import UnusableInput, numbered_lines
from shaper.pipeline.result import Status

_Tokens = Annotated[int, msgspec.Meta(ge=0, lt=10**12)]
_LINES_NAMED = 3


class _Versioned(msgspec.Struct):
    v: int


class _Entry(_Versioned):
    time: float
    tool: str
    automatic: bool
    status: Status
    cut: bool
    passed: bool = False
    layer: str | None = None
    before: _Tokens | None = None
    after: _Tokens | None = None
    exact: bool = False
    tokenizer: str | None = None


_VERSION, _ENTRY = msgspec.json.Decoder(_Versioned), msgspec.json.Decoder(_Entry)


@dataclass
class Totals:
    """The tokens are those of the `counted` calls alone."""

    calls: int = 0
    cut: int = 0
    empty: int = 0
    failed: int = 0
    failures_by_layer: dict[str, int] = field(default_factory=dict)
    counted: int = 0
    before: int = 0
    after: int = 0
    saved: int = 0
    exact: bool = True

    def add(self, entry: _Entry) -> None:
        self.calls += 1
        self.cut += entry.cut
        self.empty += entry.status == "empty"
        if entry.status == "error":
            self.failed += 1
            layer = entry.layer or ("upstream" if entry.passed else "unknown")
            self.failures_by_layer[layer] = self.failures_by_layer.get(layer, 0) + 1
        if entry.before is not None and entry.after is not None:
            self.counted += 1
            self.before += entry.before
            self.after += entry.after
            self.saved += entry.before - entry.after
            self.exact &= entry.exact


@dataclass
class Stats:
    tools: dict[str, Totals]
    """The greatest saving first."""
    overall: Totals
    deserve_a_profile: list[str]
    """The tools whose latest shaped call had no whitelist, by the tokens that they still cost."""
    tokenizers: list[str]
    unreadable: int
    first_unreadable: list[str]
    passed: int = 0
    """The calls whose results went on unshaped. They are in the totals, with no saving."""


def sum_up(logs: Iterable[Path]) -> Stats:
    """Reads a line at a time, so memory grows with the number of tools and not of calls."""
    tools: defaultdict[str, Totals] = defaultdict(Totals)
    latest: dict[str, _Entry] = {}
    stats, tokenizers = Stats({}, Totals(), [], [], 0, []), set()
    for log in logs:
        lines = Counter[bool]()
        for number, line in numbered_lines(log):
            entry = _read(line, log, number)
            lines[entry is not None] += 1
            if entry is None:
                stats.unreadable += 1
                stats.first_unreadable = [*stats.first_unreadable, f"{log}:{number}"][:_LINES_NAMED]
                continue
            tools[entry.tool].add(entry)
            stats.overall.add(entry)
            stats.passed += entry.passed
            tokenizers.add(entry.tokenizer)
            if not entry.passed and entry.time >= latest.setdefault(entry.tool, entry).time:
                latest[entry.tool] = entry
        # One bad line alone may be the first call's, still being written.
        if lines[False] > 1 and not lines[True]:
            raise UnusableInput(f"{log}: not a log of calls, which is UTF-8 with one JSON object a line")
    stats.tools = dict(sorted(tools.items(), key=lambda pair: (-pair[1].saved, pair[0])))
    unprofiled = [name for name in stats.tools if name in latest and latest[name].automatic and tools[name].after]
    stats.deserve_a_profile = sorted(unprofiled, key=lambda name: -_tokens_spent(tools[name]))
    stats.tokenizers = sorted(filter(None, tokenizers))
    return stats


def _read(line: bytes, log: Path, number: int) -> _Entry | None:
    try:
        if (version := _VERSION.decode(line).v) > FORMAT_VERSION:
            raise UnusableInput(
                f"{log}, line {number}: the log's format is version {version}, "
                f"and this shaper reads up to {FORMAT_VERSION}; upgrade shaper"
            )
        return _ENTRY.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _tokens_spent(totals: Totals) -> float:
    """The busiest tools are the ones with uncounted calls, so those are taken to be like the rest."""
    return totals.after / totals.counted * totals.calls
