"""The synthetic responses that `shaper bench` shows first. They are built here, to keep the wheel small."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from shaper.authoring.samples import Sample
from shaper.measure.raw import write_body
from shaper.profile.model import Profile

_START = datetime(2026, 3, 2, 9, tzinfo=UTC)
_API = "https://api.example.com/v2"
_PARTS = ("Hex bolt M8", "Ball bearing 6204", "O-ring 24 mm", "Steel bracket", "V-belt A42", "Coil spring", "Relay 24V")
_CITIES = (("Busan", "KR"), ("Hamburg", "DE"), ("Osaka", "JP"), ("Chicago", "US"), ("Lyon", "FR"))
_FAILED_JOB = 86

_ORDERS = Profile(
    name="orders",
    rows="data",
    total="meta.total_count",
    fields={
        "order": "number",
        "status": "status",
        "city": "shipping.city",
        "total": "totals.gross",
        "currency": "currency",
        "placed": {"path": "created_at", "as": "date"},
    },
)
_STOCK = Profile(
    name="stock",
    rows="RESPONSE.BODY.ITEM_LIST.ITEM[]",
    total="RESPONSE.BODY.TOT_CNT",
    fields={
        "item": "ITEM_CD",
        "name": "ITEM_NM",
        "stock": "STOCK_QTY",
        "due": {"path": "DUE_DT", "as": "date"},
        "on sale": {"path": "SALE_YN", "map": {"Y": "yes", "N": "no"}},
    },
)


def showcase() -> list[tuple[Sample, Profile | None]]:
    """A page of JSON with a profile, one with none, and legacy XML. They are the same in every run."""
    random = Random(0)
    orders = {
        "data": [_order(number, random) for number in range(20)],
        "meta": {"total_count": 1284, "page": 1, "per_page": 20, "request_id": _hex(random, 32)},
    }
    jobs = {"pipeline": "nightly", "status": "failed", "jobs": [_job(number, random) for number in range(120)]}
    items = {"TOT_CNT": "312", "ITEM_LIST": {"ITEM": [_stock_item(number, random) for number in range(20)]}}
    stock = {"RESPONSE": {"HEADER": {"RESULT_CD": "0000", "RESULT_MSG": "SUCCESS"}, "BODY": items}}
    return [
        (_sample("orders.json", orders), _ORDERS),
        (_sample("ci.json", jobs), None),
        (_sample("stock.xml", stock), _STOCK),
    ]


def _sample(name: str, data: dict[str, Any]) -> Sample:
    path = Path(name)
    return Sample(path, write_body(data, path.suffix.removeprefix("."), data).encode())


def _order(number: int, random: Random) -> dict[str, Any]:
    key, (city, country) = f"ord_{_hex(random, 16)}", random.choice(_CITIES)
    lines = [_order_line(random) for _ in range(random.randint(1, 3))]
    cents, placed = sum(line["unit_amount"] * line["quantity"] for line in lines), _START - timedelta(hours=5 * number)
    return {
        "id": key,
        "object": "order",
        "number": f"SO-{41284 - number}",
        "status": random.choice(("paid", "shipped", "shipped", "pending")),
        "currency": "USD",
        "totals": {"net": f"{cents / 100:.2f}", "shipping": "12.00", "gross": f"{cents / 100 + 12:.2f}"},
        "account": {"id": f"acct_{_hex(random, 16)}", "tier": "business", "payment_terms": "net_30"},
        "shipping": {"city": city, "country": country, "method": "ground", "tracking_number": None},
        "lines": lines,
        "metadata": {},
        "cancelled_at": None,
        "created_at": placed.isoformat(),
        "updated_at": (placed + timedelta(minutes=random.randint(1, 240))).isoformat(),
        "links": {"self": f"{_API}/orders/{key}", "invoice": f"{_API}/orders/{key}/invoice"},
    }


def _order_line(random: Random) -> dict[str, Any]:
    return {
        "id": f"li_{_hex(random, 16)}",
        "name": random.choice(_PARTS),
        "quantity": random.randint(1, 40),
        "unit_amount": random.randint(80, 4000),
        "taxable": False,
    }


def _job(number: int, random: Random) -> dict[str, Any]:
    failed, key = number == _FAILED_JOB, 770_100 + number
    return {
        "id": key,
        "name": f"shard-{number + 1}",
        "state": "failed" if failed else "passed",
        "seconds": 902 if failed else random.randint(35, 80),
        "runner": {"os": "linux", "arch": "x64"},
        "retried": False,
        "_links": {name: {"href": f"{_API}/jobs/{key}/{name}"} for name in ("log", "artifacts", "retry")},
    }


def _stock_item(number: int, random: Random) -> dict[str, str]:
    def day(least: int, most: int) -> str:
        return f"{_START + timedelta(days=random.randint(least, most)):%Y%m%d}"

    return {
        "ROW_NUM": str(number + 1),
        "COMP_CD": "1000",
        "PLANT_CD": "P100",
        "ITEM_CD": f"A{1001 + number}",
        "ITEM_NM": _PARTS[number % len(_PARTS)],
        "ITEM_GRP_CD": f"G{random.randint(10, 40)}",
        "UNIT_CD": "EA",
        "WH_CD": f"W0{random.randint(1, 4)}",
        "LOT_NO": f"L{day(-90, -1)}",
        "STOCK_QTY": str(random.randint(0, 900)),
        "SAFE_QTY": str(random.randint(1, 9) * 10),
        "VEND_CD": f"V{random.randint(1000, 1040)}",
        "DUE_DT": day(3, 60),
        "SALE_YN": random.choice("YYYN"),
        "DEL_YN": "N",
        "RMK": "",
        "REG_ID": "BATCH",
        "REG_DTM": f"{day(-900, -100)}020000",
        "UPD_ID": "BATCH",
        "UPD_DTM": f"{day(-9, -1)}020000",
    }


def _hex(random: Random, digits: int) -> str:
    return random.randbytes(digits // 2).hex()
