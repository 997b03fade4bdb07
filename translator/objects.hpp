// What Python's objects mean in compiled code. A call keeps every object that it touches until it returns, so values
// are plain pointers, and an error may leave by a long jump.

struct GlobalName { const char *module, *name; };  // with no module, the name itself is meant, as a string

// What compiled code knows of one import of the package. Python never unloads an extension, so a static variable would
// hold the classes of the first import for ever. Neither this nor a function is ever freed.
struct Imports {
  Object head;
  const GlobalName *names;
  Object *find, *memory_slot, *array_type, *int64_type, *method_type;  // see `imports` in decorators.py
  GetSlot read_slot;
  Object *globals[];
};

struct Lock { Object head; Object *acquire, *release; Int depth; };

struct Entry;
struct EntryPoint { const char *name; void (*body)(Entry &); };
struct Function {
  Object head;
  Object *(*vectorcall)(Object *, Object *const *, __SIZE_TYPE__, Object *);
  const EntryPoint *point;
  Imports *imports;
  Object *weak_references, *attributes, *receive, *refuse, *passes_for;  // see `compiled` in decorators.py
  Int positional, count;
  bool is_getter;
  Object *names[16], *defaults[16];
};

struct NativeType { const char *name; int size; const TypeSlot *slots; };
struct Translation { const EntryPoint *entry_points; const NativeType *types; const GlobalName *names; Int name_count; };

struct Entry : Call {
  Function &function;
  Imports &imports;
  Object *arguments[16], *result = nullptr;
  void *thread = nullptr;
  Object *first_kept[32], **kept = first_kept;
  Int kept_count = 0, kept_capacity = 32;
  Lock *locks[8];
  Int lock_count = 0, taken_count = 0;
  Entry(Function &f) : function(f), imports(*f.imports) {}
};

