"""What the measurements share: their terms, and reading and writing their files."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

TURN_COST = 2000
"""Tokens. A further call reads the context again: this is one of 20,000 tokens, at a cached price of a tenth."""
BASELINES = "minified JSON, or XML, CSV and text as they came"
STEP_NOTES = {"row cap": "data dropped", "whitelist": "data dropped", "clipping": "data dropped", "format": "same data"}


def token_count(count: int, exact: bool) -> str:
    return f"{'' if exact else '~'}{count:,}"


class UnusableInput(Exception):
    """A file that a measurement cannot be made from. The message names it and says why."""


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, one at a time. Files get joined, so any line may open with a BOM."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if content := line.removeprefix(BOM_UTF8).strip():
                yield number, content
