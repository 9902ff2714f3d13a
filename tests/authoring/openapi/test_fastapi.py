"""A real FastAPI app on loopback, imported from its own document and used with no edit."""

import asyncio
import base64
import re
import socket
import threading
from pathlib import Path
from typing import Annotated, Literal

import pytest
import uvicorn
from fastapi import Depends, FastAPI, Form, HTTPException, Response, UploadFile
from fastapi.security import HTTPBearer
from mcp import Client
from pydantic import BaseModel, Field

from shaper import MemoryStore
from shaper.api.tool import ApiTool
from shaper.integrations.server import build_server
from tests.reading import table

TOKEN = "made-up-token-1234"
ORDERS = 230


class Order(BaseModel):
    id: int
    status: Literal["open", "paid"]
    note: str | None


class OrderChanges(BaseModel):
    status: Literal["open", "paid"] | None = None
    note: str | None = None


class Search(BaseModel):
    status: Literal["open", "paid"] | None = None
    offset: int = 0
    limit: int = Field(20, le=200)


class Found(BaseModel):
    items: list[Order]


def signed_in(credentials: Annotated[object, Depends(HTTPBearer())]):
    if credentials.credentials != TOKEN:
        raise HTTPException(401)


def shop():
    app = FastAPI(dependencies=[Depends(signed_in)])
    orders = app.state.orders = {n: Order(id=n, status="open" if n % 5 else "paid", note="Call") for n in range(ORDERS)}
    files = app.state.files = {}

    @app.patch("/orders/{order_id}")
    def update_order(order_id: int, changes: OrderChanges) -> Order:
        orders[order_id] = orders[order_id].model_copy(update=changes.model_dump(exclude_unset=True))
        return orders[order_id]

    @app.post("/orders/search")
    def search_orders(search: Search) -> Found:
        found = [each for each in orders.values() if search.status in (None, each.status)]
        return Found(items=found[search.offset :][: search.limit])

    @app.post("/files", status_code=201)
    async def upload_file(file: UploadFile, label: Annotated[str, Form()]):
        files[label] = file.filename, await file.read()
        return {"id": len(files)}

    @app.post("/exports", status_code=202)
    def start_export():
        return Response(status_code=202, headers={"Location": "/jobs/ab12"})

    return app


@pytest.fixture(scope="module")
def running():
    app = shop()
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield app, f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def app(running, shaper, monkeypatch):
    app, url = running
    assert shaper("import", f"{url}/openapi.json", "--out", "shop", "--writes").status == 0
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    return app


def confirmed(name, **arguments):
    """The texts of a write's preview and of its result."""
    tool = ApiTool(f"shop/{name}.toml")
    preview = tool.call(arguments).text
    return preview, tool.call(arguments | {"confirm": re.search(r'confirm="(\d+)"', preview)[1]}).text


def test_a_patch_clears_a_field_and_leaves_the_others(app):
    preview, result = confirmed("update_order", order_id=5, clear=["note"])
    assert '{"note":null}' in preview
    assert app.state.orders[5] == Order(id=5, status="paid", note=None)
    assert not result.startswith("Failed")


def test_a_null_that_is_not_sent_is_named(app):
    preview, result = confirmed("update_order", order_id=6, status="open", note=None)
    assert app.state.orders[6].note == "Call"
    assert "clear" in preview
    assert "clear" in result


def test_an_upload(app):
    content = bytes(range(256))
    file = {"filename": "도면.bin", "base64": base64.b64encode(content).decode()}
    assert confirmed("upload_file", file=file, label="설계")[1].startswith("Done")
    assert app.state.files["설계"] == ("도면.bin", content)


def test_an_accepted_job_gives_its_location(app):
    result = confirmed("start_export")[1]
    assert "/jobs/ab12" in result
    assert not result.startswith("Done")


def test_from_the_import_to_a_whitelist(app, shaper):
    assert shaper("check", "shop").status == 0
    assert shaper("call", "shop/search_orders.toml", "--save-sample").status == 0
    draft = shaper("init", "shop/samples/search_orders.json").out
    with Path("shop/search_orders.toml").open("a") as profile:
        profile.write(draft[draft.index("[fields]") :])
    assert shaper("check", "shop/search_orders.toml", "--update").status == 0
    assert "Call" in Path("shop/samples/search_orders.json.txt").read_text()


def test_a_count_over_a_post_search_covers_every_page(app):
    async def counted():
        async with Client(build_server(["shop"], MemoryStore())) as client:
            arguments = {"all_pages": True, "want": "select status, count(*) as n from t group by 1"}
            return (await client.call_tool("search_orders", arguments)).content[0].text

    assert {row["status"]: row["n"] for row in table(asyncio.run(counted()))} == {"open": "184", "paid": "46"}
