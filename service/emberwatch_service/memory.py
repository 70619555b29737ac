"""Keeping a service that runs for months near the memory that it really uses."""

import asyncio
import ctypes
import gc
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8
_COLLECT_AFTER = 2000
_TRIM_EVERY = 5.0


def share_one_heap() -> None:
    """Call before any thread starts. Each would get a heap, which stays as large as it ever was."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


async def keep_small() -> None:
    """Run once the models are loaded, until cancelled."""
    # The command line made collections rare, for a quick start. What is loaded needs none.
    gc.freeze()
    gc.set_threshold(_COLLECT_AFTER)
    while _GLIBC:
        _GLIBC.malloc_trim(0)
        await asyncio.sleep(_TRIM_EVERY)
