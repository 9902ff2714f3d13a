"""`shaper import` and `shaper serve` beside FastMCP.from_openapi, in one run.

    python -m benchmarks.openapi GITHUB_DOCUMENT

The document is generated/api.github.com.json of the npm package @octokit/openapi. No request goes to GitHub.
The results are measured on a Gitea that this starts on loopback, if `gitea` is on the PATH.
"""

import argparse
import asyncio
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

import shaper
from examples.gitea_server import OWNER, REPO, running_gitea
from examples.gitea_tour import imported_tools
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from tests.reading import table
from tests.vocabulary import use_exact_counts

ROUNDS = 2
SERVED = 300
ROWS = 20
SHAPER = [sys.executable, "-m", "shaper"]
# Builds the server, and serves it over stdio if asked to. Any further arguments are a base URL and a Gitea token.
FASTMCP = """
import sys, httpx2, orjson
from fastmcp import FastMCP
file, action, url, token = [*sys.argv[1:], "http://api.invalid", "-"][:4]
client = httpx2.AsyncClient(base_url=url, headers={"Authorization": f"token {token}"})
server = FastMCP.from_openapi(orjson.loads(open(file, "rb").read()), client)
if action == "serve":
    server.run(show_banner=False, log_level="ERROR")
"""
IN_REPO = {"owner": OWNER, "repo": REPO}
GITEA_LISTS = {
    "issueListIssues": ("issue_list_issues", IN_REPO),
    "issueSearchIssues": ("issue_search_issues", {"q": "welder"}),
    "repoSearch": ("repo_search", {}),
    "userCurrentListRepos": ("user_current_list_repos", {}),
    "issueGetRepoComments": ("issue_get_repo_comments", IN_REPO),
    "repoListActivityFeeds": ("repo_list_activity_feeds", IN_REPO),
}


def fastmcp(*arguments):
    return [sys.executable, "-c", FASTMCP, *map(str, arguments)]


def connect(command):
    return Client(StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ)))


def tokens(text):
    return get_tokenizer(DEFAULT_TOKENIZER).count(text)


def seconds_of(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


async def first_list(command):
    """The seconds from starting a server to its tool list, and the list."""
    start = time.perf_counter()
    async with connect(command) as client:
        tools = (await client.list_tools()).tools
        return time.perf_counter() - start, tools


def list_tokens(tools, keys):
    dumped = [tool.model_dump(mode="json", by_alias=True, exclude_none=True, include=keys) for tool in tools]
    return tokens(json.dumps(dumped, separators=(",", ":"), ensure_ascii=False))


def with_only(document, titles, file):
    """Writes the document with just these operations, so that both sides have the same ones."""
    paths = {}
    for method, path in (title.split(" ", 1) for title in titles):
        item = document["paths"][path]
        paths.setdefault(path, {key: item[key] for key in item.keys() & {"parameters"}})
        paths[path][method.lower()] = item[method.lower()]
    file.write_text(json.dumps(document | {"paths": paths}), encoding="utf-8")
    return file


def titles_in(folder):
    """Each profile's first line is its method and path."""
    files = sorted(folder.glob("[!_]*.toml"))
    return [file.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ") for file in files]


def compare(what, ours, theirs, unit):
    print(f"{what}: {ours:{unit}} against FastMCP's {theirs:{unit}}; ratio {ours / theirs:.3f}", flush=True)


async def on_github(file, scratch):
    document = json.loads(file.read_bytes())
    for kind, flags in (("reads", []), ("all", ["--writes"])):
        out = scratch / kind
        command = [*SHAPER, "import", str(file), "--out", str(out), *flags]
        seconds_of(command)
        titles = titles_in(out)
        same = with_only(document, titles, scratch / f"{kind}.json")
        times = []
        for _ in range(ROUNDS):
            shutil.rmtree(out)
            to_list, their_tools = await first_list(fastmcp(same, "serve"))
            times.append((seconds_of(command), to_list, seconds_of(fastmcp(same, "build"))))
        imported, listed, built = map(min, zip(*times, strict=True))
        print(f"GitHub, {kind}: {len(titles)} operations")
        # An import ends with the tool list and its cost, so the first is the same work. FastMCP lists lazily.
        compare("  Seconds to import; FastMCP up to its tool list", imported, listed, ".2f")
        compare("  Seconds to import; from_openapi alone", imported, built, ".2f")
        lists = [(await first_list([*SHAPER, "serve", str(out)]))[1], their_tools]
        read = {"name", "description", "input_schema"}
        compare("  Tokens of names, descriptions and input schemas", *(list_tokens(each, read) for each in lists), ",")
        compare("  Tokens of the whole list", *(list_tokens(each, None) for each in lists), ",")

    for extra in sorted((scratch / "reads").glob("[!_]*.toml"))[SERVED:]:
        extra.unlink()
    same = with_only(document, titles_in(scratch / "reads"), scratch / "served.json")
    servers = ([*SHAPER, "serve", str(scratch / "reads")], fastmcp(same, "serve"))
    times = [[(await first_list(each))[0] for each in servers] for _ in range(ROUNDS)]
    compare(f"Seconds to the first list of {SERVED} tools", *map(min, zip(*times, strict=True)), ".2f")


def as_openapi_3(swagger):
    """The measured lists with their parameters, since FastMCP refuses Swagger 2.0."""
    paths = {}
    for path, item in swagger["paths"].items():
        if (operation := item.get("get", {})).get("operationId") in GITEA_LISTS:
            parameters = [
                {key: each[key] for key in each.keys() & {"name", "in", "required"}}
                | {"schema": {"type": each["type"]}}
                for each in operation["parameters"]
            ]
            responses = {"200": {"description": "The list"}}
            paths[path] = {
                "get": {"operationId": operation["operationId"], "parameters": parameters, "responses": responses}
            }
    return {"openapi": "3.0.3", "info": swagger["info"], "paths": paths}


async def on_gitea(scratch):
    with running_gitea() as gitea, gitea.client() as http:
        file = scratch / "gitea.json"
        file.write_text(json.dumps(as_openapi_3(http.get(gitea.document).json())), encoding="utf-8")
        peer = fastmcp(file, "serve", http.base_url, gitea.token)
        async with imported_tools(gitea, scratch) as ours, connect(peer) as theirs:
            print(f"Gitea, tokens of a page of {ROWS} rows, with the profiles as imported")
            counts = []
            for operation_id, (tool, arguments) in GITEA_LISTS.items():
                page = arguments | {"page": 1, "limit": ROWS}
                results = await ours.call_tool(tool, arguments), await theirs.call_tool(operation_id, page)
                assert not any(result.is_error for result in results), results
                counts.append([tokens(result.content[0].text) for result in results])
                compare(f"  {tool} ({len(table(results[0].content[0].text))} rows shown)", *counts[-1], ",")
            compare("  All", *map(sum, zip(*counts, strict=True)), ",")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("document", nargs="?", type=Path, help="GitHub's; without it only Gitea is measured")
    document = parser.parse_args().document
    use_exact_counts()
    compileall.compile_dir(Path(shaper.__file__).parent, quiet=1)  # as FastMCP was, when it was installed
    with tempfile.TemporaryDirectory() as scratch:
        if document:
            asyncio.run(on_github(document, Path(scratch)))
        if shutil.which("gitea"):
            asyncio.run(on_gitea(Path(scratch)))
        else:
            print("Gitea is not on the PATH, so the results were not measured.")


if __name__ == "__main__":
    main()