namespace {
INLINE Entry &entry_of(Call &call) { return static_cast<Entry &>(call); }
// Counting references in place is what the headers of 3.11 do, so every later Python allows it.
INLINE Object *shared(Object *object) { return object->references++, object; }
INLINE void drop(Object *object) { object->references > 1 ? void(object->references--) : Py_DecRef(object); }
INLINE bool is_a(Object *object, Object *type) { return object->type == type || PyType_IsSubtype(object->type, type); }
[[noreturn]] void raised(Call &call) { fail(call, nullptr, __FILE__, __LINE__); }  // Python has the error

[[gnu::noinline, gnu::cold]] void keep_more(Entry &entry) {
  void *larger = allocate(entry, 2 * entry.kept_count * sizeof(Object *));
  entry.kept = (Object **)__builtin_memcpy(larger, entry.kept, entry.kept_count * sizeof(Object *));
  entry.kept_capacity *= 2;
}

// Take over a new reference.
INLINE Object *keep(Here here, Object *object) {
  Entry &entry = entry_of(here.call);
  here.check(!entry.thread, "RuntimeError");
  if (!object) raised(entry);
  entry.kept[entry.kept_count++] = object;
  if (entry.kept_count == entry.kept_capacity) keep_more(entry);
  return object;
}

// Locks. While compiled code holds the GIL no other thread runs, so a lock that is free need not be taken. It is taken
// late, before anything that could run Python code, which includes the making of what the garbage collector tracks.
bool acquire(Lock *lock) {
  Object *result = PyObject_CallNoArgs(lock->acquire);
  return result && (Py_DecRef(result), ++lock->depth);
}
void release(Lock *lock) {
  Object *type, *error, *trace;
  PyErr_Fetch(&type, &error, &trace);
  lock->depth--, Py_DecRef(PyObject_CallNoArgs(lock->release));
  PyErr_Restore(type, error, trace);
}
[[gnu::noinline]] void acquire_all(Entry &entry) {
  for (; entry.taken_count < entry.lock_count; entry.taken_count++)
    if (!acquire(entry.locks[entry.taken_count])) raised(entry);
}
INLINE void take_locks(Call &call) { if (entry_of(call).taken_count < entry_of(call).lock_count) acquire_all(entry_of(call)); }
INLINE void drop_lock(Entry &entry) {
  if (entry.lock_count-- == entry.taken_count) release(entry.locks[--entry.taken_count]);
}
INLINE void take_gil(Entry &entry) { if (entry.thread) PyEval_RestoreThread(entry.thread), entry.thread = nullptr; }

[[gnu::noinline, gnu::cold]] Object *find_global(Call &call, const char *module, const char *name) {
  if (module) take_locks(call);
  Object *find = entry_of(call).imports.find;
  Object *found = module ? PyObject_CallFunction(find, "ss", module, name) : PyUnicode_InternFromString(name);
  if (!found) raised(call);
  return found;
}
INLINE Object *global(Call &call, Int number) {
  Imports &imports = entry_of(call).imports;
  Object *&found = imports.globals[number];
  return found ? found : found = find_global(call, imports.names[number].module, imports.names[number].name);
}

[[noreturn, gnu::noinline, gnu::cold]] void refuse(Call &call, const char *error, const char *format, Object *culprit) {
  PyErr_Format(keep(call, find_global(call, "builtins", error)), format, culprit), raised(call);
}

// An object. T is the struct of its class, whose fields are attributes, or else Object.
template <class T> struct Py {
  Object *object;
  INLINE T *operator->() const { return (T *)object; }
};
using Any = Py<Object>;
INLINE Any none() { return {&_Py_NoneStruct}; }
template <class Result> struct Returning;                         // the class of what is called
struct Owner { Object *object; };
template <class T> struct Shared : Owner, Ref<T> {};             // a record that Python owns
template <class Value> struct Held { Value value; };             // a field that owns an object
template <Int name, class Value> struct Attribute {};            // one that is looked up. It has its owner's address
template <class T> concept IsObject = requires(T value) { value.object; };
template <class T> concept IsNative = requires { T::is_native; };
template <class T> concept IsTuple = T::size > 0;

// From Python. Each returns false if the object is not plainly of its type, and runs no Python code.
INLINE bool succeeded(bool is_sure) { return is_sure || !PyErr_Occurred() || (PyErr_Clear(), false); }
INLINE bool take(Call &, Object *object, Float &x) {
  bool is_plain = object->type == &PyFloat_Type || object->type == &PyLong_Type || is_a(object, &PyFloat_Type);
  return is_plain && succeeded((x = PyFloat_AsDouble(object)) != -1);
}
INLINE bool take(Call &call, Object *object, Int &x) {
  if (object->type == &PyLong_Type) return succeeded((x = PyLong_AsSsize_t(object)) != -1);
  return object->type == entry_of(call).imports.int64_type && succeeded((x = PyLong_AsLongLong(object)) != -1);
}
INLINE bool take(Call &call, Object *object, bool &x) {
  Int number;
  if ((x = object == &_Py_TrueStruct) || object == &_Py_FalseStruct) return true;
  return take(call, object, number) && (x = number) == number;
}
INLINE bool take(Call &call, Object *object, Flag &flag) {
  bool x, taken = take(call, object, x);
  return flag = {x}, taken;
}
template <class T> INLINE bool take(Call &call, Object *object, Py<T> &value) {
  value = {object};
  if constexpr (IsNative<T>) return is_a(object, global(call, T::number));
  return true;
}

// The object must outlive the call, and so its memory does.
bool take(Call &, Object *object, Bytes &bytes) {
  Buffer buffer;
  if (object->type == &PyByteArray_Type) return bytes = {PyByteArray_AsString(object), PyByteArray_Size(object)}, true;
  if (object->type == &PyBytes_Type) return bytes = {PyBytes_AsString(object), PyBytes_Size(object)}, true;
  if (PyObject_GetBuffer(object, &buffer, SIMPLE_BUFFER) < 0) return PyErr_Clear(), false;
  return bytes = {buffer.data, buffer.size}, PyBuffer_Release(&buffer), true;
}
// Reading the slot by its descriptor takes a third of the time of a look-up by name.
bool take_memory(Call &call, Object *object, Bytes &bytes) {
  Imports &imports = entry_of(call).imports;
  Object *memory = imports.read_slot(imports.memory_slot, object, nullptr);
  return memory ? drop(memory), take(call, memory, bytes) : (PyErr_Clear(), false);
}
template <class T> INLINE Table<T> rows_in(Bytes bytes) { return {(T *)bytes.data, bytes.size / Int(sizeof(T))}; }
template <class T> bool take(Call &call, Object *object, Table<T> &table) {
  Bytes bytes;
  return take_memory(call, object, bytes) && (table = rows_in<T>(bytes), true);
}
template <class T> bool take(Call &call, Object *object, Ref<T> &record) {
  Bytes bytes;
  return take_memory(call, object, bytes) && bytes.size >= Int(sizeof(T)) && (record = {(T *)bytes.data}, true);
}
template <class T> bool take(Call &call, Object *object, Shared<T> &record) {
  return record.object = object, take(call, object, (Ref<T> &)record);
}

template <class T> concept WholeVector = T::size == 3 && Same<decltype(T::x_), Int> && Same<decltype(T::y_), Int> && Same<decltype(T::z_), Int>;
template <class T> concept Triple = Vector<T> || WholeVector<T>;
// A contiguous numpy array of T, with `extra` dimensions more than a T has. Its flags are single bytes.
template <class T> bool take_array(Call &call, Object *object, int extra, Table<T> &table) {
  Buffer array;
  if (object->type != entry_of(call).imports.array_type) return false;
  if (PyObject_GetBuffer(object, &array, ARRAY_BUFFER) < 0) return PyErr_Clear(), false;
  char code = *array.format;
  bool fits = Same<T, Int> || WholeVector<T> ? (code == 'l' || code == 'q') && array.item_size == 8 : code == (Same<T, Flag> ? '?' : 'd');
  fits &= array.dimensions == extra + Triple<T> && (!Triple<T> || array.shape[extra] == 3);
  table = {(T *)array.data, fits && extra ? array.shape[0] : 1};
  PyBuffer_Release(&array);
  if constexpr (Same<T, Flag>) {
    char *bytes = (char *)table.rows;
    if (fits) table.rows = (T *)allocate(call, table.count * sizeof(T));
    for (Int index = 0; fits && index < table.count; index++) table.rows[index] = {bytes[index] != 0};
  }
  return fits;
}
struct Items {
  Object *object;
  bool is_list = object->type == &PyList_Type;
  Int count = is_list ? PyObject_Size(object) : object->type == &PyTuple_Type || PyType_GetFlags(object->type) & IS_TUPLE ? PyTuple_Size(object) : -1;
  INLINE Object *at(Int index) const { return is_list ? PyList_GetItem(object, index) : PyTuple_GetItem(object, index); }
};
template <IsTuple T> bool take(Call &call, Object *object, T &value) {
  Items items{object};
  Int index = 0;
  if (items.count == T::size) return value.apply([&](auto &...fields) { return (take(call, items.at(index++), fields) && ...); });
  if constexpr (Table<T> row; Triple<T>) return take_array(call, object, 0, row) && (value = *row.rows, true);
  return false;
}

// Many values from a user: an array, a list, or one for all `count`. With a negative count, any number will do.
template <class T> bool take_rows(Call &call, Object *object, Int count, Table<T> &table) {
  Items items{object};
  T one;
  bool is_one = count >= 0 && take(call, object, one);
  if (!is_one && items.count < 0) return take_array(call, object, 1, table) && (count < 0 || table.count == count);
  if (count < 0) count = items.count;
  if (!is_one && items.count != count) return false;
  table = {(T *)allocate(call, count * sizeof(T)), count};
  for (Int index = 0; index < count; index++)
    if (is_one) table.rows[index] = one;
    else if (!take(call, items.at(index), table.rows[index])) return false;
  return true;
}

// To Python. `new_object` gives a new reference, or null, and `give` one that the call keeps.
INLINE Object *new_object(Here, Float x) { return PyFloat_FromDouble(x); }
INLINE Object *new_object(Here, Int x) { return PyLong_FromLongLong(x); }
INLINE Object *new_object(Here, Bytes bytes) { return PyBytes_FromStringAndSize(bytes.data, bytes.size); }
INLINE Object *give(Here, bool x) { return x ? &_Py_TrueStruct : &_Py_FalseStruct; }
INLINE Object *give(Here, IsObject auto value) { return value.object; }
template <class T> INLINE Object *give(Here here, T x) requires(Same<T, Float> || Same<T, Int> || Same<T, Bytes>) { return keep(here, new_object(here, x)); }
template <IsTuple T> Object *give(Here here, T value) {
  Object *type = T::number < 0 ? nullptr : global(here.call, T::number);
  bool is_direct = type && Py_Version < TUPLES_CACHE_HASH;
  take_locks(here.call);
  Object *tuple = keep(here, is_direct ? PyType_GenericAlloc(type, T::size) : PyTuple_New(T::size));
  Int index = 0;
  auto put = [&](auto field) {
    Object *item;
    if constexpr (Same<decltype(field), Float> || Same<decltype(field), Int>) item = new_object(here, field);
    else item = shared(give(here, field));
    item ? void(PyTuple_SetItem(tuple, index++, item)) : raised(here.call);
  };
  value.apply([&](auto &...fields) { (put(get(fields)), ...); });
  if (is_direct || !type) return tuple;
  return keep(here, NewSlot(PyType_GetSlot(&PyTuple_Type, NEW_SLOT))(type, keep(here, PyTuple_Pack(1, tuple)), nullptr));
}

// Any value becomes an object where one is wanted, and an object becomes a value if it plainly is one.
template <class To> To taken(Here here, Object *object) {
  To value;
  if constexpr (requires { value.operator->()->is_native; }) if (object == none().object) return {object};
  if (!take(here.call, object, value)) refuse(here.call, "TypeError", "voxelcollide cannot use %.80R in place of its own value", object);
  return value;
}
template <class To, class T> INLINE To as(Here here, Py<T> value) requires(!Same<To, Py<T>> && !__is_base_of(Record, To)) {
  return taken<To>(here, value.object);
}
template <IsObject To, class T> INLINE To as(Here here, T value) requires(Number<T> || IsTuple<T> || Same<T, Bytes>) {
  return taken<To>(here, give(here, value));
}
template <Same<Any> To, class T> INLINE To as(Here, Shared<T> record) { return {record.object}; }
template <class To, class T> INLINE To as(Here, Shared<T> record) requires(Same<To, Ref<T>>) { return record; }

template <class Value> INLINE Value load(Here here, Held<Value> &field) {
  if (!field.value.object) refuse(here.call, "AttributeError", "the object is not initialized: call super().__init__ first", nullptr);
  return keep(here, shared(field.value.object)), field.value;
}
template <class Value> INLINE void store(Here here, Held<Value> &field, auto value) {
  Value held = as<Value>(here, value);
  Object *old = field.value.object;
  field.value = held, shared(held.object);
  if (old) keep(here, old);  // freeing it now could run Python code
}
template <class T> INLINE void store(Here here, T &place, Any record) requires(__is_base_of(Record, T)) {
  place = *as<Ref<T>>(here, record).address;
}
template <Int name, class Value> INLINE Value load(Here here, Attribute<name, Value> &attribute) {
  if constexpr (requires(Value value) { []<class Result>(Py<Returning<Result>>) {}(value); }) take_locks(here.call);
  return taken<Value>(here, keep(here, PyObject_GetAttr((Object *)&attribute, global(here.call, name))));
}

template <class Result> INLINE Result invoke(Here here, Py<Returning<Result>> callee, auto... values) {
  take_locks(here.call);
  Object *result = keep(here, PyObject_CallFunctionObjArgs(callee.object, give(here, values)..., nullptr));
  if constexpr (!Same<Result, void>) return taken<Result>(here, result);
}

// A check of an argument is called only for what is not plainly valid.
template <class T> INLINE T checked(Here here, auto is_valid, Py<Returning<T>> check, IsObject auto given, Any name, auto... limits) {
  T value;
  if (take(here.call, given.object, value) && is_valid(here.call, value, limits...)) [[likely]] return value;
  return invoke(here, check, given, name, limits...);
}
template <class T> Table<T> checked(Here here, auto is_valid, Py<Returning<Table<T>>> check, IsObject auto given, Any name, Int count, auto... limits) {
  Table<T> table;
  bool is_plain = take_rows(here.call, given.object, count, table);
  for (Int index = 0; is_plain && index < table.count; index++) is_plain = is_valid(here.call, get(table.rows[index]), limits...);
  return is_plain ? table : invoke(here, check, given, name, count, limits...);
}
constexpr auto always_valid = [](Call &, auto...) { return true; };

INLINE bool is_(Here, IsObject auto a, IsObject auto b) { return a.object == b.object; }
INLINE bool is_not(Here, IsObject auto a, IsObject auto b) { return a.object != b.object; }
INLINE bool isinstance_(Here, IsObject auto value, Any type) { return is_a(value.object, type.object); }
template <class T> INLINE Bytes bytes_(Here, Ref<T> record) { return {record.address, sizeof(T)}; }
template <class T> INLINE Float float_(Here here, Py<T> value) { return taken<Float>(here, value.object); }
INLINE Int len_(Here, Bytes bytes) { return bytes.size; }
template <class T> INLINE Int len_(Here here, Py<T> value) {
  Int size = PyObject_Size(value.object);
  if (size < 0) raised(here.call);
  return size;
}
[[noreturn]] void raise(Here here, IsObject auto error) { PyErr_SetObject(error.object->type, error.object), raised(here.call); }
[[noreturn]] void leave(Here here, Any result) { entry_of(here.call).result = result.object, raised(here.call); }

template <class T> INLINE Py<T> fill_(Here here, Py<T> self, auto... values) {
  if constexpr (sizeof...(values)) self->apply([&](auto &...fields) { (store(here, fields, values), ...); });
  return self;
}
template <class T> INLINE Py<T> made(Here here, auto... values) {
  Object *type = global(here.call, T::number);
  return take_locks(here.call), fill_(here, Py<T>{keep(here, PyType_GenericAlloc(type, 0))}, values...);
}

// What the garbage collector needs of a type that has objects at these offsets.
template <Int... offsets> struct Owning {
  static Object *&at(Object *self, Int offset) { return *(Object **)((char *)self + offset); }
  static int visit(Object *self, Visit f, void *context) {
    int result = f(self->type, context);
    return ((result = result || !at(self, offsets) ? result : f(at(self, offsets), context)), ...), result;
  }
  static int clear(Object *self) {
    [[maybe_unused]] Object *old;
    return ((old = at(self, offsets), at(self, offsets) = nullptr, old ? drop(old) : void()), ...), 0;
  }
  static void free(Object *self) {
    Object *type = self->type;
    PyObject_GC_UnTrack(self), clear(self), PyObject_GC_Del(self), drop(type);
  }
  static inline const TypeSlot slots[] = {{VISIT_SLOT, (void *)visit}, {CLEAR_SLOT, (void *)clear}, {FREE_SLOT, (void *)free}, {}};
};

// `with` a lock, or with the GIL `released`.
struct Holding { Entry &entry; INLINE ~Holding() { drop_lock(entry); } };
INLINE Holding enter(Here here, Py<Lock> lock) {
  Entry &entry = entry_of(here.call);
  entry.locks[here.index(entry.lock_count++, 8)] = (Lock *)lock.object;
  if (lock->depth) take_locks(entry);
  return {entry};
}
struct Release { bool is_wanted; };
struct Released { Entry &entry; INLINE ~Released() { take_gil(entry); } };
INLINE Release released_(Here, Same<bool> auto is_wanted) { return {is_wanted}; }
INLINE Released enter(Here here, Release release) {
  if (release.is_wanted) take_locks(here.call), entry_of(here.call).thread = PyEval_SaveThread();
  return {entry_of(here.call)};
}

// The body of an entry point. What is not plainly valid goes to `receive`, in Python, which converts it or raises.
template <class T> INLINE T argument(Entry &entry, Int index, auto is_valid) {
  T value;
  if (take(entry, entry.arguments[index], value) && is_valid(entry, value)) [[likely]] return value;
  Object *received = invoke(entry, Py<Returning<Any>>{entry.function.receive}, index, Any{entry.arguments[index]}).object;
  return taken<T>(entry, received);
}
INLINE void run(Entry &entry, bool releases_gil, auto kernel, auto... values) {
  auto work = [&] {
    auto guard = enter(entry, Release{releases_gil});
    return kernel(entry, values...);
  };
  if constexpr (Same<decltype(work()), void>) work(), entry.result = none().object;
  else entry.result = give(entry, work());
}
}  // namespace
