"""shaper beside its peers where nobody says which fields matter: on responses with questions, and on MCP results.

python -m benchmarks.peers_unaided QUESTIONS_FOLDER MCP_FOLDER

The folders are those of benchmarks.answers and benchmarks.mcp. The peers are in benchmarks/requirements.txt.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from benchmarks.answers import is_in, questions_in
from benchmarks.automatic import first_text
from benchmarks.common import load_corpus
from benchmarks.mcp import GROUPS, chosen_columns, rows_of, texts_of, through_proxy
from benchmarks.peers import AUTOMATIC, facts_kept, without_manifest
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.plain import dump_json
from tests.vocabulary import use_exact_counts

HEADER = ["", "Tokens a response", "Answers in the text", "Share of MCP tokens", "Values asked for"]


def or_unchanged(contender, text):
    """A peer that takes only JSON leaves other text as it is."""
    try:
        return contender(text)
    except ValueError:
        return text


def asked_for(record):
    """The values, row by row, of a query that chose its columns or grouped its rows."""
    rows = rows_of(record["result"])
    columns = (
        list(rows[0])
        if rows and GROUPS.search(json.dumps(record["arguments"]))
        else chosen_columns(record["arguments"], rows)
    )
    return [[row.get(column) for column in columns] for row in rows] if columns else []


def main(questions_folder, mcp_folder):
    count, bodies = get_tokenizer(DEFAULT_TOKENIZER).count, load_corpus(questions_folder)
    questions = questions_in(questions_folder)
    records = [json.loads(file.read_text(encoding="utf-8")) for file in sorted(mcp_folder.glob("*.json"))]
    sent = sum(count("\n".join(texts_of(record["result"]))) for record in records)
    lines = []
    for name, contender in {"minified JSON, or the result as sent": str, **without_manifest()}.items():
        if name == AUTOMATIC:
            texts = {body.name: first_text(body).text for body in bodies}
            results = [texts_of(through_proxy(record)) for record in records]
        else:
            texts = {body.name: contender(dump_json(body.data())) for body in bodies}
            results = [[or_unchanged(contender, text) for text in texts_of(record["result"])] for record in records]
        outputs = list(map("\n".join, results))
        kept = [
            facts_kept(values, output)
            for values, output in zip(map(asked_for, records), outputs, strict=True)
            if values
        ]
        answers = sum(is_in(question["answer"], texts[question["body"]]) for question in questions)
        tokens, share = fmean(map(count, texts.values())), sum(map(count, outputs)) / sent
        lines.append([name, f"{tokens:,.0f}", f"{answers} of {len(questions)}", f"{share:.3f}", f"{fmean(kept):.0%}"])
    print(tabulate(lines, HEADER, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    use_exact_counts()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions_folder", type=Path)
    parser.add_argument("mcp_folder", type=Path)
    main(**vars(parser.parse_args()))
