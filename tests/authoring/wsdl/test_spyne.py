"""A real SOAP server, imported from its own WSDL and used with no edit."""

import datetime
import decimal
import re
import shlex
import threading
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest

pytest.importorskip("spyne")  # 2.14 cannot be imported from Python 3.12 on

from spyne import (
    Application,
    Array,
    Boolean,
    ByteArray,
    ComplexModel,
    Date,
    Decimal,
    Fault,
    Integer,
    ServiceBase,
    Unicode,
    XmlAttribute,
    rpc,
)
from spyne.protocol.soap import Soap11, Soap12
from spyne.server.wsgi import WsgiApplication

from shaper import Profile
from shaper.api.tool import ApiTool
from tests.authoring.openapi.test_hosts import load_in_every_host
from tests.authoring.wsdl.documents import wsdl
from tests.manual import blocks

Status = Unicode(values=["OPEN", "SHIPPED"], type_name="Status")


class Line(ComplexModel):
    __namespace__ = "urn:types"
    sku = Unicode(min_occurs=1, nillable=False)
    quantity = Integer
    unit = XmlAttribute(Unicode)


class Order(ComplexModel):
    __namespace__ = "urn:types"
    id = Integer
    customer = Unicode
    amount = Decimal
    placed = Date


class Session(ComplexModel):
    __namespace__ = "urn:shop"
    branch = Unicode


ORDERS = [
    Order(id=1, customer="한빛상사", amount=decimal.Decimal("10.50"), placed=datetime.date(2026, 3, 1)),
    Order(id=2, customer="Acme", amount=decimal.Decimal("7.00"), placed=datetime.date(2026, 4, 2)),
]


def application(protocol, received):
    class Orders(ServiceBase):
        __in_header__ = Session

        @rpc(Status, Date, _returns=Array(Order))
        def FindOrders(context, status, since):
            """Finds the orders that were placed since a day."""
            received.append((status, context.in_header and context.in_header.branch))
            return [order for order in ORDERS if since is None or order.placed >= since]

        @rpc(Integer(min_occurs=1, nillable=False), _returns=Order)
        def GetOrder(context, id):
            if id > len(ORDERS):
                raise Fault("Client.NoSuchOrder", f"There is no order {id}")
            return ORDERS[id - 1]

        @rpc(Unicode, Array(Line), Boolean, Decimal, ByteArray, _returns=Integer)
        def PlaceOrder(context, note, lines, rush, price, scan):
            lines = [(line.sku, line.quantity, line.unit) for line in lines]
            received.append({"note": note, "lines": lines, "rush": rush, "price": price, "scan": b"".join(scan)})
            return 3

        @rpc(Integer)
        def CancelOrder(context, id):
            received.append(id)

    # With this validator, the server refuses any request that its schema does not allow.
    return WsgiApplication(
        Application([Orders], "urn:shop", in_protocol=protocol(validator="lxml"), out_protocol=protocol())
    )


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def run_server():
    servers = []

    def run(app):
        servers.append(server := make_server("127.0.0.1", 0, app, handler_class=Quiet))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}/"

    yield run
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(params=[Soap11, Soap12])
def received(request, shaper, run_server):
    received = []
    url = run_server(application(request.param, received))
    outcome = shaper("import", f"{url}?wsdl", "--out", "shop", "--read", "find_*", "--read", "GetOrder")
    assert "Profiles in shop: 4 (writes: 2; with a whitelist: 3)" in outcome.out
    return received


def tool(name):
    return ApiTool(Profile.load(f"shop/{name}.toml"))


def table(result):
    return result.text.splitlines()[1:]


def confirmed(name, arguments):
    writer = tool(name)
    code = re.search(r'confirm="([^"]+)"', writer.call(arguments).text)[1]
    return writer.call(arguments | {"confirm": code})


