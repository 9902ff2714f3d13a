import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators
from rich.progress import MofNCompleteColumn, Progress

from shaper.authoring.samples import Sample, response_files, samples_of
from shaper.cli import UsageError
from shaper.cli.common import JsonOption, ProfileOption, key_values, print_json
from shaper.cli.terminal import figures_table, plain_console
from shaper.measure.evaluation.endpoint import Endpoint, EndpointError
from shaper.measure.evaluation.generate import generate
from shaper.measure.evaluation.grading import Question
from shaper.measure.evaluation.question_file import read_questions
from shaper.measure.evaluation.scene import stage
from shaper.measure.evaluation.scores import Score, Tally, score
from shaper.measure.evaluation.trials import Trial, run_trials
from shaper.measure.figures import token_count
from shaper.measure.json_lines import UnusableInput
from shaper.profile.files import find
from shaper.profile.plan import plan_for
from shaper.tokens import HOW_TO_COUNT_EXACTLY, Tokenizer, get_tokenizer
from shaper.values.escape import escape

Count = Annotated[int | None, Parameter(validator=validators.Number(gt=0))]
Repeated = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]

_GENERATED_CASES = 20
_INTERRUPTED = 130


def run(
    *paths: Path,
    url: str,
    model: str,
    profile: ProfileOption = None,
    format: Repeated = (),
    questions: Path | None = None,
    cases: Count = None,
    seed: int = 0,
    rows: Count = None,
    key_env: str = "SHAPER_EVAL_API_KEY",
    option: Repeated = (),
    replies: Path = Path("shaper-replies.jsonl"),
    as_json: JsonOption = False,
) -> int:
    """Compare a model's accuracy on raw and shaped responses.

    Parameters
    ----------
    paths
        Responses, or folders of them. The profile's samples by default.
    url
        The base of an OpenAI-compatible endpoint, such as `http://localhost:8000/v1`.
    model
        The model's name there.
    format
        A format to compare with raw; repeat it for several. The profile's by default.
    questions
        A JSON Lines file of questions, in place of generated ones.
    cases
        How many questions: 20 generated ones, or all of a file's, by default.
    seed
        Chooses the generated questions.
    rows
        The most rows that either text holds. The profile's cap by default.
    key_env
        The environment variable that holds the API key, if one is needed.
    option
        A key for each request, such as `max_tokens=500`; `temperature=null` leaves one out.
    replies
        Where replies are kept, so that the same command resumes.
    """
    files = response_files(paths) if paths or not profile else samples_of(find(profile))
    if not files:
        raise UsageError("no responses to ask about; give a file, or a profile that has samples")
    loaded = plan_for(profile).profile
    try:
        scenes = [stage(Sample.read(file), loaded, format, rows) for file in files]
        asked = (
            read_questions(questions, scenes)[:cases]
            if questions
            else generate(scenes, cases or _GENERATED_CASES, seed)
        )
    except UnusableInput as error:
        raise UsageError(error) from None
    if not asked:
        raise UsageError("no questions can be made from these responses; write some, and give --questions")
    options = {name: _json_or_text(value) for name, value in key_values(option).items()}
    endpoint, notes = Endpoint(url, model, os.environ.get(key_env, "").strip(), options), plain_console(stderr=True)
    try:
        trials = ask_with_progress(asked, endpoint, replies)
    except (EndpointError, KeyboardInterrupt) as error:
        notes.print(f"shaper: {str(error) or 'interrupted'}", soft_wrap=True)
        notes.print(f"Replies so far are in {replies}: the same command resumes.", soft_wrap=True)
        return 1 if isinstance(error, EndpointError) else _INTERRUPTED
    tokenizer = get_tokenizer(loaded.tokenizer)
    if as_json:
        counted = {"tokenizer": tokenizer.name, "exact": tokenizer.exact}
        print_json({"model": model, **counted, "forms": score(trials, tokenizer), "trials": list(map(_plain, trials))})
    else:
        print_scores(score(trials, tokenizer), tokenizer)
    return 0


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def ask_with_progress(questions: Sequence[Question], endpoint: Endpoint, replies: Path) -> list[Trial]:
    console, total = plain_console(stderr=True), len(questions) * len(questions[0].scene.texts)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    trials = []
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        for trial in progress.track(run_trials(questions, endpoint, replies), total, description="Asking"):
            trials.append(trial)
            if not console.is_terminal and (len(trials) % 10 == 0 or len(trials) == total):
                console.print(f"Asked {len(trials)} of {total}.")
    return trials


def _plain(trial: Trial) -> dict[str, Any]:
    question = trial.question
    return {
        "response": question.scene.name,
        "kind": question.kind,
        "question": question.text,
        "answer": question.answers[0],
        "form": trial.form,
        "reply": trial.reply.text,
        "right": trial.right,
    }


def print_scores(scores: Sequence[Score], tokenizer: Tokenizer) -> None:
    overall = figures_table("form", "right", "accuracy", "95% interval", "vs raw", "p", "overflow", "tokens")
    for each in scores:
        paired = each.against_raw
        overall.add_row(
            each.form,
            _fraction(each.overall),
            *(
                ["-", "-"]
                if each.accuracy is None
                else [f"{each.accuracy:.0%}", "{:.0%}-{:.0%}".format(*each.interval)]
            ),
            *([f"+{paired.gained} -{paired.lost}", f"{paired.p_value:.2g}"] if paired else ["", ""]),
            str(each.overall.overflowed),
            token_count(each.tokens, tokenizer.exact),
        )
    by_kind = figures_table("right, by kind", *(each.form for each in scores))
    for kind in scores[0].by_kind:
        by_kind.add_row(escape(kind), *(_fraction(each.by_kind[kind]) for each in scores))
    console = plain_console()
    console.print(overall, "", by_kind, "")
    console.print(
        "vs raw: questions that only this form got right (+), and only raw (-); p is McNemar's exact test. "
        "An overflow of the context is neither right nor wrong. "
        f"Tokens: the response's text, a mean over the questions, in {tokenizer.name}."
    )
    if not tokenizer.exact:
        console.print(HOW_TO_COUNT_EXACTLY)


def _fraction(tally: Tally) -> str:
    return f"{tally.right}/{tally.answered}"
