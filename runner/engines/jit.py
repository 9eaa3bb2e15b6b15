"""How the kernels are compiled with Numba. They allocate nothing, and run without the GIL."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from numba import njit, types
from numba.extending import intrinsic

P, R = ParamSpec("P"), TypeVar("R")
Pointer = Any

# Without its runtime, Numba counts no references, which would cost more than small functions do.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A function to call from Python. It is cached on disk, if there is anywhere to write."""
    # Numba notices edits to a function's own file only, but it names the cache after the function.
    function.__qualname__ += "_" + source_digest(Path(inspect.getfile(function)).parent)
    try:
        return cast(Callable[P, R], njit(cache=True, nogil=True, **OPTIONS)(function))
    except RuntimeError:
        return cast(Callable[P, R], njit(nogil=True, **OPTIONS)(function))


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """A function that only kernels call."""
    return cast(Callable[P, R], njit(no_cpython_wrapper=True, **OPTIONS)(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """The same, for the innermost loops."""
    return cast(
        Callable[P, R], njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function)
    )


@cache
def source_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in (Path(__file__), *sorted(folder.glob("*.py"))))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def instruction(define: Callable[..., Any]) -> Any:
    """Numba's `intrinsic`: `define` takes types, and returns a signature and a code generator."""
    return intrinsic(define)


@instruction
def pointer(_: Any, array: Any, start: Any) -> Any:
    """The address of an item of a C-ordered array, or of a later item than another pointer's.

    Indexing a pointer skips the test for a negative index, and slicing an array costs far more.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = arguments[0]
        if isinstance(array, types.Array):
            address = context.make_array(array)(context, builder, address).data
        return builder.gep(address, [context.cast(builder, arguments[1], start, types.intp)])

    if isinstance(array, types.Array) and array.layout != "C":
        return None
    return types.CPointer(array.dtype)(array, start), generate
