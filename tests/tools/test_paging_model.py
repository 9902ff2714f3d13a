"""Paging against a model of servers: every row comes exactly once, or the text says that it cannot be sure."""

import json
import random
import re
from dataclasses import dataclass

import httpx2
import pytest

from shaper import MemoryStore, Profile, api_tool, result_reader
from tests.reading import suggested_call, table

DOUBT = re.compile(r"not certain|may be missing|Not all pages")
MOST_CALLS = 400


@dataclass
class Source:
    style: str
    count: int
    size: str  # what it makes of the size that is asked
    limit: int
    position: str  # what it makes of the position
    withheld: frozenset  # rows that it takes out after paging, which leaves a page short
    total: str
    flag: bool
    window: int | None  # it gives no row past this

    @classmethod
    def drawn(cls, draw):
        count, style = (
            draw.choice([0, 1, 7, 20, 39, 40, 60, 94]),
            draw.choice(["page", "page", "offset", "cursor", "link"]),
        )
        total = draw.choice(["absent", "absent", "body", "header", "stale high", "stale low", "capped"])
        is_counted = total in ("body", "header")
        past_the_end = ["empty", "empty", "ignored", "not found", "last page", "first page"]
        return cls(
            style,
            count,
            draw.choice(["honoured", "capped", "capped after the offset", "ignored"]),
            draw.choice([7, 10, 15, 20, 50]),
            draw.choice(past_the_end),
            frozenset(n for n in range(count) if n % 7 == 3 and draw.random() < 0.5)
            if draw.random() < 0.4
            else frozenset(),
            total,
            draw.random() < 0.2,
            draw.choice([None, None, None, 40]) if is_counted else None,
        )

    @property
    def rows(self):
        return [n for n in range(self.count) if n not in self.withheld]

    @property
    def is_faithful(self):
        """Whether it gives a client all that is needed to be sure."""
        is_numbered = self.style in ("page", "offset")
        repeats = self.position == "ignored" or (is_numbered and self.position in ("last page", "first page"))
        return not repeats and self.total != "stale high" and (self.window is None or self.window >= self.count)

    def stated_total(self):
        true = len(self.rows)
        return {"stale high": true + 13, "stale low": max(true - 12, min(true, 1)), "capped": min(true, 20)}.get(
            self.total, true
        )

    def answer(self, request):
        query, end = request.url.params, min(self.count, self.window or self.count)
        asked = int(query["n"])
        size = {"honoured": asked, "ignored": self.limit}.get(self.size, min(asked, self.limit))
        step = asked if self.size == "capped after the offset" else size
        start = (int(query["at"]) - 1) * step if self.style == "page" else int(query.get("at", 0))
        if self.position == "ignored":
            start = 0
        elif start >= end > 0 or start < 0:
            if self.position == "not found":
                return httpx2.Response(404, json={"detail": "Invalid page."})
            start = {"last page": (end - 1) // size * size, "first page": 0}.get(self.position, end)
        start = max(start, 0)
        stop = min(start + size, end)
        items = [
            {"id": n, "kind": "a" if n > 45 or n == 2 else "b"} for n in range(start, stop) if n not in self.withheld
        ]
        body, headers = {"items": items, "asked_at": random.random()}, {}
        if self.total == "header":
            headers["X-Total-Count"] = str(self.stated_total())
        elif self.total != "absent":
            body["total"] = self.stated_total()
        if self.style == "link" and stop < end:
            headers["Link"] = f'</items?n={asked}&at={stop}>; rel="next"'
        body |= {"next": f"0{stop}" if stop < end else None} if self.style == "cursor" else {}
        body |= {"has_more": stop < end} if self.flag and self.style in ("page", "offset") else {}
        return httpx2.Response(200, content=json.dumps(body), headers=headers)

    def profile(self, **keys):
        if self.total not in ("absent", "header"):
            keys["total"] = "total"
        if self.style == "cursor" or (self.flag and self.style != "link"):
            keys["next"] = "next" if self.style == "cursor" else "has_more"
        paging = {"style": self.style, "size": "n"} | ({} if self.style == "link" else {"param": "at"})
        request = {"url": "http://source.test/items"}
        return Profile(name="search", rows="items", fields=["id"], request=request, paging=paging, **keys)


def walk(tools, **first):
    """The ids that a reader who follows every "more" line sees, and the texts."""
    ids, texts, call = [], [], ("search", first)
    while call:
        texts.append(text := tools[call[0]](**call[1]))
        ids += [int(row["id"]) for row in table(text)]
        call = suggested_call(text)
        assert len(texts) < MOST_CALLS
    return ids, texts


def check(source, wanted, ids, texts):
    story = f"{source}\n{texts[-1]}"
    assert ids == wanted[: len(ids)], story
    is_unsure = DOUBT.search(texts[-1]) or "Failed" in texts[-1]
    if ids != wanted:
        assert is_unsure, story
        assert "last page" not in texts[-1], story
        assert "No results" not in texts[-1], story
    if source.is_faithful:
        assert ids == wanted, story
        assert not is_unsure, story


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in range(0, 400, 100)], ids=str)
def test_every_row_comes_once_or_the_text_says_that_it_cannot_be_sure(seeds):
    for seed in seeds:
        draw = random.Random(seed)
        source, store = Source.drawn(draw), draw.choice([None, MemoryStore()])
        keys = draw.choice([{}, {"where": "kind == 'a'"}]) | draw.choice([{}, {"max_bytes": 420, "max_rows": 30}])
        wanted = [n for n in source.rows if "where" not in keys or n > 45 or n == 2]
        with httpx2.Client(transport=httpx2.MockTransport(source.answer)) as client:
            tools = {"search": api_tool(source.profile(**keys), client=client, store=store)}
            tools["read_result"] = store and result_reader(store)
            ids, texts = walk(tools)
            check(source, wanted, ids, texts)
            if source.is_faithful and source.total in ("body", "header") and not (keys or source.withheld):
                seen = 0
                for text in texts:
                    seen += len(table(text))
                    assert all(int(count) == len(wanted) - seen for count in re.findall(r"(\d+) remain", text)), source
            if store:
                check(source, wanted, *walk(tools, all_pages=True))
