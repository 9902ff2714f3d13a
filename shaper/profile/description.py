"""A profile's tool, as a model is told of it."""

from shaper.profile.model import Profile
from shaper.values.names import name_key
from shaper.wording.words import words_for


def tool_name(profile: Profile) -> str:
    return name_key(profile.name or "tool")


def describe_tool(profile: Profile) -> str:
    """The description that a model routes by."""
    words, tool = words_for(profile.language), profile.tool
    lines = [tool.description, tool.use_when and words("use_when", text=tool.use_when)]
    spell = name_key if profile.request else str  # a proxied tool keeps the name that its server gave it
    lines += [words("not_for", case=case, tool=spell(other)) for other, case in tool.not_for.items()]
    if profile.request and profile.writes and tool.preview:
        lines.append(words("previews"))
    return "\n".join(filter(None, lines))
