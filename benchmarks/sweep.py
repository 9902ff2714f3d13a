"""With no profile, on any folders of JSON and XML: does shaper break, what does it conclude, and at what cost?"""

import argparse
import logging
import re
import time
import traceback
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean, geometric_mean

from shaper import shape
from tests.vocabulary import use_exact_counts

TRACEBACK = "Traceback (most recent call last):"
FRAME = re.compile(r'^  File "(.+)", line (\d+).*\n(?:    .*\n)*(?:([\w.]+))?', re.MULTILINE)


class Tracebacks(logging.Handler):
    """Keeps the tracebacks that are logged, whether as `exc_info` or in the message."""

    def __init__(self):
        super().__init__()
        self.texts = []

    def emit(self, record):
        text = self.format(record)
        if TRACEBACK in text or FRAME.search(text):
            self.texts.append(text)


def fault_in(trace):
    """The exception, and the innermost line of shaper that it passed through."""
    frames = FRAME.findall(trace)
    if not frames:
        return trace.splitlines()[-1]
    file, line, _ = ([frame for frame in frames if Path(frame[0]).parts[-3:].count("shaper")] or frames)[-1]
    return f"{frames[-1][2]} at {'/'.join(Path(file).parts[-2:])}:{line}"


def start_of(text):
    return " ".join(text.split())[:300]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="searched with its subfolders")
    parser.add_argument("--list", action="store_true", help="show each file whose status is error or empty")
    options = parser.parse_args()
    found = {path for folder in options.folders for path in folder.rglob("*")}
    paths = sorted(path for path in found if path.suffix in (".json", ".xml") and path.is_file())
    if not paths:
        parser.error("no .json or .xml files there")
    use_exact_counts()
    logged = Tracebacks()
    logging.getLogger("shaper").addHandler(logged)

    faults, counts, seconds, savings = defaultdict(list), Counter(), {}, []
    for path in paths:
        body, start = path.read_bytes(), time.perf_counter()
        logged.texts.clear()
        try:
            result = shape(body)
            seconds[path] = time.perf_counter() - start
            savings.append(result.savings)
        except Exception:
            seconds.setdefault(path, time.perf_counter() - start)
            faults[fault_in(traceback.format_exc())].append(path)
            counts["raised"] += 1
            continue
        if logged.texts:
            faults[fault_in(logged.texts[0])].append(path)
        counts[result.status] += 1
        counts.update(words for words in ("Failed", "No results") if re.search(rf"(?m)^{words}\b", result.text))
        if options.list and result.status != "ok":
            print(f"{result.status}: {path}\n  body: {start_of(body.decode(errors='replace'))}")
            print(f"  text: {start_of(result.text)}\n")

    print(f"Files: {len(paths):,}. Internal errors: {sum(map(len, faults.values()))}.")
    for fault, files in sorted(faults.items(), key=lambda item: -len(item[1])):
        print(f"{len(files):7}  {fault}, as in {files[0]}")
    print("Status:", ", ".join(f"{status} {counts[status]:,}" for status in ("ok", "empty", "error", "raised")) + ".")
    print(f'Texts with a "Failed" line: {counts["Failed"]:,}. With "No results": {counts["No results"]:,}.')
    if counted := [each for each in savings if each.before and each.after]:
        before, after = fmean(each.before for each in counted), fmean(each.after for each in counted)
        share = geometric_mean(each.after / each.before for each in counted)
        print(f"Tokens, mean: {after:,.0f} of {before:,.0f} raw.")
        print(f"Share of the raw tokens: {after / before:.3f} in all, {share:.3f} as a geometric mean.")
    print(f"Time to shape: {sum(seconds.values()):.1f} s in all. The slowest:")
    for path in sorted(seconds, key=seconds.get, reverse=True)[:5]:
        print(f"{seconds[path] * 1000:7.0f} ms  {path}")


if __name__ == "__main__":
    main()
