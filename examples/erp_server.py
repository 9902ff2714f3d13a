"""A made-up ERP, with the habits of a real one. Run it as `python examples/erp_server.py [PORT]`."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

API_KEY = "demo-key-0000"

NAMES = ["브래킷", "육각 볼트", "베어링", "오링", "스프링"]
ITEMS = [
    {
        "CO_CD": "1000",
        "ITEM_CD": f"A{number:03}",
        "ITEM_NM": f"{NAMES[number % 5]} {number}형",
        "ITEM_ENG_NM": None,
        "STOCK_QTY": number * 37 % 500,
        "UNIT_CD": "EA",
        "UNIT_PRC": 150 + number * 10,
        "DUE_DT": f"202702{number % 28 + 1:02}",
        "REG_DT": f"202403{number % 28 + 1:02}",
        "REG_ID": "batch",
        "USE_YN": "Y",
        "LINK": f"/screens/item?cd=A{number:03}&tab=stock",
    }
    for number in range(1, 121)
]
VENDORS = [
    {
        "VEND_CD": f"V{number:03}",
        "VEND_NM": f"{region}정밀 {number}공장",
        "REGION": region,
        "BANK_ACCT": f"000-{number}",
    }
    for number, region in enumerate(["창원", "안산", "구미"] * 25, 1)
]


def envelope(data=None, code="0000", message="정상 처리되었습니다."):
    """Failures come in this too, with status 200."""
    body = {"resultCode": code, "resultMsg": message, "data": data}
    return "application/json", json.dumps(body, ensure_ascii=False).encode()


def search_items(keyword="", pageNo="1", pageSize="20"):
    found = [item for item in ITEMS if keyword in item["ITEM_CD"] or keyword in item["ITEM_NM"]]
    start = (int(pageNo) - 1) * int(pageSize)
    return envelope({"pageNo": int(pageNo), "totalCount": len(found), "items": found[start : start + int(pageSize)]})


def list_vendors(region=""):
    """Every row at once, as XML in EUC-KR."""
    rows = [vendor for vendor in VENDORS if region in vendor["REGION"]]
    cells = ("".join(f"<{key}>{value}</{key}>" for key, value in row.items()) for row in rows)
    text = "".join(f"<VENDOR>{row}</VENDOR>" for row in cells)
    return "text/xml", f'<?xml version="1.0" encoding="EUC-KR"?><RESULT><LIST>{text}</LIST></RESULT>'.encode("euc-kr")


def place_order(orders, ITEM_CD, ORD_QTY):
    if not any(item["ITEM_CD"] == ITEM_CD for item in ITEMS):
        return envelope(code="E404", message=f"존재하지 않는 품번입니다: {ITEM_CD}")
    orders.append({"PO_NO": f"PO-{len(orders) + 1:04}", "ITEM_CD": ITEM_CD, "ORD_QTY": ORD_QTY, "REG_ID": "api"})
    return envelope(orders[-1])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.answer({"/items": search_items, "/vendors.xml": list_vendors}.get(url.path), **dict(parse_qsl(url.query)))

    def do_POST(self):
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(place_order if self.path == "/orders" else None, self.server.orders, **order)

    def answer(self, endpoint, /, *args, **parameters):
        if endpoint is None:
            self.send_error(404)
            return
        if self.headers["X-API-Key"] == API_KEY:
            content_type, body = endpoint(*args, **parameters)
        else:
            content_type, body = envelope(code="E401", message="인증키가 올바르지 않습니다.")
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Quiet, so that the tour shows only what a model would read."""


class Erp(ThreadingHTTPServer):
    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.orders = []
        self.environment = {"ERP_URL": f"http://127.0.0.1:{self.server_port}", "ERP_API_KEY": API_KEY}


if __name__ == "__main__":
    erp = Erp(int(sys.argv[1]) if sys.argv[1:] else 8800)
    print("export", *(f"{name}={value}" for name, value in erp.environment.items()), flush=True)
    erp.serve_forever()
