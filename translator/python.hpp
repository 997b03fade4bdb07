// Calls from Python. These few names of its stable ABI (3.11 and later) are declared here, so no headers are needed.
// tests/translator/test_abi.py compares each with Python's own headers.

struct Object { Int references; Object *type; };
struct Buffer { void *data; Object *owner; Int size, rest[7]; };
struct Method { const char *name; Object *(*call)(Object *, Object *const *, Int); int flags; const char *doc; };
struct Getter { const char *name; Object *(*get)(Object *, void *); void *unused[3]; };
struct TypeSlot { int number; const void *value; };
struct TypeSpec { const char *name; int size, item_size; unsigned flags; const TypeSlot *slots; };
struct ModuleDefinition { Object head; void *reserved[3]; const char *name, *doc; Int state_size; const Method *functions; void *unused[4]; };
using GetSlot = Object *(*)(Object *, Object *, Object *);
using SetSlot = int (*)(Object *, Object *, Object *);
using NewSlot = Object *(*)(Object *, Object *, Object *);
constexpr int STABLE_ABI = 3, SIMPLE_BUFFER = 0;
constexpr int FAST_CALL = 0x80, GET_SLOT = 54, SET_SLOT = 55, NEW_SLOT = 65, GETTERS_SLOT = 73, IS_LIST = 1 << 25, IS_TUPLE = 1 << 26;

IMPORT Object _Py_NoneStruct, _Py_TrueStruct, _Py_FalseStruct, PyTuple_Type;
IMPORT Object *PyBytes_FromStringAndSize(const void *, Int), *PyFloat_FromDouble(double), *PyLong_FromLongLong(Int);
IMPORT Object *PyCFunction_NewEx(const Method *, Object *, Object *), *PyModule_Create2(ModuleDefinition *, int);
IMPORT Object *PyErr_Format(Object *, const char *, ...), *PyErr_NoMemory(), *PyErr_Occurred();
IMPORT Object *PyImport_ImportModule(const char *);
IMPORT Object *PyObject_CallFunction(Object *, const char *, ...);
IMPORT Object *PyObject_GetAttrString(Object *, const char *);
IMPORT Object *PyList_AsTuple(Object *), *PyTuple_GetItem(Object *, Int), *PyTuple_New(Int), *PyTuple_Pack(Int, ...);
IMPORT Object *PyType_FromSpec(const TypeSpec *), *PyType_GenericAlloc(Object *, Int);
IMPORT void Py_DecRef(Object *), Py_IncRef(Object *), PyBuffer_Release(Buffer *), PyErr_Clear();
IMPORT void *PyEval_SaveThread(), PyEval_RestoreThread(void *), *PyType_GetSlot(Object *, int);
IMPORT int PyObject_GetBuffer(Object *, Buffer *, int), PyTuple_SetItem(Object *, Int, Object *);
IMPORT int PyUnicode_CompareWithASCIIString(Object *, const char *);
IMPORT Int PyLong_AsLongLong(Object *), PyTuple_Size(Object *);
IMPORT double PyFloat_AsDouble(Object *);
IMPORT unsigned long PyType_GetFlags(Object *), Py_Version;

// From this version on, only `tuple.__new__` can make a NamedTuple, and it takes twice as long.
constexpr unsigned long TUPLES_CACHE_HASH = 0x030E0000;

namespace {
struct Owned {
  Object *object;
  ~Owned() { Py_DecRef(object); }
};

Object *built_in(const char *name) {
  Owned module{PyImport_ImportModule("builtins")};
  return module.object ? PyObject_GetAttrString(module.object, name) : nullptr;
}

// What a kernel's built-in function knows of the import that made it. Python never unloads an extension, so a static
// variable would hold the classes of the first import for ever. A binding is never freed, since results point to it.
struct Binding {
  Object head;
  Object *receive, *find;  // see `bind`
  Object *memory_slot;
  GetSlot read_slot;
  Object *classes[256];  // of the NamedTuples, by their numbers

