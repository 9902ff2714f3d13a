from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from rich.table import Table

from shaper.cli import UsageError
from shaper.cli.common import JsonOption, figures_table, plain_console, print_json
from shaper.measure.common import BASELINES, TURN_COST, UnusableInput, token_count
from shaper.measure.stats import Stats, Totals, sum_up
from shaper.tokens import saving_text, share_text
from shaper.values.inline import escape

TurnCost = Annotated[int, Parameter(validator=validators.Number(gte=0))]

_SUGGESTED = 5


def run(*logs: Path, turn_cost: TurnCost = TURN_COST, as_json: JsonOption = False) -> int:
    """Sum up logs of calls: what each tool saved, net of the further calls that its cuts caused.

    Parameters
    ----------
    logs
        Files written by a tool's `log` option, or by `--log`.
    turn_cost
        The tokens that a further call costs, beside those of its answer.
    """
    if not logs:
        raise UsageError("give a log of calls")
    try:
        stats = sum_up(dict.fromkeys(logs), turn_cost)
    except UnusableInput as error:
        raise UsageError(error) from None
    if as_json:
        print_json(stats)
    elif stats.tools:
        _print(stats)
    else:
        print("No calls yet.")
    if stats.unreadable:
        places = ", ".join(stats.first_unreadable) + ", ..." * (stats.unreadable > len(stats.first_unreadable))
        plain_console(stderr=True).print(f"Unreadable lines skipped: {stats.unreadable:,} ({places}).", soft_wrap=True)
    return 0


def _print(stats: Stats) -> None:
    console, overall = plain_console(), stats.overall
    console.print(_by_tool(stats))
    if stats.remedies:
        console.print("\nLosses, and what would mend them", style="bold")
    for name, remedy in stats.remedies.items():
        console.print(escape(f"{name}: {remedy}"), soft_wrap=True)
    if overall.failed:
        console.print("\nFailures by layer", style="bold")
    for name, totals in stats.tools.items():
        layers = sorted(totals.failures_by_layer.items(), key=lambda pair: -pair[1])
        if layers:
            console.print(escape(f"{name}: " + ", ".join(f"{layer} {count:,}" for layer, count in layers)))
    if stats.deserve_a_profile:
        console.print("\nNo profile yet, costliest first (`shaper init SAMPLE` drafts one)", style="bold")
    for name in stats.deserve_a_profile[:_SUGGESTED]:
        totals = stats.tools[name]
        each = token_count(totals.after // totals.counted, totals.exact)
        console.print(f"{escape(name)}: {totals.calls:,} x {each} tokens")
    console.print()
    if overall.counted:
        console.print(
            f"{'Saved' if overall.net_saved >= 0 else 'Lost'} {token_count(abs(overall.net_saved), overall.exact)} "
            f"tokens ({escape(', '.join(stats.tokenizers))}), net of reads and {stats.turn_cost:,} a turn, "
            f"against {BASELINES}; in a proxy or a hook, against what the tool sent."
            + " ~ marks an estimate."
            * (not overall.exact)
        )
    if stats.passed:
        console.print(f"Results that passed unshaped, and are in those figures: {stats.passed:,}.")
    if uncounted := overall.calls - overall.counted:
        console.print(f"Calls logged without token counts, and so not in those figures: {uncounted:,}.")


def _by_tool(stats: Stats) -> Table:
    table = figures_table("tool", "calls", "reads", "before", "after", "net saved", "cut", "empty", "failed")
    of_a_server = {name for names in stats.tools_by_server.values() for name in names}
    for server, names in stats.tools_by_server.items():
        table.add_row(escape(server), *_figures(stats.servers[server]), style="bold")
        for name in names:
            table.add_row(f"  {escape(name.removeprefix(f'{server}/'))}", *_figures(stats.tools[name]))
    for name, totals in stats.tools.items():
        if name not in of_a_server:
            table.add_row(escape(name), *_figures(totals))
    if len(stats.tools) > max(map(len, stats.tools_by_server.values()), default=1):
        table.add_row("all", *_figures(stats.overall), style="bold")
    return table


def _figures(totals: Totals) -> list[str]:
    tokens = [token_count(count, totals.exact) if totals.counted else "-" for count in (totals.before, totals.after)]
    net = saving_text(totals.before, totals.before - totals.net_saved) if totals.counted else "-"
    rates = (totals.cut, totals.empty, totals.failed)
    return [
        f"{totals.calls:,}",
        f"{totals.further_calls:,}",
        *tokens,
        f"loss {token_count(-totals.net_saved, totals.exact)}" if totals.net_saved < 0 else net,
        *(share_text(count, totals.calls) if totals.calls else "-" for count in rates),
    ]
