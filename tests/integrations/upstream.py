"""A stdio MCP server that behaves badly on request."""

import json
import os
import signal
import subprocess
import sys
import time

print("A banner, which is not JSON", flush=True)
waiting = []


def reply(request, result):
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


def answer(request, data):
    reply(request, {"content": [{"type": "text", "text": json.dumps(data)}]})


def call(request, name, arguments):
    if name == "crash":
        os._exit(3)
    elif name == "rows":
        answer(request, [{"id": n, "note": f"{n} " + "x" * 180} for n in range(arguments["count"])])
    elif name == "gather":  # answers only once all are in flight, and then the last first
        waiting.append((request, {"items": [{"code": arguments["code"], "qty": 1}]}))
        if len(waiting) == arguments["of"]:
            for each in reversed(waiting):
                answer(*each)
            waiting.clear()
    elif name == "spawn":  # from here on it ignores SIGTERM, as does its child
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        answer(request, [os.getpid(), subprocess.Popen(["sleep", "60"]).pid])
        time.sleep(arguments["hang"])


for request in map(json.loads, sys.stdin):
    if request["method"] == "initialize":
        about = {"name": "upstream", "version": "1"}
        reply(request, {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about})
    elif request["method"] == "tools/list":
        reply(request, {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("rows", "gather")]})
    elif request["method"] == "tools/call":
        call(request, request["params"]["name"], request["params"].get("arguments"))
