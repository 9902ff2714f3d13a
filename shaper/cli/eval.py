import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from shaper.authoring.samples import Sample, response_files, samples_of
from shaper.cli import UsageError
from shaper.cli.common import JsonOption, ProfileOption, figures_table, key_values, plain_console, print_json
from shaper.cli.options import Count, Flag, Repeated
from shaper.cli.stats import TurnCost
from shaper.measure.common import TURN_COST, UnusableInput, token_count
from shaper.measure.evaluation.endpoint import Endpoint, EndpointError
from shaper.measure.evaluation.questions import generate, read_questions
from shaper.measure.evaluation.scene import RAW, Scene, stage, stage_whole
from shaper.measure.evaluation.scores import Score, Tally, score, score_alike
from shaper.measure.evaluation.trials import Run, Trial
from shaper.profile.files import find
from shaper.profile.plan import plan_for
from shaper.tokens import HOW_TO_COUNT_EXACTLY, Tokenizer, get_tokenizer
from shaper.values.inline import escape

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
    max_turns: Annotated[int, Parameter(validator=validators.Number(gt=0))] = 4,
    want: Annotated[bool, Parameter(negative="--no-want")] = True,
    turn_cost: TurnCost = TURN_COST,
    raw_limit: Count = None,
    key_env: str = "SHAPER_EVAL_API_KEY",
    option: Repeated = (),
    replies: Path = Path("shaper-replies.jsonl"),
    so_far: Flag = False,
    as_json: JsonOption = False,
) -> int:
    """Compare a model's answers, calls and tokens, raw against shaped.

    Parameters
    ----------
    paths
        Responses, or folders of them. The profile's samples by default, or else those beside the questions.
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
        The most rows that either text holds. By default a file's questions are about the whole response.
    max_turns
        The most requests after the first text. With 1, no tool is offered.
    want
        With --questions, let the model call the tool and say what it wants. Without, it is handed the text.
    turn_cost
        The tokens that a further call adds to the net cost.
    raw_limit
        Ask over the raw response only where it has at most this many tokens.
    key_env
        The environment variable that holds the API key, if one is needed.
    option
        A key for each request, such as `max_tokens=500`; `temperature=null` leaves one out.
    replies
        Where replies are kept, so that the same command resumes.
    so_far
        Ask nothing, and report on the replies that are kept.
    """
    files, loaded = _responses(paths, profile, questions, replies), plan_for(profile).profile
    tokenizer, holds = get_tokenizer(loaded.tokenizer), max_turns > 1

    def staged(file: Path) -> Scene:
        if questions and not rows:
            return stage_whole(Sample.read(file), loaded, format, holds=holds)
        return stage(Sample.read(file), loaded, format, rows, holds=holds)

    try:
        asked = (
            read_questions(questions, files, staged)[:cases]
            if questions
            else generate(list(map(staged, files)), cases or _GENERATED_CASES, seed)
        )
    except UnusableInput as error:
        raise UsageError(error) from None
    if not asked:
        raise UsageError("no questions can be made from these responses; write some, and give --questions")
    for scene in {question.scene for question in asked}:
        if raw_limit and tokenizer.count(scene.forms[RAW].text) > raw_limit:
            del scene.forms[RAW]
    options = {name: _json_or_text(value) for name, value in key_values(option).items()}
    endpoint, notes = Endpoint(url, model, os.environ.get(key_env, "").strip(), options), plain_console(stderr=True)
    # Raw comes second, so that a long run has its main comparison early.
    first, *others = dict.fromkeys(format or [loaded.format])
    run = Run(asked, [first, RAW, *others], endpoint, max_turns, replies, offers_want=want and questions is not None)
    try:
        trials = run.so_far() if so_far else _ask_with_progress(run)
    except (EndpointError, KeyboardInterrupt) as error:
        notes.print(f"shaper: {str(error) or 'interrupted'}", soft_wrap=True)
        notes.print(
            f"Replies so far are in {replies}: the same command resumes, and with --so-far it reports on them.",
            soft_wrap=True,
        )
        return 1 if isinstance(error, EndpointError) else _INTERRUPTED
    if not trials:
        raise UsageError(f"{replies} has no replies to these questions, with this model and these options")
    _report(trials, run, tokenizer, turn_cost, as_json)
    return 0


