"""A tree's random numbers, as NumPy's `RandomState` and scikit-learn's splitter give them."""

import numpy as np
from numpy import ndarray

from runner.engines.jit import Pointer, compiled, inlined, pointer

STATE, LAG = 624, 397  # of the Mersenne Twister
LARGEST_SEED = 2**31 - 1
Word = np.uint32


@compiled
def draw_sample(
    seed: int, n_draws: int, cumulative: ndarray, twister: ndarray, weight: ndarray
) -> int:
    """Count in `weight` how often each row is drawn, and return the splitter's seed.

    Rows are equally likely unless they have `cumulative` probabilities. `weight` has a spare entry.
    """
    state, words, counts = pointer(twister, 0), pointer(twister, STATE), pointer(weight, 0)
    n_rows, word = len(weight) - 1, Word(seed)
    for i in range(STATE):
        state[i] = word
        word = Word(1812433253 * Word(word ^ (word >> Word(30))) + i + 1)
    _twist(state, words)
    first = 0
    while words[first] & LARGEST_SEED == LARGEST_SEED:
        first += 1
    splitter_seed = words[first] & LARGEST_SEED

    for row in range(n_rows):
        counts[row] = n_draws == 0
    mask, n_drawn = 0, 0
    while mask < n_rows - 1:
        mask = 2 * mask + 1
    while True:
        if len(cumulative):
            for i in range(min(STATE // 2, n_draws - n_drawn)):
                uniform = ((words[2 * i] >> 5) * 2.0**26 + (words[2 * i + 1] >> 6)) / 2.0**53
                counts[_first_above(pointer(cumulative, 0), n_rows, uniform)] += 1
                n_drawn += 1
        else:
            for i in range(STATE):
                if n_drawn == n_draws:
                    break
                row = min(words[i] & mask, n_rows)  # a number beyond the rows is drawn again
                counts[row] += 1
                n_drawn += row < n_rows
        if n_drawn == n_draws:
            return max(splitter_seed, 1)
        _twist(state, words)


@compiled
def _twist(state: Pointer, words: Pointer) -> None:
    """The next 624 words. Three loops, since the compiler vectorises none that wraps round."""
    for i in range(STATE - LAG):
        state[i] = _mixed(state[i], state[i + 1], state[i + LAG])
    for i in range(STATE - LAG, STATE - 1):
        state[i] = _mixed(state[i], state[i + 1], state[i + LAG - STATE])
    state[STATE - 1] = _mixed(state[STATE - 1], state[0], state[LAG - 1])
    for i in range(STATE):
        word = state[i] ^ (state[i] >> 11)
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        words[i] = word ^ (word >> 18)


@inlined
def _mixed(own: int, following: int, distant: int) -> int:
    joined = (own & 0x80000000) | (following & 0x7FFFFFFF)
    return distant ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)


@inlined
def _first_above(rising: Pointer, length: int, value: float) -> int:
    low = 0
    while length > 1:
        half = length // 2
        low += half * (rising[low + half - 1] <= value)
        length -= half
    return low


@inlined
def next_state(state: int) -> int:
    """The splitter's generator, a 32-bit xorshift."""
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ ((state << 5) & 0xFFFFFFFF)
