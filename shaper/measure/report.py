"""A benchmark as one HTML page, with no script and nothing to fetch."""

import html
from collections.abc import Iterable, Sequence
from importlib.resources import files
from itertools import accumulate
from operator import sub

from shaper.authoring.samples import Sample
from shaper.errors import CallStopped
from shaper.measure.bench import Measurement
from shaper.measure.common import STEP_NOTES, token_count
from shaper.measure.raw import raw_response
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS
from shaper.tokens import saving_text
from shaper.values.inline import escape_prose

_RAW_CHARS = 20_000
_FIELDS_OPEN = 7
# Should a value ever get past the escaping, the browser would still run and fetch nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def masked_body(sample: Sample, plan: Plan) -> str:
    sample = sample.redacted(plan)
    try:
        raw = raw_response(sample, plan)
        return raw.text if raw.kind else NO_SECRETS.message(raw.text)
    except (CallStopped, RecursionError):
        return NO_SECRETS.message(sample.body.decode(errors="replace"))


def html_report(responses: Sequence[tuple[Measurement, str]], notes: Iterable[str]) -> str:
    """Takes each response's measurement with its `masked_body`."""
    style = (files(__package__) / "report.css").read_text(encoding="utf-8")
    overview = _overview([found for found, _ in responses]) if len(responses) > 1 else ""
    sections = "".join(_section(index, found, raw) for index, (found, raw) in enumerate(responses))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>shaper bench</title><style>{style}</style></head>\n<body><h1>shaper bench</h1>{overview}{sections}"
        f"<footer>{''.join(f'<p>{_text(note)}</p>' for note in notes)}</footer></body></html>\n"
    )


def _text(value: str) -> str:
    return html.escape(escape_prose(value))


def _overview(found: Sequence[Measurement]) -> str:
    bars = [
        _bar(
            f'<a href="#r{index}">{_text(each.name)}</a>',
            "failed" if each.status == "error" else _text(saving_text(each.before, each.after)),
            0 if each.status == "error" else 1 - each.after / max(each.before, 1),
            "kept",
        )
        for index, each in enumerate(found)
    ]
    return f"<nav>{_chart('Tokens saved', bars)}</nav>"


def _section(index: int, found: Measurement, raw: str) -> str:
    before, after = token_count(found.before, found.exact), token_count(found.after, found.exact)
    facts = [f"profile {found.profile}" if found.profile else "no profile", f"{found.shown} of {found.received} rows"]
    if found.attributes_present:
        facts.append(f"{found.attributes_used} of {found.attributes_present} attributes")
    outcome = "failed" if found.status == "error" else _text(saving_text(found.before, found.after, "saved"))
    extent = f"first {_RAW_CHARS:,} of {len(raw):,} characters, " if len(raw) > _RAW_CHARS else ""
    return f"""
<section id="r{index}">
<h2>{_text(found.name)} <span>{before} → {after} tokens, <b>{outcome}</b></span></h2>
<p>{_text(" · ".join(facts))} · {_text(found.tokenizer)}, against {_text(found.baseline)}</p>
<div class="pair">
<div><h3>Raw <small>{extent}credentials masked</small></h3>
<pre class="raw" tabindex="0">{_text(raw[:_RAW_CHARS])}</pre></div>
<div><h3>Shaped <small>what the model reads</small></h3><pre tabindex="0">{_text(found.text)}</pre></div>
</div>
{f'<div class="charts">{_steps(found)}{_fields(found)}{_formats(found)}</div>' if found.steps else ""}
</section>"""


def _steps(found: Measurement) -> str:
    """A waterfall: each step's bar spans what it took away, or added."""
    levels = list(accumulate(found.steps.values(), sub, initial=found.before))
    scale = max(*levels, 1)
    bars = [_bar("before", token_count(found.before, found.exact), found.before / scale, "plain")]
    for (step, saved), level in zip(found.steps.items(), levels[1:], strict=True):
        if saved:
            name = f"{step} <small>{STEP_NOTES.get(step, '')}</small>"
            start = min(level, level + saved) / scale
            bars.append(_bar(name, f"{-saved:+,}", abs(saved) / scale, "saved" if saved > 0 else "added", start))
    bars.append(_bar("after", token_count(found.after, found.exact), found.after / scale, "kept"))
    return _chart("Tokens, step by step", bars)


def _fields(found: Measurement) -> str:
    scale = max([1, *(cost.tokens for cost in found.costliest)])
    bars = [
        _bar(
            f"{_text(NO_SECRETS.unvetted(cost.path))} <small>{'kept' if cost.used else 'dropped'}</small>",
            token_count(cost.tokens, found.exact),
            cost.tokens / scale,
            "kept" if cost.used else "plain",
        )
        for cost in found.costliest
    ]
    return _chart("Tokens by field <small>in the rows shown</small>", bars[:_FIELDS_OPEN], bars[_FIELDS_OPEN:])


def _formats(found: Measurement) -> str:
    scale = max(1, *found.formats.values())
    bars = [
        _bar(name, token_count(tokens, found.exact), tokens / scale, "plain") for name, tokens in found.formats.items()
    ]
    return _chart("Formats <small>the same cells</small>", bars)


def _chart(title: str, bars: Iterable[str], folded: Sequence[str] = ()) -> str:
    rest = f"<details><summary>{len(folded):,} more</summary><table>{''.join(folded)}</table></details>"
    return f"<div><h3>{title}</h3><table>{''.join(bars)}</table>{rest if folded else ''}</div>"


def _bar(name: str, figure: str, length: float, kind: str, start: float = 0) -> str:
    """`name` is markup already. `length` and `start` are shares of the chart's width."""
    style = f"margin-left:{start:.1%};width:{max(length, 0):.1%}"
    bar = f'<i class="{kind}" style="{style}"></i>'
    return f'<tr><th scope="row">{name}</th><td class="bar">{bar}</td><td>{figure}</td></tr>'
