"""Machine integers for kernels: casts, and the processor's own bit counts."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

signed: Any = np.int64  # as an argument, it keeps Numba from compiling a callee again for a constant or a narrower type
unsigned: Any = np.uint64  # as an index, it spares the check for negative indexes


def _popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(word), generate


popcount: Any = intrinsic(_popcount)
lowest_bit: Any = intrinsic(_lowest_bit)
