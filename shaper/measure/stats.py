"""Logs of calls, summed up by tool."""

import math
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec

from shaper.calls.call_log import FORMAT_VERSION
from shaper.measure.common import TURN_COST, UnusableInput, numbered_lines
from shaper.pipeline.held_result import tool_in_a_handle
from shaper.pipeline.result import Status
from shaper.profile.plan import HOST_TOKENS
from shaper.values.names import name_key
from shaper.wording.call import READER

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
    server: str = ""
    read_of: str = ""

    @property
    def is_a_read(self) -> bool:
        return self.tool == READER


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
    further_calls: int = 0
    """Calls of the reader on these results."""
    read: int = 0
    """The tokens of their answers."""
    net_saved: int = 0
    """`before`, less the texts, the reads and their turns. Below zero it is a loss."""

    def add(self, entry: _Entry, turn_cost: int) -> None:
        if entry.is_a_read:
            self.further_calls += 1
            self.read += entry.after or 0
            self.net_saved -= (entry.after or 0) + turn_cost
            self.exact &= entry.exact or entry.after is None
            return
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
            self.net_saved += entry.before - entry.after
            self.exact &= entry.exact


@dataclass
class Stats:
    turn_cost: int
    tools: dict[str, Totals] = field(default_factory=dict)
    """The greatest net saving first. Where two servers have a tool of one name, it is SERVER/TOOL."""
    servers: dict[str, Totals] = field(default_factory=dict)
    tools_by_server: dict[str, list[str]] = field(default_factory=dict)
    overall: Totals = field(default_factory=Totals)
    remedies: dict[str, str] = field(default_factory=dict)
    """For each tool that made a loss, the setting that would mend it."""
    deserve_a_profile: list[str] = field(default_factory=list)
    """The tools whose latest shaped call had no whitelist, by the tokens that they still cost."""
    tokenizers: list[str] = field(default_factory=list)
    unreadable: int = 0
    first_unreadable: list[str] = field(default_factory=list)
    passed: int = 0
    """The calls whose results went on unshaped. They are in the totals, with no saving."""


@dataclass
class _ToolTally:
    name: str
    server: str
    totals: Totals = field(default_factory=Totals)
    latest: _Entry | None = None  # of the calls that were shaped
    largest_cut: int = 0  # the tokens that came, in the largest result that was cut

    def add(self, entry: _Entry, turn_cost: int) -> None:
        self.totals.add(entry, turn_cost)
        if entry.is_a_read:
            return
        self.name = entry.tool  # a handle may spell it another way
        if not entry.passed and (self.latest is None or entry.time >= self.latest.time):
            self.latest = entry
        if entry.cut:
            self.largest_cut = max(self.largest_cut, entry.before or 0)

    def remedy(self) -> str:
        if not (self.latest and self.latest.automatic):
            return (
                "raise max_rows in its profile, or add the fields that are read"
                if self.totals.further_calls
                else "do without its profile"
            )
        if not (self.totals.further_calls and self.largest_cut):
            return f"--skip {shlex.quote(self.name)}"
        size = min(math.ceil(self.largest_cut / 1000) * 1000, HOST_TOKENS)
        return f"--whole-up-to {shlex.quote(f'{self.name}={size}')}"


def sum_up(logs: Iterable[Path], turn_cost: int = TURN_COST) -> Stats:
    """Reads a line at a time, so memory grows with the number of tools and not of calls."""
    stats, tools, tokenizers = Stats(turn_cost), dict[tuple[str, str], _ToolTally](), set()
    for entry in chain.from_iterable(_entries(log, stats) for log in logs):
        name = entry.read_of or entry.tool  # where a log does not say whose result was read, the reader stands alone
        key = entry.server, name_key(tool_in_a_handle(name))
        if key not in tools:
            tools[key] = _ToolTally(name, entry.server)
        tools[key].add(entry, turn_cost)
        stats.overall.add(entry, turn_cost)
        if entry.server:
            stats.servers.setdefault(entry.server, Totals()).add(entry, turn_cost)
        stats.passed += entry.passed
        tokenizers.add(entry.tokenizer)
    stats.tokenizers = sorted(filter(None, tokenizers))
    uses = Counter(tool.name for tool in tools.values())
    for tool in sorted(tools.values(), key=lambda tool: (-tool.totals.net_saved, tool.name)):
        name = f"{tool.server}/{tool.name}" if tool.server and uses[tool.name] > 1 else tool.name
        stats.tools[name] = tool.totals
        if tool.server:
            stats.tools_by_server.setdefault(tool.server, []).append(name)
        if tool.latest and tool.totals.net_saved < 0:
            stats.remedies[name] = tool.remedy()
        if tool.latest and tool.latest.automatic and tool.totals.after:
            stats.deserve_a_profile.append(name)
    stats.deserve_a_profile.sort(key=lambda name: -_tokens_spent(stats.tools[name]))
    return stats


def _entries(log: Path, stats: Stats) -> Iterator[_Entry]:
    """The lines that can be read. The others are counted in `stats`."""
    lines = Counter[bool]()
    for number, line in numbered_lines(log):
        entry = _read(line, log, number)
        lines[entry is not None] += 1
        if entry:
            yield entry
        else:
            stats.unreadable += 1
            stats.first_unreadable = [*stats.first_unreadable, f"{log}:{number}"][:_LINES_NAMED]
    # One bad line alone may be the first call's, still being written.
    if lines[False] > 1 and not lines[True]:
        raise UnusableInput(f"{log}: not a log of calls, which is UTF-8 with one JSON object a line")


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
