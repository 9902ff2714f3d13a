"""Accuracy with its uncertainty, and each format against the raw response."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from shaper.measure.evaluation.scene import RAW
from shaper.measure.evaluation.trials import Trial
from shaper.tokens import Tokenizer

_Z = NormalDist().inv_cdf(0.975)


@dataclass
class Tally:
    right: int
    answered: int
    overflowed: int


@dataclass
class Paired:
    """Over the questions that both forms answered: how many only this one got right, and only the other."""

    gained: int
    lost: int
    p_value: float


@dataclass
class Score:
    form: str
    overall: Tally
    accuracy: float | None
    interval: tuple[float, float]
    against_raw: Paired | None
    by_kind: dict[str, Tally]
    tokens: int
    """The mean of the response's text."""
    prompt_tokens: int | None
    """The mean of the whole prompt, as the endpoint counted it."""


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """At 95%."""
    if not total:
        return 0.0, 1.0
    centre, spread = right + _Z**2 / 2, _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return max((centre - spread) / (total + _Z**2), 0.0), min((centre + spread) / (total + _Z**2), 1.0)


def compare(trials: Sequence[Trial], form: str, other: str) -> Paired:
    """McNemar's exact test, two-sided."""
    theirs = {trial.question: trial.right for trial in trials if trial.form == other}
    pairs = [(trial.right, theirs.get(trial.question)) for trial in trials if trial.form == form]
    gained, lost = pairs.count((True, False)), pairs.count((False, True))
    tail = sum(math.comb(gained + lost, count) for count in range(min(gained, lost) + 1))
    return Paired(gained, lost, min(2 * tail / 2 ** (gained + lost), 1.0))


def tally(trials: Sequence[Trial]) -> Tally:
    marks = [trial.right for trial in trials]
    return Tally(marks.count(True), len(marks) - marks.count(None), marks.count(None))


def score(trials: Sequence[Trial], tokenizer: Tokenizer) -> list[Score]:
    return [_score(form, trials, tokenizer) for form in dict.fromkeys(trial.form for trial in trials)]


def _score(form: str, trials: Sequence[Trial], tokenizer: Tokenizer) -> Score:
    own = [trial for trial in trials if trial.form == form]
    overall, kinds = tally(own), sorted({trial.question.kind for trial in own})
    sizes = {scene: tokenizer.count(scene.texts[form]) for scene in {trial.question.scene for trial in own}}
    prompts = [trial.reply.prompt_tokens for trial in own if trial.reply.prompt_tokens]
    return Score(
        form,
        overall,
        overall.right / overall.answered if overall.answered else None,
        wilson_interval(overall.right, overall.answered),
        None if form == RAW else compare(trials, form, RAW),
        {kind: tally([trial for trial in own if trial.question.kind == kind]) for kind in kinds},
        round(fmean(sizes[trial.question.scene] for trial in own)),
        round(fmean(prompts)) if prompts else None,
    )
