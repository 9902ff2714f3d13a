"""What a server calls its reader. Two servers in one agent may not list the same name."""

import re
from collections.abc import Collection

from shaper.profile.folder import digest_of, portable_name
from shaper.wording.call import READER

# Hosts put a prefix of their own before a tool's name, and the whole may have 64 characters.
_LONGEST_SERVER = 24
# What the SDKs and `shaper serve` call a server that was given no name. FastMCP adds digits at random.
_UNNAMED = re.compile(r"(?:mcp-server|FastMCP(?:Proxy)?(?:-[0-9a-f]{4})?|shaper)?")


def reader_name(server: str | None, tools: Collection[str] = ()) -> str:
    """read_result_SERVER. A server with no name of its own is told from others by its tools."""
    is_named = not _UNNAMED.fullmatch(server or "")
    name = f"{READER}_{portable_name(server or '', _LONGEST_SERVER)}"
    return name if is_named and name not in tools else f"{READER}_{digest_of(' '.join(sorted(tools)))}"