  [[gnu::noinline]] Object *found(const char *module, const char *name) { return PyObject_CallFunction(find, "ss", module, name); }
};

template <class T> T *new_object(const char *name, const Getter *getters = nullptr) {
  static Object *type;
  if (!type) {
    TypeSlot slots[] = {{getters ? GETTERS_SLOT : 0, getters}, {}};
    TypeSpec spec = {name, sizeof(T), 0, 0, slots};
    if (!(type = PyType_FromSpec(&spec))) return nullptr;
  }
  return (T *)PyType_GenericAlloc(type, 0);
}

// From Python. Each returns false if the object is not plainly of its type.
bool take(Binding &, Object *object, Float &x) { return (x = PyFloat_AsDouble(object)) != -1 || !PyErr_Occurred(); }
bool take(Binding &, Object *object, Int &x) { return (x = PyLong_AsLongLong(object)) != -1 || !PyErr_Occurred(); }
bool take(Binding &, Object *object, bool &x) { return (x = object == &_Py_TrueStruct) || object == &_Py_FalseStruct; }
bool take(Binding &binding, Object *object, Flag &flag) {
  bool x, taken = take(binding, object, x);
  return flag = {x}, taken;
}

// The caller holds the table or the record, and so its memory, until the kernel returns.
// Reading the slot by its descriptor takes a third of the time of a look-up by name.
bool take_memory(Binding &binding, Object *object, Buffer &buffer) {
  Owned memory{binding.read_slot(binding.memory_slot, object, nullptr)};
  return memory.object && PyObject_GetBuffer(memory.object, &buffer, SIMPLE_BUFFER) == 0 && (PyBuffer_Release(&buffer), true);
}
template <class T> bool take(Binding &binding, Object *object, Table<T> &table) {
  Buffer buffer;
  return take_memory(binding, object, buffer) && (table = {(T *)buffer.data, buffer.size / Int(sizeof(T))}, true);
}
template <class T> bool take(Binding &binding, Object *object, Ref<T> &record) {
  Buffer buffer;
  return take_memory(binding, object, buffer) && buffer.size >= Int(sizeof(T)) && (record = {(T *)buffer.data}, true);
}
template <class T> bool take(Binding &binding, Object *object, T &value) requires(T::size > 0) {
  auto flags = PyType_GetFlags(object->type);
  if (flags & IS_LIST) {
    Owned copy{PyList_AsTuple(object)};
    return copy.object && take(binding, copy.object, value);
  }
  Int index = 0;
  auto take_all = [&](auto &...fields) { return (take(binding, PyTuple_GetItem(object, index++), fields) && ...); };
  return flags & IS_TUPLE && PyTuple_Size(object) == T::size && value.apply(take_all);
}

// To Python. Each returns null, with an exception set, if memory runs out.
Object *give(Object *object) { return Py_IncRef(object), object; }
Object *give(bool x) { return give(x ? &_Py_TrueStruct : &_Py_FalseStruct); }
INLINE Object *give(Binding &, bool x) { return give(x); }
INLINE Object *give(Binding &, Float x) { return PyFloat_FromDouble(x); }
INLINE Object *give(Binding &, Int x) { return PyLong_FromLongLong(x); }
INLINE Object *give(Binding &, Bytes bytes) { return PyBytes_FromStringAndSize(bytes.data, bytes.size); }
template <class T> Object *give(Binding &binding, T value) requires(T::size > 0) {
  static_assert(T::number < sizeof binding.classes / sizeof(Object *));
  Object *&type = binding.classes[T::number];
  if (T::module && !type && !(type = binding.found(T::module, T::name))) return nullptr;
  bool is_direct = T::module && Py_Version < TUPLES_CACHE_HASH;
  Owned tuple{is_direct ? PyType_GenericAlloc(type, T::size) : PyTuple_New(T::size)};
  Int index = 0;
  auto put = [&](Object *item) { return item && PyTuple_SetItem(tuple.object, index++, item) == 0; };
  if (!tuple.object || !value.apply([&](auto &...fields) { return (put(give(binding, get(fields))) && ...); })) return nullptr;
  if (is_direct || !T::module) return give(tuple.object);
  Owned arguments{PyTuple_Pack(1, tuple.object)};
  return arguments.object ? NewSlot(PyType_GetSlot(&PyTuple_Type, NEW_SLOT))(type, arguments.object, nullptr) : nullptr;
}

// A lazy result is one object that holds the struct, and converts each field as it is read.
template <class T> struct Boxed { Object head; Binding *binding; T value; };
template <class T, auto field> Object *read(Object *self, void *) {
  return give(*((Boxed<T> *)self)->binding, get(((Boxed<T> *)self)->value.*field));
}
template <class T, const Getter *getters> struct Lazy { T value; };
template <class T, const Getter *getters> Object *give(Binding &binding, Lazy<T, getters> lazy) {
  auto *boxed = new_object<Boxed<T>>("kernels.Lazy", getters);
  if (boxed) boxed->binding = &binding, boxed->value = lazy.value;
  return (Object *)boxed;
}
template <class To, class T> INLINE To as(Here, T value) requires(Same<decltype(To::value), T>) { return {value}; }

constexpr auto always_valid = [](Call &, auto) { return true; };

struct Entry : Call {
  Binding &binding;
  Object *const *arguments, *result = nullptr;
  void *thread = nullptr;
  Entry(Binding &b, Object *const *a) : binding(b), arguments(a) {}

  // What is not plainly valid goes to `receive`, in Python, which converts it or raises.
  template <class T> T argument(Int index, auto is_valid) {
    T value;
    if (!take(binding, arguments[index], value) || !is_valid(*this, value)) [[unlikely]] {
      PyErr_Clear();
      Object *received = PyObject_CallFunction(binding.receive, "LO", index, arguments[index]);
      bool taken = received && take(binding, received, value);
      Py_DecRef(received);
      if (!taken) fail(*this, PyErr_Occurred() ? nullptr : "TypeError", __FILE__, __LINE__);
    }
    return value;
  }

  template <class... Arguments> void run(bool releases_gil, auto kernel, Arguments... values) {
    if (releases_gil) thread = PyEval_SaveThread();
    if constexpr (Same<decltype(kernel(*this, values...)), void>) {
      kernel(*this, values...), take_gil(), result = give(&_Py_NoneStruct);
    } else {
      auto value = kernel(*this, values...);
      take_gil(), result = give(binding, value);
    }
  }

  void take_gil() { if (thread) PyEval_RestoreThread(thread), thread = nullptr; }
};

template <void (*body)(Entry &), Int expected> Object *enter(Object *binding, Object *const *arguments, Int count) {
  Entry entry(*(Binding *)binding, arguments);
  if (count != expected) entry.error = "TypeError", entry.file = "wrong number of arguments";
  else if (!SET_JUMP(entry.jump)) [[clang::noinline]] body(entry);
  entry.take_gil();
  while (Block *block = entry.heap) entry.heap = block->older, free(block);
  if (!entry.error) return entry.result;
  if (entry.error == NO_MEMORY) return PyErr_NoMemory();  // which needs no memory itself
  Owned type{built_in(entry.error)};
  return type.object ? PyErr_Format(type.object, "in a kernel, at %s:%d", entry.file, entry.line) : nullptr;
}
}  // namespace
