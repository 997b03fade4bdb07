// Calls from Python. These few names of its stable ABI (3.11 and later) are declared here, so no headers are needed.

struct Object { Int references; Object *type; };
struct Buffer { void *data; Object *owner; Int size, rest[7]; };
struct Method { const char *name; Object *(*call)(Object *, Object *const *, Int); int flags; const char *doc; };
struct Getter { const char *name; Object *(*get)(Object *, void *); void *unused[3]; };
constexpr int FAST_CALL = 0x80, GET_SLOT = 54, SET_SLOT = 55, NEW_SLOT = 65, GETTERS_SLOT = 73, IS_LIST = 1 << 25, IS_TUPLE = 1 << 26;

IMPORT Object _Py_NoneStruct, _Py_TrueStruct, _Py_FalseStruct, PyTuple_Type;
IMPORT Object *PyBytes_FromStringAndSize(const void *, Int), *PyFloat_FromDouble(double), *PyLong_FromLongLong(Int);
IMPORT Object *PyCFunction_NewEx(const Method *, Object *, Object *), *PyModule_Create2(void *, int);
IMPORT Object *PyErr_Format(Object *, const char *, ...), *PyErr_NoMemory(), *PyErr_Occurred();
IMPORT Object *PyImport_ImportModule(const char *);
IMPORT Object *PyObject_CallFunction(Object *, const char *, ...);
IMPORT Object *PyObject_GetAttrString(Object *, const char *);
IMPORT Object *PyList_AsTuple(Object *), *PyTuple_GetItem(Object *, Int), *PyTuple_New(Int), *PyTuple_Pack(Int, ...);
IMPORT Object *PyType_FromSpec(void *), *PyType_GenericAlloc(Object *, Int);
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

Object *lookup(const char *module, const char *name) {
  Owned found{PyImport_ImportModule(module)};
  return found.object ? PyObject_GetAttrString(found.object, name) : nullptr;
}

// From Python. Each returns false if the object is not plainly of its type.
bool take(Object *object, Float &x) { return (x = PyFloat_AsDouble(object)) != -1 || !PyErr_Occurred(); }
bool take(Object *object, Int &x) { return (x = PyLong_AsLongLong(object)) != -1 || !PyErr_Occurred(); }
bool take(Object *object, bool &x) { return (x = object == &_Py_TrueStruct) || object == &_Py_FalseStruct; }
bool take(Object *object, Flag &flag) {
  bool x, taken = take(object, x);
  return flag = {x}, taken;
}

// The caller holds the table or the record, and so its memory, until the kernel returns.
// Reading the slot by its descriptor takes a third of the time of a look-up by name.
bool take_memory(Object *object, Buffer &buffer) {
  static Object *slot, *(*read_slot)(Object *, Object *, Object *);
  if (!slot && !(slot = lookup("voxelcollide.kernels.runtime.memory", "MEMORY_SLOT"))) return false;
  if (!read_slot) read_slot = (decltype(read_slot))PyType_GetSlot(slot->type, GET_SLOT);
  Owned memory{read_slot(slot, object, nullptr)};
  return memory.object && PyObject_GetBuffer(memory.object, &buffer, 0) == 0 && (PyBuffer_Release(&buffer), true);
}
template <class T> bool take(Object *object, Table<T> &table) {
  Buffer buffer;
  return take_memory(object, buffer) && (table = {(T *)buffer.data, buffer.size / Int(sizeof(T))}, true);
}
template <class T> bool take(Object *object, Ref<T> &record) {
  Buffer buffer;
  return take_memory(object, buffer) && buffer.size >= Int(sizeof(T)) && (record = {(T *)buffer.data}, true);
}
template <class T> bool take(Object *object, T &value) requires(T::size > 0) {
  auto flags = PyType_GetFlags(object->type);
  if (flags & IS_LIST) {
    Owned copy{PyList_AsTuple(object)};
    return copy.object && take(copy.object, value);
  }
  Int index = 0;
  auto take_all = [&](auto &...fields) { return (take(PyTuple_GetItem(object, index++), fields) && ...); };
  return flags & IS_TUPLE && PyTuple_Size(object) == T::size && value.apply(take_all);
}

