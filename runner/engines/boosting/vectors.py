"""Vectors of eight floats for Numba, with NumPy's operators. LLVM maps them to any processor.

Each lane rounds as the same scalar code would.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from runner.engines.jit import instruction

LANES = 8
DOUBLE, INT = ir.DoubleType(), ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, bits: int) -> None:
        self.lane = DOUBLE if bits == 64 else ir.IntType(bits)
        super().__init__(f"Vector{bits}")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(vector.lane, LANES))


FLOATS, MASK = VectorType(64), VectorType(1)


def _define(operation: Any, operand: VectorType, result: VectorType, emit: Any) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda left, right: result if left == right == operand else None

    @lower_builtin(operation, VectorType, VectorType)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)


_define(operator.add, FLOATS, FLOATS, ir.IRBuilder.fadd)
_define(operator.sub, FLOATS, FLOATS, ir.IRBuilder.fsub)
_define(operator.mul, FLOATS, FLOATS, ir.IRBuilder.fmul)
_define(operator.truediv, FLOATS, FLOATS, ir.IRBuilder.fdiv)
_define(operator.gt, FLOATS, MASK, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define(operator.ge, FLOATS, MASK, lambda builder, a, b: builder.fcmp_ordered(">=", a, b))
_define(operator.and_, MASK, MASK, ir.IRBuilder.and_)


def _as_vector(builder: Any, address: Any, lane: Any, length: int) -> Any:
    return builder.bitcast(address, ir.VectorType(lane, length).as_pointer())


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, LANES)(list(lanes)))


@instruction
def broadcast(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], number, types.float64)
        first = builder.insert_element(ir.VectorType(DOUBLE, LANES)(None), value, INT(0))
        return _pick(builder, first, [0] * LANES)

    return FLOATS(number), generate


@instruction
def load(_: Any, address: Any) -> Any:
    """Eight floats, or eight integers as floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lane = context.get_value_type(address.dtype)
        vector = builder.load(_as_vector(builder, arguments[0], lane, LANES), align=4)
        return vector if lane == DOUBLE else builder.sitofp(vector, ir.VectorType(DOUBLE, LANES))

    return FLOATS(address), generate


@instruction
def load_pairs(_: Any, address: Any) -> Any:
    """The first members of eight pairs, and the second members."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        both = builder.load(_as_vector(builder, arguments[0], DOUBLE, 2 * LANES), align=8)
        members = [_pick(builder, both, range(member, 2 * LANES, 2)) for member in (0, 1)]
        return context.make_tuple(builder, signature.return_type, members)

    return types.UniTuple(FLOATS, 2)(address), generate


@instruction
def store(_: Any, address: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[1], _as_vector(builder, arguments[0], DOUBLE, LANES), align=8)

    return types.none(address, vector), generate


@instruction
def subtract(_: Any, address: Any, other: Any) -> Any:
    """Take eight floats or integers from eight others, in place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lane = context.get_value_type(address.dtype)
        target, source = (_as_vector(builder, each, lane, LANES) for each in arguments)
        operands = builder.load(target, align=4), builder.load(source, align=4)
        builder.store((builder.fsub if lane == DOUBLE else builder.sub)(*operands), target, align=4)

    return types.none(address, other), generate


@instruction
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    return FLOATS(mask, chosen, otherwise), generate


@instruction
def any_lane(_: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.is_not_null(builder, builder.bitcast(arguments[0], ir.IntType(LANES)))

    return types.boolean(mask), generate


@instruction
def add_pair(_: Any, address: Any, first: Any, second: Any) -> Any:
    """Add two float32 to two neighbouring float64, in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pair = ir.VectorType(ir.FloatType(), 2)(None)
        for member in (0, 1):
            pair = builder.insert_element(pair, arguments[1 + member], INT(member))
        target = _as_vector(builder, arguments[0], DOUBLE, 2)
        added = builder.fpext(pair, ir.VectorType(DOUBLE, 2))
        builder.store(builder.fadd(builder.load(target, align=8), added), target, align=8)

    return types.none(address, first, second), generate


@instruction
def prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, is_data = INT(0), INT(3), INT(1)
        target = builder.bitcast(arguments[0], cgutils.voidptr_t)
        builder.call(function, [target, for_reading, keep_close, is_data])

    return types.none(address), generate
