"""How this package's loops are compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from xxhash import xxh3_64_hexdigest

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel allocates. Without Numba's runtime, passing an array costs no atomic reference count,
# which would otherwise take longer than the matching itself.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

# In a kernel, makes a constant a plain integer. Numba compiles a function anew for each constant
# that it is called with.
as_int: Callable[[Any], int] = cast(Any, np.int64)

_SOURCES = xxh3_64_hexdigest(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
)


class _Cache(FunctionCache):
    def load_overload(self, sig: object, target_context: object) -> object:
        # Numba would first import all its implementations and SciPy, for half a second or more.
        # Code that needs no runtime loads without them.
        return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def _index_key(self, sig: object, codegen: object) -> object:
        # Numba watches only a kernel's own file, but ours take code from their neighbours.
        return super()._index_key(sig, codegen), _SOURCES  # type: ignore[no-untyped-call]


def kernel(function: Function) -> Function:
    """Compiles a function that Python calls, and keeps the result on disk."""
    dispatcher: Any = njit(nogil=True, cache=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def inner(function: Function) -> Function:
    """Compiles a function that only kernels call, which takes less time."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return cast(Function, njit(**options)(function))
