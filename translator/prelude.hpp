// What the kernels' language means in C++. No standard library is used, so the compiler needs none for any platform.
// Each operation has Python's meaning or fails to compile. With CHECKED, it also raises wherever Python would, and
// wherever it cannot give Python's result.

#ifdef _WIN32
#define IMPORT extern "C" __declspec(dllimport)
#define SET_JUMP(buffer) __intrinsic_setjmp(buffer, nullptr)
#define LONG_JUMP longjmp
IMPORT [[gnu::returns_twice]] int __intrinsic_setjmp(void *, void *);
#else
#define IMPORT extern "C"
#define SET_JUMP _setjmp
#define LONG_JUMP _longjmp
IMPORT [[gnu::returns_twice]] int _setjmp(void *);
#endif
#if CHECKED  // forcing it would double the time that the checks take to compile
#define INLINE inline
#else
#define INLINE [[gnu::always_inline]] inline
#endif
// C passes a Vec3 through memory, where copying it in one piece stalls on the three writes that have just made it.
#define IN_REGISTERS [[clang::swiftcall]]
IMPORT [[noreturn]] void LONG_JUMP(void *, int);
IMPORT void *malloc(__SIZE_TYPE__);
IMPORT void free(void *);

namespace {
using Int = long long;
using Float = double;
template <class T, class U> concept Same = __is_same(T, U);
template <class T> concept Integer = Same<T, Int> || Same<T, bool>;
template <class T> concept Number = Integer<T> || Same<T, Float>;
template <class T> concept Vector = T::is_vector;
template <Int i> struct Index { constexpr operator Int() const { return i; } };  // a literal, which may index a tuple

constexpr char NO_MEMORY[] = "MemoryError", OVERFLOW[] = "OverflowError";

struct Block { Block *older; Int size; };  // its bytes follow it
struct Frame;

// One call of a kernel. It owns the memory of every list: the stack serves first, and then the heap.
struct Call {
  alignas(16) void *jump[64];
  const char *error = nullptr, *file = nullptr;
  int line = 0;
  Block *heap = nullptr;
  Int used = 0;
#if CHECKED
  Frame *locals = nullptr;
#endif
  alignas(16) char stack[24 << 10];
};

[[noreturn, gnu::noinline, gnu::cold]] void fail(Call &call, const char *error, const char *file, int line) {
  call.error = error, call.file = file, call.line = line;
  LONG_JUMP(call.jump, 1);
}

// The first argument of every function: the call, and with CHECKED the line of the kernel that has been reached.
struct Here {
  Call &call;
#if CHECKED
  const char *file;
  int line;
  INLINE Here(Call &c, const char *f = __builtin_FILE(), int l = __builtin_LINE()) : call(c), file(f), line(l) {}
  INLINE void check(bool holds, const char *error) const { if (!holds) fail(call, error, file, line); }
#else
  INLINE Here(Call &c) : call(c) {}
  INLINE void check(bool, const char *) const {}
#endif
  INLINE Int index(Int i, Int count) const { return check(0 <= i && i < count, "IndexError"), i; }
};

void *allocate(Call &call, Int size) {
  size = (size + 15) & -16;
  if (call.used + size <= Int(sizeof call.stack)) return call.stack + (call.used += size) - size;
  Block *block = (Block *)malloc(sizeof(Block) + size);
  if (!block) fail(call, NO_MEMORY, __FILE__, __LINE__);
  *block = {call.heap, size}, call.heap = block;
  return block + 1;
}

// Memory. `get` gives the value of what is stored in a field or a row, and `as` converts a value to be stored.
struct Record {};
struct Flag { Int word; };  // a stored bool; numpy writes only its first byte
struct Bytes { const void *data; Int size; };

template <class T> struct Ref {
  T *address;
  INLINE T *operator->() const { return address; }
};

template <class T> struct Table {
  T *rows;
  Int count;
  INLINE Int length() const { return count; }
  INLINE T &at(Here here, Int i) const { return rows[here.index(i, count)]; }
  INLINE void prefetch(Here, Int i) const { __builtin_prefetch((void *)(Int(rows) + i * sizeof(T))); }
  INLINE Table part(Here here, Int start, Int n) const {
    return {rows + here.index(start, count - here.index(n, count + 1) + 1), n};
  }
};
template <class T> struct Growing : Table<T> { Int capacity; };
template <class T> struct List;

#include "checks.hpp"

template <class T, Int n> struct InPlace {
  static constexpr bool is_in_place = true;
  T rows[n];
  INLINE InPlace() { if constexpr (!__is_base_of(Record, T)) mark(rows, n, UNSET); }
};

template <class T> INLINE T get(const T &value) requires(!__is_base_of(Record, T)) { return value; }
template <class T> INLINE Ref<T> get(T &record) requires(__is_base_of(Record, T)) { return {&record}; }
template <class T, Int n> INLINE Table<T> get(InPlace<T, n> &field) { return {field.rows, n}; }
template <class T> INLINE List<T> get(Growing<T> &field) { return {&field}; }
INLINE bool get(Flag flag) { return char(flag.word); }
INLINE Int get(int value) { return value; }
INLINE Int get(unsigned short value) { return value; }
INLINE Float get(float value) { return value; }

// The conversions that mypy allows: bool to int to float, and a record to one that it extends.
template <class To> INLINE To as(Here, Same<To> auto value) { return value; }
template <Same<Int> To> INLINE To as(Here, Same<bool> auto value) { return value; }
template <Same<Float> To> INLINE To as(Here here, Integer auto value) { return check_exact(here, value), value; }
template <Same<Flag> To> INLINE To as(Here, Same<bool> auto value) { return {value}; }
template <Same<float> To> INLINE To as(Here, Number auto value) { return Float(value); }
template <class To> INLINE To as(Here here, Integer auto value) requires(Same<To, int> || Same<To, unsigned short>) {
  return here.check(To(value) == value, OVERFLOW), value;
}
template <class To, class T> INLINE To as(Here, Ref<T> ref) requires(!Same<To, Ref<T>> && requires { To{ref.address}; }) {
  return {ref.address};
}
template <class From, class To> concept Converts = requires(Here here, From value, To place) { place = as<To>(here, value); };

// `set` writes a variable. `load` and `store` read and write a field or a row; only the fields of a tuple are const.
template <class T> INLINE void set(Here here, T &variable, Converts<T> auto value) { variable = as<T>(here, value); }
template <class T> INLINE auto load(Here here, const T &field) { return check_read(here, field), get(field); }
template <class T> INLINE auto load(Here here, T &place) { return check_read(here, place), get(place); }
template <class T> INLINE void store(Here here, T &place, Converts<T> auto value) {
  check_write(here, place, value), place = as<T>(here, value);
}

template <class T, class From> INLINE void store(Here, T &place, Ref<From> record) requires(__is_base_of(T, From)) {
  place = *record.address;
}

template <class T> INLINE Table<T> scratch(Here here, Int count) {
  T *rows = (T *)allocate(here.call, count * sizeof(T));
  return mark(rows, count, UNSET), Table<T>{rows, count};
}

// With CHECKED even a short list moves as it grows, so that a small test finds a row that is held across growth.
template <class T> [[gnu::noinline, gnu::cold]] void enlarge(Call &call, Growing<T> *list) {
  list->capacity = CHECKED && list->count < 32 ? list->count + 1 : 2 * list->count + 32;
  void *rows = allocate(call, list->capacity * sizeof(T));
  if (list->count) __builtin_memcpy(rows, list->rows, list->count * sizeof(T));
  mark(list->rows, list->count, STALE);
  list->rows = (T *)rows;
}

template <class T> struct List {
  Growing<T> *list;
  INLINE Int length() const { return list->count; }
  INLINE T &at(Here here, Int i) const { return list->at(here, i); }
  INLINE Table<T> part(Here here, Int start, Int n) const { return list->part(here, start, n); }
  INLINE void truncate(Here here, Int count) const {
    mark(list->rows + here.index(count, list->count + 1), list->count - count, STALE);
    list->count = count;
  }
  INLINE Ref<T> grow(Here here) const requires(__is_base_of(Record, T)) { return {&next(here)}; }
  INLINE void append(Here here, Converts<T> auto row) const { store(here, next(here), row); }
  INLINE T &next(Here here) const {
    if (list->count == list->capacity) [[unlikely]] enlarge(here.call, list);
    return mark(list->rows + list->count, 1, UNSET), list->rows[list->count++];
  }
};
template <class T> INLINE Bytes bytes_(Here, List<T> rows) { return {rows.list->rows, rows.length() * Int(sizeof(T))}; }
template <class T> INLINE Bytes bytes_(Here, Table<T> rows) { return {rows.rows, rows.count * Int(sizeof(T))}; }
INLINE Int len_(Here, auto rows) requires requires { rows.length(); } { return rows.length(); }

// Arithmetic. A structure has no operator unless it is given one here, so any other use of one fails to compile.
INLINE constexpr bool truth(Number auto x) { return x != 0; }
template <Vector V> INLINE V operator+(V a, V b) { return {a.x_ + b.x_, a.y_ + b.y_, a.z_ + b.z_}; }
template <Vector V> INLINE V operator-(V a, V b) { return {a.x_ - b.x_, a.y_ - b.y_, a.z_ - b.z_}; }
template <Vector V> INLINE V operator-(V a) { return {-a.x_, -a.y_, -a.z_}; }
template <Vector V> INLINE V operator*(V a, Number auto k) { return {a.x_ * k, a.y_ * k, a.z_ * k}; }
template <Vector V> INLINE V operator*(Number auto k, V a) { return a * k; }
#define ARITHMETIC(name, operation, overflows) \
  template <class A, class B> INLINE auto name(Here here, A a, B b) requires requires { a operation b; } { \
    if constexpr (Int result; CHECKED && Integer<A> && Integer<B>) here.check(!overflows(Int(a), Int(b), &result), OVERFLOW); \
    return get(a operation b); \
  }
ARITHMETIC(add, +, __builtin_add_overflow)
ARITHMETIC(subtract, -, __builtin_sub_overflow)
ARITHMETIC(multiply, *, __builtin_mul_overflow)
INLINE auto negate(Here here, auto a) requires requires { -a; } {
  if constexpr (Integer<decltype(a)>) return subtract(here, 0LL, a);
  else return -a;
}
#define COMPARISON(name, operation) \
  template <Number A, Number B> INLINE bool name(Here here, A a, B b) { \
    if constexpr (Integer<A> != Integer<B>) check_exact(here, a), check_exact(here, b); \
    return a operation b; \
  }
COMPARISON(less, <) COMPARISON(at_most, <=) COMPARISON(equal, ==)
COMPARISON(greater, >) COMPARISON(at_least, >=) COMPARISON(unequal, !=)
template <Number A, Number B> INLINE Float divide(Here here, A a, B b) {
  if constexpr (Integer<A> && Integer<B>) check_exact(here, a), check_exact(here, b);
  return here.check(b != 0, "ZeroDivisionError"), Float(a) / b;
}
template <Vector V> INLINE V divide(Here h, V a, Number auto k) { return {divide(h, a.x_, k), a.y_ / k, a.z_ / k}; }
INLINE Int floor_divide(Here here, Integer auto a, Integer auto b) {
  here.check(b != 0, "ZeroDivisionError"), here.check(Int(b) != -1 || Int(a) != 1LL << 63, OVERFLOW);
  return Int(a) / b - (Int(a) % b != 0 && (a < 0) != (b < 0));
}
INLINE auto modulo(Here here, Number auto a, Number auto b) {
  if constexpr (Integer<decltype(a)> && Integer<decltype(b)>) return a - floor_divide(here, a, b) * b;
  else {
    Float rest = (here.check(b != 0, "ZeroDivisionError"), __builtin_fmod(a, b));
    return rest == 0 ? __builtin_copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
  }
}
INLINE Int shift_right(Here h, Integer auto a, Integer auto n) { return h.check(n >= 0, "ValueError"), Int(a) >> (n < 63 ? n : 63); }
INLINE Int shift_left(Here here, Integer auto a, Integer auto n) {
  Int shifted = (here.check(n >= 0, "ValueError"), n < 64 ? Int(a) << n : 0);
  return here.check(shift_right(here, shifted, n) == a, OVERFLOW), shifted;
}
INLINE Int invert(Here, Integer auto a) { return ~Int(a); }
INLINE Int range_step(Here here, Int step) { return here.check(step != 0, "ValueError"), step; }
template <class A, class B> using Common = decltype(true ? A() : B());  // a bool only if both are
template <Integer A, Integer B> INLINE Common<A, B> bit_and(Here, A a, B b) { return a & b; }
template <Integer A, Integer B> INLINE Common<A, B> bit_or(Here, A a, B b) { return a | b; }
template <Integer A, Integer B> INLINE Common<A, B> bit_xor(Here, A a, B b) { return a ^ b; }
INLINE Int bit_length(Integer auto x) { return x ? 64 - __builtin_clzll(x < 0 ? -Int(x) : x) : 0; }

// The first argument wins a tie, and also a comparison with NaN.
INLINE auto min_(Here here, Number auto a, Number auto b) { return less(here, b, a) ? b : a; }
INLINE auto max_(Here here, Number auto a, Number auto b) { return greater(here, b, a) ? b : a; }
INLINE auto min_(Here h, Number auto a, Number auto b, Number auto c, Number auto... more) { return min_(h, min_(h, a, b), c, more...); }
INLINE auto max_(Here h, Number auto a, Number auto b, Number auto c, Number auto... more) { return max_(h, max_(h, a, b), c, more...); }
INLINE Int abs_(Here here, Integer auto x) { return x < 0 ? negate(here, x) : x; }
INLINE Float abs_(Here, Same<Float> auto x) { return __builtin_fabs(x); }
INLINE Float float_(Here, Number auto x) { return x; }
INLINE Float float32_(Here, Number auto x) { return float(Float(x)); }
INLINE Float sqrt_(Here here, Number auto x) { return here.check(!(x < 0), "ValueError"), __builtin_sqrt(x); }
INLINE Float sin_(Here here, Number auto x) { return here.check(!__builtin_isinf(Float(x)), "ValueError"), __builtin_sin(x); }
// Not inlined, or it would be merged with a sine into `sincos`, which not every C library has.
__attribute__((noinline)) inline Float cosine(Float x) { return __builtin_cos(x); }
INLINE Float cos_(Here here, Number auto x) { return here.check(!__builtin_isinf(Float(x)), "ValueError"), cosine(x); }
INLINE Float atan2_(Here, Same<Float> auto y, Same<Float> auto x) { return __builtin_atan2(y, x); }
INLINE Int int_(Here, Integer auto x) { return x; }
INLINE Int int_(Here here, Same<Float> auto x) { return here.check(x >= -0x1p63 && x < 0x1p63, OVERFLOW), Int(x); }
INLINE Int floor_(Here here, Number auto x) {
#if defined(__x86_64__) && !defined(__SSE4_1__)  // which has no instruction for it, and would call the C library
  return int_(here, x) - (x < Int(x));
#else
  if constexpr (Integer<decltype(x)>) return x;
  else return int_(here, __builtin_floor(x));
#endif
}
INLINE Int ceil_(Here here, Number auto x) { return negate(here, floor_(here, negate(here, x))); }

// Eight float32 values in a vector register, or in two.
struct Lanes { float __attribute__((ext_vector_type(8))) all; };
INLINE Lanes spread(Lanes a) { return a; }
INLINE Lanes spread(Float x) { Lanes a; return a.all = float(x), a; }
INLINE Lanes operator-(Same<Float> auto x, Lanes a) { return {float(x) - a.all}; }
INLINE Lanes operator*(Lanes a, Same<Float> auto x) { return {a.all * float(x)}; }
INLINE Lanes lanes_at_(Here here, Table<float> values, Int start) {
  Lanes a;
  for (Int lane = 0; CHECKED && lane < 8; lane++) check_read(here, values.at(here, start + lane));
  return __builtin_memcpy(&a, values.part(here, start, 8).rows, sizeof a), a;
}
INLINE void store_lanes_(Here here, Table<float> values, Lanes a) {
  check_write(here, values.at(here, 0), a), __builtin_memcpy(values.part(here, 0, 8).rows, &a, sizeof a);
}
INLINE Lanes lane_min_(Here, Lanes a, auto b) { return {spread(b).all < a.all ? spread(b).all : a.all}; }
INLINE Lanes lane_max_(Here, Lanes a, auto b) { return {spread(b).all > a.all ? spread(b).all : a.all}; }
INLINE Int lanes_not_above_(Here, auto a, auto b) {
  using Bits = bool __attribute__((ext_vector_type(8)));
  return __builtin_bit_cast(unsigned char, __builtin_convertvector(spread(a).all <= spread(b).all, Bits));
}
using LaneBits = int __attribute__((ext_vector_type(8)));
INLINE Lanes numbered_(Here, Lanes a) { return {decltype(a.all)((LaneBits(a.all) & ~7) | LaneBits{0, 1, 2, 3, 4, 5, 6, 7})}; }
INLINE Int number_of_first_(Here, Lanes a) { return LaneBits(a.all).x & 7; }
INLINE Lanes only_up_to_(Here, Lanes a, auto b) { return {a.all <= spread(b).all ? a.all : spread(__builtin_inf()).all}; }
INLINE Lanes only_above_(Here, Lanes a, Lanes b) { return {a.all > b.all ? a.all : spread(__builtin_inf()).all}; }
INLINE Lanes least_in_all_(Here here, Lanes a) {
  a = lane_min_(here, a, Lanes{a.all.s45670123});
  a = lane_min_(here, a, Lanes{a.all.s23016745});
  return lane_min_(here, a, Lanes{a.all.s10325476});
}
// Four doubles.
struct Quad { double __attribute__((ext_vector_type(4))) all; };
INLINE Quad quad_of_(Here, Float a, Float b, Float c, Float d) { return {{a, b, c, d}}; }
INLINE Quad operator+(Quad a, Quad b) { return {a.all + b.all}; }
INLINE Quad operator-(Quad a, Quad b) { return {a.all - b.all}; }
INLINE Quad operator*(Quad a, Quad b) { return {a.all * b.all}; }
INLINE Quad operator-(Quad a, Same<Float> auto x) { return {a.all - x}; }
INLINE Quad operator*(Quad a, Same<Float> auto x) { return {a.all * x}; }
INLINE Float quad_at_(Here here, Quad a, Int lane) { return a.all[here.index(lane, 4)]; }
INLINE Quad quad_sqrt_(Here, Quad a) { return {__builtin_elementwise_sqrt(a.all)}; }
INLINE Quad quad_divided_(Here, Quad a, Quad b) { return {b.all == 0 ? Quad{}.all : a.all / b.all}; }
INLINE Quad quad_larger_size_(Here, Quad a, Quad b) {
  a.all = __builtin_elementwise_abs(a.all), b.all = __builtin_elementwise_abs(b.all);
  return {b.all > a.all ? b.all : a.all};
}
INLINE Int quads_of_one_sign_(Here, Quad a, Quad b, Quad c) {
  auto least = b.all < a.all ? b.all : a.all, most = b.all > a.all ? b.all : a.all;
  auto agree = (c.all < least ? c.all : least) >= 0 | (c.all > most ? c.all : most) <= 0;
#ifdef __AVX__  // the compiler would take six instructions
  return __builtin_ia32_movmskpd256(decltype(a.all)(agree));
#else
  return (agree.x & 1) | (agree.y & 2) | (agree.z & 4) | (agree.w & 8);
#endif
}
INLINE Int lowest_bit_(Here here, Int bits) { return here.check(bits != 0, "ValueError"), __builtin_ctzll(bits); }
}  // namespace
