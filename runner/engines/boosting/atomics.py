"""Counters that the threads of one fit share, and waiting for them to change."""

import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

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
def raise_to(_: Any, address: Any, value: Any) -> Any:
    """Make the counter at least this value. True for the one thread that found it lower."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.icmp_signed(
            "<", builder.atomic_rmw("max", *arguments, "acq_rel"), arguments[1]
        )

    return types.boolean(address, types.int64), generate


@instruction
def give_way(_: Any) -> Any:
    """Let another thread have the core: on a busy machine, it may be the one that is awaited."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if os.name == "posix":
            kind = ir.FunctionType(ir.IntType(32), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.none(), generate
