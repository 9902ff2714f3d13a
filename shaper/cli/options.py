"""The options that several commands have."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from shaper.calls.call_log import CallLog, log_at
from shaper.cli import UsageError
from shaper.held.stores import MemoryStore, RedisStore
from shaper.pipeline.holding import Store

_HEADER = re.compile(r"(?P<name>[\w!#$%&'*+.^`|~-]+)(?::(?P<template>.*)|=(?P<variable>\w+))", re.ASCII | re.DOTALL)
_VARIABLE = re.compile(r"\$\{(\w+)\}")

Flag = Annotated[bool, Parameter(negative="")]
Count = Annotated[int | None, Parameter(validator=validators.Number(gt=0))]
Repeated = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]


RedisOption = Annotated[str | None, Parameter(help="Hold what is cut in the Redis at this URL, not in memory.")]
LogOption = Annotated[str | None, Parameter(help="Add a line a call to this file, for shaper stats.")]
NameOption = Annotated[str | None, Parameter(help="List the reader as read_result_NAME.")]
WantOption = Annotated[bool, Parameter(help="Give tools the argument want, for what a model needs of a result.")]
WholeOption = Annotated[
    Repeated, Parameter(help="Show results of up to N tokens whole: N, or GLOB=N for some tools. It may be repeated.")
]
DenyOption = Annotated[Repeated, Parameter(help="Keys to withhold from every result, as in ssn,*birth*.")]
MaskOption = Annotated[Repeated, Parameter(help="Forms to mask in every result, among rrn,card,phone,email.")]


def items_of(settings: Iterable[str]) -> list[Any]:
    """The values of an option that may be repeated, or may list them with commas."""
    return [item.strip() for setting in settings for item in setting.split(",")]


def open_store(redis: str | None) -> Store:
    try:
        return RedisStore(redis) if redis else MemoryStore()
    except (ImportError, ValueError) as error:
        raise UsageError(f"--redis: {error}") from None


def open_log(path: str, server: str | None) -> CallLog:
    """The log that tools with this `log` option will share."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    log = log_at(path)
    log.server = server
    return log


def sizes_by_pattern(settings: Iterable[str]) -> dict[str, int]:
    """The values of --whole-up-to. A bare number comes first, so that any pattern overrides it."""
    sizes = {}
    for setting in sorted(settings, key=lambda each: "=" in each):
        pattern, _, size = setting.rpartition("=")
        if not size.isdecimal():
            raise UsageError(f"--whole-up-to: {setting!r} is not of the form N or GLOB=N, where N counts tokens")
        sizes[pattern or "*"] = int(size)
    return sizes


def read_headers(settings: Iterable[str]) -> dict[str, str]:
    """No message repeats a setting or its value, since either may hold a credential."""
    headers = {}
    for setting in settings:
        if not (header := _HEADER.fullmatch(setting)):
            raise UsageError('--header takes "NAME: ${VARIABLE}" or NAME=VARIABLE')
        name, variable = header["name"], header["variable"]
        if variable and variable not in os.environ:
            print(f"shaper: --header {name} is left out, since its variable is not set", file=sys.stderr)
            continue
        text = (
            os.environ[variable]
            if variable
            else _VARIABLE.sub(lambda use: from_environment(use[1]), header["template"])
        )
        headers[name] = text.strip()
        if not (headers[name].isascii() and headers[name].isprintable()):
            raise UsageError(f"--header {name}: a header's value must be one line of ASCII")
    return headers


def from_environment(variable: str) -> str:
    if not os.environ.get(variable):
        raise UsageError(f"the environment variable {variable} is not set")
    return os.environ[variable]
