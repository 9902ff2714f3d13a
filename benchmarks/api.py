"""An API tool against a bare pooled request plus shape(), and 200 async calls at once, on loopback."""

import asyncio
import multiprocessing
import threading

import httpx2
import orjson

from benchmarks.common import race
from benchmarks.scale import SPEC, rows
from shaper import Profile, api_tool, async_api_tool, shape
from tests.reading import table
from tests.server import Server

BODY = orjson.dumps({"result": {"item": rows(20)}})


def answer(request):
    return {"result": {"item": [{**rows(1)[0], "no": request.query["q"]}] * 2}} if "echo" in request.target else BODY


def serve(address):
    """In its own process, so that the server's time is not counted as the client's."""
    address.put(Server(answer).url)
    threading.Event().wait()


async def concurrently(tool, count):
    texts = await asyncio.gather(*(tool(str(number)) for number in range(count)))
    return sum(table(text)[0]["no"] == str(number) for number, text in enumerate(texts))


def main():
    address = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(address,), daemon=True).start()
    url = address.get()
    request = {"url": f"{url}/orders", "query": {"q": "{q}", "size": "{max_rows}"}}
    profile = Profile(name="orders", request=request, params={"q": {}}, **SPEC)
    tool = api_tool(profile)
    with httpx2.Client() as client:
        bare, ours = race(
            lambda: shape(client.get(request["url"], params={"q": "bolt", "size": 20}).content, profile).text,
            lambda: tool("bolt"),
            rounds=30,
            seconds=0.05,
        )
    print(f"Bare request and shape(): {bare * 1000:.3f} ms. API tool: {ours * 1000:.3f} ms. Ratio: {ours / bare:.3f}")
    echo = async_api_tool(profile.replace(request=request | {"url": f"{url}/echo"}))
    print(f"Concurrent async calls with the right result: {asyncio.run(concurrently(echo, 200))} of 200")


if __name__ == "__main__":
    main()
