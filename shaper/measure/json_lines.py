"""Files with one JSON value a line, as programs and editors leave them."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path


class UnusableInput(Exception):
    """A file that a measurement cannot be made from. The message names it and says why."""


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, one at a time. Files get joined, so any line may open with a BOM."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if content := line.removeprefix(BOM_UTF8).strip():
                yield number, content
