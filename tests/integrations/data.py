"""A stock list with one column that no whitelist here admits."""

import re

from tests.vocabulary import CACHE

# The MCP client gives a server none of its own environment, and a log needs the vocabulary.
COUNTING = {"TIKTOKEN_CACHE_DIR": str(CACHE)}

SECRET = "cost-price"
STOCK_TOML = 'rows = "items"\nfields = ["code", "qty"]\nmax_rows = 3\n[tool]\ndescription = "Stock by item."\n'


def rows(count):
    return [
        {"code": f"A{number:04}", "qty": number, "name": f"Bracket {number}", "internal": f"{SECRET} {number}"}
        for number in range(count)
    ]


def reader_in(text):
    return re.search(r"(read_result\w*)\(", text)[1]


def handle_in(text):
    return re.search(r'read_result\w*\(handle="(.+?)"', text)[1]
