"""A node's rows in the order of one feature, from ranks that were worked out once for all trees."""

from typing import Any

import numpy as np
from numba import types

from runner.engines.jit import Pointer, inlined, instruction

FEW_ROWS = 8
Bits = np.uint64
ONE = Bits(1)


@inlined
def sort_few(rows: Pointer, size: int, rank: Pointer, few: Pointer, ordered: Pointer) -> None:
    """A row's place is the number of smaller ranks: a count of fixed length, with no branch."""
    for i in range(FEW_ROWS):
        few[i] = 0xFFFFFFFF
    for i in range(size):
        few[i] = rank[rows[i]]
    for i in range(size):
        place = np.uint32(0)
        for j in range(FEW_ROWS):
            place = np.uint32(place + (few[j] < few[i]))
        ordered[place] = rows[i]


@inlined
def sort_many(
    rows: Pointer,
    size: int,
    rank: Pointer,
    words: Pointer,
    n_words: int,
    pages: Pointer,
    before: Pointer,
    ordered: Pointer,
) -> None:
    """Mark each rank as a bit of `words`; a row's place is the number of bits before its own."""
    for i in range(size):
        _mark(words, rank[rows[i]])
    crowded, count = 4 * size > n_words, 0
    if crowded:
        for word in range(n_words):
            before[word] = count
            count += _count_bits(words[word])
    else:  # `pages` marks the words in use, so that a small node skips the others
        for i in range(size):
            _mark(pages, rank[rows[i]] >> 6)
        for page in range(n_words // 64 + 1):
            marked, pages[page] = pages[page], 0
            while marked:
                used = 64 * page + _count_bits(~marked & (marked - ONE))
                marked &= marked - ONE
                before[used] = count
                count += _count_bits(words[used])
    for i in range(size):
        bit = rank[rows[i]]
        lower = words[bit >> 6] & ((ONE << Bits(bit & 63)) - ONE)
        ordered[before[bit >> 6] + _count_bits(lower)] = rows[i]
    for i in range(n_words if crowded else 0):
        words[i] = 0
    for i in range(0 if crowded else size):
        words[rank[rows[i]] >> 6] = 0


@inlined
def _mark(words: Pointer, bit: int) -> None:
    words[bit >> 6] |= ONE << Bits(bit & 63)


@instruction
def _count_bits(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(word), generate
