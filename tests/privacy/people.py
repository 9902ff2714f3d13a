"""Made-up people, in every form that a response may take, and a store that shows what it was given."""

import csv
import html
import io
import json
import re
from dataclasses import make_dataclass

import yaml
from stdnum import luhn
from stdnum.kr import rrn
from tabulate import tabulate

from shaper import MemoryStore

WITHHELD = {"deny": ["salary", "*계좌*"], "mask": ["rrn", "card", "phone", "email"]}
MASK = r"(?:rrn|card|phone|email)#\d{15}"


class OpenStore(MemoryStore):
    def __init__(self):
        super().__init__()
        self.entries = []

    def put(self, key, value, /):
        self.entries.append(value.decode())
        return super().put(key, value)


def person(random, number):
    """A row, and the part of each withheld value that would give it away."""
    born = f"{random.randint(50, 99)}{random.randint(1, 12):02}{random.randint(1, 28):02}"
    resident = f"{born}{random.choice('12')}{random.randrange(90_000):05}"
    resident += rrn.calc_check_digit(resident)
    card = f"{random.choice(['41', '53', '94'])}{random.randrange(10**13):013}"
    card += luhn.calc_check_digit(card)
    line = f"{random.randint(2000, 9999)}", f"{random.randrange(10_000):04}"
    phone = random.choice(
        ["010-{}-{}", "010{}{}", "010 {} {}", "010.{}.{}", "+82 10-{}-{}", "(02) 3{0[0]}{0[1]}{0[2]}-{1}"]
    )
    phone = phone.format(*line)
    user, salary, account = (
        f"u{random.getrandbits(40):x}z",
        random.randint(10**7, 10**8),
        f"acct{random.getrandbits(40):x}",
    )
    row = {
        "id": f"P{number}",
        "salary": salary,
        "reg": random.choice([int(resident), resident, f"{born}-{resident[6:]}"]),
        "paid_with": random.choice([int(card), "-".join(re.findall("....", card))]),
        "입금계좌": account,
        "memo": f"문의는 {phone} 또는 {user}@example.com으로",
    }
    return row, [resident[6:], card[-8:], f"{card[-8:-4]}-{card[-4:]}", phone[-8:], user, str(salary), account]


def people(random, count):
    rows, secrets = zip(*(person(random, number) for number in range(count)), strict=True)
    return list(rows), [secret for own in secrets for secret in own]


def _lines(rows):
    return [list(row.values()) for row in rows]


def _separated(rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([list(rows[0]), *_lines(rows)])
    return file.getvalue()


def _printed(style):
    return lambda rows: tabulate(_lines(rows), list(rows[0]), style, disable_numparse=True)


def _xml(write):
    return lambda rows: "<people>" + "".join(map(write, rows)) + "</people>"


def _each(template):
    return lambda row: "".join(template.format(key, html.escape(str(value))) for key, value in row.items())


def _json(rows):
    return json.dumps({"items": rows}, ensure_ascii=False)


TEXTS = {
    "JSON": _json,
    "JSON with escapes": lambda rows: json.dumps({"items": rows}).replace("@", "\\u0040"),
    "JSON that is cut off": lambda rows: _json(rows)[:-5],
    "JSON among words": lambda rows: f"Found {len(rows)} rows:\n{_json(rows)}\nDone.",
    "JSON in a string": lambda rows: json.dumps({"ok": True, "result": _json(rows)}),
    "JSON in a log": lambda rows: "\n".join(f"INFO got {json.dumps(json.dumps(row))}" for row in rows),
    "NDJSON": lambda rows: "\n".join(map(json.dumps, rows)),
    "a repr": repr,
    "XML elements": _xml(lambda row: f"<person>{_each('<{0}>{1}</{0}>')(row)}</person>"),
    "XML attributes": _xml(lambda row: "<person" + _each(' {}="{}"')(row) + "/>"),
    "XML pairs": _xml(lambda row: "<person>" + _each('<f value="{1}" name="{0}"/>')(row) + "</person>"),
    "XML fields": _xml(lambda row: "<person>" + _each('<f name="{}">{}</f>')(row).replace("@", "&#64;") + "</person>"),
    "XML items": _xml(lambda row: f"<person>{_each('<f><Name>{}</Name><Value>{}</Value></f>')(row)}</person>"),
    "CSV": lambda rows: _separated(rows, ","),
    "TSV": lambda rows: _separated(rows, "\t"),
    "YAML": lambda rows: yaml.safe_dump(rows, allow_unicode=True, width=20),
    "blocks": lambda rows: "\n".join(map(_each("{}: {}\n"), rows)),
    "Markdown": _printed("github"),
    "columns": _printed("simple"),
    "a drawn table": _printed("psql"),
    "HTML": lambda rows: f"<html><body>{_printed('html')(rows)}</body></html>",
}
DATA = {
    "rows": lambda rows: {"items": rows},
    "objects": lambda rows: [make_dataclass("Person", rows[0])(**row) for row in rows],
    "a generator": lambda rows: (row for row in rows),
    "pairs": lambda rows: [{"fields": [{"key": key, "value": value} for key, value in row.items()]} for row in rows],
    "items": lambda rows: [{"fields": list(row.items())} for row in rows],
    "a header": lambda rows: {"columns": list(rows[0]), "rows": _lines(rows)},
    "a schema": lambda rows: {
        "schema": {"fields": [{"name": key, "type": "STRING"} for key in rows[0]]},
        "rows": [{"f": [{"v": cell} for cell in line]} for line in _lines(rows)],
    },
    "a sheet": lambda rows: {"values": [["People"], list(rows[0]), *_lines(rows)]},
    "columns of values": lambda rows: {key: [row[key] for row in rows] for key in rows[0]},
    "keys": lambda rows: {row["memo"]: {str(row["reg"]): row["id"]} for row in rows},
    "UTF-16": lambda rows: _json(rows).encode("utf-16"),
}
