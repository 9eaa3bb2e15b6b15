"""A tree's random numbers.

For classes they are those of NumPy's `RandomState` and of scikit-learn's splitter. A regression
tree cannot match scikit-learn's anyway, so it has a quicker generator.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from runner.engines.jit import Pointer, compiled, inlined, pointer

STATE, LAG = 624, 397  # of the Mersenne Twister
LARGEST_SEED = 2**31 - 1
Word, Long = np.uint32, np.uint64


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
def below(state: int, bound: int) -> tuple[int, Any]:
    """The splitter's next state, by a 32-bit xorshift, and an integer below the bound."""
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    state ^= (state << 5) & 0xFFFFFFFF
    return state, np.int64(Word(state & LARGEST_SEED) % Word(bound))


@inlined
def quick_below(state: int, bound: int) -> tuple[Any, Any]:
    """The same by SplitMix64."""
    moved = Long(state) + Long(0x9E3779B97F4A7C15)
    mixed = (moved ^ (moved >> Long(30))) * Long(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> Long(27))) * Long(0x94D049BB133111EB)
    return np.int64(moved), np.int64(((mixed >> Long(32)) * Long(bound)) >> Long(32))


@compiled
def quick_sample(state: int, n_draws: int, cumulative: ndarray, weight: ndarray) -> int:
    """As `draw_sample`, but it returns its generator's next state."""
    counts, n_rows = pointer(weight, 0), len(weight) - 1
    for row in range(n_rows):
        counts[row] = n_draws == 0
    for _ in range(n_draws):
        state, row = quick_below(state, 2**32 if len(cumulative) else n_rows)
        if len(cumulative):
            row = _first_above(pointer(cumulative, 0), n_rows, row / 2**32)
        counts[row] += 1
    return state
