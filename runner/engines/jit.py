"""How the kernels are compiled with Numba. They allocate nothing, and run without the GIL."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from numba import njit, types
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any

# Without its runtime, Numba counts no references, which would cost more than small functions do.
_jit: Any = partial(njit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    """A function to call from Python. It is cached on disk, if there is anywhere to write."""
    # Numba notices edits to a function's own file only, but it names the cache after the function.
    function.__qualname__ += "_" + _source_digest(Path(inspect.getfile(function)).parent)
    try:
        return _jit(function, nogil=True, cache=True)
    except RuntimeError:
        return _jit(function, nogil=True)


def compiled(function: Function) -> Function:
    """A function that only kernels call."""
    return _jit(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """The same, for the innermost loops."""
    return _jit(function, no_cpython_wrapper=True, forceinline=True)


@cache
def _source_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in (Path(__file__), *sorted(folder.glob("*.py"))))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def instruction(define: Callable[..., Any]) -> Any:
    """Numba's `intrinsic`: `define` takes types, and returns a signature and a code generator."""
    return intrinsic(define)


@instruction
def pointer(_: Any, array: Any, start: Any) -> Any:
    """The address `start` items into a C-ordered array, or past another pointer.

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
