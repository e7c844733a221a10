"""Machine integers for kernels: casts, and the processor's own bit counts."""

from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic

signed: Any = np.int64  # as an argument, it keeps Numba from compiling a callee again for a narrower type
unsigned: Any = np.uint64  # as an index, it spares the check for negative indexes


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
