// The extension module. On x86-64 it holds the kernels twice, and chooses by what the processor can run.
#include "prelude.hpp"
#include "python.hpp"
#include "objects.hpp"

extern "C" const Translation kernels_baseline, kernels_avx2;

static const Translation *kernels() {
#ifdef WITH_AVX2
  unsigned a, b, c, d;
  auto cpuid = [&](unsigned leaf) { asm("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(0)); };
  constexpr unsigned OS_XSAVE_AND_AVX = 3 << 27, OS_SAVES_YMM = 6, BMI_AND_AVX2 = 1 << 3 | 1 << 5 | 1 << 8;
  if ((cpuid(0), a < 7) || (cpuid(1), ~c & OS_XSAVE_AND_AVX)) return &kernels_baseline;
  asm("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  if (!(~a & OS_SAVES_YMM) && !(cpuid(7), ~b & BMI_AND_AVX2)) return &kernels_avx2;
#endif
  return &kernels_baseline;
}

static const Translation *chosen;

static Object *error(Imports &imports, const char *type, const char *format, auto... details) {
  Object *found = PyObject_CallFunction(imports.find, "ss", "builtins", type);
  if (found) PyErr_Format(found, format, details...), Py_DecRef(found);
  return nullptr;
}

static Object *new_type(const char *name, int size, unsigned flags, const TypeSlot *slots, Object *base = nullptr) {
  TypeSpec spec = {name, size, 0, flags, slots};
  return PyType_FromSpecWithBases(&spec, base);
}

template <class T> static const T *named(const T *rows, Imports &imports, Object *name) {
  const char *wanted = PyUnicode_AsUTF8AndSize(name, nullptr);
  for (; wanted && rows->name; rows++)
    for (Int index = 0; rows->name[index] == wanted[index]; index++)
      if (!wanted[index]) return rows;
  return (T *)error(imports, "ImportError", "%S has not been compiled", name);
}

// Functions. They bind as Python's own do, and the interpreter calls them as methods without binding them.

static bool arrange(Entry &entry, Object *const *values, Int count, Object *keywords) {
  Function &function = entry.function;
  if (count > function.positional) return false;
  for (Int index = 0; index < function.count; index++) entry.arguments[index] = index < count ? values[index] : function.defaults[index];
  for (Int number = keywords ? PyTuple_Size(keywords) : 0; number--;) {
    Object *keyword = PyTuple_GetItem(keywords, number);
    Int index = count;
    while (index < function.count && function.names[index] != keyword) index++;
    if (index == function.count)  // it may not be interned
      for (index = count; index < function.count && PyUnicode_Compare(function.names[index], keyword);) index++;
    if (index == function.count) return false;
    entry.arguments[index] = values[count + number];
  }
  for (Int index = count; index < function.count; index++)
    if (!entry.arguments[index]) return false;
  return true;
}

static Object *call(Object *self, Object *const *values, __SIZE_TYPE__ count_and_flag, Object *keywords) {
  Entry entry(*(Function *)self);
  Int count = count_and_flag << 1 >> 1;
  if (!arrange(entry, values, count, keywords))
    return PyObject_CallFunction(entry.function.refuse, "LO", count, keywords ? keywords : none().object);
  if (!SET_JUMP(entry.jump)) entry.function.point->body(entry);
  take_gil(entry);
  while (entry.lock_count) drop_lock(entry);
  if (entry.result) shared(entry.result);
  while (entry.kept_count) drop(entry.kept[--entry.kept_count]);
  while (Block *block = entry.heap) entry.heap = block->older, free(block);
  if (!entry.error) return entry.result;
  if (entry.error[0] == NO_MEMORY[0]) return PyErr_NoMemory();  // which needs no memory itself
  return error(entry.imports, entry.error, "in a kernel, at %s:%d", entry.file, entry.line);
}

// For callers that pass a tuple and a dict. 3.11 keeps its own function for this out of the stable ABI.
static Object *call_with_tuple(Object *self, Object *positional, Object *named) {
  Object *values[16];
  Int count = PyTuple_Size(positional), more = named ? PyObject_Size(named) : 0, place = 0;
  if (count + more > 16) return error(*((Function *)self)->imports, "TypeError", "too many arguments");
  Object *keywords = PyTuple_New(more), *keyword;
  if (!keywords) return nullptr;
  for (Int index = 0; index < count; index++) values[index] = PyTuple_GetItem(positional, index);
  for (Int index = 0; index < more && PyDict_Next(named, &place, &keyword, values + count + index); index++)
    PyTuple_SetItem(keywords, index, shared(keyword));
  Object *result = call(self, values, count, keywords);
  return Py_DecRef(keywords), result;
}

static Object *get(Object *self, Object *owner, Object *) {
  if (!owner || owner == none().object) return shared(self);
  if (((Function *)self)->is_getter) return call(self, &owner, 1, nullptr);
  return PyObject_CallFunctionObjArgs(((Function *)self)->imports->method_type, self, owner, nullptr);
}

static Object *describe(Object *self) { return PyUnicode_FromFormat("<compiled %s>", ((Function *)self)->point->name); }

// function(imports, name, attributes, receive, refuse, is_getter, positional, names, defaults, passes_for). Among the
// defaults, the names stand for none. `passes_for` is its `__class__`, or None.
static Object *new_function(Object *, Object *const *given, Int) {
  static const Member members[] = {
      {"__vectorcalloffset__", SIZE_MEMBER, __builtin_offsetof(Function, vectorcall), READ_ONLY},
      {"__dictoffset__", SIZE_MEMBER, __builtin_offsetof(Function, attributes), READ_ONLY},
      {"__weaklistoffset__", SIZE_MEMBER, __builtin_offsetof(Function, weak_references), READ_ONLY},
      {"__class__", OBJECT_MEMBER, __builtin_offsetof(Function, passes_for), READ_ONLY},
      {"__dict__", OBJECT_MEMBER, __builtin_offsetof(Function, attributes), READ_ONLY},
      {},
  };
  static Object *types[2];
  TypeSlot slots[] = {{CALL_SLOT, (void *)call_with_tuple}, {REPR_SLOT, (void *)describe}, {GET_SLOT, (void *)GetSlot(get)}, {MEMBERS_SLOT, members}, {}};
  bool is_getter = given[5] == &_Py_TrueStruct;
  Object *&type = types[is_getter];
  if (!type) type = new_type("voxelcollide.compiled", sizeof(Function), IS_FIXED | (HAS_VECTORCALL | IS_METHOD) * !is_getter, slots + is_getter);
  const EntryPoint *found = type ? named(chosen->entry_points, *(Imports *)given[0], given[1]) : nullptr;
  Function *made = found ? (Function *)PyType_GenericAlloc(type, 0) : nullptr;
  if (!made) return nullptr;
  *made = {made->head, call, found, (Imports *)shared(given[0]), nullptr, shared(given[2]), shared(given[3]), shared(given[4]),
           shared(given[9] == none().object ? type : given[9]), PyLong_AsLongLong(given[6]), PyTuple_Size(given[7]), is_getter};
  for (Int index = 0; index < made->count; index++) {
    Object *value = PyTuple_GetItem(given[8], index);
    made->names[index] = shared(PyTuple_GetItem(given[7], index));
    made->defaults[index] = value == given[7] ? nullptr : shared(value);
  }
  return shared(&made->head);
}

// imports(find, memory_slot, array_type, int64_type, method_type)
static Object *new_imports(Object *, Object *const *given, Int count) {
  TypeSlot slots[] = {{}};
  Object *type = new_type("voxelcollide.imports", sizeof(Imports) + chosen->name_count * sizeof(Object *), 0, slots);
  Imports *made = type ? (Imports *)PyType_GenericAlloc(type, 0) : nullptr;
  if (!made) return nullptr;
  made->names = chosen->names;
  for (Int index = 0; index < count; index++) (&made->find)[index] = shared(given[index]);
  made->read_slot = GetSlot(PyType_GetSlot(made->memory_slot->type, GET_SLOT));
  return &made->head;
}

// native_type(imports, name, base): the type that holds the fields of a `Native` class.
static Object *native_type(Object *, Object *const *given, Int) {
  const NativeType *found = named(chosen->types, *(Imports *)given[0], given[1]);
  return found ? new_type("voxelcollide.fields", found->size, HAS_GC | IS_BASE, found->slots, given[2]) : nullptr;
}

// lock(acquire, release): those of a `threading.RLock`.
static Object *new_lock(Object *, Object *const *given, Int) {
  static const Method methods[] = {
      {"__enter__", [](Object *self, Object *const *, Int) { return acquire((Lock *)self) ? shared(none().object) : nullptr; }, FAST_CALL},
      {"__exit__", [](Object *self, Object *const *, Int) { return release((Lock *)self), shared(none().object); }, FAST_CALL},
      {},
  };
  static Object *type;
  using Owns = Owning<__builtin_offsetof(Lock, acquire), __builtin_offsetof(Lock, release)>;
  TypeSlot slots[] = {{METHODS_SLOT, methods}, Owns::slots[0], Owns::slots[1], Owns::slots[2], {}};
  if (!type) type = new_type("voxelcollide.lock", sizeof(Lock), HAS_GC | IS_FIXED, slots);
  Lock *made = type ? (Lock *)PyType_GenericAlloc(type, 0) : nullptr;
  if (made) made->acquire = shared(given[0]), made->release = shared(given[1]);
  return (Object *)made;
}

static const Method methods[] = {
    {"function", new_function, FAST_CALL},
    {"imports", new_imports, FAST_CALL},
    {"native_type", native_type, FAST_CALL},
    {"lock", new_lock, FAST_CALL},
    {"is_checked", [](Object *, Object *const *, Int) { return shared(CHECKED ? &_Py_TrueStruct : &_Py_FalseStruct); }, FAST_CALL},
    {"uses_avx2", [](Object *, Object *const *, Int) { return shared(chosen != &kernels_baseline ? &_Py_TrueStruct : &_Py_FalseStruct); }, FAST_CALL},
    {},
};

static ModuleDefinition definition = {.head = {1}, .name = "_compiled", .state_size = -1, .functions = methods};

#ifdef _WIN32
// What the C runtime's start-up code would supply. The probe touches each page of a large frame in turn, since that is
// how Windows grows a stack.
extern "C" int _fltused = 0;
extern "C" int start_library(void *, unsigned, void *) { return 1; }
asm(R"(.text; .globl ___chkstk_ms
___chkstk_ms: push %rcx; push %rax; lea 24(%rsp), %rcx
1: cmp $4096, %rax; jb 2f; sub $4096, %rcx; test %rcx, (%rcx); sub $4096, %rax; jmp 1b
2: sub %rax, %rcx; test %rcx, (%rcx); pop %rax; pop %rcx; ret)");
#define EXPORT __declspec(dllexport)
#else
#define EXPORT [[gnu::visibility("default")]]
#endif

extern "C" EXPORT Object *PyInit__compiled() {
  return chosen = kernels(), PyModule_Create2(&definition, STABLE_ABI);
}
