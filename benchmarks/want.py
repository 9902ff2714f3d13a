"""The time that `want` adds to a call, over that of orjson.loads, and the peak memory, on generated rows."""

import tracemalloc
from functools import partial
from itertools import islice

import orjson

from benchmarks.common import race
from benchmarks.scale import PROFILE, rows
from shaper import MemoryStore, shape

WANTS = {
    "an id": "PO-0004321",
    "common words": "steel brackets 베어링은 in Busan, their price",
    "a SELECT": "select site, sum(price) from t group by site",
}


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    print(f"{'rows':>8} {'':12}", *(f"{name:>14}" for name in WANTS), "  peak bytes a row")
    for count in (5000, 50_000, 200_000):
        body = orjson.dumps({"result": {"item": [dict(islice(row.items(), 10)) for row in rows(count)]}})
        for name, profile in (("no profile", None), ("profile", PROFILE)):
            plain = partial(shape, body, profile, store=MemoryStore())
            wanting = [partial(plain, want=want) for want in WANTS.values()]
            parsing, without, *times = race(partial(orjson.loads, body), plain, *wanting, rounds=3)
            added = (f"{(each - without) / parsing:14.1f}" for each in times)
            print(f"{count:8,} {name:12}", *added, f"{peak_bytes(wanting[1]) / count:18,.0f}")


if __name__ == "__main__":
    main()
