from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

from rich.bar import Bar
from rich.progress import track
from rich.table import Table
from rich.text import Text

from shaper.authoring.samples import Sample, response_files, samples_of
from shaper.cli import UsageError
from shaper.cli.common import JsonOption, ProfileOption, figures_table, plain_console, print_json, read_sample
from shaper.cli.options import Flag
from shaper.measure.bench import Measurement, measure
from shaper.measure.common import BASELINES, STEP_NOTES, token_count
from shaper.measure.report import html_report, masked_body
from shaper.measure.showcase import showcase
from shaper.profile.files import BUNDLED, profile_files
from shaper.profile.plan import ProfileLike, plan_for
from shaper.tokens import HOW_TO_COUNT_EXACTLY, saving_text
from shaper.values.inline import escape

_SYNTHETIC = "These samples are synthetic. Try a response of your own: `shaper bench FILE`."
_HOW_TO_SEE_DETAILS = "For each response's steps and costliest fields, add --details or --html FILE."
_FEW = 3
_TABLE_START, _TABLE_END = 4, 2  # the lines of a long table that the first screen has room for


def run(
    *paths: Path,
    profile: ProfileOption = None,
    details: Flag = False,
    html: Path | None = None,
    as_json: JsonOption = False,
) -> int:
    """Show where the tokens go, before and after shaping.

    Parameters
    ----------
    paths
        Responses, or folders of them. By default three synthetic samples, or with a profile its bundled sample.
    details
        Break down every response, however many there are, and show the samples' whole texts.
    html
        Also write a self-contained page, with charts and both texts.
    """
    jobs = _jobs(paths, profile)
    if not jobs:
        raise UsageError("no responses to measure; give a file, or a folder of .json, .xml or .csv files")
    progress, found, bodies = plain_console(stderr=True), [], []
    for response, its_profile in track(
        jobs, "Measuring", console=progress, transient=True, disable=not progress.is_terminal
    ):
        sample, plan = response if isinstance(response, Sample) else read_sample(response), plan_for(its_profile)
        found.append(measure(sample, plan))
        bodies += [masked_body(sample, plan)] if html else []
    share, notes = _share_of_tokens(found), _notes(found, synthetic=not paths)
    if html:
        html.write_text(html_report(list(zip(found, bodies, strict=True)), notes), encoding="utf-8")
    if as_json:
        responses = [{key: value for key, value in asdict(each).items() if key != "text"} for each in found]
        print_json({"synthetic": not paths, "share_of_tokens": share, "responses": responses})
    elif not paths and not profile:
        _print_texts(found, notes, details=details)
    else:
        _print(found, notes, details=details or len(found) <= _FEW)
    return int(any(each.status == "error" for each in found))


def _jobs(paths: tuple[Path, ...], profile: str | None) -> Sequence[tuple[Path | Sample, ProfileLike]]:
    """Each response with its profile. A file is read only when its turn comes."""
    if paths:
        return [(file, profile) for file in response_files(paths)]
    if not profile:
        return showcase()
    bundled = [file for file in profile_files(BUNDLED) if file.stem == profile]
    return [(sample, file) for file in bundled for sample in samples_of(file) if sample.stem == profile]


def _share_of_tokens(found: list[Measurement]) -> float:
    return geometric_mean([each.after / max(each.before, 1) for each in found if each.status != "error"] or [1])


def _notes(found: list[Measurement], *, synthetic: bool) -> list[str]:
    tokenizers = ", ".join(sorted({each.tokenizer for each in found}))
    share = _share_of_tokens([each for each in found if each.status == "ok"])
    overall = f"Tokens saved where there is data: {saving_text(1, share)} (geometric mean). " if share < 1 else ""
    notes = [f"{overall}Tokenizer: {tokenizers}. Before: {BASELINES}."]
    return notes + [_SYNTHETIC] * synthetic + [HOW_TO_COUNT_EXACTLY] * (not all(each.exact for each in found))


def _print_texts(found: list[Measurement], notes: list[str], *, details: bool) -> None:
    """The first screen: what a model reads of each sample."""
    console = plain_console()
    for each in found:
        tokens = f"{token_count(each.before, each.exact)} -> {token_count(each.after, each.exact)} tokens"
        title = f"{each.name}, {'with a' if each.profile else 'no'} profile: {tokens}"
        console.rule(Text(f"{title}, {saving_text(each.before, each.after, 'fewer')}", style="bold"), align="left")
        for line in [each.text] if details else _abridged(each.text):
            console.print(line, soft_wrap=True)
        console.print(*(["", _details(each), ""] if details else []))
    for note in notes:
        console.print(note)


def _abridged(text: str) -> Iterator[str | Text]:
    """The text's lines, less the middle of each long table."""
    for is_table, group in groupby(text.split("\n"), lambda line: line.startswith("|")):
        lines = list(group)
        if is_table and (hidden := len(lines) - _TABLE_START - _TABLE_END) > 1:
            gap = Text(f"  ⋮ the model reads {hidden} more rows here; --details prints them", style="dim")
            yield from lines[:_TABLE_START]
            yield gap
            yield from lines[-_TABLE_END:]
        else:
            yield from lines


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
            "failed" if each.status == "error" else saving_text(each.before, each.after),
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
