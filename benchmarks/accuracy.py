"""A model's accuracy on raw and shaped text, for the ERP sample and the corpus. See docs/accuracy.md."""

import argparse
import json
import os
from pathlib import Path

from benchmarks.common import load_corpus
from shaper import Profile
from shaper.authoring.samples import Sample
from shaper.cli.eval import ask_with_progress, print_scores
from shaper.measure.evaluation.endpoint import Endpoint
from shaper.measure.evaluation.generate import generate
from shaper.measure.evaluation.scene import RAW, stage
from shaper.measure.evaluation.scores import compare, score
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from tests.vocabulary import use_exact_counts

PROFILES = Path(__file__).parent.parent / "profiles"
ROWS = 5
# Keeps a run on a CPU short. It leaves out the widest rows, on which raw text has the most to lose.
LONGEST_RAW = 1500


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a folder of responses with a manifest.json")
    parser.add_argument("--url", required=True, help="the base of an OpenAI-compatible endpoint")
    parser.add_argument("--model", required=True)
    parser.add_argument("--replies", type=Path, required=True, help="where replies are kept; they quote the corpus")
    parser.add_argument("--formats", nargs="+", default=["markdown", "tsv", "records", "json"])
    parser.add_argument("--cases", type=int, default=120, help="questions; a fifth are about the ERP sample")
    parser.add_argument("--options", type=json.loads, default={}, help="more keys for each request, as JSON")
    return parser.parse_args()


def main():
    args = arguments()
    use_exact_counts()
    tokenizer = get_tokenizer(DEFAULT_TOKENIZER)
    erp_sample = Sample.read(PROFILES / "samples" / "erp-stock.json")
    erp = stage(erp_sample, Profile.load(PROFILES / "erp-stock.toml"), args.formats, ROWS)
    scenes = [stage(Sample.read(body.path), body.profile(), args.formats, ROWS) for body in load_corpus(args.corpus)]
    short = [scene for scene in scenes if tokenizer.count(scene.texts[RAW]) <= LONGEST_RAW]
    about_erp = generate([erp], args.cases // 5, seed=0)
    about_corpus = generate(short, args.cases - len(about_erp), seed=0)

    endpoint = Endpoint(args.url, args.model, os.environ.get("SHAPER_EVAL_API_KEY", ""), args.options)
    trials = ask_with_progress(about_erp + about_corpus, endpoint, args.replies)

    for title, questions in {
        "The ERP sample": about_erp,
        f"{len(short)} of the corpus's {len(scenes)} bodies": about_corpus,
        "Both": about_erp + about_corpus,
    }.items():
        print(f"\n{title}")
        print_scores(score([trial for trial in trials if trial.question in questions], tokenizer), tokenizer)
    first, *others = args.formats
    for format in others:
        paired = compare(trials, format, first)
        print(f"{format} against {first}: +{paired.gained} -{paired.lost}, p = {paired.p_value:.2g}")


if __name__ == "__main__":
    main()
