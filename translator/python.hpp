// These few names of Python's stable ABI (3.11 and later) are declared here, so no headers are needed.
// tests/translator/test_abi.py compares each with Python's own headers.

struct Object { Int references; Object *type; };
struct Buffer { void *data; Object *owner; Int size, item_size; int is_constant, dimensions; char *format; Int *shape, rest[3]; };
struct Method { const char *name; Object *(*call)(Object *, Object *const *, Int); int flags; const char *doc; };
struct Member { const char *name; int type; Int offset; int flags; const char *doc; };
struct TypeSlot { int number; const void *value; };
struct TypeSpec { const char *name; int size, item_size; unsigned flags; const TypeSlot *slots; };
struct ModuleDefinition { Object head; void *reserved[3]; const char *name, *doc; Int state_size; const Method *functions; void *unused[4]; };
using GetSlot = Object *(*)(Object *, Object *, Object *);
using NewSlot = Object *(*)(Object *, Object *, Object *);
using Visit = int (*)(Object *, void *);
constexpr int STABLE_ABI = 3, SIMPLE_BUFFER = 0, ARRAY_BUFFER = 0x3C, FAST_CALL = 0x80, OBJECT_MEMBER = 16, SIZE_MEMBER = 19, READ_ONLY = 1;
constexpr int CALL_SLOT = 50, CLEAR_SLOT = 51, FREE_SLOT = 52, GET_SLOT = 54, METHODS_SLOT = 64, NEW_SLOT = 65, REPR_SLOT = 66, VISIT_SLOT = 71, MEMBERS_SLOT = 72;
constexpr int IS_FIXED = 1 << 8, IS_BASE = 1 << 10, HAS_VECTORCALL = 1 << 11, HAS_GC = 1 << 14, IS_METHOD = 1 << 17, IS_TUPLE = 1 << 26;

IMPORT Object _Py_NoneStruct, _Py_TrueStruct, _Py_FalseStruct;
IMPORT Object PyByteArray_Type, PyBytes_Type, PyFloat_Type, PyList_Type, PyLong_Type, PyTuple_Type;
IMPORT Object *PyBytes_FromStringAndSize(const void *, Int), *PyFloat_FromDouble(double), *PyLong_FromLongLong(Int);
IMPORT Object *PyErr_Format(Object *, const char *, ...), *PyErr_NoMemory(), *PyErr_Occurred();
IMPORT Object *PyList_GetItem(Object *, Int), *PyTuple_GetItem(Object *, Int), *PyTuple_New(Int), *PyTuple_Pack(Int, ...);
IMPORT Object *PyModule_Create2(ModuleDefinition *, int), *PyUnicode_InternFromString(const char *), *PyUnicode_FromFormat(const char *, ...);
IMPORT Object *PyObject_CallFunction(Object *, const char *, ...);
IMPORT Object *PyObject_CallFunctionObjArgs(Object *, ...), *PyObject_CallNoArgs(Object *), *PyObject_GetAttr(Object *, Object *);
IMPORT Object *PyType_FromSpecWithBases(const TypeSpec *, Object *), *PyType_GenericAlloc(Object *, Int);
IMPORT void Py_DecRef(Object *), PyBuffer_Release(Buffer *), PyObject_GC_UnTrack(void *), PyObject_GC_Del(void *);
IMPORT void PyErr_Clear(), PyErr_Fetch(Object **, Object **, Object **), PyErr_Restore(Object *, Object *, Object *), PyErr_SetObject(Object *, Object *);
IMPORT void *PyEval_SaveThread(), PyEval_RestoreThread(void *), *PyType_GetSlot(Object *, int);
IMPORT int PyObject_GetBuffer(Object *, Buffer *, int), PyTuple_SetItem(Object *, Int, Object *), PyType_IsSubtype(Object *, Object *);
IMPORT int PyUnicode_Compare(Object *, Object *), PyDict_Next(Object *, Int *, Object **, Object **);
IMPORT Int PyLong_AsLongLong(Object *), PyLong_AsSsize_t(Object *);
IMPORT Int PyTuple_Size(Object *), PyObject_Size(Object *), PyByteArray_Size(Object *), PyBytes_Size(Object *);
IMPORT char *PyByteArray_AsString(Object *), *PyBytes_AsString(Object *);
IMPORT const char *PyUnicode_AsUTF8AndSize(Object *, Int *);
IMPORT double PyFloat_AsDouble(Object *);
IMPORT unsigned long PyType_GetFlags(Object *), Py_Version;

// From this version on, only `tuple.__new__` can make a NamedTuple, and it takes twice as long.
constexpr unsigned long TUPLES_CACHE_HASH = 0x030E0000;
