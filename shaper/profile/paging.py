"""A profile's [paging]."""

from typing import Annotated, Literal

from pydantic import Field as Key

from shaper.profile.base import AnyCase, Section


class Paging(Section):
    style: Annotated[Literal["cursor", "link", "page", "offset"], AnyCase]
    param: str | None = Key(default=None, description="The query parameter that takes the position.")
    size: str | None = Key(default=None, description="The query parameter that takes max_rows.")
    first: int | None = Key(default=None, description="The first page's number (1) or first row's offset (0).")

    @property
    def argument(self) -> str:
        """The tool's own argument for the position, which the request may also use as a placeholder."""
        return "cursor" if self.style == "link" else self.style

    @property
    def arguments(self) -> tuple[str, ...]:
        return (self.argument, "skip", "per_page") if self.style == "page" else (self.argument, "skip")
