from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from rich.bar import Bar
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from shaper.cli import UsageError
from shaper.cli.common import JsonOption, ProfileOption, print_json, read_sample
from shaper.measure.bench import Measurement, measure
from shaper.measure.samples import response_files, samples_of
from shaper.profile.files import BUNDLED, profile_files
from shaper.profile.plan import ProfileLike, plan_for
from shaper.tokens import HOW_TO_COUNT_EXACTLY
from shaper.values.escape import escape

_SYNTHETIC = "The bundled samples are synthetic. Run `shaper bench FILE` on responses of your own."


def run(*paths: Path, profile: ProfileOption = None, as_json: JsonOption = False) -> int:
    """Show where the tokens go, before and after shaping.

    Parameters
    ----------
    paths
        Responses, or folders of them. The bundled samples by default.
    """
    jobs: list[tuple[Path, ProfileLike]] = [(file, profile) for file in response_files(paths)]
    if not paths:
        bundled = [file for file in profile_files(BUNDLED) if profile in (None, file.stem)]
        jobs = [(sample, file) for file in bundled for sample in samples_of(file) if sample.stem == file.stem]
    if not jobs:
        raise UsageError("no responses to measure; give a file, or a folder of .json, .xml or .csv files")
    progress = Console(stderr=True)
    found = [
        measure(read_sample(file), plan_for(its_profile))
        for file, its_profile in track(
            jobs, "Measuring", console=progress, transient=True, disable=not progress.is_terminal
        )
    ]
    share = geometric_mean([each.after / max(each.before, 1) for each in found if each.status != "error"] or [1])
    if as_json:
        responses = [
            {key: value for key, value in asdict(each).items() if key not in ("raw", "text")} for each in found
        ]
        print_json({"synthetic": not paths, "share_of_tokens": share, "responses": responses})
    else:
        _print(found, share, synthetic=not paths)
    return int(any(each.status == "error" for each in found))


def _print(found: list[Measurement], share: float, *, synthetic: bool) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for each in found:
        console.rule(Text(escape(each.name), style="bold"), align="left")
        if each.steps:
            console.print(_details(each))
        else:
            console.print(
                each.text
                if each.status == "error"
                else f"{each.before:,} -> {each.after:,} tokens; no rows to break down."
            )
    summary = Table("response", box=None, header_style="bold")
    for title in ("rows", "attributes", "before", "after", "saved"):
        summary.add_column(title, justify="right", no_wrap=True)
    summary.add_column("", min_width=10)
    mark = "" if found[0].exact else "~"
    for each in found:
        saved = 1 - each.after / max(each.before, 1)
        figures = [
            f"{each.shown}/{each.received}",
            f"{each.attributes_used}/{each.attributes_present}",
            f"{mark}{each.before:,}",
            f"{mark}{each.after:,}",
        ]
        summary.add_row(
            escape(Path(each.name).stem),
            *figures,
            "failed" if each.status == "error" else f"{saved:.0%}",
            Bar(1, 0, 0 if each.status == "error" else saved, width=10, color="green"),
        )
    console.rule(Text("all", style="bold"), align="left")
    console.print(summary)
    console.print(
        f"\nShaped text takes {share:.3f} of the tokens (geometric mean). Tokenizer: {found[0].tokenizer}. "
        "Before: minified JSON, or XML, CSV and text as they came."
    )
    for note in [_SYNTHETIC] * synthetic + [HOW_TO_COUNT_EXACTLY] * (not found[0].exact):
        console.print(note)


def _details(found: Measurement) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    table.add_column()
    table.add_column(style="dim")
    notes = {
        "row cap": "data dropped",
        "whitelist": "data dropped",
        "clipping": "data dropped",
        "format": "same data",
    }
    left = found.before
    table.add_row("before", f"{left:,}", Bar(found.before, 0, left, width=24), f"{found.attributes_present} attributes")
    for step, saved in found.steps.items():
        if saved:
            left -= saved
            table.add_row(
                f"  {step}",
                f"{-saved:+,}",
                Bar(found.before, 0, left, width=24, color="green"),
                notes.get(step, ""),
            )
    table.add_row("after", f"{found.after:,}", "", f"{found.attributes_used} attributes")
    whole = Table.grid()
    whole.add_row(table)
    whole.add_row("formats, same cells: " + ", ".join(f"{name} {tokens:,}" for name, tokens in found.formats.items()))
    whole.add_row(
        "costliest fields: "
        + ", ".join(f"{escape(cost.path)} {cost.tokens:,}{' (used)' * cost.used}" for cost in found.costliest[:5])
    )
    return whole
