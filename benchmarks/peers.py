"""shaper beside its peers on the corpus's JSON bodies: tokens, facts kept and time.

The peers are in benchmarks/requirements.txt. Each runs with its defaults.
"""

import os
import re
from decimal import Decimal
from functools import partial
from importlib.metadata import version
from statistics import fmean
from typing import NamedTuple

import jmespath
import orjson
from tabulate import tabulate

from benchmarks.common import OFFLINE, ROWS, corpus_argument, hand_written_from_bytes, mean, race
from shaper import shape
from shaper.inference import fields, ranking, wrappers
from shaper.measure.evaluation.scene import first_rows
from shaper.profile.plan import plan_for
from shaper.redaction import credentials
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values import dates, identifiers, names
from shaper.values.plain import dump_json
from tests.vocabulary import use_exact_counts

AUTOMATIC, HEADROOM = "shaper, no profile", "headroom-ai SmartCrusher"
NEW_KEYS = "shaper, no profile, keys not seen before"
# These remember what each key's name means, so that a tool's later responses are shaped sooner than its first.
READERS_OF_NAMES = (dates, names, identifiers, credentials, fields, ranking, wrappers)
NOTES = f"""\
Tokens: {DEFAULT_TOKENIZER}, as a share of the input's minified JSON. Tokens and ms are geometric means over the bodies.
Time: from the body's text to the output, parsing included and set-up left out.
Facts: the distinct values of each of the manifest's fields (model-labelled) in the first {ROWS} rows; the mean share
  over the bodies. A value is kept if it stands whole anywhere in the output, whatever its quotes and escapes.
  A clipped or converted value is lost, and nothing checks that a value is in its own row.
Those that are given the manifest are told the very fields that count as facts; the others have to guess or keep all.
terse, GCF and TOON keep every row and field: they re-encode a response, and are not meant to shorten it by choosing."""


class Figures(NamedTuple):
    tokens: float
    facts: float
    seconds: float


def without_manifest():
    """Each takes a body's text."""
    os.environ.update(OFFLINE)
    import gcf
    import toons
    from headroom.transforms.smart_crusher import SmartCrusher
    from terse import policy
    from tooltrim import ToolCompressor

    crusher, compressor, defaults = SmartCrusher(), ToolCompressor(), policy.default_policy()
    return {
        AUTOMATIC: lambda text: shape(text).text,
        HEADROOM: lambda text: crusher.crush(text).compressed,
        "tooltrim": lambda text: compressor.compress(text).text,
        "terse-mcp (keeps all)": lambda text: policy.apply(text, "tool", defaults).text,
        "GCF (keeps all)": lambda text: gcf.encode_generic(orjson.loads(text)),
        "TOON (keeps all)": lambda text: toons.dumps(orjson.loads(text)),
    }


def with_new_keys(text):
    for holder in (*READERS_OF_NAMES, fields.FieldPath):
        for function in vars(holder).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()
    return shape(text).text


def given_manifest(body):
    profile = body.profile()
    return {
        "shaper, profile (manifest)": lambda text: shape(text, profile).text,
        "hand-written csv (manifest)": hand_written_from_bytes(body.spec),
        "hand-written tabulate (manifest)": hand_written_tabulate(body.spec),
    }


def hand_written_tabulate(spec):
    rows_path, paths = jmespath.compile(spec["rows"] or "@"), [jmespath.compile(field) for field in spec["fields"]]

    def table(text):
        found = rows_path.search(orjson.loads(text))
        rows = found[:ROWS] if isinstance(found, list) else [found]
        return tabulate([[path.search(row) for path in paths] for row in rows], spec["fields"], tablefmt="github")

    return table


def facts_kept(facts, output):
    """`facts` has a list of values for each row. Repeats count once, since some formats state them once."""
    distinct = {
        (field, _spellings(item))
        for row in facts
        for field, value in enumerate(row)
        for item in (value if isinstance(value, list) else [value])
        if item not in (None, "")
    }
    text = _unquoted(output)
    return fmean(
        any(re.search(rf"(?<![0-9a-z]){re.escape(spelling)}(?![0-9a-z]|\.\d)", text) for spelling in spellings)
        for _, spellings in distinct
    )


def _spellings(value):
    """A number is the same number with or without its trailing zeros or an exponent."""
    if isinstance(value, Decimal):
        return str(value).lower(), format(value.normalize(), "f"), repr(float(value))
    return (_unquoted(str(value)),)


def _unquoted(text):
    text = re.sub(r"(?:\\+u[0-9a-fA-F]{4})+", _characters, text)
    return " ".join(re.sub(r"""[\\"']""", "", re.sub(r"\\+[nrt]", " ", text)).casefold().split())


def _characters(escapes):
    return bytes.fromhex(re.sub(r"\\+u", "", escapes[0])).decode("utf-16-be", "replace")


def measure(body, text, general):
    contenders, tokenizer = given_manifest(body) | general, get_tokenizer(DEFAULT_TOKENIZER)
    outputs = [contender(text) for contender in contenders.values()]
    times = race(*(partial(contender, text) for contender in contenders.values()), rounds=5)
    before, facts = tokenizer.count(text), body.facts()
    return {
        name: Figures(tokenizer.count(output) / before, facts_kept(facts, output), seconds)
        for name, output, seconds in zip(contenders, outputs, times, strict=True)
    }


def report(title, results):
    rows = [
        [
            name,
            f"{mean(each[name].tokens for each in results):.3f}",
            f"{fmean(each[name].facts for each in results):.1%}",
            f"{mean(each[name].seconds for each in results) * 1000:.2f}",
        ]
        for name in results[0]
    ]
    ratios = [each[HEADROOM].seconds / each[AUTOMATIC].seconds for each in results]
    print(f"\n{title}\n")
    print(tabulate(rows, ["", "tokens", "facts", "ms"], tablefmt="github", disable_numparse=True))
    print(
        f"\nWith no profile, shaper runs at {mean(ratios):.2f}x SmartCrusher's speed "
        f"({min(ratios):.2f}x to {max(ratios):.2f}x; faster on {sum(ratio > 1 for ratio in ratios)} of {len(ratios)})."
    )


def main():
    bodies = [body for body in corpus_argument(__doc__) if body.kind == "json"]
    use_exact_counts()
    general = {NEW_KEYS: with_new_keys} | without_manifest()
    packages = ("headroom-ai", "tooltrim", "terse-mcp", "gcf-python", "toons")
    print(f"{len(bodies)} JSON bodies;", ", ".join(f"{name} {version(name)}" for name in packages))
    report("Whole responses", [measure(body, dump_json(body.data()), general) for body in bodies])
    report(
        f"The same rows for all: each response cut to its first {ROWS}",
        [measure(body, dump_json(first_rows(body.data(), plan_for(body.profile()), ROWS)), general) for body in bodies],
    )
    print(f"\n{NOTES}")


if __name__ == "__main__":
    main()
