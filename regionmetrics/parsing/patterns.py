"""Patterns that are compiled on first use. A short run needs few of them, and would wait for all."""

from __future__ import annotations

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)  # so that later calls cost nothing more
        return value


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return what `re.compile` does, for calling its methods. The functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))
