"""What masking took out of some data."""

from collections.abc import Iterator
from typing import Any


def masked_values(value: Any, masked: Any) -> Iterator[tuple[Any, str]]:
    """Each scalar that differs in the masked copy of some data, with what stands there for it."""
    if isinstance(value, dict) and isinstance(masked, dict):
        value, masked = list(value.values()), list(masked.values())
    if type(value) is list and type(masked) is list:
        for pair in zip(value, masked, strict=False):
            yield from masked_values(*pair)
    elif type(masked) is str and value != masked and not isinstance(value, dict | list):
        yield value, masked
