"""Random numbers for kernels. The state is a one-word array, so that each task carries its own (SplitMix64)."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.evolve.jit import inlined


def new_rng(generator: np.random.Generator) -> Array:
    return generator.integers(0, 2**64, size=1, dtype=np.uint64)


@inlined
def random_bits(rng: Array) -> np.uint64:
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(rng: Array, bound: int) -> int:
    """Uniform in [0, bound), for a bound under 2**31."""
    return (np.int64(random_bits(rng) >> np.uint64(32)) * bound) >> 32  # type: ignore[return-value]


@inlined
def uniform(rng: Array) -> float:
    """Uniform in (0, 1)."""
    return (np.int64(random_bits(rng) >> np.uint64(12)) + 0.5) * 2.0**-52  # type: ignore[return-value]
