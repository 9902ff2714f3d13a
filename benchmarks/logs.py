"""The share of a log's kinds of error line that its first text keeps.

    pip install drain3 && python -m benchmarks.logs server.log build.log

Nothing of shaper's decides what is counted. An error line is one with a plain word for an error, and its message
runs from that word on. Kinds are found in two ways: by Drain, the usual miner of log templates, and strictly, where
messages must be equal but for numbers, paths and quoted names. A kind is kept if the text has the start of one of its
messages. The baseline is as many characters from the top of the log.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path

from drain3.drain import Drain

from shaper import shape
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer

ERROR = re.compile(
    r"(?i)(?<![\w/.-])(?:\w*error|\w*exception|fatal|panic|critical|severe|failed|failure)(?![\w/-]|\.\w)"
)
VARYING = re.compile(r"""(?<!\w)['"`‘][^\s'"`’]*['"`’]|\S*[\d/]\S*""")
COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
RECOGNISABLE_CHARS = 60


def messages_in(log):
    lines = COLOUR.sub("", log).splitlines()
    return [line[word.start() :].strip() for line in lines if (word := ERROR.search(line))]


def grouped(messages, kind_of):
    kinds = defaultdict(list)
    for message in messages:
        kinds[kind_of(VARYING.sub("<*>", message))].append(message)
    return list(kinds.values())


def by_drain(messages):
    miner = Drain()
    return grouped(messages, lambda message: miner.add_log_message(message)[0].cluster_id)


def kept(kinds, text):
    return sum(any(message[:RECOGNISABLE_CHARS] in text for message in kind) for kind in kinds)


def share(count, of):
    return f"{count}/{of} ({count / of:.0%})" if of else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", nargs="+", type=Path)
    tokenizer, counts = get_tokenizer(DEFAULT_TOKENIZER), []
    print("| Log | Lines | Tokens of the text | Kept, by Drain | Kept, strictly | The top alone, by Drain |")
    print("| --- | --- | --- | --- | --- | --- |")
    for path in parser.parse_args().logs:
        log = path.read_text(encoding="utf-8", errors="replace")
        text, messages = shape(log).text, messages_in(log)
        mined, strict = by_drain(messages), grouped(messages, str)
        row = [
            (kept(kinds, shown), len(kinds))
            for kinds, shown in ((mined, text), (strict, text), (mined, log[: len(text)]))
        ]
        counts.append(row)
        cells = " | ".join(share(*pair) for pair in row)
        print(f"| {path.name} | {len(log.splitlines())} | {tokenizer.count(text)} | {cells} |")
    totals = (share(*map(sum, zip(*column, strict=True))) for column in zip(*counts, strict=True))
    print(f"| All | | | {' | '.join(totals)} |")


if __name__ == "__main__":
    main()
