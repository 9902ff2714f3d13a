"""Holding data and querying it, for the tests of read_result."""

import json
import re
from decimal import Decimal

from shaper import MemoryStore, Profile, result_reader, shape
from tests.reading import table


def handle_in(text):
    return re.search('handle="(.*?)"', text)[1]


class Shelf:
    """A store, and its reader."""

    def __init__(self):
        self.store = MemoryStore()
        self.read = result_reader(self.store)

    def hold(self, data, **keys):
        return handle_in(shape(data, Profile(**{"max_rows": 1} | keys), store=self.store).text)

    def text(self, data, sql, **keys):
        return self.read(self.hold(data, **keys), sql=sql)

    def cells(self, data, sql, **keys):
        """The answer's rows, as the text shows them."""
        text = self.text(data, sql, **keys)
        assert "Failed" not in text, text
        return [tuple(row.values()) for row in table(text)]

    def exact(self, handle, sql):
        """The answer's rows, with their types."""
        text = self.read(handle, sql=sql, raw=True)
        assert "Failed" not in text, text
        return [tuple(row.values()) for row in json.loads(text.split("\n")[1], parse_float=Decimal)]
