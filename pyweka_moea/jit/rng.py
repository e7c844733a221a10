"""Random numbers for kernels. The state is a one-word array, so that each task carries its own (SplitMix64)."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed, unsigned
from pyweka_moea.jit.decorators import inlined


def new_rng(generator: np.random.Generator) -> Array:
    return generator.integers(0, 2**64, size=1, dtype=np.uint64)


@inlined
def random_bits(rng: Array) -> np.uint64:
    rng[0] += unsigned(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return bits ^ (bits >> unsigned(31))


@inlined
def below(rng: Array, bound: int) -> int:
    """Uniform in [0, bound), for a bound under 2**31."""
    return (signed(random_bits(rng) >> unsigned(32)) * bound) >> 32


@inlined
def uniform(rng: Array) -> float:
    """Uniform in (0, 1)."""
    return (signed(random_bits(rng) >> unsigned(12)) + 0.5) * 2.0**-52
