"""What the translator declares by hand, against the headers of this Python and of the C library."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytest.importorskip("translator.functions", reason="only a checkout has the translator")
from translator.build import FOLDER, ZIG

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's C headers")]

# Each of our structs, with Python's name for it and for each field that is used.
STRUCTS = {
    "Object": ("PyObject", {"references": "ob_refcnt", "type": "ob_type"}),
    "Buffer": (
        "Py_buffer",
        {
            "data": "buf",
            "size": "len",
            "item_size": "itemsize",
            "dimensions": "ndim",
            "format": "format",
            "shape": "shape",
        },
    ),
    "Method": ("PyMethodDef", {"name": "ml_name", "flags": "ml_flags", "doc": "ml_doc"}),
    "Member": ("PyMemberDef", {name: name for name in ("name", "type", "offset", "flags")}),
    "TypeSlot": ("PyType_Slot", {"number": "slot", "value": "pfunc"}),
    "TypeSpec": (
        "PyType_Spec",
        {"name": "name", "size": "basicsize", "item_size": "itemsize", "flags": "flags", "slots": "slots"},
    ),
    "ModuleDefinition": (
        "PyModuleDef",
        {"name": "m_name", "doc": "m_doc", "state_size": "m_size", "functions": "m_methods"},
    ),
}
CONSTANTS = {
    "STABLE_ABI": "PYTHON_ABI_VERSION",
    "SIMPLE_BUFFER": "PyBUF_SIMPLE",
    "FAST_CALL": "METH_FASTCALL",
    "ARRAY_BUFFER": "(PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)",
    "OBJECT_MEMBER": "T_OBJECT_EX",
    "SIZE_MEMBER": "T_PYSSIZET",
    "READ_ONLY": "READONLY",
    "CALL_SLOT": "Py_tp_call",
    "CLEAR_SLOT": "Py_tp_clear",
    "FREE_SLOT": "Py_tp_dealloc",
    "GET_SLOT": "Py_tp_descr_get",
    "METHODS_SLOT": "Py_tp_methods",
    "NEW_SLOT": "Py_tp_new",
    "REPR_SLOT": "Py_tp_repr",
    "VISIT_SLOT": "Py_tp_traverse",
    "MEMBERS_SLOT": "Py_tp_members",
    "IS_FIXED": "Py_TPFLAGS_IMMUTABLETYPE",
    "IS_BASE": "Py_TPFLAGS_BASETYPE",
    "HAS_VECTORCALL": "their_vectorcall",
    "HAS_GC": "Py_TPFLAGS_HAVE_GC",
    "IS_METHOD": "Py_TPFLAGS_METHOD_DESCRIPTOR",
    "IS_TUPLE": "Py_TPFLAGS_TUPLE_SUBCLASS",
}
OTHER_CLAIMS = {
    "GetSlot": "Alike<GetSlot, descrgetfunc>",
    "Visit": "Alike<Visit, visitproc>",
    "NewSlot": "Alike<NewSlot, newfunc>",
    "Method.call": "offsetof(Method, call) == offsetof(PyMethodDef, ml_meth)"
    " && Alike<decltype(Method::call), PyObject *(*)(PyObject *, PyObject *const *, Py_ssize_t)>",
    "Call.jump": "sizeof(Call::jump) >= sizeof(jmp_buf)",
}
# `Plain<T>` is a type as the calling convention sees it: without const, and with one name for each kind of number.
PLAIN = """
template <class T> struct Simplify { using type = T; };
template <class T> using Plain = typename Simplify<__remove_cv(T)>::type;
template <class T> struct Simplify<T *> { using type = Plain<T> *; };
template <class R, class... A> struct Simplify<R(A...)> { using type = Plain<R>(Plain<A>...); };
template <class R, class... A> struct Simplify<R(A...) noexcept> : Simplify<R(A...)> {};
template <class R, class... A> struct Simplify<R(A..., ...)> { using type = Plain<R>(Plain<A>..., ...); };
template <class... A> struct Simplify<__attribute__((noreturn)) void(A...) noexcept> : Simplify<void(A...)> {};
template <class A, class B> concept Alike = __is_same(Plain<A>, Plain<B>);
#define TAKE_FOR(theirs, ours) template <> struct Simplify<theirs> { using type = ours; };
TAKE_FOR(long, long long) TAKE_FOR(char, void) TAKE_FOR(PyTypeObject, Object) TAKE_FOR(PyLongObject, Object)
TAKE_FOR(PyThreadState, void) TAKE_FOR(__remove_extent(jmp_buf), void)
"""


def imported_names(text):
    lines = "".join(re.findall(r"^IMPORT .*", re.sub(r"(?s)#ifdef _WIN32.*?#else", "", text), re.MULTILINE))
    return re.findall(r"\w+(?=\()|\b_?Py\w+", lines.replace("LONG_JUMP", "_longjmp"))


def claims(names):
    found = {name: f"Alike<decltype(our_{name}), decltype({name})>" for name in names}
    for ours, (theirs, fields) in STRUCTS.items():
        found[ours] = f"sizeof({ours}) == sizeof({theirs}) && alignof({ours}) == alignof({theirs})"
        for own, other in fields.items():
            found[f"{ours}.{own}"] = (
                f"offsetof({ours}, {own}) == offsetof({theirs}, {other})"
                f" && Alike<decltype({ours}::{own}), decltype({theirs}::{other})>"
            )
    return found | {ours: f"{ours} == {theirs}" for ours, theirs in CONSTANTS.items()} | OTHER_CLAIMS


def declarations():
    return "".join((FOLDER / name).read_text(encoding="utf-8") for name in ("prelude.hpp", "python.hpp"))


def mismatches(text, folder):
    """Our declarations are renamed, so that one file can hold them and those of the stable ABI of 3.11."""
    headers = sysconfig.get_path("include")
    assert Path(headers, "Python.h").exists(), "this test needs Python's headers (on Debian: libpython3-dev)"
    names = imported_names(text)
    lines = [*(f"#define {name} our_{name}" for name in names), text, *(f"#undef {name}" for name in names)]
    lines += [
        "#define Py_LIMITED_API 0x030B0000",
        *(f"#include <{name}.h>" for name in ("Python", "structmember", "setjmp", "stddef", "stdlib")),
    ]
    # The stable ABI names this flag only from 3.12 on, with the value that it has in 3.11.
    flag = re.search(r"define Py_TPFLAGS_HAVE_VECTORCALL (.*)", Path(headers, "object.h").read_text())[1]
    lines += [
        f"constexpr auto their_vectorcall = {flag};",
        PLAIN,
        *(f"TAKE_FOR({theirs}, {ours})" for ours, (theirs, _) in STRUCTS.items()),
    ]
    lines += [f'static_assert({claim}, "<<{name}>>");' for name, claim in claims(names).items()]
    (folder / "abi.cpp").write_text("\n".join(lines), encoding="utf-8")
    multiarch = f"/usr/include/{sysconfig.get_config_var('MULTIARCH')}"
    own = Path(pytest.importorskip("ziglang").__file__).with_name("lib") / "include"
    includes = [f"-I{each}" for each in (FOLDER, headers, own, multiarch, "/usr/include")]
    flags = ["-std=c++20", "-fsyntax-only", "-nostdinc", "-ferror-limit=0", "-DCHECKED=0"]
    result = subprocess.run([*ZIG, "clang", *flags, *includes, "abi.cpp"], cwd=folder, capture_output=True, text=True)
    errors = [line for line in result.stderr.splitlines() if "error: " in line]
    assert bool(errors) == bool(result.returncode), result.stderr
    return {found[1] if (found := re.search("<<([\\w.]+)>>$", error)) else error for error in errors}


def test_the_declarations_agree_with_the_headers(tmp_path):
    assert mismatches(declarations(), tmp_path) == set()


def test_every_struct_and_constant_is_compared():
    declared = (FOLDER / "python.hpp").read_text(encoding="utf-8").partition("IMPORT")[0]
    assert set(re.findall(r"^struct (\w+)", declared, re.MULTILINE)) == STRUCTS.keys()
    assert set(re.findall(r"(\w+) = ", declared)) == CONSTANTS.keys() | {"GetSlot", "Visit", "NewSlot"}


def test_a_wrong_declaration_is_found(tmp_path):
    text = declarations()
    slips = {
        "Buffer": ("rest[3]", "rest[2]"),
        "TypeSpec.size": ("int size, item_size;", "unsigned size; int item_size;"),
        "ModuleDefinition.name": ("*name, *doc; Int", "*doc, *name; Int"),
        "MEMBERS_SLOT": ("MEMBERS_SLOT = 72", "MEMBERS_SLOT = 73"),
        "PyTuple_New": ("PyTuple_New(Int)", "PyTuple_New(int)"),
        "PyFloat_AsDouble": ("IMPORT double", "IMPORT float"),
        "Call.jump": ("jump[64]", "jump[4]"),
    }
    for right, wrong in slips.values():
        text = text.replace(right, wrong)
    assert mismatches(text, tmp_path) == {*slips, "ModuleDefinition.doc"}
