"""Bound the cardinality of metric labels."""

import re

MAX_SOURCE_LABELS = 50
_OTHER_LABEL = "(other)"
_SAFE_VALUE_PATTERN = re.compile(r"[\w./#' -]{1,48}")


class BoundedLabel:
    """A filter for untrusted label values that admits the first `max_values` short, safe ones."""

    def __init__(self, max_values: int) -> None:
        self._max_values = max_values
        self._admitted_values: set[str] = set()

    def __call__(self, value: str | None) -> str:
        """Return `value` if it is admitted, `(none)` if it is None, and otherwise `(other)`."""
        if value is None:
            return "(none)"
        if len(self._admitted_values) < self._max_values and _SAFE_VALUE_PATTERN.fullmatch(value):
            self._admitted_values.add(value)
        return value if value in self._admitted_values else _OTHER_LABEL