def test_many_rows_one_and_none(received):
    head = ["| id | customer | amount | placed |", "| --- | --- | --- | --- |"]
    rows = ["| 1 | 한빛상사 | 10.50 | 2026-03-01 |", "| 2 | Acme | 7.00 | 2026-04-02 |"]
    assert table(tool("find_orders").call({})) == [*head, *rows]
    assert table(tool("find_orders").call({"since": "2026-04-01"})) == [*head, rows[1]]
    assert "No results" in tool("find_orders").call({"since": "2027-01-01"}).text


def test_an_enumeration_and_a_header(received):
    assert tool("find_orders").schema["properties"]["status"]["enum"] == ["OPEN", "SHIPPED"]
    tool("find_orders").call({"status": "OPEN", "Session": {"branch": "Seoul"}})
    assert received == [("OPEN", "Seoul")]


def test_a_record_and_a_fault(received):
    assert "customer: Acme" in table(tool("get_order").call({"id": 2}))
    fault = tool("get_order").call({"id": 9})
    assert fault.status == "error"
    assert "There is no order 9" in fault.text


def test_a_write_is_previewed_and_then_arrives_as_it_was_asked(received):
    note = "</n1:note><n1:rush>true</n1:rush> & ]]> ${HOME} {price} 급함"
    lines = [{"quantity": 2, "sku": "A-1", "unit": 'a "box"'}, {"sku": "B-2"}]
    arguments = {"lines": lines, "note": note, "rush": False, "price": "0.00000010", "scan": {"text": "hello"}}
    tool("place_order").call(arguments)
    assert received == []
    result = confirmed("place_order", arguments)
    assert "Done" in result.text
    assert "place_order_result: 3" in result.text
    lines = [("A-1", 2, 'a "box"'), ("B-2", None, None)]
    assert received == [
        {"note": note, "lines": lines, "rush": False, "price": decimal.Decimal("1e-7"), "scan": b"hello"}
    ]


def test_a_write_with_an_empty_reply_is_done(received):
    assert "Done" in confirmed("cancel_order", {"id": 1}).text
    assert received == [1]


def test_the_tools_load_in_every_host(received):
    for name in ("find_orders", "place_order"):
        load_in_every_host(Profile.load(f"shop/{name}.toml"))


def test_the_folder_passes_its_checks(received, shaper):
    assert shaper("check", "shop").status == 0


def test_the_manuals_recipe(shaper, run_server):
    url = run_server(application(Soap11, []))
    commands = blocks("soap.md", "sh")[0].replace("https://erp.example.com/", url).splitlines()
    outcomes = [shaper(*shlex.split(line)[1:]) for line in commands if not line.startswith("shaper serve")]
    assert [each.status for each in outcomes] == [0, 0]
    assert outcomes[1].out.splitlines()[1:] == blocks("soap.md", "markdown")[0].splitlines()


@pytest.mark.parametrize("protocol", [Soap11, Soap12])
def test_rpc_literal(protocol, shaper, run_server):
    """spyne writes only document bindings, so this is its WSDL restated as RPC. The messages are the same."""

    class Sums(ServiceBase):
        @rpc(Integer, Integer, _returns=Integer)
        def Subtract(context, a, b):
            return a - b

    url = run_server(WsgiApplication(Application([Sums], "urn:shop", in_protocol=protocol(), out_protocol=protocol())))
    document = wsdl(
        "",
        parts='<part name="a" type="xs:int"/><part name="b" type="xs:int"/>',
        reply_parts='<part name="SubtractResult" type="xs:int"/>',
        binding='<soap:body use="literal" namespace="urn:shop"/>',
        style="rpc",
        version="1.2" if protocol is Soap12 else "1.1",
        address=url,
    )
    Path("sums.wsdl").write_text(document.replace('"Op"', '"Subtract"'))
    shaper("import", "sums.wsdl", "--out", "shop", "--read", "*")
    assert table(tool("subtract").call({"b": 2, "a": 9})) == ["subtract_result: 7"]
