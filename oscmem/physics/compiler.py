"""numba's compiler, without the work that it repeats.

numba optimises each function and generates its machine code, and does both again for every caller that the
function is linked into. Here a subroutine is only lowered to LLVM IR, and each kernel is optimised once with
all of its subroutines. This module and `kernel_cache` extend numba's internal classes, so `pyproject.toml`
allows one minor version of numba.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core import codegen, compiler, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from oscmem.physics.kernel_cache import KernelCache
from oscmem.runtime.garbage_collection import pause_garbage_collection

_COMMON_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SUBROUTINE_OPTIONS = _COMMON_OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
_ALLOCATION_PASSES = (untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites)
"""They inline comprehensions and fuse array expressions."""


class _NonallocatingLibrary(codegen.JITCodeLibrary):
    """Optimised in one run. numba's earlier runs serve to remove reference counts, and there are none."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                # LLVM can then inline it or change its signature. It needs a new name, because
                # the JIT linker would resolve another kernel's weak symbol of the same name to it.
                function.linkage, function.name = "internal", f"{function.name}.{self.name}"
        pass_manager, pass_builder = self._codegen._module_pass_manager(opt=2)
        pass_manager.run(self._final_module, pass_builder)


class _SubroutineLibrary(_NonallocatingLibrary):
    """Unoptimised IR for linking into kernels. It has no machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _MemoisingTypingContext:
    """Resolves each call once. Type inference otherwise tries every template at every iteration."""

    def __init__(self) -> None:
        self._signatures: dict[tuple[Any, ...], Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.typing_context, name)

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        key = (function, *args, *dict(kws).items())
        if key not in self._signatures:
            self._signatures[key] = cpu_target.typing_context.resolve_function_type(function, args, kws)
        return self._signatures[key]


@cache
def _get_typing_context(encoded_flags: str) -> _MemoisingTypingContext:
    """Return the context for one set of flags, because resolving a call compiles the callee with them."""
    return _MemoisingTypingContext()


class _KernelCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        state, flags = self.state, self.state.flags
        state.typingctx = _get_typing_context(flags.get_mangle_string())
        (pipeline,) = super().define_pipelines()
        if not flags.nrt:
            pipeline.passes = [entry for entry in pipeline.passes if entry[0] not in _ALLOCATION_PASSES]
            pipeline.finalize()
            library_class = _SubroutineLibrary if flags.no_compile else _NonallocatingLibrary
            state.library = library_class(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
        return [pipeline]


class Kernel(CPUDispatcher):
    """A function that is compiled for each combination of argument types, or loaded from `KernelCache`."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions=_COMMON_OPTIONS | options, pipeline_class=_KernelCompiler)
        self._cache = KernelCache(function, options)

    def compile(self, sig: Any) -> Any:
        argument_types = tuple(map(types.unliteral, sig))
        with global_compiler_lock:
            if argument_types in self.overloads:
                return super().compile(argument_types)
            with pause_garbage_collection(), self._cache.lock_if_missing(argument_types):
                return super().compile(argument_types)


def register_subroutine(function: Callable[..., Any]) -> None:
    """Let kernels call `function` with positional arguments. It inherits the caller's `fastmath`."""
    results: dict[tuple[Any, ...], Any] = {}

    def compile_subroutine(argument_types: tuple[Any, ...]) -> Any:
        flags = cpu_target.options.parse_as_flags(compiler.Flags(), _SUBROUTINE_OPTIONS)
        flags.no_compile = True
        key = (flags.get_mangle_string(), *argument_types)
        if key not in results:
            contexts = cpu_target.typing_context, cpu_target.target_context
            result = compiler.compile_extra(
                *contexts, function, argument_types, None, flags, {}, pipeline_class=_KernelCompiler
            )
            # The dropped fields hold megabytes of intermediate code.
            results[key] = result._replace(type_annotation=None, call_helper=None, metadata=None)
        return results[key]

    class Template(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, args: tuple[Any, ...], kws: Any) -> Any:
            return None if kws else compile_subroutine(tuple(map(types.unliteral, args))).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def lower_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = compile_subroutine(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)

    infer_global(function, types.Function(Template))
