"""Passes a named tuple between compiled functions as one pointer.

Numba passes tuples by value, at seven words or more for each array. For our tuples that is hundreds of arguments a
call, which is slow to compile and to run. This uses Numba's interface for extensions, under both compilers.
"""

from typing import Any

from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model


class Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(name=f"Reference({target.instance_class.__module__}.{target})")

    def member(self, name: str) -> Any:
        member = self.target[self.target.fields.index(name)]
        return Reference(member) if isinstance(member, types.BaseNamedTuple) else member


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.target).get_value_type().as_pointer())


@infer_getattr
class _Members(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return reference.member(name) if name in reference.target.fields else None


@lower_getattr_generic(Reference)
def _load_member(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    address = cgutils.gep_inbounds(builder, pointer, 0, reference.target.fields.index(name))
    return address if isinstance(reference.member(name), Reference) else builder.load(address)


def _by_reference(typing_context: Any, target: Any) -> Any:
    """The reference lives in the caller's frame, and must not outlast it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return Reference(target)(target), generate


by_reference: Any = (lambda target: target) if config.DISABLE_JIT else intrinsic(_by_reference)
