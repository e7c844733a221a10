"""Machine integers for kernels: casts, the processor's own bit counts, and sets of rows as bits."""

from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic

from pyweka_moea.data.dataset import Array

MOST_PLANES = 24  # bits of a whole weight; beyond them, adding up row by row is no slower

signed: Any = np.int64  # as an argument, it keeps Numba from compiling a callee again for a narrower type
unsigned: Any = np.uint64  # as an index, it spares the check for negative indexes


def pack(mask: Array) -> Array:
    """The last axis as bits, 64 to a word."""
    padded = np.zeros((*mask.shape[:-1], -(-mask.shape[-1] // 64) * 64), bool)
    padded[..., : mask.shape[-1]] = mask
    return np.packbits(padded, axis=-1, bitorder="little").view("<i8")


def weight_planes(weights: Array) -> Array:
    """`[bit, word]`: the rows whose weight has each bit. There are no planes if any weight is fractional."""
    whole = weights.max() < 2**MOST_PLANES and np.all(weights == np.round(weights))
    bits = np.arange(int(weights.max()).bit_length() if whole else 0)
    return pack((weights.astype(np.int64) >> bits[:, None]) & 1)


def _popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(word), generate


popcount: Any = intrinsic(_popcount)
lowest_bit: Any = intrinsic(_lowest_bit)  # of a word that is not zero


def _plain_unsigned(number: Any) -> Any:
    """A Python integer where one will do, since NumPy makes a float of a signed plus an unsigned one."""
    word = int(number) % 2**64
    return word if word < 2**63 else np.uint64(word)


def _plain_signed(number: Any) -> Any:
    return np.int64((int(number) + 2**63) % 2**64 - 2**63)


def _plain_popcount(word: Any) -> np.int64:
    return np.int64((int(word) % 2**64).bit_count())


def _plain_lowest_bit(word: Any) -> np.int64:
    return np.int64((int(word) & -int(word)).bit_length() - 1)


if config.DISABLE_JIT:
    signed = _plain_signed
    unsigned = _plain_unsigned
    popcount = _plain_popcount
    lowest_bit = _plain_lowest_bit
