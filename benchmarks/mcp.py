"""Recorded MCP calls through the proxy: the share of tokens that reaches a model, and what a query must still show.

python -m benchmarks.mcp FOLDER

Each JSON file in the folder has `server`, `tool`, `arguments` and the protocol's `result`.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from shaper import MemoryStore
from shaper.decoding.embedded import data_in, literal_in
from shaper.proxy.relay import Outputs, Relay
from shaper.proxy.tools import ServerTools
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from tests.vocabulary import use_exact_counts

HOSTS = ("the text", "structuredContent where there is any", "both")
SELECT_LIST = re.compile(r"\bselect\s(.*?)\sfrom\b", re.IGNORECASE | re.DOTALL)
GROUPS = re.compile(r"\bgroup\s+by\b|\$group\b", re.IGNORECASE)


def through_proxy(record):
    """The result that a client gets, by the same lines that the proxy's pipes would carry."""
    lines, dropped = [], []
    tools = ServerTools(name=record["server"], store=MemoryStore(), want=True)
    tools.note_tools([{"name": record["tool"], "inputSchema": {"type": "object"}}])
    relay = Relay(tools, Outputs(lines.append, *[dropped.append] * 2))
    params = {"name": record["tool"], "arguments": record["arguments"]}
    relay.from_client(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode())
    relay.from_server(json.dumps({"jsonrpc": "2.0", "id": 1, "result": record["result"]}).encode())
    relay.finish(60)
    return json.loads(lines[0])["result"]


def texts_of(result):
    return [block.get("resource", block).get("text", "") for block in result.get("content", [])]


def tokens_by_host(result):
    """Hosts differ in which part of a result they give their model."""
    count, structured = get_tokenizer(DEFAULT_TOKENIZER).count, result.get("structuredContent")
    text = count("\n".join(texts_of(result)))
    data = 0 if structured is None else count(json.dumps(structured, separators=(",", ":"), ensure_ascii=False))
    return Counter(dict(zip(HOSTS, (text or data, data or text, text + data), strict=True)))


def rows_of(result):
    """The longest list of objects in a result."""

    def lists(value):
        if isinstance(value, list) and all(isinstance(item, dict) for item in value):
            yield value
        for inner in value.values() if isinstance(value, dict) else ():
            yield from lists(inner)

    found = [literal_in(text) or getattr(data_in(text), "data", None) for text in texts_of(result)]
    return max(
        (rows for data in [*found, result.get("structuredContent")] for rows in lists(data)), key=len, default=[]
    )


def chosen_columns(arguments, rows):
    """The rows' keys that a SELECT list or a projection names."""
    lists = [found for value in arguments.values() for found in SELECT_LIST.findall(str(value))]
    lists += [str(arguments.get(name, "")) for name in ("projection", "fields", "columns")]
    named = set(re.findall(r"\w+", " ".join(lists).lower()))
    return [key for key in rows[0] if key.lower() in named] if rows else []


def shows_column(text, column):
    """Whether the name stands in a header, before a value or as null in every row. Not as a key left out."""
    lines = "\n".join(line for line in text.split("\n") if "not shown" not in line.lower())
    name = re.escape(column)
    return bool(re.search(rf"""(?<!\w){name}(?:["']?:| \|)|in every row:.*\b{name}\b""", lines))


def shows_row(text, row):
    """Whether one line has each of the row's values, but for those that are said once of all rows."""
    lines = text.split("\n")
    values = [str(value) for value in row.values() if value is not None and not isinstance(value, dict | list | bool)]
    once = " ".join(line for line in lines if line.startswith("In every row"))
    return any(all(value in line or value in once for value in values) for line in lines)


def what_is_present(record, shaped):
    """Counts the chosen columns and the groups, and those of them that are present."""
    rows, text, passed = rows_of(record["result"]), "\n".join(texts_of(shaped)), shaped == record["result"]
    columns = chosen_columns(record["arguments"], rows)
    groups = rows if GROUPS.search(json.dumps(record["arguments"])) else []
    return Counter(
        columns=len(columns),
        columns_present=sum(passed or shows_column(text, column) for column in columns),
        groups=len(groups),
        groups_present=sum(passed or shows_row(text, row) for row in groups),
    )


def main(folder, by_call):
    sent, received, present = defaultdict(Counter), defaultdict(Counter), defaultdict(Counter)
    for file in sorted(folder.glob("*.json")):
        record = json.loads(file.read_text(encoding="utf-8"))
        shaped, name = through_proxy(record), file.stem if by_call else record["server"]
        sent[name] += tokens_by_host(record["result"])
        received[name] += tokens_by_host(shaped)
        present[name] += what_is_present(record, shaped)
    if not sent:
        raise SystemExit(f"{folder}: no recorded calls")
    for totals in (sent, received, present):
        totals["all"] = sum(totals.values(), Counter())
    print("| Server | Tokens of text | Through the proxy | Share | Chosen columns | Groups |\n|" + " --- |" * 6)
    for name, found in present.items():
        before, after = sent[name][HOSTS[0]], received[name][HOSTS[0]]
        counts = [
            f"{found[f'{kind}_present']} of {found[kind]}" if found[kind] else "" for kind in ("columns", "groups")
        ]
        print(f"| {name} | {before:,} | {after:,} | {after / max(before, 1):.3f} | {' | '.join(counts)} |")
    print(f"\nShare of all tokens ({DEFAULT_TOKENIZER}), for a host that gives its model")
    for host in HOSTS:
        print(f"- {host}: {received['all'][host] / sent['all'][host]:.3f}")


if __name__ == "__main__":
    use_exact_counts()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--by-call", action="store_true", help="a row for each call, not for each server")
    main(**vars(parser.parse_args()))
