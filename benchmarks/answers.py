"""With no profile: how many of a folder's questions have their answer in the first text.

The folder has a manifest.json and a questions.jsonl, with `body`, `kind`, `question` and `answer` on each line.
This only looks for the answer, so it misses one that a reader could count or add up, and a small number may be found by
chance. A reader's trial gives the true figure; `--texts DIR` writes what such a reader is to be given.
"""

import argparse
import json
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from statistics import fmean

from benchmarks.automatic import first_text
from benchmarks.common import load_corpus
from benchmarks.peers import facts_kept
from shaper.values.dates import format_moment
from tests.vocabulary import use_exact_counts


def is_in(answer, text):
    """Whether every part of the answer stands in the text. An epoch may stand there as a time."""
    parts = answer if isinstance(answer, list) else list(answer.values()) if isinstance(answer, dict) else [answer]
    return all(any(facts_kept([[each]], text) for each in _spellings(part)) for part in parts if part not in (None, ""))


def _spellings(value):
    moment = format_moment(value, None, date_only=False) if isinstance(value, int) else None
    padded = [f"{value:.{places}f}" for places in range(1, 9)] if isinstance(value, Decimal) else []
    return [value, *filter(None, [moment]), *(each for each in padded if Decimal(each) == value)]


def questions_in(folder):
    lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line, parse_float=Decimal) for line in lines if line.strip()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--texts", type=Path, help="a folder for each first text with its questions, and no answers")
    arguments = parser.parse_args()
    use_exact_counts()
    results = {body.name: first_text(body) for body in load_corpus(arguments.corpus)}
    questions = questions_in(arguments.corpus)
    by_kind = defaultdict(list)
    for question in questions:
        by_kind[question["kind"]].append(is_in(question["answer"], results[question["body"]].text))
    everything = [each for found in by_kind.values() for each in found]
    for kind, found in {**by_kind, "all": everything}.items():
        print(f"{kind:10} {sum(found):3} of {len(found):3}")
    print(f"Tokens of a first text, mean: {fmean(result.savings.after for result in results.values()):,.0f}")
    for name, result in results.items() if arguments.texts else ():
        asked = [f"{number}. {each['question']}" for number, each in enumerate(questions, 1) if each["body"] == name]
        arguments.texts.mkdir(parents=True, exist_ok=True)
        (arguments.texts / f"{name}.txt").write_text(
            "\n".join([result.text, "", "QUESTIONS", *asked, ""]), encoding="utf-8"
        )


if __name__ == "__main__":
    main()
