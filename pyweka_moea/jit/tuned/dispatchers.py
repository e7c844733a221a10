"""Numba's dispatchers, changed so that a kernel is compiled once, as a whole, and loads quickly ever after."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from types import FunctionType
from typing import Any

from numba import _dynfunc, types
from numba.core import codegen, compiler, registry, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock

from pyweka_moea.jit import compiling
from pyweka_moea.jit.tuned.cache import KernelCache
from pyweka_moea.jit.tuned.fingerprint import fingerprint

_OPTIONS = compiling.OPTIONS | {"nopython": True, "no_cfunc_wrapper": True}
# These rewrite array expressions, comprehensions and nested functions. Kernels have none, and looking is slow.
_IDLE_PASSES = (typed_passes.NopythonRewrites, untyped_passes.InlineClosureLikes)


def as_kernel(function: Callable[..., Any]) -> Any:
    return Kernel(function)


def as_part(function: Callable[..., Any], **options: Any) -> Any:
    return Inner(function, **options)


class Kernel(registry.CPUDispatcher):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=dict(_OPTIONS), pipeline_class=_Compiler)
        self._cache = KernelCache(function)

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock:
            if signature in self.overloads or self._cache.holds(signature, self.targetctx):
                return super().compile(signature)
            with compiling.under_way(), self._cache.reserved(signature, self.targetctx), _collector_paused():
                return super().compile(signature)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects and keeps them. Looking for garbage among them took a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this files them as old, or the next collection would visit them all
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


class Inner(registry.CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        options |= _OPTIONS | {"no_cpython_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_PartCompiler)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._as_kernel(*arguments, **named)

    def get_call_template(self, arguments: Any, named: Any) -> Any:
        """Numba would compile the function again for each constant that is passed to it."""
        constants = types.IntegerLiteral, types.BooleanLiteral
        plain = tuple(types.unliteral(kind) if isinstance(kind, constants) else kind for kind in arguments)
        return super().get_call_template(plain, named)

    @cached_property
    def _as_kernel(self) -> Kernel:
        return Kernel(self.py_func)


class _Part(codegen.JITCodeLibrary):
    """LLVM code that is only ever linked into a caller.

    Numba would optimize it and make machine code of it, and do both again in every function above it.
    """

    def _optimize_final_module(self) -> None:
        """The kernel at the top is optimized with all its parts."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _entry_without_code(library: _Part, description: Any, environment: Any) -> Any:
    """Numba finds a callee by its entry point, so a part needs one, although nothing enters there."""
    return _dynfunc.make_function(description.lookup_module(), description.qualname, "", 0, environment, (library,))


@cache
def _size_in_bytes(kind: Any) -> int:
    """Numba would build and parse a module of LLVM code for each answer."""
    return int(registry.cpu_target.target_context.get_abi_sizeof(kind))


class _RememberedTyping:
    """Numba's typing context, but it works out the type of `a + b` or `a[i]` once for each pair of types."""

    def __getattr__(self, name: str) -> Any:
        return getattr(registry.cpu_target.typing_context, name)

    def resolve_function_type(self, function: Any, arguments: Any, named: Any) -> Any:
        if isinstance(function, types.Function) and not named:
            return _signature_of(function, tuple(arguments))
        return registry.cpu_target.typing_context.resolve_function_type(function, arguments, named)


@cache
def _signature_of(function: Any, arguments: tuple[Any, ...]) -> Any:
    return registry.cpu_target.typing_context.resolve_function_type(function, arguments, {})


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        """Closures of one factory get different symbols. Numba numbers them, but afresh in each process."""
        if function.__closure__:
            name = f"{function.__qualname__}_{fingerprint(function)[:16]}"
            function = FunctionType(
                function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
            )
            function.__qualname__ = name
        self.state.typingctx = _RememberedTyping()
        return super().compile_extra(function)


class _PartCompiler(_Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx
        self.state.library = _Part(context.codegen(), function.__qualname__)
        self.state.targetctx = context.subtarget(get_executable=_entry_without_code, get_abi_sizeof=_size_in_bytes)
        return super().compile_extra(function)
