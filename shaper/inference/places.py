"""The places of a response's rows, total and sign of more, in the terms of a profile."""

from msgspec import Struct

from shaper.paths.path import Path


class Layout(Struct, frozen=True):
    rows: Path
    column_names: Path | None = None
    key: str | None = None
    total: Path | None = None
    next: Path | None = None
