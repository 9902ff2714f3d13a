"""A model's answers from each response of a corpus, raw against shaped by its manifest's fields.

`shaper eval` takes one profile, and here each response has its own. The questions and the grading are the same.
"""

import argparse
from collections import Counter
from pathlib import Path

from tabulate import tabulate

from benchmarks.common import ROWS, load_corpus
from shaper.authoring.samples import Sample
from shaper.measure.common import UnusableInput
from shaper.measure.evaluation.endpoint import Endpoint
from shaper.measure.evaluation.questions import generate
from shaper.measure.evaluation.scene import RAW, stage
from shaper.measure.evaluation.scores import score
from shaper.measure.evaluation.trials import Run
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from tests.vocabulary import use_exact_counts


def scene_within(body, raw_limit, tokenizer):
    """The response cut to as many rows as keep its raw text within the limit, or None where one row is too long."""
    for rows in range(ROWS, 0, -1):
        scene = stage(Sample.read(body.path), body.profile(), rows=rows)
        if tokenizer.count(scene.forms[RAW].text) <= raw_limit:
            return scene
    return None


def scenes_of(corpus, raw_limit, tokenizer):
    for body in load_corpus(corpus):
        try:
            scene = scene_within(body, raw_limit, tokenizer)
        except UnusableInput as error:
            print(f"Left out: {error}")
            continue
        if scene:
            yield scene
        else:
            print(f"Left out: {body.name}: one row has over {raw_limit} tokens")


def report(scores):
    rows = [
        {
            "form": each.form,
            "right": f"{each.overall.right}/{each.overall.answered}",
            **{kind: f"{tally.right}/{tally.answered}" for kind, tally in each.by_kind.items()},
            "text tokens": each.tokens,
            "all tokens": each.all_tokens,
            "vs raw": (paired := each.against_raw) and f"+{paired.gained} -{paired.lost}, p = {paired.p_value:.2g}",
        }
        for each in scores
    ]
    print(tabulate(rows, "keys", tablefmt="github"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a folder of responses with a manifest.json")
    parser.add_argument("--url", required=True, help="the base of an OpenAI-compatible endpoint")
    parser.add_argument("--model", required=True)
    parser.add_argument("--cases", type=int, default=150)
    parser.add_argument("--raw-limit", type=int, default=4000, help="rows are dropped until the raw text fits")
    parser.add_argument(
        "--replies", type=Path, default=Path("shaper-replies.jsonl"), help="kept, so that a run resumes"
    )
    given = parser.parse_args()
    use_exact_counts()
    tokenizer = get_tokenizer(DEFAULT_TOKENIZER)
    scenes = list(scenes_of(given.corpus, given.raw_limit, tokenizer))
    print(f"{len(scenes)} responses, with these numbers of rows:", *sorted(len(scene.rows) for scene in scenes))
    endpoint = Endpoint(given.url, given.model, "", {"max_tokens": 64})
    run = Run(generate(scenes, given.cases, seed=0), [RAW, "markdown"], endpoint, max_turns=1, journal=given.replies)
    report(score(list(run.ask()), Counter(form for _, form in run.planned), tokenizer))


if __name__ == "__main__":
    main()
