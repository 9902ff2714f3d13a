"""What the benchmarks share: the corpus, the hand-written baseline, and fair timing."""

import argparse
import csv
import io
import json
import time
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import geometric_mean

import jmespath
import orjson
import xmltodict

from shaper import Profile

ROWS = 20

# headroom-ai uploads usage unless these are set before it is imported.
OFFLINE = {
    "HEADROOM_OFFLINE": "1",
    "HEADROOM_BEACON": "off",
    "HEADROOM_TELEMETRY": "off",
    "HEADROOM_UPDATE_CHECK": "off",
    "DO_NOT_TRACK": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


@dataclass
class Body:
    """One response, and what its manifest says about it."""

    path: Path
    spec: dict

    def __post_init__(self):
        self.name, self.kind, self.raw = self.path.name, self.path.suffix[1:], self.path.read_bytes()
        if not any(value is not None for row in self.facts() for value in row):  # the fields are paths from the root
            self.spec = self.spec | {"rows": None, "n_rows": 1}

    def profile(self, **keys):
        declared = {key: self.spec[key] for key in ("total", "next") if self.spec.get(key)}
        rows = self.spec["rows"] or "@"
        return Profile(name=self.path.stem, rows=rows, fields=self.spec["fields"], input=self.kind, **declared, **keys)

    def data(self):
        """Parsed without shaper, with exact numbers."""
        if self.kind == "xml":
            return xmltodict.parse(self.raw)
        if self.kind == "csv":
            return list(csv.DictReader(io.StringIO(self.raw.decode("utf-8-sig"), newline="")))
        return json.loads(self.raw, parse_float=Decimal)

    def rows(self):
        found = jmespath.search(self.spec["rows"] or "@", self.data())
        return found if isinstance(found, list) else [found]

    def facts(self):
        """The manifest's fields for the first rows, a list a row."""
        return [[jmespath.search(field, row) for field in self.spec["fields"]] for row in self.rows()[:ROWS]]


def load_corpus(folder):
    manifest = json.loads((Path(folder) / "manifest.json").read_text(encoding="utf-8"))
    return [Body(Path(folder) / name, spec) for name, spec in manifest.items()]


def corpus_argument(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", help="a folder of responses with a manifest.json")
    return load_corpus(parser.parse_args().corpus)


def hand_written(spec):
    """The speed baseline: compiled jmespath and csv, for the first rows of parsed data."""
    rows_path = jmespath.compile(spec["rows"] or "@")
    paths = [jmespath.compile(field) for field in spec["fields"]]

    def table(data):
        rows = rows_path.search(data)
        out = io.StringIO()
        writer = csv.writer(out)
        writer.writerow(spec["fields"])
        for row in rows[:ROWS] if isinstance(rows, list) else [rows]:
            writer.writerow([path.search(row) for path in paths])
        return out.getvalue()

    return table


def hand_written_from_bytes(spec):
    table = hand_written(spec)
    return lambda raw: table(orjson.loads(raw))


def race(*contenders, rounds=9, seconds=0.01):
    """Each contender's best time for one call. They take turns, so that noise falls on all alike."""
    repeats = []
    for contender in contenders:
        contender()
        repeats.append(max(1, int(seconds / max(_timed(contender, 1), 1e-7))))
    times = [[_timed(each, count) for each, count in zip(contenders, repeats, strict=True)] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def _timed(function, count):
    start = time.perf_counter()
    for _ in range(count):
        function()
    return (time.perf_counter() - start) / count


def mean(values):
    return geometric_mean(list(values))
