"""One module for each platform's JSON.

Each has `recognises(item)`, and `read(item, times)`, which yields the records of one item.
Readers index freely: the caller turns a missing or mistyped field into a rejection.
"""

from typing import Any

Item = dict[str, Any]
