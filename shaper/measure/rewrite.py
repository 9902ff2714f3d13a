"""Decoded data, written back as its source would have sent it."""

import csv
import io
from typing import Any

from shaper.values.plain import dump_json


def write_body(data: Any, kind: str, whole: Any) -> str:
    """`whole` is the data before it was cut, which has the header of a CSV body with no rows left."""
    if kind == "xml":
        import xmltodict

        return xmltodict.unparse(data, full_document=False)
    if kind != "csv":
        return dump_json(data)
    out = io.StringIO()
    writer = csv.DictWriter(out, list({name: None for row in whole for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(data)
    return out.getvalue()
