"""`shaper serve`: profiles that have a request, as an MCP server. Needs the `mcp` extra."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.stdio import stdio_server
from mcp.types import INVALID_PARAMS, CallToolRequestParams, CallToolResult, ListToolsResult, Tool, ToolAnnotations
from starlette.requests import Request

from shaper.api.tool import ApiTool
from shaper.callers import Caller, caller_id, calling_as, current_caller
from shaper.calls.reader import Reader, mcp_entry
from shaper.calls.runner import conversation, reader_named
from shaper.calls.toolbox import WholeUpTo, with_whole_up_to
from shaper.errors import Phrase, ProfileError, suggestion
from shaper.integrations.mcp import session_of
from shaper.pipeline.holding import Store
from shaper.pipeline.waiting import complete_async
from shaper.profile.folder import common_language, load_folder, tool_name
from shaper.profile.model import Profile
from shaper.proxy.results import text_reply
from shaper.proxy.tools import reader_name
from shaper.wording.words import words_for


def build_server(
    sources: Iterable[str],
    store: Store,
    log: str | None = None,
    name: str | None = None,
    *,
    want: bool = True,
    whole_up_to: WholeUpTo = None,
) -> Server[Any]:
    """`sources` are profiles' names or paths, and folders, of which those with a request are taken."""
    tools: dict[str, ApiTool] = {}
    profiles = list(_profiles(sources))
    for profile in profiles:
        tool = ApiTool(with_whole_up_to(profile, tool_name(profile), whole_up_to), store=store, log=log, want=want)
        if tool.name in tools:
            raise ProfileError(f"{profile.name}: name: there is a tool named {tool.name!r} already")
        tools[tool.name] = tool
    if not tools:
        raise ProfileError("no profile with a [request] to serve")
    language = common_language(profiles)
    held, reader = Reader(store, language, log=log), reader_name(name, tools)
    listing = [
        *map(_listed, tools.values()),
        Tool.model_validate(mcp_entry(reader, language, want=want)),
    ]

    async def list_tools(_context: object, _params: object) -> ListToolsResult:
        return ListToolsResult(tools=listing)

    async def call_tool(context: ServerRequestContext[Any], params: CallToolRequestParams) -> CallToolResult:
        name, arguments = params.name, params.arguments or {}
        with calling_as(_caller_of(context.request)), conversation(session_of(context)), reader_named(reader, store):
            if name in tools:
                result = await tools[name].call_async(arguments)
            elif name == reader:
                result = await complete_async(held.read(arguments))
            else:
                unknown = Phrase("no_tool", name=name, hint=suggestion(name, [*tools, reader]))
                raise MCPError(INVALID_PARAMS, words_for(language).say(unknown))
        reply = text_reply(result)
        if result.file and result.file.is_image:
            data = b64encode(result.file.content).decode()
            reply["content"].append({"type": "image", "mimeType": result.file.media_type, "data": data})
        return CallToolResult.model_validate(reply)

    return Server(
        name or "shaper",
        version=version("tool-shaper"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # No argument is mirrored in a header. Without this, the SDK would list all tools at each call to find that out.
        get_tool_input_schema=lambda _name: None,
    )


def serve_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def _caller_of(request: Request | None) -> Caller:
    """The token that admitted a caller is for this server alone, so no template gets it, under any header's name."""
    if request is None:
        return current_caller.get()
    headers = {name.decode(): value.decode(errors="surrogateescape") for name, value in request.headers.raw}
    headers.pop("authorization", None)
    if not isinstance(user := request.scope.get("user"), AuthenticatedUser):
        return Caller(caller_id(), headers)
    admitted = user.access_token
    headers = {name: value for name, value in headers.items() if admitted.token not in value}
    return Caller(admitted.subject or admitted.client_id, headers)


def _profiles(sources: Iterable[str]) -> Iterator[Profile]:
    for source in sources:
        if Path(source).is_dir():
            yield from (profile for profile in load_folder(Path(source)) if profile.request)
        else:
            yield Profile.load(source)


def _listed(tool: ApiTool) -> Tool:
    return Tool(
        name=tool.name,
        description=tool.description or None,
        input_schema=tool.schema,
        annotations=ToolAnnotations(read_only_hint=not tool.writes),
    )
