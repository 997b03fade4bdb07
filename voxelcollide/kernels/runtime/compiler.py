"""Drives numba: turns a kernel and the helpers that it reaches into one piece of machine code."""

from __future__ import annotations

import inspect
import logging
import pickle
import sys
from collections.abc import Callable
from functools import cache as once
from typing import Any, get_type_hints

import llvmlite
import numba
import numpy as np
from llvmlite.binding import Linkage
from numba.core import codegen, compiler, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import lower_builtin

from voxelcollide.kernels.runtime import cache, native

Function = Callable[..., Any]

ENABLED = not numba.config.DISABLE_JIT

_declared: set[Function] = set()
_kept_alive: list[Any] = []


def machine_code(function: Function, helpers: dict[Function, bool]) -> Function:
    """A builtin that runs `function`, from the cache if it is there."""
    with global_compiler_lock:
        context = cpu_target.target_context
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        platform = repr((versions, context.codegen().magic_tuple(), numba.config.BOUNDSCHECK, numba.config.OPT))
        name = f"{function.__module__}.{function.__name__}"
        if stored := cache.read(platform, name):
            result = compiler.CompileResult._rebuild(context, *pickle.loads(stored))
        else:
            logging.getLogger("voxelcollide").info("Compiling %s. This happens once; the result is cached.", name)
            for helper in helpers.keys() - _declared:
                _declare(helper, always_inline=helpers[helper])
            result = _compile(function, _KernelLibrary, release_gil=True)
            cache.write(platform, name, numba.core.serialize.dumps(result._reduce()))
        _kept_alive.append(result)
        entry_point: Function = result.entry_point
        return entry_point


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a helper as unoptimised IR, without the code that it calls.

    numba would link, optimise and generate machine code for each function, then do it all again inside every caller.
    Doing it once, in the kernel, compiles the mover several times sooner.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.callees: list[Any] = []

    def add_linking_library(self, library: Any) -> None:
        library._ensure_finalized()
        self.callees.append(library)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a kernel with private copies of its helpers, which frees LLVM to inline and specialise them."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.enable_object_caching()

    def finalize(self) -> None:
        self._linking_libraries: list[Any] = _callers_first(self._linking_libraries)
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _callers_first(libraries: list[Any]) -> list[Any]:
    """These and all that they call, in an order for the linker, which drops what nothing has called so far."""
    finished: dict[Any, None] = {}

    def visit(library: Any) -> None:
        if library not in finished:
            for callee in getattr(library, "callees", ()):
                visit(callee)
            finished[library] = None

    for library in libraries:
        visit(library)
    return list(reversed(finished))


@once
def _signature(function: Function) -> Any:
    hints = get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function)
    arguments = [native.type_of(hints[name]) for name in parameters.parameters]
    return templates.signature(native.type_of(hints["return"]), *arguments).replace(pysig=parameters)


def _compile(function: Function, library: type, **options: bool) -> Any:
    flags = compiler.Flags()
    flags.nrt, flags.error_model, flags.no_cfunc_wrapper, flags.no_rewrites = False, "numpy", True, True
    for name, value in options.items():
        setattr(flags, name, value)
    typing_context, context, signature = cpu_target.typing_context, cpu_target.target_context, _signature(function)
    code = library(context.codegen(), function.__name__)
    return compiler.compile_extra(
        typing_context, context, function, signature.args, signature.return_type, flags, {}, library=code
    )


def _declare(function: Function, always_inline: bool) -> None:
    """Teach numba to call a helper. It is compiled when the first call to it is."""
    _declared.add(function)

    @templates.infer_global(function)
    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return _signature(function)

    @once
    def compiled() -> Any:
        return _compile(function, _HelperLibrary, no_compile=True, no_cpython_wrapper=True, forceinline=always_inline)

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.add_linking_libs([compiled().library])
        return context.call_internal(builder, compiled().fndesc, signature, arguments)

    lower_builtin(function, types.VarArg(types.Any))(call)
