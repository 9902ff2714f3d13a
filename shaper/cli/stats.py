from pathlib import Path

from rich.table import Table

from shaper.cli import UsageError
from shaper.cli.common import JsonOption, figures_table, plain_console, print_json
from shaper.measure.figures import BASELINES, token_count
from shaper.measure.json_lines import UnusableInput
from shaper.measure.stats import Stats, Totals, sum_up
from shaper.tokens import saving_text, share_text
from shaper.values.inline import escape

_SUGGESTED = 5


def run(*logs: Path, as_json: JsonOption = False) -> int:
    """Sum up logs of calls: tokens saved, and how often each tool's results were cut, empty or failed.

    Parameters
    ----------
    logs
        Files written by a tool's `log` option, or by `--log`.
    """
    if not logs:
        raise UsageError("give a log of calls")
    try:
        stats = sum_up(dict.fromkeys(logs))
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
            f"{'Saved' if overall.saved >= 0 else 'Added'} {token_count(abs(overall.saved), overall.exact)} tokens "
            f"({escape(', '.join(stats.tokenizers))}), "
            f"against {BASELINES}; in a proxy or a hook, against what the tool sent."
            + " ~ marks an estimate."
            * (not overall.exact)
        )
    if stats.passed:
        console.print(f"Results that passed unshaped, and are in those figures: {stats.passed:,}.")
    if uncounted := overall.calls - overall.counted:
        console.print(f"Calls logged without token counts, and so not in those figures: {uncounted:,}.")


def _by_tool(stats: Stats) -> Table:
    table = figures_table("tool", "calls", "before", "after", "saved", "cut", "empty", "failed")
    for name, totals in stats.tools.items():
        table.add_row(escape(name), *_figures(totals))
    if len(stats.tools) > 1:
        table.add_row("all", *_figures(stats.overall), style="bold")
    return table


def _figures(totals: Totals) -> list[str]:
    tokens = [token_count(count, totals.exact) for count in (totals.before, totals.after)]
    return [
        f"{totals.calls:,}",
        *([*tokens, saving_text(totals.before, totals.after)] if totals.counted else ["-"] * 3),
        *(share_text(count, totals.calls) for count in (totals.cut, totals.empty, totals.failed)),
    ]
