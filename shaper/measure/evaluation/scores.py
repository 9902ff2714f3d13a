"""Accuracy with its uncertainty, what it cost in calls and tokens, and each format against the raw response."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist, fmean

from shaper.measure.common import TURN_COST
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
    planned: int
    """Questions. `overall` has fewer where a run is not finished."""
    overall: Tally
    accuracy: float | None
    interval: tuple[float, float]
    against_raw: Paired | None
    by_kind: dict[str, Tally]
    further_calls: int
    refused_calls: int
    """Those of the further calls that got an error."""
    in_one_call: int
    """Questions that were answered, rightly or not, with no further call."""
    wants: int
    """Questions in which the model said what it wanted."""
    tokens: int
    """The mean of the first text."""
    net_cost: int
    """The mean of the tokens of every text that the model read, and of a turn for each further call."""
    prompt_tokens: int | None
    """The mean of the first prompt, as the endpoint counted it."""
    all_tokens: int | None
    """The mean of every prompt and reply of a question, as the endpoint counted them."""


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


def score(
    trials: Sequence[Trial], planned: Mapping[str, int], tokenizer: Tokenizer, turn_cost: int = TURN_COST
) -> list[Score]:
    """A score for each form that has a trial, raw first. `planned` is each form's number of questions."""
    forms = sorted(dict.fromkeys(trial.form for trial in trials), key=lambda form: form != RAW)
    return [_score(form, trials, planned[form], tokenizer, turn_cost) for form in forms]


def score_alike(trials: Sequence[Trial], tokenizer: Tokenizer, turn_cost: int = TURN_COST) -> list[Score]:
    """The scores on only the questions that every form answered, where the forms' own questions differ."""
    forms = {trial.form for trial in trials}
    answers = Counter(trial.question for trial in trials if trial.right is not None)
    shared = [trial for trial in trials if answers[trial.question] >= len(forms)]
    return (
        []
        if len(shared) == answers.total()
        else score(shared, Counter(each.form for each in shared), tokenizer, turn_cost)
    )


def _score(form: str, trials: Sequence[Trial], planned: int, tokenizer: Tokenizer, turn_cost: int) -> Score:
    own = [trial for trial in trials if trial.form == form]
    overall, kinds = tally(own), sorted({trial.question.kind for trial in own})
    count = cache(tokenizer.count)
    first_texts = sum(count(trial.conversation.text or trial.question.scene.forms[form].text) for trial in own)
    calls = [call for trial in own for call in trial.conversation.calls]
    return Score(
        form,
        planned,
        overall,
        overall.right / overall.answered if overall.answered else None,
        wilson_interval(overall.right, overall.answered),
        compare(trials, form, RAW) if form != RAW and any(trial.form == RAW for trial in trials) else None,
        {kind: tally([trial for trial in own if trial.question.kind == kind]) for kind in kinds},
        len(calls),
        sum(call.refused for call in calls),
        sum(trial.right is not None and not trial.conversation.calls for trial in own),
        sum(bool(trial.conversation.want) for trial in own),
        round(first_texts / len(own)),
        round((first_texts + sum(count(call.result) + turn_cost for call in calls)) / len(own)),
        _mean(trial.conversation.prompt_tokens for trial in own),
        _mean(trial.conversation.all_tokens for trial in own),
    )


def _mean(counts: Iterable[int | None]) -> int | None:
    known = list(filter(None, counts))
    return round(fmean(known)) if known else None