def _responses(paths: Sequence[Path], profile: str | None, questions: Path | None, replies: Path) -> list[Path]:
    files = response_files(paths) if paths or not profile else samples_of(find(profile))
    if questions and not (paths or files):
        files = response_files([questions.parent])
    # These two are JSON Lines as well, and may lie in the folder of the responses.
    own = {file.resolve() for file in (questions, replies) if file}
    if not (files := [file for file in files if file.resolve() not in own]):
        raise UsageError("no responses to ask about; give a file, or a profile that has samples")
    return files


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def _ask_with_progress(run: Run) -> list[Trial]:
    console, total = plain_console(stderr=True), len(run.planned)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    trials = []
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        for trial in progress.track(run.ask(), total, description="Asking"):
            trials.append(trial)
            if not console.is_terminal and (len(trials) % 10 == 0 or len(trials) == total):
                console.print(f"Asked {len(trials)} of {total}.")
    return trials


def _report(trials: Sequence[Trial], run: Run, tokenizer: Tokenizer, turn_cost: int, as_json: bool) -> None:
    planned = Counter(form for _, form in run.planned)
    scores, alike = score(trials, planned, tokenizer, turn_cost), score_alike(trials, tokenizer, turn_cost)
    if as_json:
        about = {
            "model": run.endpoint.model,
            "tokenizer": tokenizer.name,
            "exact": tokenizer.exact,
            "turn_cost": turn_cost,
        }
        results = {"forms": scores, "on_shared_questions": alike or scores, "trials": list(map(_plain, trials))}
        print_json({**about, "asked": len(trials), "planned": planned.total(), **results})
        return
    console = plain_console()
    if len(trials) < planned.total():
        asked = Counter(trial.form for trial in trials)
        counts = ", ".join(f"{form} {asked[form]} of {count}" for form, count in planned.items())
        console.print(f"Not finished. Questions asked so far: {counts}.\n")
    console.print(_accuracy_table(scores), "", _cost_table(scores, tokenizer), "", _kinds_table(scores), "")
    if alike:
        console.print("On only the questions that every form answered:")
        console.print(_accuracy_table(alike), "", _cost_table(alike, tokenizer), "")
    console.print(
        "vs raw: questions that only this form got right (+), and only raw (-); p is McNemar's exact test. "
        "An overflow of the context is neither right nor wrong. Tokens are means over the questions: "
        f"the first text in {tokenizer.name}, and all prompts and replies as the endpoint counted them. "
        f"Net cost is every text that was read, and {turn_cost:,} for each further call."
    )
    if not tokenizer.exact:
        console.print(HOW_TO_COUNT_EXACTLY)


def _plain(trial: Trial) -> dict[str, Any]:
    question = trial.question
    values = [spellings[0] for spellings in (question.answers, *question.also)]
    return {
        "response": question.scene.name,
        "kind": question.kind,
        "question": question.text,
        "answer": values if question.also else values[0],
        "form": trial.form,
        "want": trial.conversation.want,
        "calls": trial.conversation.calls,
        "reply": trial.conversation.reply,
        "right": trial.right,
        "all_tokens": trial.conversation.all_tokens,
    }


def _accuracy_table(scores: Sequence[Score]) -> Table:
    table = figures_table("form", "right", "accuracy", "95% interval", "vs raw", "p", "overflow")
    for each in scores:
        paired = each.against_raw
        table.add_row(
            each.form,
            _fraction(each.overall),
            *(
                ["-", "-"]
                if each.accuracy is None
                else [f"{each.accuracy:.0%}", "{:.0%}-{:.0%}".format(*each.interval)]
            ),
            *([f"+{paired.gained} -{paired.lost}", f"{paired.p_value:.2g}"] if paired else ["", ""]),
            str(each.overall.overflowed),
        )
    return table


def _cost_table(scores: Sequence[Score], tokenizer: Tokenizer) -> Table:
    table = figures_table("form", "further calls", "refused", "one call", "text tokens", "net cost", "all tokens")
    for each in scores:
        table.add_row(
            each.form,
            str(each.further_calls),
            str(each.refused_calls),
            str(each.in_one_call),
            token_count(each.tokens, tokenizer.exact),
            token_count(each.net_cost, tokenizer.exact),
            token_count(each.all_tokens, exact=True) if each.all_tokens else "-",
        )
    return table


def _kinds_table(scores: Sequence[Score]) -> Table:
    table = figures_table("right, by kind", *(each.form for each in scores))
    for kind in sorted({kind for each in scores for kind in each.by_kind}):
        table.add_row(escape(kind), *(_fraction(each.by_kind.get(kind, Tally(0, 0, 0))) for each in scores))
    return table


def _fraction(tally: Tally) -> str:
    return f"{tally.right}/{tally.answered}"
