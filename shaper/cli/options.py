"""The options that several commands have."""

from typing import Annotated

from cyclopts import Parameter, validators

from shaper.cli import UsageError
from shaper.held.stores import MemoryStore, RedisStore
from shaper.pipeline.holding import Store

Flag = Annotated[bool, Parameter(negative="")]
Count = Annotated[int | None, Parameter(validator=validators.Number(gt=0))]
Repeated = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]


RedisOption = Annotated[str | None, Parameter(help="Hold what is cut in the Redis at this URL, not in memory.")]
LogOption = Annotated[str | None, Parameter(help="Add a line a call to this file, for shaper stats.")]
NameOption = Annotated[str | None, Parameter(help="List the reader as read_result_NAME.")]


def open_store(redis: str | None) -> Store:
    try:
        return RedisStore(redis) if redis else MemoryStore()
    except (ImportError, ValueError) as error:
        raise UsageError(f"--redis: {error}") from None
