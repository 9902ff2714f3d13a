"""A profile's [paging]."""

from typing import Annotated, Literal

from pydantic import Field as Key
from pydantic import PositiveInt

from shaper.profile.base import AnyCase, Section


class Paging(Section):
    style: Annotated[Literal["cursor", "link", "page", "offset"], AnyCase]
    param: str | None = Key(default=None, description="The query parameter that takes the position.")
    size: str | None = Key(default=None, description="The query parameter that takes the page size.")
    first: int | None = Key(default=None, description="The first page's number (1) or first row's offset (0).")
    page_size: PositiveInt | None = Key(default=None, description="The size asked of the source; max_rows by default.")
    max_pages: PositiveInt = Key(default=100, description="The most pages that one call with all_pages fetches.")

    @property
    def is_numbered(self) -> bool:
        return self.style in ("page", "offset")

    @property
    def first_start(self) -> int | None:
        """The position of the first page; a cursor has none."""
        if not self.is_numbered:
            return None
        return (1 if self.style == "page" else 0) if self.first is None else self.first

    @property
    def argument(self) -> str:
        """The tool's own argument for the position, which the request may also use as a placeholder."""
        return "cursor" if self.style == "link" else self.style

    @property
    def arguments(self) -> tuple[str, ...]:
        return (self.argument, "skip", "per_page") if self.style == "page" else (self.argument, "skip")


def added_arguments(paging: Paging | None, *, writes: bool) -> list[str]:
    """The names that shaper fills itself, which no parameter may have."""
    if paging:
        return ["max_rows", *paging.arguments, "all_pages"]
    return ["max_rows", "confirm"] if writes else ["max_rows"]
