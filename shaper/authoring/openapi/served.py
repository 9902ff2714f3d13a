"""What an import reports of a profile: the tool that `shaper serve` would make of it."""

from typing import Any, NamedTuple

from shaper.api.parameters import ToolArguments
from shaper.calls.reader import mcp_entry
from shaper.errors import ProfileError
from shaper.profile.folder import describe_tool, tool_name
from shaper.profile.model import Profile
from shaper.profile.request import variables_in
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.plain import dump_json
from shaper.wording.call import READER


class Served(NamedTuple):
    entry: dict[str, Any]  # what a model reads of it in the tool list
    writes: bool
    has_whitelist: bool
    variables: list[str]
    addresses: list[str]  # where its requests, and so its credentials, go


def as_served(profile: Profile) -> Served:
    request, auth, tls = profile.request, profile.auth, profile.tls
    if request is None:
        raise ProfileError(f"{profile.name}: request: an API tool needs a [request]")
    schema = ToolArguments(profile, holds=True).schema
    return Served(
        {"name": tool_name(profile), "description": describe_tool(profile), "inputSchema": schema},
        profile.writes,
        bool(profile.fields),
        variables_in([request.templates, auth and auth.templates, tls and tls.model_dump()]),
        list(filter(None, [request.base_url, auth.url if auth else None])),
    )


def tokens_of_list(tools: list[Served], language: str) -> int:
    """Of the tools, and of the reader that is served beside them."""
    entries = [*(tool.entry for tool in tools), mcp_entry(READER, language)]
    return get_tokenizer(DEFAULT_TOKENIZER).count(dump_json(entries))
