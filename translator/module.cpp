// The extension module. On x86-64 it holds the kernels twice, and chooses by what the processor can run.
#include "prelude.hpp"
#include "python.hpp"

extern "C" const Method kernels_baseline[], kernels_avx2[];

static const Method *kernels() {
#ifdef WITH_AVX2
  unsigned a, b, c, d;
  auto cpuid = [&](unsigned leaf) { asm("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(0)); };
  constexpr unsigned OS_XSAVE_AND_AVX = 3 << 27, OS_SAVES_YMM = 6, BMI_AND_AVX2 = 1 << 3 | 1 << 5 | 1 << 8;
  if ((cpuid(0), a < 7) || (cpuid(1), ~c & OS_XSAVE_AND_AVX)) return kernels_baseline;
  asm("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  if (!(~a & OS_SAVES_YMM) && !(cpuid(7), ~b & BMI_AND_AVX2)) return kernels_avx2;
#endif
  return kernels_baseline;
}

static const Method *chosen;

// bind(name, receive, find): the kernel of that name, as a built-in function. `receive(index, value)` converts an
// argument, and `find(module, name)` gives an object of the same import.
static Object *bind(Object *, Object *const *arguments, Int) {
  const Method *kernel = chosen;
  while (kernel->name && PyUnicode_CompareWithASCIIString(arguments[0], kernel->name) != 0) kernel++;
  if (!kernel->name) {
    Owned type{built_in("ImportError")};
    return type.object ? PyErr_Format(type.object, "the kernel %U has not been compiled", arguments[0]) : nullptr;
  }
  Binding *binding = new_object<Binding>("kernels.Binding");
  if (!binding) return nullptr;
  binding->receive = give(arguments[1]), binding->find = give(arguments[2]);
  if (!(binding->memory_slot = binding->found("voxelcollide.kernels.runtime.memory", "MEMORY_SLOT"))) return nullptr;
  binding->read_slot = GetSlot(PyType_GetSlot(binding->memory_slot->type, GET_SLOT));
  return PyCFunction_NewEx(kernel, &binding->head, nullptr);
}

// Its `recipe` is a tuple of a class and the descriptors of some slots.
static Object *construct(Object *recipe, Object *const *values, Int count) {
  Object *object = PyType_GenericAlloc(PyTuple_GetItem(recipe, 0), 0);
  for (Int index = 0; object && index < count; index++) {
    Object *slot = PyTuple_GetItem(recipe, index + 1);
    auto fill = slot ? SetSlot(PyType_GetSlot(slot->type, SET_SLOT)) : nullptr;
    if (!fill || fill(slot, object, values[index]) < 0) return Py_DecRef(object), nullptr;
  }
  return object;
}
static const Method constructor = {"construct", construct, FAST_CALL};

static const Method methods[] = {
    {"constructor", [](Object *, Object *const *recipe, Int) { return PyCFunction_NewEx(&constructor, *recipe, nullptr); }, FAST_CALL},
    {"bind", bind, FAST_CALL},
    {"is_checked", [](Object *, Object *const *, Int) { return give(bool(CHECKED)); }, FAST_CALL},
    {"uses_avx2", [](Object *, Object *const *, Int) { return give(chosen != kernels_baseline); }, FAST_CALL},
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
