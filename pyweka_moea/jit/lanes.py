"""512 bits as one value, which the processor holds in its vector registers. They offer `&`, `|`, `^` and `~`.

The compiler vectorises only an innermost loop, and could not find this for a carry that runs through a short one.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORDS = 8
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = Lanes()


@register_model(Lanes)
class _Vector(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _VECTOR)


def _offer(operation: Any, instruction: str, *operands: Lanes) -> None:
    @type_callable(operation)
    def typer(context: Any) -> Any:
        return lambda one, other=None: _LANES if one == _LANES else None

    @lower_builtin(operation, *operands)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


_offer(operator.and_, "and_", _LANES, _LANES)
_offer(operator.or_, "or_", _LANES, _LANES)
_offer(operator.xor, "xor", _LANES, _LANES)
_offer(operator.invert, "not_", _LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(words, _VECTOR.as_pointer()), [index])


def _load(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, index), generate


def _store(typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, index, lanes), generate


def _plain_load(array: Any, index: int) -> Any:
    return np.asarray(array).reshape(-1, WORDS)[index].copy()


def _plain_store(array: Any, index: int, lanes: Any) -> None:
    np.asarray(array).reshape(-1, WORDS)[index] = lanes


# The array holds 64-bit words with no strides, and the index counts `WORDS` of them at a time.
load: Any = _plain_load if config.DISABLE_JIT else intrinsic(_load)
store: Any = _plain_store if config.DISABLE_JIT else intrinsic(_store)


def aligned_zeros(*shape: int) -> Any:
    """Words for lanes. Those that straddled two cache lines would take twice as long to read."""
    size = int(np.prod(shape))
    words = np.zeros(size + WORDS, np.int64)
    start = -words.ctypes.data // 8 % WORDS
    return words[start : start + size].reshape(shape)
