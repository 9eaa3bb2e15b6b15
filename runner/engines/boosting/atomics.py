"""Counters that the threads of one fit share."""

from typing import Any

from numba import types

from runner.engines.jit import instruction


@instruction
def read(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(
            arguments[0], "acquire", 8, typ=context.get_value_type(types.int64)
        )

    return types.int64(address), generate


@instruction
def add(_: Any, address: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.atomic_rmw("add", *arguments, "acq_rel")

    return types.none(address, types.int64), generate


@instruction
def compare_and_swap(_: Any, address: Any, old: Any, new: Any) -> Any:
    """Whether the counter still held `old`, and so became `new`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(*arguments, "acq_rel", "acquire"), 1)

    return types.boolean(address, types.int64, types.int64), generate
