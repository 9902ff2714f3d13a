"""What looking for credentials and personal data costs on a large response, as a share of the time to parse it.

python -m benchmarks.masking
"""

import gc
import time
from functools import partial

import orjson

from shaper.redaction.privacy import Privacy
from shaper.redaction.redactor import Redactor


def orders(count):
    return [
        {
            "id": number,
            "title": f"Bracket {number} for the pump",
            "created_at": "2027-01-02T09:00:00Z",
            "price": number * 1.5,
            "customer": {"id": f"C-{number}", "city": "서울", "email": "kim@example.com"},
            "url": f"https://example.com/orders/{number}?page=2",
            "tags": ["new", "key account"],
        }
        for number in range(count)
    ]


def seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(5))


def with_people(rows, every):
    """The rows with a new address and phone number in one of `every`, and none in the others."""
    for number, row in enumerate(rows):
        email, phone = f"user{number}@example.com", f"010-{2000 + number // 10_000}-{number % 10_000:04}"
        contact = {"email": email, "phone": phone} if every and number % every == 0 else {"email": None, "phone": None}
        yield row | {"customer": row["customer"] | contact}


def personal_data():
    print("| rows | no personal data | two values in one row of 100 | two in every row | and a denied key |")
    print("| --- | --- | --- | --- | --- |")
    forms = ["rrn", "card", "phone", "email"]
    for count in (5_000, 200_000):
        shares = []
        for deny, every in (([], 0), ([], 100), ([], 1), (["city"], 1)):
            rows, privacy = list(with_people(orders(count), every)), Privacy(deny, forms)
            parsing = seconds(partial(orjson.loads, orjson.dumps(rows)))
            shares.append(f"{seconds(partial(privacy.begin().data, rows)) / parsing:.2f}x")
        print(f"| {count:,} | {' | '.join(shares)} |")


def credentials():
    print("| rows | no credential | one, and the call has a key | one in every row |\n| --- | --- | --- | --- |")
    for count in (5_000, 200_000):
        clean = orders(count)
        cases = [
            (Redactor(), clean),
            (Redactor(("k3y-0f-the-call",)), [*clean[1:], clean[0] | {"password": "hunter2"}]),
            (Redactor().numbering(), [row | {"password": "hunter2"} for row in clean]),
        ]
        parsing = seconds(partial(orjson.loads, orjson.dumps(clean)))
        shares = [f"{seconds(partial(redactor.data, rows)) / parsing:.2f}x" for redactor, rows in cases]
        print(f"| {count:,} | {' | '.join(shares)} |")


if __name__ == "__main__":
    gc.disable()  # the collector would add to the parser's time alone
    credentials()
    print()
    personal_data()
