"""Each interface on generated responses of several sizes, as ratios to doing the least that it could."""

import csv
import io
import random
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

import orjson
import xmltodict

from benchmarks.common import hand_written_from_bytes, race
from shaper import MemoryStore, Profile, result_reader, shape
from tests.vocabulary import use_exact_counts

SPEC = {"rows": "result.item", "fields": ["no", "title", "qty", "price", "site", "due"]}
PROFILE = Profile(name="orders", **SPEC)
# The peak is read from the kernel, since orjson's own buffers are invisible to tracemalloc.
PEAK = """
import sys, time, orjson, shaper
def peak(): return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
body, profile = open(sys.argv[1], "rb").read(), shaper.Profile(**{spec})
before, start = peak(), time.perf_counter()
{call}
print(time.perf_counter() - start, (peak() - before) / 1024)
"""


def rows(count):
    pick = random.Random(count)
    words = ["bracket", "볼트", "washer", "shaft", "베어링", "gasket", "M8", "steel"]
    return [
        {
            "no": f"PO-{number:07}",
            "title": " ".join(pick.choices(words, k=4)),
            "qty": pick.randrange(500),
            "price": round(pick.uniform(1, 900), 2),
            "site": pick.choice(["Seoul", "Busan", "Ulsan"]),
            "due": f"2027-{pick.randrange(1, 13):02}-{pick.randrange(1, 29):02}",
            **{
                f"attr{index}": pick.choice([None, pick.random(), f"code-{pick.getrandbits(30)}"])
                for index in range(14)
            },
        }
        for number in range(count)
    ]


def as_csv(data):
    out = io.StringIO()
    writer = csv.DictWriter(out, data[0])
    writer.writeheader()
    writer.writerows(data)
    return out.getvalue().encode()


def contests(count):
    """Each interface, with the name of its yardstick and the yardstick."""
    data = {"result": {"item": rows(count)}}
    body, xml, table = orjson.dumps(data), xmltodict.unparse(data).encode(), as_csv(data["result"]["item"])
    by_hand, as_table, store = hand_written_from_bytes(SPEC), PROFILE.replace(rows="@", input="csv"), MemoryStore()
    summed = PROFILE.replace(where="qty > 100", sort="-price", summary="sum(price)")
    handle = re.search('handle="(.*?)"', shape(body, PROFILE.replace(max_rows=2), store=store).text)[1]
    read, scratch = result_reader(store), MemoryStore()
    parse = ("orjson.loads", lambda: orjson.loads(body))
    return {
        "shape, profile": (lambda: shape(body, PROFILE), "hand-written", lambda: by_hand(body)),
        "shape, no profile": (lambda: shape(body), *parse),
        "where, sort and sum": (lambda: shape(body, summed), *parse),
        "holding, profile": (lambda: shape(body, PROFILE, store=scratch), *parse),
        "holding, no profile": (lambda: shape(body, store=scratch), *parse),
        "read_result, a page": (lambda: read(handle, offset=2), *parse),
        "read_result, sum by": (lambda: read(handle, sql="select site, sum(price) from t group by site"), *parse),
        "XML": (lambda: shape(xml, PROFILE), "xmltodict.parse", lambda: xmltodict.parse(xml)),
        "CSV": (
            lambda: shape(table, as_table),
            "csv.DictReader",
            lambda: list(csv.DictReader(io.StringIO(table.decode()))),
        ),
    }


def interfaces():
    sizes, times = (5, 200, 2000, 20_000), {}
    for count in sizes:
        for name, (ours, yardstick, theirs) in contests(count).items():
            times.setdefault((name, yardstick), []).append(race(ours, theirs, rounds=3))
    print(f"{'milliseconds (times the yardstick)':40}", *(f"{count:>11,} rows" for count in sizes), "  last step")
    for (name, yardstick), pairs in times.items():
        cells = [f"{ours * 1000:.2f} ({ours / theirs:.2f})" for ours, theirs in pairs]
        print(
            f"{name + ' / ' + yardstick:40}", *(f"{cell:>16}" for cell in cells), f"{pairs[-1][0] / pairs[-2][0]:8.1f}x"
        )


def long_responses():
    """With no profile, every row is read for the overview. Ten fields keep 200,000 rows within 64 MB."""
    print("\nNo profile, with a store: microseconds a row, and times orjson.loads")
    for count in (5000, 50_000, 200_000):
        body, store = orjson.dumps({"items": [dict(islice(row.items(), 10)) for row in rows(count)]}), MemoryStore()
        ours, theirs = race(partial(shape, body, store=store), partial(orjson.loads, body), rounds=2)
        print(f"  {count:7,} rows {ours / count * 1e6:6.1f} {ours / theirs:6.2f}")


def fifty_megabytes(folder):
    file = folder / "large.json"
    file.write_bytes(orjson.dumps({"result": {"item": rows(117_000)}}))
    print(f"\n{file.stat().st_size / 1e6:.0f} MB body: seconds, and peak MB over the body itself")
    for call in ("orjson.loads(body)", "assert shaper.shape(body, profile).shown == 20"):
        script = PEAK.format(spec=SPEC, call=call)
        runs = [subprocess.check_output([sys.executable, "-c", script, file]).split() for _ in range(3)]
        seconds, megabytes = min(tuple(map(float, run)) for run in runs)
        print(f"  {call:50} {seconds:6.3f} {megabytes:6.0f}")


def start_up(folder):
    file = folder / "small.json"
    file.write_bytes(orjson.dumps(rows(5)))
    commands = [["-c", "import pydantic.main"], ["-c", "import shaper"]]
    commands += [
        ["-m", "shaper", *words]
        for words in (["--help"], ["shape", file], ["bench", file], ["init", file], ["profiles"])
    ]
    commands += [["-m", "shaper", name, "--help"] for name in ("check", "call", "proxy", "serve", "eval", "stats")]
    print("\nStart-up, seconds")
    for command in commands:
        runs = []
        for _ in range(3):
            start = time.perf_counter()
            subprocess.run([sys.executable, *command], capture_output=True, check=True)
            runs.append(time.perf_counter() - start)
        print(f"  {' '.join(getattr(word, 'name', word) for word in command):40} {min(runs):.2f}")


if __name__ == "__main__":
    use_exact_counts()
    interfaces()
    long_responses()
    with tempfile.TemporaryDirectory() as temporary:
        fifty_megabytes(Path(temporary))
        start_up(Path(temporary))
