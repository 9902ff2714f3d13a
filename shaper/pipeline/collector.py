"""Reading rows from an iterator, which may be endless."""

from typing import Any

from shaper.profile.plan import Plan
from shaper.values.compare import Incomparable

# How far an iterator is read when a sort, summary, filter or store wants more than the rows shown.
SCAN_LIMIT = 10_000


class Collector:
    """Takes rows from an iterator for as long as they can change the text."""

    def __init__(self, plan: Plan, *, holding: bool) -> None:
        query = plan.query
        self.rows: list[Any] = []
        self._passes = query.passes if query else None
        needs_all = holding or (query is not None and bool(query.sort or query.summary))
        self._wanted = (max(SCAN_LIMIT, plan.max_rows) if needs_all else plan.max_rows) + 1
        self._limit = max(SCAN_LIMIT + 1, self._wanted)

    def add(self, row: Any) -> bool:
        """Keeps `row`, and says whether to go on."""
        self.rows.append(row)
        try:
            self._wanted -= self._passes is None or bool(self._passes([row])[0])
        except Incomparable:
            return False  # the filter meets this row again, and says what is wrong with it
        return self._wanted > 0 and len(self.rows) < self._limit
