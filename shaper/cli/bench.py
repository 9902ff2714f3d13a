from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean
from typing import Annotated

from cyclopts import Parameter
from rich.bar import Bar
from rich.progress import track
from rich.table import Table
from rich.text import Text

from shaper.authoring.samples import response_files, samples_of
from shaper.cli import UsageError
from shaper.cli.common import JsonOption, ProfileOption, print_json, read_sample
from shaper.cli.terminal import figures_table, plain_console
from shaper.measure.bench import Measurement, measure
from shaper.measure.figures import BASELINES, STEP_NOTES, saved_share, token_count
from shaper.measure.report import html_report, masked_body
from shaper.profile.files import BUNDLED, profile_files
from shaper.profile.plan import ProfileLike, plan_for
from shaper.tokens import HOW_TO_COUNT_EXACTLY
from shaper.values.escape import escape

_SYNTHETIC = "The bundled samples are synthetic, and most are tiny. Try `shaper bench FILE`."
_HOW_TO_SEE_DETAILS = "For each response's steps and costliest fields, add --details or --html FILE."
_FEW = 3


def run(
    *paths: Path,
    profile: ProfileOption = None,
    details: Annotated[bool, Parameter(negative="")] = False,
    html: Path | None = None,
    as_json: JsonOption = False,
) -> int:
    """Show where the tokens go, before and after shaping.

    Parameters
    ----------
    paths
        Responses, or folders of them. The bundled samples by default.
    details
        Break down every response, however many there are.
    html
        Also write a self-contained page, with charts and both texts.
    """
    jobs: list[tuple[Path, ProfileLike]] = [(file, profile) for file in response_files(paths)]
    if not paths:
        bundled = [file for file in profile_files(BUNDLED) if profile in (None, file.stem)]
        jobs = [(sample, file) for file in bundled for sample in samples_of(file) if sample.stem == file.stem]
    if not jobs:
        raise UsageError("no responses to measure; give a file, or a folder of .json, .xml or .csv files")
    progress, found, bodies = plain_console(stderr=True), [], []
    for file, its_profile in track(
        jobs, "Measuring", console=progress, transient=True, disable=not progress.is_terminal
    ):
        sample, plan = read_sample(file), plan_for(its_profile)
        found.append(measure(sample, plan))
        bodies += [masked_body(sample, plan)] if html else []
    share = geometric_mean([each.after / max(each.before, 1) for each in found if each.status != "error"] or [1])
    notes = _notes(found, share, synthetic=not paths)
    if html:
        html.write_text(html_report(list(zip(found, bodies, strict=True)), notes), encoding="utf-8")
    if as_json:
        responses = [{key: value for key, value in asdict(each).items() if key != "text"} for each in found]
        print_json({"synthetic": not paths, "share_of_tokens": share, "responses": responses})
    else:
        _print(found, notes, details=details or len(found) <= _FEW)
    return int(any(each.status == "error" for each in found))


def _notes(found: list[Measurement], share: float, *, synthetic: bool) -> list[str]:
    tokenizers = ", ".join(sorted({each.tokenizer for each in found}))
    overall = f"Shaped text takes {share:.3f} of the tokens (geometric mean). " * any(
        each.status != "error" for each in found
    )
    notes = [f"{overall}Tokenizer: {tokenizers}. Before: {BASELINES}."]
    return notes + [_SYNTHETIC] * synthetic + [HOW_TO_COUNT_EXACTLY] * (not all(each.exact for each in found))


def _print(found: list[Measurement], notes: list[str], *, details: bool) -> None:
    console = plain_console()
    largest = max(found, key=lambda each: each.before)
    for each in found:
        if details or each is largest or each.status == "error":
            console.rule(Text(escape(each.name), style="bold"), align="left")
            console.print(_details(each) if each.steps else _without_rows(each), "")
    console.print(_summary(found), "")
    for note in notes + [_HOW_TO_SEE_DETAILS] * (not details):
        console.print(note)


def _summary(found: list[Measurement]) -> Table:
    table = figures_table("response", "rows", "attributes", "before", "after", "saved")
    for each in found:
        table.add_row(
            escape(Path(each.name).stem),
            f"{each.shown}/{each.received}",
            f"{each.attributes_used}/{each.attributes_present}",
            token_count(each.before, each.exact),
            token_count(each.after, each.exact),
            "failed" if each.status == "error" else saved_share(each.before, each.after),
        )
    return table


def _without_rows(found: Measurement) -> str:
    return found.text if found.status == "error" else "No rows to break down."


def _details(found: Measurement) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    table.add_column()
    table.add_column(style="dim")
    left = found.before
    table.add_row(
        "before",
        token_count(left, found.exact),
        Bar(found.before, 0, left, width=24),
        f"{found.attributes_present} attributes",
    )
    for step, saved in found.steps.items():
        if saved:
            left -= saved
            table.add_row(
                f"  {step}",
                f"{-saved:+,}",
                Bar(found.before, 0, left, width=24, color="green"),
                STEP_NOTES.get(step, ""),
            )
    table.add_row("after", token_count(found.after, found.exact), "", f"{found.attributes_used} attributes")
    whole = Table.grid()
    whole.add_row(table)
    whole.add_row("formats, same cells: " + ", ".join(f"{name} {tokens:,}" for name, tokens in found.formats.items()))
    whole.add_row(
        "costliest fields: "
        + ", ".join(f"{escape(cost.path)} {cost.tokens:,}{' (used)' * cost.used}" for cost in found.costliest[:5])
    )
    return whole
