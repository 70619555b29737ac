"""How loops that allocate nothing are compiled, so that they load and run quickly."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from xxhash import xxh3_64_hexdigest

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime, passing an array costs no atomic reference count, which would otherwise
# take longer than the work itself.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

# In a kernel, makes a constant a plain integer. Numba compiles a function anew for each constant
# that it is called with.
as_int: Callable[[Any], int] = cast(Any, np.int64)


def kernel(function: Function, fastmath: bool = False) -> Function:
    """Compiles a function that Python calls, and keeps the result on disk."""
    dispatcher: Any = njit(nogil=True, cache=True, fastmath=fastmath, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def fast_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order."""
    return kernel(function, fastmath=True)


def inner(function: Function) -> Function:
    """Compiles a function that only kernels call, which takes less time.

    Calling it from Python crashes the process: a test must call its `py_func`.
    """
    # Left unset, `fastmath` would follow whichever caller happened to be compiled first.
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "fastmath": False}
    return cast(Function, njit(**options)(function))


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._sources = _sources(Path(function.__code__.co_filename).parent)

    def load_overload(self, sig: object, target_context: object) -> object:
        # Numba would first import all its implementations and SciPy, for half a second or more.
        # Code that needs no runtime loads without them.
        return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def _index_key(self, sig: object, codegen: object) -> object:
        # Numba watches only a kernel's own file, but ours take code from their neighbours.
        return super()._index_key(sig, codegen), self._sources  # type: ignore[no-untyped-call]


@cache
def _sources(folder: Path) -> str:
    return xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
