"""Regular expressions that are compiled when first used. Most calls need few of them, and an import needs none."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self._pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """The compiled pattern's method, which is kept, so that later uses do not come through here."""
        method = getattr(re.compile(self._pattern, self._flags), name)
        setattr(self, name, method)
        return method


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    """Stands in for `re.compile` at a module's top level."""
    return cast("re.Pattern[str]", _Uncompiled(text, flags))
