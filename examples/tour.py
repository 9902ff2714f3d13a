"""Starts the made-up ERP, serves its profiles with `shaper serve`, and calls them as a model would.

python examples/tour.py
"""

import asyncio
import re
import sys
import threading
from pathlib import Path

from erp_server import Erp
from mcp import Client, StdioServerParameters

PROFILES = Path(__file__).parent / "profiles"


async def tour(server):
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            print(f"\n>>> {tool} {arguments}{' (isError)' if result.is_error else ''}\n{result.content[0].text}")
            return result.content[0].text

        print("Tools:", *(tool.name for tool in (await client.list_tools()).tools))
        await call("search_items", query="볼트")
        await call("search_items", query="볼트", page=2)
        await call("search_items", query="없는 품목")
        vendors = await call("list_vendors")
        await call(
            "read_result_erp",
            handle=re.search(r'handle="(.+?)"', vendors)[1],
            sql="select 지역, count(*) from t group by 지역",
        )
        await call("place_order", item="A001", quantity="많이")
        for item in ("Z999", "A001"):
            preview = await call("place_order", item=item, quantity=40)
            await call("place_order", item=item, quantity=40, confirm=re.search(r'confirm="(\d+)"', preview)[1])


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    erp = Erp()
    threading.Thread(target=erp.serve_forever, daemon=True).start()
    serve = ["-m", "shaper", "serve", "--name", "erp", str(PROFILES)]
    asyncio.run(tour(StdioServerParameters(command=sys.executable, args=serve, env=erp.environment)))