// To Python. Each returns null, with an exception set, if memory runs out.
Object *give(Object *object) { return Py_IncRef(object), object; }
Object *give(Float x) { return PyFloat_FromDouble(x); }
Object *give(Int x) { return PyLong_FromLongLong(x); }
Object *give(bool x) { return give(x ? &_Py_TrueStruct : &_Py_FalseStruct); }
Object *give(Bytes bytes) { return PyBytes_FromStringAndSize(bytes.data, bytes.size); }
template <class T> Object *give(T value) requires(T::size > 0);

// A lazy result is one object that holds the struct, and converts each field as it is read.
template <class T> struct Boxed { Object head; T value; };
template <class T, auto field> Object *read(Object *self, void *) { return give(get(((Boxed<T> *)self)->value.*field)); }
template <class T, const Getter *getters> struct Lazy { T value; };
template <class T, const Getter *getters> Object *give(Lazy<T, getters> lazy) {
  static struct { Int number; const void *value; } slots[] = {{GETTERS_SLOT, getters}, {}};
  static struct { const char *name; int size, item_size, flags; void *slots; } spec = {"kernels.Lazy", sizeof(Boxed<T>), 0, 0, slots};
  static Object *type;
  Object *object = type || (type = PyType_FromSpec(&spec)) ? PyType_GenericAlloc(type, 0) : nullptr;
  if (object) ((Boxed<T> *)object)->value = lazy.value;
  return object;
}
template <class To, class T> INLINE To as(T value) requires(Same<decltype(To::value), T>) { return {value}; }

template <class T> Object *give(T value) requires(T::size > 0) {
  static Object *type;
  if (T::module && !type && !(type = lookup(T::module, T::name))) return nullptr;
  bool is_direct = T::module && Py_Version < TUPLES_CACHE_HASH;
  Owned tuple{is_direct ? PyType_GenericAlloc(type, T::size) : PyTuple_New(T::size)};
  Int index = 0;
  auto put = [&](Object *item) { return item && PyTuple_SetItem(tuple.object, index++, item) == 0; };
  if (!tuple.object || !value.apply([&](auto &...fields) { return (put(give(get(fields))) && ...); })) return nullptr;
  if (is_direct || !T::module) return give(tuple.object);
  Owned arguments{PyTuple_Pack(1, tuple.object)};
  auto tuple_new = (Object * (*)(Object *, Object *, Object *)) PyType_GetSlot(&PyTuple_Type, NEW_SLOT);
  return arguments.object ? tuple_new(type, arguments.object, nullptr) : nullptr;
}

constexpr auto always_valid = [](Call &, auto) { return true; };

struct Entry : Call {
  Object *receive, *const *arguments, *result = nullptr;
  void *thread = nullptr;
  Entry(Object *r, Object *const *a) : receive(r), arguments(a) {}

  // What is not plainly valid goes to `receive`, in Python, which converts it or raises.
  template <class T> T argument(Int index, auto is_valid) {
    T value;
    if (!take(arguments[index], value) || !is_valid(*this, value)) [[unlikely]] {
      PyErr_Clear();
      Object *received = PyObject_CallFunction(receive, "LO", index, arguments[index]);
      bool taken = received && take(received, value);
      Py_DecRef(received);
      if (!taken) Here(*this).raise(PyErr_Occurred() ? nullptr : "TypeError");
    }
    return value;
  }

  template <class... Arguments> void run(bool releases_gil, auto kernel, Arguments... values) {
    if (releases_gil) thread = PyEval_SaveThread();
    if constexpr (Same<decltype(kernel(*this, values...)), void>) {
      kernel(*this, values...), take_gil(), result = give(&_Py_NoneStruct);
    } else {
      auto value = kernel(*this, values...);
      take_gil(), result = give(value);
    }
  }

  void take_gil() { if (thread) PyEval_RestoreThread(thread), thread = nullptr; }
};

template <void (*body)(Entry &), Int expected> Object *enter(Object *receive, Object *const *arguments, Int count) {
  Entry entry(receive, arguments);
  if (count != expected) entry.error = "TypeError", entry.file = "wrong number of arguments";
  else if (!SET_JUMP(entry.jump)) [[clang::noinline]] body(entry);
  entry.take_gil();
  while (void **block = entry.heap) entry.heap = (void **)*block, free(block);
  if (!entry.error) return entry.result;
  if (entry.error == NO_MEMORY) return PyErr_NoMemory();  // which needs no memory itself
  Owned type{lookup("builtins", entry.error)};
  return type.object ? PyErr_Format(type.object, "in a kernel, at %s:%d", entry.file, entry.line) : nullptr;
}
}  // namespace
