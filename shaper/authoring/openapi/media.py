"""What a media type says of a body."""

import re

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"

_BINARY = re.compile(r"(?:image|audio|video|font)/|application/.*(?:pdf|zip|tar|protobuf|officedocument|\.ms-)")


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_binary(media_type: str) -> bool:
    return _BINARY.match(essence(media_type)) is not None


def json_among(media_types: list[str]) -> str | None:
    """Plain JSON if it is offered, else the plainest kind of JSON, else a wildcard, which frameworks write for it."""
    for pattern in (JSON, r".*/merge-patch\+json", r"[^*]*[/+]json", r"\*/\*|application/\*(?:\+json)?"):
        for media_type in media_types:
            if re.fullmatch(pattern, essence(media_type)):
                return media_type
    return None
