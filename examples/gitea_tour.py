"""From Gitea's own Swagger document to MCP tools, with no edit, and what a model then reads.

    python -m examples.gitea_tour

It starts a Gitea of its own (see gitea_server.py), and needs the `mcp` extra.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

from examples.gitea_server import OWNER, REPO, Gitea, running_gitea

SHAPER = ["-m", "shaper"]
BY_LABEL = "select label.name, count(*) as issues from (select unnest(labels) as label from t) group by 1 order by 1"


@asynccontextmanager
async def imported_tools(gitea: Gitea, folder: Path) -> AsyncIterator[Client]:
    """The two commands."""
    out = str(folder / "gitea")
    subprocess.run([sys.executable, *SHAPER, "import", gitea.document, "--out", out, "--writes"], check=True)
    environment = os.environ | {"GITEA_USERNAME": OWNER, "GITEA_PASSWORD": gitea.token}
    serve = [*SHAPER, "serve", out, "--name", "gitea"]
    async with Client(StdioServerParameters(command=sys.executable, args=serve, env=environment)) as client:
        yield client


async def tour(client: Client) -> dict[str, list[str]]:
    """Makes the calls that a model would, each from what the text before it says. Returns the texts of each step."""
    texts: dict[str, list[str]] = {}
    repo = {"owner": OWNER, "repo": REPO}

    async def call(step: str, tool: str, **arguments: Any) -> str:
        text = (await client.call_tool(tool, arguments)).content[0].text
        texts.setdefault(step, []).append(text)
        print(f"\n> {step}: {tool}({arguments})\n{text}")
        return text

    await call("search", "issue_search_issues", q="welder overheats", state="all")

    text = await call("page to the end", "issue_list_issues", **repo, state="closed")
    while following := re.search(r"For more, call (\w+)\((.*)\)", text):
        arguments = {name: json.loads(value) for name, value in re.findall(r'(\w+)=("[^"]*"|\w+)', following[2])}
        text = await call("page to the end", following[1], **arguments)

    text = await call("fetch all pages", "issue_list_issues", **repo, state="all", all_pages=True)
    await call("count by label", "read_result_gitea", handle=re.findall(r'handle="(.*?)"', text)[0], sql=BY_LABEL)

    issue = repo | {"title": "Station 7: light curtain trips", "body": "Twice an hour since Monday."}
    text = await call("preview", "issue_create_issue", **issue)
    await call("create", "issue_create_issue", **issue, confirm=re.findall(r'confirm="(\d+)"', text)[0])
    return texts


async def main(gitea: Gitea) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        async with imported_tools(gitea, Path(folder)) as client:
            return await tour(client)


if __name__ == "__main__":
    with running_gitea() as started:
        asyncio.run(main(started))
