"""Results that are text, through the proxy: the answers that a first text holds, and its share of the tokens.

    python -m benchmarks.text FOLDER [--headroom PYTHON] [--misses]

Each JSON file in the folder has `tool`, `arguments` and the protocol's `result`. Each line of `questions.jsonl` has
`body` (such a file), `kind`, `focus` (what a model might pass as `want`) and `answer` (a value, or a list of them).
An answer is held if each of its values stands whole in the text, which does not show that a reader would pick it.
Aggregates are left out, since their answers stand nowhere in a text.

PYTHON is that of an environment with benchmarks/requirements.txt. Headroom gets the result as a tool's message, after
a user's message with the question's focus, and runs with its defaults but for protecting no recent message. That
is its base install, without the extra for its text model.
"""

import argparse
import json
import os
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.common import OFFLINE
from benchmarks.mcp import texts_of, through_proxy
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from tests.vocabulary import use_exact_counts

HEADROOM = """
import json, sys
from headroom import compress

def compressed(tool, arguments, focus, text):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    messages = [
        {"role": "user", "content": focus},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": text},
    ]
    return compress(messages, model="gpt-4o", protect_recent=0).messages[-1]["content"]

print("\\n" + json.dumps([compressed(*case) for case in json.load(sys.stdin)]))
"""


def first_text(record, want=None):
    arguments = record["arguments"] | ({"want": want} if want else {})
    return "\n".join(texts_of(through_proxy({"server": "server"} | record | {"arguments": arguments})))


def by_headroom(python, cases):
    done = subprocess.run(
        [python, "-c", HEADROOM],
        input=json.dumps(cases),
        env=os.environ | OFFLINE,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def holds(text, answer):
    text = " ".join(text.split())
    values = (" ".join(str(value).split()) for value in (answer if isinstance(answer, list) else [answer]))
    return all(re.search(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", text) for value in values)


def main(folder, headroom, misses):
    lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [each for each in map(json.loads, filter(str.strip, lines)) if each["kind"] != "aggregate"]
    records = [json.loads((folder / each["body"]).read_text(encoding="utf-8")) for each in questions]
    raws = ["\n".join(texts_of(record["result"])) for record in records]
    pairs = list(zip(questions, records, strict=True))
    texts = {
        "As it came": raws,
        "shaper, with want": [first_text(record, each["focus"]) for each, record in pairs],
        "shaper, with none": [first_text(record) for record in records],
    }
    if headroom:
        cases = [(r["tool"], r["arguments"], each["focus"], raw) for (each, r), raw in zip(pairs, raws, strict=True)]
        texts["Headroom"] = by_headroom(headroom, cases)

    count, figures = get_tokenizer(DEFAULT_TOKENIZER).count, defaultdict(lambda: defaultdict(Counter))
    for name, written in texts.items():
        for each, raw, text in zip(questions, raws, written, strict=True):
            is_held = holds(text, each["answer"])
            figures[Path(each["body"]).stem][name].update(asked=1, held=is_held, raw=count(raw), tokens=count(text))
            if misses and not is_held and name in ("As it came", "shaper, with want"):
                print(f"{name}: {each['body']}: {each['focus']!r} lacks {each['answer']!r}")
    figures["All"] = {name: sum((row[name] for row in figures.values()), Counter()) for name in texts}
    print(f"Answers held, and the share of the tokens ({DEFAULT_TOKENIZER})\n")
    print(f"| Result | {' | '.join(texts)} |\n|" + " --- |" * (len(texts) + 1))
    for body, row in figures.items():
        cells = (f"{each['held']:d} of {each['asked']}, {each['tokens'] / each['raw']:.3f}" for each in row.values())
        print(f"| {body} | {' | '.join(cells)} |")


if __name__ == "__main__":
    use_exact_counts()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--headroom", metavar="PYTHON", help="also run Headroom, with this Python")
    parser.add_argument("--misses", action="store_true", help="name each answer that is not held")
    main(**vars(parser.parse_args()))
